"""Predictions are kept, compared with reads, and set aside when they do no better than chance."""

from datetime import timedelta

import pytest

from publisher.memory.accuracy import SET_ASIDE, load_accuracy
from tests.support.agents import get_task
from tests.support.harness import NewsFeed
from tests.support.predicted import PastArticles, robots_and_trains

NEWS = ["Trains run late on the coast line", "Robots pick a whole orchard harvest"]


def run_after(harness, past):
    """Run with this past, and return the run, its article and what the topic agent was told."""
    harness.configure(topics=1, sources=[NewsFeed(harness.site, "both", NEWS).url])
    PastArticles(harness).publish(past)
    run = harness.run()
    return run, harness.articles(run)[0], get_task(harness.agents.chats("topic")[0])


def test_a_prediction_outlives_retention_and_later_reads_do_not_change_it(harness):
    _, article, told = run_after(harness, robots_and_trains(30, 2))
    assert article.topic.title == NEWS[1] and "Likely reads" in told
    assert article.topic.predicted.steered and article.topic.predicted.times_usual > 1.1

    harness.clock_offset += timedelta(days=200)
    assert harness.store.retention.prune(timedelta(days=90))
    past = PastArticles(harness)
    past.publish([(f"Robots flop {n}", 2, 5) for n in range(3)])

    assert harness.store.articles.get(article.id).topic.predicted == article.topic.predicted
    kept = load_accuracy(harness.store, "daily").articles
    assert [each.predicted for each in kept[:30]] == [1, 2] * 15


@pytest.mark.both_databases
def test_wrong_predictions_stop_steering_but_go_on_and_earn_their_place_back(harness):
    run, article, told = run_after(harness, robots_and_trains(30, 0.5))

    assert article.topic.title == NEWS[0] and "Likely reads" not in told
    assert article.topic.forecast == SET_ASIDE and SET_ASIDE in harness.notes(run)
    assert not article.topic.predicted.steered and article.topic.predicted.times_usual < 1

    past = PastArticles(harness)
    past.publish(robots_and_trains(14, 2, start=30), steered=False)
    assert load_accuracy(harness.store, "daily").verdict == "set_aside"
    past.publish(robots_and_trains(50, 2, start=44), steered=False)
    assert load_accuracy(harness.store, "daily").verdict == "helps"


def test_readership_and_the_report_compare_the_halves(harness, home, desk):
    past, reader = PastArticles(harness), desk.editor(language="zh")
    past.publish(robots_and_trains(10, 2))
    assert "现有 10 篇，还差 20 篇" in reader.get("/readership").follow("预测准不准").text

    past.publish(robots_and_trains(30, 2, start=10))
    ratio = load_accuracy(harness.store, "daily").ratio
    shown = reader.get("/readership/predictions").text
    assert ratio > 2 and f"最近 40 篇里，事先更看好的一半，阅读量是另一半的 {ratio:.1f} 倍" in shown
    assert "更看好的一半 20 篇" in shown and "Robots 39 预测 2.0×" in shown
    assert f"favoured had {ratio:.1f}× the reads" in home.run("metrics", "report").out
