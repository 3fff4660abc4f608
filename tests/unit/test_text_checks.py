import pytest

from publisher.checks.cut_off import check_ending
from publisher.checks.language import check_language
from publisher.checks.samples import check_code_samples
from publisher.checks.unwanted_text import (
    check_banned_words,
    check_personal_numbers,
    check_placeholders,
    check_stock_phrases,
)
from tests.support.checking import check_input, flagged_words

ENGLISH = "The company expects the shortage to ease soon."
CHINESE = "公司预计零部件短缺将在年底之前得到缓解，并且已经签订了合同。"


@pytest.mark.parametrize(
    ("language", "text", "count"),
    [
        ("zh", f"{ENGLISH} {ENGLISH}", 1),
        ("en", CHINESE * 2, 1),
        ("zh", f"{CHINESE}\n\n{ENGLISH}", 1),
        ("zh", "これは新しいスマートフォンについての記事です。", 1),
        ("en", "Le fabricant prévoit une baisse des prix cette année. " * 6, 1),
        ("zh", f"支持 Apple Vision Pro、Google Pixel Watch。\n\n> {ENGLISH}", 0),
        ("en", f"The maker, 星澜科技, said “{CHINESE}”", 0),
        (None, CHINESE + ENGLISH, 0),
    ],
)
def test_prose_in_another_language_is_flagged_but_names_and_quotations_are_not(
    language, text, count
):
    assert len(flagged_words(check_language, text, language=language)) == count


@pytest.mark.parametrize(
    "ending",
    [
        "价格将在",
        "It rose by",
        "步骤如下：",
        "## Next",
        "```py\nx = 1",
        "- One.\n- Tw",
        "他说：“好。",
    ],
)
def test_an_article_that_stops_short_is_flagged(ending):
    assert len(flagged_words(check_ending, f"Start.\n\n{ending}")) == 1


@pytest.mark.parametrize(
    "ending",
    [
        *("完。[S1.2]", "**Done.**", "- one\n- two", "```\nx\n```", "|a|\n|-|\n|b|", "> So it…"),
        *("来源：某网", "See [this](https://a.test/)", "See https://a.test/b", "再见 🎉", "— Ada"),
    ],
)
def test_the_usual_endings_are_whole(ending):
    assert flagged_words(check_ending, f"Start.\n\n{ending}") == []


@pytest.mark.parametrize(
    ("check", "form", "words"),
    [
        (check_placeholders, "By {}.", "[Your Name]"),
        (check_placeholders, "{}", "（此处插入图片）"),
        (check_placeholders, "增长了{}%。", "XX"),
        (check_placeholders, "Hello {}.", "{{ name }}"),
        (check_placeholders, "{}: finish.", "TODO"),
        (check_stock_phrases, "{}, I cannot say.", "As an AI language model"),
        (check_stock_phrases, "{}！", "希望对你有帮助"),
        (check_stock_phrases, "{}。", "让我们拭目以待"),
        (check_personal_numbers, "电话{}，欢迎来电。", "138-1234-5678"),
        (check_personal_numbers, "手机{}。", "+86 13812345678"),
        (check_personal_numbers, "身份证号{}。", "11010519491231002X"),
        (check_personal_numbers, "Call her on {}.", "(415) 555-0132"),
    ],
)
def test_leftovers_and_personal_numbers_are_flagged(check, form, words):
    assert flagged_words(check, form.format(words)) == [words]


@pytest.mark.parametrize(
    ("check", "text"),
    [
        (check_placeholders, "A TODO app uses `{{ name }}` [sic] and [link](https://a.test/)."),
        (
            check_stock_phrases,
            "As an AI company, it mocks “I hope this helps”. 作为AI公司，它很小。",
        ),
        (check_personal_numbers, "热线 400-810-8888、12315、010-12345678, or 1-800-555-0199."),
        (check_personal_numbers, "营收13812345678元，时间戳1712345678901，比值0.13812345678。"),
    ],
)
def test_their_look_alikes_pass(check, text):
    assert flagged_words(check, text) == []


def test_banned_words_match_in_any_case_and_width_but_only_whole():
    words = ["best", "最强", "AI 神器", "C++", "cat", " "]
    text = "ＢＥＳＴ category. 史上最**强**的ai神器。用C++写。"
    assert flagged_words(check_banned_words, text, banned_words=words) == words[:4]


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("tag", "code"),
    [
        ("python", ">>> for x in y:\n...     print(x)\n<a b>\n>>> 1\n1"),
        ("py", "    call(a=1, ...)\n    d = {'a': 1, ...}"),
        ("python", "!pip install x\ndef f():\n    # ...\nkey = <your key>"),
        ("python", "raise SystemExit('never run')"),
        ("json", '{"a": [1, ...], "b": {...}, "c": ..., "d": "x, ...]",\n...\n}'),
        ("json", '"a": {{ value }},'),
        ("json", '{"a": 1}\n{"a": 2}'),
        ("jsonc", '{"a": "http://b", // note\n/* more */}'),
        ("yaml", "a: 1\n---\nb: !Ref c\nd: !!python/object/apply:sys.exit [1]"),
        ("yaml", "{{- if .x }}\na: {{ .b }}-c\nd:\n  ...\n  e: 1\n{{- end }}"),
        ("yml", BOMB),
        ("text", "{{{"),
    ],
)
def test_samples_as_tutorials_write_them_pass(tag, code):
    assert flagged_words(check_code_samples, f"```{tag}\n{code}\n```") == []


@pytest.mark.parametrize(
    ("tag", "before", "line", "after"),
    [
        ("Python", "x = 1\n", "def f(x)", "\n    pass"),
        ("pycon", ">>> 1\n1\n", ">>> print 'a'", ""),
        ("json", '{\n"a": 1\n', '"b": 2', "\n}"),
        ("json", "", "{'a': 1}", ""),
        ("json", "", '{"a": NaN}', ""),
        ("yaml", "a: 1\n---\n", "b: c: d", ""),
    ],
)
def test_a_broken_sample_is_flagged_at_its_line(tag, before, line, after):
    assert flagged_words(check_code_samples, f"Text.\n\n```{tag}\n{before}{line}{after}\n```") == [
        line
    ]


@pytest.mark.parametrize(
    ("tag", "code"),
    [("json", "[" * 40_000), ("yaml", "- " * 5_000), ("python", "-" * 40_000 + "1")],
    ids=["json", "yaml", "python"],
)
def test_a_sample_too_deep_to_parse_is_no_pass(tag, code):
    [flag] = check_code_samples(check_input(f"```{tag}\n{code}\n```"))
    assert flag.kind in ("unchecked", "code")
