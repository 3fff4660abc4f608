"""Parses dates as feeds write them, and finds a web page's. An ambiguous date is unknown."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from lxml import etree

from publisher.domain.text import count_words, fold, one_line

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONE_HOURS = {
    "z": 0,
    "ut": 0,
    "utc": 0,
    "gmt": 0,
    "北京时间": 8,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
}
_CLOCK = (
    r"(?:[t, ]*(?P<hour>\d\d?)[:时点](?P<minute>\d\d?)分?(?::?(?P<second>\d\d?)(?:[.,]\d+)?秒?)?"
    r"(?: ?(?P<half>[ap])m)?)?"
    r" ?(?:(?:gmt|utc)? ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?: ?\(.*\)| [a-z]+)?"
    rf"|(?P<zone>{'|'.join(_ZONE_HOURS)}))?"
)
# The usual spellings are read here, because dateparser is slow to import and to run.
_YEAR_FIRST = re.compile(
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)(?!\d)(?: ?日)?" + _CLOCK
)
_RFC_822 = re.compile(
    r"(?:[^\W\d]+, ?)?(?P<day>\d\d?) "
    rf"(?P<month>{'|'.join(_MONTHS)}|\d\d?(?= ?月))(?: ?月)? "
    rf"(?P<year>\d{{4}}|\d\d)(?![\d:]){_CLOCK}"
)
_MONTH_FIRST = re.compile(
    rf"(?:[a-z]+,? )?(?P<month>{'|'.join(_MONTHS)}) (?P<day>\d\d?),? "
    rf"(?P<year>\d{{4}})(?!\d){_CLOCK}"
)
_ZONE_BEFORE_YEAR = re.compile(  # as Weibo, Twitter and `date` write it
    rf"(?:[a-z]+,? )?(?P<month>{'|'.join(_MONTHS)}) (?P<day>\d\d?){_CLOCK} (?P<year>\d{{4}})"
)
_COMMON_FORMATS = (_YEAR_FIRST, _RFC_822, _MONTH_FIRST, _ZONE_BEFORE_YEAR)
_YEAR_LAST = re.compile(r"(?<![\d:])(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_LANGUAGES = ["en", "zh", "zh-Hant", "ja", "de", "fr", "es", "it", "pt", "ru"]
_MAX_DATE_LENGTH = 80
_MAX_ZONE_ERROR = timedelta(days=1)  # Many feeds give their local time as GMT.
_YEARS = range(1971, 2200)  # 1970 and 0001 are what programs write when they have no date.


def parse_date(raw: str, zone: ZoneInfo) -> datetime | None:
    """Parse a date into an aware datetime, or return None if it is unreadable or ambiguous.

    `zone` applies to a date that names none, and settles what `CST` means.
    """
    text = one_line(fold(raw))
    if len(text) > _MAX_DATE_LENGTH:
        return None
    try:
        if usual := next(filter(None, (form.fullmatch(text) for form in _COMMON_FORMATS)), None):
            moment: datetime | None = _datetime_from_match(usual, zone)
        elif re.fullmatch(r"1\d{9}(\d{3})?", text):
            moment = datetime.fromtimestamp(int(text[:10]), UTC)
        elif re.fullmatch(r"\d{8}(t\d{4}.*)?", text):
            moment = datetime.fromisoformat(text.upper())
        else:
            moment = _parse_uncommon_format(text, zone)
    except (ValueError, OverflowError):
        return None
    if moment is None or moment.year not in _YEARS:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def discard_future_date(published: datetime | None, now: datetime) -> datetime | None:
    """Return the date, or None if it is over a day in the future and so must be a mistake."""
    return published if published and published <= now + _MAX_ZONE_ERROR else None


def _datetime_from_match(parts: re.Match[str], zone: ZoneInfo) -> datetime:
    """Build a datetime from a match of one of the common date formats."""
    year, day = int(parts["year"]), int(parts["day"])
    if len(parts["year"]) == 2:
        year += 2000 if year < 70 else 1900
    month = int(parts["month"]) if parts["month"].isdigit() else _MONTHS.index(parts["month"]) + 1
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if parts["half"] and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] == "p" else 0)
    return datetime(year, month, day, hour, minute, second, tzinfo=_parse_stated_zone(parts, zone))


def _parse_stated_zone(parts: re.Match[str], zone: ZoneInfo) -> tzinfo:
    """Return the time zone that the matched date names, or `zone` if it names none."""
    if parts["sign"]:
        offset = timedelta(hours=int(parts["hours"]), minutes=int(parts["minutes"] or 0))
        return timezone(-offset if parts["sign"] == "-" else offset)
    if not parts["zone"] or (parts["zone"] == "cst" and _is_china_time(zone)):
        return zone
    return timezone(timedelta(hours=_ZONE_HOURS[parts["zone"]]))


def _is_china_time(zone: ZoneInfo) -> bool:
    """Return whether the zone is UTC+8, where `CST` means China Standard Time."""
    offset = datetime(2020, 1, 1, tzinfo=zone).utcoffset()
    return offset == timedelta(hours=8)


@lru_cache(maxsize=4096)
def _parse_uncommon_format(text: str, zone: ZoneInfo) -> datetime | None:
    """Parse a date with dateparser; return None if it has no year or its month is ambiguous."""
    if not re.search(r"\d{4}", text):
        return None
    numbers = _YEAR_LAST.search(text)
    if numbers and int(numbers[1]) != int(numbers[2]) and max(map(int, numbers.groups())) <= 12:
        return None  # 01/02/2024 is January or February.
    import dateparser

    moment: datetime | None = dateparser.parse(
        re.sub(r"\bcst\b", "", text) if _is_china_time(zone) else text,
        languages=_LANGUAGES,
        settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]},
    )
    if moment and (offset := moment.utcoffset()) is not None:
        return moment.replace(tzinfo=timezone(offset))  # Its own class of zone does not pickle.
    return moment


# In the order of trust, after `article:published_time`. None is a date of modification.
_META_NAMES = (
    *("datepublished", "citation_publication_date", "citation_date"),
    *("og:release_date", "pubdate", "publishdate", "publish_date", "publish-date"),
    *("parsely-pub-date", "sailthru.date", "dcterms.issued", "dc.date.issued", "dc.date", "date"),
)
_IN_SCRIPT = re.compile(
    r'"(?:datePublished|pubDate)"\s*:\s*"([^"]+)"'
    r'|\bvar ct = "(\d{10})"'  # WeChat fills in its dateline by script.
)
_DATE_IN_TEXT = re.compile(
    r"\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?日?(?: ?\d\d?:\d\d)?"
    r"|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}|\d\d? [A-Z][a-z]{2,8} \d{4}"
)
_BYLINE = re.compile(r"date|time|byline|meta|info|source|publish|posted", re.IGNORECASE)
_UPDATED = re.compile(r"updated|modified|更新|修改", re.IGNORECASE)
_ASIDE = re.compile(
    r"(?:nav|aside|footer) |(?!body|html|article).*\b(?:comment|related|today|masthead)"
)
_MAX_DATELINE_WORDS = 20
_MAX_ELEMENTS = 80  # between the headline and its dateline


def find_publication_date(page: etree._Element, zone: ZoneInfo) -> datetime | None:
    """Return the publication date in a page's metadata or dateline, or None if it gives none.

    A date that its text merely mentions is never taken.
    """
    return next(
        filter(None, (parse_date(each, zone) for each in _iter_date_candidates(page))), None
    )


def _iter_date_candidates(page: etree._Element) -> Iterator[str]:
    """Yield the strings that may be the page's publication date, most trusted first."""
    metas: dict[str, str] = {}
    for meta in page.iter("meta"):
        name = meta.get("property") or meta.get("name") or meta.get("itemprop") or ""
        metas.setdefault(name.lower(), meta.get("content", ""))
    yield metas.get("article:published_time", "")
    for script in page.iter("script"):
        if found := _IN_SCRIPT.search(script.text or ""):
            yield found[1] or found[2]
    yield from (metas.get(name, "") for name in _META_NAMES)
    for element in _iter_elements_under_headline(page):
        yield from _find_dateline_dates(element)
    # With no headline to go by, a date is believed only if it is the page's one dateline.
    marked = (
        each for each in page.iter("span", "div", "p") if _BYLINE.search(_tag_and_labels(each))
    )
    datelines = {
        day for each in marked if not _is_aside(each) for day in _find_dateline_dates(each)
    }
    if len(datelines) == 1:
        yield from datelines


def _iter_elements_under_headline(page: etree._Element) -> Iterator[etree._Element]:
    """Yield the elements between the page's headline and its first paragraph.

    After that, dates belong to comments and other articles.
    """
    for headline in islice(page.iter("h1"), 3):  # The first may be the site's name.
        following = headline.xpath(f"following::*[position() <= {_MAX_ELEMENTS}]")
        for element in following if isinstance(following, list) else ():
            if not isinstance(element, etree._Element) or element.tag in ("script", "style"):
                continue
            if element.tag == "h1" or count_words(element.text or "") > 2 * _MAX_DATELINE_WORDS:
                break
            if not _is_aside(element):
                yield element


def _tag_and_labels(element: etree._Element) -> str:
    """Return an element's tag, class, id and itemprop as one string to search."""
    return " ".join(
        [str(element.tag), *(element.get(name, "") for name in ("class", "id", "itemprop"))]
    )


def _is_aside(element: etree._Element) -> bool:
    """Return whether an element is in navigation, a sidebar, a footer, comments or the like."""
    return any(_ASIDE.match(_tag_and_labels(each)) for each in (element, *element.iterancestors()))


def _find_dateline_dates(element: etree._Element) -> Iterator[str]:
    """Yield the date strings in an element that looks like a dateline, unless it says "updated"."""
    text = " ".join((element.text or "").split())
    if _UPDATED.search(f"{text} {_tag_and_labels(element)}"):
        return
    if element.tag == "time":
        yield element.get("datetime", "")
    if (found := _DATE_IN_TEXT.search(text)) and count_words(text) <= _MAX_DATELINE_WORDS:
        is_byline = _BYLINE.search(_tag_and_labels(element))
        if is_byline or (found[0] == text and element.tag != "a"):
            yield found[0]
