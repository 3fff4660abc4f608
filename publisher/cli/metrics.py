"""`metrics`: the group of commands about read counts, and `metrics sync`."""

import click

from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.read_questions import list_questions
from publisher.actions.read_syncs import SyncResult, list_sync_targets, sync_read_counts
from publisher.app import Services
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, all_workflows_option, pass_invocation
from publisher.cli.metrics_imports import import_, imports, undo
from publisher.cli.metrics_output import reading_to_json
from publisher.cli.metrics_posts import correct, posts, set_
from publisher.cli.metrics_questions import accept, decline, matches, questions_to_json
from publisher.cli.reminders import print_readership_reminders, unread_posts_to_json
from publisher.cli.report import report
from publisher.cli.sent_drafts import follow_drafts
from publisher.cli.week import week
from publisher.domain.errors import PublisherError
from publisher.i18n import join, msg


@click.group(
    commands=[import_, imports, undo, set_, posts, correct, matches, accept, decline, report, week]
)
def metrics() -> None:
    """Bring in how many people read each article, and see what worked."""


@metrics.command()
@all_workflows_option
@pass_invocation
def sync(invocation: Invocation, workflow: str | None) -> None:
    """Fetch reads from WeChat and WordPress now. The daemon does this daily."""
    services = open_home(invocation, quietly=True)
    name = workflow and services.home.resolve_workflow_name(workflow)
    done: list[SyncResult] = []
    if list_sync_targets(services, name):
        services = open_home(invocation, create=True)
        with follow_drafts(invocation, services, refresh=True):
            done = sync_read_counts(services, name)
    else:
        invocation.say(
            msg("No destination reports its reads. `publisher metrics import` takes a table.")
        )
    invocation.result = {
        "destinations": [_sync_result_to_json(services, each) for each in done],
        **questions_to_json(services, list_questions(services, name)),
        "unread": unread_posts_to_json(services, list_articles_without_reads(services, name)),
    }
    several = len({each.workflow for each in done}) > 1
    for each in done:
        invocation.say(_format_sync_result(each, several=several))
    print_readership_reminders(invocation, services, name)
    if faults := [each.fault for each in done if each.failed and each.fault]:
        raise PublisherError(join("\n", (each.message for each in faults)), kind=faults[0].kind)


def _sync_result_to_json(services: Services, synced: SyncResult) -> dict[str, object]:
    """Return the read counts fetched from one destination as JSON, with any failure."""
    return {
        "workflow": synced.workflow,
        "destination": synced.destination,
        "status": synced.status,
        "reason": synced.fault and synced.fault.message,
        "rows": [reading_to_json(services, each) for each in synced.readings],
        "unavailable": list(map(str, synced.uncounted)),
    }


def _format_sync_result(synced: SyncResult, *, several: bool) -> str:
    """Format one destination's sync result as text. With `several`, name the workflow too."""
    where = synced.destination
    if several:
        where = msg("{destination} for {workflow}", destination=where, workflow=synced.workflow)
    counted = synced.ours + synced.history
    lines: list[str] = []
    if counted:
        lines.append(
            msg(
                "reads of {ours} article(s) written here, and of {others} more.",
                ours=synced.ours,
                others=synced.history,
            )
        )
    if synced.fault and synced.failed:
        lines.append(msg("failed before the end.") if counted else msg("failed."))
    elif synced.fault:
        gap = msg("some reads unavailable.") if counted else msg("reads unavailable.")
        lines.append(gap + " " + synced.fault.message)
    elif synced.uncounted:
        lines.append(msg("reads unavailable for article {ids}.", ids=join(", ", synced.uncounted)))
    lines = lines or [msg("no reads reported yet.")]
    return join("\n", (msg("{where}: {line}", where=where, line=line) for line in lines))
