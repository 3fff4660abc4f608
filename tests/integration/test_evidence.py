import json
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from publisher.config.settings import SearchSettings
from publisher.domain.errors import CredentialsError, PermanentError
from publisher.domain.text import tokenize
from publisher.net.http import Http
from publisher.sources.pages import read_page
from publisher.sources.passages import extract_query_terms, score_relevance
from publisher.sources.web_search import search_web
from tests.support.agents import get_task, parse_stories
from tests.support.feeds import article_page
from tests.support.harness import HEADLINES, NewsFeed
from tests.support.model import calls
from tests.support.web import Reply, Site

# Model-written, and fictional.
REPORT = [
    "远汀汽车今天宣布，将对外销售自研的智能驾驶芯片，首批客户是两家商用车企业，明年春天开始交付。",
    "这款芯片此前只装在远汀自己的车上，累计出货已经超过四十万颗，公司没有透露对外销售的价格。",
]
PHRASE = "远汀汽车对外卖芯片"
ZONE = ZoneInfo("Asia/Shanghai")


def hot_search(site):
    rows = [{"word": PHRASE, "num": 900, "realpos": 1}]
    return {"type": "weibo", "url": site.serve("/hot", {"ok": 1, "data": {"realtime": rows}})}


def pages_asked(site):
    return Counter(request.path for request in site.requests if request.path.startswith("/wire/"))


def sources_of(harness, run):
    return harness.store.articles.sources(harness.articles(run)[0].id)


def test_only_the_stories_that_get_read_are_fetched_and_only_once(harness):
    harness.configure(topics=1)

    run = harness.run()

    [source] = sources_of(harness, run)
    assert pages_asked(harness.site) == {"/wire/0": 1}
    assert source.url == harness.news.entries[0]["link"]
    assert run.created_at <= source.read_at <= harness.clock()


def test_robots_txt_is_honoured_also_after_a_redirect(harness):
    site = harness.site
    site.serve("/robots.txt", "User-agent: *\nDisallow: /wire/0$\nDisallow: /*.secret\n")
    site.serve("/wire/1", Reply("", 302, {"Location": "/wire/1.secret"}))

    assert harness.run().status == "done"
    assert set(pages_asked(site)) == {"/wire/1", "/wire/2"}
    assert [request.path for request in site.requests].count("/robots.txt") == 1


def test_a_feeds_link_cannot_reach_a_private_address_or_a_file(harness, tmp_path):
    with Site("127.0.0.2") as private:
        inside = private.serve("/admin", article_page("Internal", REPORT))
        (tmp_path / "secret.txt").write_text(" ".join(REPORT))
        harness.news.entries[0]["link"] = inside
        harness.news.entries[1]["link"] = (tmp_path / "secret.txt").as_uri()
        harness.site.serve("/wire/2", Reply("", 302, {"Location": inside}))

        assert harness.run().status == "done"
        assert private.requests == []
    assert "远汀" not in str(harness.model.chats)


def test_a_hot_search_phrase_is_written_from_what_the_web_search_finds(harness):
    site = harness.site
    report = site.serve("/report", article_page("远汀汽车将对外销售芯片", REPORT))
    hits = [
        {"url": url, "title": "远汀卖芯片", "content": "…"} for url in (site.url + "/x", report)
    ]
    site.serve("/search", {"results": hits})
    harness.configure(language="zh", sources=[hot_search(site)])
    harness.home.settings(search={"type": "SearXNG", "url": site.url})
    harness.reopen()

    run = harness.run()

    assert [source.url for source in sources_of(harness, run)] == [report]
    assert REPORT[1] in get_task(harness.agents.chats("writer")[0])


def test_the_topic_agents_keywords_find_collected_reports_which_then_count_as_covered(harness):
    news = NewsFeed(harness.site, "zh", [])
    news.add("商用车企业的新供应商", summary="".join(REPORT), link=None)
    harness.configure(language="zh", sources=[hot_search(harness.site), news.url])

    def topic(chat):
        [phrase] = [number for number, line in parse_stories(chat).items() if PHRASE in line]
        return {"topics": [harness.agents.picks([phrase])["topics"][0] | {"search": "远汀 芯片"}]}

    harness.agents.topic = topic
    first, second = harness.run(), harness.run()

    assert [source.title for source in sources_of(harness, first)] == ["商用车企业的新供应商"]
    assert "no story left" in harness.notes(second)


def test_the_writer_can_search_and_cite_what_it_finds(harness):
    harness.configure(topics=1)
    write = harness.agents.writer
    harness.agents.writer = lambda chat: (
        calls(("search", {"query": "Marrow weather model"}))
        if len(chat["messages"]) == 2
        else write(chat) + "\n\nSchools get a weather model too [S2.1]."
    )

    run = harness.run()

    assert [source.title for source in sources_of(harness, run)] == HEADLINES[:2]
    assert "[S2.1] " in harness.agents.chats("writer")[1]["messages"][-1]["content"]
    assert f"2. [{HEADLINES[1]}]" in harness.home.markdown_files[0].read_text()


def test_a_pasted_link_becomes_one_article_without_the_topic_agent(harness):
    link = harness.site.serve("/report", article_page("远汀汽车将对外销售芯片", REPORT))

    first, again = harness.run(link), harness.run(link)

    assert [source.url for source in sources_of(harness, first)] == [link]
    assert harness.agents.chats("topic") == [] == harness.articles(again)


def test_the_editors_topic_is_written_from_a_search_even_if_covered(harness):
    harness.run()

    run = harness.run(topic="Marrow's weather model for schools")

    assert [source.title for source in sources_of(harness, run)] == [HEADLINES[1]]
    assert "Angle: Marrow's weather model" in get_task(harness.agents.chats("writer")[-1])


def test_a_topic_with_no_evidence_asks_for_a_link_and_then_uses_it(harness):
    link = harness.site.serve("/report", article_page("远汀汽车将对外销售芯片", REPORT))

    without = harness.run(topic="Selling chips")
    assert harness.model.chats == []
    given = harness.run(link, topic="Selling chips")

    assert (without.status, without.fault.kind) == ("failed", "no_evidence")
    assert "--source" in without.fault.message
    assert [source.url for source in sources_of(harness, given)] == [link]


def test_a_folder_of_notes_is_a_source(harness):
    harness.home.write("notes/chips.md", "# 远汀卖芯片\n\n" + "\n\n".join(REPORT))
    harness.home.write(
        "notes/ferries.txt", f"{HEADLINES[3]}\n\n" + "They cross in half the time. " * 5
    )
    harness.configure(sources=["notes"])

    assert len(harness.articles(harness.run())) == 2
    assert str(harness.home.path) not in "".join(f.read_text() for f in harness.home.markdown_files)


def test_a_covered_story_returns_only_when_it_gains_an_item(harness):
    harness.configure(topics=4)
    harness.run()
    other = NewsFeed(harness.site, "other", [])
    other.add("Relayed", link=harness.news.entries[1]["link"] + "?utm_source=other")
    other.add("Quillon ships database that heals itself, in a first")
    harness.configure(sources=[harness.news.url, other.url])

    run = harness.run()

    chat = harness.agents.chats("topic")[-1]
    assert len(parse_stories(chat)) == 1 and "Covered on" in get_task(chat)
    assert len(sources_of(harness, run)) == 2


def test_the_shortlist_does_not_grow_with_the_number_of_feeds(harness):
    def prompt_with(count):
        def titles(n):
            return [f"Plant{n}x{k} opens site{k}y{n}" for k in range(10, 20)]

        feeds = [NewsFeed(harness.site, f"f{n}", titles(n)).url for n in range(10, 10 + count)]
        harness.configure(sources=feeds)
        harness.run(dry_run=True)
        return harness.agents.chats("topic")[-1]

    harness.agents.topic = lambda chat: {"topics": []}
    few, many = prompt_with(3), prompt_with(30)

    assert len(parse_stories(few)) == len(parse_stories(many)) == 20
    assert len(get_task(many)) < 1.05 * len(get_task(few))


def test_include_and_exclude_words_and_interests_shape_the_shortlist(harness):
    source = {
        "url": harness.news.url,
        "include": "database, batteries, ferries",
        "exclude": "heals",
    }
    harness.configure(sources=[source], interests=["hydrofoils"])

    harness.run()

    offered = parse_stories(harness.agents.chats("topic")[0]).values()
    assert [line.split(" (")[0] for line in offered] == [HEADLINES[3], HEADLINES[2]]


def test_an_item_dated_just_after_midnight_belongs_to_the_local_day(harness):
    harness.news.entries[0]["published"] = "Tue, 10 Mar 2026 00:30:00 +0800"

    harness.run()

    assert f"{HEADLINES[0]} (Wire; 2026-03-10)" in get_task(harness.agents.chats("topic")[0])


@pytest.mark.parametrize(
    ("query", "title", "relevant"),
    [
        ("远汀汽车正式宣布对外卖芯片", "远汀汽车宣布对外销售自研芯片", True),
        ("远汀汽车正式宣布对外卖芯片", "远汀汽车第三季度交付量下滑", False),
        ("What is new in Python 3.15", "Python 3.15 released", True),
        ("What is new in Python 3.15", "What is new in Python 3.14", False),
    ],
)
def test_a_search_wants_the_same_subject(query, title, relevant):
    assert (score_relevance(extract_query_terms(query), title, "") >= 0.55) is relevant


TAVILY = {
    "results": [{"title": "T", "url": "https://a.example/1", "content": "s", "raw_content": "x"}]
}
BOCHA_ROW = {"name": "T", "url": "https://a.example/1", "snippet": "s", "summary": "x"}
BOCHA = {
    "data": {"webPages": {"value": [BOCHA_ROW | {"datePublished": "2026-03-01T08:00:00+08:00"}]}}
}


@pytest.mark.parametrize(
    ("service", "path", "reply", "published"),
    [
        ("tavily", "/search", TAVILY, None),
        ("bocha", "/v1/web-search", BOCHA, datetime(2026, 3, 1, tzinfo=UTC)),
    ],
)
def test_a_search_service_is_asked_in_its_own_way(site, service, path, reply, published):
    settings = SearchSettings(type=service, url=site.url, api_key="key-0123456789")
    site.serve(path, reply)

    [hit] = search_web(settings, '芯片 "x"&y', Http(), ZONE)

    assert (hit.item.title, hit.item.text, hit.snippet, hit.item.published) == (
        "T",
        "x",
        "s",
        published,
    )
    assert site.requests[0].json()["query"] == '芯片 "x"&y'
    assert site.requests[0].headers["Authorization"] == "Bearer key-0123456789"
    site.serve(path, Reply("", 401))
    with pytest.raises(CredentialsError, match="api_key"):
        search_web(settings, "q", Http(), ZONE)
    site.serve(path, {"answer": []})
    with pytest.raises(PermanentError, match="did not answer as"):
        search_web(settings, "q", Http(), ZONE)


def test_weibos_visitor_wall_is_no_evidence(site, real_data):
    wall = site.serve(
        "/wall", (real_data / "hotlists/weibo_visitor_wall_2026-08-22.html").read_bytes()
    )

    with pytest.raises(PermanentError, match="login"):
        read_page(wall, Http().trusting([wall]))


def token_f1(found, expected):
    found, expected = Counter(tokenize(found)), Counter(tokenize(expected))
    return 2 * (found & expected).total() / (found.total() + expected.total())


def test_real_pages_yield_their_articles(site, real_data):
    scores = {}
    for path in (real_data / "pages").glob("*.expected.json"):
        name = path.name.removesuffix(".expected.json")
        expected = json.loads(path.read_bytes())
        if text := expected.get("text"):
            url = site.serve(f"/{name}", path.with_name(f"{name}.html").read_bytes())
            scores[name] = token_f1(read_page(url, Http().trusting([url])).text, text)

    print(f"mean token F1 {sum(scores.values()) / len(scores):.3f} on {len(scores)} pages", scores)
    assert len(scores) >= 19 and sum(scores.values()) / len(scores) >= 0.95
