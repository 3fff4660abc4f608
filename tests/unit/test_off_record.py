import pytest

from publisher.domain.stories import Omission
from publisher.sources.documents.off_record import remove_off_record


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("[off the record]", "[/off the record]"),
        ("[Off-The-Record]", "[end off the record]"),
        ("［ＯＦＦ　ＴＨＥ　ＲＥＣＯＲＤ］", "［／ＯＦＦ　ＴＨＥ　ＲＥＣＯＲＤ］"),
        ("**[OFF THE\nRECORD]**", "[back on the record]"),
        ("\\[off\u200b the record\\]", "\\[/off the record\\]"),
        ("(OTR)", "(OTR ends)"),
        ("<otr>", "</otr>"),
        ("OTR:", "/OTR"),
        ("--- OFF THE RECORD ---", "--- ON THE RECORD ---"),
        ("[not for publication]", "[end]"),
        ("Ruiz: This is off the record.", "Ruiz: OK, back on the record."),
        ("[Ruiz asks to go off the record]", "[on the record]"),
        ("【不公开】", "【/不公开】"),
        ("【不公開】", "【不公開結束】"),
        ("〔不公开开始〕", "〔不公开结束〕"),
        ("以下不公开", "以上"),
        ("（以下内容请勿发表）", "（以上内容请勿发表）"),
        ("王明：下面这些话你别写。", "【以下可公开】"),
        ("王明：这个不要写啊。", "（恢复记录）"),
        ("不公开：", "（以上）"),
        ("以下内容仅供参考，请勿公开", "以上。"),
        ("王明：我私下跟你说，", "（以下可以公开）"),
        ("[Confidential]", "[/Confidential]"),
        ("[internal]", "[/internal]"),
        ("【内部】", "【/内部】"),
        ("【未公开】", "【/未公开】"),
        ("【OFF】", "【/off】"),
        ("【內部消息】", "【內部結束】"),
        ("（仅供内部参考）", "（以上）"),
        ("【仅供背景】", "【/仅供背景】"),
        ("僅供背景：", "【以下可公开】"),
        ("（以下内容只作背景了解）", "（以上仅供背景）"),
        ("以下off", "以上"),
        ("（关掉录音）", "（打开录音）"),
        ("※不公开※", "以上"),
        ("王明：不公开：", "以上"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_pair_of_marks_hides_what_is_between_them(opening, closing, newline):
    text = f"Before.\n\n{opening}\nSECRET one.\n\n增长三成以上。SECRET | 2\n\n{closing}\n\nAfter."

    kept, omissions = remove_off_record(text.replace("\n", newline))

    assert "SECRET" not in kept
    assert (kept[:7], kept[-6:]) == ("Before.", "After.")
    assert [each.is_guess for each in omissions] == [False]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("A.\n\nSECRET（此段不发表）\n\nB.", "A.\n\nB."),
        ("甲。\n（这段别写）SECRET。\n乙。", "甲。\n\n乙。"),
        ("A.\n\nHe said off the record that\nSECRET.\n\nB.", "A.\n\nB."),
        ("A.\n\nSECRET（此段仅供内部参考）\n\nB.", "A.\n\nB."),
        ("A.\n\nSECRET（这段掐掉）\n\nB.", "A.\n\nB."),
        ("A.\n\nSECRET，这个就别往外说了。\n\nB.", "A.\n\nB."),
        ("A.\n\nSECRET，这个不方便写。\n\nB.", "A.\n\nB."),
        ("A.\n\nSECRET，你知道就行，别报。\n\nB.", "A.\n\nB."),
        ("A.\n\nSECRET，不公开。\n\nB.", "A.\n\nB."),
        ("A.\n\nSECRET 勿外传\n\nB.", "A.\n\nB."),
        ("A [otr] SECRET [/otr] B.", "A\n\nB."),
        ("A\n\n[otr] SECRET [otr] SECRET [/otr] SECRET [/otr] B.", "A\n\nB."),
        (
            "王：甲。【不公开】SECRET\n李：SECRET【/不公开】乙。\n李：丙。",
            "王：甲。\n\n李: 乙。\n李：丙。",
        ),
    ],
)
def test_a_mark_takes_only_what_it_covers(text, kept):
    assert remove_off_record(text)[0] == kept


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("A.\n\n[off the record] SECRET\n\nSECRET", "A."),
        ("A.\n\nSECRET [OTR]\n\nSECRET", "A."),
        ("A.\n\n【内部】SECRET\n\nSECRET", "A."),
        ("A.\n\nSECRET【仅供背景】\n\nSECRET", "A."),
        ("A.\n\n[off the record SECRET\n\nSECRET", "A."),
        ("A.\n\n【不公开】SECRET【不公开】SECRET", "A."),
        ("A.\n\n[OTR] SECRET. Can we go back on the record? No. SECRET", "A."),
        ("A.\n\n以下不公开：SECRET，三成以上不公开。\n\nSECRET", "A."),
        ("[of the recrod] SECRET\n\nSECRET [/off the record] B.", "B."),
        ("SECRET\n\nSECRET（以上不公开）\n\nB.", "B."),
        ("SECRET\n\nRuiz: That was off the record.\n\nB.", "B."),
        ("SECRET\n\n王明：刚才那段别写。\n\nB.", "B."),
        ("A.\n\nSECRET\n\n（此段不发表）\n\nSECRET\n\nB.", "A.\n\nB."),
    ],
)
def test_an_unclear_mark_takes_all_that_it_might_cover(text, kept):
    left, omissions = remove_off_record(text)

    assert left == kept
    assert omissions[0].is_guess


@pytest.mark.parametrize(
    "text",
    [
        "公司不公开财务数据，也没有非公开发行的计划。增长在三成以上。\n\n以上",
        "他们分别发表了论文，这些特别报道很受欢迎（未公开的另计）。",
        "The takeoff record stands. Lotr fans set the record straight, on the record.",
        "外观：很薄。\n内部：两块电池（内部代号海燕）。该工具仅供内部使用。",
        "这家公司的估值一直不公开。",
        "【背景】以下 Office 版本。",
        "仅供内部参考\n\n（打开录音）全年营收增长。",
        "Prices fell off the record high of March.",
        "Run the job (on background threads) and [end] it.",
    ],
)
def test_ordinary_words_are_no_marks(text):
    assert remove_off_record(text) == (text, ())


def test_an_omission_says_how_much_and_where_but_not_what():
    omissions = remove_off_record("We ship in May. [OTR] Two [/OTR] [OTR] left. [/OTR] Good.")[1]

    assert omissions == (Omission(6, "We ship in May."),)
