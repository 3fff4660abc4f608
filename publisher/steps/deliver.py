"""The deliver step: put the article in review, and stage its draft at each destination."""

from datetime import timedelta
from functools import partial

from publisher.domain.articles import Article, Delivery, Manuscript
from publisher.domain.errors import PermanentError
from publisher.domain.journal import from_json
from publisher.domain.states import DeliveryStatus
from publisher.engine.graph import Task, Wait
from publisher.steps.check import Checker
from publisher.steps.context import StepContext
from publisher.steps.courier import advance_delivery
from publisher.steps.notices import AUTHORS, notice_of
from publisher.steps.parallel import in_parallel
from publisher.steps.reports import why_unjudged
from publisher.storage.review import Draft

# A retry due within this time is waited for. A later one goes on after the run has ended.
SHORT_WAIT = timedelta(seconds=10)


def deliver(context: StepContext, task: Task) -> int:
    manuscript = from_json(Manuscript, task.item)
    services = context.services
    article = context.store.articles.get(manuscript.article)
    if not article.revision:
        draft = _first_draft(context, task, article, manuscript)
        context.store.review.submit(article, draft, context.settings.destinations)
    deliveries = _staged(context, article.id)
    now = services.clock()
    for delivery in deliveries:
        retry_at = delivery.due_at or now
        if delivery.status is DeliveryStatus.PENDING and retry_at <= now + SHORT_WAIT:
            why = delivery.fault.message if delivery.fault else "Staging the draft."
            raise Wait(
                max(retry_at, now + timedelta(seconds=0.2)), f"{delivery.destination}: {why}"
            )
    if faults := [(each.destination, each.fault) for each in deliveries if each.fault]:
        message = " ".join(f"Not staged at {name}: {fault.message}" for name, fault in faults)
        raise PermanentError(message, kind=faults[0][1].kind)
    return article.id


def _first_draft(context: StepContext, task: Task, article: Article, written: Manuscript) -> Draft:
    """Whatever the workflow's steps were, the report is of the very text that enters review."""
    checker = Checker(context, task, article)
    content, report = checker.tidied(written.content, written.report)
    if failure := why_unjudged(report):
        report = checker.examiner.report(content, report, failure)
    else:
        report = checker.report("last check", content, report)
    notice = notice_of(context.settings, article.language, [article.origin], bool(article.view))
    return Draft(content, AUTHORS[article.origin], article.origin, report, notice, article.view)


def _staged(context: StepContext, article_id: int) -> list[Delivery]:
    tried: set[int] = set()
    while True:  # A failure may add a delivery: the copy in the Markdown folder.
        deliveries, now = context.store.deliveries.of_article(article_id), context.services.clock()
        pending = (each for each in deliveries if each.status is DeliveryStatus.PENDING)
        due = {each.id for each in pending if (each.due_at or now) <= now} - tried
        if not due:
            return deliveries
        in_parallel(partial(advance_delivery, context.services), due)
        tried |= due
