"""Weibo hot search: the list that its web page loads, the mobile one, and the summary page."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit
from zoneinfo import ZoneInfo

from publisher.domain.stories import Item, Listing
from publisher.domain.text import one_line
from publisher.sources.contract import Kind, Payload
from publisher.sources.hot_lists.rows import is_page, json_of, listing, page_of, row_item

_WAY_OUT = "Try again later, or follow the list as a feed, such as RSSHub's /weibo/search/hot."
_BLOCKED = f"Weibo is refusing requests from this address. {_WAY_OUT}"


def parse_weibo(payload: Payload, zone: ZoneInfo) -> Listing:
    if is_page(payload):
        return listing("微博热搜", payload, _page_rows, _from_page, _WAY_OUT)
    return listing("微博热搜", payload, _json_rows, _from_json, _WAY_OUT)


def _json_rows(payload: Payload) -> Any:
    data = json_of(payload)["data"]
    return data["realtime"] if "realtime" in data else data["cards"][0]["card_group"]


def _from_json(row: Any) -> Item | None:
    if row.get("is_ad") or "promotion" in row or "search_stick" in (row.get("pic") or ""):
        return None
    if "word" in row:
        return _phrase(row["word"], row.get("word_scheme"), row.get("num"))
    search = _parameter(row["scheme"], "containerid")  # itself a query, with `q` last
    return _phrase(row["desc"], search.partition("&q=")[2], row.get("desc_extr"))


def _page_rows(payload: Payload) -> Iterator[Any]:
    """A table for a desktop browser, and a list for a phone."""
    yield from page_of(payload).xpath(
        "//tr[td[contains(@class, 'td-02')]] | //ul[contains(@class, 'list_a')]/li"
    )


def _from_page(row: Any) -> Item | None:
    link = row.find(".//a")
    place = row.xpath("normalize-space(td[1] | a/strong)")
    if not place.isdigit() or link.get("href").startswith("javascript:"):
        return None  # A pinned row has an icon for its place, and an ad has a dot.
    if row.tag == "tr":
        title, heat = link.text_content(), link.xpath("string(../span)")
    else:
        title, heat = link.findtext("span"), link.findtext("span/em")
    return _phrase(title, _parameter(link.get("href"), "q"), heat)


def _parameter(url: str, name: str) -> str:
    return parse_qs(urlsplit(url).query)[name][0]


def _phrase(word: str, query: str | None, heat: object) -> Item:
    search = quote(one_line(query or word), safe="")
    return row_item(word, f"https://s.weibo.com/weibo?q={search}", heat=heat)


WEIBO = Kind(
    parse_weibo,
    default_url="https://weibo.com/ajax/side/hotSearch",
    headers={"Referer": "https://weibo.com/"},  # Without it the answer is 403.
    advice={403: _BLOCKED, 432: _BLOCKED},
)
