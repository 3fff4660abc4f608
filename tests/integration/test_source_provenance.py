"""Which items become stories, and what the agents and the editor are told of their sources."""

from datetime import timedelta
from itertools import count

import pytest

from publisher.config.sources import SourceSettings
from publisher.domain.errors import PublisherError
from publisher.net.http import Http
from publisher.sources.reading import read_source
from tests.support.agents import get_task, parse_stories
from tests.support.feeds import article_page, rss
from tests.support.harness import HEADLINES, NewsFeed
from tests.support.web import Reply

# Model-written, and fictional.
ADVISORIES = {
    "Quillon fixes a flaw in its backups": "A guest could read backups on version 4 servers, and "
    "all customers are asked to update this week.",
    "Tessellate recalls battery packs": "Two thousand packs are recalled because a seal can fail "
    "in cold weather, the maker said on Monday.",
}
REPORT = [
    "The harbour town put its first hydrofoils into service today, the mayor told reporters.",
    "The old ferries will be sold, and the crossing now takes half as long, which matters.",
]


def offered(harness):
    """The stories that the next run would choose from."""
    asked = len(harness.agents.chats("topic"))
    choose, harness.agents.topic = harness.agents.topic, lambda chat: {"topics": []}
    harness.run(dry_run=True)
    harness.agents.topic = choose
    return [
        line
        for chat in harness.agents.chats("topic")[asked:]
        for line in parse_stories(chat).values()
    ]


def sources_of(harness, run):
    return [s for each in harness.articles(run) for s in harness.store.articles.sources(each.id)]


def dated_page(site, published):
    meta = f'<meta property="article:published_time" content="{published}"></head>'
    return site.serve("/report", article_page(HEADLINES[3], REPORT).replace("</head>", meta))


@pytest.mark.parametrize("place", ["feed", "page"])
def test_a_notice_makes_no_article(harness, place):
    notice = "此内容因违规无法查看。接相关投诉，此内容违反《互联网用户公众账号信息服务管理规定》。"
    link = harness.site.serve("/a", article_page("", [notice] if place == "page" else []))
    entry = {"title": "白鹭港换用水翼渡轮", "link": link, "summary": notice * (place == "feed")}
    harness.configure(sources=[harness.site.serve("/feed", rss("Wire", [entry]))])

    run = harness.run()

    assert (run.fault.kind, harness.articles(run)) == ("no_evidence", [])
    assert (
        "not about its title" if place == "feed" else "instead of the article"
    ) in run.fault.message


@pytest.mark.both_databases
@pytest.mark.parametrize("listings", [[[0, 1]], [[0], [1, 0]], [[0], [1]]], ids=str)
def test_entries_that_share_a_link_are_each_a_story_from_their_own_text(harness, listings):
    link = harness.site.serve("/all", article_page("Advisories", ["This page lists them all."]))
    entries = [
        {"title": title, "link": link, "guid": f"ADV-{number}", "summary": text}
        for number, (title, text) in enumerate(ADVISORIES.items())
    ]
    harness.configure(sources=[harness.site.url + "/feed"])
    written = []

    for listed in listings:
        harness.site.serve("/feed", rss("Wire", [entries[number] for number in listed]))
        written += sources_of(harness, harness.run())

    assert sorted((each.title, *each.passages) for each in written) == sorted(ADVISORIES.items())
    assert offered(harness) == []


@pytest.mark.parametrize("with_guid", [False, True])
def test_a_new_session_id_in_each_link_makes_no_new_story(harness, with_guid):
    polls, entries = count(), harness.news.entries[:2]

    def feed(_):
        sid = next(polls)
        own = (
            {"link": f"{e['link']}?sid={sid}", "guid": e["title"] if with_guid else None}
            for e in entries
        )
        return rss("Wire", [entry | more for entry, more in zip(entries, own, strict=True)])

    url = harness.site.serve("/feed", feed)
    harness.configure(sources=[url])
    assert len(harness.articles(harness.run())) == 2

    assert offered(harness) == []
    items = harness.store.items.of_sources("daily", [url])
    assert len(items) == 2
    assert {item.identity for item in items} == set(harness.store.articles.covered("daily"))


def test_a_column_whose_editions_differ_only_in_their_query_is_new_each_day(harness):
    url = harness.site.url + "/feed"
    harness.configure(sources=[url])
    for day in (1, 2):
        edition = {
            "title": "Daily notes",
            "link": f"/story?sid={day}",
            "published": f"2026-03-0{day}",
        }
        harness.site.serve("/feed", rss("Wire", [edition]))
        offered(harness)

    assert len({item.identity for item in harness.store.items.of_sources("daily", [url])}) == 2


@pytest.mark.both_databases
def test_the_items_of_a_feed_that_stays_down_age_out(harness):
    other = NewsFeed(harness.site, "other", HEADLINES[4:5])
    harness.configure(sources=[harness.news.url, other.url])
    offered(harness)
    harness.site.serve("/wire.xml", Reply("", 503))

    harness.clock_offset += timedelta(days=2)
    assert len(offered(harness)) == 5
    harness.clock_offset += timedelta(days=6)
    assert offered(harness) == [f"{HEADLINES[4]} (Other)"]


def test_a_date_years_ahead_is_unknown_and_the_agents_are_told_so(harness):
    del harness.news.entries[1:]
    harness.news.entries[0]["published"] = harness.clock() + timedelta(days=3650)

    [source] = sources_of(harness, harness.run())

    assert source.published is None
    assert f"{HEADLINES[0]} (Wire)" in get_task(harness.agents.chats("topic")[0])
    for agent in ("writer", "checker"):
        assert "(Wire, date unknown)" in get_task(harness.agents.chats(agent)[0])


def test_a_pasted_pages_date_reaches_the_writer_the_checker_and_the_editor_in_one_zone(harness):
    harness.configure(max_age="7d")
    write = harness.agents.writer
    harness.agents.writer = lambda chat: write(chat) + "\n\nIt began on 20 November 2019 [S1.1]."

    # In the home's zone, this is the next day.
    [article] = harness.articles(harness.run(dated_page(harness.site, "2019-11-19T20:00Z")))

    for agent in ("writer", "checker"):
        assert ", 2019-11-20)" in get_task(harness.agents.chats(agent)[0])
    assert "20 November 2019" in harness.content(article.id).markdown
    assert harness.flags(article.id) == []
    assert ", 2019-11-20 " in harness.home.run("drafts", "show", str(article.id)).out


def test_an_old_page_that_a_feed_links_to_today_keeps_its_own_date(harness):
    link = dated_page(harness.site, "2019-11-19T20:00Z")
    harness.news.entries[:] = [{"title": HEADLINES[3], "link": link, "published": harness.clock()}]

    [source] = sources_of(harness, harness.run())

    assert source.published.year == 2019


def test_newsnows_500_names_the_list_as_a_cause(site):
    site.serve("/api/s", Reply({"statusCode": 500, "message": "Invalid source id"}, 500))
    source = SourceSettings(type="newsnow", url=site.url, list="wiebo")

    with pytest.raises(PublisherError, match=r"no such list.*`list`"):
        read_source(source, Http().trusting([site.url]), source.timezone)
