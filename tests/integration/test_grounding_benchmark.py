import pytest

from benchmarks import grounding
from benchmarks.grounding import Tally
from benchmarks.labelled_articles import (
    MIN_SENTENCES,
    PUBLIC_SETS,
    Label,
    LabelledArticle,
    make_document,
)
from benchmarks.planted_errors import read_paraphrases
from benchmarks.real_errors import check_article, count
from publisher.checks.numbers import check_numbers
from publisher.checks.quotes import check_quotes
from publisher.config.step_settings import StepSettings
from publisher.domain.journal import Journal
from publisher.domain.posts import Content
from publisher.pipeline.agents import AgentFactory


def number_check(subject):
    return list(check_numbers(subject))


def test_each_planted_error_changes_its_sentence_the_same_way_every_time():
    for each in read_paraphrases():
        errors = list(each.plant_errors(0))
        assert errors == list(each.plant_errors(0))
        assert errors
        assert each.text not in [sentence for _, sentence in errors]


def test_changed_figures_and_quotations_are_caught_in_a_development_sample(real_data):
    def check(subject):
        return [*check_numbers(subject), *check_quotes(subject)]

    development = [each for each in read_paraphrases() if each.half == "development"]
    result = grounding.measure_planted_errors(real_data, development[::4], check, cited=True)
    for row in ("all", "quote"):
        assert result.meets_targets(row), (row, result.mistakes)


def test_invented_news_is_flagged_and_real_news_is_not(real_data):
    tallies = grounding.measure_uhgeval(real_data, number_check)
    assert tallies["invented, flagged"].share >= grounding.MIN_INVENTED
    assert (tallies["real, number flag"].hits, tallies["real, number flag"].total) == (0, 184)


@pytest.mark.parametrize(("doubts", "caught"), [([], 0), (["acquired"], 1)])
def test_the_models_verdicts_are_counted_against_the_labels(harness, doubts, caught):
    harness.configure({})
    harness.agents.checker = lambda chat: harness.agents.verdicts(chat, *doubts)
    source = make_document("Ferries", "The old ferry no longer sails from Bergen.")
    labels = [Label("Bergen has acquired a ferry.", "negation"), Label("A ferry has gone.", None)]
    content = Content("", " ".join(label.text for label in labels))
    agents = AgentFactory(harness.services, StepSettings(name="check"), Journal())

    outcome = check_article(LabelledArticle("a", "en", content, [source], labels), agents, True)

    tallies = count([outcome], set(), show=False)
    assert outcome.failure is None
    assert (tallies["caught"], tallies["false doubts"]) == (Tally(caught, 1), Tally(0, 1))


@pytest.mark.parametrize("name", PUBLIC_SETS)
def test_a_public_sets_halves_are_apart_and_each_has_enough_sentences(real_data, name):
    halves = [list(PUBLIC_SETS[name](real_data, held_out)) for held_out in (False, True)]
    texts = [{label.text for each in half for label in each.labels} for half in halves]

    assert min(map(len, texts)) >= MIN_SENTENCES
    assert len(texts[0] & texts[1]) <= 2  # such as "Here is the summary:"
