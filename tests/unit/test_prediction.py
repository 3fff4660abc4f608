from datetime import timedelta
from math import log

import pytest

from publisher.domain.articles import Format, Origin, Topic
from publisher.domain.readings import PostResult
from publisher.domain.stories import Story
from publisher.i18n import translate
from publisher.memory.prediction import MAX_EXAMPLES, StoryTraits, TrainingExample, build_examples
from publisher.memory.prediction_model import predict_reads
from publisher.pipeline.collect import rank_stories
from publisher.sources.ranking import shortlist_stories
from tests.support.stored_items import NOW, make_item

TODAY = NOW.date()


def past(title, times, count, **traits):
    return [TrainingExample(StoryTraits(title, **traits), log(times), 1)] * count


def result(title, times=1, days=0, article_id=None):
    day = TODAY - timedelta(days=days)
    return PostResult(1, article_id, "blog", title, day, 100, None, times and log(times))


def topic(title, **fields):
    return Topic("1", title, "", "", "en", (), (), **fields)


def story(title, source=None, **fields):
    return Story((make_item(title, source, **fields),))


def lead_of(first, second, examples, by="promise"):
    ours, theirs = predict_reads(examples, [StoryTraits(first), StoryTraits(second)])
    return getattr(ours, by) - getattr(theirs, by)


def why(title, examples, language="en", form=Format.ANALYSIS, source=None):
    (best,), forecast = rank_stories([story(title, source)], examples, NOW, 1)
    return translate(forecast.explain(best.id, form), language)


@pytest.mark.parametrize(
    ("one", "other", "like_one", "like_other"),
    [
        (["New robots sold"], ["New trains sold"], ["Old robots fail"], ["Old trains fail"]),
        (["机器人降价"], ["电动车降价"], ["机器人上市"], ["电动车上市"]),
        (["News", ("Wire",)], ["News", ("Post",)], ["More", ("Wire",)], ["More", ("Post",)]),
        (["a b"], ["c d e f g h i j k l"], ["m n"], ["o p q r s t u v w x"]),
        (["Ab? cd"], ["Ef! gh"], ["Ij kl?"], ["Mn op!"]),
        (
            ["News", (), Format.TUTORIAL],
            ["News", (), Format.ROUNDUP],
            ["More", (), Format.TUTORIAL],
            ["More", (), Format.ROUNDUP],
        ),
    ],
    ids=["term", "chinese term", "source", "length", "punctuation", "format"],
)
@pytest.mark.parametrize("taste", [1, -1])
def test_a_taste_is_learned_whichever_way_it_goes(one, other, like_one, like_other, taste):
    examples = [
        TrainingExample(StoryTraits(*one), taste, 1),
        TrainingExample(StoryTraits(*other), -taste, 1),
    ] * 20
    ours, theirs = predict_reads(examples, [StoryTraits(*like_one), StoryTraits(*like_other)])
    assert taste * (ours.score - theirs.score) > 0.1


def test_with_no_reads_the_order_is_that_of_the_other_signals():
    stories = [story("Robots", days=2), story("Trains"), story("Drones", days=1)]
    best, forecast = rank_stories(stories, [], NOW, 3)
    assert best == shortlist_stories(stories, NOW, 3) != stories
    assert "played no part" in forecast.explain(best[0].id, Format.ANALYSIS)


@pytest.mark.parametrize(("articles", "first"), [(2, "Trains"), (30, "Robots")])
def test_it_takes_many_articles_to_outweigh_a_day_of_freshness(articles, first):
    examples = past("Robots", 3, articles) + past("Trains", 1 / 3, articles)
    best, _ = rank_stories([story("Robots", days=1), story("Trains")], examples, NOW, 2)
    assert best[0].title == first


def test_one_runaway_article_does_not_become_a_rule():
    examples = past("Drones", 1, 40) + past("Robots", 10_000, 1)
    assert 0 < lead_of("Robots", "Drones", examples, "score") < log(3)


def test_readers_never_outvote_every_other_signal():
    examples = past("Robots", 50, 200) + past("Trains", 1 / 50, 200)
    best, _ = rank_stories([story("Robots", days=300), story("Trains")], examples, NOW, 2)
    assert best[0].title == "Trains"


def test_a_short_title_is_favoured_only_until_reads_show_otherwise():
    short, long = "Ferry sinks", "Harbour ferry sinks on its first crossing of the winter"
    assert lead_of(short, long, past("Trains run late again", 1, 10)) > 0.1
    taste = past("Trains late", 1 / 2, 20) + past("Trains " + "run late " * 5, 2, 20)
    assert lead_of(short, long, taste) < -0.1


def test_articles_that_all_did_as_usual_predict_the_usual():
    [predicted] = predict_reads(past("Trains", 1, 30), [StoryTraits("A much longer headline")])
    assert predicted.score == pytest.approx(0) == predicted.promise


def test_the_oldest_posts_of_a_large_archive_still_teach():
    examples = past("Drones", 1, MAX_EXAMPLES - 40) + past("Robots", 3, 20) + past("Trains", 1, 20)
    assert lead_of("Robots", "Trains", examples) > 0.5


def test_a_clear_favourite_stays_ahead_of_an_untried_subject():
    examples = past("Robots", 3, 30) + past("Trains", 1 / 3, 30)
    favourite, untried, _ = predict_reads(
        examples, list(map(StoryTraits, ["Robots", "Drones", "Trains"] * 2))
    )[:3]
    assert favourite.promise > untried.promise


def test_a_taste_is_forgotten_over_years_and_not_weeks():
    def lead_after(days):
        results = [
            result(f"{subject} {n}", times, days)
            for subject, times in (("Robots", 3), ("Trains", 1 / 3))
            for n in range(20)
        ]
        return lead_of("Robots", "Trains", build_examples(results, {}, TODAY))

    assert lead_after(30) > 0.9 * lead_after(0)
    assert lead_after(365) > 0.4 * lead_after(0)
    assert 0 < lead_after(5 * 365) < 0.05 * lead_after(0)


def test_a_new_taste_overrides_an_equally_strong_old_one():
    results = [
        result(f"{subject} {n}", times, days)
        for days, liked, disliked in ((0, "Trains", "Robots"), (365, "Robots", "Trains"))
        for subject, times in ((liked, 3), (disliked, 1 / 3))
        for n in range(20)
    ]
    assert lead_of("Trains", "Robots", build_examples(results, {}, TODAY), "score") > 0.3


def test_an_article_counts_once_under_its_storys_title():
    results = [result("Retitled", 4, article_id=7), result("Retitled", 1, article_id=7)]
    topics = {7: topic("Robots", sources=("Wire",), format=Format.TUTORIAL)}
    assert build_examples(results, topics, TODAY) == [
        TrainingExample(StoryTraits("Robots", ("Wire",), Format.TUTORIAL), pytest.approx(log(2)), 1)
    ]


def test_digests_and_articles_with_nothing_to_compare_teach_nothing():
    results = [result("Unscored", None), result("Digest", 3, article_id=7)]
    assert build_examples(results, {7: topic("Digest", origin=Origin.DIGEST)}, TODAY) == []


def test_only_the_latest_articles_are_fitted():
    examples = build_examples([result(str(n), days=n) for n in range(MAX_EXAMPLES + 5)], {}, TODAY)
    assert [each.traits.title for each in examples] == list(map(str, range(MAX_EXAMPLES)))


@pytest.mark.parametrize(
    "title", ["", "？！", "🤖", "x" * 100_000, "\ud83d", "İ ß ﬁ"], ids=range(6)
)
def test_any_title_gets_a_prediction(title):
    assert "judging by 5 articles" in why(title, past(title, 2, 5))


def test_a_reason_gives_the_number_of_articles_behind_it():
    examples = past("The robots win", 3, 6) + past("The trains win", 1 / 2, 9)
    assert why("The robots nap", examples).endswith(
        "judging by 15 articles. 6 articles with “robots” in the headline had 3.0× the usual reads."
    )
    assert "9 articles with “trains” in the headline had 0.5×" in why("The trains nap", examples)


def test_a_chinese_reason_names_the_whole_word():
    examples = (
        past("新机器人降价", 3, 3) + past("旧机器人召回", 3, 3) + past("新电动车降价", 0.5, 9)
    )
    assert "选题含“机器人”的 6 篇，阅读量是平时的 3.0 倍。" in why("看机器人上市", examples, "zh")


def test_a_source_or_a_format_can_be_the_reason():
    examples = past("News", 3, 8, sources=("wire",), format=Format.TUTORIAL) + past("News", 1, 20)
    told = why("More", examples, form=Format.TUTORIAL, source="wire")
    assert "8 articles from wire had 3.0×" in told
    assert "8 articles in the tutorial format had 3.0×" in told


def test_one_article_is_no_reason():
    assert why("Robots", past("Robots", 3, 1)).endswith(
        "judging by 1 article. Too few are like it to name a reason. "
        "Until reads show otherwise, a shorter headline is expected to do better."
    )
