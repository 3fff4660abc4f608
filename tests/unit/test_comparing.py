from datetime import date, timedelta
from math import log

import pytest

from publisher.readership.comparing import ReadsCurve, score_against_neighbours

START = date(2026, 3, 1)


def curve(day, totals):
    published = START + timedelta(day)
    return ReadsCurve.from_totals(
        published, {published + timedelta(age): n for age, n in totals.items()}
    )


def scores(curves):
    return [score_against_neighbours(curves, place) for place in range(len(curves))]


def test_a_young_article_is_compared_with_the_others_when_they_were_as_young():
    older = [curve(day, {0: 49, 1: 99, 7: 900, 29: 999}) for day in range(6)]

    assert scores([*older, curve(40, {0: 70, 1: 199})]) == [0] * 6 + [pytest.approx(log(2))]


def test_a_young_article_is_not_compared_with_final_totals():
    assert scores([*(curve(day, {60: 999}) for day in range(6)), curve(60, {1: 99})])[-1] is None


def test_an_age_between_two_counts_is_interpolated():
    older = [curve(day, {1: 99, 7: 299}) for day in range(5)]

    assert scores([*older, curve(9, {3: 199})])[-1] == pytest.approx(0)


def test_too_few_neighbours_give_no_score():
    assert scores([curve(day, {7: 100}) for day in range(5)]) == [None] * 5


def test_neighbours_from_another_year_are_no_baseline():
    assert scores([*(curve(day, {30: 9}) for day in range(9)), curve(400, {30: 99})])[-1] is None


def test_single_late_totals_of_a_growing_account_are_scored_against_their_own_time():
    totals = [round(100 * 1.02**week) for week in range(200)]
    totals[50] *= 3
    found = scores([curve(7 * week, {1407 - 7 * week: n}) for week, n in enumerate(totals)])

    assert found[50] == pytest.approx(log(3), abs=0.05)
    assert max(abs(score) for score in found[:50] + found[51:]) < 0.25


def test_undated_history_is_scored_and_is_a_baseline_for_late_totals():
    undated = [ReadsCurve.from_totals(None, {START: 99}) for _ in range(6)]

    assert scores([*undated, curve(0, {8: 399})]) == [0] * 6 + [pytest.approx(log(4))]


def test_a_counter_that_was_reset_does_not_lower_the_total():
    assert curve(0, {1: 500, 2: 3}).totals == (500, 500)
