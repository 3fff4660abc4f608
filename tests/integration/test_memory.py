from datetime import date

from publisher.actions import drafts
from publisher.actions.memory import forget_note, set_note
from publisher.actions.metrics import import_reads
from publisher.config.prompts import fill
from publisher.domain.readings import ReadsRow
from publisher.memory.digest import digest_of
from publisher.steps.recalling import recall_for
from tests.support.agents import task_of
from tests.support.newsroom import HEADLINES


def imported(newsroom, *rows, **options):
    rows = [ReadsRow(title, None, date(2026, 5, 1), reads) for title, reads in rows]
    return import_reads(newsroom.services, None, rows, **options)


def told(newsroom, workflow="daily"):
    digest = digest_of(newsroom.store.memories, workflow, newsroom.services.zone)
    return fill(newsroom.services.home.workflow().prompts, "en", "memory", memory=digest)


def test_the_next_runs_prompts_hold_titles_reads_reasons_and_notes(newsroom):
    read, rejected, unknown = newsroom.articles(newsroom.run())
    imported(newsroom, (read.title.upper() + "!", 4321))
    drafts.reject(newsroom.services, rejected.id, "mei", "Reads like an advert")
    set_note(newsroom.services, "daily", "tone", "No exclamation marks")
    newsroom.model.chats.clear()

    newsroom.run()

    topic = task_of(newsroom.agents.chats("topic")[0])
    assert f"{read.title} (4321 reads)" in topic
    assert f"{unknown.title}\n" in topic
    for role in ("topic", "writer", "publisher"):
        task = task_of(newsroom.agents.chats(role)[0])
        assert "Reads like an advert" in task and "No exclamation marks" in task


def test_each_run_leaves_an_episode(newsroom):
    run = newsroom.run()

    [episode] = newsroom.store.memories.episodes("daily", 10)
    turns = newsroom.store.runs.entries(run.id, ("turn",))
    usages = [turn.data["usage"] for turn in turns]
    assert (episode.outcome, set(episode.topics)) == ("done", set(HEADLINES[:3]))
    assert episode.titles == tuple(article.title for article in newsroom.articles(run))
    assert episode.tokens == sum(u["input_tokens"] + u["output_tokens"] for u in usages) > 0
    assert episode.cost is None


def test_importing_twice_changes_nothing_and_missing_is_not_zero(newsroom):
    rows = [("旧文：数据库选型", 900), ("Never counted", None)]
    imported(newsroom, *rows, dry_run=True)
    assert told(newsroom) == ""

    imported(newsroom, *rows)
    imported(newsroom, *rows)

    assert told(newsroom) == "Most read:\n- 旧文：数据库选型 (900 reads)"


def test_memory_belongs_to_one_workflow(newsroom):
    newsroom.run()
    set_note(newsroom.services, "daily", "tone", "Dry")

    assert "Dry" in told(newsroom) and told(newsroom, "other") == ""


def test_the_digest_does_not_grow_with_history(newsroom):
    imported(newsroom, *((f"Old article {n:04}", 1000 + n) for n in range(20)))
    short = told(newsroom)
    imported(newsroom, *((f"Old article {n:04}", 1000 + n) for n in range(2000)))

    assert len(told(newsroom)) == len(short)


def test_recall_finds_two_character_chinese_words_and_forgets_deleted_notes(newsroom):
    imported(newsroom, ("国产芯片的下一步", 500), ("周末去哪里", 9000))
    set_note(newsroom.services, "daily", "芯片", "少写参数")
    set_note(newsroom.services, "daily", "芯片禁区", "不写传闻")
    forget_note(newsroom.services, "daily", "芯片禁区")

    found = recall_for(newsroom.services, "daily").search("芯片")

    assert [article.title for article in found.articles] == ["国产芯片的下一步"]
    assert found.notes == {"芯片": "少写参数"}
