"""`sources test` on real replies, against a second reading of their bytes with none of our code."""

import json
import re
from urllib.parse import unquote_plus
from zoneinfo import ZoneInfo

import pytest

from publisher.sources.contract import Payload, UnexpectedFormat
from publisher.sources.reading import SOURCE_TYPES
from tests.support.source_command import list_source_items

SEARCH = "https://s.weibo.com/weibo?q="


def weibo_ajax(raw):
    for row in json.loads(raw)["data"]["realtime"]:
        if "realpos" in row:
            yield row["word"], SEARCH + row["word_scheme"], row["num"], None


def weibo_mobile(raw):
    for row in json.loads(raw)["data"]["cards"][0]["card_group"]:
        if re.search(r"search_\d+\.png", row["pic"]):
            query = re.search(r"%26q%3D(.*?)&", row["scheme"])[1]
            yield row["desc"], SEARCH + query, int(str(row["desc_extr"]).split()[-1]), None


def weibo_page(raw):
    row = r'q=([^&"]+)[^>]*>\s*<strong[^>]*>\d+</strong>\s*<span>(.*?)<em>\D*(\d+)'
    for query, title, heat in re.findall(row, raw):
        yield title, SEARCH + query, int(heat), None


def zhihu_web(raw):
    for target in (row["target"] for row in json.loads(raw)["data"]):
        heat = int(target["metrics_area"]["text"].replace(" 万热度", "0000"))
        yield target["title_area"]["text"], target["link"]["url"], heat, None


def zhihu_api(raw):
    for row in json.loads(raw)["data"]:
        url = "https://www.zhihu.com/question/" + row["card_id"].removeprefix("Q_")
        heat = int(row["detail_text"].replace(" 万热度", "0000"))
        yield row["target"]["title"], url, heat, row["target"]["created"]


def baidu(raw):
    for row in json.loads(raw)["data"]["cards"][0]["content"]:
        yield row["query"], row["url"].partition("&")[0], int(row["hotScore"]), None


def toutiao(raw):
    for row in json.loads(raw)["data"]:
        yield row["Title"], row["Url"], int(row["HotValue"]), None


def hackernews(raw):
    for row in json.loads(raw):
        url = row.get("url", f"https://news.ycombinator.com/item?id={row['id']}")
        yield row["title"], url, row["score"], row["time"]


def github(raw):
    for name, stars in re.findall(r'(?s)href="/([^"]+)/stargazers".*?([\d,]+) stars? today', raw):
        yield name, f"https://github.com/{name}", int(stars.replace(",", "")), None


def parse(kind, path):
    return SOURCE_TYPES[kind].parse(Payload(path.read_bytes(), str(path)), ZoneInfo("UTC")).items


@pytest.mark.parametrize(
    ("kind", "name", "reading", "count", "has_page"),
    [
        ("weibo", "excerpts/weibo_ajax_hotSearch_with_ads_2026-10.json", weibo_ajax, 5, False),
        ("weibo", "weibo_mobile_getIndex_2025-09-10.json", weibo_mobile, 50, False),
        ("weibo", "weibo_top_summary_2021-09-03.html", weibo_page, 50, False),
        ("zhihu", "zhihu_hot_lists_total_2025-05-06.json", zhihu_web, 30, True),
        ("zhihu", "excerpts/zhihu_api_hot_lists_2026-10-24.json", zhihu_api, 2, True),
        ("baidu", "baidu_api_board_2026-03-16.json", baidu, 50, False),
        ("toutiao", "excerpts/toutiao_hot_board_2026-10-24.json", toutiao, 3, False),
        ("hackernews", "hn_firebase_items_2019-11.json", hackernews, 200, True),
        ("github", "github_trending_2026-06_excerpt.html", github, 16, True),
    ],
)
def test_every_ordinary_row_has_its_title_link_heat_and_time(
    real_data, home, kind, name, reading, count, has_page
):
    path = real_data / "hotlists" / name
    items = list_source_items(home, str(path), "--type", kind)
    assert [
        (
            item.title,
            unquote_plus(item.url),
            item.heat,
            item.published and item.published.timestamp(),
        )
        for item in items
    ] == [
        (" ".join(title.split()), unquote_plus(url), heat, time)
        for title, url, heat, time in reading(path.read_text("utf-8"))
    ]
    assert len(items) == count
    assert {item.has_page for item in parse(kind, path)} == {has_page}


def test_weibos_visitor_wall_is_an_error(real_data, home):
    wall = real_data / "hotlists" / "weibo_visitor_wall_2026-08-22.html"
    with pytest.raises(UnexpectedFormat, match="visitor page"):
        list_source_items(home, str(wall), "--type", "weibo")
