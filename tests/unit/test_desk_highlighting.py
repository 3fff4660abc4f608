import lxml.html
import pytest

from publisher.desk.highlighting import (
    diff_paragraphs,
    highlight_passage,
    highlight_sentence,
    render_sentences,
)
from publisher.domain.articles import Origin, Revision
from publisher.domain.diff import merge_edits
from publisher.domain.flags import Flag, Report
from publisher.domain.posts import Content


def test_a_wrong_figure_is_marked_beside_the_right_one_across_languages():
    reason = "No source supports “5 亿美元”. The nearest that one has is “$3.5 billion”."
    passage = "It raised $3.5 billion <today>."
    flag = Flag(
        "number",
        "**公司**融资 5 亿美元，而非 15 亿美元[S1.1]。",
        reason,
        "5 亿美元",
        "S1.1",
        passage,
    )

    assert highlight_sentence([flag]) == "公司融资 <mark>5 亿美元</mark>，而非 15 亿美元。"
    assert highlight_passage([flag]) == "It raised <mark>$3.5 billion</mark> &lt;today&gt;."


def test_with_no_words_named_the_two_texts_are_compared():
    passage = "The council delayed the ferry plan on Monday."
    flag = Flag(
        "unsupported", "The council approved the ferry plan [S1.1].", "No", "", "S1.1", passage
    )

    assert highlight_sentence([flag]) == "The council <mark>approved</mark> the ferry plan."
    assert highlight_passage([flag]) == "The council <mark>delayed</mark> the ferry plan on Monday."


def test_an_invented_quotation_stands_beside_the_real_one_and_a_near_one_beside_its_word():
    passage = "“We will run a bus on those days,” she said."

    def marked(quote):
        return highlight_passage([Flag("quote", f"“{quote}” she said.", "", quote, "S1", passage)])

    assert marked("Nobody minds,") == "<mark>“We will run a bus on those days,”</mark> she said."
    assert "a <mark>bus</mark> on" in marked("We will run a tram on those days,")


def test_revisions_differ_by_the_word_and_by_the_character():
    found = diff_paragraphs("Same.\n\n价格上涨 12.5% <b>", "Same.\n\n价格下跌 12.5% <b>")

    assert list(found) == [None, "价格<del>上涨</del><ins>下跌</ins> 12.5% &lt;b&gt;"]


@pytest.mark.parametrize(
    ("ours", "theirs", "both"),
    [
        ("A b c", "a b C", "A b C"),
        ("A b c", "a B c", "A B c"),
        ("A b c", "A b C", "A b C"),
        ("b c", "a b c d", "b c d"),
        ("a X c", "a Y c", None),
        ("a c", "a B c", None),
        ("a b c x", "a b c y", None),
    ],
)
def test_changes_to_different_lines_are_joined(ours, theirs, both):
    def content(words):
        return words and Content("Title", words.replace(" ", "\n") + "\n")

    assert merge_edits(content("a b c"), content(ours), content(theirs)) == content(both)


@pytest.mark.parametrize(
    ("markdown", "sentences", "kept"),
    [
        ("**Bold start.** Then *a slant*", ["Bold start.", "Then a slant"], "<em>a slant</em>"),
        ("甲来了。**“乙”走了。**丙唱了。", ["甲来了。", "“乙”走了。", "丙唱了。"], "<strong>“乙”"),
        ("## Head\n\n- _One._\n- `two` <b>", ["Head", "One.", "two <b>"], "<em>One.</em>"),
        ("> Said\n> twice. And more.", ["Said twice.", "And more."], "<blockquote>"),
        ("| A | B |\n|---|---|\n| `x\\|y` | **z** |", ["AB", "x|yz"], "<strong>z</strong>"),
        ("A | B\n---|---\n| | 2 |", ["AB", "2"], "<td></td>"),
        ("See [it][a].\n\n[a]: https://a.example", ["See it."], 'href="https://a.example"'),
        ("Go.\n\n```\nGo.\n```", ["Go."], "<code>Go.\n</code>"),
    ],
)
def test_each_sentence_becomes_one_element_and_keeps_its_layout(markdown, sentences, kept):
    content = Content("A <title>", markdown)
    revision = Revision(1, content, "mei", None, Origin.EDITOR, Report(), "", None)

    rendered = render_sentences(revision)

    found = lxml.html.fromstring(f"<div>{rendered['body']}</div>").xpath("//*[@data-sentence]")
    assert [each.text_content() for each in found] == sentences
    assert [int(each.get("data-sentence")) for each in found] == [*range(2, len(found) + 2)]
    assert kept in rendered["body"]
    assert rendered["title"] == '<span data-sentence="1">A &lt;title&gt;</span>'
