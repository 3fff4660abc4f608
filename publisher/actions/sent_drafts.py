"""Finds out which drafts a person has published by hand, and marks them live.

A draft that is gone helps to match a readership row, and a row shows that it was sent.
"""

from collections.abc import Iterable
from contextlib import suppress

from publisher.app import Services
from publisher.config.fields import validate_url
from publisher.domain.deliveries import Delivery, Resolution, Settlement
from publisher.domain.errors import Refused

_ACTOR = "readership"


def request_draft_refresh(services: Services) -> None:
    """Ask for each remote draft to be read again, to see whether it is still there.

    Best done, and waited for, before a sync or an import.
    """
    services.store.deliveries.queue_draft_checks()


def list_pending_deliveries(services: Services) -> list[Delivery]:
    """Return the unfinished deliveries that have a remote read or a resolution to carry out."""
    unfinished = services.store.deliveries.unfinished()
    return [each for each in unfinished if each.resolution or not each.fault]


def list_resolved_as_live(services: Services, earlier: Iterable[Delivery]) -> list[Delivery]:
    """Return the `earlier` deliveries whose pending resolution has since made them live."""
    return [
        now
        for before in earlier
        if before.resolution
        for now in services.store.deliveries.of_article(before.article_id)
        if now.id == before.id and now.public
    ]


def resolve_sent_drafts(services: Services) -> None:
    """Resolve as live each hand-sent draft that has readers, and the rest of its bundle."""
    deliveries = services.store.deliveries
    with_readers = [
        pair
        for pair in services.store.readership.list_deliveries_with_readers()
        if _awaits_manual_send(services, pair[0])
    ]
    # A bundle is sent as one. Those with an address of their own go first, to keep it.
    bundled = [
        (other, None) for each, _ in with_readers for other in deliveries.sharing_a_draft(each)
    ]
    for delivery, url in (
        *with_readers,
        *(pair for pair in bundled if _awaits_manual_send(services, pair[0])),
    ):
        with suppress(Refused):  # It has an answer already.
            deliveries.store_request(
                delivery, resolution=Resolution(Settlement.LIVE, _ACTOR, _valid_url_or_none(url))
            )


def _awaits_manual_send(services: Services, delivery: Delivery) -> bool:
    """Return whether the delivery is a draft that a person sends, not yet known to be live."""
    return (
        Settlement.LIVE in delivery.allowed_settlements
        and not delivery.public
        and delivery.destination in services.home.destinations
        and services.destination(delivery.destination).sent_by_hand
    )


def _valid_url_or_none(url: str | None) -> str | None:
    try:
        return url and validate_url(url)
    except ValueError:
        return None
