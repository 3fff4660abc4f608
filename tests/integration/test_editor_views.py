"""How an editor directs the writing: audience, voice, format, their own view."""

from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.runs import confirm_topics, retry_all_now
from publisher.domain.articles import Format
from publisher.domain.errors import Refused, SettingsError, UsageError
from tests.support.agents import stories_in, task_of
from tests.support.model import refusal

CONFIRMING = ["collect", {"name": "pick", "confirm": True}, "write", "prepare", "check", "deliver"]
VIEW = "I think that 37 teams will regret this."


def instructions(newsroom, role):
    return [chat["messages"][0]["content"] for chat in newsroom.agents.chats(role)]


def one_article(newsroom, **workflow):
    newsroom.configure(topics=1, **workflow)
    return newsroom.articles(newsroom.run())[0].id


def test_audience_length_and_voice_stand_in_a_prompt_that_never_varies(newsroom):
    newsroom.home.write("best.md", "---\ntitle: 旧文\n---\n短句。不绕弯子。".encode("gbk"))
    newsroom.configure(audience="Port engineers", length=450, voice="Dry", voice_samples="best.md")

    newsroom.run()

    [prompt] = set(instructions(newsroom, "writer"))
    assert all(part in prompt for part in ("Port engineers", "450 words", "Dry", "不绕弯子"))
    assert "旧文" not in prompt and "Port engineers" in instructions(newsroom, "topic")[0]


def test_a_missing_voice_sample_is_named_before_any_token_is_spent(newsroom):
    newsroom.configure(voice_samples=["gone.md"])

    with pytest.raises(SettingsError, match=r"gone\.md"):
        newsroom.run()


def test_the_topic_agent_chooses_among_the_workflows_formats(newsroom):
    def topic(chat):
        picks = newsroom.agents.picks(list(stories_in(chat))[:2])
        picks["topics"][0]["format"], picks["topics"][1]["format"] = "Tutorial", "roundup"
        return picks

    newsroom.agents.topic = topic
    newsroom.configure(formats="Analysis, tutorial")

    run = newsroom.run()

    assert sorted(a.topic.format for a in newsroom.articles(run)) == ["analysis", "tutorial"]
    assert "roundup" not in instructions(newsroom, "topic")[0]
    assert sum("a tutorial" in task_of(chat) for chat in newsroom.agents.chats("writer")) == 1


def test_a_roundup_reads_and_covers_each_of_its_stories(newsroom):
    def topic(chat):
        first, *others = list(stories_in(chat))[:3]
        return {"topics": [newsroom.agents.picks([first])["topics"][0] | {"also": others}]}

    newsroom.agents.topic = topic

    [article] = newsroom.articles(newsroom.run(format=Format.ROUNDUP))

    assert len(newsroom.store.articles.sources(article.id)) == 3
    assert len(newsroom.store.articles.covered("daily")) == 3


def test_one_link_is_retold_with_attribution(newsroom):
    [article] = newsroom.articles(newsroom.run(newsroom.news.entries[0]["link"]))

    assert article.topic.format == "retelling"
    assert "a retelling" in task_of(newsroom.agents.chats("writer")[0])


def test_nothing_is_written_until_the_topics_are_confirmed(newsroom):
    newsroom.configure(steps=CONFIRMING)
    run = newsroom.run()
    retry_all_now(newsroom.services)
    newsroom.work()
    assert run.status == "waiting" and newsroom.agents.chats("writer") == []
    with pytest.raises(UsageError, match="no topic 4"):
        confirm_topics(newsroom.services, run.id, "mei", [4])

    confirm_topics(newsroom.services, run.id, "mei", [2], {2: VIEW})
    newsroom.work()

    [article], [chat] = newsroom.articles(run), newsroom.agents.chats("writer")
    assert f"<view>\n{VIEW}" in task_of(chat)
    assert "at an editor's direction" in newsroom.revision(article.id).notice
    assert len(newsroom.store.articles.covered("daily")) == 1
    with pytest.raises(Refused, match="no confirmation"):
        confirm_topics(newsroom.services, run.id, "mei")


def test_silence_never_confirms_topics(newsroom):
    newsroom.configure(steps=CONFIRMING)
    run = newsroom.run()

    newsroom.work(patience=timedelta(days=2))

    assert newsroom.store.runs.get(run.id).status == "done"
    assert newsroom.articles(run) == [] and "nobody confirmed" in newsroom.notes(run)


def test_a_revision_takes_the_editors_view_as_a_source_and_voids_approval(newsroom, editor):
    article = one_article(newsroom)
    editor.approve(article)

    assert editor.revise(article, VIEW).status == "done"

    assert VIEW in newsroom.content(article).markdown and newsroom.flags(article) == []
    assert VIEW in task_of(newsroom.agents.chats("checker")[-1])
    assert newsroom.store.articles.get(article).status == "review"
    assert VIEW not in newsroom.home.markdown_files[0].read_text()


def test_a_revision_that_outlasts_an_outage_enters_review_as_it_was_checked(newsroom):
    article = one_article(newsroom)
    digest, packaging = newsroom.content(article).digest, newsroom.agents.publisher
    busy = refusal(429, "Busy.", headers={"Retry-After": "30"})

    def checker(chat):
        del newsroom.agents.checker
        newsroom.agents.publisher = lambda chat: packaging(chat) | {"digest": "No model saw this."}
        return busy

    newsroom.agents.publisher, newsroom.agents.checker = lambda _: busy, checker
    drafts.revise(newsroom.services, article, VIEW, "mei")
    newsroom.work(patience=timedelta(hours=1))

    assert VIEW in newsroom.content(article).markdown
    assert (newsroom.content(article).digest, newsroom.flags(article)) == (digest, [])


def test_a_revision_never_overwrites_an_edit_made_meanwhile(newsroom, editor):
    article = one_article(newsroom)
    started = drafts.revise(newsroom.services, article, VIEW, "mei")

    editor.edit(article, title="By hand")

    assert newsroom.store.runs.get(started.id).fault.kind == "changed"
    assert newsroom.content(article).title == "By hand"


def test_the_notice_says_who_really_wrote_it(newsroom, editor):
    article = one_article(newsroom)
    assert "written by AI" in newsroom.home.markdown_files[0].read_text()
    editor.edit(article, title="A new title is not a rewrite")
    assert "revised" not in newsroom.revision(article).notice
    editor.edit(article, markdown=newsroom.content(article).markdown + "\n\nSo we think.\n")
    assert "revised by an editor" in newsroom.revision(article).notice

    own = editor.add(type(newsroom.content(article))("Ours", "The ferries now fly. " * 12))
    assert newsroom.revision(own).notice == ""
    editor.revise(own, VIEW)
    assert newsroom.revision(own).notice.endswith("by an editor, and revised by AI.")

    assert newsroom.revision(one_article(newsroom, ai_notice=False)).notice == ""


def test_a_digest_is_never_reworded_by_a_model(newsroom):
    newsroom.without_model()
    article = one_article(newsroom)
    newsroom.home.use(newsroom.model)
    newsroom.reopen()

    with pytest.raises(Refused, match="digest"):
        drafts.revise(newsroom.services, article, VIEW, "mei")


def test_one_headline_that_a_content_filter_refuses_is_dropped_and_reported(newsroom):
    for number in range(45):
        newsroom.news.add(f"Plant{number} opens site{number}x")
    newsroom.news.add("Forbidden tidings reach the capital", published=newsroom.clock())
    newsroom.configure(interests=["tidings"])
    newsroom.model.respond = lambda chat: (
        refusal(400, "Content Exists Risk") if "Forbidden" in str(chat) else newsroom.agents(chat)
    )

    run = newsroom.run()

    assert run.status == "done" and len(newsroom.articles(run)) == 3
    assert newsroom.notes(run).count("content filter refused") == 1
    assert "Forbidden tidings" in newsroom.notes(run)
