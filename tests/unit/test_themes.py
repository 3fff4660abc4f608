import re
from typing import get_args

import lxml.html
import pytest

from publisher.destinations.wechat.settings import Theme
from publisher.domain.errors import SettingsError
from publisher.i18n import translate
from publisher.render.styles import read_stylesheet
from publisher.render.wechat import render_wechat_html
from tests.support.rich_article import make_post, rich_post

THEMES = get_args(Theme)


def style_of(tag, css, markdown="## H\n\n> q"):
    page = lxml.html.fromstring(render_wechat_html(make_post(markdown), css=css))
    return dict(pair.split(":") for pair in page.find(f".//{tag}").get("style").split(";"))


@pytest.mark.parametrize("theme", THEMES)
def test_a_theme_uses_nothing_that_wechat_drops_or_warns_of(theme):
    html = render_wechat_html(rich_post(), theme=theme)
    styles = ";".join(["", *re.findall(r'style="([^"]*)"', html)])
    unwanted = (
        r";(position|filter|font-family|width|height):|!important|gradient|var\(|:(start|end)"
    )
    assert "color:" in styles
    assert not re.search(unwanted, styles)
    assert not re.search(r"<(a|div|ul|ol|li|pre|style)\b| (class|id)=|\n", html)


def test_the_themes_differ():
    assert len({render_wechat_html(rich_post(), theme=theme) for theme in THEMES}) == 3


def test_own_css_is_laid_over_the_theme():
    style = style_of("h2", "H2 { COLOR: red !important }")
    assert (style["color"], style["font-size"]) == ("red", "19px")


def test_one_variable_recolours_a_theme():
    assert style_of("h2", ":root { --accent: var(--brand, #c00) }")["color"] == "#c00"


def test_a_familiar_tag_selects_what_stands_in_for_it():
    assert style_of("p", "body blockquote p { color: red }")["color"] == "red"


def test_what_wechat_cannot_keep_is_left_out():
    css = """@charset "utf-8"; @media print { p { color: red } } p::before { color: red }
    p:hover { color: red }
    p { position: fixed; filter: blur(2px); font-family: "A"; quotes: '"><script>' }"""
    assert style_of("p", css) == style_of("p", "")


@pytest.mark.parametrize(
    ("css", "words"),
    [
        ("@import 'other.css';", "@import would fetch"),
        ("p { background: URL(a.png) }", r"url\(\) is not allowed"),
        (r"p { background: \75rl('a.png') }", r"url\(\) is not allowed"),
        ("p { --a: image-set('a.png' 1x) }", "not allowed"),
        ("p { width: calc(expression(alert(1))) }", "not allowed"),
        ("p { color: red\n margin: 0 }", "Is a ; missing"),
        ("p { color：red }", "not a declaration"),
        ("p { color: red; h2 { color: blue }", "Close the one before"),
        ("} p { color: red }", "out of place"),
        ("just words", "not a CSS rule"),
        ("#nice p { color: red }", "Use .article"),
        ("p { color: var(--nothing) }", "--nothing has no value"),
        ("p { --a: var(--a); color: var(--a) }", "refer to one another"),
        ("p { color: " + "(" * 5000, "nest"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(tmp_path, css, words):
    (path := tmp_path / "own.css").write_text(f"/* mine */\n{css}", "utf-8")
    with pytest.raises(SettingsError, match=f"own.css, line 2: .*{words}"):
        read_stylesheet(path)


def test_variables_cannot_spell_an_address():
    style = style_of("p", "p { --a: url; --b: (a.png); background: var(--a)var(--b) }")
    assert "url(" not in style["background"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_file_is_read_as_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "own.css").write_text("/* 正文的颜色 */\r\np { color: red }", encoding)
    assert style_of("p", read_stylesheet(path))["color"] == "red"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(SettingsError, match=r"Cannot read .*own\.css"):
        read_stylesheet(tmp_path / "own.css")


def test_a_mistake_in_the_file_is_explained_in_chinese(tmp_path):
    (path := tmp_path / "own.css").write_text("p { color: red; h2 { color: blue }", "utf-8")
    with pytest.raises(SettingsError) as raised:
        read_stylesheet(path)
    expected = f"{path} 第 1 行：一条规则写在了另一条里面。请用 }} 结束前一条。"
    assert translate(str(raised.value), "zh") == expected
