"""Kept databases of each released format. Run as a module, it makes that of today's format.

Make one when a format is released, and never again. All content is model-written and fictional.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from datetime import timedelta
from io import BytesIO
from pathlib import Path
from threading import Event
from unittest.mock import patch

from PIL import Image
from sqlalchemy import MetaData, NullPool, create_engine, func, insert, null, select

from publisher.actions import archive, editors, memory
from publisher.actions.drafts import store_uploaded_image
from publisher.actions.read_questions import decline_question, list_questions
from publisher.actions.runs import confirm_topics, start_run
from publisher.assistant.answering import Asker, answer_question, record_question
from publisher.domain.archive import PostCopy, Route
from publisher.domain.cards import Card, Deck
from publisher.domain.errors import Refused, Unreachable
from publisher.domain.flags import Report
from publisher.domain.pauses import Pause
from publisher.domain.pictures import Candidate, Choice, Offer, PictureSearch, Supplier
from publisher.domain.readings import ReadsRow
from publisher.domain.source_alerts import ChangeKind, SourceChange, WatchedPage
from publisher.jobs.schedule import queue_due_run
from publisher.pipeline.advance import advance_run
from publisher.pipeline.learn import queue_learning
from publisher.storage import upgrading
from publisher.storage.archive_posts import PostWriter
from publisher.storage.database import Database
from publisher.storage.opening import DATABASE_FILE
from publisher.storage.tables import metadata, search_entries
from tests.support.editor import EditorActions
from tests.support.harness import Harness
from tests.support.home import TestHome
from tests.support.model import ModelStandIn
from tests.support.prerequisites import ROOT
from tests.support.readership import import_reads
from tests.support.web import Site

FORMATS = ROOT / "tests" / "formats"
PASSWORD = "correct horse"
_HOME = "/HOME"
_STEPS = [
    {"name": "collect"},
    {"name": "pick", "confirm": True},
    {"name": "write", "for_each": "pick"},
    {"name": "prepare", "for_each": "write"},
    {"name": "check", "for_each": "prepare"},
    {"name": "deliver", "for_each": "check"},
]


def install_kept_database(kept, home):
    """Put a kept database, and the files that it delivered, in a home that nothing has open."""
    shutil.rmtree(home.path / "data", ignore_errors=True)
    (home.path / "data").mkdir()
    shutil.copytree(kept / "out", home.path / "out")
    with closing(sqlite3.connect(home.path / "data" / DATABASE_FILE)) as connection:
        dump = (kept / "database.sql").read_text("utf-8")
        connection.executescript(dump.replace(_HOME, str(home.path)))


def copy_to_postgres(path, url, revision):
    """Makes that database what the release of that format would have left, with the file's rows.

    Tables are read from the two databases, since today's may differ from those of that format.
    """
    source = create_engine(f"sqlite:///{path}", poolclass=NullPool)
    target = create_engine(url.set(drivername="postgresql+psycopg"), poolclass=NullPool)
    with target.begin() as writing:
        writing.exec_driver_sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with patch.object(upgrading, "SCHEMA", revision):
        Database(url).engine.dispose()
    with source.connect() as reading, target.begin() as writing:
        (kept := MetaData()).reflect(reading)
        (made := MetaData()).reflect(writing)
        for name in (each.name for each in kept.sorted_tables if each.name != "alembic_version"):
            for row in reading.execute(select(kept.tables[name])).mappings():
                # A plain None would be stored as JSON's null.
                values = {key: null() if value is None else value for key, value in row.items()}
                writing.execute(insert(made.tables[name]).values(values))
        for name, highest in reading.exec_driver_sql("SELECT name, seq FROM sqlite_sequence"):
            writing.execute(select(func.setval(func.pg_get_serial_sequence(name, "id"), highest)))


def _add_old_history(harness):
    services, editor = harness.services, EditorActions(harness)
    published, rejected = harness.articles(harness.run())
    editor.approve(published.id)
    editor.reject(rejected.id, "开头太慢")
    lesson = {"text": "Open with the news.", "articles": [rejected.id]}
    harness.agents.tutor = lambda _: {"lessons": [lesson]}
    queue_learning(services, services.home.workflow())
    harness.work()
    import_reads(services, None, [ReadsRow("港口小镇的新渡轮", None, services.today, 1200)])
    import_reads(services, None, [ReadsRow("港口小镇的新渡轮", None, services.today, 1100)])
    decline_question(services, list_questions(services)[0].id, "mei")


def _fill_other_tables(harness):
    services, store, now = harness.services, harness.store, harness.clock()
    memory.remember(services, "daily", "tone", "平实，不夸张")
    editors.add_editor(store, "mei", PASSWORD)
    editors.log_in(store, "mei", PASSWORD, "127.0.0.1")
    with suppress(Refused):
        editors.log_in(store, "lin", "not the password", "127.0.0.1")
    store.health.check_writable()
    Image.new("RGB", (40, 40), "teal").save(picture := BytesIO(), "PNG")
    image = store_uploaded_image(services, BytesIO(picture.getvalue()))
    _add_picture_records(store, image)
    deck = Deck("标题", "正文", (Card("封面"), Card("要点", "一句话。[S1.1]")))
    store.cards.save(store.articles.latest(None, [], 1)[0].id, 1, deck, Report(), "mei", seen=0)
    store.source_alerts.claim(page := WatchedPage("https://gone.example/1"))
    cited_by = store.articles.latest(None, [], 1)[0].id
    store.source_alerts.add(cited_by, page.url, "Gone", [SourceChange(ChangeKind.GONE)])
    table = BytesIO("标题,链接\n港口的一年,https://blog.example/year\n".encode())
    archive.start_import(services, archive.open_upload(services, table, "posts.csv"), "mei").run()
    with store.database.write() as connection:
        writer = PostWriter(connection)
        gone = PostCopy("gone", Route.TABLE, "旧闻", url="https://blog.example/gone")
        writer.remove_posts([writer.add(gone, None, [], None).id])
        writer.finish()
    store.sources.pause("daily", "https://paused.example/feed.xml")
    store.breakers.record_failure(
        "destination blog", "settings", Unreachable("It cannot be reached.")
    )
    store.pauses.save([Pause("daily", "mei", now - timedelta(days=50))])
    store.messages.register_channel("channel", ["drafts/1/2"])
    store.readership.record_sync("daily", "blog", now + timedelta(days=1), services.today)
    entry = store.database.values(select(search_entries.c.id))[0]
    store.vectors.save("small", {entry: (b"\0\xff" * 4, b"\0\1" * 8)})
    queue_due_run(services, services.home.workflow())
    asker = Asker("desk", "mei")
    harness.model.script("One draft waits.")
    answer_question(services, asker, record_question(services, asker, "What waits?"))
    harness.model.respond = harness.agents


def _add_picture_records(store, image):
    article = store.articles.latest(None, (), 1)[0].id
    candidate = Candidate("key", Offer(Supplier.FOLDER, "teal.png"), image.width, image.height)
    store.pictures.save_search(article, PictureSearch((candidate,)), [(candidate, image.data)])
    store.pictures.save_choice(article, Choice(image.id, "key", candidate.offer, "", "mei"))


def _leave_unfinished_run(harness):
    run, stopping, write = start_run(harness.services, None), Event(), harness.agents.writer
    harness.work()
    confirm_topics(harness.services, run.id, "mei")
    harness.agents.writer = lambda chat: stopping.set() or write(chat)
    advance_run(harness.services, run.id, stopping)
    harness.store.runs.claim(run.id)  # as a kill leaves it


def fill_every_table(harness):
    """Use the product until every table has a row, and leave one run unfinished."""
    harness.clock_offset = -timedelta(days=100)
    harness.configure(topics=2)
    _add_old_history(harness)
    harness.clock_offset = timedelta()
    harness.store.retention.prune(timedelta(days=90))
    harness.configure(topics=1, schedule="0 8 * * *")
    harness.run()
    _fill_other_tables(harness)
    harness.store.setting_changes.add("mei", "Daily cap", "US dollars a day: 1 → 2")
    harness.configure(topics=1, schedule="0 8 * * *", steps=_STEPS)
    _leave_unfinished_run(harness)
    rows = harness.store.database.rows
    empty = [name for name, table in metadata.tables.items() if not rows(select(table).limit(1))]
    assert not empty, f"Give these tables a row: {empty}"


def main():
    """Write the kept database of the current format."""
    with tempfile.TemporaryDirectory() as folder, Site() as site, ModelStandIn() as model:
        with closing(TestHome(Path(folder, "home"))) as home:
            fill_every_table(Harness(home, site, model))
        with closing(sqlite3.connect(home.path / "data" / DATABASE_FILE)) as connection:
            dump = "\n".join(connection.iterdump()).replace(str(home.path), _HOME)
        shutil.rmtree(kept := FORMATS / upgrading.SCHEMA, ignore_errors=True)
        shutil.copytree(home.path / "out", kept / "out")
        heading = "-- Made by tests/support/formats.py. Model-written, and fictional."
        (kept / "database.sql").write_text(f"{heading}\n{dump}\n", "utf-8")
    print(f"Wrote {kept}")


if __name__ == "__main__":
    main()
