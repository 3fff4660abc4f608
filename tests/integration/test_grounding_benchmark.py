import re

import pytest

from benchmarks import grounding
from benchmarks.planted_errors import read_paraphrases
from publisher.checks.numbers import check_numbers
from publisher.checks.quotes import check_quotes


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


@pytest.mark.parametrize(("believes", "kinds"), [("Bergen", []), ("nothing", ["unsupported"])])
def test_the_configured_models_verdict_joins_the_flags(model, monkeypatch, believes, kinds):
    def verdicts(chat):
        listed = re.findall(r"^(\d+)\. (.*)", chat["messages"][-1]["content"], re.MULTILINE)
        return {
            "supported": [int(n) for n, text in listed if believes in text],
            "unsupported": [
                {"n": int(n), "reason": "Not said."} for n, text in listed if believes not in text
            ],
        }

    model.respond = verdicts
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    check = grounding.make_model_checker()
    source = grounding.make_document("Ferries", "A new ferry now sails from Bergen.")
    flags = check(grounding.make_check_input("Bergen has gained a ferry.", source, "en"))
    assert ([flag.kind for flag in flags], dict(check.failures)) == (kinds, {})
