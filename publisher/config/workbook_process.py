"""A program: a workbook on standard input, its visible sheets as JSON on standard output.

Calamine lays a sheet out whole, so a file of 5 kB with one stray cell far from the table can ask
for 3 GB, and abort the process that reads it. That must not be the daemon.
"""

import io
import json
import sys
from collections import defaultdict
from contextlib import suppress

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from publisher.config.child_process import limit_own_resources
from publisher.config.workbook_formats import CellStyle, read_styles, show_cell

_Styles = dict[tuple[int, int], CellStyle]  # by row and column
_Rows = list[tuple[int, list[str]]]


def _format_cell(value: object) -> str:
    """Return a cell's value as text, whatever its format."""
    # A spreadsheet shows 15 digits; past them, 1.1 * 100 is not a whole number.
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _read_styles(data: bytes) -> dict[str, _Styles]:
    """Return the styles of each sheet's cells, as far as they can be read."""
    styles: dict[str, _Styles] = defaultdict(dict)
    with suppress(Exception):  # Calamine reads more kinds of file, and the values are still right.
        for sheet, row, column, style in read_styles(data):
            styles[sheet][row, column] = style
    return styles


def _show_rows(sheet: CalamineSheet, styles: _Styles) -> _Rows:
    """Return a sheet's numbered rows as a spreadsheet shows them."""
    top, left = sheet.start or (0, 0)
    cells = {
        (row, column): show_cell(value, styles.get((row, column), CellStyle()).code)
        for row, values in enumerate(sheet.to_python(), top)
        for column, value in enumerate(values, left)
        if value != ""
    }
    cells |= {place: style.error for place, style in styles.items() if style.error}
    formulas = {place: style.formula for place, style in styles.items() if style.formula}
    if not formulas.keys() & cells.keys():  # A program wrote it, and nothing has worked them out.
        cells |= formulas
    used = sorted({row for row, _ in cells})
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if label := cells.get((first, column)):  # It stands beside each of these rows.
            cells |= {(row, column): label for row in range(first, min(last, used[-1]) + 1)}
    columns = sorted({column for _, column in cells})
    return [(row + 1, [cells.get((row, column), "") for column in columns]) for row in used]


def _read_sheets(data: bytes, rows_left: int, cells_left: int, as_shown: int) -> object:
    """Return each visible sheet's numbered rows, or "large" if they exceed the limits."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets: dict[str, _Rows] = {}
    for about in book.sheets_metadata:
        if about.visible != SheetVisibleEnum.Visible or about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name)
        rows = sheets[about.name] = []
        for number, values in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            if values.count("") < len(values):
                rows_left, cells_left = rows_left - 1, cells_left - len(values)
                if min(rows_left, cells_left) < 0:
                    return "large"
                rows.append((number, list(map(_format_cell, values))))
    if as_shown:
        styles = _read_styles(data)
        return {name: _show_rows(book.get_sheet_by_name(name), styles[name]) for name in sheets}
    return sheets


def main() -> None:
    """Read a workbook from stdin, and print as JSON its sheets or one word for the failure."""
    limit_own_resources()
    try:
        result = _read_sheets(sys.stdin.buffer.read(), *map(int, sys.argv[1:]))
    except PasswordError:
        result = "locked"
    except CalamineError as error:
        result = "sparse" if "Cell limit" in str(error) else "damaged"
    sys.stdout.write(json.dumps(result))


if __name__ == "__main__":
    main()
