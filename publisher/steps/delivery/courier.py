"""Advances one delivery: look, record the intent, make one move, record the outcome."""

from dataclasses import replace
from datetime import timedelta

import structlog

from publisher.domain.deliveries import Bundle, Delivery, Hold, Intent, Move
from publisher.domain.errors import (
    Fault,
    NeedsAPerson,
    OutsideError,
    PermanentError,
    PublisherError,
    Refused,
    StorageError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.posts import Release, Remote
from publisher.domain.states import OPEN, ArticleStatus, DeliveryStatus
from publisher.steps.delivery import setbacks
from publisher.steps.delivery.bundles import bundled
from publisher.steps.delivery.case import Case
from publisher.steps.delivery.exports import remove_export, write_export
from publisher.steps.delivery.moves import at_rest, in_transit, next_look, wants_a_look
from publisher.steps.delivery.noticing import noticed
from publisher.steps.delivery.resolving import resolved
from publisher.steps.services import Services

# More passes than any delivery needs, in case a destination never gives the same answer twice.
_MOST_PASSES = 25
_SOONEST_RECALL, _LATEST_RECALL = timedelta(minutes=1), timedelta(hours=4)

log = structlog.get_logger()


def advance_delivery(services: Services, delivery_id: int) -> None:
    """Returns when the delivery is settled or must wait, or at once if someone else has it."""
    with services.store.deliveries.claim(delivery_id) as claim:
        if claim is None:
            return
        for passes in range(1, _MOST_PASSES + 1):
            case = Case.of(services, claim)
            after = _weighed(case)
            if passes == _MOST_PASSES:
                case.delivery = after
                after = setbacks.postponed(case, Fault("unsettled", "It keeps changing."), case.now)
            if after.fault:
                setbacks.keep_a_copy(services, after)
            claim.save(after)
            if after.due_at is None or after.due_at > services.clock():
                return


def _weighed(case: Case) -> Delivery:
    """The delivery after one look or one move, however that went."""
    intent = case.delivery.intent
    try:
        return _next(case)
    except UnknownOutcome as error:
        return setbacks.set_back(case, error)
    except StorageError:  # The move may have been made, so its intent must stay as it is stored.
        raise
    except Refused:  # The article changed under us.
        return case.again()
    except PublisherError as error:
        case.delivery = replace(case.delivery, intent=intent)  # The move surely had no effect.
        if isinstance(error, TransientError):
            return setbacks.set_back(case, error)
        if case.delivery.bundle and not intent:
            case.delivery = replace(case.delivery, bundle=None)
        if isinstance(error, NeedsAPerson):
            return case.held(error.kind, str(error))
        return setbacks.failed(case, Fault.of(error))
    except Exception as error:  # A fault of ours: the intent stays, as the outcome is unknown.
        log.exception("delivery.crashed", article=case.article.id)
        return setbacks.failed(case, Fault.of(error))


def _next(case: Case) -> Delivery:
    delivery, intent = case.delivery, case.delivery.intent
    if delivery.resolution:
        return resolved(case, delivery.resolution)
    if delivery.status is DeliveryStatus.HELD or delivery.closed:
        return _out_of_our_hands(case)
    move = case.move
    if not (move or intent or delivery.bundle or delivery.leftovers):
        return _watched(case)
    if resting := setbacks.resting_until(case):
        return setbacks.postponed(case, resting[1], resting[0])
    if delivery.leftovers:
        case.destination.remove(delivery.leftovers[0])
        return case.again(leftovers=delivery.leftovers[1:], attempts=0, fault=None)
    if intent and intent.move is Move.CREATE:
        return _looked_for(case, intent)
    if delivery.bundle and (intent is None or intent.move is Move.BUNDLE):
        return bundled(case, delivery.bundle)
    if intent and (waiting := case.waiting_for(intent)):
        return waiting
    return _read_and_moved(case, move)


def _read_and_moved(case: Case, move: Move | None) -> Delivery:
    delivery, intent, known = case.delivery, case.delivery.intent, case.delivery.remote
    found = known and case.destination.read(known)
    if known and (change := noticed(case, known, found)):
        return change
    if move is None:  # The move in doubt is no longer wanted, and we now know how things stand.
        out = intent and intent.move is Move.RELEASE and delivery.public
        released = delivery.staged_revision if out else delivery.released_revision
        return case.again(intent=None, released_revision=released)
    after = _made(case, move)
    case.services.store.breakers.succeeded(setbacks.breaker_of(case.services, after.destination)[0])
    if known and found and after.remote and found.fingerprint != known.fingerprint:
        # It came down with an edit that has yet to be taken in.
        unread = replace(after.remote, fingerprint=known.fingerprint)
        return replace(after, remote=unread, look_at=case.now)
    return after


def _out_of_our_hands(case: Case) -> Delivery:
    delivery = case.delivery
    if delivery.fault and delivery.fault.kind == Hold.EXPORTED:
        if case.article.status in OPEN:
            write_export(case)  # The article has changed.
        else:
            remove_export(case)
            status = delivery.remote.status if delivery.remote else DeliveryStatus.PENDING
            return case.again(status=status, fault=None)
    elif (
        delivery.remote and delivery.public and not delivery.closed and case.move is Move.TAKE_DOWN
    ):
        # No open question keeps a post up. If it is still open afterwards, it is asked again.
        return case.again(status=delivery.remote.status, fault=None, conflict=None)
    if delivery.closed and delivery.public and case.article.status is ArticleStatus.WITHDRAWN:
        return case.held(NeedsAPerson.kind, "It was sent by hand, so take it down there by hand.")
    return replace(delivery, due_at=None)


def _watched(case: Case) -> Delivery:
    """Nothing is owed, so a destination that cannot be read just now is no fault."""
    known = case.delivery.remote
    if known and wants_a_look(case.delivery, case.now):
        case.delivery = replace(case.delivery, look_at=next_look(case.delivery, case.now))
        try:
            if not setbacks.resting_until(case):
                found = case.destination.read(known)
                if change := noticed(case, known, found):
                    return change
                if found and found.status is known.status:
                    case.delivery = replace(case.delivery, remote=found)
        except NeedsAPerson:
            raise
        except OutsideError as error:
            log.info("delivery.unseen", article=case.article.id, error=str(error))
    return at_rest(case.article, case.delivery, case.destination.keeps_time, case.now)


def _looked_for(case: Case, intent: Intent) -> Delivery:
    try:
        found = case.destination.find(case.post(intent.revision))
    except NeedsAPerson:
        if not case.delivery.insist:
            raise
        return case.again(intent=None, insist=False)
    if found is None:
        return case.not_found_yet(intent)
    # As a draft with unknown text, so that the next pass sees what has become of it since.
    unread = replace(found, status=DeliveryStatus.DRAFT, fingerprint="")
    rewrite = Intent(Move.UPDATE, intent.revision, writes_text=True)
    return case.seen(unread, intent=rewrite, attempts=0)


def _made(case: Case, move: Move) -> Delivery:
    delivery, known = case.delivery, case.delivery.remote
    revision = delivery.approved_revision if move is Move.RELEASE else None
    revision = revision or case.article.revision
    if known and known.status is DeliveryStatus.WITHDRAWN and move is Move.RELEASE:
        return case.held(Hold.GONE, "Someone deleted it there, so it was not published.")
    if move is Move.REMOVE and (others := case.services.store.deliveries.sharing_a_draft(delivery)):
        return case.again(
            bundle=Bundle(tuple(each.id for each in others), (delivery.id,)), intent=None
        )
    cut_short = delivery.intent is not None and delivery.intent.writes_text
    stale = delivery.staged_revision != revision or (cut_short and not delivery.touched)
    writes_text = move in (Move.CREATE, Move.UPDATE) or (move is Move.RELEASE and stale)
    if writes_text and (problems := case.destination.problems(case.post(revision))):
        raise PermanentError(" ".join(problems), kind="limits")
    touched = delivery.touched and known is not None
    if not case.intend(Intent(move, revision, writes_text), touched=touched):
        return case.again()
    if known is None:
        return case.moved(case.destination.create(case.post(revision)), staged_revision=revision)
    return _changed(case, known, move, revision, writes_text)


def _taken_down(case: Case, known: Remote) -> Delivery:
    try:
        private = case.destination.take_down(known)
    except NeedsAPerson as error:
        if not in_transit(case.delivery, case.destination.keeps_time):
            raise
        # It cannot be called off, but it can be taken down once it is out.
        waited = case.now - (case.delivery.changed_at or case.now)
        due_at = case.now + min(max(waited, _SOONEST_RECALL), _LATEST_RECALL)
        return case.held(error.kind, str(error), intent=None, due_at=due_at)
    if private.status is DeliveryStatus.WITHDRAWN:  # Deleted for good, so an approval starts anew.
        return case.forgotten()
    return case.moved(private, released_revision=None, released_for=None)


def _changed(case: Case, known: Remote, move: Move, revision: int, writes_text: bool) -> Delivery:
    delivery, destination = case.delivery, case.destination
    if move is Move.REMOVE:
        destination.remove(known)
        return case.forgotten()
    if move is Move.TAKE_DOWN:
        return _taken_down(case, known)
    if move is Move.UPDATE:
        updated = destination.update(known, case.post(revision))
        if updated.status.public:  # Someone published it in the last instant, with the old text.
            return case.again(intent=None)
        return case.moved(updated, staged_revision=revision, released_revision=None)
    at = delivery.release_at if delivery.release_at and delivery.release_at > case.now else None
    released = destination.release(
        known, case.post(revision), Release(at, writes_text, delivery.insist)
    )
    return case.moved(
        released,
        staged_revision=revision,
        released_revision=revision,
        released_for=delivery.release_at,
    )
