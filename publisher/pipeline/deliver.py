"""The deliver step: create an article's draft at each of its destinations."""

from datetime import datetime, timedelta
from functools import partial

from publisher.delivery.advance import advance_delivery
from publisher.delivery.retries import SHORT_WAIT
from publisher.domain.articles import Manuscript
from publisher.domain.deliveries import Delivery
from publisher.domain.errors import PermanentError
from publisher.domain.journal import from_json
from publisher.domain.parallel import map_in_threads
from publisher.domain.states import DeliveryStatus
from publisher.engine.graph import Task, Wait
from publisher.i18n import join, msg
from publisher.pipeline.context import StepContext


def deliver(context: StepContext, task: Task) -> int:
    """Run the deliver step: create the draft of an article in review at each destination.

    Returns the article's id. Waits for a delivery that will be retried soon, and raises if one has
    failed.
    """
    article_id = from_json(Manuscript, task.item).article
    deliveries = _advance_due_deliveries(context, article_id)
    now = context.services.clock()
    for delivery in deliveries:
        retry_at = _due_at(delivery, now)
        if retry_at and retry_at <= now + SHORT_WAIT:
            why = delivery.fault.message if delivery.fault else msg("Staging the draft.")
            raise Wait(
                max(retry_at, now + timedelta(seconds=0.2)), join(": ", [delivery.destination, why])
            )
    if faults := [(each.destination, each.fault) for each in deliveries if each.fault]:
        message = join(
            " ",
            (
                msg(
                    "Not delivered to {destination}: {problem}",
                    destination=name,
                    problem=fault.message,
                )
                for name, fault in faults
            ),
        )
        raise PermanentError(message, kind=faults[0][1].kind)
    return article_id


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
