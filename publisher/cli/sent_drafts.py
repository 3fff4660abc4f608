"""Tells the editor which hand-sent drafts a change of read counts has shown to be live."""

from collections.abc import Iterator
from contextlib import contextmanager

from publisher.actions.sent_drafts import (
    follow_readings,
    list_pending_deliveries,
    request_draft_refresh,
)
from publisher.app import Services
from publisher.cli.invocation import Invocation
from publisher.cli.waiting import wait_for_work
from publisher.i18n import msg


@contextmanager
def follow_drafts(
    invocation: Invocation, services: Services, *, refresh: bool = False
) -> Iterator[None]:
    """Say which drafts the block has marked live, or unmarked.

    With `refresh`, each remote draft is read first, as one that is gone helps to match a row.
    """
    before = services.store.sent_drafts.list_marked()
    if refresh:
        request_draft_refresh(services)
        if list_pending_deliveries(services):
            wait_for_work(
                invocation, services, deliveries=lambda: list_pending_deliveries(services)
            )
        follow_readings(services)
    yield
    after = services.store.sent_drafts.list_marked()
    for article_id, destination in sorted(before ^ after):
        about = {"article": article_id, "destination": destination}
        if (article_id, destination) in after:
            invocation.tell(msg("Article {article} is live at {destination}.", **about))
        else:
            invocation.tell(
                msg(
                    "Nothing shows any more that article {article} is live at {destination}.",
                    **about,
                )
            )
