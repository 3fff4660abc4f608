"""Drafts that a person sends. One that is gone helps to match a row; a row shows that it was sent.

Like other actions, these only ask. Whoever runs the executor carries out `awaited`.
"""

from collections.abc import Iterable
from contextlib import suppress

from publisher.app import Services
from publisher.config.fields import web_address
from publisher.domain.deliveries import Delivery, Resolution, Settlement
from publisher.domain.errors import Refused

_ACTOR = "readership"


def look_at_drafts(services: Services) -> None:
    """Best done, and waited for, before a sync or an import."""
    services.store.deliveries.look_at_drafts()


def awaited(services: Services) -> list[Delivery]:
    """Those with a look or an answer still to be carried out."""
    unfinished = services.store.deliveries.unfinished()
    return [each for each in unfinished if each.resolution or not each.fault]


def settled_live(services: Services, earlier: Iterable[Delivery]) -> list[Delivery]:
    """Of those that were awaited, the ones that an answer has since made live."""
    return [
        now
        for before in earlier
        if before.resolution
        for now in services.store.deliveries.of_article(before.article_id)
        if now.id == before.id and now.public
    ]


def settle_sent(services: Services) -> None:
    """A draft that was left to a person, and has readers, was sent."""
    deliveries = services.store.deliveries
    proven = [
        pair
        for pair in services.store.readership_queries.proven_live()
        if _waits(services, pair[0])
    ]
    # A bundle is sent as one. Those with an address of their own go first, to keep it.
    mates = [(mate, None) for each, _ in proven for mate in deliveries.sharing_a_draft(each)]
    for delivery, url in (*proven, *(pair for pair in mates if _waits(services, pair[0]))):
        with suppress(Refused):  # It has an answer already.
            deliveries.ask(delivery, resolution=Resolution(Settlement.LIVE, _ACTOR, _link(url)))


def _waits(services: Services, delivery: Delivery) -> bool:
    return (
        Settlement.LIVE in delivery.answers
        and not delivery.public
        and delivery.destination in services.home.destinations
        and services.destination(delivery.destination).sent_by_hand
    )


def _link(url: str | None) -> str | None:
    try:
        return url and web_address(url)
    except ValueError:
        return None
