"""`runs confirm`."""

import re

import click

from publisher.actions.runs import confirm_topics
from publisher.cli.invocation import ID, Invocation, invoked
from publisher.cli.run import raise_for_runs, say_what_is_next, see_through
from publisher.cli.wiring import editor_name, open_home
from publisher.domain.errors import UsageError


@click.command()
@click.argument("run_id", metavar="ID", type=ID)
@click.option("--only", metavar="N,N", help="Keep only these topics.")
@click.option(
    "--view",
    "views",
    type=(int, str),
    multiple=True,
    metavar="N TEXT",
    help="Your view on topic N. It becomes the article's argument.",
)
@click.option("--skip", is_flag=True, help="Write none of them.")
@invoked
def confirm(
    invocation: Invocation,
    run_id: int,
    only: str | None,
    views: tuple[tuple[int, str], ...],
    skip: bool,
) -> None:
    """Confirm the topics that a run has picked, and have them written."""
    if skip and (only or views):
        raise UsageError("--skip writes nothing, so it goes with neither --only nor --view.")
    if only is not None and not re.fullmatch(r"\s*(?:\d{1,3}\b[\s,，、]*)+", only):
        raise UsageError("--only takes topic numbers, as in --only 1,3.")
    keep = [int(number) for number in re.findall(r"\d+", only or "")] if only or skip else None
    joined = {n: "\n".join(text for other, text in views if other == n) for n, _ in views}
    services = open_home(invocation)
    confirm_topics(services, run_id, editor_name(), keep, joined)
    ended = see_through(invocation, services, services.store.runs.get(run_id))
    say_what_is_next(invocation, services, ended)
    raise_for_runs([ended])
