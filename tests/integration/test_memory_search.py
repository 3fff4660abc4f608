"""Searching memory: its order, its pages, and what it keeps out."""

from datetime import date, timedelta

import pytest
from sqlalchemy import event, insert, select

from publisher.actions import drafts
from publisher.actions.read_log import list_imports, restore_entry, undo_entry
from publisher.actions.readings import match_post, remove_count, unmatch_post
from publisher.assistant.tools import Lookups
from publisher.domain.archive import PostCopy, Route
from publisher.domain.posts import Content
from publisher.domain.readings import ReadsRow
from publisher.memory import recall
from publisher.memory.similar_stories import StoryQuery, find_similar_entries
from publisher.pipeline.recall import build_recall
from publisher.storage.tables import events, search_postings, search_vectors
from tests.support.archive import add_post
from tests.support.embeddings import EmbeddingsStandIn
from tests.support.harness import HEADLINES
from tests.support.model import calls
from tests.support.readership import import_reads

FERRIES = HEADLINES[3]


def import_old_posts(harness, count):
    days = (date(2019, 1, 1) + timedelta(days=n) for n in range(count))
    rows = [ReadsRow(f"芯片旧闻第{n}期", None, day, 100 + n) for n, day in enumerate(days)]
    import_reads(harness.services, "daily", rows[::-1])


def search(harness, query, workflow="daily", **page):
    return build_recall(harness.services, workflow).search(query, **page)


def titles(found):
    return [each.title for each in found.articles]


def tool_results(chat):
    return [message["content"] for message in chat["messages"] if message["role"] == "tool"]


def is_covered(harness, headline, workflow="daily"):
    story = StoryQuery(headline, "", harness.services.today)
    return find_similar_entries(build_recall(harness.services, workflow), [story]) != [None]


@pytest.fixture
def by_meaning(harness):
    with EmbeddingsStandIn() as embeddings:
        harness.home.settings(embeddings=embeddings.settings())
        harness.reopen()
        yield


@pytest.mark.both_databases
def test_this_months_articles_lead_600_old_posts_and_pages_reach_each_once(
    harness, editor, monkeypatch
):
    editor.add(Content("国产芯片的下一步", "产能在扩大。"))
    editor.add(Content("港口的一年", "起重机换了芯片。"))
    import_old_posts(harness, 600)

    first, question = search(harness, "芯片"), search(harness, "我们写过芯片吗？")
    pages = [search(harness, "芯片", page=n, size=301) for n in (1, 2, 3)]

    assert titles(first)[:3] == ["国产芯片的下一步", "港口的一年", "芯片旧闻第599期"]
    assert first.more and question == first
    assert [each.more for each in pages] == [True, False, False]
    assert len({title for each in pages for title in titles(each)}) == 602
    assert titles(search(harness, "芯片旧闻第17期"))[0] == "芯片旧闻第17期"
    monkeypatch.setattr(recall, "_MAX_BEST", 20)
    assert search(harness, "芯片") == first


def test_the_desk_the_command_the_assistant_and_the_topic_agent_get_more(harness, mei):
    import_old_posts(harness, 12)
    harness.agents.topic = lambda chat: (
        {"topics": []}
        if tool_results(chat)
        else calls(*(("recall_memory", {"query": "芯片", "page": n}) for n in (1, 2)))
    )

    harness.run()
    harness.home.workflow("weekly", language="en")
    last = mei.get("/memory?workflow=daily&q=芯片").follow("More results")
    said = harness.home.run("memory", "search", "芯片", "--page", 2, "--limit", 5)
    told = Lookups(harness.services).search_coverage("芯片", "daily", page=2)["daily"]

    assert last.texts("//*[@id='found']//strong") == [f"芯片旧闻第{n}期" for n in (3, 2, 1, 0)]
    assert "More results" not in last.text
    assert "第6期" in said.out and "第7期" not in said.out and "--page 3" in said.out + said.err
    assert "no more" in harness.home.run("memory", "search", "芯片", "--page", 3).out
    assert (told["articles"][0].title, told["there are more"]) == ("芯片旧闻第5期", False)
    one, two = tool_results(harness.agents.chats("topic")[-1])
    assert "More match" in one and "第0期" in two and "More match" not in two


@pytest.mark.both_databases
def test_a_question_or_either_title_finds_a_post_of_the_archive(harness):
    url = "https://a.example/1"
    add_post(harness.store, "A year at the harbour", "The cranes got new chips.", url=url)
    [post] = harness.store.archive.add(PostCopy("row", Route.FILE, "港口芯片记", "", None, url))

    for query in ("Have we written about chips?", "我们写过芯片吗", "harbour"):
        assert [each.post.id for each in harness.store.archive.search(query)] == [post.id]
        [found] = search(harness, query).articles
        assert {found.title, found.other_title} == {"A year at the harbour", "港口芯片记"}


@pytest.mark.both_databases
def test_words_that_stand_together_rank_above_the_same_words_apart(harness):
    add_post(harness.store, "The bank", "It raised Interest Rates.")
    add_post(harness.store, "The harbour", "Interest in ferries grows. Their rates fall.")

    assert titles(search(harness, "interest rates")) == ["The bank", "The harbour"]


@pytest.mark.both_databases
def test_a_matched_article_is_found_once_by_both_of_its_titles(harness, editor):
    article = editor.add(Content("港口换上水翼船", "航程缩短一半。"))
    import_reads(harness.services, None, [ReadsRow("再见了，港口老渡轮", None, None, 900)])
    [post] = harness.store.readership.latest_results("daily", 9)
    assert len(search(harness, "港口").articles) == 2

    match_post(harness.services, post.id, article)

    for query in ("水翼船", "老渡轮", "港口"):
        [found] = search(harness, query).articles
        assert (found.id, found.title, found.reads) == (article, "港口换上水翼船", 900)
    assert search(harness, "老渡轮").articles[0].other_title == "再见了，港口老渡轮"
    unmatch_post(harness.services, post.id)
    assert [each.id for each in search(harness, "老渡轮").articles] == [None]


@pytest.mark.both_databases
def test_an_unsettled_row_of_a_shared_account_is_kept_from_the_other_workflow(harness, by_meaning):
    harness.home.workflow("weekly", language="en")
    harness.reopen()
    row = ReadsRow(f"{FERRIES} today", None, harness.services.today, 900)
    import_reads(harness.services, "daily", [row])
    assert titles(search(harness, "渡轮")) == [row.title] and is_covered(harness, FERRIES)

    drafts.add(harness.services, "weekly", Content(FERRIES, "They fly."), "mei")
    harness.work()
    import_reads(harness.services, "daily", [row])

    assert titles(search(harness, "hydrofoils")) == titles(search(harness, "渡轮")) == []
    assert not is_covered(harness, FERRIES) and not is_covered(harness, "小镇的渡轮被水翼船取代")
    assert titles(search(harness, "hydrofoils", "weekly")) == [FERRIES]


@pytest.mark.both_databases
def test_a_row_that_is_undone_or_removed_leaves_search_vectors_and_repeats(harness, by_meaning):
    services = harness.services
    import_reads(services, None, [ReadsRow(FERRIES, None, services.today, 900)])
    [entry] = list_imports(services)

    def list_traces():
        found = titles(search(harness, "hydrofoils")), titles(search(harness, "渡轮"))
        stored = (harness.store.database.rows(select(t)) for t in (search_vectors, search_postings))
        return [*map(bool, (*found, *stored)), is_covered(harness, FERRIES)]

    assert all(list_traces())
    undo_entry(services, entry.id)
    assert not any(list_traces())
    restore_entry(services, entry.id)
    assert all(list_traces())
    remove_count(services, harness.store.readership.latest_results("daily", 1)[0].id, for_good=True)
    assert not any(list_traces())


@pytest.mark.both_databases
def test_the_archive_follows_an_old_change_and_asks_one_question_when_there_is_none(
    harness, editor
):
    store, article = harness.store, editor.add()
    editor.approve(article)
    later = {"article_id": editor.add(Content("Tides", "They turn.")), "at": harness.clock()}
    with store.database.write() as connection:
        connection.execute(
            insert(events), [later | {"actor": "", "action": "", "detail": {}}] * 400
        )

    assert [each.post.article_id for each in store.archive.search("ferries")] == [article]
    asked = []
    event.listen(store.database.engine, "before_execute", lambda _, query, *__: asked.append(query))
    store.archive.catch_up()
    assert len(asked) == 1
    editor.withdraw(article)
    assert store.archive.search("ferries") == []
