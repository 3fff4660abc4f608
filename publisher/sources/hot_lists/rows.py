"""Turns a hot list's rows into a listing; each site says where its rows are and how to read one."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from lxml import etree, html

from publisher.domain.stories import Listing, SourceItem
from publisher.domain.text import fold, one_line, shorten, title_key
from publisher.i18n import msg
from publisher.sources.contract import MAX_TITLE_LENGTH, Payload, UnexpectedFormat
from publisher.sources.dates import parse_date
from publisher.sources.html_text import tidy_text
from publisher.sources.urls import resolve_web_url

# What reaching into a reply of another shape raises.
_FORMAT_ERRORS = (
    LookupError,
    TypeError,
    AttributeError,
    ValueError,
    RecursionError,
    etree.LxmlError,
)
_USUAL_ADVICE = msg("Try again later, or give the source a fallback.")
_UNITS = {"": 1, "k": 10**3, "千": 10**3, "w": 10**4, "万": 10**4, "m": 10**6, "亿": 10**8}
_HEAT = re.compile(
    rf"(?:\D+ |\W+|热度:?)?(\d[\d,]{{0,18}}(?:\.\d+)?) ?({'|'.join(_UNITS)})\+? ?"
    r"(?:热度|阅读|播放|观看|讨论|points?|stars?(?: today| this \w+)?)?"
)
_SEARCH_OR_TOPIC = re.compile(
    r"https?://(?:s\.weibo\.com/|m\.weibo\.cn/search|(?:www\.|m\.)?baidu\.com/s\?"
    r"|(?:www\.)?toutiao\.com/trending/|so\.toutiao\.com/|search\.bilibili\.com/"
    r"|(?:www\.)?douyin\.com/(?:hot|search)/|(?:webcast[\w-]*|live)\.douyin\.com/"
    r"|tieba\.baidu\.com/hottopic/|(?:www\.)?(?:kuaishou|zhihu)\.com/search)"
)


def build_listing(
    name: str,
    payload: Payload,
    find_rows: Callable[[Payload], Iterable[Any]],
    parse_row: Callable[[Any], SourceItem | None],
    advice: str = _USUAL_ADVICE,
) -> Listing:
    """Build a hot list's listing: `find_rows` gives its rows, and `parse_row` converts each.

    `parse_row` gives None for an ad or a pinned row. Raises if most rows are unreadable or none is
    left, since a real list is never empty.
    """
    found: list[Any] = []
    with suppress(*_FORMAT_ERRORS):
        found = list(find_rows(payload))
    items: dict[str, SourceItem] = {}
    unreadable = 0
    for row in found:
        try:
            if item := parse_row(row):
                items.setdefault(item.key, item)
        except _FORMAT_ERRORS:
            unreadable += 1
    if not items or unreadable > len(items):
        raise UnexpectedFormat(_describe_bad_reply(payload, name) + " " + advice)
    return Listing(name, tuple(items.values()))


def _describe_bad_reply(payload: Payload, name: str) -> str:
    """Say, for an error message, what the site sent instead of its list."""
    if is_html(payload):
        return msg(
            "{origin} gave a login, a visitor page or a changed page instead of the list ({name}).",
            origin=payload.origin,
            name=name,
        )
    return msg(
        "{origin} gave no list ({name}): the site wants a login, or has changed its reply.",
        origin=payload.origin,
        name=name,
    )


def is_html(payload: Payload) -> bool:
    """Return whether the body starts like HTML rather than JSON."""
    return payload.body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def parse_json(payload: Payload) -> Any:
    """Parse a reply's body as JSON, allowing raw line breaks inside its strings."""
    return json.loads(payload.body, strict=False)


def parse_html(payload: Payload) -> Any:
    """Parse a reply's body as a UTF-8 web page, and return its root element."""
    return html.document_fromstring(payload.body, html.HTMLParser(encoding="utf-8"))


def build_row_item(
    title: str,
    link: str,
    *,
    heat: object = None,
    text: str | None = None,
    published: datetime | None = None,
) -> SourceItem:
    """Build an item from a hot list's row; raise `ValueError` if it lacks a title or a link."""
    title = shorten(one_line(title), MAX_TITLE_LENGTH)
    if not title or not (url := resolve_web_url(link)):
        raise ValueError("A row has a title and a link.")
    has_page = not _SEARCH_OR_TOPIC.match(url)
    text = tidy_text(text or "").strip()
    if title_key(text) == title_key(title):
        text = ""
    # The link to a search or a topic carries the row's place of the moment, so it is no key.
    return SourceItem(
        url if has_page else title, title, url, published, parse_heat(heat), text, has_page
    )


def parse_heat(raw: object) -> float | None:
    """Parse a hot list's popularity figure, or return None if the value is not one.

    Reads 1200, `586 万热度`, `剧集 378286` and `3,592 stars today`, but not `3 小时前`.
    """
    found = _HEAT.fullmatch(one_line(fold(str(raw)))[:80])
    return float(Decimal(found[1].replace(",", "")) * _UNITS[found[2]]) if found else None


def build_page_url(prefix: str, number: object) -> str:
    """Append a row's numeric id to a URL prefix; raise `ValueError` if it is not a number."""
    if not str(number).isdecimal():
        raise ValueError("A row's id is a number.")
    return f"{prefix}{number}"


def parse_row_time(raw: object, zone: ZoneInfo) -> datetime | None:
    """Parse a row's date or timestamp, which may be a string, a number or missing."""
    return parse_date(str(raw or ""), zone)
