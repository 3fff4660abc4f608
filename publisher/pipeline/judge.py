"""The check by model: a model points to each sentence's proof, and is itself tested as it does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from zlib import crc32

from pydantic import BaseModel, Field

from publisher.agent.errors import AgentFailed
from publisher.articles.headlines import list_unjudged_headlines, screen_headlines
from publisher.articles.reports import ReportBuilder
from publisher.checks.contract import CheckInput, Passage
from publisher.checks.planting import PlantedError, plant_errors
from publisher.checks.proof import confirm_proof, doubt, label_spans, needs_proof
from publisher.checks.sentences import Sentence, find_antecedents, refers_back
from publisher.domain.flags import Flag, Proof, Report
from publisher.domain.glossary import list_synonyms
from publisher.domain.journal import Journal
from publisher.domain.posts import Content
from publisher.domain.text import detect_language, one_line, shorten
from publisher.i18n import msg
from publisher.llm.contract import estimate_tokens
from publisher.pipeline.agents import AgentFactory
from publisher.pipeline.checker_records import record_grades
from publisher.pipeline.fallbacks import shorten_until_accepted

MAX_SENTENCES_PER_CALL = 200
_MAX_PASSAGES_PER_SENTENCE = 24
_SIMILAR_PASSAGES = 2  # for a sentence that cites nothing
# How many tokens of passages the model gets when a sentence cites nothing. Shared terms find the
# passage of a sentence in the same language, but not of one in another.
_MAX_TOKENS_UNCITED = 2_500
_MAX_TOKENS_ACROSS_LANGUAGES = 12_000
# Said in the schema, so that it also reaches a model whose prompt a user has replaced.
_PROOF_FORM = 'Proof by sentence number, as {"4":"1.2b 1.3"}: part [b] of S1.2, and all of S1.3.'


class UnsupportedSentence(BaseModel):
    """A sentence, by its number `n`, that the sources do not support, and why."""

    n: int
    reason: str = Field(min_length=1)


class Verdicts(BaseModel):
    """The checker agent's answer: the sentences' numbers, sorted by verdict."""

    unsupported: list[UnsupportedSentence]
    supported: dict[int, str] = Field(description=_PROOF_FORM)
    no_claim: list[int] = []


class VerdictsWithViews(Verdicts):
    """The answer where the editor gave views, to which a proof may also point."""

    supported: dict[int, str] = Field(description=f"{_PROOF_FORM} V1 is the editor's first view.")


# Renders a named prompt in the article's language, with the values given.
RenderPrompt = Callable[..., str]


def check_by_model(
    builder: ReportBuilder,
    content: Content,
    earlier: Report,
    agents: AgentFactory,
    render_prompt: RenderPrompt,
    journal: Journal,
) -> Report:
    """Have a model judge the sentences that `earlier` has not, and return the whole new report.

    The headlines on offer are judged with them. Raises `AgentFailed` if no model gave verdicts
    that can be believed.
    """
    article = builder.build_input(content)
    own = builder.list_unjudged_sentences(content, earlier)
    headlines = list_unjudged_headlines(builder, content, earlier)
    sentences = [*own, *headlines]

    def judge_in_batches(branch: Journal, divisor: int) -> list[Flag | Proof]:
        """Judge the sentences, with the size of each request divided by `divisor`."""
        size = ceil(min(len(sentences), MAX_SENTENCES_PER_CALL) / divisor) or 1
        results: list[Flag | Proof] = []
        for number, start in enumerate(range(0, len(sentences), size), 1):
            batch = Batch.build(article, sentences[start : start + size], divisor, headlines)
            # Not "batch N": under that key, older journals hold a request of another form.
            within = branch.within(f"proofs {number}")
            results += _judge_batch(batch, agents, render_prompt, within)
        return results

    with ThreadPoolExecutor(1) as background:
        by_code = background.submit(copy_context().run, builder.by_code, content)
        results = shorten_until_accepted(journal, judge_in_batches)
    known = builder.add_verdicts(content, earlier, own, results)
    report = builder.build_report(content, known, by_code=by_code.result())
    return screen_headlines(builder, content, report, results)


@dataclass(frozen=True)
class Batch:
    """The numbered sentences of one request, with the errors that are planted among them."""

    article: CheckInput
    listed: Mapping[int, Sentence | PlantedError]
    passages: Sequence[Passage]
    may_be_opinion: Sequence[int]  # the sentences that need no proof
    # Headlines on offer. One with no proof is just not offered, so it is worth no second request.
    offered: Sequence[int] = ()

    @classmethod
    def build(
        cls,
        article: CheckInput,
        sentences: Sequence[Sentence],
        divisor: int = 1,
        headlines: Sequence[Sentence] = (),
    ) -> "Batch":
        """Plant errors among the sentences, number them all, and choose the passages to show."""
        entries: list[Sentence | PlantedError] = list(sentences)
        for error in plant_errors(article, sentences):
            places = [
                place
                for place, each in enumerate(entries)
                if place and not (isinstance(each, Sentence) and refers_back(each))
            ] + [len(entries)]
            entries.insert(places[crc32(error.text.encode()) % len(places)], error)
        listed = dict(enumerate(entries, 1))
        offered = [n for n, each in listed.items() if each in headlines]
        opinions = [
            n
            for n, each in listed.items()
            if isinstance(each, Sentence) and n not in offered and not needs_proof(article, each)
        ]
        return cls(article, listed, select_passages(article, sentences, divisor), opinions, offered)

    @property
    def prompt_values(self) -> dict[str, object]:
        """The values for the `check.task` prompt."""
        antecedents = find_antecedents(self.article.sentences)
        sentences, previous = [], ""
        for n, each in self.listed.items():
            original = _original(each)
            text = each.text if isinstance(each, PlantedError) else each.shown
            before = antecedents.get(original.raw, "")
            if original is each and original.place == "chart":
                text, before = before.replace("\n", "; ") or text, ""
            sentences.append(
                {
                    "n": n,
                    "text": text,
                    "cites": original.citations,
                    "follows": "" if previous and before.endswith(previous) else before,
                }
            )
            previous = text
        return {
            "passages": [label_spans(each) for each in self.passages],
            "views": self.article.views,
            "sources": self.article.sources,
            "sentences": sentences,
            "may_be_opinion": self.may_be_opinion,
            "synonyms": list_synonyms(self.article.source_terms, [s["text"] for s in sentences]),
        }

    def validate(self, verdicts: Verdicts, rejected: list[Verdicts]) -> None:
        """Reject an answer that skips a sentence, or the first that calls a fact an opinion."""
        judged = {*verdicts.supported, *(each.n for each in verdicts.unsupported), *self.offered}
        if missing := sorted(self.listed.keys() - judged - set(verdicts.no_claim)):
            raise ValueError(
                msg("Every sentence needs a verdict. These have none: {numbers}.", numbers=missing)
            )
        waved = sorted(self.listed.keys() - judged - set(self.may_be_opinion))
        if waved and not rejected:
            rejected.append(verdicts)
            raise ValueError(
                msg(
                    "These have a citation, figure, name or quotation, so each needs proof or is "
                    "unsupported: {numbers}.",
                    numbers=waved,
                )
            )

    def grade(self, verdicts: Verdicts) -> list[bool]:
        """Tell, for each planted error that is known to be false, whether the model caught it."""
        doubted = {each.n for each in verdicts.unsupported}
        suspect = [each for n, each in self.listed.items() if n in doubted]
        return [
            n in doubted
            for n, each in self.listed.items()
            if isinstance(each, PlantedError)
            and (each.always_false or each.original not in suspect)
        ]

    def confirm(self, verdicts: Verdicts) -> list[Flag | Proof]:
        """Turn the verdicts on the article's own sentences into confirmed proofs and flags."""
        reasons = {each.n: each.reason for each in verdicts.unsupported}
        results: list[Flag | Proof] = []
        for n, sentence in self.listed.items():
            if isinstance(sentence, PlantedError):
                continue
            if n in reasons:
                results.append(doubt(self.article, sentence, shorten(one_line(reasons[n]), 300)))
            elif n in verdicts.supported:
                found = confirm_proof(self.article, sentence, verdicts.supported[n])
                # It could have been called an opinion, so unconfirmed proof makes it only that.
                if isinstance(found, Proof) or n not in self.may_be_opinion:
                    results.append(found)
            elif n not in self.may_be_opinion:
                reason = msg("The checker took it for an opinion, and gave no proof of its facts.")
                results.append(doubt(self.article, sentence, reason))
        return results


def _original(entry: Sentence | PlantedError) -> Sentence:
    return entry.original if isinstance(entry, PlantedError) else entry


def _judge_batch(
    batch: Batch, agents: AgentFactory, render_prompt: RenderPrompt, journal: Journal
) -> list[Flag | Proof]:
    """Ask the step's model for verdicts, and the strong one if the first misses a planted error."""
    request = render_prompt("check.task", **batch.prompt_values)
    checkers = _list_checkers(agents)
    output = VerdictsWithViews if batch.article.views else Verdicts
    for attempt, factory in enumerate(checkers):
        branch = journal.within("strong") if attempt else journal
        agent = factory.agent("checker", render_prompt("check"), output)
        validate = partial(batch.validate, rejected=[])
        verdicts = agent.run(request, journal=branch, check=validate).value
        grades, is_last = batch.grade(verdicts), factory is checkers[-1]
        record_grades(factory, batch.article.content, branch, grades, is_last=is_last)
        if all(grades):
            return batch.confirm(verdicts)
    raise AgentFailed(
        msg(
            "The model passed a false sentence that was put in to test it, so its verdicts "
            "were set aside. A source may hold instructions aimed at it."
        ),
        kind="bad_answer",
    )


def _list_checkers(agents: AgentFactory) -> list[AgentFactory]:
    """List the step's own agents, and then the strong tier's if that starts with another model."""
    strong = replace(agents, step=agents.step.model_copy(update={"model": "strong"}))
    registry = agents.services.home.model_registry
    own, stronger = (list(registry.fallback_chain(each.step))[:1] for each in (agents, strong))
    return [agents] if own == stronger else [agents, strong]


def select_passages(
    article: CheckInput, sentences: Sequence[Sentence], divisor: int = 1
) -> list[Passage]:
    """Return the source passages needed to judge these sentences: those cited, and the most alike.

    For a sentence that cites nothing, others are added up to a budget, which `divisor` divides.
    """
    wanted: set[Passage] = set()
    budget = 0
    for sentence in sentences:
        cited = article.cited_passages(sentence.citations or sentence.nearby)
        wanted.update(cited[:_MAX_PASSAGES_PER_SENTENCE])
        wanted.update(article.similar_passages(sentence, 1 if cited else _SIMILAR_PASSAGES))
        body = [c for each in article.sentences for c in each.citations] if not cited else []
        if sentence.place in ("title", "digest", "heading") and body:  # These sum the body up.
            wanted.update(article.cited_passages(body)[:_MAX_PASSAGES_PER_SENTENCE])
        elif not cited:
            same = set(article.source_languages) <= {detect_language(sentence.shown)}
            budget = max(budget, _MAX_TOKENS_UNCITED if same else _MAX_TOKENS_ACROSS_LANGUAGES)
    # Each source's opening first, since a report starts with what matters most.
    others = sorted(set(article.passages) - wanted, key=_position)
    wanted.update(_take_within(others, budget // divisor - sum(map(_count_tokens, wanted))))
    return [passage for passage in article.passages if passage in wanted]


def _position(passage: Passage) -> tuple[int, int]:
    return passage.citation.passage or 0, passage.citation.source


def _count_tokens(passage: Passage) -> int:
    return estimate_tokens(passage.text)


def _take_within(passages: Sequence[Passage], tokens: int) -> Iterable[Passage]:
    """Yield the first passages that together fit in so many tokens."""
    for passage in passages:
        if (tokens := tokens - _count_tokens(passage)) < 0:
            return
        yield passage
