"""Advances one delivery: look, record the write, make one move, record the outcome."""

from dataclasses import replace

import structlog

from publisher.app import Services
from publisher.delivery import retries, writes
from publisher.delivery.attempt import Case
from publisher.delivery.bundles import bundled
from publisher.delivery.exports import remove_export, write_export
from publisher.delivery.moves import at_rest, next_look, wants_a_look
from publisher.delivery.remote_changes import noticed
from publisher.delivery.resolutions import resolved
from publisher.delivery.sending import make_move
from publisher.delivery.sites import check_site
from publisher.delivery.watching import schedule_watch, watch_writes
from publisher.domain.deliveries import Delivery, Hold, Move, Write
from publisher.domain.errors import (
    Fault,
    NeedsAPerson,
    OutsideError,
    PublisherError,
    Refused,
    StorageError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.states import OPEN, ArticleStatus, DeliveryStatus

# More passes than any delivery needs, in case a destination never gives the same answer twice.
_MOST_PASSES = 25
_OVERWRITTEN = (
    "Someone edited it there just as our text arrived, which replaced theirs. Both are kept here."
)

log = structlog.get_logger()


def advance_delivery(services: Services, delivery_id: int) -> None:
    """Returns when the delivery is settled or must wait, or at once if someone else has it."""
    with services.store.deliveries.claim(delivery_id) as claim:
        if claim is None:
            return
        for passes in range(1, _MOST_PASSES + 1):
            case = Case.of(services, claim)
            watch_at = case.delivery.watch_at
            after = watch_writes(case) if watch_at and watch_at <= case.now else _weighed(case)
            if passes == _MOST_PASSES:
                case.delivery = after
                after = retries.postponed(case, Fault("unsettled", "It keeps changing."), case.now)
            if after.fault:
                retries.keep_a_copy(services, after)
            after = schedule_watch(after, case.now)
            claim.save(after)
            if after.next_at is None or after.next_at > services.clock():
                return


def _weighed(case: Case) -> Delivery:
    """The delivery after one look or one move, however that went."""
    intent = case.delivery.intent
    try:
        return _next(case)
    except UnknownOutcome as error:
        return retries.set_back(case, error)
    except StorageError:  # The move may have been made, so its intent must stay as it is stored.
        raise
    except Refused:  # The article changed under us.
        return case.again()
    except PublisherError as error:
        if (refused := case.delivery.intent) and refused != intent:  # It will not land later.
            not_awaited = writes.mark(case.delivery, lambda w: w.id == refused.id, pending=False)
            case.delivery = replace(not_awaited, intent=intent)
        if isinstance(error, TransientError):
            return retries.set_back(case, error)
        if case.delivery.bundle and not intent:
            case.delivery = replace(case.delivery, bundle=None)
        if isinstance(error, NeedsAPerson):
            return case.held(error.kind, str(error))
        return retries.failed(case, Fault.of(error))
    except Exception as error:  # A fault of ours: the intent stays, as the outcome is unknown.
        log.exception("delivery.crashed", article=case.article.id)
        return retries.failed(case, Fault.of(error))


def _next(case: Case) -> Delivery:
    delivery, intent = case.delivery, case.delivery.intent
    if elsewhere := check_site(case):
        return elsewhere
    if delivery.resolution:
        return resolved(case, delivery.resolution)
    if delivery.status is DeliveryStatus.HELD or delivery.closed:
        return _out_of_our_hands(case)
    move = case.move
    if not (move or intent or delivery.bundle or delivery.leftovers):
        return _watched(case)
    if resting := retries.resting_until(case):
        return retries.postponed(case, resting[1], resting[0])
    if delivery.leftovers:
        case.destination.remove(delivery.leftovers[0])
        return case.again(leftovers=delivery.leftovers[1:], attempts=0, fault=None)
    if intent and intent.move is Move.CREATE and not delivery.remote:
        return _looked_for(case, intent)
    if delivery.bundle and (intent is None or intent.move is Move.BUNDLE):
        return bundled(case, delivery.bundle)
    return _read_and_moved(case, move)


def _read_and_moved(case: Case, move: Move | None) -> Delivery:
    known = case.delivery.remote
    found = known and case.destination.read(known)
    if known and (change := noticed(case, known, found)):
        return change
    if move is None:  # The move in doubt is no longer wanted, and has not landed so far.
        return case.again(intent=None)
    after = make_move(case, move, found or known)
    case.services.store.breakers.succeeded(retries.breaker_of(case.services, after.destination)[0])
    return after


def _out_of_our_hands(case: Case) -> Delivery:
    delivery, known = case.delivery, case.delivery.remote
    must_come_down = known and delivery.public and not delivery.closed
    if known and (
        delivery.is_held(Hold.PUBLISHING) or (must_come_down and case.move is Move.TAKE_DOWN)
    ):
        # No open question keeps a post up. If it is still open afterwards, it is asked again.
        if delivery.is_held(Hold.EXPORTED):
            remove_export(case)
        kept = delivery.conflict if delivery.conflict and delivery.conflict.overwritten else None
        return case.again(status=known.status, fault=None, conflict=kept)
    if delivery.is_held(Hold.EXPORTED):
        if case.article.status not in OPEN:
            remove_export(case)
            return case.again(status=known.status if known else DeliveryStatus.PENDING, fault=None)
        write_export(case)  # The article has changed.
    if delivery.closed and delivery.public and case.article.status is ArticleStatus.WITHDRAWN:
        return case.held(NeedsAPerson.kind, "It was sent by hand, so take it down there by hand.")
    return replace(delivery, due_at=None)


def _watched(case: Case) -> Delivery:
    """Nothing is owed, so a destination that cannot be read just now is no fault."""
    known = case.delivery.remote
    if known and wants_a_look(case.delivery, case.now):
        case.delivery = replace(case.delivery, look_at=next_look(case.delivery, case.now))
        try:
            if not retries.resting_until(case):
                found = case.destination.read(known)
                if change := noticed(case, known, found):
                    return change
                if found and found.status is known.status:
                    case.delivery = replace(case.delivery, remote=found)
        except NeedsAPerson:
            raise
        except OutsideError as error:
            log.info("delivery.unseen", article=case.article.id, error=str(error))
    case.delivery = at_rest(case.article, case.delivery, case.destination.keeps_time, case.now)
    return case.held(Hold.BOTH_CHANGED, _OVERWRITTEN) if case.delivery.conflict else case.delivery


def _looked_for(case: Case, intent: Write) -> Delivery:
    """If it is not there, it is made again. One that lands later still is removed as a spare."""
    try:
        found = case.destination.find(case.post(intent.revision))
    except NeedsAPerson:
        if not case.delivery.insist:
            raise
        return case.again(intent=None, insist=False)
    if found is None:
        return case.again(intent=None)
    # As a draft with unknown text, so that the next pass sees what has become of it since.
    unread = replace(found, status=DeliveryStatus.DRAFT, fingerprint="", write_id="")
    return case.seen(unread, attempts=0)
