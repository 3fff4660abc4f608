from dataclasses import replace
from datetime import timedelta

import pytest

from publisher.actions import drafts
from publisher.actions.memory import forget, pin, preview_memory, remember
from publisher.domain.memories import LessonUpdate
from publisher.domain.readings import PostResult, ReadsRow
from publisher.llm.contract import estimate_tokens
from publisher.memory.digest import MAX_DIGEST_TOKENS, _notable_articles
from publisher.pipeline.recall import build_recall
from tests.support.agents import get_task
from tests.support.harness import HEADLINES
from tests.support.readership import import_reads


def imported(harness, *rows, **options):
    rows = [ReadsRow(title, None, harness.services.today, reads) for title, reads in rows]
    return import_reads(harness.services, None, rows, **options)


def told(harness, workflow="daily"):
    return next_day(harness, workflow).prompt_texts["topic"]


def next_day(harness, workflow="daily"):
    return preview_memory(
        harness.services, replace(harness.services.home.workflow(), name=workflow)
    )


def history(harness, rows):
    """One article a day until yesterday, each counted at the age of a week or today."""
    today, dated = harness.services.today, []
    for age, (title, reads, follows) in enumerate(reversed(rows), 1):
        day = today - timedelta(age)
        counted = min(day + timedelta(7), today)
        dated.append(ReadsRow(title, None, day, reads, follows=follows, counted_on=counted))
    import_reads(harness.services, None, dated)


def test_the_next_runs_prompts_hold_titles_reads_reasons_and_notes(harness):
    read, rejected, unknown = harness.articles(harness.run())
    imported(harness, (read.title.upper() + "!", 4321))
    drafts.reject(harness.services, rejected.id, "mei", "Reads like an advert")
    remember(harness.services, "daily", "tone", "No exclamation marks")
    harness.model.chats.clear()

    harness.run()

    topic = get_task(harness.agents.chats("topic")[0])
    assert f"{read.title} (4321 reads)" in topic
    assert f"{unknown.title}\n" in topic
    for role in ("topic", "writer", "publisher"):
        task = get_task(harness.agents.chats(role)[0])
        assert "Reads like an advert" in task and "No exclamation marks" in task


def test_each_run_leaves_an_episode(harness):
    run = harness.run()

    [episode] = harness.store.memories.episodes("daily", 10)
    turns = harness.store.runs.entries(run.id, ("turn",))
    usages = [turn.data["usage"] for turn in turns]
    assert (episode.outcome, set(episode.topics)) == ("done", set(HEADLINES[:3]))
    assert episode.titles == tuple(article.title for article in harness.articles(run))
    assert episode.tokens == sum(u["input_tokens"] + u["output_tokens"] for u in usages) > 0
    assert episode.cost is None


def test_importing_twice_changes_nothing_and_missing_is_not_zero(harness):
    rows = [("旧文：数据库选型", 900), ("Never counted", None)]
    imported(harness, *rows, dry_run=True)
    assert told(harness) == ""

    imported(harness, *rows)
    imported(harness, *rows)

    assert told(harness) == "Did best:\n- 旧文：数据库选型 (900 reads)"


def test_memory_belongs_to_one_workflow(harness):
    harness.run()
    remember(harness.services, "daily", "tone", "Dry")

    assert "Dry" in told(harness) and told(harness, "other") == ""


def test_the_agents_are_told_what_did_best_and_worst_and_won_followers(harness):
    usual = [(f"Usual article {n}", 1000 + n, None) for n in range(30)]
    notable = [("A hit", 9000, 9), ("A flop", 40, 4), ("A slow burner", 800, 20)]
    history(harness, usual[:10] + notable + usual[10:])

    told = next_day(harness).prompt_texts

    assert "Did best:\n- A hit (9000 reads)" in told["topic"]
    assert "Did worst:\n- A flop (40 reads)" in told["topic"]
    assert "followers:\n- A slow burner (25.0 follows per 1,000 reads)" in told["topic"]
    assert "most readers:\n- A hit" in told["publisher"]
    assert "fewest:\n- A flop" in told["publisher"]


@pytest.mark.parametrize(("language", "words"), [("zh", "鑫淼焱垚"), ("en", "Word ")])
def test_the_digest_stays_within_its_tokens_however_full_memory_is(harness, language, words):
    harness.configure(language=language)
    for article in harness.articles(harness.run()):
        retitled = replace(harness.content(article.id), title=words * 2)
        drafts.edit(harness.services, article, retitled, "mei")
        drafts.reject(harness.services, article.id, "mei", words * 100)
    history(harness, [(f"{n} {words * 20}", 10**6 + n * 7919 % 10**6, n) for n in range(400)])
    for n in range(30):
        remember(harness.services, "daily", f"note {n}", words * (n + 1))
    lessons = [LessonUpdate(None, f"{n} {words * 10}", (1,)) for n in range(8)]
    harness.store.lessons.learn("daily", 10**6, lessons)

    coming = next_day(harness)

    # The choices of headline get only the room that is left.
    assert all(told for name, told in vars(coming.digest).items() if name != "retitled")
    assert all(
        0 < estimate_tokens(text) < MAX_DIGEST_TOKENS for text in coming.prompt_texts.values()
    )


def test_a_pinned_note_is_told_when_there_is_no_room_for_all(harness):
    for key in ("oldest", "middle", "latest"):
        remember(harness.services, "daily", key, "字" * 120)
    assert list(next_day(harness).digest.notes) == ["latest", "middle"]

    pin(harness.services, "daily", "oldest")

    coming = next_day(harness)
    assert list(coming.digest.notes) == ["oldest", "latest"]
    assert [note.key for note in coming.notes if not coming.has_room_for(note)] == ["middle"]


def test_recall_finds_two_character_chinese_words_and_forgets_deleted_notes(harness):
    imported(harness, ("国产芯片的下一步", 500), ("周末去哪里", 9000))
    remember(harness.services, "daily", "芯片", "少写参数")
    remember(harness.services, "daily", "芯片禁区", "不写传闻")
    forget(harness.services, "daily", "芯片禁区")

    found = build_recall(harness.services, "daily").search("芯片")

    assert [article.title for article in found.articles] == ["国产芯片的下一步"]
    assert found.notes == {"芯片": "少写参数"}


def test_an_article_at_two_destinations_has_one_figure_in_the_prompt():
    def post(destination, reads, score):
        return PostResult(1, 7, destination, "Ferries", None, reads, None, score)

    best, worst, _ = _notable_articles([post("mp", 12000, -0.1), post("blog", 3100, 0.9)])

    assert ([each.reads for each in best], worst) == ([12000], [])
