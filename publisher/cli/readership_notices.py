"""What readership asks of the editor, and of the drafts that it settles."""

from collections.abc import Sequence

from publisher.actions.doubtful_matches import Doubt, doubts
from publisher.actions.metrics import Imported, without_reads
from publisher.actions.readership_sync import counting
from publisher.cli import views
from publisher.cli.follow import follow
from publisher.cli.invocation import Invocation
from publisher.domain.deliveries import Delivery
from publisher.steps.services import Services
from publisher.storage.audiences import Unread

_SHOWN = 5


def look_at_drafts(invocation: Invocation, services: Services) -> None:
    """A draft that is gone is a sign of which row it became."""
    services.store.deliveries.look_at_drafts()
    _carry_out(invocation, services)


def see_settled(invocation: Invocation, services: Services) -> None:
    deliveries = services.store.deliveries
    answered = [each for each in deliveries.unfinished() if each.resolution]
    _carry_out(invocation, services)
    for before in answered:
        if any(d.id == before.id and d.public for d in deliveries.of_article(before.article_id)):
            invocation.tell(f"Article {before.article_id} is live at {before.destination}.")


def _carry_out(invocation: Invocation, services: Services) -> None:
    def due() -> list[Delivery]:
        waiting = services.store.deliveries.unfinished()
        return [each for each in waiting if each.resolution or not each.fault]

    if due():
        follow(invocation, services, deliveries=due)


def say_where_they_went(
    invocation: Invocation, services: Services, workflow: str, imported: Sequence[Imported]
) -> None:
    if others := sum(1 for each in imported if each.elsewhere):
        invocation.say(f"{others} row(s) are another workflow's articles. Import it there too.")
    if imported and imported[0].destination:
        invocation.say(f"They count as the readers of {imported[0].destination}.")
    elif len(names := counting(services, services.home.workflow(workflow))) > 1:
        invocation.tell(
            f"The table does not say whether these are the readers of {' or '.join(names)}. "
            "Import it again with --destination, to compare like with like and settle sent drafts."
        )


def ask_the_editor(invocation: Invocation, services: Services, workflow: str | None) -> None:
    if found := doubts(services, workflow):
        invocation.tell(
            f"{len(found)} row(s) of readership may be articles written here. "
            "Settle them: `publisher metrics matches`."
        )
    if unread := without_reads(services, workflow):
        invocation.tell(f"{len(unread)} post(s) went out over a week ago, and have no reads yet:")
        for each in unread[:_SHOWN]:
            invocation.tell(f"  {each.article_id} at {each.destination}: {each.title}")
        if len(unread) > _SHOWN:
            invocation.tell(f"  and {len(unread) - _SHOWN} more")
        invocation.tell("Use `publisher metrics set ID READS`, or `publisher metrics import FILE`.")


def doubts_json(services: Services, found: Sequence[Doubt]) -> list[dict[str, object]]:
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
    return [
        {
            "id": str(each.article_id),
            "title": each.title,
            "destination": each.destination,
            "since": views.iso(services, each.out_at),
        }
        for each in unread
    ]
