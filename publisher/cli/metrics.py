"""`metrics`: importing, fetching and typing in read counts, and settling doubtful matches."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import click

from publisher.actions.missing_reads import UncountedArticle, list_articles_without_reads
from publisher.actions.read_counts import (
    SyncResult,
    TableImport,
    import_table,
    list_sync_targets,
    set_reads,
    sync_read_counts,
)
from publisher.actions.read_questions import (
    Question,
    accept_question,
    decline_question,
    list_questions,
)
from publisher.app import Services
from publisher.cli.formats import READERSHIP_FIGURES, format_iso_day, format_iso_time
from publisher.cli.home import get_editor_name, open_home
from publisher.cli.invocation import ID, Invocation, id_argument, pass_invocation, workflow_option
from publisher.cli.reminders import print_readership_reminders
from publisher.cli.report import report
from publisher.cli.sent_drafts import follow_drafts
from publisher.cli.week import week
from publisher.domain.errors import PublisherError
from publisher.domain.readings import Reading
from publisher.i18n import join, msg
from publisher.readership.tables.table import SkippedRow, read_table

_MAX_ROWS, _MAX_SKIPPED_ROWS = 30, 20
_all_workflows_option = click.option("--workflow", metavar="NAME", help="Default: every workflow.")
_match_argument = click.argument("match_id", metavar="MATCH", type=ID)


@click.group()
def metrics() -> None:
    """Bring in how many people read each article, and see what worked."""


metrics.add_command(report)
metrics.add_command(week)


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
    services = open_home(invocation, create=not dry_run, quietly=True)
    table = read_table(file, services.today)
    workflow = services.home.resolve_workflow_name(workflow)
    with follow_drafts(invocation, services, refresh=not dry_run):
        done = import_table(services, workflow, table, destination=destination, dry_run=dry_run)
    invocation.result = {
        "rows": [
            {
                "title": each.row.title,
                "url": each.row.url,
                "published": format_iso_day(services, each.row.published),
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
    _print_import_summary(invocation, done, dry_run=dry_run)
    if not dry_run:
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
        for each in done.rows[:_MAX_ROWS]
    ]
    if shown:
        invocation.table((msg("Article"), msg("Published"), msg("Reads"), msg("Title")), shown)
    if more := len(done.rows) - len(shown):
        invocation.say(msg("and {count:,} more; --json lists them all.", count=more))


def _warn_of_skipped(invocation: Invocation, skipped: Sequence[SkippedRow]) -> None:
    """Print the first skipped rows and cells to standard error, whole rows first."""
    whole_rows_first = sorted(skipped, key=lambda each: each.column is not None)
    for each in whole_rows_first[:_MAX_SKIPPED_ROWS]:
        invocation.tell(msg("Skipped {row}", row=each))
    if len(skipped) > _MAX_SKIPPED_ROWS:
        invocation.tell(
            msg(
                "Skipped {count:,} more; --json lists them all.",
                count=len(skipped) - _MAX_SKIPPED_ROWS,
            )
        )


def _print_import_summary(invocation: Invocation, done: TableImport, *, dry_run: bool) -> None:
    """Print how many rows were matched, kept as history or left out, and for which destination."""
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
    invocation.say(summary)
    if done.without_reads:
        invocation.say(
            msg("{count:,} row(s) give no reads, so theirs stay unknown.", count=done.without_reads)
        )
    if done.elsewhere:
        invocation.say(
            msg(
                "{count:,} row(s) are another workflow's. Import it there too.",
                count=done.elsewhere,
            )
        )
    if done.destination:
        invocation.say(
            msg("The table counts as the readers of {destination}.", destination=done.destination)
        )
    elif done.choices:
        invocation.tell(
            msg(
                "The table does not say whether these are the readers of {names}. Import it "
                "again with --destination, to compare like with like and settle sent drafts.",
                names=reduce(lambda a, b: msg("{a} or {b}", a=a, b=b), done.choices),
            )
        )


@metrics.command()
@_all_workflows_option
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
        "matches": _matches_to_json(services, list_questions(services, name)),
        "unread": _unread_posts_to_json(services, list_articles_without_reads(services, name)),
    }
    several = len({each.workflow for each in done}) > 1
    for each in done:
        invocation.say(_format_sync_result(each, several=several))
    print_readership_reminders(invocation, services, name)
    if faults := [each.fault for each in done if each.failed and each.fault]:
        raise PublisherError(join("\n", (each.message for each in faults)), kind=faults[0].kind)


@metrics.command("set")
@id_argument
@click.argument("reads")
@click.option("--destination", metavar="NAME", help="Where it was read, if it went to several.")
@pass_invocation
def set_(invocation: Invocation, article_id: int, reads: str, destination: str | None) -> None:
    """Type in one article's reads so far, such as 1234 or 1.2万."""
    services = open_home(invocation)
    with follow_drafts(invocation, services):
        reading = set_reads(services, article_id, reads, destination)
    invocation.result = _reading_to_json(services, reading)
    invocation.say(
        msg(
            "Article {article} has {reads}: {title}",
            article=article_id,
            reads=_format_reads(reading),
            title=reading.title,
        )
    )


@metrics.command()
@_all_workflows_option
@pass_invocation
def matches(invocation: Invocation, workflow: str | None) -> None:
    """List rows that may be articles written here, under another title or date."""
    services = open_home(invocation)
    found = list_questions(services, workflow and services.home.resolve_workflow_name(workflow))
    invocation.result = {"matches": _matches_to_json(services, found)}
    for match in found:
        reading = match.reading
        invocation.say(
            msg(
                "Match {id}: {title} ({day}, {reads})",
                id=reading.id,
                title=reading.title,
                day=reading.published or msg("no date"),
                reads=_format_reads(reading),
            )
        )
        for article in match.articles:
            made = article.created_at.astimezone(services.zone).date()
            invocation.say(
                "  "
                + msg(
                    "may be article {article}: {title} (written {day})",
                    article=article.id,
                    title=article.title,
                    day=made,
                )
            )
    if found:
        invocation.tell(msg("Next: `publisher metrics accept MATCH`, or `metrics decline MATCH`."))
    else:
        invocation.say(msg("No match is in doubt."))


@metrics.command()
@_match_argument
@click.option("--article", type=ID, help="Which article it is, if several were offered.")
@pass_invocation
def accept(invocation: Invocation, match_id: int, article: int | None) -> None:
    """Say that a doubtful row is the article offered."""
    services = open_home(invocation)
    with follow_drafts(invocation, services):
        reading = accept_question(services, match_id, get_editor_name(), article_id=article).reading
    invocation.result = _reading_to_json(services, reading)
    about = {"article": reading.article_id, "title": reading.title, "place": reading.destination}
    if reading.destination:
        invocation.say(msg("Article {article} went out at {place} as: {title}", **about))
    else:
        invocation.say(msg("Article {article} went out as: {title}", **about))


@metrics.command()
@_match_argument
@pass_invocation
def decline(invocation: Invocation, match_id: int) -> None:
    """Say that a doubtful row is none of the articles offered."""
    services = open_home(invocation)
    reading = decline_question(services, match_id, get_editor_name()).reading
    invocation.result = _reading_to_json(services, reading)
    invocation.say(msg("Kept as the account's history: {title}", title=reading.title))


def _format_reads(reading: Reading) -> str:
    """Format a post's read count, with its destination if it has one."""
    known = reading.reads is not None
    reads = msg("{count:,} reads", count=reading.reads) if known else msg("reads unavailable")
    place = reading.destination
    return msg("{reads} at {place}", reads=reads, place=place) if place else reads


def _reading_to_json(services: Services, reading: Reading) -> dict[str, object]:
    """Return a post's read count and other figures as JSON."""
    return {
        "article": str(reading.article_id) if reading.article_id else None,
        "destination": reading.destination or None,
        "title": reading.title,
        "url": reading.url,
        "published": format_iso_day(services, reading.published),
        **{name: getattr(reading, name) for name in READERSHIP_FIGURES},
    }


def _sync_result_to_json(services: Services, synced: SyncResult) -> dict[str, object]:
    """Return the read counts fetched from one destination as JSON, with any failure."""
    return {
        "workflow": synced.workflow,
        "destination": synced.destination,
        "status": synced.status,
        "reason": synced.fault and synced.fault.message,
        "rows": [_reading_to_json(services, each) for each in synced.readings],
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


def _matches_to_json(services: Services, found: Sequence[Question]) -> list[dict[str, object]]:
    """Return uncertain readership matches as JSON, each with its candidate articles."""
    return [
        {
            "id": str(match.reading.id),
            "workflow": match.reading.workflow,
            "destination": match.reading.destination or None,
            "title": match.reading.title,
            "url": match.reading.url,
            "published": format_iso_day(services, match.reading.published),
            "reads": match.reading.reads,
            "articles": [{"id": str(each.id), "title": each.title} for each in match.articles],
        }
        for match in found
    ]


def _unread_posts_to_json(
    services: Services, unread: Sequence[UncountedArticle]
) -> list[dict[str, object]]:
    """Return the posts that have no read count as JSON."""
    return [
        {
            "id": str(each.article_id),
            "title": each.title,
            "destination": each.destination,
            "since": format_iso_time(services, each.out_at),
        }
        for article in unread
        for each in article.posts
    ]
