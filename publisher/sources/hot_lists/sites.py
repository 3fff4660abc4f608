"""Parses each site's own hot list: Weibo, Zhihu, Baidu, Hacker News, GitHub and the rest."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit
from zoneinfo import ZoneInfo

from publisher.domain.stories import Listing, SourceItem
from publisher.domain.text import one_line
from publisher.i18n import msg
from publisher.sources.contract import Payload, SourceType
from publisher.sources.hot_lists.rows import (
    build_listing,
    build_page_url,
    build_row_item,
    is_html,
    parse_html,
    parse_json,
    parse_row_time,
)
from publisher.sources.html_text import html_to_text
from publisher.sources.urls import resolve_web_url

_WEIBO_ADVICE = msg(
    "Try again later, or follow the list as a feed, such as RSSHub's /weibo/search/hot."
)
_WEIBO_BLOCKED = msg("Weibo is refusing requests from this address.") + " " + _WEIBO_ADVICE


def parse_weibo(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Weibo's hot searches, from either its JSON or its HTML page."""
    if is_html(payload):
        return build_listing(
            "微博热搜", payload, _weibo_page_rows, _parse_weibo_html_row, _WEIBO_ADVICE
        )
    return build_listing(
        "微博热搜", payload, _weibo_json_rows, _parse_weibo_json_row, _WEIBO_ADVICE
    )


def _weibo_json_rows(payload: Payload) -> Any:
    """Return the rows of Weibo's desktop or mobile JSON reply."""
    data = parse_json(payload)["data"]
    return data["realtime"] if "realtime" in data else data["cards"][0]["card_group"]


def _parse_weibo_json_row(row: Any) -> SourceItem | None:
    """Convert a JSON row into an item, or None for an ad or a pinned row."""
    if row.get("is_ad") or "promotion" in row or "search_stick" in (row.get("pic") or ""):
        return None
    if "word" in row:
        return _weibo_search_item(row["word"], row.get("word_scheme"), row.get("num"))
    search = _query_parameter(row["scheme"], "containerid")  # itself a query, with `q` last
    return _weibo_search_item(row["desc"], search.partition("&q=")[2], row.get("desc_extr"))


def _weibo_page_rows(payload: Payload) -> Iterator[Any]:
    """Yield the rows of Weibo's summary page: a table on a desktop, and a list on a phone."""
    yield from parse_html(payload).xpath(
        "//tr[td[contains(@class, 'td-02')]] | //ul[contains(@class, 'list_a')]/li"
    )


def _parse_weibo_html_row(row: Any) -> SourceItem | None:
    """Convert an HTML row into an item, or None for an ad or a pinned row."""
    link = row.find(".//a")
    place = row.xpath("normalize-space(td[1] | a/strong)")
    if not place.isdigit() or link.get("href").startswith("javascript:"):
        return None  # A pinned row has an icon for its place, and an ad has a dot.
    if row.tag == "tr":
        title, heat = link.text_content(), link.xpath("string(../span)")
    else:
        title, heat = link.findtext("span"), link.findtext("span/em")
    return _weibo_search_item(title, _query_parameter(link.get("href"), "q"), heat)


def _query_parameter(url: str, name: str) -> str:
    """Return the value of one parameter in a URL's query."""
    return parse_qs(urlsplit(url).query)[name][0]


def _weibo_search_item(word: str, query: str | None, heat: object) -> SourceItem:
    """Build the item for a trending phrase, linked to Weibo's search for it."""
    search = quote(one_line(query or word), safe="")
    return build_row_item(word, f"https://s.weibo.com/weibo?q={search}", heat=heat)


WEIBO = SourceType(
    parse_weibo,
    default_url="https://weibo.com/ajax/side/hotSearch",
    headers={"Referer": "https://weibo.com/"},  # Without it the answer is 403.
    advice={403: _WEIBO_BLOCKED, 432: _WEIBO_BLOCKED},
)


def parse_zhihu(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Zhihu's hot list, in either of its JSON layouts, leaving out adverts."""

    def parse_row(row: Any) -> SourceItem | None:
        if "advert" in row.get("type", ""):
            return None
        target = row["target"]
        if "title_area" in target:
            return build_row_item(
                target["title_area"]["text"],
                target["link"]["url"],
                heat=(target.get("metrics_area") or {}).get("text"),
                text=(target.get("excerpt_area") or {}).get("text"),
            )
        is_article = target.get("type") == "article"
        site = "https://zhuanlan.zhihu.com/p/" if is_article else "https://www.zhihu.com/question/"
        return build_row_item(
            target["title"],
            build_page_url(site, target["id"]),
            heat=row.get("detail_text"),
            text=target.get("excerpt"),
            published=parse_row_time(target.get("created"), zone),
        )

    return build_listing("知乎热榜", payload, lambda reply: parse_json(reply)["data"], parse_row)


def parse_baidu(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Baidu's hot searches, leaving out pinned rows."""

    def parse_row(row: Any) -> SourceItem | None:
        if row.get("isTop"):
            return None
        link = row.get("rawUrl") or row["url"]
        return build_row_item(row["word"], link, heat=row.get("hotScore"), text=row.get("desc"))

    return build_listing("百度热搜", payload, _baidu_rows, parse_row)


def _baidu_rows(payload: Payload) -> Any:
    """Return the rows of Baidu's list, from its JSON reply or the JSON embedded in its page."""
    if is_html(payload):
        reply = json.loads(payload.body.split(b"<!--s-data:")[1].partition(b"-->")[0])
    else:
        reply = parse_json(payload)
    rows = reply.get("data", reply)["cards"][0]["content"]
    return rows[0].get("content", rows)


def parse_toutiao(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Toutiao's hot list."""

    def parse_row(row: Any) -> SourceItem:
        return build_row_item(row["Title"], row["Url"], heat=row.get("HotValue"))

    return build_listing("头条热榜", payload, lambda reply: parse_json(reply)["data"], parse_row)


def parse_36kr(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse 36Kr's hot list."""

    def parse_row(row: Any) -> SourceItem:
        card = row["templateMaterial"]
        return build_row_item(
            card["widgetTitle"],
            build_page_url("https://36kr.com/p/", row["itemId"]),
            heat=card.get("statCollect"),
            published=parse_row_time(row.get("publishTime") or card.get("publishTime"), zone),
        )

    return build_listing(
        "36氪热榜", payload, lambda reply: parse_json(reply)["data"]["hotRankList"], parse_row
    )


def _36kr_request_body(now: datetime) -> object:
    """Return the JSON body to POST for 36Kr's hot list."""
    site = {"siteId": 1, "platformId": 2}
    return {"partner_id": "wap", "param": site, "timestamp": int(now.timestamp() * 1000)}


ZHIHU = SourceType(
    parse_zhihu,
    default_url="https://api.zhihu.com/topstory/hot-lists/total?limit=50",
    advice={
        401: msg("Zhihu wants a login at this address. Give the source a cookie or a fallback.")
    },
)
BAIDU = SourceType(
    parse_baidu,
    default_url="https://top.baidu.com/api/board?platform=pc&tab=realtime",
    headers={"Referer": "https://top.baidu.com/"},
)
TOUTIAO = SourceType(
    parse_toutiao, default_url="https://www.toutiao.com/hot-event/hot-board/?origin=toutiao_pc"
)
KR36 = SourceType(
    parse_36kr,
    default_url="https://gateway.36kr.com/api/mis/nav/home/nav/rank/hot",
    post=_36kr_request_body,
)


def parse_juejin(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Juejin's ranking of articles."""

    def parse_row(row: Any) -> SourceItem:
        link = build_page_url("https://juejin.cn/post/", row["content"]["content_id"])
        return build_row_item(
            row["content"]["title"], link, heat=row["content_counter"].get("hot_rank")
        )

    return build_listing("掘金热榜", payload, lambda reply: parse_json(reply)["data"], parse_row)


def parse_v2ex(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse V2EX's hot topics, leaving out deleted ones and promotions."""

    def parse_row(row: Any) -> SourceItem | None:
        if row.get("deleted") or (row.get("node") or {}).get("name") == "promotions":
            return None
        return build_row_item(
            row["title"],
            row["url"],
            heat=row.get("replies"),
            text=row.get("content"),
            published=parse_row_time(row.get("created"), zone),
        )

    return build_listing("V2EX", payload, parse_json, parse_row)


def parse_hackernews(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Hacker News stories, leaving out jobs and dead or deleted ones.

    Reads Algolia's `hits`, or an array of Firebase items, which have other names for each field.
    """

    def find_rows(payload: Payload) -> Any:
        reply = parse_json(payload)
        return reply if isinstance(reply, list) else reply["hits"]

    def parse_row(row: Any) -> SourceItem | None:
        if row is None or row.get("dead") or row.get("deleted"):
            return None
        if "job" in (row.get("type"), *row.get("_tags", ())):
            return None
        number = row.get("objectID") or row["id"]
        thread = build_page_url("https://news.ycombinator.com/item?id=", number)
        return build_row_item(
            row["title"],
            resolve_web_url(row.get("url") or "") or thread,
            heat=row.get("points", row.get("score")),
            text=html_to_text(row.get("story_text") or row.get("text") or ""),
            published=parse_row_time(row.get("created_at_i") or row.get("time"), zone),
        )

    return build_listing("Hacker News", payload, find_rows, parse_row)


def parse_github(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse the GitHub Trending page, with the stars gained as each repository's heat."""

    def find_rows(payload: Payload) -> Any:
        return parse_html(payload).xpath("//article[contains(@class, 'Box-row')]")

    def parse_row(row: Any) -> SourceItem:
        repository = row.find(".//h2/a").get("href").strip("/")
        gained = "(.//span[contains(., 'star') and (contains(., 'today') or contains(., 'this'))])"
        return build_row_item(
            repository,
            f"https://github.com/{repository}",
            heat=row.xpath(f"string({gained}[last()])"),
            text=row.xpath("normalize-space(p)"),
        )

    return build_listing("GitHub Trending", payload, find_rows, parse_row)


JUEJIN = SourceType(
    parse_juejin,
    default_url="https://api.juejin.cn/content_api/v1/content/article_rank?category_id=1&type=hot",
)
V2EX = SourceType(parse_v2ex, default_url="https://www.v2ex.com/api/topics/hot.json")
HACKERNEWS = SourceType(
    parse_hackernews,
    default_url="https://hn.algolia.com/api/v1/search?tags=front_page&hitsPerPage=50",
)
GITHUB = SourceType(parse_github, default_url="https://github.com/trending?since=daily")
