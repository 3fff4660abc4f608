"""A workflow's folder is renamed, copied or deleted."""

import shutil
from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import insert, select

from publisher.actions import drafts
from publisher.actions.doctor import run_diagnostics
from publisher.actions.memory import add_lesson, remember
from publisher.actions.notifications import collect_news
from publisher.actions.runs import start_run
from publisher.actions.workflows import rename_workflow, retire_workflow
from publisher.domain.errors import Refused, UsageError
from publisher.domain.memories import ARCHIVE
from publisher.i18n import translate
from publisher.jobs.schedule import queue_due_run
from publisher.jobs.settings_watch import SettingsWatch
from publisher.storage.tables import key_values, messages, metadata
from publisher.storage.workflows import cache_owner
from tests.support.editor import SAMPLE_CONTENT
from tests.support.formats import fill_every_table
from tests.support.readership import import_reads

ADVICE = "`publisher workflows rename daily tech`"


@pytest.fixture
def folder(home):
    return home.path / "workflows" / "daily"


def run_of(harness, name):
    started = start_run(harness.services, name)
    harness.work()
    return harness.articles(started)


def stories(articles):
    return {each.topic.title for each in articles}


def test_a_renamed_folder_stops_work_until_its_memory_follows(home, harness, folder):
    harness.configure(topics=2)
    earlier = harness.articles(harness.run())
    remember(harness.services, "daily", "tone", "No exclamation marks")
    folder.rename(folder.with_name("tech"))

    assert ADVICE in home.run("run", code=2).err
    assert ADVICE in home.run("memory", "show").err
    assert len(harness.store.runs.latest(None, 9)) == 1
    assert home.json("workflows", "rename", "Daily", "tech") == {"workflow": "tech", "was": "daily"}

    later = run_of(harness, "tech")
    assert len(stories([*earlier, *later])) == 4
    assert "No exclamation marks" in str(harness.agents.chats("writer")[-1])
    assert harness.store.articles.get(earlier[0].id).workflow == "tech"


def test_the_daemon_holds_its_slot_and_says_why(harness, folder):
    harness.configure(topics=1, schedule="0 8 * * *")
    services = harness.services
    harness.run()
    queue_due_run(services, services.home.workflow())
    folder.rename(folder.with_name("tech"))
    tech = services.home.workflow()
    queue_due_run(services, tech)
    harness.clock_offset += timedelta(days=1)

    for attempt in (
        lambda: queue_due_run(services, tech),
        lambda: drafts.add(services, None, SAMPLE_CONTENT, "mei"),
        lambda: import_reads(services, tech.name, []),
    ):
        with pytest.raises(UsageError, match=ADVICE):
            attempt()
    [mistake] = SettingsWatch(services, lambda: services.home).list_errors()
    assert ADVICE in mistake and "改了名" in translate(mistake, "zh")
    assert [each.findings[0].message for each in run_diagnostics(services) if each.failed] == [
        mistake
    ]
    [news] = collect_news(services, [tech])
    assert ADVICE.strip("`") in news.build().lines[0].text

    rename_workflow(services, "daily", "tech")
    assert queue_due_run(services, tech).slot


def test_an_unfinished_run_waits_and_then_goes_on(harness, folder):
    started = start_run(harness.services, None)
    folder.rename(folder.with_name("tech"))
    harness.work()
    waiting = harness.store.runs.get(started.id)
    assert waiting.status == "waiting" and ADVICE in waiting.fault.message

    rename_workflow(harness.services, "daily", "tech")
    harness.work()

    assert harness.store.runs.get(started.id).status == "done"
    assert {each.workflow for each in harness.articles(started)} == {"tech"}


@pytest.mark.both_databases
def test_renaming_leaves_nothing_under_the_old_name(harness, folder):
    fill_every_table(harness)
    harness.work()
    db = harness.store.database
    db.change(insert(key_values).values(owner=cache_owner("daily"), key="asked", value="answer"))
    db.change(insert(messages).values(channel="chat", key="week/daily/2027-03-01"))
    tables = [each for each in metadata.sorted_tables if "workflow" in each.c]
    before = [Counter(db.values(select(each.c.workflow))) for each in tables]

    rename_workflow(harness.services, "daily", "科技 日报")

    assert harness.services.home.workflow_names() == ["科技 日报"]
    assert [Counter(db.values(select(each.c.workflow))) for each in tables] == [
        Counter({"科技 日报": each["daily"], ARCHIVE: each[ARCHIVE]}) for each in before
    ]
    assert all(each.keys() <= {"daily", ARCHIVE} for each in before)
    assert db.values(select(key_values.c.owner).filter_by(key="asked")) == ["cache 科技 日报"]
    assert db.values(select(messages.c.key).filter_by(channel="chat")) == [
        "week/科技 日报/2027-03-01"
    ]


@pytest.mark.both_databases
def test_what_was_tried_under_the_new_name_does_not_stand_in_the_way(harness, folder):
    harness.configure(topics=1)
    services = harness.services
    harness.run()
    remember(services, "daily", "tone", "Dry")
    remember(services, "daily", "length", "Short")
    add_lesson(services, "daily", "Lead with the price")
    shutil.copytree(folder, folder.with_name("tech"))
    start_run(services, "tech", dry_run=True)
    harness.work()
    remember(services, "tech", "tone", "Warm")
    shutil.rmtree(folder)

    rename_workflow(services, "daily", "tech")

    notes = {each.key: each.value for each in harness.store.memories.notes("tech")}
    assert notes == {"tone": "Warm", "length": "Short"}
    assert [each.text for each in harness.store.lessons.active("tech")] == ["Lead with the price"]


def test_a_copy_starts_with_no_memory_and_is_never_mixed_with_its_original(harness, folder):
    harness.configure(topics=1)
    earlier = harness.articles(harness.run())
    shutil.copytree(folder, folder.with_name("tech"))
    with pytest.raises(Refused, match="already there"):
        rename_workflow(harness.services, "daily", "tech")

    assert stories(run_of(harness, "tech")) == stories(earlier)
    shutil.rmtree(folder)
    assert run_of(harness, "tech")
    with pytest.raises(Refused, match="never mixed"):
        rename_workflow(harness.services, "daily", "tech")


def test_a_deleted_workflow_is_asked_about_once_unless_it_comes_back(home, harness, folder):
    harness.configure(topics=1)
    services = harness.services
    harness.run()
    with pytest.raises(Refused, match="still in use"):
        retire_workflow(services, "daily")
    tech = folder.rename(folder.with_name("tech"))

    retire_workflow(services, "daily")
    shutil.copytree(tech, folder.with_name("sport"))
    assert run_of(harness, "tech") and run_of(harness, "sport")

    shutil.copytree(tech, folder)
    assert run_of(harness, "daily")
    folder.rename(folder.with_name("arts"))
    with pytest.raises(UsageError, match="rename daily arts"):
        start_run(services, "arts")


@pytest.mark.parametrize("pruned", [False, True])
def test_an_article_can_be_corrected_after_its_folder_has_gone(harness, editor, folder, pruned):
    harness.configure(topics=1, banned_words=["synergy"])
    [article] = harness.articles(harness.run())
    folder.rename(folder.with_name("tech"))
    if pruned:
        harness.clock_offset += timedelta(days=2)
        harness.store.retention.prune(timedelta(days=1))

    assert editor.revise(article.id, "It is all about synergy.").status == "done"
    editor.edit(article.id, title="Synergy at last")

    assert harness.revision(article.id).number == 3
    assert ("banned" in {flag.kind for flag in harness.flags(article.id)}) is not pruned


@pytest.mark.parametrize("name", ["", "..", "../out", "a/b", "a\nb", "x" * 300, "daily"])
def test_a_bad_name_changes_nothing(harness, name):
    remember(harness.services, "daily", "tone", "Dry")
    with pytest.raises((UsageError, Refused)):
        rename_workflow(harness.services, "daily", name)
    assert harness.store.workflows.list_stored_names() == {"daily"}
    assert harness.services.home.workflow_file("daily").exists()


def test_a_workflow_is_not_renamed_under_a_running_run(harness, folder):
    harness.store.runs.claim(start_run(harness.services, None).id)
    with pytest.raises(Refused, match="under way"):
        rename_workflow(harness.services, "daily", "tech")
    assert folder.exists()
