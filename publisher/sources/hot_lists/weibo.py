"""Parses Weibo hot search, from its desktop JSON, its mobile JSON or its summary page."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit
from zoneinfo import ZoneInfo

from publisher.domain.stories import Item, Listing
from publisher.domain.text import one_line
from publisher.sources.contract import Kind, Payload
from publisher.sources.hot_lists.rows import is_page, json_of, listing, page_of, row_item

_ADVICE = "Try again later, or follow the list as a feed, such as RSSHub's /weibo/search/hot."
_BLOCKED = f"Weibo is refusing requests from this address. {_ADVICE}"


def parse_weibo(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Weibo's hot searches, from either its JSON or its HTML page."""
    if is_page(payload):
        return listing("微博热搜", payload, _page_rows, _parse_html_row, _ADVICE)
    return listing("微博热搜", payload, _json_rows, _parse_json_row, _ADVICE)


def _json_rows(payload: Payload) -> Any:
    """Return the rows of Weibo's desktop or mobile JSON reply."""
    data = json_of(payload)["data"]
    return data["realtime"] if "realtime" in data else data["cards"][0]["card_group"]


def _parse_json_row(row: Any) -> Item | None:
    """Convert a JSON row into an item, or None for an ad or a pinned row."""
    if row.get("is_ad") or "promotion" in row or "search_stick" in (row.get("pic") or ""):
        return None
    if "word" in row:
        return _search_item(row["word"], row.get("word_scheme"), row.get("num"))
    search = _query_parameter(row["scheme"], "containerid")  # itself a query, with `q` last
    return _search_item(row["desc"], search.partition("&q=")[2], row.get("desc_extr"))


def _page_rows(payload: Payload) -> Iterator[Any]:
    """Yield the rows of Weibo's summary page: a table on a desktop, and a list on a phone."""
    yield from page_of(payload).xpath(
        "//tr[td[contains(@class, 'td-02')]] | //ul[contains(@class, 'list_a')]/li"
    )


def _parse_html_row(row: Any) -> Item | None:
    """Convert an HTML row into an item, or None for an ad or a pinned row."""
    link = row.find(".//a")
    place = row.xpath("normalize-space(td[1] | a/strong)")
    if not place.isdigit() or link.get("href").startswith("javascript:"):
        return None  # A pinned row has an icon for its place, and an ad has a dot.
    if row.tag == "tr":
        title, heat = link.text_content(), link.xpath("string(../span)")
    else:
        title, heat = link.findtext("span"), link.findtext("span/em")
    return _search_item(title, _query_parameter(link.get("href"), "q"), heat)


def _query_parameter(url: str, name: str) -> str:
    return parse_qs(urlsplit(url).query)[name][0]


def _search_item(word: str, query: str | None, heat: object) -> Item:
    """Build the item for a trending phrase, linked to Weibo's search for it."""
    search = quote(one_line(query or word), safe="")
    return row_item(word, f"https://s.weibo.com/weibo?q={search}", heat=heat)


WEIBO = Kind(
    parse_weibo,
    default_url="https://weibo.com/ajax/side/hotSearch",
    headers={"Referer": "https://weibo.com/"},  # Without it the answer is 403.
    advice={403: _BLOCKED, 432: _BLOCKED},
)
