import ast
import re
from functools import cache

import pytest
from flask import Flask

from publisher.desk.localization import translate_html
from publisher.phrases import BLANK, FOLDER, read, reworded

SOURCE = FOLDER.parent
CHINESE = sorted((FOLDER / "zh").glob("*.toml"))
ADVICE = FOLDER / "advice.toml"


def patterns(*paths):
    return [pair for path in paths for table in read(path).values() for pair in table.items()]


def strings(node):
    """Each string but docstrings and regular expressions, with {} for a blank."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(v.value if isinstance(v, ast.Constant) else "{}" for v in node.values)
    elif isinstance(node, ast.Constant):
        yield from [node.value] if isinstance(node.value, str) else []
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    elif not (isinstance(node, ast.Call) and ast.unparse(node.func).startswith("re.")):
        for child in ast.iter_child_nodes(node):
            yield from strings(child)


@cache
def strings_of(path):
    return list(strings(ast.parse(path.read_text("utf-8"))))


def test_every_pattern_is_of_a_message_in_the_source():
    # A state's name is an enum's value, and is found there.
    modules = ["\n".join(strings_of(path)) for path in SOURCE.rglob("*.py")]
    states = "\n".join(strings_of(SOURCE / "domain" / "states.py"))

    def is_there(english):
        runs = BLANK.sub("|", english).split("|")
        return any(all(run in text or run in states for run in runs) for text in modules)

    assert [english for english, _ in patterns(ADVICE, *CHINESE) if not is_there(english)] == []


def test_every_flags_reason_has_chinese():
    paths = [*(SOURCE / "checks").rglob("*.py"), SOURCE / "articles" / "reports.py"]
    texts = [re.sub(r"\{\w*\}", "7", text) for path in paths for text in strings_of(path)]
    reasons = [text for text in texts if re.search(r"[a-z] .*\.$", text)]

    def has_chinese(reason):  # Some are only the end of a sentence.
        whole = (reason, f"“7” {reason}", f"The check by model was not made: {reason}")
        return any(not re.search("[a-z]{2}", reworded(each, "zh")) for each in whole)

    assert len(reasons) > 25
    assert [reason for reason in reasons if not has_chinese(reason)] == []


@pytest.mark.parametrize(("language", "paths"), [("zh", CHINESE), ("en", [ADVICE])])
def test_each_pattern_gives_its_own_wording_and_names_no_command(language, paths):
    for english, wording in (pair for path in paths for pair in read(path)["sentences"].items()):
        said = BLANK.sub(r"<\1>", english).replace("|", "")
        assert reworded(said, language) == BLANK.sub(r"<\1>", wording)
        assert not re.search(r"`publisher |--\w", wording)
        if english not in read(ADVICE)["sentences"]:
            assert set(re.findall(r"<\w+>", said)) == set(
                re.findall(r"<\w+>", reworded(said, language))
            )


def test_reworded_advice_has_chinese_too():
    known = dict(patterns(*CHINESE))
    assert [english for english, kept in patterns(ADVICE) if kept and english not in known] == []


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        (
            "No source supports “3.5 million”. The nearest that one has is “3.2 million”.",
            "“3.5 million”在来源里找不到依据。来源里最接近的是“3.2 million”。",
        ),
        ("No source mentions “Dr. No. Shorten it.”.", "没有来源提到“Dr. No. Shorten it.”。"),
        ("No source mentions “title”.", "没有来源提到“title”。"),
        (
            "Not delivered to blog: http://b/x answered HTTP 503. Who knows. Try again later.",
            "没有送达 blog：http://b/x 返回了 HTTP 503。Who knows. 请稍后再试。",
        ),
        ("blog: http://b answered HTTP 500.", "blog：http://b 返回了 HTTP 500。"),
        ("There is no run 9. `publisher runs list` shows them.", "没有第 9 次运行。"),
        ("a.xls, row 5: '很多' is not a count.", "a.xls 第 5 行：'很多' 不是计数。"),
        ("sheet 'S', row 5: it is a row of totals.", "工作表 'S' 第 5 行：这是合计行。"),
        ("title", "title"),
        ("Too dull: really.  No.\n太平淡。 重写", "Too dull: really.  No.\n太平淡。 重写"),
    ],
)
def test_known_sentences_are_translated_and_the_rest_is_left(english, chinese):
    assert reworded(english, "zh") == chinese


def test_a_blank_stays_text_on_the_desk():
    with Flask(__name__).test_request_context(headers={"Accept-Language": "zh-CN,zh"}):
        shown = translate_html("No source mentions “<b>`x`{name}”. Set `a` <i>.")

    assert shown == "没有来源提到“&lt;b&gt;`x`{name}”。Set <code>a</code> &lt;i&gt;."
