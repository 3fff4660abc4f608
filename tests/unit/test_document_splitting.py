from random import Random

import pytest

from publisher.sources.documents.quotes import QuotedText
from publisher.sources.documents.splitting import measure, split_text


def write_paragraphs(count, seed=1):
    random = Random(seed)
    words = (random.choices(range(9999), k=random.randint(5, 60)) for _ in range(count))
    return [" ".join(f"w{n}" for n in each) + "." for each in words]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(write_paragraphs(200)),
        "\n".join(write_paragraphs(200)),
        "".join(f"第{n}项费用由财务部审核。" for n in range(600)),
        "字" * 5000,
        "x" * 50_000,
        "a " * 5000,
    ],
    ids=["paragraphs", "lines", "sentences", "unbroken", "one word", "all alike"],
)
def test_parts_fit_the_limit_and_hold_all_of_the_text(text):
    parts = split_text(text, 400)

    assert all(80 <= measure(each) <= 400 for each in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_an_edit_changes_only_the_parts_around_it():
    paragraphs = write_paragraphs(300)
    before = set(split_text("\n\n".join(paragraphs), 500))
    changed = []
    for place in range(0, 300, 30):
        edited = [*paragraphs[:place], *write_paragraphs(1, place + 2), *paragraphs[place:]]
        changed.append(len(set(split_text("\n\n".join(edited), 500)) - before))

    assert len(before) > 20 and max(changed) <= 3 and sum(changed) <= 15


def test_parts_start_at_headings_where_there_are_any():
    text = "\n\n".join(f"## Rule {n}\n\n{each}" for n, each in enumerate(write_paragraphs(60)))

    assert all(each.count("## Rule") == each.count(".") for each in split_text(text, 400))


def test_each_part_of_a_table_repeats_its_title_and_header():
    top = "## Prices\n\nIn thousands\n\n| Item | Price |\n| --- | --- |\n"
    rows = [f"| item {n} | {n} |" for n in range(500)]
    parts = split_text(top + "\n".join(rows), 300)

    assert len(parts) > 4 and all(each.startswith(top) for each in parts)
    assert [row for each in parts for row in each.removeprefix(top).split("\n")] == rows


@pytest.mark.parametrize(
    ("quote", "words"),
    [
        ("the LIMIT is 300.5 (net)", "The limit is 300.5 (net)"),
        ("上限为30%.", "上限为 ３０％"),
        ("limit is 30", None),
        ("limit is 300", None),
        ("fell to 4", None),
        ("…", None),
    ],
)
def test_a_quote_is_found_as_the_file_has_it_and_a_changed_figure_is_not(quote, words):
    found = QuotedText("The **limit** is\n300.5 (net). It fell to -4. 上限为 ３０％。").find(quote)

    assert (found and found.words) == words
