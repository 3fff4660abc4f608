"""Weibo hot search, from the list that its own web page loads."""

import json
from contextlib import suppress
from math import isfinite
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from publisher.domain.stories import Item, Listing
from publisher.domain.text import one_line
from publisher.sources.contract import Kind, Payload, WrongShape

_WAY_OUT = "Try again later, or follow the list as a feed, such as RSSHub's /weibo/search/hot."
_BLOCKED = f"Weibo is refusing requests from this address. {_WAY_OUT}"


def parse_weibo(payload: Payload, zone: ZoneInfo) -> Listing:
    items: dict[str, Item] = {}
    for row in _ordinary_rows(payload):
        word = one_line(row["word"])
        query = quote(one_line(str(row.get("word_scheme") or word)), safe="")
        url = f"https://s.weibo.com/weibo?q={query}"
        items.setdefault(word, Item(word, word, url, heat=_heat(row.get("num")), has_page=False))
    return Listing("微博热搜", tuple(items.values()))


def _ordinary_rows(payload: Payload) -> list[dict[str, Any]]:
    """Pinned rows are listed apart, under `hotgovs`; ads are mixed in."""
    try:
        reply = json.loads(payload.body, strict=False)
    except (ValueError, RecursionError):
        is_page = payload.body.lstrip().startswith(b"<")
        sent = "a login or visitor page" if is_page else "something other than JSON"
        raise WrongShape(
            f"{payload.origin} gave {sent} instead of Weibo's hot search list. {_WAY_OUT}"
        ) from None
    with suppress(KeyError, TypeError, AttributeError):
        rows = [row for row in reply["data"]["realtime"] if not row.get("is_ad")]
        # The real list is never empty.
        if rows := [row for row in rows if one_line(row["word"])]:
            return rows
    raise WrongShape(
        f"{payload.origin} gave no hot search phrases under data.realtime: "
        f"Weibo wants a login, or has changed its reply. {_WAY_OUT}"
    )


def _heat(number: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if isfinite(heat := float(number)):
            return heat
    return None


WEIBO = Kind(
    parse_weibo,
    default_url="https://weibo.com/ajax/side/hotSearch",
    headers={"Referer": "https://weibo.com/"},  # Without it the answer is 403.
    advice={403: _BLOCKED, 432: _BLOCKED},
)
