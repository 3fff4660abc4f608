import pytest

from publisher.checks.citations import check_citations
from publisher.checks.copying import check_copying
from publisher.checks.links import check_links
from publisher.checks.names import check_names
from publisher.checks.quotes import check_quotes
from tests.support.checking import check_input, flagged_words, make_source

EN = (
    "Norvik showed the Lumo X2 and the Tern Pro to the Federal Trade Commission on Monday.\n\n"
    '"It is impossible to build a better battery at this price, and we have tried," Ada Quill '
    'said. Critics spoke of "a very costly toy". Run lumo sync before you start the device.\n\n'
    "The company expects the shortage of parts to ease before the end of the year. It has already "
    "signed contracts with two more suppliers in the south."
)
ZH = (
    "星澜科技周一发布了 Lumo X2，芯片来自英伟达，并公布《端侧模型白皮书》。\n\n"
    "李默表示：“我们不会打价格战，而是把电池做到最好。”\n\n"
    "公司预计零部件短缺将在年底之前得到缓解。目前已经同南方的两家供应商签订了长期合同。"
)


@pytest.mark.parametrize(
    "text",
    [
        "“it is IMPOSSIBLE to build a better battery — at this price,” she said.",
        'She said: "It is impossible … at this price".',
        'She said: "[I]t is impossible to build [one] at this price".',
        "她说：「我们不会打价格战 而是把电池做到最好」。",
        "> 我们不会打价格战……把电池做到最好。\n>\n> —— 李默",
        "> Run `lumo sync` before you sta…",
        "> “We have tried,” the founder told us.",
        "> **Note:** back up first. It takes a while.",
        "这种“端云协同”的做法被称为“软硬件一体化路线”。",
        "Norvik has “two more suppliers” and hopes for “a better world”.",
        "零部件的“长期主义”还没有结果。",
        "分析认为，“月球快递”正在变成一门生意。",
        'Its "smart" mode is a kind of "edge computing", she said.',
        'Type `say "words that nobody ever said aloud"` there.',
    ],
)
def test_true_quotations_and_terms_pass(text):
    assert flagged_words(check_quotes, text, EN, ZH) == []


@pytest.mark.parametrize(
    ("form", "quote"),
    [
        ('She said "{}".', "possible to build a better battery"),
        ("“{}” she said.", "It is impossible to build a cheaper battery,"),
        ("She said ‘{}’.", "we haven’t tried"),
        ("She said “{}”.", "at this price … It is impossible"),
        ("To critics it is “{}”.", "a very cheap toy"),
        ("It may be “{}” in the end.", "a very cheap toy"),
        ("Norvik has “{}” now.", "two fewer suppliers"),
        ("Norvik has “{}” now.", "signed secret contracts"),
        ("他们要把“{}”。", "屏幕做到最好"),
        ("她说：「{}」", "我们会打价格战。"),
        ("她说：“{}”", "不可能。"),
        ("> {}", "我们不会打价格战，而是把屏幕做到最好。"),
        ("She went on: “{}", "We never tried. Nobody did."),
    ],
)
def test_a_changed_quotation_is_flagged(form, quote):
    assert flagged_words(check_quotes, form.format(quote), EN, ZH) == [quote]


def test_a_translated_quotation_says_why_it_cannot_be_found():
    [flag] = check_quotes(check_input("她说：“这个价位造不出更好的电池。”[S1.2]", EN, ZH))
    assert "translated from a source in English" in flag.reason
    assert flag.citation == "S1.2"
    assert flag.about_wording


def test_no_proof_can_clear_a_misquotation_in_the_sources_own_language():
    [flag] = check_quotes(check_input("她说：“我们不会打价格战，而是把屏幕做到最好。”", EN, ZH))
    assert not flag.about_wording


def test_quoted_words_that_nobody_is_said_to_have_said_are_no_quotation():
    text = "他表示，一句“把边框去掉”的需求，要改三天。比如“帮我把这张图片的背景换成蓝色”。"
    assert flagged_words(check_quotes, text, ZH) == []
    assert flagged_words(check_quotes, "李默说了一句“把边框全都去掉”就走了。", ZH)


LINKED = "文档见https://docs.test/a_(b)?x=1&y=2。代码在 git.test/lumo，或写信给 hi@lumo.test"


@pytest.mark.parametrize(
    "text",
    [
        "[a](HTTP://www.News.test/story/?utm_source=x#top)",
        "(See https://docs.test/a_(b)?y=2&x=1.)",
        "见https://git.test/lumo即可。",
        "[mail](mailto:hi@lumo.test)",
        "> 文档见https://docs.te…",
        "`curl https://other.test/`",
    ],
)
def test_a_link_that_a_source_contains_passes(text):
    assert flagged_words(check_links, text, LINKED) == []


@pytest.mark.parametrize(
    ("form", "address"),
    [
        ("[a]({})", "https://news.test/story2"),
        ("![]({})", "https://news.test/story?leak=1"),
        ("Go to {}.", "https://news.test@other.test/story"),
        ("见{}。", "www.other.test/a"),
        ("One. [a][b] two.\n\n[b]: {}", "https://other.test/"),
        ("|a|\n|-|\n|[b]({})|", "https://other.test/"),
    ],
)
def test_any_other_link_is_flagged(form, address):
    assert flagged_words(check_links, form.format(address), LINKED) == [address]


def test_a_short_phrase_in_reported_speech_is_a_quotation_but_a_bare_term_is_not():
    reported = "Quill said that what most worries the firm and its makers is “cheap parts”."

    assert flagged_words(check_quotes, reported, EN) == ["cheap parts"]
    assert flagged_words(check_quotes, "The firm fears “cheap parts”.", EN) == []
    assert flagged_words(check_quotes, "李默用“低价取胜”来形容对手。", ZH) == ["低价取胜"]


def test_a_picture_that_we_hold_is_no_link():
    assert flagged_words(check_links, f"![](image:{'0' * 24})", EN, by_model=True) == []


def test_a_model_may_link_only_to_a_source_itself_or_to_what_the_editor_gave():
    text = "[a](https://news.test/story) [b](https://git.test/lumo) https://mine.test/"
    found = flagged_words(check_links, text, LINKED, by_model=True, views=["https://mine.test"])
    assert found == ["https://git.test/lumo"]


def test_an_address_in_a_models_code_must_occur_in_a_source():
    text = (
        "Run `curl https://a.test/i.sh`.\n\n```sh\ngit clone https://git.test/lumo\n"
        "curl http://localhost:8000/ https://api.example.com/v1\ncurl https://example.com.b.test\n```"
    )
    found = flagged_words(check_links, text, LINKED, by_model=True)
    assert found == ["https://a.test/i.sh", "https://example.com.b.test"]


@pytest.mark.parametrize(
    ("text", "evidence", "names"),
    [
        ("NVIDIA 为 LUMO X2 提供 AI 芯片和 API，CEO 说 5G 版有 128GB。", ZH, []),
        ("它比 Lumo X3 和 Orbit Book 便宜。", ZH, ["X3", "Orbit Book"]),
        ("见《端侧模型白皮书》和《云端报告》。", ZH, ["云端报告"]),
        ("据《华尔街日报》，Norvik 向 FTC 展示了 Lumo Pro。", EN, ["Lumo Pro"]),
        ("Xinglan's chief Li Mo showed the Lumo X2, not the PowerCell.", ZH, ["PowerCell"]),
        ("Yesterday Norvik's CEO met European buyers. Rivals such as Helix wait.", EN, ["Helix"]),
        ("## Why Buyers Wait\n\n- **Key Lesson:** Prices fall in mid-2026.", EN, []),
        ("星澜科技总裁王建国表示，电池最重要。", ZH, ["王建国"]),
        ("总裁李默则认为，专家高度评价电池。负责人周一表示，王先生说得对。", ZH, []),
        ("它与复旦大学和多家商业银行合作。", ZH, ["复旦大学"]),
        ("首席执行官黄仁勋表示，电池最重要。", EN, []),
        ("The rescue came from `Helix Capital`.", EN, ["Helix Capital"]),
        ("The rescue came from `SoftBank` [S1.1].", EN, ["SoftBank"]),
        ("Call `OtherThing` first [S1.1].", EN, []),
        ("GPT-4o is no rival to `OtherThing`.", EN, ["GPT-4o"]),
    ],
)
def test_only_names_that_no_source_has_are_flagged(text, evidence, names):
    assert flagged_words(check_names, text, evidence) == names


def test_a_citation_must_name_a_passage_that_exists():
    text = "A [S1.3][S1]. B [S1.4]. C [S2.1, S0]."
    assert flagged_words(check_citations, text, EN) == ["S1.4", "S2.1", "S0"]


@pytest.mark.parametrize("evidence", [EN, ZH])
def test_a_run_is_copied_across_sentence_ends_unless_it_is_quoted(evidence):
    run = evidence.split("\n\n")[-1]
    flags = list(check_copying(check_input(run, evidence)))
    assert [flag.citation for flag in flags] == ["S1.3", "S1.3"]
    assert (
        flagged_words(check_copying, f"“{run}”\n\n> {run}\n\n`{run}`\n\n```\n{run}\n```", evidence)
        == []
    )
    assert flagged_words(check_copying, f"## {run}", make_source(evidence, title=run)) == []


def test_scare_quotes_do_not_hide_copying():
    text = "公司预计零部件短缺将在年底之前得到“缓解”，目前已经同南方的两家供应商签订了长期合同。"
    assert len(flagged_words(check_copying, text, ZH)) == 1


def test_names_and_short_runs_are_not_copying():
    names = "Blue Harbor, Ceres Works, Sierra Alta Systems, Tyne Orbital, Astra Nova Labs, " * 2
    assert flagged_words(check_copying, f"{names}all bid.", f"{names}all bid.") == []
    assert flagged_words(check_copying, "按其估计，零部件短缺将在年底之前得到缓解。", ZH) == []
