"""`metrics`: readership."""

from pathlib import Path

import click

from publisher.actions.metrics import import_reads
from publisher.cli import readership, views
from publisher.cli.invocation import Invocation, invoked, workflow_option
from publisher.cli.readership_notices import (
    ask_the_editor,
    look_at_drafts,
    say_where_they_went,
    see_settled,
)
from publisher.cli.report import report
from publisher.cli.skipped_rows import tell_skipped
from publisher.cli.wiring import open_home
from publisher.readership.tables.table import read_table

_ROWS_SHOWN = 30


@click.group()
def metrics() -> None:
    """Bring in how many people read each article."""


for command in (report, *readership.COMMANDS):
    metrics.add_command(command)


@metrics.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--destination", metavar="NAME", help="Whose readers these are, if not clear.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and store nothing.")
@workflow_option
@invoked
def import_(
    invocation: Invocation, file: Path, destination: str | None, dry_run: bool, workflow: str | None
) -> None:
    """Import a table of titles and reads. Importing it again changes nothing."""
    table = read_table(file)
    services = open_home(invocation, create=not dry_run)
    workflow = services.home.workflow_name(workflow)
    if not dry_run:
        look_at_drafts(invocation, services)
    imported = import_reads(
        services, workflow, table.rows, destination=destination, dry_run=dry_run
    )
    invocation.result = {
        "rows": [
            {
                "title": each.row.title,
                "url": each.row.url,
                "published": views.iso_day(services, each.row.published),
                "reads": each.row.reads,
                "article": str(each.article_id) if each.article_id else None,
                "destination": each.destination or None,
            }
            for each in imported
        ]
    }
    shown = [
        (each.article_id, each.row.published, each.row.reads, each.row.title or each.row.url)
        for each in imported[:_ROWS_SHOWN]
    ]
    invocation.table(("Article", "Published", "Reads", "Title"), shown)
    counted = [each for each in imported if each.row.reads is not None and not each.elsewhere]
    ours = sum(1 for each in counted if each.article_id)
    tell_skipped(invocation, table.skipped)
    invocation.say(
        f"{'Would import' if dry_run else 'Imported'} {len(counted)} of {len(imported)} row(s): "
        f"{ours} for articles written here, {len(counted) - ours} as the account's history."
    )
    say_where_they_went(invocation, services, workflow, imported)
    if not dry_run:
        see_settled(invocation, services)
        ask_the_editor(invocation, services, workflow)
