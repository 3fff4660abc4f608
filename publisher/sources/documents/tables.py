"""Reads a CSV file or a workbook as Markdown: a heading for each sheet, and its tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from publisher.config.sheets import SheetRow, parse_shown_rows
from publisher.domain.stories import Landmark

_FIGURE = re.compile(r"\W{0,4}\d[\d\W]*")
_MAX_TITLE_ROWS = 10
_MAX_UNIT_LENGTH = 10


def read_tables(data: bytes, name: str) -> tuple[str, tuple[Landmark, ...]]:
    """Return the text of every visible sheet, and where in it the rows' numbers start again."""
    lines: list[tuple[str, int]] = []  # each with its row's number, or 0
    for sheet, rows in parse_shown_rows(data, name).items():
        if sheet and rows:
            lines += [(f"## {sheet}", 0), ("", 0)]
        for table in _split_tables(rows):
            lines += _format_table(table)
    landmarks, start, previous = [], 0, 0
    for line, number in lines:
        if number and (not previous or number != previous + 1):
            landmarks.append(Landmark(start, "row", number))
        start, previous = start + len(line) + 1, number
    return "\n".join(line for line, _ in lines).rstrip(), tuple(landmarks)


def _count_filled(row: SheetRow) -> int:
    return sum(map(bool, row.cells))


def _has_figure(row: SheetRow) -> bool:
    return any(map(_FIGURE.fullmatch, row.cells))


def _split_tables(rows: Sequence[SheetRow]) -> Iterator[Sequence[SheetRow]]:
    """Yield a sheet's tables. Another starts where figures, then a gap, give way to a header."""
    start = 0
    for index, (above, row) in enumerate(pairwise(rows), 1):
        if row.number > above.number + 1 and _has_figure(above) and _count_filled(above) > 1:
            wide = [each for each in rows[index : index + 4] if _count_filled(each) > 1]
            has_header = len(wide) > 1 and not _has_figure(wide[0]) and _has_figure(wide[1])
            if has_header and _find_header(rows[start:index]) < index - start - 1:
                yield rows[start:index]
                start = index
    if rows:
        yield rows[start:]


def _find_header(rows: Sequence[SheetRow]) -> int:
    """Return the index of the first row that fills most columns. Those above it are titles."""
    counts = list(map(_count_filled, rows[: 5 * _MAX_TITLE_ROWS]))
    needed = max(2, (max(counts) + 1) // 2)
    wide = [n for n, count in enumerate(counts[:_MAX_TITLE_ROWS]) if count >= needed]
    # "Date: | 2027-03-01" is a title too, if a fuller row of names follows.
    names = (n for n in wide if counts[n] == max(counts) and not _has_figure(rows[n]))
    if wide and _has_figure(rows[wide[0]]) and 2 * counts[wide[0]] <= max(counts):
        return next(names, wide[0])
    return wide[0] if wide else 0


def _join_header_rows(rows: Sequence[SheetRow]) -> Sequence[SheetRow]:
    """Make one header of two rows: groups above their columns, or names above their units."""
    if len(rows) < 3 or _has_figure(rows[1]) or not _has_figure(rows[2]):
        return rows
    upper, lower = rows[:2]
    columns = [n for n in range(len(lower.cells)) if upper.cell(n) or lower.cell(n)]
    has_groups = any(not upper.cell(n) for n in columns[1:])
    has_units = not lower.cell(columns[0]) and max(map(len, lower.cells)) <= _MAX_UNIT_LENGTH
    if not (has_groups or has_units):
        return rows
    names, group = [], ""
    for above, below in zip_longest(upper.cells, lower.cells, fillvalue=""):
        group = above or (below and group)
        names.append(" ".join(dict.fromkeys(filter(None, (group, below)))))
    return [SheetRow(upper.number, names), *rows[2:]]


def _format_table(rows: Sequence[SheetRow]) -> Iterator[tuple[str, int]]:
    """Yield the lines of a table, its titles first, without its empty columns."""
    header = _find_header(rows)
    for title in rows[:header]:
        yield from [(" ".join(filter(None, title.cells)), title.number), ("", 0)]
    rows = _join_header_rows(rows[header:])
    columns = sorted({n for row in rows for n, cell in enumerate(row.cells) if cell})
    for row in rows:
        cells = (row.cell(n).replace("|", r"\|") for n in columns)
        yield f"| {' | '.join(cells)} |", row.number
        if row is rows[0]:
            yield "|" + " --- |" * len(columns), 0
    yield "", 0
