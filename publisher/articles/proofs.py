"""Tells an editor what each sentence of an article rests on, or why it has no proof."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from publisher.articles.reports import list_claims
from publisher.checks.contract import CheckInput
from publisher.checks.sentences import Sentence, split_sentences
from publisher.domain.articles import Revision
from publisher.domain.citations import CITATION_GROUP, Citation, parse_citations
from publisher.domain.flags import Flag, Report, SourceWords
from publisher.domain.posts import Content
from publisher.domain.stories import Document
from publisher.i18n import msg

MAX_CITED_PASSAGES = 6  # shown for a sentence with no proof, which may cite a whole source


class Verdict(StrEnum):
    """What the checks made of one sentence."""

    PROVEN = "proven"
    DOUBTED = "doubted"
    ACCEPTED = "accepted"
    OPINION = "opinion"
    TOO_SHORT = "too_short"
    UNCHECKED = "unchecked"
    EARLIER_RELEASE = "earlier_release"


_EXPLANATIONS = {
    Verdict.PROVEN: msg("The marked words bear it out."),
    Verdict.DOUBTED: msg("The checks doubt it."),
    Verdict.ACCEPTED: msg("No proof: the checks doubted it, and an editor accepted it."),
    Verdict.OPINION: msg("No proof: the checker took it for opinion, which needs none."),
    Verdict.TOO_SHORT: msg("No proof: it is too short to be checked by a model."),
    Verdict.UNCHECKED: msg("No proof: no model has checked it."),
    Verdict.EARLIER_RELEASE: msg("No proof: an earlier release checked it, and kept none."),
}


@dataclass(frozen=True)
class JudgedSentence:
    """A sentence with its verdict, its flags, and the words that bear it out."""

    sentence: Sentence
    verdict: Verdict
    flags: Sequence[Flag]
    words: Sequence[SourceWords]

    @property
    def explanation(self) -> str:
        """The verdict, in a sentence."""
        return _EXPLANATIONS[self.verdict]


@dataclass(frozen=True)
class Excerpt:
    """A passage, a source's title or an editor's view, with the spans of it that are proof."""

    citation: str | None  # None for a view, which has no source either
    source: Document | None
    text: str
    spans: Sequence[tuple[int, int]] = ()


def list_distinct_sentences(content: Content) -> list[Sentence]:
    """List the title, the digest and the body's sentences, each only where it first stands."""
    first: dict[str, Sentence] = {}
    for sentence in split_sentences(content):
        first.setdefault(sentence.raw, sentence)
    return list(first.values())


def list_verdicts(revisions: Sequence[Revision]) -> list[JudgedSentence]:
    """Give the verdict on each distinct sentence of the last of an article's revisions."""
    old = {raw for r in revisions if _predates_proofs(r.report) for raw in r.report.judged}
    return list_report_verdicts(revisions[-1].content, revisions[-1].report, old)


def list_report_verdicts(
    content: Content, report: Report, old: Collection[str] = ()
) -> list[JudgedSentence]:
    """Give the verdict on each distinct sentence. An earlier release judged those in `old`."""
    proofs = {proof.sentence: proof.words for proof in report.proofs}
    flags: dict[str, list[Flag]] = defaultdict(list)
    for flag in report.flags:
        flags[flag.sentence].append(flag)
    claims, judged = {each.raw for each in list_claims(CheckInput(content))}, set(report.judged)

    def decide(sentence: Sentence) -> Verdict:
        raw = sentence.raw
        if any(not flag.accepted_by for flag in flags[raw]):
            return Verdict.DOUBTED
        if raw in proofs:
            return Verdict.PROVEN
        if flags[raw]:
            return Verdict.ACCEPTED
        if raw in judged:
            return Verdict.EARLIER_RELEASE if sentence.citations or raw in old else Verdict.OPINION
        return Verdict.UNCHECKED if raw in claims or not judged else Verdict.TOO_SHORT

    return [
        JudgedSentence(each, decide(each), flags[each.raw], proofs.get(each.raw, ()))
        for each in list_distinct_sentences(content)
    ]


def _predates_proofs(report: Report) -> bool:
    """Tell whether a cited sentence passed with no proof, as only earlier releases do."""
    passed = set(report.judged) - {flag.sentence for flag in report.flags}
    return not report.proofs and any(map(CITATION_GROUP.search, passed))


def list_excerpts(judged: JudgedSentence, sources: Sequence[Document]) -> list[Excerpt]:
    """Return the passages of a sentence's proof; with none, those it cites and its flags name."""
    if not judged.words:
        named = parse_citations("".join(f"[{flag.citation}]" for flag in judged.flags))
        cited = judged.sentence.citations or judged.sentence.nearby
        found = (each for citation in (*named, *cited) for each in _look_up(citation, sources))
        return list({each.citation: each for each in found}.values())[:MAX_CITED_PASSAGES]
    by_citation: dict[str | None, list[str]] = defaultdict(list)
    for words in judged.words:
        by_citation[words.citation].append(words.text)
    return [_mark_words(citation, texts, sources) for citation, texts in by_citation.items()]


def _look_up(citation: Citation, sources: Sequence[Document]) -> Iterator[Excerpt]:
    """Yield the passage that a citation names, or the first ones of a whole source."""
    if 0 < citation.source <= len(sources):
        source = sources[citation.source - 1]
        first = citation.passage or 1
        passages = source.passages[first - 1 : citation.passage or MAX_CITED_PASSAGES]
        for number, text in enumerate(passages, first):
            yield Excerpt(str(Citation(citation.source, number)), source, text)


def _mark_words(label: str | None, texts: Sequence[str], sources: Sequence[Document]) -> Excerpt:
    """Find words in the passage that they come from. A title or a view is shown by itself."""
    found = (each for cited in parse_citations(f"[{label}]") for each in _look_up(cited, sources))
    passage = next(found, Excerpt(label, None, ""))
    whole = passage.text if all(text in passage.text for text in texts) else "\n".join(texts)
    spans = sorted((start := whole.index(text), start + len(text)) for text in texts)
    return Excerpt(label, passage.source, whole, spans)
