"""Finds the dates that are known by their wording: runs of months, datelines and corrections."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from publisher.checks.numbers.dates import MONTH_NAMES, DateOrTime, parse_field
from publisher.checks.numbers.numerals import normalize_characters

MAX_PERIODS = 60  # of one text

_N = r"1[0-2]|[1-9]|十[一二]?|[一二两三四五六七八九]"
_N_WORD = r"1[0-2]|[1-9]|two|three|four|five|six|seven|eight|nine|ten|eleven"
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"[前头] ?(?P<months>{_N}) ?个?月",
        rf"\bfirst (?P<months>{_N_WORD}) months",
        r"前 ?(?P<quarters>[23两二三]) ?个?季度",
        r"\bfirst (?P<quarters>two|three) quarters",
        rf"(?<!\d)(?P<since>{_N}) ?月?份? ?[-—~至到] ?(?P<month>{_N}) ?月(?! ?\d+ ?[日号])",
        rf"\b(?P<since>{MONTH_NAMES})(?: to | through | and |-)(?P<month>{MONTH_NAMES})\b",
        r"(?P<half>[上下])半年",
        r"\b(?P<half>first|second) half\b",
        r"(?<!前)(?<!前 )(?P<quarter>[1-4一二三四首]) ?季度",
        r"\b(?P<quarter>first|second|third|fourth)[ -]quarter\b",
        r"\bQ(?P<quarter>[1-4])\b",
    )
]
_MONTHS_IN = {"months": 1, "quarters": 3, "quarter": 3, "half": 6}

_MAX_DATELINE = 60  # characters before its date
_ENDS_DATELINE = re.compile(r" ?(?:电(?![动力商子影视池话脑信])|讯|消息|\(\w+\) ?[-—]|[-—]+ )")
_STARTS_DATELINE = re.compile(
    r"\W*(?:(?:published|posted|updated)(?: on)?|发布(?:时间|日期|于)|时间|日期)?\W*", re.IGNORECASE
)
_ONLY_CREDITS = re.compile(r"[\d\W]*(?:[ap]m\W*)?(?:(?:来源|作者|by\b).{0,40})?", re.IGNORECASE)

_CORRECTED = r"(?:更正|更新|勘误|修订|修改|订正|correct(?:ion|ed)|updated?|edited|revised)"
_LABEL = rf"\W*(?:最后|last )?(?:{_CORRECTED}|编者[注按]|editor['’]s note)(?:时间|日期|于| on)?"
_ENDS_LABEL = r" ?(?:[:)\]】]|\W*$)"
# What stands before and after the date on which the article itself was changed.
_CORRECTION_NOTES = [
    (re.compile(before, re.IGNORECASE), re.compile(after, re.IGNORECASE))
    for before, after in (
        (rf"^{_LABEL}\W*$", _ENDS_LABEL),
        (r"^\W*$", rf" ?{_CORRECTED}{_ENDS_LABEL}"),
        (r"本文已?[于在]? ?$", rf" ?(?:[作做]了?|进行了?)?{_CORRECTED}"),
        (rf"本文(?:最后)?{_CORRECTED}于 ?$", ""),
        (rf"\bthis (?:article|story|post) (?:was|has been) (?:last )?{_CORRECTED}(?: on)? $", ""),
    )
]
_MAX_NOTE_LEAD = 80


@dataclass(frozen=True)
class Period:
    """A run of months in a text. 前4个月 and 1至4月 are one run, spelt in two ways."""

    start: int
    end: int
    months: tuple[int, int]  # the first and the last
    spelling: str


@lru_cache(maxsize=1024)
def find_periods(text: str) -> tuple[Period, ...]:
    """Return the runs of months in a text. It is cached, since many sentences cite one passage."""
    return tuple(islice(_scan_periods(normalize_characters(text)), MAX_PERIODS))


def is_respelt(period: Period, known: Sequence[Period]) -> bool:
    """Tell whether the same months are known, and no run at all in this one's own spelling.

    Beside 前4个月, 前3个月 is more likely a slip than another way to say 一季度.
    """
    is_known = any(each.months == period.months for each in known)
    return is_known and all(each.spelling != period.spelling for each in known)


def _scan_periods(text: str) -> Iterator[Period]:
    for pattern in _SPELLINGS:
        for found in pattern.finditer(text):
            words = {name: each.lower() for name, each in found.groupdict().items()}
            if "since" in words:
                months = parse_field("month", words["since"]), parse_field("month", words["month"])
                yield Period(*found.span(), months, "range")
                continue
            [(name, count)] = words.items()
            last = parse_field(name, count) * _MONTHS_IN[name]
            first = 1 if name in ("months", "quarters") else last - _MONTHS_IN[name] + 1
            yield Period(*found.span(), (first, last), name)


def find_dateline(text: str, dates: Sequence[DateOrTime]) -> DateOrTime | None:
    """Return the first of a passage's dates if it dates the report, as in 新华社5月9日电."""
    if not dates or (first := dates[0]).start > _MAX_DATELINE:
        return None
    stands_alone = _STARTS_DATELINE.fullmatch(text, 0, first.start) and _ONLY_CREDITS.fullmatch(
        text, first.end
    )
    has_day = {"month", "day"} <= dict(first.readings[0]).keys()
    return first if has_day and (stands_alone or _ENDS_DATELINE.match(text, first.end)) else None


def dates_a_correction(text: str, date: DateOrTime) -> bool:
    """Tell whether a date says when the article itself was changed, which no source can know."""
    return date.start <= _MAX_NOTE_LEAD and any(
        before.search(text[: date.start]) and after.match(text, date.end)
        for before, after in _CORRECTION_NOTES
    )
