"""The deliver step: put the article in review, and stage its draft at each destination."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from publisher.app import Services
from publisher.articles.notices import AUTHORS, build_ai_notice
from publisher.articles.posts import build_route
from publisher.articles.reports import unjudged_reason
from publisher.delivery.advance import advance_delivery
from publisher.delivery.retries import SHORT_WAIT
from publisher.domain.articles import Article, Manuscript
from publisher.domain.deliveries import Delivery
from publisher.domain.errors import PermanentError
from publisher.domain.flags import Flag, Report
from publisher.domain.journal import from_json
from publisher.domain.parallel import map_in_threads
from publisher.domain.runs import RESTORED
from publisher.domain.states import DeliveryStatus
from publisher.engine.graph import Task, Wait
from publisher.pipeline.check import ArticleChecker
from publisher.pipeline.context import StepContext
from publisher.pipeline.covers import add_generated_cover
from publisher.storage.after_restore import restored_at
from publisher.storage.review import Draft


def deliver(context: StepContext, task: Task) -> int:
    """Run the deliver step: put the article in review, and create its draft at each destination.

    Returns the article's id. Waits for a delivery that will be retried soon, and raises if one has
    failed.
    """
    manuscript = from_json(Manuscript, task.item)
    services = context.services
    article = context.store.articles.get(manuscript.article)
    if not article.revision:
        draft = _build_first_draft(context, task, article, manuscript)
        context.store.review.submit(
            article, draft, build_route(services, context.settings.destinations)
        )
    deliveries = _advance_due_deliveries(context, article.id)
    now = services.clock()
    for delivery in deliveries:
        retry_at = _due_at(delivery, now)
        if retry_at and retry_at <= now + SHORT_WAIT:
            why = delivery.fault.message if delivery.fault else "Staging the draft."
            raise Wait(
                max(retry_at, now + timedelta(seconds=0.2)), f"{delivery.destination}: {why}"
            )
    if faults := [(each.destination, each.fault) for each in deliveries if each.fault]:
        message = " ".join(f"Not delivered to {name}: {fault.message}" for name, fault in faults)
        raise PermanentError(message, kind=faults[0][1].kind)
    return article.id


def _build_first_draft(
    context: StepContext, task: Task, article: Article, written: Manuscript
) -> Draft:
    """Build an article's first revision: tidy and check the text, and add its cover and notice.

    Whatever the workflow's steps were, the report is of the very text that enters review.
    """
    checker = ArticleChecker(context, task, article)
    content, report = checker.tidy(written.content, written.report)
    if failure := unjudged_reason(report):
        report = checker.report_builder.report(content, report, failure)
    else:
        report = checker.report("last check", content, report)
    report = flag_possible_repeat(context.services, article, report)
    content = add_generated_cover(context, task, article, content)
    directed, generated = bool(article.view), bool(content.cover)
    notice = build_ai_notice(context.settings, article, [article.origin], directed, generated)
    return Draft(content, AUTHORS[article.origin], article.origin, report, notice, article.view)


def _due_at(delivery: Delivery, now: datetime) -> datetime | None:
    """Return when a delivery should next be attempted: now for a new one, or None if never.

    A new delivery has no due time, so that the run and not the executor starts it.
    """
    return delivery.due_at or (now if delivery.status is DeliveryStatus.PENDING else None)


def _advance_due_deliveries(context: StepContext, article_id: int) -> list[Delivery]:
    """Attempt each of the article's due deliveries once, and return all its deliveries."""
    tried: set[int] = set()
    while True:  # A failure may add a delivery: the copy in the Markdown folder.
        deliveries, now = context.store.deliveries.of_article(article_id), context.services.clock()
        due = {each.id for each in deliveries if (at := _due_at(each, now)) and at <= now} - tried
        if not due:
            return deliveries
        map_in_threads(partial(advance_delivery, context.services), due)
        tried |= due


_UNDATED_FOR = timedelta(days=7)  # so long, an item with no date may be from before the restore


def flag_possible_repeat(services: Services, article: Article, report: Report) -> Report:
    """Add a flag to the report if the story was already news when the database was restored.

    The backup may have missed an article on it.
    """
    restored, topic = restored_at(services.store.database), article.topic
    if restored is None or topic is None or topic.ordered:
        return report
    dates = (services.store.items.document(each).published for each in topic.documents)
    if all((dated or article.created_at - _UNDATED_FOR) > restored for dated in dates):
        return report
    reason = (
        "The database was restored from a backup, and may have forgotten an article on this "
        "story. Make sure that it has not been posted already."
    )
    return replace(report, flags=(Flag(RESTORED, "", reason, sticky=True), *report.flags))
