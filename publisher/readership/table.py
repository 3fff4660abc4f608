"""Reads a table of articles and their reads, as people save it."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from publisher.config.files import read_text
from publisher.domain.errors import UsageError
from publisher.domain.readings import ReadsRow
from publisher.domain.text import one_line, shorten, title_key
from publisher.readership.cells import DateOrder, date_order, read_count, read_day
from publisher.readership.columns import Columns, columns_of, is_header

MAX_BYTES = 50_000_000
_HEADER_WITHIN = 50  # rows that are not empty
_SEPARATORS = ",\t;|，；"
# An empty row, unless a quote left open swallows it. Strict parsing would refuse `"A" and B`.
_END = "\n\x1a"
_TOTALS = ("total", "totals", "grandtotal", "sum", "合计", "总计", "汇总")

Value = TypeVar("Value")


@dataclass(frozen=True)
class _Line:
    number: int
    cells: Sequence[str]

    def cell(self, position: int | None) -> str:
        return self.cells[position] if position is not None and position < len(self.cells) else ""


class _BadLine(Exception):
    def __init__(self, number: int, problem: str) -> None:
        super().__init__(f"line {number}: {problem}")


def read_table(path: Path) -> list[ReadsRow]:
    """The rows of a CSV or TSV file. A wrong or ambiguous file raises `UsageError`."""
    text = read_text(path, limit=MAX_BYTES, advice="Save the sheet as CSV UTF-8.")
    try:
        return _rows(_from_header_on(text))
    except _BadLine as error:
        raise UsageError(f"{path}, {error}") from None


def _from_header_on(text: str) -> list[_Line]:
    """The separator is the one under which some row is a header."""
    for separator in _SEPARATORS:
        lines = _lines(text, separator)
        try:
            top = islice(lines, _HEADER_WITHIN)
            header = next(line for line in top if is_header(line.cells))
        except (StopIteration, _BadLine):
            continue
        return [header, *lines]
    first = shorten(one_line(text.lstrip().partition("\n")[0]), 60)
    found = f"the file starts with {first!r}" if first else "the file is empty"
    raise _BadLine(
        1,
        f"{found}, and no row is a header. Head one column title or url (标题, 链接) "
        "and another reads (阅读量).",
    )


def _lines(text: str, separator: str) -> Iterator[_Line]:
    source = io.StringIO(text + _END, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END):
                raise csv.Error
            if any(tidy := [one_line(cell) for cell in cells]):
                yield _Line(number, tidy)
            number = reader.line_num + 1
    except csv.Error:
        raise _BadLine(number, 'a cell opens with " and never closes. Close it.') from None


def _rows(lines: Sequence[_Line]) -> list[ReadsRow]:
    header, *rest = lines
    try:
        columns = columns_of(header.cells)
    except ValueError as error:
        raise _BadLine(header.number, str(error)) from None
    body = [line for line in rest if not _is_furniture(line, header, columns)]
    order = date_order(line.cell(columns.published) for line in body)
    width = max(position for position, heading in enumerate(header.cells) if heading) + 1
    for line in body:
        if extra := next(filter(None, line.cells[width:]), None):
            raise _BadLine(
                line.number,
                f"{shorten(extra, 60)!r} is past the last heading. Give its column a heading, or "
                'put quotes around a title or number that holds the separator, like "1,234".',
            )
    return [_row(line, columns, order) for line in body]


def _is_furniture(line: _Line, header: _Line, columns: Columns) -> bool:
    """A repeated header, a row of totals or a footnote."""
    first, *others = filter(None, line.cells)
    if title_key(first) in _TOTALS and not any("://" in cell for cell in others):
        return line.cell(columns.published) in ("", first)
    is_note = not others and first.startswith(("#", "```")) and len(line.cells) == 1
    names_nothing = not any(map(line.cell, (columns.title, columns.url, columns.reads)))
    return is_note or names_nothing or line.cells == header.cells


def _row(line: _Line, columns: Columns, order: DateOrder | None) -> ReadsRow:
    title, url = line.cell(columns.title), line.cell(columns.url)
    if not title and not url:
        raise _BadLine(
            line.number,
            f"{line.cell(columns.reads)!r} reads belong to no title or url. "
            "Fill one in, or delete the row.",
        )
    published = _read(line, columns.published, partial(read_day, order=order))
    return ReadsRow(title or None, url or None, published, _read(line, columns.reads, read_count))


def _read(line: _Line, position: int | None, reader: Callable[[str], Value]) -> Value:
    try:
        return reader(line.cell(position))
    except ValueError as error:
        raise _BadLine(line.number, f"{shorten(line.cell(position), 60)!r} {error}") from None
