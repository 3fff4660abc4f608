"""Knows an unconfirmed write of ours when it has landed, however late, and takes it in.

A current write only completes its move. A stale one has undone something newer, so how the post
stood is recorded, for the next move to put back. Neither is ever taken for a person's doing.
"""

from contextlib import suppress
from dataclasses import replace

import structlog

from publisher.delivery import writes
from publisher.delivery.attempt import Case
from publisher.domain.deliveries import Conflict, Delivery, Move, Undone, Write
from publisher.domain.errors import OutsideError, PermanentError
from publisher.domain.posts import Content, Remote, same_words
from publisher.domain.states import DeliveryStatus
from publisher.storage.deliveries import new_key

log = structlog.get_logger()


def take_in_write(case: Case, known: Remote, found: Remote | None) -> Delivery | None:
    """The delivery with the write that has landed; None if there is none."""
    if found is None:
        return None
    if not case.destination.can_read:
        return _assume_the_worst(case, known)
    if not (write := _write_in(case, known, found)):
        return None
    log.info("delivery.write_seen", article=case.article.id, move=write.move, stale=write.stale)
    if write.revision == case.delivery.staged_revision and _looks_the_same(known, found):
        left = None
    else:
        left = _as_left_by(case, write, known, found)
    keep_overwritten_edit(case, known, write)
    # Only now that no read can fail: a write that was confirmed and not taken in would pass for a
    # person's. Without a stamp, a person may have done the same, so it is still awaited.
    if found.write_id:
        case.delivery = writes.confirm(case.delivery, write)
    if left is None:
        return case.again(remote=found) if write.stale else _completed(case, write, known, found)
    after = (_undone_by if write.stale else _completed)(case, write, known, left)
    # Whatever a person did on top of it is for the next look.
    return after if left == found else replace(after, look_at=case.now)


def _write_in(case: Case, known: Remote, found: Remote) -> Write | None:
    delivery = case.delivery
    if found.write_id:
        by_id = {write.id: write for write in delivery.unconfirmed}
        return None if found.write_id == known.write_id else by_id.get(found.write_id)
    if _looks_the_same(known, found) or found.status is DeliveryStatus.WITHDRAWN:
        return None
    # The site keeps no stamps, so a write is known by making just this change.
    for write in reversed(delivery.unconfirmed):
        if write.move in (Move.REMOVE, Move.BUNDLE) or (write.stale and not write.pending):
            continue
        latest = delivery.intent is not None and delivery.intent.id == write.id
        new_text = write.revision != delivery.staged_revision or (latest and write.writes_text)
        new_status = known.status.public != found.status.public == (write.move is Move.RELEASE)
        if new_status or (new_text and found.fingerprint != known.fingerprint):
            theirs = case.destination.their_text(found, case.post(write.revision))
            if _has_words_of(case, theirs, write.revision) if theirs else latest:
                return write
    return None


def _assume_the_worst(case: Case, known: Remote) -> Delivery | None:
    """Where nothing can be read, a write that could do harm is taken to have landed."""
    intent = case.delivery.intent
    for write in case.delivery.pending_writes:
        is_intent = intent is not None and intent.id == write.id
        unwanted = is_intent and write.publishes and not known.status.public
        overdue = write.stale and write.deadline <= case.now and not writes.makes_a_draft(write)
        if overdue or (unwanted and case.move is not Move.RELEASE):
            if overdue:
                case.delivery = writes.confirm(case.delivery, write)
            status = known.status if write.move is Move.UPDATE else DeliveryStatus.DRAFT
            found = replace(known, status=DeliveryStatus.LIVE if write.publishes else status)
            return _undone_by(case, write, known, found)
    return None


def _as_left_by(case: Case, write: Write, known: Remote, found: Remote) -> Remote:
    theirs = case.destination.their_text(found, case.post(write.revision))
    if theirs and not _has_words_of(case, theirs, write.revision):
        found = replace(found, fingerprint="")
    published = found.status.public and not known.status.public
    if (published and write.move is not Move.RELEASE) or found.status is DeliveryStatus.WITHDRAWN:
        return replace(found, status=DeliveryStatus.DRAFT)
    return found


def _completed(case: Case, write: Write, known: Remote, found: Remote) -> Delivery:
    # A write of new text is made once more, as it may have stopped half-way.
    half_done = write.writes_text and found.fingerprint != known.fingerprint
    undone = case.delivery.undone if write.move is Move.TAKE_DOWN or half_done else None
    changes = {"intent": write if half_done else None, "undone": undone}
    if write.move is not Move.RELEASE:
        return _believing(case, write, found, released_revision=None, released_for=None, **changes)
    if not found.status.public:
        if case.destination.sent_by_hand or not found.write_id:  # Only its text has arrived.
            return _believing(case, write, found, released_revision=None, **changes)
        # The site or a person has made it private since, so publishing it is left to them.
        found, changes = replace(found, status=DeliveryStatus.MANUAL), {"intent": None}
    released = {"released_revision": write.revision, "released_for": write.release_at}
    return _believing(case, write, found, **released, **changes)


def _undone_by(case: Case, write: Write, known: Remote, found: Remote) -> Delivery:
    delivery = case.delivery
    before = Undone(
        known, delivery.staged_revision, delivery.released_revision, delivery.released_for
    )
    return _believing(
        case,
        write,
        found,
        undone=delivery.undone or before,
        intent=None,
        released_revision=write.revision if found.status.public else None,
        released_for=write.release_at,
    )


def _believing(case: Case, write: Write, found: Remote, **changes: object) -> Delivery:
    delivery = case.delivery
    after = case.seen(found, staged_revision=write.revision, attempts=0, fault=None, **changes)
    if delivery.conflict:  # The text in question is gone from the post, so it holds up no move.
        return replace(after, conflict=replace(delivery.conflict, overwritten=True))
    if delivery.status is DeliveryStatus.HELD:
        return replace(after, status=delivery.status, fault=delivery.fault)
    return after


def keep_overwritten_edit(case: Case, before: Remote, write: Write) -> None:
    """Notes on the delivery an edit that a person saved just before this write landed."""
    delivery = case.delivery
    base = delivery.staged_revision or write.revision
    ours = {write.id, *(each.id for each in delivery.unconfirmed)} - {before.write_id}
    try:
        theirs = case.destination.overwritten_text(before, case.post(base), ours)
    except OutsideError as error:  # The write itself has succeeded.
        log.info("delivery.revisions_unread", article=case.article.id, error=str(error))
        return
    if not (theirs and theirs.markdown.strip()):
        return
    if not any(_has_words_of(case, theirs, each) for each in (base, write.revision)):
        conflict = Conflict(before, theirs, overwritten=True)
        case.delivery = replace(delivery, conflict=conflict, touched=True)


def remove_spare_drafts(case: Case) -> Delivery | None:
    """Those that a late request has made, unless someone has worked on them.

    Returns the delivery if it must first give up its key: a removal can land late too, so a
    spare must never be found again and taken for the real draft.
    """
    delivery = case.delivery
    makers = {each.key: each for each in delivery.pending_writes if writes.makes_a_draft(each)}
    for key, write in makers.items():
        post = replace(case.post(write.revision), key=key)
        known = delivery.remote if key == delivery.key else None
        with suppress(PermanentError):
            for spare in case.destination.find_copies(post, known):
                if spare.status is DeliveryStatus.DRAFT and _is_untouched(case, spare, key):
                    if key == delivery.key and not known:
                        return replace(delivery, key=new_key(), watch_at=case.now)
                    case.destination.remove(spare, erase=True)
    return None


def _is_untouched(case: Case, spare: Remote, key: str) -> bool:
    for revision in range(case.article.revision, 0, -1):
        theirs = case.destination.their_text(spare, replace(case.post(revision), key=key))
        if theirs and (not theirs.markdown.strip() or _has_words_of(case, theirs, revision)):
            return True
    return False


def _has_words_of(case: Case, theirs: Content, revision: int) -> bool:
    return same_words(theirs, case.post(revision).content)


def _looks_the_same(known: Remote, found: Remote) -> bool:
    return all(
        getattr(known, name) == getattr(found, name)
        for name in ("fingerprint", "status", "goes_live_at")
    )
