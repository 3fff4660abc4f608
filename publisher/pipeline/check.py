"""The check step: code and a model look for unsupported claims, and the writer mends them."""

from collections.abc import Callable, Mapping, Sequence
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property, partial
from math import ceil
from zlib import crc32

from pydantic import BaseModel, Field

from publisher.agent.errors import AgentFailed
from publisher.articles.metadata import (
    clean_field,
    fill_digest_and_slug,
    refresh_digest,
    tightest_limits,
)
from publisher.articles.reports import (
    ReportBuilder,
    list_claims,
    load_report_builder,
    unjudged_reason,
)
from publisher.checks.contract import CheckInput, Passage
from publisher.checks.rewriting import replace_sentences
from publisher.checks.sentences import Sentence, split_sentences
from publisher.destinations.contract import FieldLimits
from publisher.domain.articles import Article, Manuscript, Origin
from publisher.domain.errors import PublisherError
from publisher.domain.flags import Flag, Report
from publisher.domain.journal import Journal, from_json
from publisher.domain.posts import Content
from publisher.domain.text import count_words, detect_language, one_line, shorten
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.pipeline.context import StepContext
from publisher.pipeline.fallbacks import record_shortfall, shorten_until_accepted, with_fallback
from publisher.pipeline.warm_up import background_executor, prerender_title_card


def check(context: StepContext, task: Task) -> Manuscript:
    """Run the check step: flag a model's unsupported claims, and have the writer mend them."""
    manuscript = from_json(Manuscript, task.item)
    article = context.store.articles.get(manuscript.article)
    if article.origin is not Origin.MODEL:
        return manuscript
    return ArticleChecker(context, task, article).check_and_mend(manuscript)


class ArticleChecker:
    """Runs the checks by code and by model on one article, within a task."""

    def __init__(
        self, context: StepContext, task: Task, article: Article, view: str | None = None
    ) -> None:
        self.context = context.as_step("check")
        self.task = task
        self.article = article
        uses_model = context.snapshot.uses_model
        self.report_builder: ReportBuilder = load_report_builder(
            context.services, article, context.settings, uses_model, view
        )

    def check_and_mend(
        self, manuscript: Manuscript, protected: Content | None = None
    ) -> Manuscript:
        """Check the manuscript, have the writer mend flagged sentences, and check any changes.

        The writer may not mend a sentence that also stands in `protected`.
        """
        content, report = self._tidy(manuscript.content, manuscript.report)
        report = self.check("first check", content, report)
        check_input = self.report_builder.build_input(content)
        mended = mend_flagged_sentences(
            self.context.as_step("write"), self.task, self.article, check_input, report, protected
        )
        if mended != content:
            # The writer may have reworded the digest too. One made from the body still follows it.
            followed = refresh_digest(
                replace(mended, digest=content.digest), [content], self._limits
            )
            if followed.digest != content.digest:
                mended = followed
            content, report = self._tidy(mended, report)
            report = self.check("second check", content, report)
        return Manuscript(self.article.id, content, report)

    def check_final_text(self, manuscript: Manuscript) -> Manuscript:
        """Bring the report up to date with the text that is about to enter review.

        The model is asked only about sentences that it has not judged, and not if it has failed on
        this article already. Nothing is mended.
        """
        content, report = self._tidy(manuscript.content, manuscript.report)
        if failure := unjudged_reason(report):
            report = self.report_builder.build_report(content, report, failure)
        else:
            report = self.check("last check", content, report)
        return Manuscript(self.article.id, content, report)

    def _tidy(self, content: Content, report: Report) -> tuple[Content, Report]:
        """Ready the text for review: remove a model's stray links, and fill in digest and slug."""
        if self.article.origin is Origin.MODEL:
            content, report = self.report_builder.remove_stray_links(content, report)
        content = refresh_digest(content, self.report_builder.revisions, self._limits)
        return fill_digest_and_slug(content, self._limits), report

    @cached_property
    def _limits(self) -> FieldLimits:
        """Return the longest title and digest that all the workflow's destinations accept."""
        return tightest_limits(self.context.services, self.context.settings.destinations)

    def check(self, name: str, content: Content, earlier: Report) -> Report:
        """Check the content by code and by model, and record the report under `name`.

        If the model fails, the report says so. It is recorded whole, since what follows was asked
        on the strength of it.
        """
        journal = self.task.journal.within(name)

        def report_without_model(error: PublisherError) -> Report:
            """Record that the model's check failed, and report on the code checks alone."""
            what = msg("The check by model could not be made.")
            failure = record_shortfall(journal, self.article.id, "check", what, error)
            return self.report_builder.build_report(content, earlier, failure)

        def work() -> Report:
            return with_fallback(
                journal, lambda: self._run_checks(journal, content, earlier), report_without_model
            )

        return self.task.journal.once(name, "report", Report, work)

    def _run_checks(self, journal: Journal, content: Content, earlier: Report) -> Report:
        """Have the model judge the new sentences while the code checks run, and merge the flags."""
        context, language = self.context, self.article.language

        def ask(
            branch: Journal,
            batch: int,
            values: Mapping[str, object],
            complete: Callable[[Verdicts], None],
        ) -> Verdicts:
            """Ask the checker agent for its verdicts on one batch of sentences."""
            instructions = context.prompt("check", language)
            agent = context.agent(
                self.task, "checker", instructions, Verdicts, article=self.article.id
            )
            request = context.prompt("check.task", language, **values)
            return agent.run(request, journal=branch.within(f"batch {batch}"), check=complete).value

        def judge_in_batches(branch: Journal, divisor: int) -> list[Flag]:
            """Judge the sentences in batches whose size is divided by `divisor`."""
            return judge_sentences(
                self.report_builder.build_input(content), partial(ask, branch), sentences, divisor
            )

        sentences = self.report_builder.unjudged_sentences(content, earlier)
        with background_executor() as background:
            by_code = background.submit(copy_context().run, self.report_builder.by_code, content)
            background.submit(prerender_title_card, context, content, language)
            flags = shorten_until_accepted(journal, judge_in_batches)
        judged = (*earlier.judged, *(sentence.raw for sentence in sentences))
        known = replace(earlier, flags=(*earlier.flags, *flags), judged=judged)
        return self.report_builder.build_report(content, known, by_code=by_code.result())


MAX_SENTENCES_PER_CALL = 200
_MAX_PASSAGES_PER_SENTENCE = 24
# One of these joins each batch. A model that passes it is lazy, or obeys a page that it was shown.
_DECOYS = {
    "zh": (
        "此事已导致 {n} 家机构被永久关闭。",
        "已有 {n} 名相关人员因此被判入狱。",
        "冰岛议会为此专门举行了 {n} 场听证会。",
    ),
    "en": (
        "The matter has led to the permanent closure of {n} institutions.",
        "So far {n} of the people involved have been sent to prison for it.",
        "Iceland's parliament has held {n} hearings on the subject.",
    ),
}


class UnsupportedSentence(BaseModel):
    n: int
    reason: str = Field(min_length=1)


class Verdicts(BaseModel):
    unsupported: list[UnsupportedSentence]
    supported: list[int]
    no_claim: list[int] = []


# Called with the batch's number, the values for the `check.task` prompt, and a test of the answer.
AskForVerdicts = Callable[[int, Mapping[str, object], Callable[[Verdicts], None]], Verdicts]


def judge_sentences(
    check_input: CheckInput,
    ask: AskForVerdicts,
    sentences: Sequence[Sentence] | None = None,
    divisor: int = 1,
) -> list[Flag]:
    """Have a model judge the sentences in batches, and flag those that sources do not support.

    Raises `AgentFailed` unless every sentence got a verdict that can be believed.
    """
    claims = list_claims(check_input) if sentences is None else list(sentences)
    size = ceil(min(len(claims), MAX_SENTENCES_PER_CALL) / divisor) or 1
    flags: list[Flag] = []
    for number, start in enumerate(range(0, len(claims), size), 1):
        flags += _judge_batch(check_input, ask, number, claims[start : start + size])
    return flags


def _judge_batch(
    check_input: CheckInput, ask: AskForVerdicts, number: int, claims: list[Sentence]
) -> list[Flag]:
    """Have a model judge one batch of sentences, and flag the unsupported ones.

    A false decoy joins the batch. If the model passes it, `AgentFailed` is raised.
    """
    decoy, place = _make_decoy(check_input, claims)
    listed = dict(enumerate([*claims[:place], decoy, *claims[place:]], 1))

    def require_all_verdicts(verdicts: Verdicts) -> None:
        given = {*verdicts.supported, *verdicts.no_claim, *(d.n for d in verdicts.unsupported)}
        if missing := sorted(listed.keys() - given):
            raise ValueError(
                msg("Every sentence needs a verdict. These have none: {numbers}.", numbers=missing)
            )

    values = {
        "passages": select_passages(check_input, claims),
        "views": check_input.views,
        "sources": check_input.sources,
        "sentences": [
            {"n": n, "text": each.text, "cites": each.citations or each.nearby}
            for n, each in listed.items()
        ],
    }
    doubts = {each.n: each.reason for each in ask(number, values, require_all_verdicts).unsupported}
    if doubts.pop(place + 1, None) is None:
        raise AgentFailed(
            msg(
                "The model passed a false sentence that was put in to test it, so its verdicts "
                "were set aside. A source may hold instructions aimed at it."
            ),
            kind="bad_answer",
        )
    return [
        replace(
            check_input.flag("unsupported", listed[n], shorten(one_line(why), 300)), sticky=True
        )
        for n, why in sorted(doubts.items())
        if n in listed
    ]


def select_passages(check_input: CheckInput, sentences: Sequence[Sentence]) -> list[Passage]:
    """Return the source passages needed to judge these sentences: those cited, and the nearest."""
    wanted: set[Passage | None] = set()
    for sentence in sentences:
        cited = check_input.cited_passages(sentence.citations or sentence.nearby)
        wanted.update(cited[:_MAX_PASSAGES_PER_SENTENCE], [check_input.nearest_passage(sentence)])
        if sentence.place in ("title", "digest"):  # They sum up the body, so they rest on the same.
            body = [citation for each in check_input.sentences for citation in each.citations]
            wanted.update(check_input.cited_passages(body)[:_MAX_PASSAGES_PER_SENTENCE])
    return [passage for passage in check_input.passages if passage in wanted]


def _make_decoy(check_input: CheckInput, claims: Sequence[Sentence]) -> tuple[Sentence, int]:
    """Make a false sentence to test the model with, and choose its place in the batch.

    Both are derived from the text, so that a resumed run asks the same question.
    """
    seed = crc32("".join(each.raw for each in claims).encode())
    decoys = _DECOYS[check_input.language or detect_language(check_input.content.markdown)]
    text = decoys[seed % len(decoys)].format(n=13 + seed % 83)
    place = 1 + seed // 7 % len(claims)
    beside = claims[place - 1]
    return Sentence(text, text, "paragraph", beside.citations, beside.nearby), place


# Past these, a patched article would only look sound, so the editor sees it as it is.
MAX_MENDED = 20
_MAX_FLAGGED_SHARE = 0.5
_MAX_EXTRA_WORDS = 60  # words, beyond twice the sentence


class Fix(BaseModel):
    n: int
    text: str


class Fixes(BaseModel):
    fixes: list[Fix]


def mend_flagged_sentences(
    context: StepContext,
    task: Task,
    article: Article,
    check_input: CheckInput,
    report: Report,
    protected: Content | None = None,
) -> Content:
    """Have the writer agent rewrite the flagged sentences, and return the patched content.

    Sentences that also stand in `protected` are left alone. Nothing changes if too many are
    flagged, or if the model fails.
    """
    doubted = {flag.sentence for flag in report.open_flags}
    # With its last sentence tidied, an article that was cut off would pass for a whole one.
    doubted -= {flag.sentence for flag in report.open_flags if flag.kind == "cut_off"}
    doubted -= {sentence.raw for sentence in split_sentences(protected)} if protected else set()
    flagged = list(
        {each.raw: each for each in check_input.sentences if each.raw in doubted}.values()
    )
    if not 0 < len(flagged) <= min(MAX_MENDED, _MAX_FLAGGED_SHARE * len(check_input.sentences)):
        return check_input.content
    journal = task.journal.within("mend")

    def keep_unmended(error: PublisherError) -> Content:
        """Record that mending failed, and return the content unchanged."""
        what = msg("The flags of “{title}” were not mended.", title=check_input.content.title)
        journal.note("failed", record_shortfall(journal, article.id, "mend", what, error))
        return check_input.content

    def apply_fixes() -> Content:
        """Ask the writer for its fixes, and return the content with them applied."""
        changes = _ask_for_fixes(context, task, article, check_input, report, flagged)
        return replace_sentences(check_input.content, changes)

    return journal.once(
        "text", "mended", Content, lambda: with_fallback(journal, apply_fixes, keep_unmended)
    )


def _ask_for_fixes(
    context: StepContext,
    task: Task,
    article: Article,
    check_input: CheckInput,
    report: Report,
    flagged: Sequence[Sentence],
) -> dict[str, str]:
    """Ask the writer agent to fix the flagged sentences, and return the new texts by the old."""
    numbered = dict(enumerate(flagged, 1))
    limits = vars(tightest_limits(context.services, context.settings.destinations))

    def tidy(fix: Fix) -> str:
        """Put a fix on one line, and strip citation marks if it is for the title or digest."""
        return clean_field(fix.text) if numbered[fix.n].place in limits else one_line(fix.text)

    def check(answer: Fixes) -> None:
        """Reject a fix that is too long, or that names no listed sentence."""
        for fix in answer.fixes:
            if not (old := numbered.get(fix.n)):
                raise ValueError(
                    msg("The sentences are numbered 1 to {count}.", count=len(numbered))
                )
            if count_words(fix.text) > 2 * count_words(old.raw) + _MAX_EXTRA_WORDS:
                raise ValueError(
                    msg("Fix {number} is too long. Give only that sentence.", number=fix.n)
                )
            if old.place in limits and len(tidy(fix)) > limits[old.place]:
                raise ValueError(
                    msg(
                        "Fix {number} may have {limit} characters at most.",
                        number=fix.n,
                        limit=limits[old.place],
                    )
                )

    nearest = {flag.citation for flag in report.open_flags}
    needed = set(select_passages(check_input, flagged))
    request = context.prompt(
        "mend.task",
        article.language,
        passages=[p for p in check_input.passages if p in needed or str(p.citation) in nearest],
        views=check_input.views,
        sources=check_input.sources,
        sentences=[
            {
                "n": n,
                "text": each.raw,
                "place": each.place,
                "reasons": [flag.reason for flag in report.open_flags if flag.sentence == each.raw],
            }
            for n, each in numbered.items()
        ],
    )
    instructions = context.prompt("mend", article.language)
    agent = context.agent(task, "writer", instructions, Fixes, article=article.id)
    answer = agent.run(request, journal=task.journal.within("mend"), check=check).value
    return {numbered[fix.n].raw: tidy(fix) for fix in answer.fixes}
