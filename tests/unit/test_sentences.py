import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from publisher.checks.sentences import split_sentences
from publisher.domain.citations import Citation
from publisher.domain.posts import Content


def cut(markdown):
    return split_sentences(Content("", markdown))


@pytest.mark.parametrize(
    "pieces",
    [
        ["发布了。", "真的吗？", "是的！"],
        ["真的吗?", "是的"],
        ["发布了。[S1.1]", "涨价了[S1.2]。"],
        ["他说：“来了。走了。”", "没人信。"],
        ["发布了。", "**价格**没变。"],
        ["Dr. Li of Acme Inc. paid $3.5 million in the U.S. on Jan. 5.", " It sold."],
        ["VW showed the ID. SPACE VIZZION and ID. Buzz [S1.1].", " Bring an ID.", " It is free."],
        ["大众ID. SPACE VIZZION属于ID. 家族。", "它没有量产。"],
        ["It is PAID.", " NASA is in the US.", " ESA is not."],
        ["It sold. [S1.1]", " iPhone sales fell."],
        ['She said "Go. Now." and left.', " Nobody did."],
        ['A 27" screen came.', ' A 32" one follows.'],
        ["Run `a. B` first.", " See [One. Two](https://a.test/x) too."],
        ["*One thing. Another.*", " A third."],
        ["“It goes on. And on."],
    ],
)
def test_a_paragraph_is_cut_only_between_sentences(pieces):
    assert [each.raw for each in cut("".join(pieces))] == [piece.strip() for piece in pieces]


def test_each_sentence_knows_its_place_and_code_blocks_have_none():
    body = "## 1. Up. Down\n\nText.\n\n- item\n\n> # said\n\n```\ncode\n```\n\n|a|b|\n|-|-|\n|1|2|"
    found = split_sentences(Content("Title", body, "Digest"))
    assert [(each.place, each.text) for each in found] == [
        ("title", "Title"),
        ("digest", "Digest"),
        ("heading", "1. Up. Down"),
        ("paragraph", "Text."),
        ("item", "item"),
        ("quotation", "said"),
        ("row", "a | b"),
        ("row", "1 | 2"),
    ]


def test_markup_is_taken_apart():
    first, second = cut("**Run** `x` at [it](https://a.test/) [S1.2]. Not `[S9]` or \\[S8].")
    assert (first.text, first.shown) == ("Run at it.", "Run x at it.")
    assert (first.code, first.links) == (("x",), ("https://a.test/",))
    assert first.citations == second.nearby == (Citation(1, 2),)
    assert second.citations == ()


def test_a_link_defined_elsewhere_belongs_to_the_sentence_that_uses_it():
    found = cut("One. See [this][a]. Three.\n\n[a]: https://a.test/")
    assert [each.links for each in found] == [(), ("https://a.test/",), ()]


def test_a_sentence_over_several_lines_keeps_its_marks():
    assert [each.raw for each in cut("> One\r\n>  two\x07. Three.")] == [
        "One\r\n>  two\x07.",
        "Three.",
    ]


PARTS = [*'。.!“”"`*_[]()|>#\\\t\r\n\x00\ufeff\u3000\u2028\x85 中A', "\n\n", "\r\n", "\n> ", "\n- "]
PARTS += [
    "\n1. ",
    "    ",
    ". B",
    "[S1.2]",
    "\n|-|-|\n",
    "a|b",
    "&amp;",
    "\n===",
    "\n[A]: http://a\n",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join))
@example("- a\n\n\tb\n\t\tc. D")
def test_every_sentence_can_be_found_in_the_markdown(markdown):
    assert all(each.raw and each.raw in markdown for each in cut(markdown))


def test_one_very_long_paragraph_is_cut_whole():
    sentence = "他说“" + "好" * 90 + "”就走了。"
    assert [each.raw for each in cut(sentence * 2000)] == [sentence] * 2000
