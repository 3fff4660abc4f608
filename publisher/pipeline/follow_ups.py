"""Follow-up runs: single steps that check or revise an article already in review."""

from dataclasses import replace

from publisher.articles.metadata import is_made_from
from publisher.articles.notices import AUTHORS, hands_on, keeps_painted_cover, notice_of
from publisher.articles.reports import why_unjudged
from publisher.domain.articles import Manuscript, Origin, Revision
from publisher.domain.errors import PermanentError
from publisher.domain.flags import UNCHECKED
from publisher.domain.posts import Content
from publisher.engine.graph import Task
from publisher.pipeline.check import Checker
from publisher.pipeline.context import StepContext
from publisher.pipeline.prepare import packaged
from publisher.pipeline.write import by_the_writer
from publisher.runs.snapshot import Errand
from publisher.storage.review import Draft


def check_again(context: StepContext, errand: Errand, task: Task) -> int:
    """Have the model judge an edited article's new sentences, and save the report."""
    article = errand.article
    revision = context.store.articles.revision(article.id, article.revision)
    report = Checker(context, task, article).report("check", revision.content, revision.report)
    context.store.review.save_report(article.id, revision.number, report)
    if failure := why_unjudged(report):
        raise PermanentError(failure, kind=UNCHECKED)
    return article.id


def revise(context: StepContext, errand: Errand, task: Task) -> int:
    """Have the writer rework the article as the editor asked, then check and save the revision."""
    article, articles = errand.article, context.store.articles
    earlier = articles.revisions(article.id)[: article.revision]
    before = earlier[-1]
    content = _rewrite(context, errand, task, earlier)
    checker = Checker(context, task, article, errand.view)
    # What stood before, the editor has read, and perhaps wrote.
    checked = checker.with_mending(Manuscript(article.id, content, before.report), before.content)
    authors = hands_on(earlier, checked.content.markdown, Origin.MODEL)
    painted = keeps_painted_cover(earlier, checked.content)
    notice = notice_of(context.settings, article, authors, directed=True, painted_cover=painted)
    author = f"{AUTHORS[Origin.MODEL]}, for {errand.editor}"
    draft = Draft(checked.content, author, Origin.MODEL, checked.report, notice, errand.view)
    saved = articles.revisions(article.id)[article.revision :]  # By this run, before a crash.
    if not any((each.content, each.view) == (draft.content, draft.view) for each in saved):
        context.store.review.revise(article, draft)
    return article.id


def _rewrite(context: StepContext, errand: Errand, task: Task, earlier: list[Revision]) -> Content:
    """Have the writer agent rewrite the article, and renew its digest if a model wrote that."""
    before = earlier[-1].content
    views = [each.view for each in earlier if each.view]
    written = by_the_writer(
        context.as_step("write"),
        task,
        errand.article,
        "revise.task",
        current=before,
        view=errand.view,
        earlier_views=views,
    )
    content = replace(before, title=written.title, markdown=written.markdown)
    first = next(each for each in earlier if each.content.digest == before.digest)
    if first.origin is not Origin.MODEL or is_made_from(before.digest, first.content.markdown):
        return content
    apart = replace(task, journal=task.journal.within("prepare"))

    def new_digest() -> str:
        """Ask the publisher agent for a digest of the rewritten text."""
        return packaged(context.as_step("prepare"), apart, errand.article, content).digest

    # An outage keeps the old digest. The check is asked about that one, so a later try keeps it.
    return replace(content, digest=apart.journal.once("digest", "result", str, new_digest))


ERRANDS = {"check": check_again, "revise": revise}
