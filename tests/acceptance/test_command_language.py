"""Commands speak the locale's language, or else the home's."""

import re

import click
import pytest
from click.testing import CliRunner

from publisher.cli.invocation import Invocation, confirm
from publisher.cli.language import read_home_language, read_locale_language
from publisher.i18n import msg

VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
# Commands in backquotes, options, paths and addresses stay as they are typed.
NOT_PROSE = re.compile(r"^用法.*|^ +/.*|`[^`]*`|'[^']*'|\S*[/=]\S*|--?[\w-]+", re.MULTILINE)


def in_locale(home, **variables):
    home.env = {name: v for name, v in home.env.items() if name not in VARIABLES} | variables
    return home


def english_phrases(text):
    return re.findall(r"[A-Za-z][a-z]+ [a-z]+\b", NOT_PROSE.sub("|", text))


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ({}, None),
        ({"LANG": "C.UTF-8"}, None),
        ({"LC_ALL": "POSIX", "LANG": "zh_CN.UTF-8"}, None),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": ""}, "zh"),
        ({"LC_MESSAGES": "zh_TW", "LANG": "en_US.UTF-8"}, "zh"),
        ({"LC_ALL": "en_GB.UTF-8", "LC_MESSAGES": "zh_CN"}, "en"),
        ({"LANGUAGE": "fr:zh_CN:en", "LC_ALL": "en_US"}, "zh"),
        ({"LANGUAGE": "en:zh"}, "en"),
        ({"LANG": "fr_FR.UTF-8"}, "en"),
    ],
)
def test_the_first_variable_that_is_set_gives_the_language(monkeypatch, variables, language):
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert read_locale_language() == language


@pytest.mark.parametrize(
    ("files", "language"),
    [
        ([], "en"),
        (["topics: 3\n"], "en"),
        (["language: zh-CN  # of the articles\n", "topics: 3\n"], "zh"),
        (["language： 中文\n# 每天早上的科技新闻\n".encode("gbk")], "zh"),
        (["language: zh\n".encode("utf-16")], "zh"),
        (["# language: zh\n"], "en"),
        (["language: zh\n", "language: en\n"], "en"),
        (["language: zh\n", b"PK\x03\x04"], "zh"),
    ],
)
def test_a_home_is_chinese_if_that_is_the_only_language_its_workflows_set(home, files, language):
    for number, text in enumerate(files):
        home.write(f"workflows/w{number}/workflow.yaml", text)
    assert read_home_language(home.path) == language


def test_the_locale_comes_before_the_home(home):
    home.workflow(language="zh")
    assert "还没有文章" in in_locale(home, LANG="C.UTF-8").run("drafts", "list").out
    assert "No articles" in in_locale(home, LANG="en_US.UTF-8").run("drafts", "list").out


@pytest.mark.parametrize("named", ["--home other", "--home=other"])
def test_a_named_home_gives_its_language_even_to_usage_errors(home, named):
    home.write("other/workflows/daily/workflow.yaml", "language: zh\n")
    assert "缺少参数" in in_locale(home).run("drafts", "show", *named.split(), code=2).err


def test_a_mistake_in_the_settings_is_told_in_the_homes_language(home):
    home.write("workflows/daily/workflow.yaml", "language: zh\nsources: [unclosed\n")
    told = in_locale(home).run("run", code=2).err
    assert "错误：" in told and english_phrases(told) == []


@pytest.mark.parametrize("command", ["drafts show 7", "drafts show seven"])
def test_json_stays_in_english(home, command):
    english = home.json(*command.split(), code=2)
    assert in_locale(home, LANGUAGE="zh").json(*command.split(), code=2) == english
    assert english_phrases(english["error"]["message"])


@pytest.mark.parametrize(
    "command",
    [
        "drafs",
        "drafts",
        "drafts show seven",
        "drafts show 0",
        "drafts show 1 2",
        "drafts list --limt 3",
        "drafts list --status lost",
        "drafts list --limit",
        "run --dry-run=yes",
        "render a.md",
        "db restore missing.db",
        "db restore .",
        "demo --language klingon",
    ],
)
def test_usage_errors_are_whole_in_chinese(home, command):
    told = in_locale(home, LANGUAGE="zh").run(*command.split(), code=2).err
    assert ("错误：" in told or "用法：" in told) and english_phrases(told) == []


@pytest.mark.parametrize("command", ["", "runs", "runs list", "drafts approve", "init"])
def test_help_is_whole_in_chinese(home, command):
    shown = in_locale(home, LANGUAGE="zh").run(*command.split(), "--help").out
    assert "显示这份帮助并退出。" in shown and english_phrases(shown) == []


def test_a_chinese_demo_and_what_follows_it_are_in_chinese(home):
    demo = in_locale(home).run("demo", "--language", "zh")
    assert "第 1 次运行：已完成。1 篇文章，未调用模型。" in demo.out
    after_the_article = demo.out.partition("== 2.")[2]  # The digest quotes an English feed.
    assert "3 处疑点：" in after_the_article and english_phrases(demo.err + after_the_article) == []
    for command in ("drafts list", "drafts show 2", "drafts approve 1", "runs list", "doctor"):
        done = home.run("--home", "publisher-demo", *command.split())
        assert english_phrases((done.out + done.err).replace("The Sample Wire", "")) == [], command


def test_a_runs_steps_turns_and_tool_calls_are_named_in_chinese(harness):
    harness.run()
    shown = in_locale(harness.home, LANGUAGE="zh").run("runs", "show", "1").out
    assert "-- 挑选 1\n" in shown and "智能体：核查" in shown
    headings = "".join(
        re.findall(r"(?m)^    (\S.*)", shown.partition("\n\n")[2].partition("\n\n")[0])
    )
    assert set(re.findall(r"[a-z][a-z_-]+", headings)) == {
        "stand-in",
        "read_story",
        "recall_memory",
    }


def test_a_table_lines_up_under_chinese_headings(home):
    in_locale(home, LANGUAGE="zh").run("memory", "set", "tone", "平实")
    assert home.run("memory", "show").out.splitlines()[-2:] == [
        "名称  状态          来自  内容",
        "tone  已写入提示词  你    平实",
    ]


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("drafts show", "缺少参数 'ID'。\n"),
        ("drafts show", "用法：publisher drafts show"),
        ("drafts", "\n命令：\n"),
        ("drafts list --limt 3", "这个选项。你要"),
        ("drafts list --limit 0", "0 超出了允许的范围（1 到 1000000）。"),
    ],
)
def test_clicks_own_punctuation_is_chinese(home, command, told):
    assert told in in_locale(home, LANGUAGE="zh").run(*command.split(), code=2).err


def test_a_mistyped_command_gets_a_suggestion(home):
    assert "Did you mean 'drafts'?" in in_locale(home).run("draft", code=2).err


@pytest.mark.parametrize(
    ("typed", "answer"), [("是", True), ("否", False), ("", False), ("也许\n Y", True)]
)
def test_a_yes_or_no_question_takes_chinese_answers(typed, answer):
    command = click.command("ask")(lambda: click.echo(confirm(msg("Do it?"))))
    result = CliRunner().invoke(command, input=typed + "\n", obj=Invocation(language="zh"))
    assert "要执行吗？[y/N]：" in result.stderr and result.stdout.endswith(f"{answer}\n")


@pytest.mark.parametrize("starter", ["daily", "weekly", "deep-dive", "report"])
def test_a_chinese_init_writes_chinese_comments(home, starter):
    in_locale(home).run("--home", "new", "init", "--language", "zh", "--starter", starter)
    files = list((home.path / "new").rglob("*.yaml"))
    assert len(files) == 2
    for file in files:
        assert english_phrases(" | ".join(re.findall("# .*", file.read_text("utf-8")))) == []
