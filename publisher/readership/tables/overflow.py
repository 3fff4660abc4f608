"""Tells a remark past a table's last heading from a cell that a stray separator pushed there."""

from collections.abc import Callable
from functools import partial

from publisher.config.sheets import SheetRow
from publisher.readership.tables import cells, dates
from publisher.readership.tables.columns import Columns

_MAX_STRAY_SEPARATORS = 8


def find_displaced_cell(header: SheetRow, line: SheetRow, columns: Columns) -> str | None:
    """Return a cell past the last heading if the row may have slipped, as `A,1,234` has.

    A spreadsheet saves every row as wide as the header, so only a wider one is in doubt.
    """
    surplus = min(len(line.cells) - len(header.cells), _MAX_STRAY_SEPARATORS)
    if surplus <= 0:
        return None
    last = max(position for position, heading in enumerate(header.cells) if heading)
    extra = next(filter(None, line.cells[last + 1 :]), None)
    if extra is None or last == columns.title:
        return extra
    parsers: dict[int | None, Callable[[str], object]] = {
        columns.url: lambda cell: "/" in cell or None,
        columns.finish_rate: partial(cells.parse_rate, percent=True),
        columns.published: partial(dates.parse_day, order="MDY"),
        columns.counted_on: partial(dates.parse_day, order="MDY"),
        **dict.fromkeys(columns.units, cells.parse_count),
    }
    if last in parsers and _is_readable(extra, parsers[last]):
        return extra
    for shift in range(1, surplus + 1):
        moved = [
            (line.cell(at + shift), parse)
            for at, parse in parsers.items()
            if at is not None and at >= columns.reads
        ]
        if line.cell(columns.reads + shift) and all(
            cells.is_missing(cell) or _is_readable(cell, parse) for cell, parse in moved
        ):
            return extra
    return None


def _is_readable(cell: str, parse: Callable[[str], object]) -> bool:
    """Return whether a cell gives a value, or would but for being ambiguous."""
    try:
        return parse(cell) is not None
    except ValueError as error:
        return isinstance(error, cells.AmbiguousCell)
