"""Parses the hot lists of Juejin, V2EX, Hacker News and GitHub Trending."""

from typing import Any
from zoneinfo import ZoneInfo

from publisher.domain.stories import Item, Listing
from publisher.sources.contract import Kind, Payload
from publisher.sources.hot_lists.rows import (
    json_of,
    listing,
    page_link,
    page_of,
    read_time,
    row_item,
)
from publisher.sources.markup import text_of_html
from publisher.sources.urls import web_link


def parse_juejin(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Juejin's ranking of articles."""

    def parse_row(row: Any) -> Item:
        link = page_link("https://juejin.cn/post/", row["content"]["content_id"])
        return row_item(row["content"]["title"], link, heat=row["content_counter"].get("hot_rank"))

    return listing("掘金热榜", payload, lambda reply: json_of(reply)["data"], parse_row)


def parse_v2ex(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse V2EX's hot topics, leaving out deleted ones and promotions."""

    def parse_row(row: Any) -> Item | None:
        if row.get("deleted") or (row.get("node") or {}).get("name") == "promotions":
            return None
        return row_item(
            row["title"],
            row["url"],
            heat=row.get("replies"),
            text=row.get("content"),
            published=read_time(row.get("created"), zone),
        )

    return listing("V2EX", payload, json_of, parse_row)


def parse_hackernews(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse Hacker News stories, leaving out jobs and dead or deleted ones.

    Reads Algolia's `hits`, or an array of Firebase items, which have other names for each field.
    """

    def find_rows(payload: Payload) -> Any:
        reply = json_of(payload)
        return reply if isinstance(reply, list) else reply["hits"]

    def parse_row(row: Any) -> Item | None:
        if row is None or row.get("dead") or row.get("deleted"):
            return None
        if "job" in (row.get("type"), *row.get("_tags", ())):
            return None
        number = row.get("objectID") or row["id"]
        thread = page_link("https://news.ycombinator.com/item?id=", number)
        return row_item(
            row["title"],
            web_link(row.get("url") or "") or thread,
            heat=row.get("points", row.get("score")),
            text=text_of_html(row.get("story_text") or row.get("text") or ""),
            published=read_time(row.get("created_at_i") or row.get("time"), zone),
        )

    return listing("Hacker News", payload, find_rows, parse_row)


def parse_github(payload: Payload, zone: ZoneInfo) -> Listing:
    """Parse the GitHub Trending page, with the stars gained as each repository's heat."""

    def find_rows(payload: Payload) -> Any:
        return page_of(payload).xpath("//article[contains(@class, 'Box-row')]")

    def parse_row(row: Any) -> Item:
        repository = row.find(".//h2/a").get("href").strip("/")
        gained = "(.//span[contains(., 'star') and (contains(., 'today') or contains(., 'this'))])"
        return row_item(
            repository,
            f"https://github.com/{repository}",
            heat=row.xpath(f"string({gained}[last()])"),
            text=row.xpath("normalize-space(p)"),
        )

    return listing("GitHub Trending", payload, find_rows, parse_row)


JUEJIN = Kind(
    parse_juejin,
    default_url="https://api.juejin.cn/content_api/v1/content/article_rank?category_id=1&type=hot",
)
V2EX = Kind(parse_v2ex, default_url="https://www.v2ex.com/api/topics/hot.json")
HACKERNEWS = Kind(
    parse_hackernews,
    default_url="https://hn.algolia.com/api/v1/search?tags=front_page&hitsPerPage=50",
)
GITHUB = Kind(parse_github, default_url="https://github.com/trending?since=daily")
