"""The rules by which readings are derived, with no database."""

from datetime import UTC, date, datetime, timedelta
from itertools import permutations

import pytest

from publisher.domain.observations import (
    ArticleCopy,
    Decision,
    Evidence,
    Origin,
    OurArticle,
    ReadsEntry,
    Verdict,
)
from publisher.domain.readings import ReadsRow
from publisher.readership.contract import PostCounts
from publisher.readership.derivation.derive import derive_readings
from publisher.readership.observations import build_observation, fold_observations

TODAY = date(2026, 12, 20)
SITES = {"daily": {"mp": "mp.weixin.qq.com", "blog": "blog.example"}, "weekly": {"mp": ""}}


def ago(days):
    return TODAY - timedelta(days)


def seen(entry, title, reads, day=5, *, at="mp", origin=Origin.FILE, by="daily", id=None, **more):
    logged = ReadsEntry(entry, origin, by, at, "", "", datetime(2026, 1, 1, tzinfo=UTC))
    day = ago(day) if isinstance(day, int) else day
    row = ReadsRow(title, more.pop("url", None), day, reads, **more)
    return build_observation(PostCounts(row, id), logged, TODAY)


def article(number, title, made=5, *, out=("mp",), workflow="daily"):
    copies = tuple(ArticleCopy(name, out_on=ago(made), released=True) for name in out)
    return OurArticle(number, workflow, (title,), ago(made), copies)


def derive(rows, decisions=(), articles=(), today=TODAY):
    posts = derive_readings(Evidence(rows, decisions, articles, SITES, today))
    return [post.reading for post in posts if not post.elsewhere]


def counts(*given, **options):
    """Return the counts that stand, and the questions."""
    readings = derive(*given, **options)
    standing = sorted(each.counted_reads for each in readings if each.counted_reads is not None)
    return standing, sorted(each.question for each in readings if each.asks)


def test_rows_that_share_an_id_an_address_or_a_title_and_day_are_one_post_in_any_order():
    rows = [
        seen(1, "Tides", 10, url="https://blog.example/1", at="blog", id="1", origin=Origin.SYNC),
        seen(2, None, 20, None, url="http://www.blog.example/1/", at=""),
        seen(3, "TIDES!", 30, at="blog"),
        seen(4, "Tides", 40, None, at="blog"),
    ]
    [reading] = derive(rows)

    assert (reading.reads, reading.destination, reading.published) == (40, "blog", ago(5))
    assert all(derive(order) == [reading] for order in permutations(rows))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([seen(1, "A", 9), seen(2, "A", 8, 6)], ([9], ["same_post"])),
        ([seen(1, "A", 9), seen(1, "A", 8, 6)], ([8, 9], [])),
        ([seen(1, "A", 9), seen(2, "A", 8, 12)], ([8, 9], [])),
        ([seen(n, "A", n, n) for n in (1, 2, 3, 4)], ([1, 2, 3, 4], [])),
        ([seen(1, "A", 9), seen(1, "A", 8, 12), seen(2, "A", 7, None)], ([8, 9], ["same_post"])),
    ],
    ids=["a day apart", "side by side", "a week apart", "a daily column", "undated"],
)
def test_one_title_is_asked_about_only_if_it_may_be_one_post(rows, expected):
    assert counts(rows) == expected


def test_a_row_with_no_destination_goes_where_its_article_is_out_or_is_asked():
    rows = [seen(1, "Tides", 9, at="")]

    assert counts(rows, (), [article(1, "Tides")]) == ([9], [])
    assert counts(rows, (), [article(1, "Tides", out=("mp", "blog"))]) == ([], ["destination"])


def test_an_answer_places_the_same_sheet_again_but_not_next_months():
    first = seen(1, "Tides", 9, at="")
    answer = Decision(2, Verdict.DESTINATION, first.key, reads=(9,), destination="blog")

    assert counts([first, seen(3, "Tides", 9, at="")], [answer]) == ([9], [])
    assert counts([first, seen(3, "Tides", 70, at="")], [answer]) == ([9], ["destination"])


def test_a_typed_correction_overrules_earlier_counts_until_one_is_typed_again():
    rows = [seen(1, "A", 88000), seen(2, "A", 880, origin=Origin.TYPED), seen(3, "A", 88000)]

    assert counts(rows) == ([880], [])
    assert counts([*rows, seen(4, "A", 900)]) == ([900], [])
    assert counts([*rows, seen(4, "A", 88000, origin=Origin.TYPED)]) == ([88000], [])


def test_a_lower_figure_is_offered_unless_its_table_says_that_it_is_older():
    high = seen(1, "A", 900, counted_on=ago(1))

    assert counts([high, seen(2, "A", 800)]) == ([900], ["lower"])
    assert counts([high, seen(2, "A", 800, counted_on=ago(3))]) == ([900], [])


def test_an_accepted_correction_goes_with_the_file_that_brought_it():
    high, low = seen(1, "A", 88000), seen(2, "A", 880)
    accepted = [Decision(3, Verdict.LOWER_READS, high.key, reads=(880, 88000))]

    assert counts([high, low], accepted) == ([880], [])
    assert counts([high], accepted) == ([88000], [])


def test_a_date_with_no_year_is_one_post_when_the_file_comes_again_a_year_later():
    days = date(2025, 12, 5), date(2026, 12, 5)
    rows = [seen(n, "A", 9, day, year_guessed=True) for n, day in enumerate(days)]

    assert [each.published for each in derive(rows)] == [days[0]]
    [reading] = derive(rows[1:], (), [article(1, "A", (TODAY - days[0]).days)])
    assert (reading.article_id, reading.published) == (1, days[0])


def test_a_daily_column_with_no_years_takes_each_from_its_latest_article():
    articles = [article(n, "A", made) for n, made in enumerate(range(1100, 400, -1), 1)]
    rows = [seen(1, "A", 9, day, year_guessed=True) for day in (5, 100)]

    assert sorted(each.published for each in derive(rows, (), articles)) == [ago(735), ago(465)]


def test_a_similar_title_is_held_until_its_article_is_too_old_to_ask_about():
    given = [seen(1, "Notes from the harbor", 9)], (), [article(1, "Notes from the harbour")]

    assert counts(*given) == ([], ["match"])
    assert counts(*given, today=TODAY + timedelta(90)) == ([9], [])


def test_another_workflows_article_is_asked_about_once_and_counts_in_neither_meanwhile():
    theirs = [article(1, "Notes from the harbour", workflow="weekly")]
    rows = [seen(n, "Notes from the harbor", 9, by=by) for n, by in enumerate(SITES)]

    def asked(rows):
        return [(r.workflow, r.asks, r.counted_reads) for r in derive(rows, (), theirs)]

    assert asked(rows[:1]) == [("daily", True, None)]
    assert asked(rows) == [("daily", False, None), ("weekly", True, None)]


def test_folded_syncs_give_the_same_readings_around_a_typed_correction():
    synced = [
        seen(entry, "A", reads, origin=Origin.SYNC, id="7", counted_on=ago(day), likes=entry)
        for entry, reads, day in ((1, 100, 4), (2, 900, 3), (4, 900, 3), (5, 300, 2))
    ]
    typed = seen(3, "A", 200, origin=Origin.TYPED)
    [folded] = fold_observations(synced)

    assert derive([folded, typed]) == derive([*synced, typed])
    assert counts([folded, typed]) == ([300], [])


def test_a_double_of_another_workflows_article_is_offered_as_that_article():
    rows = [seen(1, "Tides", 900, by="weekly"), seen(2, "Tides", 950, 4, by="weekly")]

    [reading] = derive(rows, (), [article(1, "Tides")])

    assert (reading.question, reading.offered) == ("match", (1,))


def test_another_workflows_history_hides_no_double():
    rows = [seen(1, "A", 9, id="1"), seen(2, "A", 8, 4, by="weekly")]

    assert counts([*rows, seen(3, "A", 7, None, by="weekly")]) == ([8, 9], ["same_post"])


@pytest.mark.parametrize("day", [None, 4])
def test_a_retitled_article_is_offered_though_its_row_has_no_day_or_the_wrong_one(day):
    rows = [seen(1, "气象模型向学校开放", 9), seen(2, "气象模型向全市中学开放", 12, day)]

    assert counts(rows, (), [article(1, "气象模型向学校开放")]) == ([9], ["match"])
