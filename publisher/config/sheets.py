"""Turns the bytes of a text table or a workbook into rows of text."""

import csv
import io
import json
import re
import subprocess
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from publisher.config.child_process import MAX_SECONDS, run_child
from publisher.config.files import OFFICE_FILES, decode_file
from publisher.domain.errors import UsageError
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg

MAX_ROWS = 200_000
MAX_CELLS = 5_000_000
MAX_UNPACKED_BYTES = 250_000_000
_MAX_LINES = 1_100_000  # A spreadsheet may save all of its 1,048,576 rows, empty or not.
_MAX_LINE_LENGTH = 200_000
_HEADER_WITHIN = 50  # rows that are not empty
_SEPARATORS = ",\t;|，；"
# An empty row, unless a quote left open swallows it. Strict parsing would refuse `"A" and B`.
_END = "\n\x1a"
_SAVE_AGAIN = msg("Open it in a spreadsheet, and save the table as xlsx or CSV UTF-8.")


@dataclass(frozen=True)
class SheetRow:
    """One row of a table, as text."""

    number: int  # as a spreadsheet shows it
    cells: Sequence[str]

    def cell(self, position: int | None) -> str:
        """Return the text in a column, or "" if the row has no such column."""
        return self.cells[position] if position is not None and position < len(self.cells) else ""


@dataclass(frozen=True)
class Sheet:
    """One table: its header row and the rows under it."""

    name: str | None  # only in a workbook that has several
    header: SheetRow
    body: Sequence[SheetRow]  # with no empty rows


@dataclass(frozen=True)
class HeaderRule:
    """Tells the header of one kind of table from its other rows."""

    matches: Callable[[Sequence[str]], bool]
    advice: str  # for a table that has none


class _UnclosedQuote(UsageError):
    """A quoted cell runs to the end of the file."""


def parse_sheets(data: bytes, file: str, rule: HeaderRule) -> list[Sheet]:
    """Parse a workbook or a text table into those of its sheets that have a header.

    The content tells the format, since names often lie.
    """
    if data.startswith(OFFICE_FILES):
        return _parse_workbook(data, file, rule)
    return [_parse_text_table(decode_file(data, file, advice=_SAVE_AGAIN), file, rule)]


def parse_shown_rows(data: bytes, file: str) -> dict[str, list[SheetRow]]:
    """Parse a table of any kind into the rows that a spreadsheet shows, by their sheet's name.

    A text table is one sheet with no name.
    """
    if data.startswith(OFFICE_FILES):
        grids = _read_workbook_in_subprocess(data, file, as_shown=True)
        return {name: list(_iter_non_empty_rows(rows, file)) for name, rows in grids.items()}
    text = decode_file(data, file, advice=_SAVE_AGAIN)
    if stated := re.match(r'"?sep=(.)"?\n', text):  # Excel's own hint
        text, separator = text[stated.end() :], stated[1]
    else:
        separator = max(_SEPARATORS, key=lambda each: _rate_separator(text, each, file))
    return {"": list(_iter_non_empty_rows(_iter_csv_rows(text, separator, file), file))}


def _rate_separator(text: str, separator: str, file: str) -> tuple[int, int]:
    """Return how many of the first rows a separator cuts into as many cells, and how many cells."""
    widths: Counter[int] = Counter()
    with suppress(_UnclosedQuote):
        lines = _iter_non_empty_rows(_iter_csv_rows(text, separator, file), file)
        widths.update(len(line.cells) for line in islice(lines, _HEADER_WITHIN))
    return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))


def _parse_text_table(text: str, file: str, rule: HeaderRule) -> Sheet:
    """Parse CSV or the like, with the first separator under which some row is a header."""
    if text.count("\n") > _MAX_LINES:
        raise _too_large_error(file)
    for separator in _SEPARATORS:
        lines = _iter_non_empty_rows(_iter_csv_rows(text, separator, file), file)
        try:
            header = _find_header(lines, rule)
        except _UnclosedQuote:
            continue
        if header:
            return Sheet(None, header, list(lines))
    if re.match(r"\s*<(?:[!?]|html|table|meta)", text, re.IGNORECASE):
        raise UsageError(
            msg("{file} is a web page or XML, whatever its name says.", file=file)
            + " "
            + _SAVE_AGAIN
        )
    raise _no_header_error(file, text.lstrip().partition("\n")[0], rule)


def _iter_csv_rows(text: str, separator: str, file: str) -> Iterator[tuple[int, Sequence[str]]]:
    """Yield each row's number and cells; raise on an unclosed quote or an overlong line."""

    def bounded_lines() -> Iterator[str]:
        for line in io.StringIO(text + _END):
            if len(line) > _MAX_LINE_LENGTH:
                raise UsageError(
                    msg(
                        "{file} has a line of over {limit:,} characters.",
                        file=file,
                        limit=_MAX_LINE_LENGTH,
                    )
                )
            yield line

    number = 1
    try:
        for cells in csv.reader(bounded_lines(), delimiter=separator, skipinitialspace=True):
            if cells and cells[-1].endswith(_END):
                raise csv.Error
            if cells != [_END.strip("\n")]:
                yield number, cells
            number += 1
    except csv.Error:
        raise _UnclosedQuote(
            msg(
                '{file}, row {row}: a cell opens with " and never closes. Close it.',
                file=file,
                row=number,
            )
        ) from None


def _parse_workbook(data: bytes, file: str, rule: HeaderRule) -> list[Sheet]:
    """Return a workbook's sheets that have a header; raise if none has."""
    grids = _read_workbook_in_subprocess(data, file)
    found = []
    for name, rows in grids.items():
        lines = _iter_non_empty_rows(rows, file)
        if header := _find_header(lines, rule):
            found.append(Sheet(name if len(grids) > 1 else None, header, list(lines)))
    if not found:
        _, first = next(chain.from_iterable(grids.values()), (0, []))
        raise _no_header_error(file, " ".join(first), rule)
    return found


def _read_workbook_in_subprocess(
    data: bytes, file: str, *, as_shown: bool = False
) -> dict[str, list[tuple[int, list[str]]]]:
    """Return each visible sheet's numbered rows, read under limits of time and memory."""
    if _unpacked_size(data) > MAX_UNPACKED_BYTES:
        raise UsageError(
            msg(
                "{file} unpacks to more than the limit of {limit:g} MB. Split it.",
                file=file,
                limit=MAX_UNPACKED_BYTES / 1e6,
            )
        )
    try:
        arguments = map(str, (MAX_ROWS, MAX_CELLS, int(as_shown)))
        done = run_child("publisher.config.workbook_process", *arguments, data=data)
    except subprocess.TimeoutExpired:
        raise UsageError(
            msg(
                "{file} took over {seconds} s to read. Split it.",
                file=file,
                seconds=MAX_SECONDS,
            )
        ) from None
    match None if done.returncode else json.loads(done.stdout):
        case dict(grids):
            return grids
        case "sparse" | None:
            raise UsageError(
                msg(
                    "{file} is damaged, or has cells too far apart to fit in memory. Copy the "
                    "table into a new workbook.",
                    file=file,
                )
            )
        case "locked":
            raise UsageError(msg("{file} has a password. Save a copy without one.", file=file))
        case "large":
            raise _too_large_error(file)
    raise UsageError(msg("{file} is damaged, or is not a workbook.", file=file) + " " + _SAVE_AGAIN)


def _unpacked_size(data: bytes) -> int:
    """Return the unpacked size that a zip archive declares, or 0 if it is not one.

    One that lies meets the reading process's memory limit.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return 0


def _iter_non_empty_rows(
    rows: Iterable[tuple[int, Sequence[str]]], file: str
) -> Iterator[SheetRow]:
    """Yield the rows that hold text, each cell on one line; raise if there are too many."""
    lines = size = 0
    for number, cells in rows:
        if any(cells):
            lines, size = lines + 1, size + len(cells)
            if lines > MAX_ROWS or size > MAX_CELLS:
                raise _too_large_error(file)
            if any(tidy := [cell and one_line(cell) for cell in cells]):
                yield SheetRow(number, tidy)


def _find_header(lines: Iterator[SheetRow], rule: HeaderRule) -> SheetRow | None:
    """Consume rows up to the header and return it, or None if it is not near the top."""
    return next((line for line in islice(lines, _HEADER_WITHIN) if rule.matches(line.cells)), None)


def _too_large_error(file: str) -> UsageError:
    """Build the error for a table with too many rows or cells."""
    return UsageError(
        msg(
            "{file} is over the limit of {rows:,} rows or {cells:,} cells. Split it.",
            file=file,
            rows=MAX_ROWS,
            cells=MAX_CELLS,
        )
    )


def _no_header_error(file: str, start: str, rule: HeaderRule) -> UsageError:
    """Build the error for a table with no header, quoting how it starts."""
    if first := shorten(one_line(start[:1000]), 60):
        problem = msg(
            "{file} starts with {text}, and no row is a header.", file=file, text=repr(first)
        )
    else:
        problem = msg("{file} is empty, and no row is a header.", file=file)
    return UsageError(problem + " " + rule.advice)
