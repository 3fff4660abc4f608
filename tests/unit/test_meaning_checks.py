import pytest

from publisher.checks.citations import check_citations
from publisher.checks.meaning import check_meaning
from publisher.checks.names import check_names, find_chinese_names
from publisher.checks.numbers import check_numbers
from publisher.checks.planting import swap_names
from publisher.checks.speakers import check_speakers
from tests.support.checking import check_input, flagged_words

EN = (
    "Last week Norvik sued Helix over a battery patent. The court in Germany hears it next.\n\n"
    "Norvik is preparing to cut 4,000 jobs. Phone sales rose 12%, while tablet sales rose 31%.\n\n"
    '"Cheap batteries ruin good phones within months," said Ada Quill, the chief of Norvik. '
    "She did not disclose the price of the new battery.\n\n"
    "Buyers want lighter tablets with brighter screens, said Tom Reed, an analyst."
)
ZH = (
    "星澜科技计划在德国设立合资企业。手机、平板、耳机的出口分别增长18.4%、28.3%、6.2%。\n\n"
    "总裁李默表示：“我们不会打价格战，而是把电池做到最好。”他认为，海外渠道仍然薄弱。\n\n"
    "分析师赵文清说，零部件短缺正在缓解，屏幕价格下降3.5%。"
)


@pytest.mark.parametrize(
    ("source", "form", "right", "wrong", "reason"),
    [
        (EN, "{} over a patent [S1.1].", "Norvik sued Helix", "Helix sued Norvik", "way round"),
        (EN, "A court in {} hears it [S1.1].", "Germany", "France", "of Germany"),
        (EN, "Norvik {} 4,000 jobs [S1.2].", "means to shed", "has cut", "as done"),
        (EN, "Tablet sales grew {} [S1.2].", "31%", "12%", "31% of this"),
        (EN, "Phone sales {} 12% [S1.2].", "climbed", "fell", "“rose”"),
        (EN, "Quill {} the new battery's price [S1.3].", "never gave", "disclosed", "not disclose"),
        (EN, "Phone sales rose 12%{} [S1.2].", "", " because rivals left town", "because rivals"),
        (
            EN,
            "Norvik is preparing to cut 4,000 jobs{} [S1.2].",
            "",
            ", and unions threaten lengthy strikes",
            "unions",
        ),
        (EN, "Norvik {}裁员4000人[S1.2]。", "准备", "已", "as done"),
        (EN, "手机销量{}12%[S1.2]。", "增长", "下滑", "“rose”"),
        (ZH, "星澜科技{}在德国设立合资企业[S1.1]。", "打算", "已", "as done"),
        (ZH, "{}出口增长28.3%[S1.1]。", "平板", "耳机", "6.2% of this"),
        (ZH, "屏幕价格{}3.5%[S1.3]。", "低了", "上涨", "“下降”"),
    ],
)
def test_a_changed_meaning_is_flagged_and_a_paraphrase_is_not(source, form, right, wrong, reason):
    [flag] = check_meaning(check_input(form.format(wrong), source))
    assert reason in flag.reason
    assert flag.about_wording
    assert flagged_words(check_meaning, form.format(right), source) == []


@pytest.mark.parametrize(
    "text",
    [
        "Helix was sued by Norvik over a battery patent [S1.1].",
        "Sales of tablets were up 31%, and of phones 12% [S1.2].",
        "Has Norvik cut 4,000 jobs?",
    ],
)
def test_another_order_or_a_question_changes_no_meaning(text):
    assert flagged_words(check_meaning, text, EN) == []


@pytest.mark.parametrize(
    ("source", "form", "right", "wrong"),
    [
        (EN, "“Cheap batteries ruin good phones,” {} said.", "Quill", "Reed"),
        (EN, "{} said that cheap batteries ruin phones [S1.3].", "Norvik", "Tom Reed"),
        (EN, "{} 说，买家想要更轻的平板[S1.4]。", "Tom Reed", "Ada Quill"),
        (ZH, "{}认为，海外渠道仍然薄弱[S1.2]。", "李默", "赵文清"),
    ],
)
def test_words_given_to_the_wrong_speaker_are_flagged(source, form, right, wrong):
    [flag] = check_speakers(check_input(form.format(wrong), source))
    assert (flag.doubted, flag.about_wording) == (wrong, True)
    assert flagged_words(check_speakers, form.format(right), source) == []


@pytest.mark.parametrize(
    ("source", "text", "right"),
    [
        (EN, "Buyers are after lighter tablets and brighter screens [{}].", "S1.4"),
        (EN, "平板销量增长31%[{}]。", "S1.2"),
        (ZH, "零部件短缺有所缓解[{}]。", "S1.3"),
    ],
)
def test_a_citation_is_flagged_if_another_passage_fits_far_better(source, text, right):
    [flag] = check_citations(check_input(text.format("S1.1"), source))
    assert (flag.doubted, flag.citation, flag.about_wording) == ("S1.1", right, True)
    assert flagged_words(check_citations, text.format(right), source) == []


def test_chinese_names_are_listed_with_their_places_and_can_be_swapped():
    text = "总裁李默说要涨价，分析师欧阳文清则认为不妥。"
    assert find_chinese_names(text) == [("李默", 2, 4), ("欧阳文清", 12, 16)]
    assert swap_names(text) == "总裁欧阳文清说要涨价，分析师李默则认为不妥。"
    assert swap_names("总裁李默和分析师赵文清表示，价格不变。") is None


@pytest.mark.parametrize(
    ("source", "right", "wrong", "reason"),
    [
        (
            "The fault may lie in the battery casing.",
            "The fault possibly lies in the battery casing",
            "The fault is confirmed to lie in the battery casing",
            "as done",
        ),
        (
            "The fault may lie in the battery sensor.",
            "问题可能出在电池传感器",
            "问题证实出在电池传感器",
            "as done",
        ),
        (
            "The phone has a large screen and battery, but there isn't any wireless charging.",
            "这款手机屏幕和电池都很大，但缺少无线充电",
            "这款手机屏幕和电池都很大，还有无线充电",
            "isn't any wireless",
        ),
        (
            "This year Norvik makes cheap phones, while Helix repairs old tablets.",
            "Helix repairs tablets, and Norvik makes phones",
            "Helix makes phones, and Norvik repairs tablets",
            "way round",
        ),
        ("The closure is temporary.", "关闭是暂时的", "关闭是永久的", "“temporary”"),
    ],
)
def test_a_reworded_or_translated_change_is_flagged(source, right, wrong, reason):
    [flag] = check_meaning(check_input(f"{wrong} [S1.1].", source))
    assert reason in flag.reason
    assert flagged_words(check_meaning, f"{right} [S1.1].", source) == []


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("As Norvik and Helix grew, driver pay went down.", "Drivers got less as Norvik expanded"),
        (
            "Folding phones have sold well in Korea for years.",
            "Folding phones, sold in Korea for years, are starting to attract curious shoppers",
        ),
        ("Norvik plans to release a folding phone.", "Norvik tipped to release a folding phone"),
        ("The crew could make little headway upstream.", "The crew made little headway upstream"),
        (
            "Today the shop offers a refurbished silver laptop for $700. More storage costs $900.",
            "The shop offers a refurbished silver laptop today, with storage for $700",
        ),
        (
            "The film is by Tom Reed. Red Sky, his debut, is about a NASA astronaut on Earth.",
            "Reed 拍过《Red Sky》，讲一名 NASA 宇航员在地球上的事",
        ),
        ("It launches in the United Kingdom and Ireland.", "它将在英国推出"),
    ],
)
def test_a_faithful_rewording_changes_no_meaning(source, text):
    assert flagged_words(check_meaning, f"{text} [S1.1].", source) == []


def test_a_short_title_is_no_speaker_and_a_short_quotation_is_traced():
    source = "“Rockets need steady budgets,” said Rep. Tom Reed.\n\n“Oh dear,” replied Ada Quill."
    right = "Tom Reed argued that rockets need steady budgets [S1.1]."
    assert flagged_words(check_speakers, right, source) == []
    wrong = "“Oh dear,” replied Rep. Tom Reed [S1.1][S1.2]."
    assert flagged_words(check_speakers, wrong, source) == ["Tom Reed"]


def test_a_state_is_known_by_its_code():
    source = "The bill is by Tom Reed (R-OH)."
    assert flagged_words(check_names, "It is by Reed of Ohio.", source) == []
    assert flagged_words(check_names, "It is by Reed of Utah.", source) == ["Utah"]


def test_computing_speed_agrees_across_languages():
    source = "It has 8.5 teraflop hardware."
    assert flagged_words(check_numbers, "每秒8.5万亿次浮点运算。", source) == []
    assert len(flagged_words(check_numbers, "每秒8.5亿次浮点运算。", source)) == 1
