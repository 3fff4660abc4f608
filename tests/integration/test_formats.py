"""Databases of earlier releases: opening them, upgrading them, and moving them to PostgreSQL."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import make_url, select

from publisher.actions.editors import log_in
from publisher.domain.errors import Refused, StorageError
from publisher.storage import backups, upgrading
from publisher.storage.database import Database
from publisher.storage.store import DATABASE_FILE
from publisher.storage.tables import metadata
from tests.support.formats import FORMATS, PASSWORD, lay
from tests.support.needs import ROOT

NEXT = """
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.execute("CREATE TABLE later (id INTEGER)")
    op.execute("{}")
"""


def go_back_to(kept, newsroom):
    newsroom.home.close()
    lay(kept, newsroom.home)
    with closing(sqlite3.connect(newsroom.home.path / "data" / DATABASE_FILE)) as connection:
        [last] = connection.execute("SELECT max(finished_at) FROM journal").fetchone()
    newsroom.ahead = datetime.fromisoformat(last).replace(tzinfo=UTC) - datetime.now(UTC)


def finish(newsroom, editor):
    store = newsroom.store
    [run], [draft] = store.runs.unfinished(), store.articles.latest(None, ["review"], 9)
    newsroom.work()
    editor.approve(draft.id)
    [written] = newsroom.articles(run)
    assert store.runs.get(run.id).status == "done" and not newsroom.agents.chats("writer")
    assert editor.states(written.id) == {"files": "draft"}
    assert editor.states(draft.id) == {"files": "live"} and len(newsroom.home.markdown_files) == 3
    assert log_in(store, "mei", PASSWORD, "127.0.0.1")


@pytest.fixture
def today(newsroom):
    go_back_to(FORMATS / upgrading.SCHEMA, newsroom)
    return newsroom.home.path / "data" / DATABASE_FILE


@pytest.mark.parametrize("kept", sorted(FORMATS.iterdir()), ids=lambda folder: folder.name)
def test_a_kept_database_opens_its_run_finishes_and_its_draft_goes_out(newsroom, editor, kept):
    go_back_to(kept, newsroom)
    newsroom.reopen()
    assert any(contents(newsroom.store.database.path).values())
    finish(newsroom, editor)


@pytest.fixture
def next_release(today, tmp_path, monkeypatch):
    def install(statement="SELECT 1"):
        folder = shutil.copytree(ROOT / "migrations", tmp_path / "migrations")
        (folder / "versions" / "9000.py").write_text(NEXT.format(upgrading.SCHEMA, statement))
        monkeypatch.setattr(upgrading, "MIGRATIONS", folder)
        monkeypatch.setattr(upgrading, "SCHEMA", "9000")

    return install


def is_upgraded(path):
    with closing(sqlite3.connect(path)) as connection:
        return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name='later'").fetchall())


def test_an_upgrade_backs_up_first_and_the_work_goes_on(newsroom, editor, today, next_release):
    next_release()
    newsroom.reopen()
    [backup] = today.parent.glob("backups/before-upgrade-*.db")
    assert is_upgraded(today) and not is_upgraded(backup)
    finish(newsroom, editor)


def test_an_upgrade_that_fails_changes_nothing(newsroom, today, next_release):
    next_release("SELECT * FROM nowhere")
    with pytest.raises(StorageError, match="nowhere"):
        newsroom.reopen()
    assert not is_upgraded(today)


def test_an_upgrade_that_would_orphan_rows_is_undone(newsroom, today, next_release):
    next_release("DELETE FROM editors")  # With foreign keys on, their logins would silently go.
    with pytest.raises(StorageError, match="would break rows of logins"):
        newsroom.reopen()
    assert not is_upgraded(today)


def test_no_upgrade_beside_the_old_release_or_without_a_backup(
    newsroom, today, next_release, monkeypatch
):
    old = Database(today)
    next_release()
    with pytest.raises(Refused, match="Stop the daemon"):
        newsroom.reopen()
    old.engine.dispose()
    monkeypatch.setattr(backups, "_SPARE_BYTES", shutil.disk_usage(today).total)
    with pytest.raises(StorageError, match="--no-backup"):
        newsroom.reopen()
    assert not is_upgraded(today)


def test_upgrading_a_current_database_does_nothing(newsroom, today):
    expected = {"format": upgrading.SCHEMA, "upgraded": False, "backup": None}
    assert newsroom.home.json("db", "upgrade") == expected


def contents(place):
    database = Database(place)
    found = {t.name: database.rows(select(t)) for t in metadata.sorted_tables}
    database.engine.dispose()
    return {name: sorted(map(repr, rows)) for name, rows in found.items()}


def test_a_home_moves_to_postgres_whole_and_only_once(newsroom, editor, today, postgres):
    home = newsroom.home
    counts = home.json("db", "copy", postgres)["rows"]

    assert counts.keys() == metadata.tables.keys() and all(counts.values())
    assert contents(make_url(postgres)) == contents(today)
    assert "is in use: it has rows" in home.run("db", "copy", postgres, code=1).err
    assert "has moved to PostgreSQL" in home.run("runs", "list", code=2).err
    home.database = {"DATABASE_URL": postgres}
    newsroom.reopen()
    finish(newsroom, editor)
    assert editor.add() == counts["articles"] + 1
    home.close()
