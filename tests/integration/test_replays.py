"""Whole runs on full-length sources and replies, all model-written: see tests/replays."""

import json
from collections import defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.agents import parse_sentences, parse_stories
from tests.support.feeds import article_page, rss
from tests.support.web import Site

REPLAYS = Path(__file__).parent.parent / "replays"
PUBLISHED = datetime(2026, 12, 23, 2, tzinfo=UTC)
VIEW = (
    "The warranty is the real risk here: nobody should finance this without a parent guarantee or "
    "warranty insurance. Make that the argument, and cut it to about 350 words."
)


def reply(language, name):
    return (REPLAYS / language / name).read_text(encoding="utf-8").strip()


def body_of(article):
    return article.partition("\n\n")[2]


def feeds_of(language, servers):
    sites, entries = {}, defaultdict(list)
    for page in sorted((REPLAYS / language / "pages").iterdir()):
        outlet, title, *paragraphs = page.read_text(encoding="utf-8").splitlines()
        if outlet not in sites:
            sites[outlet] = servers.enter_context(Site(f"127.0.0.{len(sites) + 1}"))
        link = sites[outlet].serve(f"/{page.stem}", article_page(title, paragraphs))
        entry = {"title": title, "link": link, "summary": paragraphs[0], "published": PUBLISHED}
        entries[outlet].append(entry)
    return [site.serve("/feed.xml", rss(outlet, entries[outlet])) for outlet, site in sites.items()]


def picks(language, chat):
    def ids(title):
        return [n for n, line in parse_stories(chat).items() if line.startswith(title)]

    [topic] = json.loads(reply(language, "topic.json"))["topics"]
    also = [n for title in topic["also"] for n in ids(title)]
    return {"topics": [topic | {"story_id": ids(topic["story_id"])[0], "also": also}]}


@pytest.fixture
def replay(harness):
    def run(language):
        harness.configure(language=language, topics=1, sources=feeds_of(language, servers))
        harness.agents.topic = lambda chat: picks(language, chat)
        harness.agents.writer = lambda _: reply(language, "writer.md")
        harness.agents.publisher = lambda _: reply(language, "publisher.json")
        finished = harness.run()
        assert finished.status == "done"
        [article] = harness.articles(finished)
        return article

    with ExitStack() as servers:
        yield run


@pytest.mark.parametrize(
    ("language", "outlets", "notice"),
    [
        ("zh", ["芯传网", "Stackwire", "码上观察"], "AI"),
        ("en", ["Grid Ledger", "The Meter Reader", "储能前线"], "written by AI"),
    ],
)
def test_an_honest_article_from_two_languages_reaches_the_editor_whole_and_unflagged(
    harness, replay, language, outlets, notice
):
    article = replay(language)

    assert [each.site for each in harness.store.articles.sources(article.id)] == outlets
    assert len(harness.store.articles.covered("daily")) == 3
    assert not harness.flags(article.id) and not harness.revision(article.id).report.skipped
    assert len(harness.agents.chats("checker")) == 1 and not harness.agents.chats("mender")
    content, prepared = harness.content(article.id), json.loads(reply(language, "publisher.json"))
    assert (content.title, content.digest) == (prepared["title"], prepared["digest"])
    assert content.markdown.strip() == body_of(reply(language, "writer.md"))
    [file] = harness.home.markdown_files
    staged = file.read_text(encoding="utf-8")
    assert notice in staged and "[S1." not in staged
    assert all(each.url in staged for each in harness.store.articles.sources(article.id))


def test_a_revision_argues_the_editors_view_and_loses_the_sentence_that_the_checker_doubts(
    harness, replay, editor
):
    article, agents = replay("en"), harness.agents
    agents.reviser = lambda _: reply("en", "reviser.md")
    agents.publisher = lambda _: reply("en", "publisher-2.json")
    agents.checker = lambda chat: agents.verdicts(chat, "2040s")
    agents.mender = lambda _: reply("en", "mender.json")

    assert editor.revise(article.id, VIEW).status == "done"

    [doubted] = parse_sentences(agents.chats("mender")[0]).values()
    [fix] = json.loads(reply("en", "mender.json"))["fixes"]
    content = harness.content(article.id)
    assert "2040s" in doubted and not harness.flags(article.id)
    assert content.markdown.strip() == body_of(reply("en", "reviser.md")).replace(
        doubted, fix["text"]
    )
    [file] = harness.home.markdown_files
    assert "parent guarantee" in file.read_text(encoding="utf-8") and "warranty" in content.title
