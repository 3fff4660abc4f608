import json

import pytest
from pydantic import BaseModel

from publisher.agent.structured_output import parse_answer
from publisher.config.models import ModelSettings
from publisher.llm.contract import Completion, Usage
from publisher.llm.prices import calculate_cost


class Topic(BaseModel):
    title: str


class Topics(BaseModel):
    topics: list[Topic] = []


def make_completion(text):
    return Completion("m", {"content": text}, "stop", Usage())


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ('{"topics": []}', []),
        ('See [1] and {this}:\n```json\n{"topics": [{"title": "a"}]}\n```\nDone.', ["a"]),
        ("{topics: [{'title': 'a'},],}", ["a"]),
        ('{"topics": [{"title": "他说"你好"之后"}]}', ['他说"你好"之后']),
        ('{"topics": [{"title": "a [ b"},]}', ["a [ b"]),
        ('<think>{"topics": []}</think>{"topics": [{"title": "a"}]}', ["a"]),
    ],
)
def test_untidy_json_is_read(text, titles):
    assert [topic.title for topic in parse_answer(make_completion(text), Topics).topics] == titles


@pytest.mark.parametrize(
    "text",
    [
        "Nothing stands out today.",
        "",
        "{}",
        "[]",
        '{"picks": [{"title": "a"}]}',
        '[{"title": "a"}]',
        '{"topics": [...]}',
        '<think>{"topics": []}',
        pytest.param('{"topics":' * 3000 + "1" + "}" * 3000, id="deep"),
    ],
)
def test_a_non_answer_never_passes_for_an_empty_one(text):
    with pytest.raises(ValueError):
        parse_answer(make_completion(text), Topics)


def test_json_cut_at_any_point_is_refused():
    whole = json.dumps({"topics": [{"title": "a"}, {"title": "b"}]})
    for end in range(len(whole)):
        with pytest.raises(ValueError):
            parse_answer(make_completion(whole[:end]), Topics)


@pytest.mark.parametrize(
    ("content", "reasoning", "text"),
    [
        ("<think>hm</think>\nYes", "hm", "Yes"),
        ("hm</think>Yes", "hm", "Yes"),
        ("Strip <think> and </think>.", "", "Strip <think> and </think>."),
        ("Strip `</think>`.", "", "Strip `</think>`."),
        ([{"type": "text", "text": "Yes"}], "", "Yes"),
    ],
)
def test_thoughts_are_kept_apart_from_the_answer(content, reasoning, text):
    assert (make_completion(content).reasoning, make_completion(content).text) == (reasoning, text)


def test_one_unpriced_call_makes_the_total_cost_unknown():
    priced = Usage(10, 5, 2, 0.25)
    assert Usage() + priced + priced == Usage(20, 10, 4, 0.5)
    assert (priced + Usage(1, 1) + priced).cost is None


def test_prices_depend_on_the_provider_and_on_cached_tokens():
    hosted = "https://api.openai.com/v1"
    full = calculate_cost(Usage(1000, 100), ModelSettings(model="gpt-6-luna", base_url=hosted))
    assert (
        0
        < calculate_cost(Usage(1000, 100, 900), ModelSettings(model="gpt-6-luna", base_url=hosted))
        < full
    )
    assert (
        calculate_cost(
            Usage(1000, 100), ModelSettings(model="gpt-6-luna", base_url="http://127.0.0.1:1/v1")
        )
        is None
    )
    assert (
        calculate_cost(Usage(1000, 100), ModelSettings(model="no-such-model", base_url=hosted))
        is None
    )
