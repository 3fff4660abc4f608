"""Parses dates as people and spreadsheets write them, with or without their year.

A parser raises `ValueError` with a message that quotes the cell.
"""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

from publisher.i18n import msg
from publisher.readership.tables.cells import AmbiguousCell, is_missing, normalize_cell, quote_cell

DateOrder = Literal["DMY", "MDY"]

_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d)|(\d{4})(\d\d)(\d\d)\b"
    r"|(\d\d) ?年 ?(\d\d?) ?月 ?(\d\d?)(?!\d)"
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAY = re.compile(r"([3-6]\d{4})(?:[.,]\d+)?")
_SPREADSHEET_EPOCH = date(1899, 12, 30)

_WEEKDAY = r"(?:周|週|星期|礼拜)[一二三四五六日天]|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?"
_TIME = r"(?:at |上午|中午|下午|晚上)? ?\d\d?:\d\d(?::\d\d)? ?(?:[ap]m)?"
_BESIDE_THE_DAY = re.compile(rf"{_WEEKDAY}|{_TIME}|[(),]")
_NUMERALS = "一二三四五六七八九"
_NUMBER = rf"\d\d?|[二三]?十[{_NUMERALS}]?|[{_NUMERALS}]"
_CHINESE_DAY = re.compile(rf"({_NUMBER}) ?月 ?({_NUMBER}) ?[日号號]?")
_TWO_NUMBERS = re.compile(r"(\d\d?)[-/.](\d\d?)\.?")
# A spreadsheet keeps 12.10 as the number 12.1.
_MAY_HAVE_LOST_A_ZERO = re.compile(r"\d\d?\.[123]")
_NAMED_MONTH = re.compile(
    r"[a-z]{3,9}\.?[- ]\d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)?[- ][a-z]{3,9}\.?"
)
_LEAP_YEAR, _MAX_YEARS_TO_A_LEAP = 2000, 8


def detect_date_order(cells: Iterable[str]) -> DateOrder | None:
    """Return "DMY" or "MDY" if a column's dates show which comes first, or else None."""
    pairs = [
        found
        for text in map(normalize_cell, cells)
        if (found := _YEAR_LAST.match(text) or _TWO_NUMBERS.fullmatch(_strip_time(text)))
    ]
    day_first = any(int(pair[1]) > 12 for pair in pairs)
    month_first = any(int(pair[2]) > 12 for pair in pairs)
    return None if day_first == month_first else "DMY" if day_first else "MDY"


@lru_cache(maxsize=4096)
def parse_day(cell: str, order: DateOrder | None) -> date | None:
    """Parse a cell as a whole date; None if missing, `ValueError` if unreadable or ambiguous."""
    if is_missing(cell):
        return None
    text = normalize_cell(cell)
    if found := _YEAR_FIRST.match(text):
        year, month, number = (int(part) for part in found.groups() if part)
        day = _date_or_none(year + 2000 if found[7] else year, month, number)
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


@lru_cache(maxsize=4096)
def parse_day_without_year(cell: str, order: DateOrder | None, latest: date) -> date | None:
    """Parse a date such as 12月5日 or "Dec 5" as the last such day up to `latest`.

    Returns None for any other cell. Raises `AmbiguousCell` if either number may be the month.
    """
    text = _strip_time(normalize_cell(cell))
    if found := _CHINESE_DAY.fullmatch(text):
        month, day = map(_parse_small_number, found.groups())
    elif (found := _TWO_NUMBERS.fullmatch(text)) and not _MAY_HAVE_LOST_A_ZERO.fullmatch(text):
        month, day = _order_month_and_day(int(found[1]), int(found[2]), cell, order)
    elif _NAMED_MONTH.fullmatch(text) and (named := _parse_date_in_words(f"{text} {_LEAP_YEAR}")):
        month, day = named.month, named.day
    else:
        return None
    years = range(latest.year, latest.year - _MAX_YEARS_TO_A_LEAP - 1, -1)
    days = (_date_or_none(year, month, day) for year in years)
    return next((each for each in days if each and each <= latest), None)


def _strip_time(text: str) -> str:
    """Return a short date without the weekday or time of day beside it."""
    return _BESIDE_THE_DAY.sub("", text).strip() if len(text) <= 40 else text


def _parse_small_number(text: str) -> int:
    """Parse a number below 40, in digits or Chinese numerals."""
    if text.isdecimal():
        return int(text)
    tens, ten, ones = text.rpartition("十")
    units = _NUMERALS.index(ones) + 1 if ones else 0
    return units + (10 * (_NUMERALS.index(tens) + 1) if ten else 0)


def _order_month_and_day(
    first: int, second: int, cell: str, order: DateOrder | None
) -> tuple[int, int]:
    """Return two numbers as a month and a day; raise `AmbiguousCell` if the order is unknown."""
    if order is None and first != second:
        raise AmbiguousCell(
            msg(
                "{cell} does not show which number is the month. Write it like 2026-01-31.",
                cell=quote_cell(cell),
            )
        )
    return (second, first) if order == "DMY" else (first, second)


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
    return _date_or_none(year, *_order_month_and_day(first, second, cell, order))


def _date_or_none(*year_month_day: int) -> date | None:
    """Return the date with this year, month and day, or None if there is no such day."""
    try:
        return date(*year_month_day)
    except ValueError:
        return None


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
