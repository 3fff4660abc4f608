"""`pause` and `unpause`: holidays."""

from collections.abc import Iterable
from contextlib import suppress

import click

from publisher.actions import pauses
from publisher.actions.attention.deliveries import list_scheduled_posts
from publisher.actions.runs import next_run_at
from publisher.actions.typed_days import parse_coming_day
from publisher.app import Services
from publisher.cli.formats import format_local_time
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import Invocation, all_workflows_option, pass_invocation
from publisher.cli.schedule_views import print_pauses, print_scheduled_posts
from publisher.domain.errors import UsageError
from publisher.i18n import msg


@click.command()
@click.option(
    "--until", metavar="DATE", help="The day to start again on, such as 2027-02-14 or monday."
)
@all_workflows_option
@pass_invocation
def pause(invocation: Invocation, until: str | None, workflow: str | None) -> None:
    """Stop scheduled runs and their spending, for a holiday."""
    services = open_home(invocation, create=True)
    names = pauses.select_workflows(services, workflow)
    end = None if until is None else parse_coming_day(until, services.clock(), services.zone)
    stopped = pauses.pause(services, names, get_editor_name(), end)
    paused = print_pauses(invocation, services, names)
    for run in stopped:
        invocation.say(msg("Run {run} was unfinished, and is cancelled.", run=run.id))
    _print_next_runs(invocation, services, names)
    invocation.say(
        msg("Nothing runs by itself, and no draft expires. What you ask for is still done.")
    )
    posts = [each for each in list_scheduled_posts(services) if each.article.workflow in names]
    invocation.result = {
        "paused": paused,
        "cancelled": [each.id for each in stopped],
        "scheduled": print_scheduled_posts(invocation, services, posts),
    }


@click.command()
@all_workflows_option
@pass_invocation
def unpause(invocation: Invocation, workflow: str | None) -> None:
    """End a pause. Runs that it skipped are not made up."""
    services = open_home(invocation)
    ended = services.store.pauses.end(pauses.select_workflows(services, workflow))
    invocation.result = {"unpaused": ended}
    if ended:
        invocation.say(
            msg("The schedule goes on from now. Runs that were skipped are not made up.")
        )
    else:
        invocation.say(msg("There was no pause to end."))
    _print_next_runs(invocation, services, ended)


def _print_next_runs(invocation: Invocation, services: Services, names: Iterable[str]) -> None:
    for name in names:
        with suppress(UsageError):  # A workflow with a mistake can be paused all the same.
            if at := next_run_at(services, services.home.workflow(name)):
                time = format_local_time(services, at)
                invocation.say(
                    msg("The next run of {workflow} is at {time}.", workflow=name, time=time)
                )
