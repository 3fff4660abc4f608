"""Parses counts, rates and dates as people and spreadsheets write them.

Each parser raises `ValueError` with a message that quotes the cell.
"""

import re
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from publisher.domain.text import fold, one_line, shorten
from publisher.i18n import msg

DateOrder = Literal["DMY", "MDY"]
DayParser = Callable[[str], date | None]

_MISSING = re.compile(r"[-–—/?]*|#?n/?a|n\.a\.|null|none|nan|unknown|无|暂无|暂无数据|未知")
_UNITS = {"": 1, "k": 10**3, "千": 10**3, "w": 10**4, "万": 10**4, "萬": 10**4, "m": 10**6}
_UNITS |= {"亿": 10**8, "億": 10**8}
_COUNT = re.compile(
    rf"(\d[\d.,'’ ]{{0,24}}(?:e\+?\d\d?)?) ?({'|'.join(_UNITS)}) ?\+? ?"
    r"(?:人次|次|人|views?|reads?)?"
)
_GROUPED = re.compile(
    r"([1-9]\d{0,2}([,.'’ ])\d{3}(?:\2\d{3})*|\d\d?(?:,\d\d)+,\d{3})(?:(?!\2)[.,](\d+))?"
)
_RATE = re.compile(r"((?:\d{0,3}[.,]\d+|\d{1,3})(?:e[-+]?\d\d?)?) ?(%?)")
_MAX_READS = 10**12
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)\b")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAY = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


class AmbiguousCell(ValueError):
    """The cell has two meanings, and so have others like it: the whole file is in doubt."""


def quote_cell(cell: str) -> str:
    """Put the start of a cell's text in quotes, for a message."""
    return repr(shorten(cell, 60))


def is_missing(cell: str) -> bool:
    """Return whether a cell is empty or holds a stand-in such as "-" or "N/A"."""
    return bool(_MISSING.fullmatch(_normalize_cell(cell)))


def parse_count(cell: str) -> int | None:
    """Parse a count such as "1,234" or "1.2万"; None if missing, `ValueError` if not a count."""
    text = _normalize_cell(cell)
    if _MISSING.fullmatch(text):
        return None
    if found := _COUNT.fullmatch(text):
        digits = _strip_thousands_separators(found[1].strip(), cell, has_unit=bool(found[2]))
        if re.fullmatch(r"\d+(\.\d+)?(e\+?\d+)?", digits):
            count = Decimal(digits) * _UNITS[found[2]]
            if count < _MAX_READS and count == int(count):
                return int(count)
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
    heading, *cells = map(_normalize_cell, column)
    bare = (found[1] for cell in cells if (found := _RATE.fullmatch(cell)) and not found[2])
    return "%" in heading or any(1 < float(rate.replace(",", ".")) <= 100 for rate in bare)


def parse_rate(cell: str, percent: bool) -> float | None:
    """Parse a rate such as "45%" into 0 to 1, or None if missing.

    With `percent`, a bare number is out of 100.
    """
    if is_missing(cell):
        return None
    if found := _RATE.fullmatch(_normalize_cell(cell)):
        rate = Decimal(found[1].replace(",", ".")) / (100 if percent or found[2] else 1)
        if rate <= 1:
            return float(rate)
    raise ValueError(
        msg(
            "{cell} is not a rate. Write it like 45% or 0.45, or leave the cell empty.",
            cell=quote_cell(cell),
        )
    )


def detect_date_order(cells: Iterable[str]) -> DateOrder | None:
    """Return "DMY" or "MDY" if a column's dates show which comes first, or else None."""
    pairs = [found for cell in cells if (found := _YEAR_LAST.match(_normalize_cell(cell)))]
    day_first = any(int(pair[1]) > 12 for pair in pairs)
    month_first = any(int(pair[2]) > 12 for pair in pairs)
    return None if day_first == month_first else "DMY" if day_first else "MDY"


def parse_day(cell: str, order: DateOrder | None) -> date | None:
    """Parse a cell as a date; None if missing, `ValueError` if unreadable or ambiguous."""
    text = _normalize_cell(cell)
    if _MISSING.fullmatch(text):
        return None
    if found := _YEAR_FIRST.match(text):
        day = _date_or_none(*(int(part) for part in found.groups() if part))
    elif found := _YEAR_LAST.match(text):
        day = _parse_year_last(found, cell, order)
    elif found := _SPREADSHEET_DAY.fullmatch(text):
        day = _SPREADSHEET_EPOCH + timedelta(days=int(found[1]))
    else:
        day = _parse_date_in_words(text)
    if day is None:
        raise ValueError(
            msg(
                "{cell} is not a whole date. Write it like 2026-01-31, or leave the cell empty.",
                cell=quote_cell(cell),
            )
        )
    return day


def _parse_year_last(found: re.Match[str], cell: str, order: DateOrder | None) -> date | None:
    """Parse a date such as 1/2/2026 in the given order; raise `AmbiguousCell` if it is in doubt."""
    first, second, year = map(int, found.groups())
    if year < 100:
        year += 2000
        # 26/1/5 is also how a Chinese spreadsheet shortens 2026/1/5.
        if order != "MDY" and _date_or_none(2000 + first, second, year - 2000):
            raise AmbiguousCell(
                msg(
                    "{cell} does not show which number is the year. Write it like 2026-01-31.",
                    cell=quote_cell(cell),
                )
            )
    if order is None and first != second:
        raise AmbiguousCell(
            msg(
                "{cell} does not show which number is the month. Write it like 2026-01-31.",
                cell=quote_cell(cell),
            )
        )
    return (
        _date_or_none(year, second, first) if order == "DMY" else _date_or_none(year, first, second)
    )


def _date_or_none(*year_month_day: int) -> date | None:
    """Return the date with this year, month and day, or None if there is no such day."""
    try:
        return date(*year_month_day)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def _parse_date_in_words(text: str) -> date | None:
    """Parse a date with a named month, such as "5 March 2026", or return None."""
    if len(text) > 80 or not re.search(r"[^\W\d]{3}", text):
        return None
    import dateparser

    moment = dateparser.parse(
        text,
        languages=["en", "zh"],
        settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]},
    )
    return moment.date() if moment else None


def _normalize_cell(cell: str) -> str:
    """Fold a cell's text, and strip the marks that keep a number as text: `'12` and `="12"`."""
    return one_line(fold(cell)).removeprefix("=").strip("'\"")
