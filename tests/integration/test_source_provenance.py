"""Which items become stories, and what the agents and the editor are told of their sources."""

from datetime import timedelta
from itertools import count

import pytest

from publisher.config.sources import SourceSettings
from publisher.domain.errors import PublisherError
from publisher.net.http import Http
from publisher.sources.reading import read_source
from tests.support.agents import stories_in, task_of
from tests.support.feeds import article_page, rss
from tests.support.newsroom import HEADLINES, News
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
    "The old ferries will be sold, and the crossing now takes about half as long as it did.",
]


def offered(newsroom):
    """The stories that the next run would choose from."""
    asked = len(newsroom.agents.chats("topic"))
    choose, newsroom.agents.topic = newsroom.agents.topic, lambda chat: {"topics": []}
    newsroom.run(dry_run=True)
    newsroom.agents.topic = choose
    return [
        line
        for chat in newsroom.agents.chats("topic")[asked:]
        for line in stories_in(chat).values()
    ]


def sources_of(newsroom, run):
    return [s for each in newsroom.articles(run) for s in newsroom.store.articles.sources(each.id)]


def dated_page(site, published):
    meta = f'<meta property="article:published_time" content="{published}"></head>'
    return site.serve("/report", article_page(HEADLINES[3], REPORT).replace("</head>", meta))


@pytest.mark.parametrize("place", ["feed", "page"])
def test_a_notice_makes_no_article(newsroom, place):
    notice = "此内容因违规无法查看。接相关投诉，此内容违反《互联网用户公众账号信息服务管理规定》。"
    link = newsroom.site.serve("/a", article_page("", [notice] if place == "page" else []))
    entry = {"title": "白鹭港换用水翼渡轮", "link": link, "summary": notice * (place == "feed")}
    newsroom.configure(sources=[newsroom.site.serve("/feed", rss("Wire", [entry]))])

    run = newsroom.run()

    assert (run.fault.kind, newsroom.articles(run)) == ("no_evidence", [])
    assert (
        "not about its title" if place == "feed" else "instead of the article"
    ) in run.fault.message


@pytest.mark.both_databases
@pytest.mark.parametrize("listings", [[[0, 1]], [[0], [1, 0]], [[0], [1]]], ids=str)
def test_entries_that_share_a_link_are_each_a_story_from_their_own_text(newsroom, listings):
    link = newsroom.site.serve("/all", article_page("Advisories", ["This page lists them all."]))
    entries = [
        {"title": title, "link": link, "guid": f"ADV-{number}", "summary": text}
        for number, (title, text) in enumerate(ADVISORIES.items())
    ]
    newsroom.configure(sources=[newsroom.site.url + "/feed"])
    written = []

    for listed in listings:
        newsroom.site.serve("/feed", rss("Wire", [entries[number] for number in listed]))
        written += sources_of(newsroom, newsroom.run())

    assert sorted((each.title, *each.passages) for each in written) == sorted(ADVISORIES.items())
    assert offered(newsroom) == []


@pytest.mark.parametrize("with_guid", [False, True])
def test_a_new_session_id_in_each_link_makes_no_new_story(newsroom, with_guid):
    polls, entries = count(), newsroom.news.entries[:2]

    def feed(_):
        sid = next(polls)
        own = (
            {"link": f"{e['link']}?sid={sid}", "guid": e["title"] if with_guid else None}
            for e in entries
        )
        return rss("Wire", [entry | more for entry, more in zip(entries, own, strict=True)])

    url = newsroom.site.serve("/feed", feed)
    newsroom.configure(sources=[url])
    assert len(newsroom.articles(newsroom.run())) == 2

    assert offered(newsroom) == []
    items = newsroom.store.items.of_sources("daily", [url])
    assert len(items) == 2
    assert {item.identity for item in items} == set(newsroom.store.articles.covered("daily"))


def test_a_column_whose_editions_differ_only_in_their_query_is_new_each_day(newsroom):
    url = newsroom.site.url + "/feed"
    newsroom.configure(sources=[url])
    for day in (1, 2):
        edition = {
            "title": "Daily notes",
            "link": f"/story?sid={day}",
            "published": f"2026-03-0{day}",
        }
        newsroom.site.serve("/feed", rss("Wire", [edition]))
        offered(newsroom)

    assert len({item.identity for item in newsroom.store.items.of_sources("daily", [url])}) == 2


@pytest.mark.both_databases
def test_the_items_of_a_feed_that_stays_down_age_out(newsroom):
    other = News(newsroom.site, "other", HEADLINES[4:5])
    newsroom.configure(sources=[newsroom.news.url, other.url])
    offered(newsroom)
    newsroom.site.serve("/wire.xml", Reply("", 503))

    newsroom.ahead += timedelta(days=2)
    assert len(offered(newsroom)) == 5
    newsroom.ahead += timedelta(days=6)
    assert offered(newsroom) == [f"{HEADLINES[4]} (Other)"]


def test_a_date_years_ahead_is_unknown_and_the_agents_are_told_so(newsroom):
    del newsroom.news.entries[1:]
    newsroom.news.entries[0]["published"] = newsroom.clock() + timedelta(days=3650)

    [source] = sources_of(newsroom, newsroom.run())

    assert source.published is None
    assert f"{HEADLINES[0]} (Wire)" in task_of(newsroom.agents.chats("topic")[0])
    for agent in ("writer", "checker"):
        assert "(Wire, date unknown)" in task_of(newsroom.agents.chats(agent)[0])


def test_a_pasted_pages_date_reaches_the_writer_the_checker_and_the_editor_in_one_zone(newsroom):
    newsroom.configure(max_age="7d")
    write = newsroom.agents.writer
    newsroom.agents.writer = lambda chat: write(chat) + "\n\nIt began on 20 November 2019 [S1.1]."

    # In the home's zone, this is the next day.
    [article] = newsroom.articles(newsroom.run(dated_page(newsroom.site, "2019-11-19T20:00Z")))

    for agent in ("writer", "checker"):
        assert ", 2019-11-20)" in task_of(newsroom.agents.chats(agent)[0])
    assert "20 November 2019" in newsroom.content(article.id).markdown
    assert newsroom.flags(article.id) == []
    assert ", 2019-11-20 " in newsroom.home.run("drafts", "show", str(article.id)).out


def test_an_old_page_that_a_feed_links_to_today_keeps_its_own_date(newsroom):
    link = dated_page(newsroom.site, "2019-11-19T20:00Z")
    newsroom.news.entries[:] = [
        {"title": HEADLINES[3], "link": link, "published": newsroom.clock()}
    ]

    [source] = sources_of(newsroom, newsroom.run())

    assert source.published.year == 2019


def test_newsnows_500_names_the_list_as_a_cause(site):
    site.serve("/api/s", Reply({"statusCode": 500, "message": "Invalid source id"}, 500))
    source = SourceSettings(type="newsnow", url=site.url, list="wiebo")

    with pytest.raises(PublisherError, match=r"no such list.*`list`"):
        read_source(source, Http().trusting([site.url]), source.timezone)
