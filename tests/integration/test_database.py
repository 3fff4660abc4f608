"""The database's format, and sharing it."""

import re
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from publisher.domain.errors import StorageError
from publisher.domain.journal import Interrupted, Journal
from publisher.domain.states import RunStatus
from publisher.storage.database import Database, connect_without_migrating
from publisher.storage.journals import RunEntries
from publisher.storage.runs import run_lease
from publisher.storage.tables import metadata
from publisher.storage.upgrading import SCHEMA, migrate
from tests.support.prerequisites import ROOT

OPENER = """
import sys, pathlib, alembic.command
from publisher.domain.time import system_clock
from publisher.storage.store import Store
print(flush=True)
sys.stdin.read()
print(Store.open(pathlib.Path(sys.argv[1]), system_clock).runs.add("daily", {}).id)
"""


@pytest.mark.both_databases
def test_the_migrations_yield_exactly_the_tables(home):
    with home.services().store.database.connect() as connection:
        # PostgreSQL cannot compare two values of JSON.
        defaults = connection.dialect.name == "sqlite"
        context = MigrationContext.configure(connection, opts={"compare_server_default": defaults})
        assert compare_metadata(context, metadata) == []


def test_a_new_sqlite_database_is_the_one_that_the_migrations_make(tmp_path):
    def definitions(connection):
        rows = connection.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL")
        return {name: sorted(re.findall(r"\w+", sql)) for name, sql in rows}

    with connect_without_migrating(tmp_path / "migrated.db") as migrated:
        migrate(migrated)
        context = MigrationContext.configure(migrated, opts={"compare_server_default": True})
        assert compare_metadata(context, metadata) == []
        with Database(tmp_path / "new.db").connect() as new:
            assert definitions(new) == definitions(migrated)


def test_the_known_format_is_the_newest_migration():
    assert ScriptDirectory(str(ROOT / "publisher" / "migrations")).get_heads() == [SCHEMA]


@pytest.mark.parametrize(
    ("version", "told"), [("9999", "newer release.*Upgrade"), ("0000abcd", "another program's")]
)
def test_an_unknown_format_is_refused_and_left_alone(tmp_path, version, told):
    Database(path := tmp_path / "a.db").engine.dispose()
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = ?", [version])
        with pytest.raises(StorageError, match=told):
            Database(path)
        assert connection.execute("SELECT * FROM alembic_version").fetchall() == [(version,)]


@pytest.mark.parametrize("damage", [lambda _: b"not a database" * 99, lambda whole: whole[:5000]])
def test_a_damaged_database_is_refused_and_left_alone(tmp_path, damage):
    Database(path := tmp_path / "a.db").engine.dispose()
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(StorageError, match=r"a\.db.*Restore it from a backup"):
        Database(path)
    assert path.read_bytes() == damaged


def test_two_processes_can_open_a_new_home_at_once(home):
    command = [sys.executable, "-c", OPENER, str(home.path / "data")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as one, subprocess.Popen(command, **pipes) as other:
        for process in (one, other):
            process.stdout.readline()
        for process in (one, other):
            process.stdin.close()
        assert {one.stdout.read(), other.stdout.read()} == {"1\n", "2\n"}


@pytest.mark.both_databases
def test_an_executor_that_lost_its_run_can_neither_write_nor_end_it(home):
    store = home.services().store
    run_id = store.runs.add("daily", {}).id
    stale, fresh = store.runs.claim(run_id), store.runs.claim(run_id)
    Journal(RunEntries(store.database, fresh)).write("turn", "note", "fresh")

    with pytest.raises(Interrupted):
        Journal(RunEntries(store.database, stale)).write("turn", "note", "stale")
    store.runs.record_status(stale, RunStatus.FAILED, None, None)

    assert [entry.data for entry in store.runs.entries(run_id)] == ["fresh"]
    assert store.runs.get(run_id).status == "running"


@pytest.mark.both_databases
@pytest.mark.parametrize("kind", ["run", "delivery", "sync", "message"])
def test_whoever_lost_a_lease_can_neither_write_nor_send(harness, editor, kind):
    store, _ = harness.store, editor.add()
    run_id = store.runs.add("daily", {}).id

    def take_delivery():
        store.deliveries.revoke_leases()
        return held.enter_context(store.deliveries.claim(1)).lease

    take = {
        "run": lambda: run_lease(store.runs.claim(run_id)),
        "delivery": take_delivery,
        "sync": lambda: store.readership.claim_sync("daily", "blog", until=harness.clock()),
        "message": lambda: store.messages.claim("channel", "news", until=harness.clock()),
    }[kind]
    with ExitStack() as held:
        stale, fresh = store.under(take()), store.under(take())

        fresh.database.check_lease()
        fresh.memories.set_note("daily", "by", "fresh")
        with pytest.raises(Interrupted):
            stale.database.check_lease()
        with pytest.raises(Interrupted):
            stale.memories.set_note("daily", "by", "stale")

    assert [note.value for note in store.memories.notes("daily")] == ["fresh"]
