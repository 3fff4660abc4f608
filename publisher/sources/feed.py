"""RSS and Atom."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from xml.sax import SAXException
from zoneinfo import ZoneInfo

import feedparser

from publisher.domain.stories import Item, Listing
from publisher.domain.text import one_line, shorten
from publisher.sources.contract import Kind, Payload, WrongShape
from publisher.sources.dates import read_date
from publisher.sources.markup import line_of_html, text_of_html, tidy_text
from publisher.sources.urls import short_hash, web_link

_LONGEST_TITLE = 500
_LONGEST_MADE_UP_TITLE = 80
_WEB_PAGE = re.compile(rb"<(?:!doctype\s+html|html|head|body|script)[\s>]", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w+;")
_CHARACTER_NUMBER = re.compile(rb"&#(?:[xX]([0-9a-fA-F]{4,16})|([0-9]{5,16}));")


def parse_feed(payload: Payload, zone: ZoneInfo) -> Listing:
    parsed = _parse_xml(payload)
    base = web_link(payload.origin) or _own_address(parsed.feed)
    is_atom = parsed.version.startswith("atom")
    items = [_item(entry, base, zone, is_atom) for entry in parsed.entries]
    name = _title(parsed.feed, is_atom) or urlsplit(base).hostname or Path(payload.origin).stem
    return Listing(name, tuple(_with_distinct_keys([item for item in items if item.title])))


def _parse_xml(payload: Payload) -> Any:
    body = _CHARACTER_NUMBER.sub(_without_surrogate, payload.body.lstrip())
    try:
        parsed = feedparser.parse(
            BytesIO(body),  # Bare bytes would be tried as the name of a file.
            response_headers={"content-type": payload.content_type or "application/xml"},
            sanitize_html=False,
            resolve_relative_uris=False,
        )
    except (ValueError, LookupError, OverflowError, AssertionError) as error:
        # Its lenient parser lets these out on badly damaged markup.
        raise WrongShape(f"{payload.origin} is too damaged to read as a feed: {error}.") from None
    if why := _why_no_feed(parsed, body):
        raise WrongShape(f"{payload.origin} {why}")
    parsed.setdefault("version", "")
    return parsed


def _without_surrogate(number: re.Match[bytes]) -> bytes:
    """Some sites write an emoji as two UTF-16 halves, on which feedparser drops the whole feed."""
    code = int(number[1], 16) if number[1] else int(number[2])
    return b"" if 0xD800 <= code <= 0xDFFF or code > 0x10FFFF else number[0]


def _why_no_feed(parsed: Any, body: bytes) -> str | None:
    if parsed.get("version") and parsed.entries:
        return None
    if not body:
        return "is empty. Check that it is the address of an RSS or Atom feed."
    if _WEB_PAGE.search(body[:2000]):
        return (
            "is a web page, not a feed. Use the address behind the site's RSS link; "
            "if this is that address, the site is showing a login or a robot check."
        )
    if not parsed.get("version"):
        return "is not an RSS or Atom feed. Check the address, and the source's type."
    if isinstance(parsed.get("bozo_exception"), SAXException):
        return "is a damaged or cut-off feed with no readable entry. Try again later."
    return None


def _own_address(feed: Any) -> str:
    """Where a saved feed says that it lives, as the base of its relative links."""
    links = sorted(feed.get("links", []), key=lambda link: link.get("rel") != "self")
    own = [link.get("href", "") for link in links if link.get("rel") in ("self", "alternate")]
    return next(filter(None, map(web_link, [*own, feed.get("id", "")])), "")


def _item(entry: Any, base: str, zone: ZoneInfo, is_atom: bool) -> Item:
    url = _link(entry, base)
    bodies = [*entry.get("content", []), entry.get("summary_detail")]
    text = max((_text(body) for body in bodies if body), key=len, default="")
    title = _title(entry, is_atom) or shorten(one_line(text), _LONGEST_MADE_UP_TITLE) or url or ""
    # Its own `get` answers for "updated" with "published", and warns.
    written = (dict.get(entry, name) for name in ("published", "updated", "created"))
    published = next(filter(None, (read_date(raw, zone) for raw in written if raw)), None)
    key = one_line(entry.get("id") or "") or url or short_hash(title + text)
    return Item(key, title, url, published, text=text)


def _link(entry: Any, base: str) -> str | None:
    for link in entry.get("links", []):
        is_page = link.get("rel") == "alternate" and link.get("href") == entry.get("link")
        if is_page and (url := web_link(link.get("href", ""), base)):
            return url
    # What is left may be an id, which is a link only when it is a whole address.
    return web_link(entry.get("link") or "")


def _title(holder: Any, is_atom: bool) -> str:
    detail = holder.get("title_detail") or {}
    title: str = detail.get("value", "")
    if "html" in detail.get("type", ""):
        title = line_of_html(title)
    elif not is_atom:  # RSS does not say whether a title is escaped once or twice.
        title = _ENTITY.sub(lambda entity: html.unescape(entity[0]), title)
    return shorten(one_line(title), _LONGEST_TITLE)


def _text(body: Any) -> str:
    media_type = body.get("type", "")
    if "html" in media_type:
        return text_of_html(body["value"])
    return tidy_text(body["value"]) if media_type.startswith("text") else ""


def _with_distinct_keys(items: list[Item]) -> Iterator[Item]:
    """Some feeds give several entries one id or one link."""
    uses = Counter(item.key for item in items)
    seen: Counter[str] = Counter()
    for item in items:
        key = item.key
        if uses[key] > 1:
            key += " " + short_hash(f"{item.url} {item.title}")
        seen[key] += 1
        yield replace(item, key=key if seen[key] == 1 else f"{key} {seen[key]}")


FEED = Kind(
    parse_feed,
    headers={"Accept": "application/atom+xml, application/rss+xml, text/xml;q=0.9, */*;q=0.5"},
)
