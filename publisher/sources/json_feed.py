"""Parses JSON Feed 1.0 and 1.1."""

import json
from typing import Any
from zoneinfo import ZoneInfo

from publisher.domain.stories import Item, Listing
from publisher.sources.charsets import decode_payload
from publisher.sources.contract import Payload, WrongShape
from publisher.sources.dates import read_date
from publisher.sources.entries import distinct, entry_item, feed_name
from publisher.sources.markup import picture_label, text_of_html, tidy_text, unescape_entities
from publisher.sources.urls import web_link


def is_json(body: bytes) -> bool:
    """Return whether the bytes start like a JSON object or array."""
    # Past white space, a byte order mark, and the zeros of UTF-16.
    return body[:1000].lstrip(b" \t\r\n\0\xef\xbb\xbf\xfe\xff").startswith((b"{", b"["))


def parse_json_feed(payload: Payload, zone: ZoneInfo) -> Listing:
    feed = _load_feed(payload)
    homes = (payload.origin, _string_field(feed, "feed_url"), _string_field(feed, "home_page_url"))
    base = next(filter(None, map(web_link, homes)), "")
    entries = [entry for entry in feed["items"] if isinstance(entry, dict)]
    items = tuple(distinct(_parse_entry(entry, base, zone) for entry in entries))
    if feed["items"] and not items:
        raise WrongShape(f"{payload.origin} lists nothing that is a JSON Feed item. Check it.")
    return Listing(feed_name(_string_field(feed, "title"), base, payload), items)


def _load_feed(payload: Payload) -> Any:
    """Decode the payload's JSON, and raise unless it is a JSON Feed."""
    try:
        feed = json.loads(decode_payload(payload), strict=False)
    except (ValueError, RecursionError):
        raise WrongShape(f"{payload.origin} is damaged or cut-off JSON. Try again later.") from None
    is_feed = isinstance(feed, dict) and isinstance(feed.get("items"), list)
    if not is_feed or "jsonfeed.org" not in _string_field(feed, "version"):
        raise WrongShape(
            f"{payload.origin} is not an RSS or Atom feed, nor a JSON Feed. "
            "Check the address; if it is a hot list, set the source's type."
        )
    return feed


def _parse_entry(entry: dict[str, Any], base: str, zone: ZoneInfo) -> Item | None:
    """Convert a JSON Feed entry into an item, or None if it is blank."""
    key, markup = _string_field(entry, "id"), _string_field(entry, "content_html")
    links = (web_link(_string_field(entry, name), base) for name in ("url", "external_url"))
    url = next(filter(None, links), None) or web_link(key)
    plain = (tidy_text(_string_field(entry, name)) for name in ("content_text", "summary"))
    text = max(text_of_html(markup), *plain, key=len)
    dates = (
        read_date(_string_field(entry, name), zone) for name in ("date_published", "date_modified")
    )
    title = unescape_entities(_string_field(entry, "title"))
    label = "" if text else picture_label(markup)
    return entry_item(key, title, url, next(filter(None, dates), None), text, label)


def _string_field(holder: dict[str, Any], name: str) -> str:
    """Return a field as a string, or "" if it is missing or neither text nor a number."""
    value = holder.get(name)
    return str(value) if isinstance(value, str | int | float) else ""
