from datetime import UTC, datetime

import lxml.html
import pytest

from publisher.domain.posts import Content, Post, Reference
from publisher.render.wechat import wechat_html

SOURCES = (
    Reference(1, "First", "https://example.com/1", "One"),
    Reference(2, "Second", "https://example.com/2", "Two"),
)


def render(markdown, references=(), notice=""):
    date = datetime(2026, 3, 2, tzinfo=UTC)
    return wechat_html(Post("k", Content("T", markdown), "en", date, references, notice))


def tree(html):
    return lxml.html.fromstring(html.replace("<br>", "\n"))


def paragraphs(html):
    return [p.text_content() for p in tree(html).iter("p")]


def test_only_what_the_editor_keeps_is_used():
    html = render("# H\n\n> q\n\n- [a](https://example.com)\n\n|a|\n|-|\n|`b`|\n\n---\n\n    c")
    elements = list(tree(html).iter())
    assert not {e.tag for e in elements} & {"a", "div", "ul", "li", "pre", "style", "h1"}
    assert {name for e in elements for name in e.attrib} == {"style", "data-ignore-width"}
    assert "\n" not in html


def test_lists_keep_every_item_and_number():
    html = render("- a\n- b\n  - c\n\n    more\n\n9. d\n10. e")
    assert paragraphs(html) == ["•a", "•b", "◦c", "more", "9.d", "10.e"]


@pytest.mark.parametrize("language", ["python", "console", "no-such-language", ""])
def test_code_keeps_every_space_and_line(language):
    code = '\ndef f(a):\n\n    return  "<b> class="x" &amp;"  # List<String>\n'
    shown = tree(render(f"```{language}\n{code}\n```")).find(".//code")
    assert shown.text_content() == code.replace(" ", "\xa0")
    if language == "python":
        assert len({span.get("style") for span in shown}) == 4


def test_a_table_scrolls_and_keeps_its_alignment():
    table = tree(render("|a|\n|-:|\n|1|")).find(".//table")
    assert "overflow-x:auto" in table.getparent().get("style")
    assert "text-align:right" in table.find(".//td").get("style")


def test_citations_and_links_share_one_list_before_the_notice():
    markdown = "[Docs](https://example.com/d) say[S2.1][S1.3], [again](https://example.com/2)."
    assert paragraphs(render(markdown, SOURCES, "Made with AI.")) == [
        "Docs[3] say[1,2], again[1].",
        "Sources",
        "[1]Second · Two\nhttps://example.com/2",
        "[2]First · One\nhttps://example.com/1",
        "[3]Docs\nhttps://example.com/d",
        "Made with AI.",
    ]


def test_an_image_from_a_file_does_not_vanish():
    assert "chart.png" in render("![Chart](chart.png)")


def test_text_never_becomes_markup():
    typed = '<img src=x> class="a"; b: c'
    html = render(f"{typed}\u200b[S1]", (Reference(1, typed, typed, ""),), typed)
    assert paragraphs(html) == [f"{typed}[1]", "Sources", f"[1]{typed}\n{typed}", typed]
