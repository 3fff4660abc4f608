"""`metrics`: readership."""

from collections.abc import Sequence
from pathlib import Path

import click

from publisher.actions.read_counts import TableImport, import_table
from publisher.cli import readership, views
from publisher.cli.invocation import Invocation, pass_invocation, workflow_option
from publisher.cli.readership_notices import (
    print_readership_reminders,
    refresh_drafts,
    wait_for_resolutions,
)
from publisher.cli.report import report
from publisher.cli.wiring import open_home
from publisher.readership.tables.table import SkippedRow, read_table

_ROWS_SHOWN, _SKIPPED_SHOWN = 30, 20


@click.group()
def metrics() -> None:
    """Bring in how many people read each article, and see what worked."""


for command in (report, *readership.COMMANDS):
    metrics.add_command(command)


@metrics.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--destination", metavar="NAME", help="Whose readers these are, if not clear.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and store nothing.")
@workflow_option
@pass_invocation
def import_(
    invocation: Invocation, file: Path, destination: str | None, dry_run: bool, workflow: str | None
) -> None:
    """Import a table of titles and reads. Importing it again changes nothing."""
    table = read_table(file)
    services = open_home(invocation, create=not dry_run, quietly=True)
    workflow = services.home.workflow_name(workflow)
    if not dry_run:
        refresh_drafts(invocation, services)
    done = import_table(services, workflow, table, destination=destination, dry_run=dry_run)
    invocation.result = {
        "rows": [
            {
                "title": each.row.title,
                "url": each.row.url,
                "published": views.iso_day(services, each.row.published),
                "reads": each.row.reads,
                "article": str(each.article_id) if each.article_id else None,
                "offered": list(map(str, each.offered)),
                "destination": each.destination or None,
            }
            for each in done.rows
        ],
        "skipped": [vars(each) for each in done.skipped],
    }
    _print_imported_rows(invocation, done)
    _warn_of_skipped(invocation, done.skipped)
    _print_import_summary(invocation, done, "Would import" if dry_run else "Imported")
    if not dry_run:
        wait_for_resolutions(invocation, services)
        print_readership_reminders(invocation, services, workflow)


def _print_imported_rows(invocation: Invocation, done: TableImport) -> None:
    """Print the first imported rows as a table, with the article that each was matched to."""
    shown = [
        (
            each.article_id or " ".join(f"{maybe}?" for maybe in each.offered) or None,
            each.row.published,
            None if each.row.reads is None else f"{each.row.reads:,}",
            each.row.title or each.row.url,
        )
        for each in done.rows[:_ROWS_SHOWN]
    ]
    if shown:
        invocation.table(("Article", "Published", "Reads", "Title"), shown)
    if more := len(done.rows) - len(shown):
        invocation.say(f"and {more:,} more; --json lists them all.")


def _warn_of_skipped(invocation: Invocation, skipped: Sequence[SkippedRow]) -> None:
    """Print the first skipped rows and cells to standard error, whole rows first."""
    whole_rows_first = sorted(skipped, key=lambda each: each.column is not None)
    for each in whole_rows_first[:_SKIPPED_SHOWN]:
        invocation.tell(f"Skipped {each}")
    if len(skipped) > _SKIPPED_SHOWN:
        invocation.tell(f"Skipped {len(skipped) - _SKIPPED_SHOWN:,} more; --json lists them all.")


def _print_import_summary(invocation: Invocation, done: TableImport, verb: str) -> None:
    """Print how many rows were matched, kept as history or left out, and for which destination."""
    if not done.rows:
        invocation.say("The table has a header, and no articles under it.")
        return
    invocation.say(
        f"{verb} {done.ours + done.history:,} of {len(done.rows):,} row(s): "
        f"{done.ours:,} for articles written here, {done.history:,} as the account's history."
    )
    if done.without_reads:
        invocation.say(f"{done.without_reads:,} row(s) give no reads, so theirs stay unknown.")
    if done.elsewhere:
        invocation.say(f"{done.elsewhere:,} row(s) are another workflow's. Import it there too.")
    if done.destination:
        invocation.say(f"The table counts as the readers of {done.destination}.")
    elif done.choices:
        invocation.tell(
            f"The table does not say whether these are the readers of {' or '.join(done.choices)}. "
            "Import it again with --destination, to compare like with like and settle sent drafts."
        )
