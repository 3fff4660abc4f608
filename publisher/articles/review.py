"""Changes an article in review: saves an edit, queues more work on it, or lets it expire."""

from contextlib import suppress
from dataclasses import replace

from publisher.app import Services
from publisher.articles.metadata import refresh_digest, tightest_limits
from publisher.articles.notices import build_ai_notice, has_generated_cover, list_body_authors
from publisher.articles.reports import load_report_builder
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.articles import Article, Origin
from publisher.domain.errors import Refused
from publisher.domain.journal import to_json
from publisher.domain.posts import Content
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus
from publisher.i18n import msg
from publisher.runs.renamed_workflows import load_last_known_workflow
from publisher.runs.snapshot import EditorRequest, take_snapshot
from publisher.storage.review import NewRevision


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
    workflow = load_last_known_workflow(services, article.workflow)
    has_model = services.home.model is not None
    report_builder = load_report_builder(services, article, workflow.settings, has_model)
    limits = tightest_limits(services, workflow.settings.destinations)
    content = refresh_digest(content, report_builder.revisions, limits)
    report = report_builder.build_report(content, earlier[-1].report)
    authors = list_body_authors(earlier, content.markdown, Origin.EDITOR)
    directed = any(each.view for each in earlier)
    generated = has_generated_cover(earlier, content)
    notice = build_ai_notice(workflow.settings, article, authors, directed, generated)
    draft = NewRevision(content, editor, Origin.EDITOR, report, notice)
    services.store.review.revise(article, draft, already_out=already_out)
    if not report_builder.list_unjudged_sentences(content, report):
        return None
    edited = services.store.articles.get(article.id)
    return queue_follow_up_run(services, workflow, "check", EditorRequest(edited, editor))


def queue_follow_up_run(
    services: Services, workflow: LoadedWorkflow, kind: str, request: EditorRequest
) -> Run:
    """Queue a run of one step, "check" or "revise", on an article in review."""
    snapshot = to_json(replace(take_snapshot(services, workflow), request=request))
    return services.store.runs.add(
        workflow.name, snapshot, follow_up=kind, article_id=request.article.id
    )


def expire_drafts(services: Services, workflow: LoadedWorkflow) -> None:
    """Mark as expired the workflow's drafts that have gone unreviewed for `expire_after`."""
    review, age = services.store.review, workflow.settings.expire_after
    for article in review.unreviewed_since(workflow.name, services.clock() - age):
        with suppress(Refused):  # Someone has just got to it.
            review.decide(
                article, ArticleStatus.EXPIRED, "expire_after", msg("Nobody reviewed it.")
            )
