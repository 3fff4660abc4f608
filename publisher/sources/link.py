"""Parses an address that the editor pasted, which may be a feed or a single article."""

from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from publisher.domain.stories import Item, Listing
from publisher.domain.text import one_line, shorten
from publisher.sources.contract import Kind, Payload, WrongShape
from publisher.sources.feed import parse_feed
from publisher.sources.pages import article_in
from publisher.sources.urls import web_link


def parse_link(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse the payload as a feed, or else as a web page that becomes a listing of one item."""
    try:
        return parse_feed(payload, zone)
    except WrongShape:
        is_page = "html" in payload.content_type or b"<html" in payload.body[:4096].lower()
        if not is_page and not payload.content_type.startswith("text/plain"):
            raise
    page, url = article_in(payload, zone), web_link(payload.origin)
    title = page.title or shorten(one_line(page.text), 80)
    site = (urlsplit(url).hostname or "").removeprefix("www.") if url else title
    return Listing(site, (Item("link", title, url, page.published, text=page.text),))


LINK = Kind(parse_link)
