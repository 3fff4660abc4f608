"""Watches for a delivery's pending writes, whatever else it is waiting for."""

from dataclasses import replace
from datetime import datetime

import structlog

from publisher.delivery import writes
from publisher.delivery.attempt import DeliveryAttempt
from publisher.delivery.late_writes import apply_landed_write, remove_spare_drafts
from publisher.delivery.retries import SHORT_WAIT
from publisher.delivery.sites import is_at_its_site
from publisher.domain.deliveries import Delivery
from publisher.domain.errors import PublisherError, StorageError
from publisher.domain.states import DeliveryStatus

log = structlog.get_logger()


def watch_writes(attempt: DeliveryAttempt) -> Delivery:
    """Look once for the pending writes. A failed look is no fault, and gives none of them up."""
    attempt.delivery = replace(attempt.delivery, watch_at=None)
    try:
        return _look_for_writes(attempt) if is_at_its_site(attempt) else attempt.delivery
    except StorageError:
        raise
    except PublisherError as error:
        log.info("delivery.unseen", article=attempt.article.id, error=str(error))
    except Exception:  # A fault of ours, which must not stop the delivery's other work.
        log.exception("delivery.crashed", article=attempt.article.id)
    return attempt.delivery


def _look_for_writes(attempt: DeliveryAttempt) -> Delivery:
    """Apply a write that has landed, remove spare drafts, and give up overdue writes."""
    began, before, known = attempt.now, attempt.delivery, attempt.delivery.remote
    found = known and attempt.destination.read(known)
    if known and (landed := apply_landed_write(attempt, known, found)):
        return landed
    awaits_its_draft = before.intent and writes.makes_a_draft(before.intent)
    if not awaits_its_draft and (rekeyed := remove_spare_drafts(attempt)):
        return rekeyed
    after = writes.mark(before, lambda write: write.deadline <= began, pending=False)
    if (
        attempt.destination.sent_by_hand
    ):  # It follows a request to publish itself: `Remote.in_doubt`.
        after = writes.mark(after, lambda _: True, publishes=False)
    changed = known and (
        not found or (found.status, found.fingerprint) != (known.status, known.fingerprint)
    )
    at_rest = not before.fault and before.status is not DeliveryStatus.HELD
    if at_rest and (changed or before.may_be_live != after.may_be_live):
        return replace(after, due_at=began, look_at=began if changed else after.look_at)
    return after


def schedule_watch(delivery: Delivery, now: datetime) -> Delivery:
    """Set when to look for the pending writes next."""
    if not (watch_at := writes.next_watch_at(delivery, now)):
        return replace(delivery, watch_at=None)
    if delivery.fault and delivery.due_at and delivery.due_at <= now + SHORT_WAIT:
        return replace(delivery, watch_at=None)  # A quick retry looks first, and comes as soon.
    return replace(delivery, watch_at=min(watch_at, delivery.watch_at or watch_at))
