"""The `metrics` commands that fetch readership, take it typed, and settle doubtful matches."""

from collections.abc import Sequence

import click

from publisher.actions.read_counts import (
    SyncResult,
    list_posts_without_reads,
    list_sync_targets,
    set_reads,
    sync_read_counts,
)
from publisher.actions.readings import accept_match, decline_match, list_doubtful_matches
from publisher.app import Services
from publisher.cli import views
from publisher.cli.article_results import id_argument
from publisher.cli.invocation import ID, Invocation, pass_invocation
from publisher.cli.readership_notices import (
    doubtful_matches_json,
    print_readership_reminders,
    refresh_drafts,
    unread_json,
    wait_for_resolutions,
)
from publisher.cli.wiring import editor_name, open_home
from publisher.domain.errors import PublisherError
from publisher.domain.readings import Reading

FIGURES = ("reads", "shares", "likes", "comments", "follows", "finish_rate")
_any_workflow = click.option("--workflow", metavar="NAME", help="Default: every workflow.")
_match_argument = click.argument("match_id", metavar="MATCH", type=ID)


@click.command()
@_any_workflow
@pass_invocation
def sync(invocation: Invocation, workflow: str | None) -> None:
    """Fetch reads from WeChat and WordPress now. The daemon does this daily."""
    services = open_home(invocation, quietly=True)
    name = workflow and services.home.workflow_name(workflow)
    done: list[SyncResult] = []
    if list_sync_targets(services, name):
        services = open_home(invocation, create=True)
        refresh_drafts(invocation, services)
        done = sync_read_counts(services, name)
        wait_for_resolutions(invocation, services)
    else:
        invocation.say(
            "No destination reports its reads. `publisher metrics import` takes a table."
        )
    invocation.result = {
        "destinations": [_synced_json(services, each) for each in done],
        "matches": doubtful_matches_json(services, list_doubtful_matches(services, name)),
        "unread": unread_json(services, list_posts_without_reads(services, name)),
    }
    several = len({each.workflow for each in done}) > 1
    for each in done:
        invocation.say(_format_sync_result(each, several=several))
    print_readership_reminders(invocation, services, name)
    if faults := [each.fault for each in done if each.failed and each.fault]:
        raise PublisherError("\n".join(fault.message for fault in faults), kind=faults[0].kind)


@click.command("set")
@id_argument
@click.argument("reads")
@click.option("--destination", metavar="NAME", help="Where it was read, if it went to several.")
@pass_invocation
def set_(invocation: Invocation, article_id: int, reads: str, destination: str | None) -> None:
    """Type in one article's reads so far, such as 1234 or 1.2万."""
    services = open_home(invocation)
    reading = set_reads(services, article_id, reads, destination)
    wait_for_resolutions(invocation, services)
    invocation.result = _reading_json(services, reading)
    invocation.say(
        f"Article {article_id} has {reading.reads:,} reads{_place_suffix(reading)}: {reading.title}"
    )


@click.command()
@_any_workflow
@pass_invocation
def matches(invocation: Invocation, workflow: str | None) -> None:
    """List rows that may be articles written here, under another title or date."""
    services = open_home(invocation)
    found = list_doubtful_matches(services, workflow and services.home.workflow_name(workflow))
    invocation.result = {"matches": doubtful_matches_json(services, found)}
    for doubt in found:
        reading = doubt.reading
        reads = "reads unavailable" if reading.reads is None else f"{reading.reads:,} reads"
        invocation.say(
            f"Match {reading.id}: {reading.title} "
            f"({reading.published or 'no date'}, {reads}{_place_suffix(reading)})"
        )
        for article in doubt.articles:
            made = article.created_at.astimezone(services.zone).date()
            invocation.say(f"  may be article {article.id}: {article.title} (written {made})")
    if found:
        invocation.tell("Next: `publisher metrics accept MATCH`, or `metrics decline MATCH`.")
    else:
        invocation.say("No match is in doubt.")


@click.command()
@_match_argument
@click.option("--article", type=ID, help="Which article it is, if several were offered.")
@pass_invocation
def accept(invocation: Invocation, match_id: int, article: int | None) -> None:
    """Say that a doubtful row is the article offered."""
    services = open_home(invocation)
    reading = accept_match(services, match_id, editor_name(), article)
    wait_for_resolutions(invocation, services)
    invocation.result = _reading_json(services, reading)
    invocation.say(
        f"Article {reading.article_id} went out{_place_suffix(reading)} as: {reading.title}"
    )


@click.command()
@_match_argument
@pass_invocation
def decline(invocation: Invocation, match_id: int) -> None:
    """Say that a doubtful row is none of the articles offered."""
    services = open_home(invocation)
    reading = decline_match(services, match_id)
    invocation.result = _reading_json(services, reading)
    invocation.say(f"Kept as the account's history: {reading.title}")


COMMANDS: Sequence[click.Command] = (sync, set_, matches, accept, decline)


def _place_suffix(reading: Reading) -> str:
    """Return " at NAME" for the reading's destination, or "" if it has none."""
    return f" at {reading.destination}" if reading.destination else ""


def _reading_json(services: Services, reading: Reading) -> dict[str, object]:
    return {
        "article": str(reading.article_id) if reading.article_id else None,
        "destination": reading.destination or None,
        "title": reading.title,
        "url": reading.url,
        "published": views.iso_day(services, reading.published),
        **{name: getattr(reading, name) for name in FIGURES},
    }


def _synced_json(services: Services, synced: SyncResult) -> dict[str, object]:
    return {
        "workflow": synced.workflow,
        "destination": synced.destination,
        "status": synced.status,
        "reason": synced.fault and synced.fault.message,
        "rows": [_reading_json(services, each) for each in synced.readings],
        "unavailable": list(map(str, synced.uncounted)),
    }


def _format_sync_result(synced: SyncResult, *, several: bool) -> str:
    """Format one destination's sync result as text. With `several`, name the workflow too."""
    where = f"{synced.destination} for {synced.workflow}" if several else synced.destination
    counted = synced.ours + synced.history
    said = []
    if counted:
        said.append(
            f"reads of {synced.ours} article(s) written here, and of {synced.history} more."
        )
    if synced.fault and synced.failed:
        said.append("failed before the end." if counted else "failed.")
    elif synced.fault:
        said.append(f"{'some ' if counted else ''}reads unavailable. {synced.fault.message}")
    elif synced.uncounted:
        said.append(f"reads unavailable for article {', '.join(map(str, synced.uncounted))}.")
    return "\n".join(f"{where}: {each}" for each in said or ["no reads reported yet."])
