"""Parses the hot lists of Zhihu, Baidu, Toutiao and 36Kr."""

import json
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from publisher.domain.stories import Item, Listing
from publisher.sources.contract import Kind, Payload
from publisher.sources.hot_lists.rows import (
    is_page,
    json_of,
    listing,
    page_link,
    read_time,
    row_item,
)


def parse_zhihu(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Zhihu's hot list, in either of its JSON layouts, leaving out adverts."""

    def parse_row(row: Any) -> Item | None:
        if "advert" in row.get("type", ""):
            return None
        target = row["target"]
        if "title_area" in target:
            return row_item(
                target["title_area"]["text"],
                target["link"]["url"],
                heat=(target.get("metrics_area") or {}).get("text"),
                text=(target.get("excerpt_area") or {}).get("text"),
            )
        is_article = target.get("type") == "article"
        site = "https://zhuanlan.zhihu.com/p/" if is_article else "https://www.zhihu.com/question/"
        return row_item(
            target["title"],
            page_link(site, target["id"]),
            heat=row.get("detail_text"),
            text=target.get("excerpt"),
            published=read_time(target.get("created"), zone),
        )

    return listing("知乎热榜", payload, lambda reply: json_of(reply)["data"], parse_row)


def parse_baidu(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Baidu's hot searches, leaving out pinned rows."""

    def parse_row(row: Any) -> Item | None:
        if row.get("isTop"):
            return None
        link = row.get("rawUrl") or row["url"]
        return row_item(row["word"], link, heat=row.get("hotScore"), text=row.get("desc"))

    return listing("百度热搜", payload, _baidu_rows, parse_row)


def _baidu_rows(payload: Payload) -> Any:
    """Return the rows of Baidu's list, from its JSON reply or the JSON embedded in its page."""
    if is_page(payload):
        reply = json.loads(payload.body.split(b"<!--s-data:")[1].partition(b"-->")[0])
    else:
        reply = json_of(payload)
    rows = reply.get("data", reply)["cards"][0]["content"]
    return rows[0].get("content", rows)


def parse_toutiao(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Toutiao's hot list."""

    def parse_row(row: Any) -> Item:
        return row_item(row["Title"], row["Url"], heat=row.get("HotValue"))

    return listing("头条热榜", payload, lambda reply: json_of(reply)["data"], parse_row)


def parse_36kr(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse 36Kr's hot list."""

    def parse_row(row: Any) -> Item:
        card = row["templateMaterial"]
        return row_item(
            card["widgetTitle"],
            page_link("https://36kr.com/p/", row["itemId"]),
            heat=card.get("statCollect"),
            published=read_time(row.get("publishTime") or card.get("publishTime"), zone),
        )

    return listing(
        "36氪热榜", payload, lambda reply: json_of(reply)["data"]["hotRankList"], parse_row
    )


def _36kr_request_body(now: datetime) -> object:
    """Return the JSON body to POST for 36Kr's hot list."""
    site = {"siteId": 1, "platformId": 2}
    return {"partner_id": "wap", "param": site, "timestamp": int(now.timestamp() * 1000)}


ZHIHU = Kind(
    parse_zhihu,
    default_url="https://api.zhihu.com/topstory/hot-lists/total?limit=50",
    advice={401: "Zhihu wants a login at this address. Give the source a cookie or a fallback."},
)
BAIDU = Kind(
    parse_baidu,
    default_url="https://top.baidu.com/api/board?platform=pc&tab=realtime",
    headers={"Referer": "https://top.baidu.com/"},
)
TOUTIAO = Kind(
    parse_toutiao, default_url="https://www.toutiao.com/hot-event/hot-board/?origin=toutiao_pc"
)
KR36 = Kind(
    parse_36kr,
    default_url="https://gateway.36kr.com/api/mis/nav/home/nav/rank/hot",
    post=_36kr_request_body,
)
