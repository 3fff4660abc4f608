"""Saves a person's text as an article's next revision, wherever they typed it."""

from dataclasses import replace

from publisher.app import Services
from publisher.articles.metadata import refresh_digest, tightest_limits
from publisher.articles.notices import ai_notice_for, body_authors, has_generated_cover
from publisher.articles.reports import report_builder_for
from publisher.config.workflow import Workflow
from publisher.domain.articles import Article, Origin
from publisher.domain.journal import to_json
from publisher.domain.posts import Content
from publisher.domain.runs import Run
from publisher.runs.renamed_workflows import last_known_workflow
from publisher.runs.snapshot import EditorRequest, take_snapshot
from publisher.storage.review import Draft


def save_edit(
    services: Services,
    article: Article,
    content: Content,
    editor: str,
    *,
    already_out: bool = False,
) -> Run | None:
    """Save an editor's text as the article's next revision, with a new report and AI notice.

    It is saved before any model is asked. Returns the run queued to judge its new sentences, if any
    need judging.
    """
    earlier = services.store.articles.revisions(article.id)[: article.revision]
    workflow = last_known_workflow(services, article.workflow)
    has_model = services.home.model is not None
    report_builder = report_builder_for(services, article, workflow.settings, has_model)
    limits = tightest_limits(services, workflow.settings.destinations)
    content = refresh_digest(content, report_builder.revisions, limits)
    report = report_builder.report(content, earlier[-1].report)
    authors = body_authors(earlier, content.markdown, Origin.EDITOR)
    directed = any(each.view for each in earlier)
    painted = has_generated_cover(earlier, content)
    notice = ai_notice_for(workflow.settings, article, authors, directed, painted)
    draft = Draft(content, editor, Origin.EDITOR, report, notice)
    services.store.review.revise(article, draft, already_out=already_out)
    if not report_builder.unjudged_sentences(content, report):
        return None
    edited = services.store.articles.get(article.id)
    return queue_follow_up_run(services, workflow, "check", EditorRequest(edited, editor))


def queue_follow_up_run(
    services: Services, workflow: Workflow, kind: str, errand: EditorRequest
) -> Run:
    """Queue a run of one step, "check" or "revise", on an article in review."""
    snapshot = to_json(replace(take_snapshot(services, workflow), errand=errand))
    about = errand.article.id
    return services.store.runs.add(workflow.name, snapshot, errand=kind, article_id=about)
