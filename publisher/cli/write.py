"""`write`: an article from the editor's own notes, transcripts and files."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from publisher.actions.own_material import (
    Assignment,
    Piece,
    choose_language,
    detect_material_language,
    read_file_piece,
    read_notes_piece,
    start_own_article,
)
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, input_option, pass_invocation, workflow_option
from publisher.cli.run_views import print_next_step, raise_for_runs
from publisher.cli.waiting import send_news_afterwards, wait_for_run
from publisher.config.files import read_bytes
from publisher.config.inputs import split_assignment
from publisher.domain.articles import Format
from publisher.domain.errors import UsageError
from publisher.domain.text import Language
from publisher.i18n import msg, plural
from publisher.sources.documents.reader import MAX_FILE_BYTES
from publisher.sources.folder import escape_file_name


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--notes", help="Notes to write from, besides any files.")
@click.option(
    "--link", "links", multiple=True, metavar="URL", help="A page to use too. Repeatable."
)
@click.option("--angle", default="", help="What the article should pursue.")
@click.option(
    "--format",
    "format_",
    type=click.Choice([each.value for each in Format], case_sensitive=False),
    help="Default: an interview from a transcript, or else an analysis.",
)
@click.option(
    "--credit",
    "credits_",
    multiple=True,
    help="How readers are told of the material. Give one for all, or one for each in order.",
)
@click.option("--search", is_flag=True, help="Allow web and picture searches about the material.")
@input_option
@click.option("--preview", is_flag=True, help="Only show what would be used, and what left out.")
@click.option("--dry-run", is_flag=True, help="Write, but stage nothing and mark nothing covered.")
@workflow_option
@pass_invocation
def write(
    invocation: Invocation,
    files: tuple[str, ...],
    notes: str | None,
    links: tuple[str, ...],
    angle: str,
    format_: str | None,
    credits_: tuple[str, ...],
    search: bool,
    inputs: tuple[str, ...],
    preview: bool,
    dry_run: bool,
    workflow: str | None,
) -> None:
    """Start an article from your own text, PDF and DOCX files. A FILE of - is standard input."""
    pieces = [*map(_read_file, files), *([read_notes_piece(notes)] if notes else [])]
    if not pieces:
        raise UsageError(msg("There is nothing to write from. Give notes or a file."))
    pieces = _apply_credits(pieces, credits_)
    services = open_home(invocation, create=True)
    if preview and workflow is None and len(services.home.workflow_names()) > 1:
        language = detect_material_language(pieces)
    else:
        language = choose_language(services, workflow, pieces)
    material = [_print_piece(invocation, each, language, preview=preview) for each in pieces]
    if not preview:
        form = Format(format_) if format_ else None
        typed = list(map(split_assignment, inputs))
        assignment = Assignment(pieces, "\n".join(links), angle, form, search, typed)
        started = start_own_article(services, workflow, assignment, dry_run=dry_run)
        with nullcontext() if dry_run else send_news_afterwards(invocation, services):
            ended = wait_for_run(invocation, services, started)
        print_next_step(invocation, services, ended)
    invocation.result |= {"material": material}
    raise_for_runs([] if preview else [ended])


def _read_file(typed: str) -> Piece:
    if typed == "-":
        return read_file_piece(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), msg("The pasted text"))
    if typed.lower().startswith(("http://", "https://")):
        raise UsageError(msg("Give a web address with --link."))
    return read_file_piece(read_bytes(Path(typed), limit=MAX_FILE_BYTES), escape_file_name(typed))


def _apply_credits(pieces: list[Piece], given: tuple[str, ...]) -> list[Piece]:
    if len(given) not in (0, 1, len(pieces)):
        raise UsageError(
            msg("Give --credit once, or once for each of the {count} pieces.", count=len(pieces))
        )
    each_own = given if len(given) > 1 else ("".join(given),) * len(pieces)
    return [replace(piece, credit=credit) for piece, credit in zip(pieces, each_own, strict=True)]


def _print_piece(
    invocation: Invocation, piece: Piece, language: Language, *, preview: bool
) -> dict[str, object]:
    """Say how much of a piece is used and how it is credited, and return that as JSON."""
    credit, size = (
        piece.choose_credit(language),
        plural("{count} word", "{count} words", piece.words),
    )
    show = invocation.say if preview else invocation.tell
    show(msg("{name}: {size}, credited as “{credit}”.", name=piece.name, size=size, credit=credit))
    for line in piece.describe_gaps():
        show("    " + line)
    if preview:
        invocation.say("", piece.text, "")
    return {
        "name": piece.name,
        "credit": credit,
        "words": piece.words,
        "left_out": list(map(vars, piece.omissions)),
        "scanned_pages": list(piece.scanned_pages),
        "text": piece.text if preview else None,
    }
