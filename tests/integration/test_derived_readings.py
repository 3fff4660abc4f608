"""The stored readings follow the log, our articles and the settings, however late those change."""

from datetime import timedelta

import pytest
from sqlalchemy import func, select

from publisher.actions.derived_readings import refresh_readings
from publisher.actions.read_counts import import_table
from publisher.actions.read_imports import Outcome, import_counts
from publisher.actions.read_log import list_imports, undo_entry
from publisher.actions.read_questions import accept_question, list_questions
from publisher.actions.readings import describe_post, match_post, remove_count, unmatch_post
from publisher.actions.typed_reads import correct_count, set_reads
from publisher.domain.errors import Refused
from publisher.domain.observations import Origin, ReadsEntry
from publisher.domain.posts import Content
from publisher.domain.readings import ReadsRow
from publisher.readership.contract import PostCounts
from publisher.readership.tables.table import ReadsTable
from publisher.storage.tables import read_observations
from tests.support.editor import SAMPLE_CONTENT

pytestmark = pytest.mark.both_databases
LINK = "https://mp.weixin.qq.com/s/AbCdEf"


@pytest.fixture
def readers(readers, harness, wechat_account):
    """Check afterwards that deriving from nothing gives what was stored step by step."""
    yield readers
    refresh_readings(harness.services)
    before = readers.stored()
    refresh_readings(harness.services, everything=True)
    assert readers.stored() == before


def test_old_rows_find_articles_that_later_get_their_title_or_link(
    harness, editor, wechat, readers
):
    retitled, linked = editor.add(), editor.add(Content("Tide tables", "High at six.\n"))
    day = harness.services.today
    readers.import_rows(ReadsRow("渡轮", None, day, 5), ReadsRow("潮汐", LINK, day, 7))
    editor.approve(linked)
    wechat.send(wechat.place_of("Tide tables")[0])
    editor.look(linked)
    ids = [row.id for row in readers.stored()]
    readers.wait(200)
    refresh_readings(harness.services)

    editor.edit(retitled, title="渡轮")
    refresh_readings(harness.services)
    assert readers.reads() == {retitled: 5, "潮汐": 7}

    editor.resolve(linked, "live", url=LINK)
    refresh_readings(harness.services)
    assert readers.reads() == {retitled: 5, linked: 7}
    assert [row.id for row in readers.stored()] == ids


def test_an_old_article_is_found_by_rows_that_come_much_later(harness, editor, readers):
    article, day = editor.add(), harness.services.today
    readers.import_rows(ReadsRow("渡轮", None, day - timedelta(9), 5))
    readers.wait(400)
    refresh_readings(harness.services)

    readers.import_rows(ReadsRow(SAMPLE_CONTENT.title, None, day, 9))

    assert readers.reads() == {article: 9, "渡轮": 5}


def test_decisions_follow_a_renamed_destination(harness, editor, wechat, readers):
    article = editor.add()
    readers.import_rows(row := ReadsRow("渡轮", None, harness.services.today, 5))
    match_post(harness.services, readers.results()[0].id, article)

    harness.configure({"wechat": wechat.settings()})
    readers.import_rows(row)

    assert [(r.article_id, r.destination) for r in readers.results()] == [(article, "wechat")]


def test_an_undone_match_and_a_removed_count_outlive_the_same_file(harness, editor, readers):
    services, article = harness.services, editor.add()
    rows = [ReadsRow(title, None, services.today, 50) for title in (SAMPLE_CONTENT.title, "Ad")]
    readers.import_rows(*rows)
    ids = {each.article_id: each.id for each in readers.results()}
    set_reads(services, article, "60")

    unmatch_post(services, ids[article])
    removed = remove_count(services, ids[None])
    readers.import_rows(*rows)
    assert readers.reads() == {article: 60, SAMPLE_CONTENT.title: 50}
    history = describe_post(services, ids[None])
    assert [each.overruled for each in history.figures] == [True, True]
    assert [each.id for each in history.decisions] == [removed.entry_id]

    remove_count(services, ids[None], for_good=True)
    readers.import_rows(ReadsRow("Ad", None, services.today, 70))
    assert "Ad" not in readers.reads()
    assert correct_count(services, ids[None], "40").reading.counted_reads == 40


def test_a_preview_tells_of_posts_what_the_import_then_does(harness, readers):
    services, day = harness.services, harness.services.today
    readers.import_rows(*(ReadsRow(title, None, day, 50) for title in ("Up", "Same", "Down")))
    given = ("Up", 60), ("Up", 70), ("Same", 50), ("Down", 5), ("Blank", None)
    rows = [ReadsRow(title, None, day, reads) for title, reads in given]
    rows += [ReadsRow("Undated", None, None, 1), ReadsRow(None, "http://", day + timedelta(9), 2)]
    before = readers.stored()

    preview = import_table(services, None, ReadsTable(rows, []), dry_run=True)
    assert readers.stored() == before
    done = import_table(services, None, ReadsTable(rows, []))

    expected = ["changed", "unchanged", "lower", "no_reads", "added", "added"]
    for each in (preview, done):
        assert [post.outcome for post in each.posts] == expected
        assert (each.undated, each.future) == (rows[-2:-1], rows[-1:])
        assert (each.total_before, each.total_after) == (150, 173)
    accept_question(services, list_questions(services)[0].id)
    again = import_table(services, None, ReadsTable(rows, []))
    assert len(again.having(Outcome.UNCHANGED)) == 5 and again.total_after == 128
    for each in (done, again):
        undo_entry(services, each.import_id)
    assert readers.stored() == before


def test_old_syncs_are_folded_and_bury_no_file(harness, readers):
    first = harness.services.today
    readers.import_rows(ReadsRow("Old", None, first - timedelta(9), 5), file_name="old.csv")
    for week in range(6):
        services = harness.services
        row = ReadsRow("New", None, first, 10 + week, counted_on=services.today)
        entry = ReadsEntry(0, Origin.SYNC, "daily", "mp", "", "", services.clock())
        import_counts(services, entry, [PostCounts(row, "1_1")])
        readers.wait(8)

    kept = harness.store.database.values(select(func.count()).select_from(read_observations))
    assert kept == [4] and len(readers.stored()[1].totals) == 6
    assert [each.name for each in list_imports(services)] == ["", "old.csv"]
    latest, *_, oldest = list_imports(services, origins=[Origin.SYNC])
    with pytest.raises(Refused, match="14 days"):
        undo_entry(services, oldest.id)
    undo_entry(services, latest.id)
    assert readers.reads() == {"New": 14, "Old": 5}
