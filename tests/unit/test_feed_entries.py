import json
from zoneinfo import ZoneInfo

import pytest

from publisher.sources.contract import Payload, UnexpectedFormat
from publisher.sources.feed import parse_feed

VERSION = {"version": "https://jsonfeed.org/version/1.1"}


def parse(text, encoding="utf-8"):
    payload = Payload(text.encode(encoding), "https://example.com/a/f", f"x/y; charset={encoding}")
    return parse_feed(payload, ZoneInfo("Asia/Shanghai")).items


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_json_feed_loses_no_entry_to_missing_fields(encoding):
    entries = [
        {"id": 1, "content_text": "短文", "url": "../1", "date_modified": "2026-12-25T08:00"},
        {"id": "https://example.com/2", "title": "题", "content_html": "<p>a</p><p>b</p>"},
    ]
    one, two = parse(json.dumps(VERSION | {"items": entries}, ensure_ascii=False), encoding)
    assert (one.key, one.title, one.url) == ("1", "短文", "https://example.com/1")
    assert one.published.isoformat() == "2026-12-25T08:00:00+08:00"
    assert (two.title, two.url, two.text) == ("题", "https://example.com/2", "a\n\nb")


@pytest.mark.parametrize("text", ['{"items": []}', '{"version"', json.dumps(VERSION), "[]"])
def test_other_json_is_not_an_empty_feed(text):
    with pytest.raises(UnexpectedFormat):
        parse(text)


@pytest.mark.parametrize(
    ("entry", "titles"),
    [
        ('<description>&lt;img alt="图" src="a.png"&gt;</description>', ["图"]),
        ('<enclosure url="https://example.com/a.mp3"/>', ["https://example.com/a.mp3"]),
        ("<pubDate>2026-12-25</pubDate>", ["(untitled)"]),
        ("<title/><link/>", []),
    ],
)
def test_an_entry_with_anything_in_it_is_kept(entry, titles):
    items = parse(f'<rss version="2.0"><channel><item>{entry}</item></channel></rss>')
    assert [item.title for item in items] == titles


def test_an_authors_job_title_is_not_the_entrys_title():
    entry = "<title>News</title><author><name>A</name><title>Engineer</title></author>"
    (item,) = parse(f'<rss version="2.0"><channel><item>{entry}</item></channel></rss>')
    assert item.title == "News"
