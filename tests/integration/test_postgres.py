"""What is particular to keeping the store on PostgreSQL."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import make_url, select, update

from publisher.actions import drafts
from publisher.actions.runs import start_run
from publisher.domain.errors import NotFound, SettingsError, StorageError
from publisher.domain.secrets import redact
from publisher.domain.time import system_clock
from publisher.jobs.executor import create_executor
from publisher.storage import job_queue
from publisher.storage import postgres as dialect
from publisher.storage.database import Database
from publisher.storage.job_queue import (
    _CLOSE_WHEN_SILENT,
    create_job_tables,
    list_connected_workers,
)
from publisher.storage.store import Store
from publisher.storage.tables import runs
from tests.support.editor import SAMPLE_CONTENT
from tests.support.home import wait_for
from tests.support.postgres import PASSWORD


def opened(url, folder):
    return Store.open(folder, system_clock, url=url)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql"])
def test_database_url_in_the_env_file_selects_postgres(home, postgres, scheme):
    opened(postgres, home.path).runs.add("daily", {})
    home.write(".env", f"DATABASE_URL={postgres.replace('postgresql', scheme)}\n")

    assert len(home.json("runs", "list")["runs"]) == 1
    assert not list(home.path.rglob("*.db"))
    assert redact(f"it is {PASSWORD}") == "it is [hidden]"


@pytest.mark.parametrize(
    "typed", ["mysql://a:hunter2@127.0.0.1/b", "hunter2", "postgres://a:x@hunter2@127.0.0.1/b"]
)
def test_an_address_of_another_shape_is_refused_unshown(tmp_path, typed):
    with pytest.raises(SettingsError, match="DATABASE_URL must look like") as refused:
        opened(typed, tmp_path)
    assert "hunter2" not in str(refused.value)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(dialect, "find_spec", lambda _: None)
    with pytest.raises(SettingsError, match="needs the postgres extra"):
        opened("postgres://a@127.0.0.1/b", tmp_path)


def test_a_server_that_refuses_is_named_without_the_password(tmp_path, postgres):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        unreachable = f"postgres://a:hunter2@127.0.0.1:{deaf.getsockname()[1]}/b"
        for url in (unreachable, postgres.replace(PASSWORD, "hunter2")):
            with pytest.raises(StorageError, match=r"127\.0\.0\.1.*Check DATABASE_URL") as refused:
                opened(url, tmp_path)
            assert "hunter2" not in str(refused.value)


def test_a_database_that_cannot_hold_chinese_is_refused(tmp_path, postgres_cluster):
    postgres_cluster.sql("CREATE DATABASE latin ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    with pytest.raises(SettingsError, match="encoded as LATIN1"):
        opened(postgres_cluster.url("latin"), tmp_path)


def test_writers_take_turns_across_connections(tmp_path, postgres):
    opened(postgres, tmp_path).runs.add("daily", {})

    def count_up(database):
        for _ in range(25):
            with database.write() as connection:
                epoch = connection.scalar(select(runs.c.epoch))
                connection.execute(update(runs).values(epoch=epoch + 1))

    databases = [Database(make_url(postgres)) for _ in range(4)]
    with ThreadPoolExecutor() as threads:
        list(threads.map(count_up, databases))
    assert databases[0].values(select(runs.c.epoch)) == [100]


def test_several_can_open_an_empty_database_at_once(home, postgres_cluster):
    with postgres_cluster.database(migrated=False) as url:
        home.env["DATABASE_URL"] = url
        with ThreadPoolExecutor() as threads:
            listed = list(threads.map(lambda _: home.json("runs", "list"), range(3)))
    assert [each["runs"] for each in listed] == [[]] * 3


def test_a_failed_transaction_leaves_nothing(tmp_path, postgres):
    store = opened(postgres, tmp_path)
    store.runs.add("daily", {})
    with pytest.raises(KeyError), store.database.write() as connection:
        connection.execute(update(runs).values(epoch=5))
        raise KeyError
    assert store.runs.get(1).epoch == 0


def test_having_no_free_connection_is_a_failure_of_the_database(tmp_path, postgres):
    """Any other error would end a worker's heartbeat for good, and fail its runs."""
    store = opened(postgres, tmp_path)
    store.database.engine.pool._timeout = 0.01
    with pytest.raises(StorageError, match="no connection came free"), ExitStack() as held:
        for _ in range(11):
            held.enter_context(store.database.connect())
    assert store.runs.unfinished() == []


def test_nul_characters_and_huge_ids_are_no_fault(tmp_path, postgres):
    store = opened(postgres, tmp_path)
    store.memories.set_note("daily", "a\0b", "c\0d")
    run = store.runs.add("daily", {"text": "a\0b", "code": r"\u0000", "both": "\\\0"})

    assert [(n.key, n.value) for n in store.memories.notes("daily")] == [("a\ufffdb", "c\ufffdd")]
    assert store.runs.snapshot(run.id) == {
        "text": "a\ufffdb",
        "code": r"\u0000",
        "both": "\\\ufffd",
    }
    with pytest.raises(NotFound):
        store.runs.get(2**40)


@pytest.mark.on_postgres
def test_the_jobs_that_format_0001_left_are_carried_on(harness, postgres_cluster, database_url):
    """One was running in a worker that was stopped, with a delivery's lease, and one was queued."""
    harness.without_model()
    harness.home.workflow("weekly", language="en", sources=[harness.news.url])
    harness.reopen()
    store = harness.store
    article = drafts.add(harness.services, "daily", SAMPLE_CONTENT, "mei").article_id
    running, queued = (start_run(harness.services, name).id for name in ("daily", "weekly"))
    store.runs.claim(running)
    with store.database.write() as connection:
        create_job_tables(connection)
    postgres_cluster.sql(
        "INSERT INTO procrastinate_workers DEFAULT VALUES;"
        "INSERT INTO procrastinate_jobs "
        "(queue_name, task_name, lock, queueing_lock, args, status, worker_id) VALUES "
        """('run', 'run', 'workflow daily', 'run 1', '{"id": 1}', 'doing', 1),"""
        """('run', 'run', 'workflow weekly', 'run 2', '{"id": 2}', 'todo', NULL);"""
        "UPDATE deliveries SET lease_holder = '1:5d41402abc4b2a76'",
        database_url,
    )

    with create_executor(lambda: harness.services) as executor:
        wait_for(lambda: executor.dispatch() or not store.runs.unfinished())
        wait_for(lambda: executor.dispatch() or not store.deliveries.unfinished())

    assert [store.runs.get(run).status for run in (running, queued)] == ["done", "done"]
    assert harness.deliveries(article)["files"].status == "draft"
    assert postgres_cluster.sql("SELECT id FROM procrastinate_jobs", database_url) == []


@pytest.mark.on_postgres
def test_the_worker_that_has_run_longest_leads_until_it_leaves(harness):
    with create_executor(lambda: harness.services) as second:
        with create_executor(lambda: harness.services) as first:
            first.dispatch()
            second.dispatch()
            assert (first.is_leader, second.is_leader) == (True, False)
        wait_for(lambda: second.dispatch() or second.is_leader)


@pytest.mark.on_postgres
def test_the_server_closes_the_session_of_a_worker_that_falls_silent(harness, monkeypatch):
    monkeypatch.setattr(job_queue, "_HEARTBEAT_SECONDS", 600)
    monkeypatch.setattr(job_queue, "_CLOSE_WHEN_SILENT", _CLOSE_WHEN_SILENT.replace("20s", "2s"))
    with create_executor(lambda: harness.services) as executor:
        executor.dispatch()
        wait_for(lambda: not list_connected_workers(harness.store.database))
        executor.dispatch()
        assert executor.is_leader
