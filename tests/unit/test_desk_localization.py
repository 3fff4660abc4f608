"""How the desk shows the product's messages."""

import pytest
from flask import Flask

from publisher.desk.localization import translate_html, translate_lines
from publisher.desk.server import make_standby_app
from publisher.i18n import advice, join, msg

NO_WORKFLOW = "There is no workflow {name}."


@pytest.fixture
def in_chinese():
    with Flask(__name__).test_request_context(headers={"Accept-Language": "zh-CN,zh"}):
        yield


def test_a_value_stays_text_and_only_our_own_backticks_mark_code(in_chinese):
    shown = translate_html(
        msg("this is not a CSS rule. Write it as `{example}`.", example="<b>`x`{name}")
    )

    assert shown == "这不是一条 CSS 规则。请写成 <code>&lt;b&gt;&#96;x&#96;{name}</code> 的形式。"


def test_text_that_is_no_message_is_shown_as_it_is(in_chinese):
    assert translate_html("Choose a file first.") == "Choose a file first."
    assert translate_html("<i>`a`</i>").unescape() == "<i>`a`</i>"
    assert "<" not in translate_html("<i>`a`</i>")


def test_a_long_message_is_translated_before_it_is_cut(in_chinese):
    shown = translate_html(msg(NO_WORKFLOW, name="&" * 500), 20).unescape()

    assert shown.startswith("没有") and shown.endswith("&…") and len(shown) == 21


def test_each_line_of_a_message_is_translated_and_cut_by_itself(in_chinese):
    message = join("\n", [msg(NO_WORKFLOW, name="a" * 500), msg("Choose another --port.")])

    first, second = translate_lines(message, 30)

    assert first.startswith("没有") and first.endswith("a…")
    assert second == "请用 --port 换一个端口。"


def test_advice_for_the_command_line_is_left_out(in_chinese):
    message = msg("The log names the mistake.") + " " + advice(msg("Choose another --port."))

    assert translate_html(message) == "具体错误详见日志。"


@pytest.mark.parametrize(("language", "start"), [("zh-CN", "没有"), ("en", "There is no workflow")])
def test_the_standby_page_names_the_mistake_in_the_browsers_language(language, start):
    client = make_standby_app(lambda: msg(NO_WORKFLOW, name="daily")).test_client()

    english, chinese, _, mistake = client.get(
        "/", headers={"Accept-Language": language}
    ).text.splitlines()

    assert english.startswith("publisher is waiting") and "设置有误" in chinese
    assert mistake.startswith(start) and "daily" in mistake
