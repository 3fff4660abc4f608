"""Keeps the list of a delivery's unconfirmed writes, with no I/O."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from publisher.domain.deliveries import Delivery, Move, Write

# Writes that are no longer awaited are kept too, so that one is still known if it does land.
MAX_UNAWAITED = 20
SOONEST_WATCH, LATEST_URGENT_WATCH = timedelta(seconds=2), timedelta(minutes=5)
SOONEST_IDLE_WATCH, LATEST_WATCH = timedelta(minutes=1), timedelta(hours=1)


def add_write(delivery: Delivery, write: Write) -> Delivery:
    """It becomes the intent, and makes stale every write with another effect."""
    earlier = mark(delivery, lambda each: each.effect != write.effect, stale=True).unconfirmed
    dropped = [each for each in earlier if not each.pending][:-MAX_UNAWAITED]
    kept = (each for each in earlier if each not in dropped)
    return replace(delivery, intent=write, unconfirmed=(*kept, write))


def confirm(delivery: Delivery, write: Write) -> Delivery:
    """It was answered, or was seen in the post. Either way it cannot land again."""
    others = tuple(each for each in delivery.unconfirmed if each.id != write.id)
    return replace(delivery, unconfirmed=others)


def mark(delivery: Delivery, which: Callable[[Write], bool], **changes: bool) -> Delivery:
    marked = (replace(w, **changes) if which(w) else w for w in delivery.unconfirmed)  # type: ignore[arg-type]
    return replace(delivery, unconfirmed=tuple(marked))


def makes_a_draft(write: Write) -> bool:
    return write.move in (Move.CREATE, Move.BUNDLE)


def may_revive(delivery: Delivery) -> bool:
    """Whether a pending write would bring its post back from the trash."""
    return any(write.move is not Move.REMOVE for write in delivery.pending_writes)


def next_watch(delivery: Delivery, now: datetime) -> datetime | None:
    """Often while a pending write could do harm, and less often as it ages."""
    if delivery.closed:
        return None
    times = []
    for write in delivery.pending_writes:
        age, overdue = now - write.sent_at, write.deadline <= now
        if delivery.may_be_live or (write.stale and delivery.remote):
            longest = LATEST_WATCH if overdue else LATEST_URGENT_WATCH
            wait = min(max(age / 4, SOONEST_WATCH), longest)
        else:
            wait = min(max(age, SOONEST_IDLE_WATCH), LATEST_WATCH)
        times.append(now + wait if overdue else min(now + wait, write.deadline))
    return min(times, default=None)
