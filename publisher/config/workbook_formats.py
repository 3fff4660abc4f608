"""Shows a workbook's numbers as its cells' formats do. Calamine reads values, but no formats."""

import io
import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, NamedTuple
from zipfile import ZipFile

_LITERAL = r'"[^"]*"|\\.|_.|\*.|\[[^\]]*\]'
_SECTION = re.compile(rf"(?:{_LITERAL}|[^;])*")
_PIECE = re.compile(rf"{_LITERAL}|(?P<digits>General|[#0?][#0?,]*(?:\.[#0?]*)?,*|\.[#0?]+)|.")
_NOT_PLAIN = re.compile(r"[Ee][+-]|/|@")  # scientific, a fraction, or text
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


class CellStyle(NamedTuple):
    """A cell's number format, and any formula or error."""

    code: str = "General"
    formula: str = ""
    error: str = ""


def read_styles(data: bytes) -> Iterator[tuple[str, int, int, CellStyle]]:
    """Yield the sheet, row, column and style of each cell that has one, counting from 0."""
    if data.startswith(b"PK"):
        for name, cell in _list_cells(data, saved_values=False):
            formula = cell.value if cell.data_type == "f" and isinstance(cell.value, str) else ""
            if formula or cell.number_format != "General":
                yield name, cell.row - 1, cell.column - 1, CellStyle(cell.number_format, formula)
        for name, row, column, error in _read_errors(data):
            yield name, row, column, CellStyle(error=error)
        return
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    codes = [book.format_map[each.format_key].format_str or "General" for each in book.xf_list]
    for sheet in book.sheets():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    yield sheet.name, row, column, CellStyle(codes[cell.xf_index])
                elif cell.ctype == xlrd.XL_CELL_ERROR:
                    error = xlrd.error_text_from_code[cell.value]
                    yield sheet.name, row, column, CellStyle(error=error)


def _read_errors(data: bytes) -> Iterator[tuple[str, int, int, str]]:
    """Yield the place and text of each error, such as #REF!, which calamine reads as empty."""
    with ZipFile(io.BytesIO(data)) as package:
        parts = (each for each in package.namelist() if each.startswith("xl/worksheets/"))
        if not any(b't="e"' in package.read(each) for each in parts):
            return
    for sheet, cell in _list_cells(data, saved_values=True):
        if cell.data_type == "e":
            yield sheet, cell.row - 1, cell.column - 1, cell.value


def _list_cells(data: bytes, *, saved_values: bool) -> Iterator[tuple[str, Any]]:
    """Yield each filled cell of an xlsx file, with its sheet's name."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=saved_values)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
        for row in sheet.iter_rows():
            yield from ((sheet.title, cell) for cell in row if cell.value is not None)


def show_cell(value: object, code: str) -> str:
    """Return a value as a spreadsheet shows it under a format, but a date as year, month, day."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _show_number(Decimal(f"{value:.15g}"), code)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    letters = set(re.sub(_LITERAL, "", code).lower()) if code != "General" else set("ydh")
    if isinstance(value, time) or (isinstance(value, datetime) and "h" in letters):
        return re.sub(r":00$", "", str(value).partition(".")[0])
    if isinstance(value, date):
        return value.isoformat()[: 7 if "y" in letters and "d" not in letters else 10]
    return str(value)


def _show_number(number: Decimal, code: str) -> str:
    """Format a number with its decimals, separators, percent sign, currency and unit.

    Under a format with conditions, fractions or an exponent, it is shown in full.
    """
    sections = [each for each in _SECTION.findall(code) if each] or ["General"]
    has_own_sign = number < 0 and len(sections) > 1 and "@" not in sections[1]
    section = sections[has_own_sign]
    pieces, bare = list(_PIECE.finditer(section)), re.sub(_LITERAL, "", section)
    is_plain = not _NOT_PLAIN.search(bare) and not re.search(r"\[[<>=]", code)
    if not is_plain or sum(bool(each["digits"]) for each in pieces) != 1:
        return f"{number:f}"
    size = abs(number).scaleb(2 * bare.count("%"))
    shown = "".join(
        _show_digits(size, each[0]) if each["digits"] else _show_literal(each[0]) for each in pieces
    ).strip()
    # A format may show that a number is negative by its colour alone.
    return f"-{shown}" if number < 0 and not (has_own_sign and set(shown) & set("-(")) else shown


def _show_digits(size: Decimal, pattern: str) -> str:
    """Format a number that is not negative by a pattern such as `#,##0.00`."""
    if pattern == "General":
        return f"{size:f}"
    scaled = pattern.rstrip(",")  # Each closing comma divides by a thousand.
    whole, _, decimals = scaled.partition(".")
    size = size.scaleb(3 * (len(scaled) - len(pattern)))
    size = size.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT)
    before, _, after = format(size, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return before.zfill(whole.count("0")) + (f".{after}" if after else "")


def _show_literal(piece: str) -> str:
    """Return what a piece of a format prints. Colours and padding print nothing."""
    if piece.startswith("[$"):
        return piece[2:-1].partition("-")[0]
    return "" if piece[0] in "[_*" else piece.strip('"').removeprefix("\\")
