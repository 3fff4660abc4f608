"""A workflow's folder is renamed, copied or deleted."""

import shutil
from datetime import timedelta

import pytest
from sqlalchemy import insert, select

from publisher.actions import drafts
from publisher.actions.doctor import run_diagnostics
from publisher.actions.memory import add_lesson, remember
from publisher.actions.notifications import collect_news
from publisher.actions.readings import ingest_counts
from publisher.actions.runs import start_run
from publisher.actions.workflows import rename_workflow, retire_workflow
from publisher.domain.errors import Refused, UsageError
from publisher.i18n import translate
from publisher.jobs.schedule import queue_due_run
from publisher.jobs.settings_watch import SettingsWatch
from publisher.storage.tables import key_values, messages, metadata
from publisher.storage.workflows import cache_owner
from tests.support.editor import OURS
from tests.support.formats import fill

ADVICE = "`publisher workflows rename daily tech`"


@pytest.fixture
def folder(home):
    return home.path / "workflows" / "daily"


def run_of(newsroom, name):
    started = start_run(newsroom.services, name)
    newsroom.work()
    return newsroom.articles(started)


def stories(articles):
    return {each.topic.title for each in articles}


def test_a_renamed_folder_stops_work_until_its_memory_follows(home, newsroom, folder):
    newsroom.configure(topics=2)
    earlier = newsroom.articles(newsroom.run())
    remember(newsroom.services, "daily", "tone", "No exclamation marks")
    folder.rename(folder.with_name("tech"))

    assert ADVICE in home.run("run", code=2).err
    assert ADVICE in home.run("memory", "show").err
    assert len(newsroom.store.runs.latest(None, 9)) == 1
    assert home.json("workflows", "rename", "Daily", "tech") == {"workflow": "tech", "was": "daily"}

    later = run_of(newsroom, "tech")
    assert len(stories([*earlier, *later])) == 4
    assert "No exclamation marks" in str(newsroom.agents.chats("writer")[-1])
    assert newsroom.store.articles.get(earlier[0].id).workflow == "tech"


def test_the_daemon_holds_its_slot_and_says_why(newsroom, folder):
    newsroom.configure(topics=1, schedule="0 8 * * *")
    services = newsroom.services
    newsroom.run()
    queue_due_run(services, services.home.workflow())
    folder.rename(folder.with_name("tech"))
    tech = services.home.workflow()
    queue_due_run(services, tech)
    newsroom.ahead += timedelta(days=1)

    for attempt in (
        lambda: queue_due_run(services, tech),
        lambda: drafts.add(services, None, OURS, "mei"),
        lambda: ingest_counts(services, tech, "", []),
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


def test_an_unfinished_run_waits_and_then_goes_on(newsroom, folder):
    started = start_run(newsroom.services, None)
    folder.rename(folder.with_name("tech"))
    newsroom.work()
    waiting = newsroom.store.runs.get(started.id)
    assert waiting.status == "waiting" and ADVICE in waiting.fault.message

    rename_workflow(newsroom.services, "daily", "tech")
    newsroom.work()

    assert newsroom.store.runs.get(started.id).status == "done"
    assert {each.workflow for each in newsroom.articles(started)} == {"tech"}


@pytest.mark.both_databases
def test_renaming_leaves_nothing_under_the_old_name(newsroom, folder):
    fill(newsroom)
    newsroom.work()
    db = newsroom.store.database
    db.change(insert(key_values).values(owner=cache_owner("daily"), key="asked", value="answer"))
    db.change(insert(messages).values(channel="chat", key="week/daily/2027-03-01"))
    tables = [each for each in metadata.sorted_tables if "workflow" in each.c]
    before = [len(db.rows(select(each))) for each in tables]

    rename_workflow(newsroom.services, "daily", "科技 日报")

    assert newsroom.services.home.workflow_names() == ["科技 日报"]
    assert [db.values(select(each.c.workflow)) for each in tables] == [
        ["科技 日报"] * count for count in before
    ]
    assert db.values(select(key_values.c.owner).filter_by(key="asked")) == ["cache 科技 日报"]
    assert db.values(select(messages.c.key).filter_by(channel="chat")) == [
        "week/科技 日报/2027-03-01"
    ]


@pytest.mark.both_databases
def test_what_was_tried_under_the_new_name_does_not_stand_in_the_way(newsroom, folder):
    newsroom.configure(topics=1)
    services = newsroom.services
    newsroom.run()
    remember(services, "daily", "tone", "Dry")
    remember(services, "daily", "length", "Short")
    add_lesson(services, "daily", "Lead with the price")
    shutil.copytree(folder, folder.with_name("tech"))
    start_run(services, "tech", dry_run=True)
    newsroom.work()
    remember(services, "tech", "tone", "Warm")
    shutil.rmtree(folder)

    rename_workflow(services, "daily", "tech")

    notes = {each.key: each.value for each in newsroom.store.memories.notes("tech")}
    assert notes == {"tone": "Warm", "length": "Short"}
    assert [each.text for each in newsroom.store.lessons.active("tech")] == ["Lead with the price"]


def test_a_copy_starts_with_no_memory_and_is_never_mixed_with_its_original(newsroom, folder):
    newsroom.configure(topics=1)
    earlier = newsroom.articles(newsroom.run())
    shutil.copytree(folder, folder.with_name("tech"))
    with pytest.raises(Refused, match="already there"):
        rename_workflow(newsroom.services, "daily", "tech")

    assert stories(run_of(newsroom, "tech")) == stories(earlier)
    shutil.rmtree(folder)
    assert run_of(newsroom, "tech")
    with pytest.raises(Refused, match="never mixed"):
        rename_workflow(newsroom.services, "daily", "tech")


def test_a_deleted_workflow_is_asked_about_once_unless_it_comes_back(home, newsroom, folder):
    newsroom.configure(topics=1)
    services = newsroom.services
    newsroom.run()
    with pytest.raises(Refused, match="still in use"):
        retire_workflow(services, "daily")
    tech = folder.rename(folder.with_name("tech"))

    retire_workflow(services, "daily")
    shutil.copytree(tech, folder.with_name("sport"))
    assert run_of(newsroom, "tech") and run_of(newsroom, "sport")

    shutil.copytree(tech, folder)
    assert run_of(newsroom, "daily")
    folder.rename(folder.with_name("arts"))
    with pytest.raises(UsageError, match="rename daily arts"):
        start_run(services, "arts")


@pytest.mark.parametrize("pruned", [False, True])
def test_an_article_can_be_corrected_after_its_folder_has_gone(newsroom, editor, folder, pruned):
    newsroom.configure(topics=1, banned_words=["synergy"])
    [article] = newsroom.articles(newsroom.run())
    folder.rename(folder.with_name("tech"))
    if pruned:
        newsroom.ahead += timedelta(days=2)
        newsroom.store.retention.prune(timedelta(days=1))

    assert editor.revise(article.id, "It is all about synergy.").status == "done"
    editor.edit(article.id, title="Synergy at last")

    assert newsroom.revision(article.id).number == 3
    assert ("banned" in {flag.kind for flag in newsroom.flags(article.id)}) is not pruned


@pytest.mark.parametrize("name", ["", "..", "../out", "a/b", "a\nb", "x" * 300, "daily"])
def test_a_bad_name_changes_nothing(newsroom, name):
    remember(newsroom.services, "daily", "tone", "Dry")
    with pytest.raises((UsageError, Refused)):
        rename_workflow(newsroom.services, "daily", name)
    assert newsroom.store.workflows.list_stored_names() == {"daily"}
    assert newsroom.services.home.workflow_file("daily").exists()


def test_a_workflow_is_not_renamed_under_a_running_run(newsroom, folder):
    newsroom.store.runs.claim(start_run(newsroom.services, None).id)
    with pytest.raises(Refused, match="under way"):
        rename_workflow(newsroom.services, "daily", "tech")
    assert folder.exists()
