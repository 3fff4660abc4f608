"""Databases of earlier releases: opening them, upgrading them, and moving them to PostgreSQL."""

import re
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import URL, NullPool, create_engine, inspect, make_url, select

from publisher.actions.editors import log_in
from publisher.domain.errors import Refused, StorageError
from publisher.storage import backups, upgrading
from publisher.storage.database import Database
from publisher.storage.opening import DATABASE_FILE
from publisher.storage.tables import metadata
from tests.support.formats import FORMATS, PASSWORD, copy_to_postgres, install_kept_database
from tests.support.prerequisites import ROOT

NEXT = """
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.execute("CREATE TABLE later (id INTEGER)")
    op.execute("{}")
"""


def go_back_to(kept, harness):
    harness.home.close()
    install_kept_database(kept, harness.home)
    file = harness.home.path / "data" / DATABASE_FILE
    if url := harness.store.database.url:
        copy_to_postgres(file, url, kept.name)
    with closing(sqlite3.connect(file)) as connection:
        [last] = connection.execute("SELECT max(finished_at) FROM journal").fetchone()
    harness.clock_offset = datetime.fromisoformat(last).replace(tzinfo=UTC) - datetime.now(UTC)
    return url or file


def finish(harness, editor):
    store = harness.store
    [run], [draft] = store.runs.unfinished(), store.articles.latest(None, ["review"], 9)
    harness.work()
    editor.approve(draft.id)
    [written] = harness.articles(run)
    assert store.runs.get(run.id).status == "done" and not harness.agents.chats("writer")
    assert editor.states(written.id) == {"files": "draft"}
    assert editor.states(draft.id) == {"files": "live"} and len(harness.home.markdown_files) == 3
    assert log_in(store, "mei", PASSWORD, "127.0.0.1")


@pytest.fixture
def today(harness):
    """The place of a database in today's format."""
    return go_back_to(FORMATS / upgrading.SCHEMA, harness)


@pytest.mark.both_databases
@pytest.mark.parametrize("kept", sorted(FORMATS.iterdir()), ids=lambda folder: folder.name)
def test_a_kept_database_opens_its_run_finishes_and_its_draft_goes_out(harness, editor, kept):
    place = go_back_to(kept, harness)
    assert any((found := contents(place)).values())
    assert found == contents(harness.home.path / "data" / DATABASE_FILE)  # as SQLite upgrades it
    harness.reopen()
    finish(harness, editor)


@pytest.fixture
def next_release(home, today, tmp_path, monkeypatch):
    def install(statement="SELECT 1"):
        folder = shutil.copytree(ROOT / "publisher" / "migrations", tmp_path / "migrations")
        (folder / "versions" / "9000.py").write_text(NEXT.format(upgrading.SCHEMA, statement))
        monkeypatch.setattr(upgrading, "MIGRATIONS", folder)
        monkeypatch.setattr(upgrading, "SCHEMA", "9000")
        patch = f"u.MIGRATIONS, u.SCHEMA = {str(folder)!r}, '9000'"
        program = f"from publisher import cli; import publisher.storage.upgrading as u; {patch}"
        home.program = [sys.executable, "-c", f"{program}; cli.main()"]

    return install


def is_upgraded(place):
    url = place.set(drivername="postgresql+psycopg") if isinstance(place, URL) else None
    return inspect(create_engine(url or f"sqlite:///{place}", poolclass=NullPool)).has_table(
        "later"
    )


def backups_of(home):
    return list(home.path.glob("data/backups/*"))


@pytest.mark.both_databases
def test_an_upgrade_backs_up_first_and_the_work_goes_on(harness, editor, today, next_release):
    next_release()
    harness.reopen()
    [backup] = backups_of(harness.home)
    assert backup.name.startswith("before-upgrade-") and is_upgraded(today)
    assert b"alembic_version" in (saved := backup.read_bytes()) and b"later (" not in saved
    finish(harness, editor)


@pytest.mark.both_databases
def test_an_upgrade_that_fails_changes_nothing_and_piles_up_no_backups(
    harness, today, next_release
):
    next_release("SELECT * FROM nowhere")
    with pytest.raises(StorageError, match="nowhere"):
        harness.reopen()
    assert not is_upgraded(today) and backups_of(harness.home) == []


def test_upgrades_that_are_killed_leave_one_backup(harness, today, next_release, tmp_path):
    next_release()
    migration = tmp_path / "migrations" / "versions" / "9000.py"
    sound = migration.read_text()
    migration.write_text(f"{sound}    import os; os.kill(os.getpid(), 9)")
    for _ in range(2):
        harness.home.run("db", "upgrade", code=-9)
        [left] = backups_of(harness.home)
    migration.write_text(sound)
    left.with_name(f".{left.name}.killed.part").touch()
    harness.reopen()
    [backup] = backups_of(harness.home)
    assert is_upgraded(today) and re.fullmatch(r"before-upgrade-\d+T\d+Z\.db", backup.name)


@pytest.mark.on_postgres
def test_with_no_pg_dump_the_daemon_says_what_to_do_and_that_works(harness, today, next_release):
    home, before = harness.home, contents(today)
    next_release()
    home.env["PATH"] = str(home.path)

    told = home.run("serve", "--port", 0, code=1).err

    advised = re.findall("`(.*?)`", told)
    assert advised == ["pg_dump --format custom", "publisher db upgrade --no-backup"]
    assert advised[1] in (ROOT / "docs" / "operations.md").read_text("utf-8")
    assert not is_upgraded(today) and backups_of(home) == []
    assert home.json(*advised[1].split()[1:]) == {
        "format": "9000",
        "upgraded": True,
        "backup": None,
    }
    assert is_upgraded(today) and backups_of(home) == [] and contents(today) == before


def test_an_upgrade_that_would_orphan_rows_is_undone(harness, today, next_release):
    next_release("DELETE FROM editors")  # With foreign keys on, their logins would silently go.
    with pytest.raises(StorageError, match="would break rows of logins"):
        harness.reopen()
    assert not is_upgraded(today)


def test_no_upgrade_beside_the_old_release_or_without_a_backup(
    harness, today, next_release, monkeypatch
):
    old = Database(today)
    next_release()
    with pytest.raises(Refused, match=r"needs an upgraded database.*Stop the daemon"):
        harness.reopen()
    old.engine.dispose()
    monkeypatch.setattr(backups, "_SPARE_BYTES", shutil.disk_usage(today).total)
    with pytest.raises(StorageError, match="--no-backup"):
        harness.reopen()
    assert not is_upgraded(today)


def test_upgrading_a_current_database_does_nothing(harness, today):
    expected = {"format": upgrading.SCHEMA, "upgraded": False, "backup": None}
    assert harness.home.json("db", "upgrade") == expected


def contents(place):
    database = Database(place)
    found = {t.name: database.rows(select(t)) for t in metadata.sorted_tables}
    database.engine.dispose()
    return {name: sorted(map(repr, rows)) for name, rows in found.items()}


def test_a_home_moves_to_postgres_whole_and_only_once(
    harness, editor, today, postgres, postgres_cluster
):
    home = harness.home
    counts = home.json("db", "copy", postgres)["rows"]

    assert counts.keys() == metadata.tables.keys() and all(counts.values())
    assert contents(make_url(postgres)) == contents(today)
    assert "is in use: it has rows" in home.run("db", "copy", postgres, code=1).err
    with postgres_cluster.database(migrated=False) as another:
        assert "out of date" in home.run("db", "copy", another, code=1).err
    for command in ("runs list", "db backup"):  # A backup would be of the stale file.
        assert "has moved to PostgreSQL" in home.run(*command.split(), code=2).err
    home.database = {"DATABASE_URL": postgres}
    harness.reopen()
    finish(harness, editor)
    assert editor.add() == counts["articles"] + 1
    home.close()
