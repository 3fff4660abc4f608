"""Watches for a delivery's pending writes, whatever else it is waiting for."""

from dataclasses import replace
from datetime import datetime

import structlog

from publisher.delivery import writes
from publisher.delivery.attempt import Case
from publisher.delivery.late_writes import remove_spare_drafts, take_in_write
from publisher.delivery.retries import SHORT_WAIT
from publisher.delivery.sites import is_at_its_site
from publisher.domain.deliveries import Delivery
from publisher.domain.errors import PublisherError, StorageError
from publisher.domain.states import DeliveryStatus

log = structlog.get_logger()


def watch_writes(case: Case) -> Delivery:
    """One look. It counts as no attempt, and a write is given up only after one that succeeds."""
    case.delivery = replace(case.delivery, watch_at=None)
    try:
        return _look(case) if is_at_its_site(case) else case.delivery
    except StorageError:
        raise
    except PublisherError as error:
        log.info("delivery.unseen", article=case.article.id, error=str(error))
    except Exception:  # A fault of ours, which must not stop the delivery's other work.
        log.exception("delivery.crashed", article=case.article.id)
    return case.delivery


def _look(case: Case) -> Delivery:
    began, before, known = case.now, case.delivery, case.delivery.remote
    found = known and case.destination.read(known)
    if known and (landed := take_in_write(case, known, found)):
        return landed
    awaits_its_draft = before.intent and writes.makes_a_draft(before.intent)
    if not awaits_its_draft and (rekeyed := remove_spare_drafts(case)):
        return rekeyed
    after = writes.mark(before, lambda write: write.deadline <= began, pending=False)
    if case.destination.sent_by_hand:  # It follows a request to publish itself: `Remote.in_doubt`.
        after = writes.mark(after, lambda _: True, publishes=False)
    changed = known and (
        not found or (found.status, found.fingerprint) != (known.status, known.fingerprint)
    )
    at_rest = not before.fault and before.status is not DeliveryStatus.HELD
    if at_rest and (changed or before.may_be_live != after.may_be_live):
        return replace(after, due_at=began, look_at=began if changed else after.look_at)
    return after


def schedule_watch(delivery: Delivery, now: datetime) -> Delivery:
    if not (watch_at := writes.next_watch(delivery, now)):
        return replace(delivery, watch_at=None)
    if delivery.fault and delivery.due_at and delivery.due_at <= now + SHORT_WAIT:
        return replace(delivery, watch_at=None)  # A quick retry looks first, and comes as soon.
    return replace(delivery, watch_at=min(watch_at, delivery.watch_at or watch_at))
