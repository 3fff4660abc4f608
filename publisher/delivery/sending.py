"""Makes one move: records the write, sends it, and records what came of it."""

from dataclasses import replace
from datetime import timedelta

from publisher.delivery import writes
from publisher.delivery.attempt import Case
from publisher.delivery.bundles import can_be_bundled
from publisher.delivery.late_writes import keep_overwritten_edit
from publisher.delivery.moves import in_transit, release_due
from publisher.delivery.sites import require_no_earlier_post
from publisher.destinations.contract import Bundling
from publisher.domain.deliveries import Bundle, Delivery, Hold, Move, Write
from publisher.domain.errors import NeedsAPerson, PermanentError
from publisher.domain.posts import Post, Release, Remote
from publisher.domain.states import DeliveryStatus

_SOONEST_RECALL, _LATEST_RECALL = timedelta(minutes=1), timedelta(hours=4)


def make_move(case: Case, move: Move, found: Remote | None) -> Delivery:
    """`found` is the post as it has just been read."""
    delivery, known = case.delivery, case.delivery.remote
    if known and known.status is DeliveryStatus.WITHDRAWN and move is Move.RELEASE:
        return case.held(Hold.GONE, "Someone deleted it there, so it was not published.")
    if move is Move.CREATE:
        require_no_earlier_post(case)
    if bundle := _new_draft_needed(case, move):
        return case.again(bundle=bundle, intent=None)
    if not (write := _intend(case, move)):
        return case.again()
    if known is None or found is None:
        made = case.destination.create(_post(case, write))
        return _answered(case, write, made, staged_revision=write.revision)
    known = replace(known, write_id=found.write_id)
    if move is Move.REMOVE:
        case.destination.remove(known, erase=writes.may_revive(delivery))
        return case.forgotten()
    if move is Move.TAKE_DOWN:
        return _take_down(case, write, known, found)
    if move is Move.UPDATE:
        return _update(case, write, known, found)
    return _release(case, write, known, found)


def _new_draft_needed(case: Case, move: Move) -> Bundle | None:
    """To leave a shared draft; or so that no stale text can land on one that is about to go out."""
    delivery = case.delivery
    if move not in (Move.REMOVE, Move.RELEASE) or not isinstance(case.destination, Bundling):
        return None
    others = case.services.store.deliveries.sharing_a_draft(delivery)
    if move is Move.REMOVE:
        return Bundle(tuple(each.id for each in others), (delivery.id,)) if others else None
    revision, _ = release_due(delivery, case.now)
    at_risk = any(
        write.move in (Move.UPDATE, Move.RELEASE) and write.revision != revision
        for write in delivery.pending_writes
    )
    members = sorted([delivery, *others], key=lambda each: each.place_in_bundle)
    if at_risk and all(map(can_be_bundled, members)):
        return Bundle(tuple(each.id for each in members))
    return None


def _intend(case: Case, move: Move) -> Write | None:
    delivery, revision, at = case.delivery, None, None
    if move is Move.RELEASE:
        revision, at = release_due(delivery, case.now)
    elif move in (Move.TAKE_DOWN, Move.REMOVE):
        revision = delivery.staged_revision
    revision = revision or case.article.revision
    cut_short = delivery.intent is not None and delivery.intent.writes_text
    stale = delivery.staged_revision != revision or (cut_short and not delivery.touched)
    rewrite = move is Move.RELEASE and (stale or delivery.undone is not None)
    writes_text = move in (Move.CREATE, Move.UPDATE) or rewrite
    if writes_text and (problems := case.destination.problems(case.post(revision))):
        raise PermanentError(" ".join(problems), kind="limits")
    touched = delivery.touched and delivery.remote is not None
    return case.intend(move, revision, writes_text=writes_text, release_at=at, touched=touched)


def _post(case: Case, write: Write) -> Post:
    undone = case.delivery.undone
    restores = undone.remote.details if undone else {}
    return replace(case.post(write.revision), write_id=write.id, restores=restores)


def _update(case: Case, write: Write, known: Remote, found: Remote) -> Delivery:
    updated = case.destination.update(known, _post(case, write))
    if updated.status.public:  # It was published in the last instant, with another text.
        return replace(writes.confirm(case.again(), write), intent=None)
    keep_overwritten_edit(case, found, write)
    return _answered(
        case, write, updated, staged_revision=write.revision, released_revision=None, undone=None
    )


def _release(case: Case, write: Write, known: Remote, found: Remote) -> Delivery:
    at = write.release_at if write.release_at and write.release_at > case.now else None
    how = Release(at, write.writes_text, case.delivery.insist)
    released = case.destination.release(known, _post(case, write), how)
    keep_overwritten_edit(case, found, write)
    undone = case.delivery.undone
    put_back = undone and write.release_at == undone.remote.goes_live_at
    return _answered(
        case,
        write,
        released,
        staged_revision=write.revision,
        released_revision=write.revision,
        # A time that a person set there is no reason to send ours again.
        released_for=undone.released_for if undone and put_back and at else write.release_at,
        undone=None,
    )


def _take_down(case: Case, write: Write, known: Remote, found: Remote) -> Delivery:
    try:
        private = case.destination.take_down(known, write.id)
    except NeedsAPerson as error:
        if not in_transit(case.delivery, case.destination.keeps_time):
            raise
        # It cannot be called off, but it can be taken down once it is out.
        case.delivery = writes.confirm(case.delivery, write)
        waited = case.now - (case.delivery.changed_at or case.now)
        due_at = case.now + min(max(waited, _SOONEST_RECALL), _LATEST_RECALL)
        return case.held(Hold.PUBLISHING, str(error), intent=None, due_at=due_at)
    if private.status is DeliveryStatus.WITHDRAWN:  # Deleted for good, so an approval starts anew.
        return case.forgotten()
    if found.fingerprint == known.fingerprint:
        keep_overwritten_edit(case, found, write)
        return _answered(case, write, private, released_revision=None, released_for=None)
    # It came down with an edit that has yet to be taken in.
    unread = replace(private, fingerprint=known.fingerprint)
    after = _answered(case, write, unread, released_revision=None, released_for=None)
    return replace(after, look_at=case.now)


def _answered(case: Case, write: Write, remote: Remote, **changes: object) -> Delivery:
    case.delivery = writes.confirm(case.delivery, write)
    if remote.write_id and any(each.id == remote.write_id for each in case.delivery.unconfirmed):
        # An earlier write landed before this one was read back. The next look takes it in.
        unread = replace(remote, write_id=write.id, fingerprint="")
        return case.moved(unread, look_at=case.now, **changes)
    return case.moved(remote, **changes)
