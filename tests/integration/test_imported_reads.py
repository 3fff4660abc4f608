"""Readership for accounts with no API: tables, and reads typed in."""

from datetime import timedelta
from math import log

import pytest

from publisher.actions.missing_reads import list_articles_without_reads
from publisher.actions.read_counts import import_table
from publisher.actions.read_imports import Outcome
from publisher.actions.read_questions import accept_question
from publisher.actions.typed_reads import set_reads
from publisher.domain.errors import UsageError
from publisher.domain.posts import Content
from publisher.domain.readings import ReadsRow
from publisher.readership.tables.table import parse_table
from tests.support.editor import SAMPLE_CONTENT

LONG = "https://mp.weixin.qq.com/s?__biz=MzA%3D&mid=77&idx=1&sn=5e"


@pytest.fixture
def readers(readers, harness, wechat):
    wechat.clock = harness.clock
    harness.configure({"mp": wechat.settings(), "files": {"type": "markdown"}})
    return readers


@pytest.fixture
def row(harness):
    def make_row(title, reads, days_ago=0, url=None, **figures):
        day = None if days_ago is None else harness.services.today - timedelta(days_ago)
        return ReadsRow(title, url, day, reads, **figures)

    return make_row


@pytest.fixture
def send(editor, wechat, readers):
    def by_hand(content=SAMPLE_CONTENT):
        article = editor.add(content)
        editor.approve(article)
        wechat.send(wechat.place_of(content.title)[0])
        editor.look(article)
        return article

    return by_hand


@pytest.mark.both_databases
def test_importing_again_or_an_older_table_changes_no_count(readers, row, send):
    send()
    table = [row(f"Old {n}", 100 + n, 10 + n, shares=n) for n in range(9)]
    table += [
        row(SAMPLE_CONTENT.title, 50),
        row(SAMPLE_CONTENT.title, 70),
        row("Undated", 5, None),
        row("None", None),
    ]
    readers.import_rows(*table)
    before = readers.stored()

    readers.wait(3)
    readers.import_rows(*table)
    readers.import_rows(*reversed(table))
    assert readers.stored() == before
    results = readers.results()
    readers.import_rows(row("Old 8", 20, 21, shares=1))

    assert readers.results() == results and len(results) == 11


def test_history_is_scored_and_a_later_write_rescores_its_neighbours(readers, row):
    readers.import_rows(*(row(f"Old {n}", 99, 100 + 7 * n) for n in range(5)))
    assert {each.score for each in readers.results()} == {None}

    readers.import_rows(row("A hit", 399, 110))

    scores = {each.title: each.score for each in readers.results()}
    assert scores.pop("A hit") == pytest.approx(log(4)) and set(scores.values()) == {0}


def test_scores_are_the_same_whether_rows_come_at_once_or_in_parts(harness, readers, row):
    harness.home.workflow("other")
    table = [row(f"Old {n}", n * 7919 % 1000, 10 + n) for n in range(300)]

    readers.import_rows(*table, workflow="daily")
    for part in (table[::2], table[201::2], table[1:101:2], table[101:201:2]):
        readers.import_rows(*part, workflow="other")

    assert [r.score for r in readers.results()] == [r.score for r in readers.results("other")]


def test_each_destination_has_its_own_baseline(readers, row):
    readers.import_rows(*(row(f"Old {n}", 10, 20 + n) for n in range(6)), destination="files")
    readers.import_rows(*(row(f"Old {n}", 9000, 20 + n) for n in range(6)), destination="MP")

    assert [each.score for each in readers.results()] == [0] * 12
    with pytest.raises(UsageError, match="no destination 'blog'"):
        readers.import_rows(row("Old", 1), destination="blog")


def test_an_address_finds_the_article_however_it_is_spelt(editor, readers, row, send):
    article = send()
    editor.resolve(article, "live", url=LONG)
    shared = "http://mp.weixin.qq.com/s?__biz=MzA=&amp;mid=77&amp;idx=1&amp;sn=5e&amp;scene=21#rd"

    readers.import_rows(
        row("另一个标题", 300, None, shared), row("第二条", 9, None, LONG.replace("x=1", "x=2"))
    )

    assert readers.reads() == {article: 300, "第二条": 9}


def test_an_earlier_title_finds_the_article_and_settles_its_draft(editor, readers, row):
    article = editor.add()
    editor.edit(article, title="Harbour diary")
    editor.approve(article)

    readers.import_rows(row("NOTES from the harbour！", 300, url="not an address"))

    assert readers.reads() == {article: 300} and editor.states(article)["mp"] == "live"


def test_a_dry_run_matches_but_stores_and_settles_nothing(editor, readers, row, send):
    article = send()

    [imported] = readers.import_rows(row(SAMPLE_CONTENT.title, 300), dry_run=True)

    assert imported.article_id == article
    assert readers.stored() == [] and editor.states(article)["mp"] == "manual"


def test_a_recurring_title_is_told_apart_by_its_date(readers, row, send):
    first = send(Content("早报", "One.\n"))
    readers.wait(2)
    second = send(Content("早报", "Two.\n"))

    imported = readers.import_rows(
        *(row("早报", 100 + days_ago, days_ago) for days_ago in range(6))
    )

    assert [each.article_id for each in imported] == [second, None, first, None, None, None]
    assert len(readers.results()) == 6 and not readers.doubtful_matches()


def test_a_recurring_title_with_no_date_is_offered(readers, row, send):
    ids = tuple(send(Content("早报", body)) for body in ("One.\n", "Two.\n"))

    [imported] = readers.import_rows(row("早报", 100, None))

    assert (imported.article_id, imported.offered) == (None, ids)


def test_a_title_from_before_the_article_was_written_is_only_offered(editor, readers, row, send):
    article = send()

    [imported] = readers.import_rows(row(SAMPLE_CONTENT.title, 100, 400))

    assert (imported.article_id, imported.offered) == (None, (article,))
    assert editor.states(article)["mp"] == "manual"


def test_a_title_corrected_between_two_tables_is_offered_and_joins_the_first(
    harness, readers, row, send
):
    article = send()
    readers.import_rows(row(SAMPLE_CONTENT.title, 100))
    readers.wait(5)
    readers.import_rows(row("Notes from the harbor", 300, 5))

    accept_question(harness.services, readers.doubtful_matches()[0].reading.id, "mei")
    readers.import_rows(row("Notes from the harbor", 300, 5))

    assert readers.reads() == {article: 300} and not readers.doubtful_matches()


def test_naming_the_destination_later_moves_the_rows(harness, editor, wechat, readers, row, send):
    article = send()
    harness.configure({"mp": wechat.settings(), "second": wechat.settings()})
    table = row(SAMPLE_CONTENT.title, 100), row("Old", 5, 30)
    readers.import_rows(*table)
    assert readers.reads() == {article: 100}  # It is out nowhere else.

    readers.import_rows(*table, destination="mp")
    readers.import_rows(*table)

    assert [each.destination for each in readers.results()] == ["mp", "mp"]
    assert editor.states(article)["mp"] == "live"


@pytest.mark.parametrize(
    ("sites", "first_url", "later_url", "expected"),
    [
        (["mp"], None, LONG, {"mp": 90}),
        (["mp", "second"], LONG, LONG, {"mp": 90}),
        (["mp", "second"], None, LONG, {"mp": 90}),
        (["mp"], "https://forum.example.com/p/1", LONG, {"mp": 90, "": 50}),
    ],
    ids=["the only site", "the same address", "either site", "a copy elsewhere"],
)
def test_history_from_before_an_account_was_set_up_is_not_counted_twice(
    harness, wechat, readers, row, sites, first_url, later_url, expected
):
    harness.configure({"files": {"type": "markdown"}})
    readers.import_rows(row("Old", 50, 9, first_url))
    harness.configure(dict.fromkeys(sites, wechat.settings()))

    readers.import_rows(row("Old", 90, 9, later_url), destination="mp")

    assert {each.destination: each.reads for each in readers.results()} == expected


def test_a_row_that_moves_to_a_destination_joins_the_reads_typed_there(
    harness, wechat, readers, row, send
):
    article = send()
    harness.configure({"mp": wechat.settings(), "second": wechat.settings()})
    set_reads(harness.services, article, "80", "mp")
    readers.import_rows(row(SAMPLE_CONTENT.title, 100))

    readers.import_rows(row(SAMPLE_CONTENT.title, 100), destination="mp")

    assert readers.reads() == {article: 100}


def test_typed_reads_correct_a_row_that_named_no_destination(harness, wechat, readers, row, send):
    article = send()
    harness.configure({"mp": wechat.settings(), "second": wechat.settings()})
    readers.import_rows(row(SAMPLE_CONTENT.title, 1000))

    set_reads(harness.services, article, "100")

    assert readers.reads() == {article: 100}


def test_an_upload_accounts_for_every_row(harness, wechat, readers, send):
    send()
    harness.configure({"mp": wechat.settings(), "second": wechat.settings()})
    saved = (
        f"title,reads\n{SAMPLE_CONTENT.title},9\nOld,5\nOlder,0\nUncounted,\nSlip,lots\n".encode()
    )

    done = import_table(
        harness.services, None, parse_table(saved, "upload.csv", harness.services.today)
    )

    assert (done.ours, len(done.having(Outcome.ASKED)), len(done.skipped)) == (1, 3, 1)
    assert (done.destination, done.choices) == (None, ["mp", "second"])


@pytest.mark.parametrize("typed", ["", "-5", "1.5", "lots", "9" * 13])
def test_what_is_no_count_is_refused(harness, editor, readers, typed):
    with pytest.raises(UsageError, match="not a count"):
        set_reads(harness.services, editor.add(), typed)


def test_a_row_does_not_revive_a_post_that_is_gone(editor, readers, row, send):
    article = send()
    readers.import_rows(row(SAMPLE_CONTENT.title, 100))
    editor.resolve(article, "gone", "mp")

    readers.import_rows(row(SAMPLE_CONTENT.title, 200))

    assert editor.states(article)["mp"] == "withdrawn"


def test_reads_are_asked_for_after_seven_days_until_they_are_typed_in(
    harness, editor, readers, send
):
    article = send()
    editor.add(Content("Never sent", "A draft.\n"))
    readers.wait(6.9)
    assert list_articles_without_reads(harness.services) == []

    readers.wait(0.2)
    [unread] = list_articles_without_reads(harness.services)
    assert (unread.id, [post.destination for post in unread.posts]) == (article, ["mp"])

    set_reads(harness.services, article, "0")
    harness.work()
    assert list_articles_without_reads(harness.services) == [] and readers.reads() == {article: 0}
    assert editor.states(article)["mp"] == "live"


def test_a_slip_in_typed_reads_is_put_right_and_a_table_carries_on(harness, readers, row, send):
    article = send()
    readers.import_rows(*(row(f"Old {n}", 99, 100 + n) for n in range(5)))
    readers.wait(8)
    set_reads(harness.services, article, "1.99万")
    readers.wait(1)

    set_reads(harness.services, article, "199")
    assert readers.results()[0].score == pytest.approx(log(2))

    readers.import_rows(row(SAMPLE_CONTENT.title, 250, 9))
    assert readers.reads()[article] == 250
