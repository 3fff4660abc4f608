import json
import pickle
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from publisher.config.sources import AGGREGATORS, HOT_LISTS
from publisher.domain.errors import TransientError
from publisher.sources.contract import Payload, UnexpectedFormat
from publisher.sources.hot_lists.rows import parse_heat
from publisher.sources.reading import SOURCE_TYPES

NOW = datetime(2026, 12, 25, tzinfo=UTC)
SECONDS = int(NOW.timestamp())
PAGE = "https://example.com/1"
SEARCH = "https://s.weibo.com/weibo?q=%23a%23"
BAIDU = "https://www.baidu.com/s?wd=a"
WEIBO_TABLE = """<table>
<tr><td class="td-01"><i class="icon-top"></i></td>
<td class="td-02"><a href="/weibo?q=x">置顶</a></td></tr>
<tr><td class="td-01 ranktop">1</td>
<td class="td-02"><a href="/weibo?q=%23a%23&Refer=top">题</a><span>剧集 7</span></td></tr>
<tr><td class="td-01">2</td><td class="td-02"><a href="javascript:void(0);">广告</a></td></tr>
</table>"""
BAIDU_ROWS = [{"word": "顶", "url": BAIDU, "isTop": True}, {"word": "题", "url": BAIDU}]
BAIDU_PAGE = json.dumps({"cards": [{"content": [{"content": BAIDU_ROWS}]}]})
JUEJIN = {"content": {"content_id": "1", "title": "题"}, "content_counter": {"hot_rank": 7}}
KR36 = {"itemId": 1, "publishTime": SECONDS * 1000}
KR36["templateMaterial"] = {"widgetTitle": "题", "statCollect": 7}
V2EX = {"title": "题", "url": PAGE, "replies": 7, "created": SECONDS}
ALGOLIA = {"objectID": "1", "title": "题", "url": None, "points": 7, "created_at_i": SECONDS}
FIREBASE = {"id": 1, "title": "题", "url": PAGE, "score": 7, "time": SECONDS}
GONE = [None, *({"id": 2, "title": "x"} | why for why in ({"dead": True}, {"type": "job"}))]
THREAD = "https://news.ycombinator.com/item?id=1"
ROW = {"title": "题", "url": PAGE}


def parse(kind, reply):
    body = reply if isinstance(reply, str) else json.dumps(reply)
    parser = pickle.loads(pickle.dumps(SOURCE_TYPES[kind].parse))  # as a parser process gets it
    return parser(Payload(body.encode(), PAGE, read_at=NOW), ZoneInfo("UTC")).items


@pytest.mark.parametrize(
    ("kind", "reply", "meant"),
    [
        ("weibo", WEIBO_TABLE, (SEARCH, 7, None, False)),
        ("baidu", f"<html><!--s-data:{BAIDU_PAGE}--></html>", (BAIDU, None, None, False)),
        ("juejin", {"data": [JUEJIN]}, ("https://juejin.cn/post/1", 7, None, True)),
        ("36kr", {"data": {"hotRankList": [KR36]}}, ("https://36kr.com/p/1", 7, NOW, True)),
        ("v2ex", [ROW | {"node": {"name": "promotions"}}, V2EX], (PAGE, 7, NOW, True)),
        ("hackernews", {"hits": [ALGOLIA]}, (THREAD, 7, NOW, True)),
        ("hackernews", [*GONE, FIREBASE], (PAGE, 7, NOW, True)),
        ("dailyhot", {"data": [ROW | {"hot": 7, "timestamp": SECONDS}]}, (PAGE, 7, NOW, True)),
        ("dailyhot", {"data": [ROW | {"url": SEARCH}]}, (SEARCH, None, None, False)),
        ("newsnow", {"items": [ROW | {"extra": {"info": "7 points"}}]}, (PAGE, 7, None, True)),
    ],
)
def test_documented_shapes_give_their_ordinary_rows(kind, reply, meant):
    (item,) = parse(kind, reply)
    assert (item.title, item.url, item.heat, item.published, item.has_page) == ("题", *meant)


@pytest.mark.parametrize("kind", [*HOT_LISTS, *AGGREGATORS])
def test_a_changed_reply_is_an_error_and_never_an_empty_list(kind):
    renamed = [{"name": "x"}]
    replies = [
        "",
        "<html>验证</html>",
        "[" * 100_000,
        None,
        [],
        [1, 2],
        {},
        {"data": None},
        renamed,
    ]
    replies += [dict.fromkeys(("data", "items", "hits"), rows) for rows in ([], renamed, "text")]
    for reply in replies:
        with pytest.raises(UnexpectedFormat, match="changed"):
            parse(kind, reply)


def test_one_odd_row_is_left_out_but_mostly_odd_rows_are_an_error():
    odd = ROW | {"url": "javascript:alert(1)"}
    assert [item.url for item in parse("v2ex", [odd, ROW])] == [PAGE]
    with pytest.raises(UnexpectedFormat):
        parse("v2ex", [odd, odd, ROW])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *[("586 万热度", 5_860_000), ("1.1亿", 110_000_000), ("剧集 378286", 378_286), (0, 0)],
        *[("3,592 stars today", 3592), ("✰ 1.2k", 1200), ("3 小时前", None), ("user42", None)],
        *[(None, None), (float("inf"), None), ("", None)],
    ],
)
def test_heat_is_a_number_or_unknown(written, meant):
    assert parse_heat(written) == meant


def test_a_stale_cache_is_an_error():
    reply = {"status": "cache", "items": [ROW]}
    assert parse("newsnow", reply | {"updatedTime": (SECONDS - 3600) * 1000})
    with pytest.raises(TransientError, match="24 hours old"):
        parse("newsnow", reply | {"updatedTime": (SECONDS - 86_400) * 1000})


@pytest.mark.parametrize(
    ("kind", "typed", "asked"),
    [
        ("dailyhot", "/", "/zhihu"),
        ("dailyhot", "/hot/zhihu?cache=false", "/hot/zhihu?cache=false"),
        ("newsnow", "", "/api/s?id=zhihu&latest=true"),
        ("newsnow", "/api/s?id=weibo", "/api/s?id=zhihu&latest=true"),
    ],
)
def test_an_aggregator_is_asked_for_the_named_list(kind, typed, asked):
    assert (
        SOURCE_TYPES[kind].address(f"http://localhost{typed}", "Zhihu")
        == f"http://localhost{asked}"
    )
