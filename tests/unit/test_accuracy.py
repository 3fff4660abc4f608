"""The verdict on predictions, from the reads that followed them."""

import random
from dataclasses import replace

from publisher.memory.accuracy import Verdict, judge_predictions
from publisher.storage.predictions import PredictedArticle


def make_articles(count, correlation, seed=0):
    chance, luck = random.Random(seed), (1 - correlation**2) ** 0.5
    scores = [chance.gauss(0, 1) for _ in range(count)]
    return [
        PredictedArticle(n, "", None, 1.2**x, 2 ** (correlation * x + luck * chance.gauss(0, 1)))
        for n, x in enumerate(scores)
    ]


def judge(articles, steered=True):
    return judge_predictions(articles, steered=steered)


def test_too_few_articles_give_no_figure_and_say_how_many_more_it_takes():
    found = judge(make_articles(12, -1), steered=False)
    assert (found.verdict, found.needed, found.ratio, found.steers) == ("too_few", 18, None, True)
    assert "12 so far, 18 to go" in found.describe()


def test_most_useless_predictors_are_set_aside_and_most_good_ones_are_not():
    def count_set_aside(correlation):
        return sum(not judge(make_articles(150, correlation, seed)).steers for seed in range(40))

    assert count_set_aside(0) >= 18
    assert count_set_aside(0.3) <= 1


def test_a_runaway_hit_changes_neither_the_verdict_nor_the_ratio():
    articles = make_articles(60, 0.7)
    best = max(articles, key=lambda each: each.actual)
    with_hit = [replace(each, actual=1e6) if each is best else each for each in articles]
    assert judge(articles).verdict is judge(with_hit).verdict is Verdict.HELPS
    assert judge(articles).ratio == judge(with_hit).ratio > 1.5


def test_unclear_evidence_changes_nothing_either_way():
    alike = [replace(each, predicted=1.5) for each in make_articles(40, 0)]
    assert (judge(alike).verdict, judge(alike).steers) == (Verdict.UNCLEAR, True)
    assert "Roughly 100 more articles" in judge(alike).describe()
    assert judge(alike, steered=False).verdict is Verdict.SET_ASIDE


def test_a_long_record_hides_no_change_for_better_or_worse():
    right, wrong = make_articles(200, 0.8), make_articles(200, -0.8)
    assert judge(right + wrong[:60]).verdict is Verdict.SET_ASIDE
    assert judge(wrong + right[:60], steered=False).verdict is Verdict.HELPS


def test_picks_that_were_all_favourites_are_not_expected_to_be_told_apart():
    articles = make_articles(150, -0.1)
    assert not judge(articles).steers
    assert judge([replace(each, spread=0.8) for each in articles]).steers
