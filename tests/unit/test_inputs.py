"""Reading a workflow's inputs as people type them."""

import pytest

from publisher.config.inputs import InputSettings, parse_inputs, split_assignment
from publisher.domain.errors import UsageError


def read(kind, typed):
    return parse_inputs({"x": InputSettings(type=kind)}, [split_assignment(f"Ｘ＝{typed}")])["x"]


@pytest.mark.parametrize(
    ("kind", "typed", "value"),
    [
        ("text", " a=b，１\r\n{{ 7 * 7 }}\x00\udcff ", "a=b，１\n{{ 7 * 7 }}"),
        ("text", "[007]", "[007]"),
        ("boolean", "是", True),
        ("boolean", "ＮＯ", False),
        ("integer", "１，２００", 1200),
        ("integer", "1.2万", 12000),
        ("integer", "0", 0),
        ("number", "−.5", -0.5),
        ("one of Europe, 亚洲", " europe", "Europe"),
        ("list of text", "a, b、c；", ["a", "b", "c"]),
        ("list of text", "Paris, France\r\n\r\nRome", ["Paris, France", "Rome"]),
        ("list of text", '["a, b", 1.10]', ["a, b", "1.10"]),
        ("list of text", '["a [1]", "b"]', ["a [1]", "b"]),
        ("list of text", "[a, b]", ["a", "b"]),
        ("list of integer", "1,200, 3", [1200, 3]),
        ("list of integer", "1,2,3", [1, 2, 3]),
        ("list of integer", "1,2,3\r\n", [1, 2, 3]),
        ("list of integer", "1,200\n", [1200]),
        ("list of integer", "1.2 万、3", [12000, 3]),
        ("optional integer", " ", None),
        ("optional list of text", "", []),
    ],
)
def test_a_value_is_read_as_it_was_meant(kind, typed, value):
    found = read(kind, typed)
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("kind", "typed", "problem"),
    [
        ("text", "　", "it needs a value"),
        ("list of text", ", ,", "it needs a value"),
        ("text", "x" * 20_001, "at most 20,000 characters"),
        ("list of text", "x," * 1001, "at most 1,000 entries"),
        ("list of text", "[" * 5000 + "]" * 5000, "one value"),
        ("boolean", "maybe", "neither yes nor no"),
        ("integer", "1.5", "not a whole number"),
        ("number", "1,5", "not a number"),
        ("number", "nan", "not a number"),
        ("number", "9" * 5000, "more than 15 digits"),
        ("one of Europe, Asia", "Eurpoe", "Did you mean Europe"),
        ("list of integer", "100,200", "one number or several"),
    ],
    ids=lambda each: each[:20],
)
def test_a_value_that_does_not_fit_is_named(kind, typed, problem):
    with pytest.raises(UsageError, match=f"^Input x: .*{problem}"):
        read(kind, typed)


def test_all_mistakes_are_named_at_once():
    declared = {"product": InputSettings(label="Product"), "words": InputSettings(type="integer")}
    with pytest.raises(UsageError) as refused:
        parse_inputs(declared, [("prodcut", "a"), ("words", "1"), ("Words", "2"), ("topic", "t")])

    assert str(refused.value).splitlines() == [
        "There is no input 'prodcut'. Did you mean product?",
        "Input words: it is given twice. Keep one.",
        "There is no input 'topic'. Use --topic.",
        "Input Product (product): it needs a value.",
    ]
