"""`metrics report`: what worked, and what it took to make."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from publisher.actions import report as reports
from publisher.actions.derived_readings import refresh_readings
from publisher.actions.report import ReadershipSummary, WorkflowReport, times_usual
from publisher.actions.report_csv import format_report_csv
from publisher.app import Services
from publisher.cli.accuracy import accuracy_to_json, print_accuracy
from publisher.cli.formats import READERSHIP_FIGURES, format_cost, format_iso_day
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation, workflow_option
from publisher.domain.errors import UsageError, describe_os_error
from publisher.domain.labels import format_label
from publisher.domain.readings import PostResult
from publisher.i18n import join, msg
from publisher.memory.accuracy import load_accuracy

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
        raise UsageError(msg("Give --days or --all, not both."))
    services = open_home(invocation)
    refresh_readings(services)
    summary = reports.build_report(
        services, workflow, None if all_time else days or reports.DEFAULT_DAYS
    )
    if file:
        try:
            file.write_bytes(format_report_csv(summary))
        except OSError as error:
            raise UsageError(
                msg("Cannot write {file}: {reason}.", file=file, reason=describe_os_error(error))
            ) from None
        invocation.tell(msg("Saved {file}.", file=file))
    if invocation.as_json:
        invocation.result = _report_to_json(services, summary)
        return
    if summary.since:
        heading = msg(
            "{workflow}, {since} to {until}",
            workflow=summary.workflow,
            since=summary.since,
            until=summary.until,
        )
    else:
        heading = msg("{workflow}, all time", workflow=summary.workflow)
    invocation.say(heading, "")
    _print_totals(invocation, summary.readers)
    _print_rankings(invocation, summary.readers)
    print_accuracy(invocation, load_accuracy(services.store, summary.workflow))
    _print_approval_and_cost(invocation, summary)


def _report_to_json(services: Services, summary: WorkflowReport) -> dict[str, object]:
    """Return a workflow's report on readers, approvals, costs and models as JSON."""

    def results_to_json(results: Sequence[PostResult]) -> list[dict[str, object]]:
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

    readers = vars(summary.readers).copy()
    for name in ("best", "worst", "most_read", "results"):
        readers[name] = results_to_json(readers[name])
    for name in ("subjects", "sources", "formats"):
        readers[name] = list(map(asdict, readers[name]))
    readers["weeks"] = [
        asdict(week) | {"monday": format_iso_day(services, week.monday)}
        for week in summary.readers.weeks
    ]
    return {
        "workflow": summary.workflow,
        "since": format_iso_day(services, summary.since),
        "until": format_iso_day(services, summary.until),
        "readers": readers,
        "approval": asdict(summary.approval),
        "cost": asdict(summary.cost),
        "models": list(map(asdict, summary.models)),
        "predictions": accuracy_to_json(services, load_accuracy(services.store, summary.workflow)),
    }


def _print_totals(invocation: Invocation, readers: ReadershipSummary) -> None:
    """Print the report's total reads and follows, and what they leave out."""
    if readers.reads is None:
        invocation.say(
            msg("No reads are known. `metrics sync` and `metrics import` bring them in.")
        )
    else:
        invocation.say(
            msg(
                "{reads:,} reads of {articles:,} article(s); {scored:,} can be compared with the "
                "usual reads at their age.",
                reads=readers.reads,
                articles=readers.articles,
                scored=readers.scored,
            )
        )
    if readers.follows_per_read is not None:
        invocation.say(
            msg(
                "{follows:.1f} follows per 1,000 reads, on {count:,} article(s).",
                follows=readers.follows_per_read * 1000,
                count=readers.follows_articles,
            )
        )
    if readers.without_reads:
        invocation.say(
            msg(
                "Left out: {count:,} live article(s) with no known reads anywhere.",
                count=readers.without_reads,
            )
        )
    if readers.more_outside:
        invocation.say(msg("Articles with another date or none are left out; --all includes them."))


def _print_rankings(invocation: Invocation, readers: ReadershipSummary) -> None:
    """Print tables of the best and worst articles, subjects, sources, formats and recent weeks."""
    lists = {msg("Best articles"): readers.best, msg("Worst articles"): readers.worst}
    if not any(lists.values()):
        lists = {msg("Most read"): readers.most_read}
    for heading, results in lists.items():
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
        _print_table(
            invocation, (msg("vs usual"), msg("Reads"), msg("Published"), msg("At"), heading), rows
        )
    kinds = {
        msg("Subject"): readers.subjects,
        msg("Source"): readers.sources,
        msg("Format"): readers.formats,
    }
    for heading, groups in kinds.items():
        measured = [
            (
                _format_ratio(group.times_usual),
                group.articles,
                format_label(group.name) if groups is readers.formats else group.name,
            )
            for group in groups
        ]
        _print_table(invocation, (msg("vs usual"), msg("Articles"), heading), measured)
    weeks = [
        (week.monday, week.articles, None if week.reads is None else f"{week.reads:,}")
        for week in readers.weeks[-_MAX_WEEKS:]
    ]
    _print_table(invocation, (msg("Week of"), msg("Articles"), msg("Their reads")), weeks)
    if len(readers.weeks) > _MAX_WEEKS:
        invocation.say(msg("--csv and --json have the earlier weeks."))


def _print_approval_and_cost(invocation: Invocation, summary: WorkflowReport) -> None:
    """Print the approval rate, the cost per approved article, and each model's record."""
    approval, cost = summary.approval, summary.cost
    if approval.rate is None:
        rate = msg(
            "unknown, since no person approved or rejected an article from this period's runs"
        )
    else:
        rate = msg(
            "{rate:.0%} ({approved:,} of {decided:,} decided)",
            rate=approval.rate,
            approved=approval.approved,
            decided=approval.approved + approval.rejected,
        )
    invocation.say("", msg("Approval rate: {rate}.", rate=rate))
    others = (
        msg("{count:,} released automatically", count=approval.automatic),
        msg("{count:,} waiting", count=approval.waiting),
        msg("{count:,} expired", count=approval.expired),
        msg("{count:,} failed", count=approval.failed),
    )
    if counts := join(", ", (each for each in others if each.values["count"])):
        invocation.say(msg("Not in that rate: {counts}.", counts=counts))
    total = format_cost(cost.usd)
    if cost.usd is None:
        average = msg("unknown, since {count:,} call(s) have no price", count=cost.unpriced_calls)
    elif cost.per_approved_article is None:
        average = msg("unknown, since none was approved ({total} spent)", total=total)
    else:
        average = msg(
            "{cost} ({total} over {count:,})",
            cost=format_cost(cost.per_approved_article),
            total=total,
            count=cost.articles,
        )
    invocation.say(msg("Cost per approved article: {cost}.", cost=average))
    models = [
        (
            model.model,
            f"{model.calls:,}",
            f"{model.success_rate:.1%}",
            format_cost(model.usd),
            ", ".join(f"{count} {kind}" for kind, count in model.failures.items()) or None,
        )
        for model in summary.models
    ]
    _print_table(
        invocation,
        (msg("Model"), msg("Calls"), msg("Answered"), msg("Cost"), msg("Failures")),
        models,
    )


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
