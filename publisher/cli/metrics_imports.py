"""`metrics import`, `imports` and `undo`: bringing a table in, and taking anything back."""

from collections.abc import Sequence
from pathlib import Path

import click

from publisher.actions import readership_text as text
from publisher.actions.read_counts import TableImport, import_table
from publisher.actions.read_imports import ImportedPost, Outcome
from publisher.actions.read_log import list_imports, restore_entry, undo_entry
from publisher.app import Services
from publisher.cli.formats import format_iso_day, format_local_time
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import (
    ID,
    Invocation,
    all_workflows_option,
    pass_invocation,
    workflow_option,
)
from publisher.cli.metrics_output import (
    entry_to_json,
    format_count,
    format_id,
    limit_option,
    print_undo_hint,
)
from publisher.cli.reminders import print_readership_reminders
from publisher.cli.sent_drafts import follow_drafts
from publisher.domain.observations import Origin
from publisher.domain.text import join_with_or
from publisher.i18n import msg
from publisher.readership.tables.table import SkippedRow, read_table

_MAX_POSTS, _MAX_SKIPPED_EXPLAINED = 30, 20


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--destination", metavar="NAME", help="Whose readers these are, if not clear.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and store nothing.")
@click.option("--accept-lower", is_flag=True, help="Take the table's lower figures as corrections.")
@workflow_option
@pass_invocation
def import_(
    invocation: Invocation,
    file: Path,
    destination: str | None,
    dry_run: bool,
    accept_lower: bool,
    workflow: str | None,
) -> None:
    """Import a table of titles and reads. Importing it again changes nothing."""
    services = open_home(invocation, create=not dry_run, quietly=True)
    table = read_table(file, services.today)
    workflow = services.home.resolve_workflow_name(workflow)
    with follow_drafts(invocation, services, refresh=not dry_run):
        done = import_table(
            services,
            workflow,
            table,
            destination=destination,
            dry_run=dry_run,
            file_name=file.name,
            editor=get_editor_name(),
            take_lower=accept_lower,
        )
        invocation.result = _import_to_json(services, done)
        _print_posts(invocation, done)
        _warn_of_skipped(invocation, done.skipped)
        _print_summary(invocation, done, dry_run=dry_run)
    if done.import_id:
        print_undo_hint(invocation, done.import_id)
    if not dry_run:
        print_readership_reminders(invocation, services, workflow)


def _import_to_json(services: Services, done: TableImport) -> dict[str, object]:
    """Return an import as JSON: each row as it was read, and what becomes of each post."""
    return {
        "id": format_id(done.import_id),
        "workflow": done.workflow,
        "rows": [
            {
                "title": each.row.title,
                "url": each.row.url,
                "published": format_iso_day(services, each.row.published),
                "reads": each.row.reads,
                "article": format_id(each.article_id),
                "offered": list(map(str, each.offered)),
                "destination": each.destination or None,
            }
            for each in done.rows
        ],
        "posts": [
            {
                "title": each.title,
                "published": format_iso_day(services, each.published),
                "article": format_id(each.article_id),
                "destination": each.destination or None,
                "outcome": each.outcome,
                "given": each.given,
                "before": each.before,
                "after": each.after,
            }
            for each in done.posts
        ],
        "total_before": done.total_before,
        "total_after": done.total_after,
        "undated": len(done.undated),
        "future": len(done.future),
        "skipped": [vars(each) for each in done.skipped],
    }


def _print_posts(invocation: Invocation, done: TableImport) -> None:
    """Print the posts that most deserve a look, with their stored counts and the table's."""
    posts = sorted(done.posts, key=lambda each: text.OUTCOMES.index(each.outcome))
    shown = [
        (
            _name_article(each),
            each.published,
            format_count(each.before),
            format_count(each.given),
            each.title,
        )
        for each in posts[:_MAX_POSTS]
    ]
    if shown:
        headings = msg("Article"), msg("Published"), msg("Stored"), msg("Reads"), msg("Title")
        invocation.table(headings, shown)
    if more := len(posts) - len(shown):
        invocation.say(msg("and {count:,} more; --json lists them all.", count=more))


def _name_article(post: ImportedPost) -> str | None:
    """Return the number of a post's article, or of those that it may be."""
    offered = post.reading.offered if post.reading else ()
    return format_id(post.article_id) or " ".join(f"{each}?" for each in offered) or None


def _warn_of_skipped(invocation: Invocation, skipped: Sequence[SkippedRow]) -> None:
    """Name every skipped row and cell on standard error, the first with their reasons."""
    whole_rows_first = sorted(skipped, key=lambda each: each.column is not None)
    for each in whole_rows_first[:_MAX_SKIPPED_EXPLAINED]:
        invocation.tell(msg("Skipped {row}", row=each))
    if rest := whole_rows_first[_MAX_SKIPPED_EXPLAINED:]:
        invocation.tell(
            msg(
                "Skipped {count:,} more, in {rows}; --json says why.",
                count=len(rest),
                rows=text.name_skipped_rows(rest),
            )
        )


def _print_summary(invocation: Invocation, done: TableImport, *, dry_run: bool) -> None:
    """Print what an import adds and changes, and for which workflow and destination."""
    if not done.rows:
        invocation.say(msg("The table has a header, and no articles under it."))
        return
    counts = {
        "count": done.ours + done.history,
        "rows": len(done.rows),
        "ours": done.ours,
        "history": done.history,
    }
    if dry_run:
        summary = msg(
            "Would import {count:,} of {rows:,} row(s): "
            "{ours:,} for articles written here, {history:,} as the account's history.",
            **counts,
        )
    else:
        summary = msg(
            "Imported {count:,} of {rows:,} row(s): "
            "{ours:,} for articles written here, {history:,} as the account's history.",
            **counts,
        )
    invocation.say(summary, *text.describe_outcomes(done))
    invocation.say(text.describe_total(done))
    if done.destination:
        invocation.say(
            msg("The table counts as the readers of {destination}.", destination=done.destination)
        )
    elif done.choices:
        invocation.tell(
            msg(
                "The table does not say whether these are the readers of {names}. "
                "Import it with --destination.",
                names=join_with_or(done.choices),
            )
        )
    for warning in text.describe_odd_rows(done):
        invocation.tell(warning)
    if done.having(Outcome.LOWER):
        invocation.tell(msg("To take the lower figures, import it with --accept-lower."))


@click.command()
@click.option("--all", "everything", is_flag=True, help="List decisions and every sync too.")
@limit_option
@all_workflows_option
@pass_invocation
def imports(invocation: Invocation, everything: bool, limit: int, workflow: str | None) -> None:
    """List the files, typed figures and syncs that reads came from, the latest first."""
    services = open_home(invocation)
    name = workflow and services.home.resolve_workflow_name(workflow)
    origins = list(Origin) if everything else None
    entries = list_imports(services, name, origins=origins, limit=limit)
    invocation.result = {"imports": [entry_to_json(services, each) for each in entries]}
    if not entries:
        invocation.say(
            msg("No reads are known. `metrics sync` and `metrics import` bring them in.")
        )
        return
    invocation.table(
        ("ID", msg("When"), msg("Workflow"), msg("Destination"), msg("Posts"), msg("What")),
        [
            (
                each.id,
                format_local_time(services, each.made_at),
                each.workflow,
                each.destination or None,
                format_count(each.posts),
                msg("Taken back: {what}", what=text.describe_entry(each))
                if each.undone
                else text.describe_entry(each),
            )
            for each in entries
        ],
    )


@click.command()
@click.argument("entry_id", metavar="ID", type=ID)
@click.option("--restore", is_flag=True, help="Let one that was taken back count again.")
@pass_invocation
def undo(invocation: Invocation, entry_id: int, restore: bool) -> None:
    """Take back an import, a typed figure or a decision, as if it had never been made."""
    services = open_home(invocation)
    with follow_drafts(invocation, services):
        entry = (restore_entry if restore else undo_entry)(services, entry_id, get_editor_name())
        invocation.result = entry_to_json(services, entry)
        what = text.describe_entry(entry)
        invocation.say(
            msg("Restored: {what}", what=what) if restore else msg("Taken back: {what}", what=what)
        )
    print_readership_reminders(invocation, services, entry.workflow)
