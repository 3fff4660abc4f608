"""Shared parts of the readership commands: settling sent drafts, and reminding the editor."""

from collections.abc import Sequence

from publisher.actions.read_counts import list_posts_without_reads
from publisher.actions.readings import (
    DoubtfulMatch,
    list_doubtful_matches,
    list_pending_deliveries,
    list_resolved_as_live,
    request_draft_refresh,
)
from publisher.app import Services
from publisher.cli import views
from publisher.cli.follow import wait_for_work
from publisher.cli.invocation import Invocation
from publisher.storage.readership_queries import Unread

_SHOWN = 5


def refresh_drafts(invocation: Invocation, services: Services) -> None:
    """Read each remote draft again and wait for that, to learn which were sent or deleted."""
    request_draft_refresh(services)
    wait_for_resolutions(invocation, services)


def wait_for_resolutions(invocation: Invocation, services: Services) -> None:
    """Wait for pending reads and resolutions of deliveries, and report those that became live."""
    if awaited := list_pending_deliveries(services):
        wait_for_work(invocation, services, deliveries=lambda: list_pending_deliveries(services))
    for each in list_resolved_as_live(services, awaited):
        invocation.tell(f"Article {each.article_id} is live at {each.destination}.")


def print_readership_reminders(
    invocation: Invocation, services: Services, workflow: str | None
) -> None:
    """Remind the editor of readership matches in doubt, and of week-old posts with no reads."""
    if found := list_doubtful_matches(services, workflow):
        invocation.tell(
            f"{len(found)} row(s) of readership may be articles written here. "
            "Settle them: `publisher metrics matches`."
        )
    if unread := list_posts_without_reads(services, workflow):
        invocation.tell(f"{len(unread)} post(s) went out over a week ago, and have no reads yet:")
        for each in unread[:_SHOWN]:
            invocation.tell(f"  {each.article_id} at {each.destination}: {each.title}")
        if len(unread) > _SHOWN:
            invocation.tell(f"  and {len(unread) - _SHOWN} more")
        invocation.tell("Use `publisher metrics set ID READS`, or `publisher metrics import FILE`.")


def doubtful_matches_json(
    services: Services, found: Sequence[DoubtfulMatch]
) -> list[dict[str, object]]:
    """Return uncertain readership matches as JSON, each with its candidate articles."""
    return [
        {
            "id": str(doubt.reading.id),
            "workflow": doubt.reading.workflow,
            "destination": doubt.reading.destination or None,
            "title": doubt.reading.title,
            "url": doubt.reading.url,
            "published": views.iso_day(services, doubt.reading.published),
            "reads": doubt.reading.reads,
            "articles": [{"id": str(each.id), "title": each.title} for each in doubt.articles],
        }
        for doubt in found
    ]


def unread_json(services: Services, unread: Sequence[Unread]) -> list[dict[str, object]]:
    """Return the posts that have no read count as JSON."""
    return [
        {
            "id": str(each.article_id),
            "title": each.title,
            "destination": each.destination,
            "since": views.iso(services, each.out_at),
        }
        for each in unread
    ]
