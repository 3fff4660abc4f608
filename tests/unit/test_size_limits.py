"""Work is counted here, never timed. `benchmarks/sizes.py` has the times."""

import cProfile
import random
import tracemalloc

import pytest
from markdown_it import MarkdownIt

from publisher.actions.article_files import parse_article_file, validate_form_article
from publisher.checks.contract import CheckInput
from publisher.checks.numbers import check_numbers, rivals
from publisher.checks.report import run_code_checks
from publisher.desk.highlighting import diff_paragraphs
from publisher.domain.diff import Matcher, merge_edits
from publisher.domain.errors import UsageError
from publisher.domain.posts import Content, OutgoingPost
from publisher.domain.time import system_clock
from publisher.i18n import translate
from publisher.pipeline.write import WrittenArticle
from publisher.render.limits import ParseBudget, limits_plugin
from publisher.render.markdown import plain_text
from publisher.render.wechat import render_wechat_html
from publisher.render.wordpress import render_wordpress_html
from publisher.sources.passages import split_passages
from tests.support.checking import check_input, make_source
from tests.support.large_articles import (
    LARGE_ARTICLES,
    repeat_to_size,
    table_head,
    table_of_figures,
)


def read(text):
    return parse_article_file(text, "a.md", Content("A title", ""))


def post_of(markdown):
    return OutgoingPost("", Content("A title", markdown), "en", system_clock())


def calls(function, *arguments):
    profile = cProfile.Profile()
    profile.runcall(function, *arguments)
    return sum(entry.callcount for entry in profile.getstats())


def check_against_itself(text):
    return run_code_checks(CheckInput(read(text), [make_source("\n\n".join(split_passages(text)))]))


@pytest.mark.parametrize(
    ("name", "size", "limit"),
    [
        ("open emphasis", 100_000, "limit of 20,000 Markdown marks"),
        ("312 columns", 200_000, "a table of 312 columns. The limit is 100"),
        ("open brackets", 199_000, "limit of 20,000 Markdown marks"),
        ("open brackets", 2000, "too many brackets open"),
        ("open links", 2000, "too many brackets open"),
        ("nested emphasis", 2000, "20 levels"),
        ("nested quotations", 100, "20 levels"),
        ("nested lists", 1000, "20 levels"),
        ("lazy quotation", 2000, "without their `>`"),
        ("short rows", 5000, "limit of 10,000 table cells"),
        ("shortest sentences", 21_000, "limit of 10,000 sentences and lines"),
        ("one sentence", 11_000, "The limit is 10,000"),
        ("long title", 11_000, "The limit is 10,000"),
        ("front matter", 21_000, "limit of 20,000 characters outside its body"),
        ("one long address", 40_000, "limit of 1,000,000 characters of addresses"),
    ],
)
def test_what_no_article_has_is_refused_by_name_in_both_languages(name, size, limit):
    with pytest.raises(UsageError, match=f"^a.md .*{limit}") as refusal:
        read(LARGE_ARTICLES[name](size))

    assert "limit" not in translate(str(refusal.value), "zh")
    assert " has " not in translate(str(refusal.value), "zh")


def test_a_form_and_a_model_are_held_to_the_same_limits():
    wide = table_head(312) + "|a|\n"

    with pytest.raises(UsageError, match="The article has a table of 312 columns"):
        validate_form_article(Content("A title", wide))
    with pytest.raises(ValueError, match="The article has a table of 312 columns"):
        WrittenArticle.from_text(f"# A title\n\n{wide}")


def test_a_text_that_was_stored_past_a_limit_keeps_its_words_and_can_get_a_new_title():
    deep, wide = "> " * 150 + "innermost\n", table_head(312) + "|cell|\n"
    stored = f"{deep}\n{wide}\n{'[' * 500}last\n"

    for shown in (render_wechat_html(post_of(stored)), render_wordpress_html(post_of(stored))):
        assert all(word in shown for word in ("innermost", "cell", "last"))
        assert "<td" not in shown
    assert validate_form_article(Content("New", stored), stored).title == "New"


def test_unused_marks_take_memory_in_step_with_their_number():
    text = "*a " * 3000
    tracemalloc.start()
    try:
        assert plain_text(text) == text.strip()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()

    assert peak < 6_000_000  # The library's own way keeps 27 MB.


def test_the_bounded_parser_reads_as_the_library_does():
    usual, ours = MarkdownIt("js-default"), MarkdownIt("js-default").use(limits_plugin)
    pieces = [*"*_`[]()<>!\\&|-#~:\"' \n\n", "a", "好", "**", "  \n", "&amp;", "](http://a.b)"]
    pieces += ["\n- ", "\n> ", "\n|a|b|\n|-|-|\n", "\n[a]: http://a.b\n", "[a]", "x" * 1001]
    chance = random.Random(0)
    for _ in range(400):
        text = "".join(chance.choices(pieces, k=25))
        assert ours.render(text, {"budget": ParseBudget()}) == usual.render(text), text


@pytest.mark.parametrize("name", ["table of figures", "quotations", "citations", "Chinese report"])
def test_four_times_the_text_takes_about_four_times_the_work_to_check(name):
    check_against_itself(LARGE_ARTICLES[name](700))  # Patterns are compiled on first use.

    few, many = (calls(check_against_itself, LARGE_ARTICLES[name](size)) for size in (1500, 6000))

    assert many < 5.5 * few


def test_a_table_of_figures_supports_itself_and_a_changed_one_is_flagged():
    table = table_of_figures(3000)
    figure = table.split(" | ")[100]

    assert check_against_itself(table).flags == ()
    changed = check_input(table.replace(figure, "1,234,567"), table)
    assert [flag.doubted for flag in check_numbers(changed)] == ["1,234,567"]


def test_with_too_many_figures_to_place_the_check_says_so(monkeypatch):
    monkeypatch.setattr(rivals, "_SPARE_COMPARISONS", 0)
    shuffled = check_input(
        table_of_figures(900, 1, "{} kg", 99),
        *split_passages(table_of_figures(4000, 2, "{} kg", 99)),
    )

    *_, last = check_numbers(shuffled)

    assert (last.kind, last.reason[:26]) == ("unchecked", "There are too many figures")


def test_past_the_limit_on_figures_the_check_says_that_it_stopped(monkeypatch):
    monkeypatch.setattr("publisher.checks.numbers.check.MAX_FIGURES", 20)

    [flag] = check_against_itself(table_of_figures(500)).flags

    assert flag.reason == "The check of numbers stopped at the limit of 20 figures."


def test_a_check_stops_after_200_flags_and_says_so():
    article = check_input("\n\n".join(f"It cost ${n}." for n in range(300)), "Nothing.")

    flags = run_code_checks(article).flags

    assert [flag.kind for flag in flags] == ["unchecked"] + ["number"] * 200
    assert flags[0].reason == "The check of numbers stopped after 200 flags."


def test_links_take_work_in_step_with_their_number_on_wechat():
    few, many = (
        calls(render_wechat_html, post_of(LARGE_ARTICLES["links"](size))) for size in (2000, 8000)
    )

    assert many < 5 * few


def test_code_too_long_to_colour_is_shown_whole():
    short, long = (render_wechat_html(post_of(f"```c\n{'int a; ' * n}\n```")) for n in (2, 100))

    assert ">int" in short and short.count("<span") == 2
    assert "int&nbsp;a;&nbsp;" * 100 in long


def test_a_comparison_of_repetitive_texts_is_bounded_and_still_true():
    def compare(size):
        old, new = ["a"] * size, ["a", "b"] * (size // 2)
        steps = Matcher(old, new, autojunk=False).get_opcodes()
        rebuilt = [old[a:b] if kind == "equal" else new[c:d] for kind, a, b, c, d in steps]
        assert [item for part in rebuilt for item in part] == new

    assert calls(compare, 400) < 400 * 2 * 150  # difflib makes 5 million.


def test_changes_to_a_long_article_are_still_shown_and_merged_one_by_one():
    base = repeat_to_size("Paragraph {n} is here.\n\n", 12_000)
    ours, theirs = base.replace("h 5 is", "h 5 was"), base.replace("h 400 is", "h 400 was")

    both = merge_edits(*(Content("A title", text) for text in (base, ours, theirs))).markdown

    assert list(filter(None, diff_paragraphs(base, both))) == [
        f"Paragraph {n} <del>is</del><ins>was</ins> here." for n in (5, 400)
    ]
