"""Parses counts and rates as people and spreadsheets write them.

Each parser raises `ValueError` with a message that quotes the cell.
"""

import re
from collections.abc import Iterable
from decimal import Decimal

from publisher.domain.text import fold, one_line, shorten
from publisher.i18n import msg

_MISSING = re.compile(r"[-–—/?]*|#?n/?a|n\.a\.|null|none|nan|unknown|无|暂无|暂无数据|未知")
UNITS = {"百": 100, "k": 10**3, "千": 10**3, "w": 10**4, "万": 10**4, "萬": 10**4, "十万": 10**5}
UNITS |= {"m": 10**6, "百万": 10**6, "千万": 10**7, "亿": 10**8, "億": 10**8}
_COUNT = re.compile(
    r"(?:大?[约約]|[~≈]|about)? ?"
    rf"(\d[\d.,'’ ]{{0,24}}(?:e[-+]?\d\d?)?) ?({'|'.join(UNITS)})? ?\+? ?"
    r"(人次|次|人|views?|reads?)?(?:左右)? ?(?:\([^()]*\))?"
)
_SPOKEN_COUNT = re.compile(r"^(\d+)([万萬w])(\d)千?$")  # 1万2 is 1.2万
_UNIT_IN_BRACKETS = re.compile(rf"\( ?(?:{'|'.join(UNITS)})[次人]* ?\)")
_GROUPED = re.compile(
    r"([1-9]\d{0,2}([,.'’ ])\d{3}(?:\2\d{3})*|\d\d?(?:,\d\d)+,\d{3})(?:(?!\2)[.,](\d+))?"
)
_RATE = re.compile(r"((?:\d{0,3}[.,]\d+|\d{1,3})(?:e[-+]?\d\d?)?) ?(%?)")
_MAX_READS = 10**12


class AmbiguousCell(ValueError):
    """The cell has two meanings, and so have others like it: the whole file is in doubt."""


def quote_cell(cell: str) -> str:
    """Put the start of a cell's text in quotes, for a message."""
    return repr(shorten(cell, 60))


def is_missing(cell: str) -> bool:
    """Return whether a cell is empty or holds a stand-in such as "-" or "N/A"."""
    return bool(_MISSING.fullmatch(normalize_cell(cell)))


def parse_count(cell: str, unit: int = 1) -> int | None:
    """Parse a count such as "1,234" or "1.2万"; None if missing, `ValueError` if not a count.

    `unit` is the one in its column's heading, which applies unless the cell has its own.
    """
    text = _SPOKEN_COUNT.sub(r"\1.\3\2", normalize_cell(cell))
    if _MISSING.fullmatch(text):
        return None
    if (found := _COUNT.fullmatch(text)) and not _UNIT_IN_BRACKETS.search(text):
        unit = UNITS[found[2]] if found[2] else 1 if found[3] else unit
        digits = _strip_thousands_separators(found[1].strip(), cell, has_unit=unit > 1)
        if re.fullmatch(r"\d+(\.\d+)?(e[-+]?\d+)?", digits):
            count = Decimal(digits) * unit
            if count < _MAX_READS and (unit > 1 or count == int(count)):
                return round(count)
    raise ValueError(
        msg(
            "{cell} is not a count. Write a whole number, or leave the cell empty.",
            cell=quote_cell(cell),
        )
    )


def _strip_thousands_separators(number: str, cell: str, *, has_unit: bool) -> str:
    """Return a number without thousands separators; raise `AmbiguousCell` for one like "1.234"."""
    grouped = _GROUPED.fullmatch(number)
    if not grouped:
        return number.replace(",", ".")
    if re.fullmatch(r"\d+\.\d{3}", number):
        if has_unit:
            return number
        raise AmbiguousCell(
            msg(
                "{cell} may be a decimal or {whole}. Write it with no separator.",
                cell=quote_cell(cell),
                whole=number.replace(".", ""),
            )
        )
    return re.sub(r"\D", "", grouped[1]) + f".{grouped[3] or 0}"


def is_percent_column(column: Iterable[str]) -> bool:
    """Return whether a column's bare rates are out of 100, as its heading or one above 1 shows."""
    heading, *cells = map(normalize_cell, column)
    bare = (found[1] for cell in cells if (found := _RATE.fullmatch(cell)) and not found[2])
    return "%" in heading or any(1 < float(rate.replace(",", ".")) <= 100 for rate in bare)


def parse_rate(cell: str, percent: bool) -> float | None:
    """Parse a rate such as "45%" into 0 to 1, or None if missing.

    With `percent`, a bare number is out of 100.
    """
    if is_missing(cell):
        return None
    if found := _RATE.fullmatch(normalize_cell(cell)):
        rate = Decimal(found[1].replace(",", ".")) / (100 if percent or found[2] else 1)
        if rate <= 1:
            return float(rate)
    raise ValueError(
        msg(
            "{cell} is not a rate. Write it like 45% or 0.45, or leave the cell empty.",
            cell=quote_cell(cell),
        )
    )


def normalize_cell(cell: str) -> str:
    """Fold a cell's text, and strip the marks that keep a number as text: `'12` and `="12"`."""
    return one_line(fold(cell)).removeprefix("=").strip("'\"")
