"""Finds dates and times of day in a text, and works out which days a source can mean."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import combinations

from publisher.checks.numbers.numerals import parse_numeral

DateFields = frozenset[tuple[str, int]]  # such as {("month", 3), ("day", 5)}


@dataclass(frozen=True)
class DateOrTime:
    """A date or a time of day found in a text, with each of its possible meanings."""

    start: int
    end: int
    readings: tuple[DateFields, ...]  # 3/5/2024 has two, and so has 8 点


_MONTHS = (
    "jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? "
    "sep(?:t|tember)? oct(?:ober)? nov(?:ember)? dec(?:ember)?"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_ORDER = ("first", "second", "third", "fourth")
_YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d)(?!\d)"
_ZH_YEAR = r"(?P<year>[12]\d{3}|[一二][零一二三四五六七八九]{3}) ?(?:年度?|财年) ?"
_ZH_MONTH = r"(?P<month>1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九元]) ?月份? ?"
_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])(?!\d)"
_ZH_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9]|[二三]?十[一二三四五六七八九]?|[一二三四五六七八九])"
MONTH_NAMES = _MONTHS.replace(" ", "|")
_MONTH = rf"\b(?P<month>{MONTH_NAMES})\b"
_NTH = r"(?:st|nd|rd|th)?\b"
_NO_AMOUNT = r"(?![.,:]\d| ?(?:%|percent|per cent|million|billion|[万亿]))"
_TO = r" ?(?:-|—|~|至|到|to|and|through) ?"
_PART_OF_DAY = "(?P<part>凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|晚间|夜里|深夜|晚|早)"
_HOUR = r"(?P<hour>2[0-4]|[01]?\d|二?十[一二三四]?|[零一二两三四五六七八九])"
_ZH_MINUTE = r"(?: ?(?P<minute>[0-5]?\d(?!\d)|半|[零一二三四五六七八九十]{1,3}(?=分))(?: ?分)?)?"
_EN_YEAR = rf"(?:,? (?:of )?{_YEAR})?"
_SPELLINGS = [
    re.compile(rf"(?<![\d.$£€¥])(?:{pattern})", re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_YEAR}(?P<mark>[-/.])(?P<month>1[0-2]|0?[1-9])(?P=mark){_DAY}",
        rf"(?P<either>[0-3]?\d)(?P<mark>[-/.]){_DAY}(?P=mark){_YEAR}",
        rf"(?:{_ZH_YEAR})?(?P<since>1[01]|[1-9]) ?月?{_TO}{_ZH_MONTH}(?!\d)",
        rf"(?:{_ZH_YEAR})?{_ZH_MONTH}(?:{_ZH_DAY}(?: ?[日号]|(?={_TO}\d\d? ?[日号]))"
        rf"(?:{_TO}(?P<until>[0-3]?\d) ?[日号])?)?",
        rf"(?:{_ZH_YEAR}的?)?(?:第? ?(?<!前)(?<!前 )(?P<quarter>[1-4一二三四首]) ?季[度报]"
        r"|(?P<half>[上下])半年)",
        rf"{_YEAR} ?(?:Q(?P<quarter>[1-4])|H(?P<half>[12]))\b",
        rf"\bQ(?P<quarter>[1-4])\b{_EN_YEAR}",
        rf"\bH(?P<half>[12])(?:(?<=in H.)|(?= (?:20|rev|res|sales|profit|earn))){_EN_YEAR}",
        rf"\b(?P<quarter>{'|'.join(_ORDER)}|1st|2nd|3rd|4th)[ -](?:fiscal )?quarter\b{_EN_YEAR}",
        rf"\b(?P<half>first|second) half of (?:{_YEAR}|(?=\w+ year))",
        rf"{_MONTH}\.? (?:the )?{_DAY}{_NTH}{_NO_AMOUNT}"
        rf"(?:{_TO}(?P<until>[0-3]?\d){_NTH}{_NO_AMOUNT})?{_EN_YEAR}",
        rf"\b{_DAY}{_NTH}(?:{_TO}(?P<until>[0-3]?\d){_NTH})? (?:of )?(?!(?-i:may) [a-z])"
        rf"{_MONTH}{_EN_YEAR}",
        rf"{_MONTH}\.?,? (?:of )?{_YEAR}",
        rf"(?:(?<=\bin )|(?<=\bof )|(?<=\bby )|(?<=\bto )|(?<=mid-)"
        r"|(?<=\b(?:last|next|this|from|late) )"
        rf"|(?<=\b(?:since|until|early) )|(?<=\bthrough ))(?!(?-i:may) [a-z]){_MONTH}",
        # March, April, May, June and August are also names, so they need a word like "every".
        r"(?:(?<=\ba )|(?<=\ban )|(?<=\b(?:its|the|his|her) )|(?<=\beach )|(?<=\b(?:every|their) )"
        r"|(?=january|february|july|september|october|november|december))"
        rf"(?=(?-i:[A-Z][a-z]+\b(?! [A-Z])))(?!(?:jan|mar)\b){_MONTH}",
        r"\b(?P<hour>1[0-2]|0?[1-9])(?:[:.](?P<minute>[0-5]\d))? ?(?P<part>[ap])\.?m\b",
        rf"(?:{_PART_OF_DAY} ?)?(?P<hour>2[0-4]|[01]?\d):(?P<minute>[0-5]\d)(?::\d\d)?(?!\d)",
        rf"{_PART_OF_DAY} ?{_HOUR} ?[点时]{_ZH_MINUTE}",
        rf"(?P<hour>2[0-4]|[01]?\d) ?(?:时(?![代期间候])|点(?=[半钟整]| ?\d\d? ?分)){_ZH_MINUTE}",
        r"(?P<decade>(?:19|20)\d0|(?<=纪)\d0|(?<=纪 )\d0|[二三四五六七八九]十|\d0(?= ?年代))"
        r"(?: ?年代|'?s\b)",
        rf"(?<![约近过逾]){_ZH_YEAR}(?![多前]?的?历史)",
        rf"(?<![\d第]){_DAY} ?日(?![元圆内均线])",
        rf"(?:周|星期|礼拜)(?P<weekday>[一二三四五六日]|(?<!周)天)(?![次天个])"
        rf"|\b(?<!black )(?<!cyber )(?P<dayname>{'|'.join(_WEEKDAYS)})\b",
    )
]
_RELATIVE = {
    ("day", -2): "前天|前日",
    ("day", -1): "昨[天日晚夜]|yesterday|last night",
    ("day", 0): "今[天日晚晨早]|today|tonight",
    ("day", 1): "明[天日晚]|tomorrow",
    ("day", 2): "后天",
    ("month", -1): "上个?月|last month",
    ("month", 1): "下个?月|next month",
    ("year", -2): "前年",
    ("year", -1): "去年|上年|last year|a year (?:ago|earlier)",
    ("year", 1): "明年|next year",
}


def find_dates(text: str) -> tuple[list[DateOrTime], str]:
    """Return the dates and times in a text, and the text with them blanked out.

    `text` must have been through `normalize_characters`.
    """
    found: list[DateOrTime] = []

    def record_and_mask(match: re.Match[str]) -> str:
        start, end = match.start(), match.start() + len(match[0].rstrip())
        start += len(match[0]) - len(match[0].lstrip())
        found.extend(DateOrTime(start, end, readings) for readings in _parse_readings(match))
        return "\0" * len(match[0])

    for spelling in _SPELLINGS:
        text = spelling.sub(record_and_mask, text)
    return sorted(found, key=lambda moment: moment.start), text


def _parse_readings(match: re.Match[str]) -> Iterator[tuple[DateFields, ...]]:
    """Yield the possible meanings of each date in the match: a range holds two dates."""
    words = {name: each.lower() for name, each in match.groupdict().items() if each}
    part, _ = words.pop("part", ""), words.pop("mark", "")
    fields = {name: parse_field(name, each) for name, each in words.items()}
    if "hour" in fields:
        yield _time_readings(fields["hour"], fields.get("minute"), part)
    elif "dayname" in fields:
        yield (frozenset({("weekday", fields["dayname"])}),)
    elif either := fields.pop("either", 0):
        orders = ((either, fields["day"]), (fields["day"], either))
        yield tuple(_make_fields(fields, month=month, day=day) for month, day in orders)
    else:
        since, until = fields.pop("since", 0), fields.pop("until", 0)
        yield (_make_fields(fields),)
        if since or until:
            yield (_make_fields(fields, month=since) if since else _make_fields(fields, day=until),)


def _make_fields(fields: dict[str, int], **changes: int) -> DateFields:
    """Return the date parts, with `changes` applied, as a hashable set."""
    return frozenset((fields | changes).items())


def parse_field(name: str, words: str) -> int:
    """Convert the words for one part of a date, such as "March" or 三, to its number."""
    if name == "month" and words.isascii() and words.isalpha():
        return next(n for n, each in enumerate(_MONTHS.split(), 1) if each.startswith(words[:3]))
    for names in (_WEEKDAYS, _ORDER):
        if words in names:
            return names.index(words) + 1
    named = {"元": 1, "首": 1, "上": 1, "下": 2, "半": 30, "日": 7, "天": 7}
    value = named.get(words) or int(parse_numeral(words).value)
    return value % 100 if name == "decade" else value


def _time_readings(hour: int, minute: int | None, part: str) -> tuple[DateFields, ...]:
    """Return the 24-hour times that an hour can mean, given a part of the day such as 下午."""
    if hour > 12 or hour == 0:
        hours = [hour % 24]
    elif part == "p" or re.search("下午|晚|夜", part):
        hours = [hour % 12 + 12, 0] if hour == 12 and part != "p" else [hour % 12 + 12]
    elif part and part != "中午":
        hours = [hour % 12]
    else:
        hours = [hour % 12, hour % 12 + 12]
    return tuple(_make_fields({"minute": minute} if minute else {}, hour=each) for each in hours)


def implied_dates(
    fields: DateFields, published: date | None, around: DateFields
) -> set[DateFields]:
    """Return every full or partial date that a source's date supports.

    A missing year or month is taken from `published`, and from `around`, which holds the parts of
    the dates near it.
    """
    known = dict(fields)
    if "weekday" in known and published:
        days = (published + timedelta(offset) for offset in range(-7, 8))
        dated = (_date_to_dict(day) for day in days if day.isoweekday() == known["weekday"])
        return {fields}.union(*map(_partial_dates, dated))
    options = [known]
    if "day" in known and "month" not in known:
        months = {value for name, value in around if name == "month"}
        if published:
            months |= {published.month, _nearest_month(known["day"], published)}
        options += [known | {"month": month} for month in months]
    for option in list(options):
        if "year" not in option and option.keys() & {"month", "quarter", "half"}:
            years = {value for name, value in around if name == "year"}
            if published:
                lead = option.get("month", published.month) - published.month
                years |= {published.year, published.year + (lead < -6) - (lead > 6)}
            options += [option | {"year": year} for year in years]
    return set().union(*map(_partial_dates, options))


def relative_dates(text: str, published: date) -> Iterator[DateFields]:
    """Yield the dates that words such as 昨天 and "last year" mean, counted from `published`."""
    for (size, offset), words in _RELATIVE.items():
        if not re.search(words, text, re.IGNORECASE):
            continue
        if size == "day":
            yield _make_fields(_date_to_dict(published + timedelta(offset)))
        elif size == "month":
            year, month = divmod(published.year * 12 + published.month - 1 + offset, 12)
            yield _make_fields({}, year=year, month=month + 1)
        else:
            yield _make_fields({}, year=published.year + offset)


def to_date_fields(day: date) -> DateFields:
    """Return a date's year, month and day as `DateFields`."""
    return _make_fields(_date_to_dict(day))


def _date_to_dict(day: date) -> dict[str, int]:
    return {"year": day.year, "month": day.month, "day": day.day}


def _nearest_month(day: int, published: date) -> int:
    """Return the month in which this day of the month falls closest to `published`."""
    lead = day - published.day
    return (published.month - 1 + (lead < -15) - (lead > 15)) % 12 + 1


def _partial_dates(known: dict[str, int]) -> set[DateFields]:
    """Return each less exact way to state a date: subsets of its parts, its quarter and so on."""
    known = dict(known)
    if "month" in known:
        known["quarter"] = (known["month"] + 2) // 3
    if "quarter" in known:
        known["half"] = (known["quarter"] + 1) // 2
    parts = {frozenset(each) for size in (1, 2, 3) for each in combinations(known.items(), size)}
    if "year" in known:
        parts.add(_make_fields({}, decade=known["year"] % 100 // 10 * 10))
    if known.keys() >= {"year", "month", "day"} and 1 <= known["month"] <= 12 and known["year"]:
        day = date(known["year"], known["month"], 1) + timedelta(known["day"] - 1)
        parts.add(_make_fields({}, weekday=day.isoweekday()))
    return parts
