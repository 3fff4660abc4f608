"""The options, text and JSON that the `metrics` commands share."""

import click

from publisher.actions.read_log import get_import
from publisher.actions.readership_text import describe_entry
from publisher.actions.readings import Decided
from publisher.app import Services
from publisher.cli.formats import READERSHIP_FIGURES, format_iso_day, format_iso_time
from publisher.cli.invocation import Invocation
from publisher.domain.observations import ReadsEntry
from publisher.domain.readings import Reading
from publisher.i18n import msg

limit_option = click.option(
    "--limit", type=click.IntRange(1, 10_000), default=20, help="How many to show."
)


def format_id(number: int | None) -> str | None:
    """Format an id for JSON. None stays None."""
    return str(number) if number else None


def format_count(count: int | None) -> str | None:
    """Format a count with thousands separators. None stays None."""
    return None if count is None else f"{count:,}"


def format_reads(reading: Reading) -> str:
    """Format a post's read count, with its destination if it has one."""
    known = reading.reads is not None
    reads = msg("{count:,} reads", count=reading.reads) if known else msg("reads unavailable")
    place = reading.destination
    return msg("{reads} at {place}", reads=reads, place=place) if place else reads


def format_post(reading: Reading) -> str:
    """Format a post's number, title, day and reads as one line."""
    return msg(
        "Post {id}: {title} ({day}, {reads})",
        id=reading.id,
        title=reading.title,
        day=reading.published or msg("no date"),
        reads=format_reads(reading),
    )


def print_undo_hint(invocation: Invocation, entry_id: int) -> None:
    """Say how to take back what the command has just stored."""
    invocation.say(msg("To take this back: `publisher metrics undo {id}`.", id=entry_id))


def report_decision(invocation: Invocation, services: Services, decided: Decided) -> None:
    """Print what was decided about a post, and how to take that back."""
    entry = get_import(services, decided.entry_id)
    invocation.result = reading_to_json(services, decided.reading) | {"undo": str(entry.id)}
    invocation.say(describe_entry(entry), format_post(decided.reading))
    if article_id := decided.reading.article_id:
        invocation.say(msg("It is article {article}.", article=article_id))
    print_undo_hint(invocation, entry.id)


def reading_to_json(services: Services, reading: Reading) -> dict[str, object]:
    """Return a post's read count and other figures as JSON."""
    return {
        "post": format_id(reading.id),
        "article": format_id(reading.article_id),
        "destination": reading.destination or None,
        "title": reading.title,
        "url": reading.url,
        "published": format_iso_day(services, reading.published),
        **{name: getattr(reading, name) for name in READERSHIP_FIGURES},
    }


def entry_to_json(services: Services, entry: ReadsEntry) -> dict[str, object]:
    """Return an import or a decision as JSON."""
    return {
        "id": str(entry.id),
        "origin": entry.origin,
        "decision": entry.decision,
        "name": entry.name or None,
        "workflow": entry.workflow,
        "destination": entry.destination or None,
        "editor": entry.editor or None,
        "at": format_iso_time(services, entry.made_at),
        "posts": entry.posts,
        "undone": entry.undone,
        "can_undo": entry.can_undo,
    }
