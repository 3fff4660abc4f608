import threading
from datetime import timedelta

import pytest

from publisher.actions.runs import retry_all_now, start_run
from publisher.domain.errors import SettingsError
from publisher.pipeline.advance import advance_run
from publisher.render.cover import draw_title_card
from tests.support.agents import stories_in, task_of
from tests.support.feeds import article_page
from tests.support.model import Says, refusal
from tests.support.newsroom import HEADLINES, News
from tests.support.web import Reply


def offered(newsroom):
    return list(stories_in(newsroom.agents.chats("topic")[-1]).values())


def tool_results(chat):
    return [message["content"] for message in chat["messages"] if message["role"] == "tool"]


def test_three_agents_leave_three_cited_drafts(newsroom):
    run = newsroom.run()

    articles = newsroom.articles(run)
    assert run.status == "done"
    assert [article.status for article in articles] == ["review"] * 3
    assert {article.topic.title for article in articles} == set(HEADLINES[:3])
    assert newsroom.content(articles[0].id).tags == ("tech", "科技")
    texts = [path.read_text() for path in newsroom.home.markdown_files]
    assert len(texts) == 3
    for text in texts:
        assert "draft: true" in text and "[1]" in text and "[S1" not in text
        assert f"]({newsroom.site.url}/wire/" in text and "written by AI" in text


def test_the_writer_reads_the_whole_page_and_the_publisher_agent_does_not(newsroom):
    newsroom.run()

    assert all("Only the page says" in task_of(c) for c in newsroom.agents.chats("writer"))
    assert not any("Only the page" in task_of(c) for c in newsroom.agents.chats("publisher"))


def test_the_topic_agent_can_read_a_story_and_recall_memory(newsroom):
    newsroom.store.memories.set_note("daily", "AI", "No launch announcements.")

    newsroom.run()

    story, memory = tool_results(newsroom.agents.chats("topic")[-1])
    assert "Only the page says this about Quillon" in story
    assert "No launch announcements." in memory


def test_writers_work_side_by_side(newsroom):
    together, write = threading.Barrier(3, timeout=30), newsroom.agents.writer
    newsroom.agents.writer = lambda chat: (together.wait(), write(chat))[1]

    assert newsroom.run().status == "done"


def test_the_number_of_topics_is_a_setting_and_extra_picks_are_dropped(newsroom):
    newsroom.configure(topics=2)
    newsroom.agents.topic = lambda chat: newsroom.agents.picks(stories_in(chat))

    assert len(newsroom.articles(newsroom.run())) == 2


def test_an_invented_topic_is_never_written(newsroom):
    newsroom.agents.topic = lambda chat: newsroom.agents.picks([999])

    run = newsroom.run()

    assert (run.status, run.fault.kind) == ("failed", "bad_answer")
    assert "999" in run.fault.message
    assert newsroom.articles(run) == []


def test_picking_nothing_is_no_failure_but_prose_is(newsroom):
    newsroom.agents.topic = lambda chat: {"topics": []}
    none = newsroom.run()
    newsroom.agents.topic = lambda chat: "I would go with the database story."
    prose = newsroom.run()

    assert none.status == "done" and "No topics today" in newsroom.notes(none)
    assert prose.status == "failed" and "No topics" not in newsroom.notes(prose)


def test_an_items_own_text_serves_when_its_page_cannot_be_read(newsroom):
    newsroom.news.lose_pages()

    assert newsroom.run().status == "done"
    assert all("The summary adds" in task_of(chat) for chat in newsroom.agents.chats("writer"))


def test_a_page_with_only_its_own_headline_is_no_evidence_whatever_the_feed_calls_it(newsroom):
    headline = "长三角多家港口宣布明年起全面改用电动水翼渡轮并下调跨江票价"
    page = newsroom.site.serve("/bare", article_page(headline, [headline]))
    newsroom.news.entries[:] = [{"title": "港口改用电动渡轮", "link": page}]

    run = newsroom.run()

    assert run.status == "failed" and newsroom.articles(run) == []


def test_titles_alone_make_no_article_and_the_reason_is_given(newsroom):
    newsroom.news.lose_pages()
    for entry in newsroom.news.entries:
        del entry["summary"]

    run = newsroom.run()

    assert (run.status, run.fault.kind) == ("failed", "no_evidence")
    assert HEADLINES[0] in run.fault.message
    assert newsroom.articles(run) == newsroom.agents.chats("writer") == []


def test_a_pick_with_no_evidence_yields_to_another_story(newsroom):
    newsroom.site.serve("/wire/0", Reply("Gone", 404))
    del newsroom.news.entries[0]["summary"]

    run = newsroom.run()

    assert run.status == "done"
    assert {article.topic.title for article in newsroom.articles(run)} == set(HEADLINES[1:4])
    assert HEADLINES[0] in newsroom.notes(run)


def test_one_failed_article_loses_no_other_and_its_story_is_offered_again(newsroom):
    write = newsroom.agents.writer
    newsroom.agents.writer = lambda chat: (
        Says(write(chat), "length") if "Marrow" in task_of(chat) else write(chat)
    )

    run = newsroom.run()
    newsroom.run()

    assert run.status == "partial"
    failed = [article for article in newsroom.articles(run) if article.status != "review"]
    assert [(article.status, article.title) for article in failed] == [("failed", HEADLINES[1])]
    assert "writer agent" in failed[0].reason
    assert [line.split(" (")[0] for line in offered(newsroom)] == [HEADLINES[1], HEADLINES[3]]


def test_an_article_that_cites_nothing_is_sent_back(newsroom):
    newsroom.configure(topics=1)
    write = newsroom.agents.writer
    newsroom.agents.writer = lambda chat: (
        write(chat) if len(chat["messages"]) > 2 else write(chat).replace("[S", "[page ")
    )

    assert newsroom.run().status == "done"
    assert "cites nothing" in newsroom.agents.chats("writer")[1]["messages"][-1]["content"]


def test_an_article_outlives_a_failed_publisher_agent(newsroom):
    newsroom.configure(topics=1)
    newsroom.agents.publisher = lambda chat: "Looks good to me!"

    run = newsroom.run()

    content = newsroom.content(newsroom.articles(run)[0].id)
    assert content.title == HEADLINES[0] and content.slug.startswith("quillon-ships")
    assert "keeps the writer's title" in newsroom.notes(run)


def test_the_publisher_agent_is_held_to_the_tightest_destination(newsroom, wechat):
    newsroom.configure({"mp": wechat.settings()}, topics=1)
    prepare = newsroom.agents.publisher
    newsroom.agents.publisher = lambda chat: (
        prepare(chat) | ({"title": "长" * 70} if len(chat["messages"]) == 2 else {})
    )

    assert newsroom.run().status == "done"
    assert "the most is 32" in newsroom.agents.chats("publisher")[1]["messages"][-1]["content"]
    assert [draft[0]["title"] for draft in wechat.drafts.values()] == [HEADLINES[0][:30].strip()]


def test_a_broken_source_is_reported_and_the_others_carry_on(newsroom):
    weibo = newsroom.site.serve("/hot", Reply("", 432))
    newsroom.configure(sources=[{"type": "weibo", "url": weibo}, newsroom.news.url])

    run = newsroom.run()

    assert run.status == "done" and len(newsroom.articles(run)) == 3
    assert "weibo" in newsroom.notes(run) and "432" in newsroom.notes(run)


def test_a_run_fails_when_no_source_can_be_read(newsroom):
    run = newsroom.run(newsroom.site.url + "/missing.xml")

    assert (run.status, run.fault.kind) == ("failed", "sources")
    assert newsroom.model.chats == []


def test_a_workflow_with_no_sources_is_a_settings_error(newsroom):
    newsroom.configure(sources=[])

    with pytest.raises(SettingsError, match=r"workflow\.yaml: sources"):
        newsroom.run()


def test_age_lowers_rank_and_excludes_only_under_max_age(newsroom):
    now = newsroom.clock()
    for entry, days in zip(newsroom.news.entries, (3000, 9, 0, 2), strict=True):
        entry["published"] = now - timedelta(days=days)

    newsroom.run(dry_run=True)
    everything = offered(newsroom)
    newsroom.configure(max_age="3 days")
    newsroom.run(dry_run=True)

    assert [line.split(" (")[0] for line in everything] == [HEADLINES[n] for n in (2, 3, 1, 0)]
    assert offered(newsroom) == everything[:2]


def test_nothing_is_picked_twice_and_a_new_item_is_a_candidate(newsroom):
    newsroom.run()
    newsroom.reopen()
    newsroom.news.add(HEADLINES[4])

    second, third = newsroom.run(), newsroom.run()

    assert {article.topic.title for article in newsroom.articles(second)} == set(HEADLINES[3:5])
    assert third.status == "done" and newsroom.articles(third) == []


def test_one_link_in_two_feeds_is_one_story(newsroom):
    other = News(newsroom.site, "other", [])
    other.add("Self-healing storage", link=newsroom.news.entries[0]["link"] + "?utm_source=rss")
    newsroom.configure(sources=[newsroom.news.url, other.url])

    newsroom.run()

    assert len(offered(newsroom)) == 4
    assert offered(newsroom)[0] == f"{HEADLINES[0]} (Wire, Other)"


def test_a_parked_run_does_not_repeat_what_a_later_run_covered(newsroom):
    topic = newsroom.agents.topic
    newsroom.agents.topic = lambda chat: refusal(429, "Slow down", headers={"Retry-After": 900})
    parked = newsroom.run()
    newsroom.agents.topic = topic
    newsroom.run()

    retry_all_now(newsroom.services)
    newsroom.work()

    assert parked.status == "waiting" and parked.wake_at > newsroom.clock() + timedelta(minutes=14)
    assert newsroom.store.runs.get(parked.id).status == "done"
    assert newsroom.articles(parked) == [] and "Another run" in newsroom.notes(parked)


def test_a_dry_run_stages_nothing_and_marks_nothing_covered(newsroom):
    dry = newsroom.run(dry_run=True)

    assert newsroom.content(newsroom.articles(dry)[0].id).markdown
    assert newsroom.home.markdown_files == [] == newsroom.store.articles.latest(None, [], 10)
    real = newsroom.run()
    assert {a.title for a in newsroom.articles(real)} == {a.title for a in newsroom.articles(dry)}
    assert "latest articles" not in task_of(newsroom.agents.chats("topic")[-1])


def test_a_prompt_can_be_overridden_and_a_run_keeps_the_one_it_began_with(newsroom):
    newsroom.home.write("workflows/daily/prompts/write.md", "Write like a ship's log.")
    started = start_run(newsroom.services, None)
    newsroom.home.write("workflows/daily/prompts/write.md", "Write like a sonnet.")

    advance_run(newsroom.services, started.id, threading.Event())

    instructions = {chat["messages"][0]["content"] for chat in newsroom.agents.chats("writer")}
    assert instructions == {"Write like a ship's log."}


def test_a_step_has_its_own_sampling(newsroom):
    steps = ["collect", "pick", {"name": "write", "temperature": 0.3}, "deliver"]
    newsroom.configure(steps=steps, topics=1)

    assert newsroom.run().status == "done"
    assert [chat.get("temperature") for chat in newsroom.model.chats] == [None, None, 0.3]


def test_with_no_language_set_it_follows_the_stories(newsroom):
    news = News(newsroom.site, "zh", ["青岚数据库发布了会自我修复的新版本"])
    newsroom.configure(language=None, sources=[news.url])

    newsroom.run()

    assert "本文由 AI" in newsroom.home.markdown_files[0].read_text()


def test_with_no_model_it_makes_one_digest_that_says_so(newsroom):
    newsroom.without_model()
    newsroom.news.add("<script>alert(1)</script> [x](javascript:alert(1))", summary=None)

    first, second = newsroom.run(), newsroom.run()

    assert [article.status for article in newsroom.articles(first)] == ["review"]
    assert newsroom.articles(second) == newsroom.model.chats == []
    [text] = [path.read_text() for path in newsroom.home.markdown_files]
    assert "no AI model wrote any of it" in text and "<script" not in text.split("---")[2]
    assert f"> {HEADLINES[0]}. The summary adds" in text
    assert f"Source: [Wire]({newsroom.site.url}/wire/0)" in text


def test_a_title_card_is_drawn_during_the_check_and_not_again(newsroom, wechat):
    newsroom.configure({"mp": wechat.settings()}, topics=1)
    draw_title_card.cache_clear()

    [article] = newsroom.articles(newsroom.run())

    assert newsroom.deliveries(article.id)["mp"].status == "draft"
    assert draw_title_card.cache_info().misses == 1 <= draw_title_card.cache_info().hits
