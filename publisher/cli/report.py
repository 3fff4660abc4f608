"""`metrics report`: what worked, and what it took to make."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from publisher.actions import report as reports
from publisher.actions.report import (
    ReadershipSummary,
    WorkflowReport,
    format_report_csv,
    times_usual,
)
from publisher.app import Services
from publisher.cli.formats import READERSHIP_FIGURES, format_cost, format_iso_day
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation, workflow_option
from publisher.domain.errors import UsageError
from publisher.domain.readings import PostResult

_MAX_WEEKS = 14


@click.command()
@click.option(
    "--days",
    type=click.IntRange(1, reports.MAX_DAYS),
    metavar="N",
    help=f"The last N days. Default: {reports.DEFAULT_DAYS}.",
)
@click.option("--all", "all_time", is_flag=True, help="All time, and articles with no date.")
@click.option(
    "--csv",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also save it, with every article, for a spreadsheet.",
)
@workflow_option
@pass_invocation
def report(
    invocation: Invocation,
    days: int | None,
    all_time: bool,
    file: Path | None,
    workflow: str | None,
) -> None:
    """Show what worked, the approval rate, costs and how the models did."""
    if days and all_time:
        raise UsageError("Give --days or --all, not both.")
    services = open_home(invocation)
    made = reports.build_report(
        services, workflow, None if all_time else days or reports.DEFAULT_DAYS
    )
    if file:
        try:
            file.write_bytes(format_report_csv(made))
        except OSError as error:
            raise UsageError(f"Cannot write {file}: {error.strerror}.") from None
        invocation.tell(f"Saved {file}.")
    if invocation.as_json:
        invocation.result = _report_to_json(services, made)
        return
    period = f"{made.since} to {made.until}" if made.since else "all time"
    invocation.say(f"{made.workflow}, {period}\n")
    _print_totals(invocation, made.readers)
    _print_rankings(invocation, made.readers)
    _print_approval_and_cost(invocation, made)


def _report_to_json(services: Services, made: WorkflowReport) -> dict[str, object]:
    def listed(results: Sequence[PostResult]) -> list[dict[str, object]]:
        return [
            {
                "article": str(each.article_id) if each.article_id else None,
                "title": each.title,
                "destination": each.destination or None,
                "published": format_iso_day(services, each.published),
                **{name: getattr(each, name) for name in READERSHIP_FIGURES},
                "times_usual": times_usual(each),
            }
            for each in results
        ]

    readers = vars(made.readers).copy()
    for name in ("best", "worst", "most_read", "results"):
        readers[name] = listed(readers[name])
    for name in ("subjects", "sources", "formats"):
        readers[name] = list(map(asdict, readers[name]))
    readers["weeks"] = [
        asdict(week) | {"monday": format_iso_day(services, week.monday)}
        for week in made.readers.weeks
    ]
    return {
        "workflow": made.workflow,
        "since": format_iso_day(services, made.since),
        "until": format_iso_day(services, made.until),
        "readers": readers,
        "approval": asdict(made.approval),
        "cost": asdict(made.cost),
        "models": list(map(asdict, made.models)),
    }


def _print_totals(invocation: Invocation, readers: ReadershipSummary) -> None:
    """Print the report's total reads and follows, and what they leave out."""
    if readers.reads is None:
        invocation.say("No reads are known. `metrics sync` and `metrics import` bring them in.")
    else:
        invocation.say(
            f"{readers.reads:,} reads of {readers.articles:,} article(s); "
            f"{readers.scored:,} can be compared with the usual reads at their age."
        )
    if readers.follows_per_read is not None:
        invocation.say(
            f"{readers.follows_per_read * 1000:.1f} follows per 1,000 reads, "
            f"on {readers.follows_articles:,} article(s)."
        )
    if readers.without_reads:
        invocation.say(f"Left out: {readers.without_reads:,} live article(s) with unknown reads.")
    if readers.more_outside:
        invocation.say("Older or undated articles are left out; --all includes them.")


def _print_rankings(invocation: Invocation, readers: ReadershipSummary) -> None:
    """Print tables of the best and worst articles, subjects, sources, formats and recent weeks."""
    lists = {"Best articles": readers.best, "Worst articles": readers.worst}
    for heading, results in (
        lists if any(lists.values()) else {"Most read": readers.most_read}
    ).items():
        rows = [
            (
                _format_ratio(times_usual(r)),
                f"{r.reads:,}",
                r.published,
                r.destination or None,
                r.title,
            )
            for r in results
        ]
        _print_table(invocation, ("vs usual", "Reads", "Published", "At", heading), rows)
    kinds = {"Subject": readers.subjects, "Source": readers.sources, "Format": readers.formats}
    for heading, groups in kinds.items():
        measured = [
            (_format_ratio(group.times_usual), group.articles, group.name) for group in groups
        ]
        _print_table(invocation, ("vs usual", "Articles", heading), measured)
    weeks = [
        (week.monday, week.articles, None if week.reads is None else f"{week.reads:,}")
        for week in readers.weeks[-_MAX_WEEKS:]
    ]
    _print_table(invocation, ("Week of", "Articles", "Their reads"), weeks)
    if len(readers.weeks) > _MAX_WEEKS:
        invocation.say("--csv and --json have the earlier weeks.")


def _print_approval_and_cost(invocation: Invocation, made: WorkflowReport) -> None:
    """Print the approval rate, the cost per approved article, and each model's record."""
    approval, cost = made.approval, made.cost
    decided = approval.approved + approval.rejected
    rate = "unknown, since no article was approved or rejected"
    if approval.rate is not None:
        rate = f"{approval.rate:.0%} ({approval.approved:,} of {decided:,} decided)"
    invocation.say(f"\nApproval rate: {rate}.")
    others = {
        "released automatically": approval.automatic,
        "waiting": approval.waiting,
        "expired": approval.expired,
        "failed": approval.failed,
    }
    if counts := ", ".join(f"{count:,} {what}" for what, count in others.items() if count):
        invocation.say(f"Not in that rate: {counts}.")
    if cost.usd is None:
        each = f"unknown, since {cost.unpriced_calls:,} call(s) have no price"
    elif cost.per_approved_article is None:
        each = f"unknown, since none was approved ({format_cost(cost.usd)} spent)"
    else:
        each = f"{format_cost(cost.per_approved_article)} "
        each += f"({format_cost(cost.usd)} over {cost.articles:,})"
    invocation.say(f"Cost per approved article: {each}.")
    models = [
        (
            model.model,
            f"{model.calls:,}",
            f"{model.success_rate:.1%}",
            format_cost(model.usd),
            ", ".join(f"{count} {kind}" for kind, count in model.failures.items()) or None,
        )
        for model in made.models
    ]
    _print_table(invocation, ("Model", "Calls", "Answered", "Cost", "Failures"), models)


def _print_table(
    invocation: Invocation, headings: Sequence[str], rows: Sequence[Sequence[object]]
) -> None:
    """Print a blank line and a table, unless there are no rows."""
    if rows:
        invocation.say()
        invocation.table(headings, rows)


def _format_ratio(ratio: float | None) -> str | None:
    """Format a ratio as in "1.25×". None stays None."""
    if ratio is None:
        return None
    return "<0.01×" if ratio < 0.01 else f"{ratio:.2f}×"
