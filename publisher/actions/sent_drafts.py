"""Keeps hand-sent drafts in step with the readings: one that has readers is live.

Only a delivery that nobody else has confirmed follows them, and it follows them both ways.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from publisher.app import Services
from publisher.config.fields import validate_url
from publisher.delivery.attempt import DeliveryAttempt
from publisher.delivery.inferred import mark_live, take_back_mark
from publisher.domain.deliveries import Delivery
from publisher.storage.sent_drafts import HandSentPost


@dataclass(frozen=True)
class _Proof:
    """What the readings say of a post that they show to be sent."""

    day: date | None
    url: str | None


def request_draft_refresh(services: Services) -> None:
    """Ask for each remote draft to be read again, to see whether it is still there.

    Best done, and waited for, before a sync or an import.
    """
    services.store.deliveries.queue_draft_checks()


def list_pending_deliveries(services: Services) -> list[Delivery]:
    """Return the unfinished deliveries that have a remote read or a resolution to carry out."""
    unfinished = services.store.deliveries.unfinished()
    return [each for each in unfinished if each.resolution or not each.fault]


def follow_readings(services: Services) -> None:
    """Mark live each hand-sent draft or bundle that has readers, and unmark any that has none.

    Call it after any change to the readings. It contacts no destination. A delivery that is being
    worked on is left for the next call, which the daemon makes by itself.
    """
    store = services.store
    marked = store.sent_drafts.list_marked_destinations() & set(services.home.destinations)
    destinations = marked | _list_unmarked_destinations(services)
    for draft in _group_by_draft(store.sent_drafts.list_posts(destinations)):
        for post, proof in _list_changes(draft, services.today):
            with store.deliveries.claim(post.id) as claim:
                attempt = claim and DeliveryAttempt.load(services, claim)
                if not attempt or attempt.delivery.resolution:  # A person's answer goes first.
                    continue
                if proof:
                    mark_live(attempt, proof.day, proof.url)
                else:
                    take_back_mark(attempt)


def mark_drafts_with_readers(services: Services) -> None:
    """Follow the readings if a draft waits to be marked, which is quick to tell.

    A draft may be missed only after its row has come in.
    """
    if _list_unmarked_destinations(services):
        follow_readings(services)


def _list_unmarked_destinations(services: Services) -> set[str]:
    """Return the destinations where people send by hand, and a draft has readers."""
    return {
        name
        for name in services.store.sent_drafts.list_unmarked_destinations()
        if name in services.home.destinations and services.destination(name).sent_by_hand
    }


def _group_by_draft(posts: Iterable[HandSentPost]) -> Iterable[list[HandSentPost]]:
    """Group the posts that share a draft, since a bundle is sent as one."""
    drafts = defaultdict(list)
    for post in posts:
        drafts[post.destination, post.remote_id or post.id].append(post)
    return drafts.values()


def _list_changes(
    draft: Sequence[HandSentPost], today: date
) -> Iterator[tuple[HandSentPost, _Proof | None]]:
    """Yield each post of one draft that is out of step, with its proof; None to unmark it."""
    has_readers = any(post.reading_id for post in draft)
    is_confirmed = any(not (post.inferred or post.may_be_sent) for post in draft)
    days = [post.read_day for post in draft if post.read_day and post.read_day <= today]
    for post in draft:
        if has_readers and (post.inferred or post.may_be_sent):
            day = post.read_day if post.read_day in days else min(days, default=None)
            # Checking an address is slow, and one that the delivery has was checked before.
            url = post.url if post.url == post.read_url else _valid_url_or_none(post.read_url)
            if not post.inferred or (post.day, post.url) != (day and day.isoformat(), url):
                yield post, _Proof(day, url)
        elif post.inferred and not is_confirmed:
            yield post, None
        elif post.inferred and post.url:  # It was sent with the rest, but the link was a row's.
            yield post, _Proof(date.fromisoformat(post.day) if post.day else None, None)


def _valid_url_or_none(url: str | None) -> str | None:
    try:
        return validate_url(url) if url else None
    except ValueError:
        return None
