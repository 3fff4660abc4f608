"""Decides, with no I/O, what a delivery needs next."""

from dataclasses import replace
from datetime import datetime, timedelta

from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery, Move
from publisher.domain.errors import Fault
from publisher.domain.states import ArticleStatus, DeliveryStatus

UNWANTED = (ArticleStatus.REJECTED, ArticleStatus.EXPIRED)
# Looks thin out as a post ages, which keeps them within WeChat's 500 readings a day.
SOONEST_LOOK, LATEST_LOOK = timedelta(minutes=10), timedelta(hours=12)
WATCHED_FOR = timedelta(days=30)


def next_move(article: Article, delivery: Delivery, keeps_time: bool, now: datetime) -> Move | None:
    remote, intent = delivery.remote, delivery.intent
    # A removal that has had no answer could land on whatever came next, so it is finished first.
    removing = any(write.move is Move.REMOVE for write in delivery.pending_writes)
    if removing and not (delivery.public or delivery.touched):
        return Move.REMOVE
    if article.status in (*UNWANTED, ArticleStatus.WITHDRAWN):
        return _retreat(article, delivery)
    if remote is None:
        # An edit brings back a draft that we removed. One that they deleted needs an approval.
        back = delivery.approved_revision or (
            article.status is ArticleStatus.REVIEW and not delivery.touched
        )
        return Move.CREATE if back or delivery.status is not DeliveryStatus.WITHDRAWN else None
    if owes_release(delivery) and not waits_here(delivery, keeps_time, now):
        return None if in_transit(delivery, keeps_time) else Move.RELEASE
    cut_short = intent is not None and intent.writes_text
    half_released = intent and cut_short and intent.revision == delivery.approved_revision
    if half_released and delivery.released_revision == delivery.approved_revision:
        return None if in_transit(delivery, keeps_time) else Move.RELEASE
    if remote.status is DeliveryStatus.SCHEDULED and keeps_time and delivery.released_for:
        return Move.TAKE_DOWN if article.status is ArticleStatus.REVIEW else None
    # A live post changes only on the next approval, and so does a draft that is ready to send.
    sendable = remote.status is DeliveryStatus.MANUAL and article.status is ArticleStatus.APPROVED
    if delivery.public or sendable or remote.status is DeliveryStatus.WITHDRAWN:
        return None
    return Move.UPDATE if delivery.staged_revision != article.revision or cut_short else None


def _retreat(article: Article, delivery: Delivery) -> Move | None:
    if delivery.public:
        return Move.TAKE_DOWN
    if delivery.remote is None or delivery.touched:
        return None
    ready_to_send = delivery.remote.status is DeliveryStatus.MANUAL
    return Move.REMOVE if article.status in UNWANTED or ready_to_send else None


def before_undone(delivery: Delivery) -> Delivery:
    """As it would be had the stale write never landed."""
    if not delivery.undone:
        return delivery
    return replace(delivery, **vars(delivery.undone), undone=None, intent=None)


def correction(delivery: Delivery, wanted: Move | None, now: datetime) -> Move | None:
    """The move after a stale write, given the one that was `wanted` without it."""
    before = before_undone(delivery)
    if not (before.remote and delivery.remote):
        return wanted
    was_out = before.public or before.remote.status is DeliveryStatus.MANUAL
    if wanted is Move.RELEASE or (wanted is None and was_out):
        _, at = release_due(delivery, now)
        too_soon = at and at > now and delivery.remote.status is DeliveryStatus.LIVE
        return Move.TAKE_DOWN if too_soon else Move.RELEASE
    if delivery.public:
        return Move.TAKE_DOWN
    if wanted is Move.REMOVE or before.remote.status is DeliveryStatus.WITHDRAWN:
        return Move.REMOVE
    overwritten = (
        delivery.staged_revision != before.staged_revision
        or delivery.remote.fingerprint != before.remote.fingerprint
    )
    return Move.UPDATE if wanted is Move.UPDATE or overwritten else None


def release_due(delivery: Delivery, now: datetime) -> tuple[int | None, datetime | None]:
    """The revision that a release puts out, and its time: as approved, or else as it was."""
    before = before_undone(delivery)
    if not (delivery.undone and before.remote):
        return delivery.approved_revision, delivery.release_at
    live = before.remote.status is DeliveryStatus.LIVE
    waits = live and delivery.release_at is not None and delivery.release_at > now
    if owes_release(before) and not waits:
        return delivery.approved_revision, delivery.release_at
    at = before.released_for
    if live and at and at > now:  # A person brought it forward there.
        at = None
    return before.staged_revision, before.remote.goes_live_at or at


def owes_release(delivery: Delivery) -> bool:
    if delivery.approved_revision is None:
        return False
    live = delivery.remote is not None and delivery.remote.status is DeliveryStatus.LIVE
    retimed = delivery.released_for != delivery.release_at and not live
    return delivery.released_revision != delivery.approved_revision or retimed


def in_transit(delivery: Delivery, keeps_time: bool) -> bool:
    """Handed in for publishing, with the result yet to come."""
    remote = delivery.remote
    return remote is not None and remote.status is DeliveryStatus.SCHEDULED and not keeps_time


def waits_here(delivery: Delivery, keeps_time: bool, now: datetime) -> bool:
    """Giving a live post a later date would take it offline, so its next text waits here too."""
    live = delivery.remote is not None and delivery.remote.status is DeliveryStatus.LIVE
    later = delivery.release_at is not None and delivery.release_at > now
    return later and owes_release(delivery) and (live or not keeps_time)


def at_rest(article: Article, delivery: Delivery, keeps_time: bool, now: datetime) -> Delivery:
    """A delivery that needs no move: what it is called, and when it next needs attention."""
    rested = replace(delivery, intent=None, undone=None, insist=False, attempts=0)
    rested = replace(rested, fault=None, due_at=None)
    if (remote := delivery.remote) is None:
        return replace(rested, status=DeliveryStatus.WITHDRAWN, look_at=None)
    if waits_here(delivery, keeps_time, now) and not in_transit(delivery, keeps_time):
        status = DeliveryStatus.LIVE if delivery.public else DeliveryStatus.SCHEDULED
        return replace(rested, status=status, due_at=delivery.release_at)
    down = remote.status is DeliveryStatus.DRAFT and not delivery.may_be_live
    if article.status is ArticleStatus.WITHDRAWN and down:
        return replace(rested, status=DeliveryStatus.WITHDRAWN)
    if remote.status is DeliveryStatus.FAILED:
        return replace(rested, status=remote.status, fault=Fault("refused", " ".join(remote.notes)))
    if remote.settles_at:  # Never in the past, or a look that fails would be repeated at once.
        soon = remote.settles_at if remote.settles_at > now else delivery.look_at
        return replace(rested, status=remote.status, due_at=soon)
    return replace(rested, status=remote.status)


def wants_a_look(delivery: Delivery, now: datetime) -> bool:
    if delivery.remote is None:
        return False
    times = (delivery.look_at, delivery.remote.settles_at)
    return delivery.intent is not None or any(time and time <= now for time in times)


def next_look(delivery: Delivery, now: datetime) -> datetime | None:
    quiet = now - (delivery.changed_at or now)
    if quiet > WATCHED_FOR and delivery.status is not DeliveryStatus.SCHEDULED:
        return None
    return now + min(max(quiet / 4, SOONEST_LOOK), LATEST_LOOK)
