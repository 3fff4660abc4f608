"""A full disk and a locked database: a clear error, and nothing lost or sent twice."""

import resource
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event, update

from publisher.actions import drafts
from publisher.actions.runs import start_run
from publisher.domain.errors import StorageError
from publisher.jobs.executor import SqliteExecutor
from publisher.storage import database
from publisher.storage.tables import deliveries
from tests.support.editor import SAMPLE_CONTENT
from tests.support.home import wait_for


@pytest.fixture
def other(harness, monkeypatch):
    """Another program's connection, which ours waits only briefly for."""
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    harness.reopen()
    path = harness.store.database.path
    with closing(sqlite3.connect(path, check_same_thread=False)) as connection:
        yield connection


def test_a_command_past_a_real_size_limit_says_so_and_resume_finishes_its_run(harness):
    home = harness.home
    harness.configure(topics=1)
    size = harness.store.database.path.stat().st_size + 100_000

    def limited():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    with home.start("run", preexec_fn=limited) as process:
        _, told = process.communicate(timeout=120)

    assert process.returncode == 1 and "Traceback" not in told, told
    assert "may be full" in told and "Nothing saved is lost" in told
    assert harness.store.runs.entries(1)
    harness.work()
    assert harness.store.runs.get(1).status == "done" and len(home.markdown_files) == 1


def test_a_full_database_refuses_a_change_whole(harness, editor):
    store, article = harness.store, editor.add()

    def full(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # as many as it has

    event.listen(store.database.engine, "checkout", full)
    with pytest.raises(StorageError, match=r"disk is full.*Make room"):
        editor.edit(article, markdown="The ferries now fly far. " * 2000)
    assert harness.content(article).markdown == SAMPLE_CONTENT.markdown
    assert len(store.articles.history(article)) == 1


def test_a_lock_in_the_middle_of_a_step_does_not_fail_the_run(harness, other):
    harness.configure(topics=1)
    write, lifts = harness.agents.writer, harness.store.database.engine
    harness.agents.writer = lambda chat: other.execute("BEGIN IMMEDIATE") and write(chat)
    event.listen(lifts, "handle_error", lambda _: other.rollback())
    run = start_run(harness.services, None)

    with pytest.raises(StorageError, match=r"locked.*Close the other program"):
        harness.work()
    harness.agents.writer = write
    harness.work()

    assert harness.store.runs.get(run.id).status == "done"
    assert len(harness.agents.chats("topic")) == 2 and len(harness.home.markdown_files) == 1


@pytest.mark.parametrize("briefly", [True, False])
def test_a_lock_just_after_a_draft_was_made_makes_no_second_one(
    harness, editor, wechat, other, monkeypatch, briefly
):
    harness.configure({"mp": wechat.settings()})
    answer = wechat.answer

    def locking(request):
        if request.path.endswith("draft/add"):
            other.execute("BEGIN IMMEDIATE")
        return answer(request)

    monkeypatch.setattr(wechat, "answer", locking)
    if briefly:
        event.listen(harness.store.database.engine, "handle_error", lambda _: other.rollback())
    article = drafts.add(harness.services, None, SAMPLE_CONTENT, "mei").article_id
    with pytest.raises(StorageError, match="locked"):
        harness.work()
    other.rollback()
    harness.work()

    assert editor.states(article) == {"mp": "draft"} and len(wechat.drafts) == 1


def test_an_executor_that_starts_on_a_locked_database_still_frees_a_dead_ones_claims(
    harness, editor, other
):
    article = drafts.add(harness.services, None, SAMPLE_CONTENT, "mei").article_id
    harness.store.database.change(update(deliveries).values(lease_holder=":of a killed daemon"))
    with SqliteExecutor(lambda: harness.services) as executor:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StorageError):
            executor.dispatch()
        other.rollback()
        executor.dispatch()
        wait_for(lambda: editor.states(article) == {"files": "draft"}, 20)
