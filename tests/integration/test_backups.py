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
from tests.support.editor import OURS
from tests.support.home import wait_for
from tests.support.postgres import PASSWORD, programs

AUTO = {"files": {"type": "markdown", "folder": "out", "release": "auto"}}
either_way = pytest.mark.parametrize("lost", [False, True], ids=["replacing", "lost"])


def back_up(newsroom):
    return backups.back_up(newsroom.store.database.path, newsroom.home.path / "backup.db")


def go_back(newsroom, lost):
    path = newsroom.store.database.path
    newsroom.home.close()
    if lost:
        shutil.rmtree(path.parent)
    restored = restore(newsroom.home.path / "backup.db", path, newsroom.clock())
    newsroom.reopen()
    retry_all_now(newsroom.services)
    newsroom.work(patience=timedelta(days=2))
    return restored.reconciliation


def live_files(home):
    return [file for file in home.markdown_files if "draft: false" in file.read_text("utf-8")]


def names_in(folder):
    return sorted(file.name.rpartition("-")[0] for file in folder.glob("*"))


def test_a_backup_made_amid_writes_is_one_moment_and_private(newsroom):
    store, stop = newsroom.store, Event()

    def write():
        while not stop.is_set():
            drafts.add(newsroom.services, None, OURS, "mei")

    (writer := Thread(target=write)).start()
    try:
        wait_for(lambda: store.articles.latest(None, (), 1))
        file = back_up(newsroom)
    finally:
        stop.set()
        writer.join()
    with closing(sqlite3.connect(file)) as copy:
        tables = ("articles", "revisions", "deliveries")
        [count] = {copy.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
    assert count and file.stat().st_mode & 0o077 == 0


def test_housekeeping_frees_garbage_that_has_outlived_a_collection(newsroom):
    def cycle():
        pass

    cycle.itself, alive = cycle, weakref.ref(cycle)
    gc.collect()
    del cycle

    back_up_and_prune(newsroom.services)

    assert alive() is None


@pytest.mark.both_databases
def test_the_daemon_keeps_the_latest_daily_backups_and_touches_no_other(newsroom):
    folder, place = newsroom.home.path / "data" / "backups", newsroom.store.database.place
    backups.back_up(place, folder / "manual-1.db")
    for _ in range(10):
        newsroom.ahead += timedelta(hours=12)
        back_up_and_prune(newsroom.services)
    assert names_in(folder) == ["daily", "daily", "daily", "manual"]
    assert newsroom.clock() - backups.last_backup_time(place, folder.parent) < timedelta(hours=13)


def test_a_backup_without_room_is_refused_and_the_old_ones_stay(newsroom, monkeypatch):
    path = newsroom.store.database.path
    first = backups.keep_daily_backups(path, path.parent, 1, newsroom.clock())
    monkeypatch.setattr(backups, "_SPARE_BYTES", shutil.disk_usage(path).total)
    with pytest.raises(StorageError, match="Make room"):
        backups.keep_daily_backups(path, path.parent, 1, newsroom.clock() + timedelta(days=2))
    assert list(first.parent.iterdir()) == [first]


def test_the_commands_back_up_beside_the_daemon_and_restore_once_it_has_stopped(newsroom, editor):
    home, first = newsroom.home, editor.add()
    newsroom.store.database.engine.dispose()
    with home.daemon():
        file = home.json("db", "backup")["file"]
        assert "exists already" in home.run("db", "backup", file, code=1).err
        assert "is in use. Stop the daemon" in home.run("db", "restore", file, code=1).err
        wait_for(lambda: "backup.made" in home.log.read_text())
    editor.reject(first)
    newsroom.store.database.engine.dispose()

    kept = home.json("db", "restore", file)["kept"]
    assert editor.status(first) == "review"
    newsroom.store.database.engine.dispose()
    assert "So that nothing is posted twice" in home.run("db", "restore", kept).out
    assert editor.status(first) == "rejected"


def as_newer(file):
    with closing(sqlite3.connect(file, isolation_level=None)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")


def with_a_hole(file):
    whole = file.read_bytes()
    file.write_bytes(whole[:40960] + bytes(8192) + whole[49152:])


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-9000]), "malformed|damaged"),
        (with_a_hole, "malformed|damaged"),
        (lambda file: file.write_text("PGDMP" * 99), "not a database"),
        (lambda file: file.write_bytes(b""), "no backup of a publisher database"),
        (as_newer, r"backup\.db was written by a newer release"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_changes(newsroom, editor, spoil, told):
    editor.add()
    spoil(file := back_up(newsroom))
    newsroom.home.close()
    before = (path := newsroom.store.database.path).read_bytes()
    with pytest.raises((Refused, StorageError), match=told):
        restore(file, path, newsroom.clock())
    assert path.read_bytes() == before and not list(path.parent.glob(".restoring*"))


def test_a_damaged_database_is_replaced_and_kept_as_it_was(newsroom, editor):
    article, path = editor.add(), newsroom.store.database.path
    file = back_up(newsroom)
    newsroom.home.close()
    path.write_bytes(b"damaged" * 999)
    assert restore(file, path, newsroom.clock()).kept.read_bytes() == b"damaged" * 999
    assert editor.status(article) == "review"


def names_of_editors(newsroom):
    return [each.name for each in newsroom.store.editors.all()]


@pytest.mark.parametrize("damaged", [False, True], ids=["sound", "damaged elsewhere"])
def test_a_restore_undoes_no_removal_and_no_password_reset(newsroom, damaged):
    add_editor(newsroom.store, "mei", "leaked password")
    add_editor(newsroom.store, "lin", "has since left")
    back_up(newsroom)
    remove_editor(newsroom.store, "lin")
    reset_password(newsroom.store, "mei", "a new password")
    newsroom.store.editors.add("wen", "hash")
    if damaged:
        newsroom.home.close()
        wipe_table(newsroom.store.database.path, "articles")

    assert go_back(newsroom, lost=False).editors_carried_over

    assert names_of_editors(newsroom) == ["mei", "wen"]
    assert log_in(newsroom.store, "mei", "a new password", "127.0.0.1")


def wipe_table(path, name):
    with closing(sqlite3.connect(path)) as connection:
        [size] = connection.execute("PRAGMA page_size").fetchone()
        query = "SELECT rootpage FROM sqlite_master WHERE name = ?"
        [page] = connection.execute(query, [name]).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def test_a_database_started_afresh_takes_no_editor_from_the_backup(newsroom):
    newsroom.store.editors.add("mei", "hash")
    back_up(newsroom)
    newsroom.home.close()
    shutil.rmtree(newsroom.home.path / "data")
    newsroom.reopen()
    newsroom.store.editors.add("admin", "hash")

    go_back(newsroom, lost=False)
    assert names_of_editors(newsroom) == ["admin", "mei"]

    remove_editor(newsroom.store, "mei")
    go_back(newsroom, lost=False)
    assert names_of_editors(newsroom) == ["admin"]


@pytest.fixture
def account(newsroom, wechat):
    wechat.verified, wechat.clock = True, newsroom.clock
    newsroom.configure({"mp": wechat.settings() | {"publish": True}})
    return wechat


@either_way
def test_an_article_on_its_way_out_is_held_and_not_published_again(newsroom, editor, account, lost):
    article = drafts.add(newsroom.services, None, OURS, "mei").article_id
    drafts.approve(newsroom.services, article, "mei")
    back_up(newsroom)
    newsroom.work(patience=timedelta(hours=1))
    assert editor.states(article) == {"mp": "live"}

    assert go_back(newsroom, lost).deliveries_held == 1

    assert editor.states(article) == {"mp": "held"}
    editor.resolve(article, "live")
    assert editor.states(article) == {"mp": "live"}
    assert len(account.calls("draft/add")) == len(account.calls("freepublish/submit")) == 1


def test_a_held_article_that_never_went_out_does_so_on_a_persons_word(newsroom, editor, account):
    article = drafts.add(newsroom.services, None, OURS, "mei").article_id
    drafts.approve(newsroom.services, article, "mei")
    back_up(newsroom)
    go_back(newsroom, lost=True)
    editor.resolve(article, "retry")
    assert len(account.calls("freepublish/submit")) == 1


@either_way
def test_a_draft_that_was_published_since_is_not_when_approved_again(
    newsroom, editor, account, lost
):
    article = editor.add()
    back_up(newsroom)
    editor.approve(article)
    newsroom.work(patience=timedelta(hours=1))

    go_back(newsroom, lost)
    editor.approve(article)

    assert len(account.calls("draft/add")) == len(account.calls("freepublish/submit")) == 1


@either_way
def test_an_approval_whose_post_was_withdrawn_since_releases_nothing(newsroom, editor, lost):
    article = editor.add()
    drafts.approve(newsroom.services, article, "mei")
    back_up(newsroom)
    newsroom.work()
    editor.withdraw(article)

    go_back(newsroom, lost)

    assert editor.states(article) == {"files": "held"} and live_files(newsroom.home) == []


def test_an_expired_article_that_came_back_and_went_out_since_is_held(newsroom, editor, account):
    article = editor.add()
    newsroom.ahead += timedelta(days=8)
    retry_all_now(newsroom.services)
    newsroom.work()
    back_up(newsroom)
    editor.approve(article)
    newsroom.work(patience=timedelta(hours=1))

    go_back(newsroom, lost=False)
    editor.approve(article)

    assert editor.states(article)["mp"] == "held"
    assert len(account.calls("freepublish/submit")) == 1


@either_way
def test_runs_since_the_backup_are_not_repeated_nor_their_stories_released(newsroom, editor, lost):
    newsroom.configure(AUTO, topics=2, schedule="0 8 * * *")
    workflow = newsroom.services.home.workflow()
    queue_due_run(newsroom.services, workflow)
    in_flight = start_run(newsroom.services, None)
    back_up(newsroom)
    newsroom.ahead += timedelta(days=1)
    assert queue_due_run(newsroom.services, workflow)
    newsroom.work()
    assert len(posted := live_files(newsroom.home)) == 4

    reconciliation = go_back(newsroom, lost)

    assert (reconciliation.runs_cancelled, reconciliation.articles_lost) == (1, 0 if lost else 4)
    assert queue_due_run(newsroom.services, workflow) is None
    with pytest.raises(Refused, match=r"cannot be retried.*restored"):
        retry_run(newsroom.services, in_flight.id)
    again = newsroom.articles(newsroom.run())
    assert live_files(newsroom.home) == posted and len(again) == (2 if lost else 0)
    for article in again:
        editor.edit(article.id, digest="An edit does not settle the doubt.")
        assert [flag.kind for flag in newsroom.flags(article.id)] == ["restored"]


def test_news_from_after_a_restore_is_released_as_ever(newsroom):
    newsroom.configure(AUTO, topics=1)
    back_up(newsroom)
    go_back(newsroom, lost=True)
    newsroom.ahead += timedelta(hours=2)
    newsroom.news.entries.clear()
    newsroom.news.add("Lantern makes a quiet heat pump", published=newsroom.clock())
    newsroom.run()
    assert len(live_files(newsroom.home)) == 1


@pytest.mark.on_postgres
def test_postgres_is_dumped_and_after_pg_restore_is_made_safe(newsroom, postgres_cluster):
    home = newsroom.home
    article = drafts.add(newsroom.services, None, OURS, "mei").article_id
    newsroom.store.editors.add("lin", "hash")
    made = home.run("db", "backup", "--json")
    remove_editor(newsroom.store, "lin")
    refused = home.run("db", "restore", made.json["file"], code=1)
    assert "pg_restore" in refused.err and PASSWORD not in made.out + made.err + refused.err
    assert "is in use" in home.run("db", "restore", "--in-place", code=1).err

    with postgres_cluster.database(migrated=False) as url:
        options = ["--single-transaction", "--no-owner", "--dbname", url, made.json["file"]]
        subprocess.run([programs() / "pg_restore", *options], check=True)
        old, home.env["DATABASE_URL"] = home.env["DATABASE_URL"], url
        restoring = ("db", "restore", "--in-place", "--replaced")
        assert "Nothing was changed" in home.run(*restoring, f"{old}_gone", code=1).err
        assert home.json(*restoring, old)["deliveries_held"] == 1
        assert home.json("editors", "list") == {"editors": []}
        assert home.json("drafts", "show", article)["deliveries"][0]["status"] == "held"
