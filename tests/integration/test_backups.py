"""Backups, and going back to one without posting anything twice."""

import gc
import shutil
import sqlite3
import subprocess
import weakref
from contextlib import closing
from datetime import timedelta
from threading import Event, Thread

import pytest

from publisher.actions import drafts
from publisher.actions.editors import add_editor, log_in, remove_editor, reset_password
from publisher.actions.run_control import retry_run
from publisher.actions.runs import retry_all_now, start_run
from publisher.domain.errors import Refused, StorageError
from publisher.jobs.maintenance import back_up_and_prune
from publisher.jobs.schedule import queue_due_run
from publisher.storage import backups
from publisher.storage.restore import restore
from tests.support.editor import SAMPLE_CONTENT
from tests.support.home import wait_for
from tests.support.postgres import PASSWORD, find_postgres_programs

AUTO = {"files": {"type": "markdown", "folder": "out", "release": "auto"}}
either_way = pytest.mark.parametrize("lost", [False, True], ids=["replacing", "lost"])


def back_up(harness):
    return backups.back_up(harness.store.database.path, harness.home.path / "backup.db")


def go_back(harness, lost):
    path = harness.store.database.path
    harness.home.close()
    if lost:
        shutil.rmtree(path.parent)
    restored = restore(harness.home.path / "backup.db", path, harness.clock())
    harness.reopen()
    retry_all_now(harness.services)
    harness.work(max_wait=timedelta(days=2))
    return restored.reconciliation


def live_files(home):
    return [file for file in home.markdown_files if "draft: false" in file.read_text("utf-8")]


def names_in(folder):
    return sorted(file.name.rpartition("-")[0] for file in folder.glob("*"))


def test_a_backup_made_amid_writes_is_one_moment_and_private(harness):
    store, stop = harness.store, Event()

    def write():
        while not stop.is_set():
            drafts.add(harness.services, None, SAMPLE_CONTENT, "mei")

    (writer := Thread(target=write)).start()
    try:
        wait_for(lambda: store.articles.latest(None, (), 1))
        file = back_up(harness)
    finally:
        stop.set()
        writer.join()
    with closing(sqlite3.connect(file)) as copy:
        tables = ("articles", "revisions", "deliveries")
        [count] = {copy.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
    assert count and file.stat().st_mode & 0o077 == 0


def test_housekeeping_frees_garbage_that_has_outlived_a_collection(harness):
    def cycle():
        pass

    cycle.itself, alive = cycle, weakref.ref(cycle)
    gc.collect()
    del cycle

    back_up_and_prune(harness.services)

    assert alive() is None


@pytest.mark.both_databases
def test_the_daemon_keeps_the_latest_daily_backups_and_touches_no_other(harness):
    folder, place = harness.home.path / "data" / "backups", harness.store.database.place
    backups.back_up(place, folder / "manual-1.db")
    for _ in range(10):
        harness.clock_offset += timedelta(hours=12)
        back_up_and_prune(harness.services)
    assert names_in(folder) == ["daily", "daily", "daily", "manual"]
    assert harness.clock() - backups.last_backup_time(place, folder.parent) < timedelta(hours=13)


def test_a_backup_without_room_is_refused_and_the_old_ones_stay(harness, monkeypatch):
    path = harness.store.database.path
    first = backups.keep_daily_backups(path, path.parent, 1, harness.clock())
    monkeypatch.setattr(backups, "_SPARE_BYTES", shutil.disk_usage(path).total)
    with pytest.raises(StorageError, match="Make room"):
        backups.keep_daily_backups(path, path.parent, 1, harness.clock() + timedelta(days=2))
    assert list(first.parent.iterdir()) == [first]


def test_the_commands_back_up_beside_the_daemon_and_restore_once_it_has_stopped(harness, editor):
    home, first = harness.home, editor.add()
    harness.store.database.engine.dispose()
    with home.daemon():
        file = home.json("db", "backup")["file"]
        assert "exists already" in home.run("db", "backup", file, code=1).err
        assert "is in use. Stop the daemon" in home.run("db", "restore", file, code=1).err
        wait_for(lambda: "backup.made" in home.log.read_text())
    editor.reject(first)
    harness.store.database.engine.dispose()

    kept = home.json("db", "restore", file)["kept"]
    assert editor.status(first) == "review"
    harness.store.database.engine.dispose()
    assert "So that nothing is posted twice" in home.run("db", "restore", kept).out
    assert editor.status(first) == "rejected"


def as_newer(file):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


def with_a_hole(file):
    whole = file.read_bytes()
    file.write_bytes(whole[:40960] + bytes(8192) + whole[49152:])


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-9000]), "malformed|damaged"),
        (with_a_hole, "malformed|damaged"),
        (lambda file: file.write_text("PGDMP" * 99), "not a database"),
        (lambda file: file.write_bytes(b""), "no backup of a publisher database"),
        (as_newer, r"backup\.db was written by a newer release"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_changes(harness, editor, damage, told):
    editor.add()
    damage(file := back_up(harness))
    harness.home.close()
    before = (path := harness.store.database.path).read_bytes()
    with pytest.raises((Refused, StorageError), match=told):
        restore(file, path, harness.clock())
    assert path.read_bytes() == before and not list(path.parent.glob(".restoring*"))


def test_a_damaged_database_is_replaced_and_kept_as_it_was(harness, editor):
    article, path = editor.add(), harness.store.database.path
    file = back_up(harness)
    harness.home.close()
    path.write_bytes(b"damaged" * 999)
    assert restore(file, path, harness.clock()).kept.read_bytes() == b"damaged" * 999
    assert editor.status(article) == "review"


def names_of_editors(harness):
    return [each.name for each in harness.store.editors.all()]


@pytest.mark.parametrize("damaged", [False, True], ids=["sound", "damaged elsewhere"])
def test_a_restore_undoes_no_removal_and_no_password_reset(harness, damaged):
    add_editor(harness.store, "mei", "leaked password")
    add_editor(harness.store, "lin", "has since left")
    back_up(harness)
    remove_editor(harness.store, "lin")
    reset_password(harness.store, "mei", "a new password")
    harness.store.editors.add("wen", "hash")
    if damaged:
        harness.home.close()
        wipe_table(harness.store.database.path, "articles")

    assert go_back(harness, lost=False).editors_carried_over

    assert names_of_editors(harness) == ["mei", "wen"]
    assert log_in(harness.store, "mei", "a new password", "127.0.0.1")


def wipe_table(path, name):
    with closing(sqlite3.connect(path)) as connection:
        [size] = connection.execute("PRAGMA page_size").fetchone()
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        [page] = connection.execute(query, [name]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def test_a_database_started_afresh_takes_no_editor_from_the_backup(harness):
    harness.store.editors.add("mei", "hash")
    back_up(harness)
    harness.home.close()
    shutil.rmtree(harness.home.path / "data")
    harness.reopen()
    harness.store.editors.add("admin", "hash")

    go_back(harness, lost=False)
    assert names_of_editors(harness) == ["admin", "mei"]

    remove_editor(harness.store, "mei")
    go_back(harness, lost=False)
    assert names_of_editors(harness) == ["admin"]


@pytest.fixture
def account(harness, wechat):
    wechat.verified, wechat.clock = True, harness.clock
    harness.configure({"mp": wechat.settings() | {"publish": True}})
    return wechat


@either_way
def test_an_article_on_its_way_out_is_held_and_not_published_again(harness, editor, account, lost):
    article = drafts.add(harness.services, None, SAMPLE_CONTENT, "mei").article_id
    drafts.approve(harness.services, article, "mei")
    back_up(harness)
    harness.work(max_wait=timedelta(hours=1))
    assert editor.states(article) == {"mp": "live"}

    assert go_back(harness, lost).deliveries_held == 1

    assert editor.states(article) == {"mp": "held"}
    editor.resolve(article, "live")
    assert editor.states(article) == {"mp": "live"}
    assert len(account.calls("draft/add")) == len(account.calls("freepublish/submit")) == 1


def test_a_held_article_that_never_went_out_does_so_on_a_persons_word(harness, editor, account):
    article = drafts.add(harness.services, None, SAMPLE_CONTENT, "mei").article_id
    drafts.approve(harness.services, article, "mei")
    back_up(harness)
    go_back(harness, lost=True)
    editor.resolve(article, "retry")
    assert len(account.calls("freepublish/submit")) == 1


@either_way
def test_a_draft_that_was_published_since_is_not_when_approved_again(
    harness, editor, account, lost
):
    article = editor.add()
    back_up(harness)
    editor.approve(article)
    harness.work(max_wait=timedelta(hours=1))

    go_back(harness, lost)
    editor.approve(article)

    assert len(account.calls("draft/add")) == len(account.calls("freepublish/submit")) == 1


@either_way
def test_an_approval_whose_post_was_withdrawn_since_releases_nothing(harness, editor, lost):
    article = editor.add()
    drafts.approve(harness.services, article, "mei")
    back_up(harness)
    harness.work()
    editor.withdraw(article)

    go_back(harness, lost)

    assert editor.states(article) == {"files": "held"} and live_files(harness.home) == []


def test_an_expired_article_that_came_back_and_went_out_since_is_held(harness, editor, account):
    article = editor.add()
    harness.clock_offset += timedelta(days=8)
    retry_all_now(harness.services)
    harness.work()
    back_up(harness)
    editor.approve(article)
    harness.work(max_wait=timedelta(hours=1))

    go_back(harness, lost=False)
    editor.approve(article)

    assert editor.states(article)["mp"] == "held"
    assert len(account.calls("freepublish/submit")) == 1


@either_way
def test_runs_since_the_backup_are_not_repeated_nor_their_stories_released(harness, editor, lost):
    harness.configure(AUTO, topics=2, schedule="0 8 * * *")
    workflow = harness.services.home.workflow()
    queue_due_run(harness.services, workflow)
    in_flight = start_run(harness.services, None)
    back_up(harness)
    harness.clock_offset += timedelta(days=1)
    assert queue_due_run(harness.services, workflow)
    harness.work()
    assert len(posted := live_files(harness.home)) == 4

    reconciliation = go_back(harness, lost)

    assert (reconciliation.runs_cancelled, reconciliation.articles_lost) == (1, 0 if lost else 4)
    assert queue_due_run(harness.services, workflow) is None
    with pytest.raises(Refused, match=r"cannot be retried.*restored"):
        retry_run(harness.services, in_flight.id)
    again = harness.articles(harness.run())
    assert live_files(harness.home) == posted and len(again) == (2 if lost else 0)
    for article in again:
        editor.edit(article.id, digest="An edit does not settle the doubt.")
        assert [flag.kind for flag in harness.flags(article.id)] == ["restored"]


def test_news_from_after_a_restore_is_released_as_ever(harness):
    harness.configure(AUTO, topics=1)
    back_up(harness)
    go_back(harness, lost=True)
    harness.clock_offset += timedelta(hours=2)
    harness.news.entries.clear()
    harness.news.add("Lantern makes a quiet heat pump", published=harness.clock())
    harness.run()
    assert len(live_files(harness.home)) == 1


@pytest.mark.on_postgres
def test_postgres_is_dumped_and_after_pg_restore_is_made_safe(harness, postgres_cluster):
    home = harness.home
    article = drafts.add(harness.services, None, SAMPLE_CONTENT, "mei").article_id
    harness.store.editors.add("lin", "hash")
    made = home.run("db", "backup", "--json")
    remove_editor(harness.store, "lin")
    refused = home.run("db", "restore", made.json["file"], code=1)
    assert "pg_restore" in refused.err and PASSWORD not in made.out + made.err + refused.err
    assert "is in use" in home.run("db", "restore", "--in-place", code=1).err

    with postgres_cluster.database(migrated=False) as url:
        options = ["--single-transaction", "--no-owner", "--dbname", url, made.json["file"]]
        subprocess.run([find_postgres_programs() / "pg_restore", *options], check=True)
        old, home.env["DATABASE_URL"] = home.env["DATABASE_URL"], url
        restoring = ("db", "restore", "--in-place", "--replaced")
        assert "Nothing was changed" in home.run(*restoring, f"{old}_gone", code=1).err
        assert home.json(*restoring, old)["deliveries_held"] == 1
        assert home.json("editors", "list") == {"editors": []}
        assert home.json("drafts", "show", article)["deliveries"][0]["status"] == "held"
