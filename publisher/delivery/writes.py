"""Keeps the list of a delivery's unconfirmed writes, with no I/O."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from publisher.domain.deliveries import Delivery, Move, Write

# Writes that are no longer awaited are kept too, so that one is still known if it does land.
MAX_UNAWAITED = 20
MIN_URGENT_INTERVAL, MAX_URGENT_INTERVAL = timedelta(seconds=2), timedelta(minutes=5)
MIN_INTERVAL, MAX_INTERVAL = timedelta(minutes=1), timedelta(hours=1)


def add_write(delivery: Delivery, write: Write) -> Delivery:
    """Return the delivery with this as its latest write; those with another effect become stale."""
    earlier = set_flags(delivery, lambda each: each.effect != write.effect, stale=True).unconfirmed
    dropped = [each for each in earlier if not each.pending][:-MAX_UNAWAITED]
    kept = (each for each in earlier if each not in dropped)
    return replace(delivery, intent=write, unconfirmed=(*kept, write))


def confirm(delivery: Delivery, write: Write) -> Delivery:
    """Drop a write that was answered or seen in the post, since it cannot land again."""
    others = tuple(each for each in delivery.unconfirmed if each.id != write.id)
    return replace(delivery, unconfirmed=others)


def set_flags(delivery: Delivery, which: Callable[[Write], bool], **changes: bool) -> Delivery:
    """Set these flags on each unconfirmed write that `which` chooses."""
    marked = (replace(w, **changes) if which(w) else w for w in delivery.unconfirmed)  # type: ignore[arg-type]
    return replace(delivery, unconfirmed=tuple(marked))


def makes_a_draft(write: Write) -> bool:
    """Tell whether a write would make a new draft, rather than change an existing post."""
    return write.move in (Move.CREATE, Move.BUNDLE)


def may_revive(delivery: Delivery) -> bool:
    """Tell whether a pending write would bring its post back from the trash."""
    return any(write.move is not Move.REMOVE for write in delivery.pending_writes)


def next_watch_at(delivery: Delivery, now: datetime) -> datetime | None:
    """Return when to look for pending writes: often while one could do harm, less as it ages."""
    if delivery.closed:
        return None
    times = []
    for write in delivery.pending_writes:
        age, overdue = now - write.sent_at, write.deadline <= now
        if delivery.may_be_live or (write.stale and delivery.remote):
            longest = MAX_INTERVAL if overdue else MAX_URGENT_INTERVAL
            wait = min(max(age / 4, MIN_URGENT_INTERVAL), longest)
        else:
            wait = min(max(age, MIN_INTERVAL), MAX_INTERVAL)
        times.append(now + wait if overdue else min(now + wait, write.deadline))
    return min(times, default=None)
