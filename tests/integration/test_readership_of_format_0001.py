"""Upgrading the read counts that the release of format 0001 stored, doubles included."""

import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, date, datetime

import pytest

from publisher.actions.derived_readings import refresh_readings
from publisher.actions.read_log import list_imports
from publisher.actions.read_questions import accept_question, decline_question, list_questions
from publisher.actions.readings import unmatch_post
from publisher.actions.report import build_report
from publisher.actions.typed_reads import set_reads
from publisher.domain.readings import ReadsRow
from publisher.storage.opening import DATABASE_FILE
from tests.support.formats import FORMATS, copy_to_postgres
from tests.support.prerequisites import ROOT

pytestmark = pytest.mark.both_databases

KEPT = ROOT / "tests" / "upgrades" / "readership"
FIGURES = "shares", "likes", "comments", "follows", "finish_rate"
BLOG = {"type": "wordpress", "url": "https://blog.example", "user": "mei", "password": "unused"}


@pytest.fixture
def upgrade(harness, wechat):
    """Open a database of format 0001 with these files' rows, and return its readings by id."""

    def open_old(*names):
        home, url = harness.home, harness.store.database.url
        home.close()
        (file := home.path / "data" / DATABASE_FILE).unlink(missing_ok=True)
        file.parent.mkdir(exist_ok=True)
        dump = (FORMATS / "0001" / "database.sql").read_text("utf-8")
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(dump)
            found = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'alem%'"
            script = [f'DELETE FROM "{table}";' for [table] in connection.execute(found)]
            script += [(KEPT / f"{name}.sql").read_text("utf-8") for name in names]
            connection.executescript("\n".join(["BEGIN;", *script, "COMMIT;"]))
            connection.row_factory = sqlite3.Row
            old = {row["id"]: dict(row) for row in connection.execute("SELECT * FROM readings")}
        if url:
            copy_to_postgres(file, url, "0001")
        harness.clock_offset = datetime(2027, 1, 17, 4, tzinfo=UTC) - datetime.now(UTC)
        home.workflow("weekly", destinations=["mp"])
        harness.configure({"mp": wechat.settings(), "blog": BLOG})
        refresh_readings(harness.services)
        return old

    return open_old


def describe(results):
    """Return a report's results by id, as JSON holds them, with scores rounded."""
    text = json.dumps({each["id"]: each for each in results}, default=str)
    return json.loads(text, parse_float=lambda number: round(float(number), 9))


def test_the_report_and_every_figure_and_id_are_as_before(harness, readers, upgrade):
    old = upgrade("settled")

    for workflow, before in json.loads((KEPT / "settled_report.json").read_text("utf-8")).items():
        after = asdict(build_report(harness.services, workflow, None).readers)
        assert describe(after["results"]) == describe(before.pop("results"))
        assert {name: after[name] for name in before} == before
    stored = {row.id: row._asdict() for row in readers.stored()}
    assert stored.keys() == old.keys()
    for name in ("workflow", "destination", "article_id", "url", "post_id", *FIGURES):
        assert {id: row[name] for id, row in stored.items()} == {id: old[id][name] for id in old}
    assert all(stored[id]["totals"] == json.loads(row["totals"]) for id, row in old.items())
    assert {each.kind for each in list_questions(harness.services)} <= {"destination"}
    assert {each.origin for each in list_imports(harness.services)} == {"upgrade"}


def test_upgraded_figures_and_matches_can_grow_be_corrected_and_be_undone(
    harness, readers, upgrade
):
    upgrade("settled")
    day = date(2027, 1, 6)

    rows = (
        ReadsRow("回收电池的五个误解", None, day, 330),
        ReadsRow("回收电池拿到新投资", None, day, 450),
    )
    readers.import_rows(*rows, workflow="daily", destination="mp")
    set_reads(harness.services, 1, "484", "mp")
    assert readers.doubtful_matches() == []  # A declined one stays declined.
    assert {(each.id, each.reads) for each in readers.results()} >= {(20, 330), (29, 450)}
    unmatch_post(harness.services, 1)  # It was accepted as article 3.

    found = {each.id: (each.article_id, each.reads) for each in readers.results()}
    assert (found[2], found[1]) == ((1, 484), (None, 1406))


def test_doubles_count_once_and_are_offered_for_merging(harness, readers, upgrade):
    old = upgrade("settled", "doubles")
    services = harness.services
    # Two rows had been imported again with their destination, which leaves nothing to ask.
    merged, held = (32, 33), (25, 38, 39)
    once = sum(row["reads"] or 0 for id, row in old.items() if row["workflow"] == "daily")
    once -= sum(old[id]["reads"] for id in (*merged, *held))

    asked = {each.id: each.kind for each in list_questions(services, "daily")}
    assert asked.items() >= {25: "same_post", 38: "destination", 39: "match"}.items()
    assert asked.keys() <= {*held, 31}
    assert build_report(services, "daily", None).readers.reads == once
    assert "码头装上了充电桩" not in readers.reads("weekly")

    accept_question(services, 25)
    accept_question(services, 38, destination="mp")
    decline_question(services, 39)

    assert build_report(services, "daily", None).readers.reads == once + (520 - 500) + 210
    titles = [each.title for each in readers.results() if each.destination != "blog"]
    assert {title for title in titles if titles.count(title) > 1} == {"早报"}
    assert readers.reads("weekly")["码头装上了充电桩"] == 210
