"""Follow-up runs: single steps that check or revise an article already in review."""

import re
from dataclasses import replace

from publisher.articles.metadata import is_digest_from_opening
from publisher.articles.notices import (
    AUTHORS,
    build_ai_notice,
    has_generated_cover,
    trace_authorship,
)
from publisher.articles.reports import unjudged_reason
from publisher.articles.review import UNCHANGED
from publisher.domain.articles import Manuscript, Origin, Revision
from publisher.domain.errors import PermanentError
from publisher.domain.flags import UNCHECKED
from publisher.domain.posts import Content
from publisher.engine.graph import Task
from publisher.i18n import join, msg
from publisher.pipeline.check import ArticleChecker
from publisher.pipeline.context import StepContext
from publisher.pipeline.prepare import choose_metadata
from publisher.pipeline.write import run_writer
from publisher.runs.snapshot import EditorRequest
from publisher.storage.review import NewRevision

_BLANK_LINES = re.compile(r"\n(?:[ \t\r]*\n)+")


def check_again(context: StepContext, request: EditorRequest, task: Task) -> int:
    """Have the model judge an edited article's new sentences, and save the report."""
    article = request.article
    revision = context.store.articles.revision(article.id, article.revision)
    report = ArticleChecker(context, task, article).check(
        "check", revision.content, revision.report
    )
    context.store.review.save_report(article.id, revision.number, report)
    if failure := unjudged_reason(report):
        raise PermanentError(failure, kind=UNCHECKED)
    return article.id


def revise(context: StepContext, request: EditorRequest, task: Task) -> int:
    """Have the writer rework the article as the editor asked, then check and save the revision.

    If the title and body come out as they were, nothing is saved, so an approval stands.
    """
    article, articles = request.article, context.store.articles
    earlier = articles.revisions(article.id)[: article.revision]
    before = earlier[-1]
    content = _rewrite(context, request, task, earlier)
    if _has_same_text(content, before.content):
        _note_unchanged(task, msg("The writer gave back the same text."))
        return article.id
    checker = ArticleChecker(context, task, article, request.view)
    # What stood before, the editor has read, and perhaps wrote.
    checked = checker.check_and_mend(Manuscript(article.id, content, before.report), before.content)
    if _has_same_text(checked.content, before.content):
        _note_unchanged(task, msg("The checks doubted what the writer added, so it was taken out."))
        return article.id
    authorship = trace_authorship(earlier, checked.content.markdown, Origin.MODEL, request.view)
    generated = has_generated_cover(earlier, checked.content)
    notice = build_ai_notice(context.settings, article, authorship, generated)
    author = f"{AUTHORS[Origin.MODEL]}, for {request.editor}"
    draft = NewRevision(checked.content, author, Origin.MODEL, checked.report, notice, request.view)
    saved = articles.revisions(article.id)[article.revision :]  # By this run, before a crash.
    if not any((each.content, each.view) == (draft.content, draft.view) for each in saved):
        context.store.review.revise(article, draft)
    return article.id


def _has_same_text(one: Content, other: Content) -> bool:
    """Tell whether two contents have the same title and paragraphs, stray whitespace aside."""
    first, second = (_BLANK_LINES.sub("\n\n", each.markdown).strip() for each in (one, other))
    return one.title == other.title and first == second


def _note_unchanged(task: Task, why: str) -> None:
    """Leave word for the editor that their request changed nothing."""
    task.journal.note(UNCHANGED, join(" ", [msg("Nothing changed."), why]))


def _rewrite(
    context: StepContext, request: EditorRequest, task: Task, earlier: list[Revision]
) -> Content:
    """Have the writer agent rewrite the article, and renew its digest if a model wrote that."""
    before = earlier[-1].content
    views = [each.view for each in earlier if each.view]
    written = run_writer(
        context.as_step("write"),
        task,
        request.article,
        "revise.task",
        current=before,
        view=request.view,
        earlier_views=views,
    )
    content = replace(before, title=written.title, markdown=written.markdown)
    if _has_same_text(content, before):
        return before
    first = next(each for each in earlier if each.content.digest == before.digest)
    if first.origin is not Origin.MODEL or is_digest_from_opening(
        before.digest, first.content.markdown
    ):
        return content
    subtask = replace(task, journal=task.journal.within("prepare"))

    def new_digest() -> str:
        """Ask the publisher agent for a digest of the rewritten text."""
        return choose_metadata(context.as_step("prepare"), subtask, request.article, content).digest

    # An outage keeps the old digest. The check is asked about that one, so a later try keeps it.
    return replace(content, digest=subtask.journal.once("digest", "result", str, new_digest))


FOLLOW_UP_STEPS = {"check": check_again, "revise": revise}
