"""Gives the writer one chance to rewrite flagged sentences, and applies only those fixes."""

from collections.abc import Sequence

from pydantic import BaseModel

from publisher.articles.metadata import clean_field, tightest_limits
from publisher.checks.contract import CheckInput
from publisher.checks.rewriting import with_sentences
from publisher.checks.sentences import Sentence, sentences_of
from publisher.domain.articles import Article
from publisher.domain.errors import PublisherError
from publisher.domain.flags import Report
from publisher.domain.posts import Content
from publisher.domain.text import count_words, one_line
from publisher.engine.graph import Task
from publisher.pipeline.context import StepContext
from publisher.pipeline.fallbacks import with_fallback
from publisher.pipeline.judge import passages_for
from publisher.pipeline.shortfalls import record_shortfall

# Past these, a patched article would only look sound, so the editor sees it as it is.
MAX_MENDED = 20
_MAX_FLAGGED_SHARE = 0.5
_ROOM_TO_GROW = 60  # words, beyond twice the sentence


class Fix(BaseModel):
    n: int
    text: str


class Fixes(BaseModel):
    fixes: list[Fix]


def mend(
    context: StepContext,
    task: Task,
    article: Article,
    subject: CheckInput,
    report: Report,
    spare: Content | None = None,
) -> Content:
    """Have the writer agent rewrite the flagged sentences, and return the patched content.

    Sentences that also stand in `spare` are left alone. Nothing changes if too many are flagged, or
    if the model fails.
    """
    doubted = {flag.sentence for flag in report.open_flags}
    # With its last sentence tidied, an article that was cut off would pass for a whole one.
    doubted -= {flag.sentence for flag in report.open_flags if flag.kind == "cut_off"}
    doubted -= {sentence.raw for sentence in sentences_of(spare)} if spare else set()
    flagged = list({each.raw: each for each in subject.sentences if each.raw in doubted}.values())
    if not 0 < len(flagged) <= min(MAX_MENDED, _MAX_FLAGGED_SHARE * len(subject.sentences)):
        return subject.content
    journal = task.journal.within("mend")

    def keep_unmended(error: PublisherError) -> Content:
        """Record that mending failed, and return the content unchanged."""
        what = f"The flags of “{subject.content.title}” were not mended."
        journal.note("failed", record_shortfall(journal, article.id, "mend", what, error))
        return subject.content

    def apply_fixes() -> Content:
        """Ask the writer for its fixes, and return the content with them applied."""
        changes = _ask_for_fixes(context, task, article, subject, report, flagged)
        return with_sentences(subject.content, changes)

    return journal.once(
        "text", "mended", Content, lambda: with_fallback(journal, apply_fixes, keep_unmended)
    )


def _ask_for_fixes(
    context: StepContext,
    task: Task,
    article: Article,
    subject: CheckInput,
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
                raise ValueError(f"The sentences are numbered 1 to {len(numbered)}.")
            if count_words(fix.text) > 2 * count_words(old.raw) + _ROOM_TO_GROW:
                raise ValueError(f"Fix {fix.n} is too long. Give only that sentence.")
            if old.place in limits and len(tidy(fix)) > limits[old.place]:
                raise ValueError(f"Fix {fix.n} may have {limits[old.place]} characters at most.")

    nearest = {flag.citation for flag in report.open_flags}
    needed = set(passages_for(subject, flagged))
    request = context.prompt(
        "mend.task",
        article.language,
        passages=[p for p in subject.passages if p in needed or str(p.citation) in nearest],
        views=subject.views,
        sources=subject.sources,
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
