"""`metrics week`: the weekly summary, for those who get no messages."""

from dataclasses import asdict

import click

from publisher.actions.derived_readings import refresh_readings
from publisher.actions.report import times_usual
from publisher.actions.weekly.summary import summarize_week
from publisher.actions.weekly.wording import describe_period, describe_week
from publisher.cli.accuracy import accuracy_to_json
from publisher.cli.formats import format_iso_day
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation, workflow_option
from publisher.cli.metrics_output import format_id
from publisher.i18n import join, msg


@click.command()
@click.option("--current", is_flag=True, help="This week so far, and not the last whole one.")
@workflow_option
@pass_invocation
def week(invocation: Invocation, current: bool, workflow: str | None) -> None:
    """Show last week's summary: what did well, what was learnt, edits and cost."""
    services = open_home(invocation)
    refresh_readings(services)
    summary = summarize_week(services, workflow, current=current)
    invocation.result = vars(summary) | {
        "since": format_iso_day(services, summary.since),
        "until": format_iso_day(services, summary.until),
        "best": [
            {
                "article": format_id(each.article_id),
                "title": each.title,
                "reads": each.reads,
                "times_usual": times_usual(each),
            }
            for each in summary.best
        ],
        "subjects": list(map(asdict, summary.subjects)),
        "predictions": accuracy_to_json(services, summary.predictions),
        "cost": asdict(summary.cost),
        "edits": summary.edits and asdict(summary.edits),
        "edits_before": summary.edits_before and asdict(summary.edits_before),
    }
    invocation.say(join(" · ", [summary.workflow, describe_period(summary)]))
    if summary.is_empty:
        invocation.say(msg("Nothing was written, decided or read in this week."))
        return
    for section in describe_week(summary):
        invocation.say("", section.heading, *("  " + line.text for line in section.lines))
