"""Articles as editors write them."""

import pytest

from publisher.actions.article_files import format_article_file, parse_article_file
from publisher.config.files import read_text
from publisher.domain.errors import UsageError
from publisher.domain.posts import Content
from publisher.render.limits import MAX_CHARACTERS

BODY = "第一段，讲电池回收。\n\n    indented code\n"


def parse(text):
    return parse_article_file(text, "a.md", Content("a", ""))


@pytest.mark.parametrize(
    "title",
    [
        "电池：新进展",
        "A: b #c",
        "007",
        "null",
        "no",
        "'Quoted'",
        "“引号”",
        "${HOME}",
        "!x",
        "--- a",
    ],
)
def test_an_article_survives_being_opened_and_saved(title):
    content = Content(title, BODY, digest=title, tags=(title, "a, b"), category=title, slug="s")
    assert parse(format_article_file(content)) == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "top", ["# 电池\n\n", "---\nTitle: 电池\n---\n", "\n--- \ntitle:\xa0电池\n--- \n\n# 电池\n"]
)
def test_a_title_is_found_however_the_file_was_saved(tmp_path, top, encoding):
    saved = (top + BODY).replace("\n", "\r\n").encode(encoding.replace("gbk", "gb18030"))
    (tmp_path / "a.md").write_bytes(saved)
    assert parse(read_text(tmp_path / "a.md")) == Content("电池", BODY)


def test_a_western_windows_file_keeps_its_accents(tmp_path):
    (tmp_path / "a.md").write_bytes("# Müller’s café\n\nIt opens.".encode("cp1252"))
    assert parse(read_text(tmp_path / "a.md")).title == "Müller’s café"


def test_front_matter_from_other_tools_is_understood():
    front = "title: T\ndate: 2026-03-01\nog:image: a\nsummary: D\ncategories: [C, E]\ntags: a，b, a"
    assert parse(f"---\n{front}\n---\n{BODY}") == Content("T", BODY, "D", ("a", "b"), "C")


def test_what_is_left_out_is_kept_and_what_is_emptied_is_cleared():
    base = Content("T", "old", "D", ("a",), "C", "s")
    edited = parse_article_file(f"---\ntags:\ncategory:\n---\n{BODY}", "a.md", base)
    assert edited == Content("T", BODY, "D", (), None, "s")


def test_prose_between_two_rules_stays_in_the_text():
    text = "---\nAn opening line.\n---\nMore.\n"
    assert parse(text).markdown == text


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("# Only a title\n", "a.md has no text"),
        ("---\nslug: a\ntitle: A: b\n---\nText", "a.md, line 3: this is not valid YAML"),
        ("---\ntitle: [a]\n---\nText", "a.md, line 2: title: it should be text"),
        pytest.param("a" * (MAX_CHARACTERS + 1), "longer than the limit", id="long"),
    ],
)
def test_an_unusable_article_is_refused_with_the_cause(text, told):
    with pytest.raises(UsageError, match=told):
        parse(text)


@pytest.mark.parametrize(
    ("line", "cover"),
    [
        ("cover: pics/a b.png", "pics/a b.png"),
        ("Cover:\n  image: https://a.example/c.jpg", "https://a.example/c.jpg"),
        ("cover:", None),
        ("cover: false", None),
        ("slug: s", "ab" * 12),
    ],
)
def test_a_cover_is_read_as_typed_and_an_empty_one_clears_it(line, cover):
    base = Content("a", "", cover="ab" * 12)
    assert parse_article_file(f"---\n{line}\n---\nBody", "a.md", base).cover == cover


def test_a_stored_cover_is_written_as_an_image_address():
    assert (
        parse(format_article_file(Content("a", BODY, cover="12" * 12))).cover
        == "image:" + "12" * 12
    )


def test_a_pasted_image_does_not_count_towards_the_limit():
    body = f"![](data:image/png;base64,{'A' * MAX_CHARACTERS})\n"
    assert parse(body).markdown == body
