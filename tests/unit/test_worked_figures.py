"""Figures that a writer worked out, counted or reworded. The samples are model-written."""

import pytest

from publisher.checks.numbers import check_numbers
from publisher.checks.proof import confirm_proof, needs_proof
from publisher.domain.currencies import ExchangeRate
from publisher.domain.flags import Proof
from tests.support.checking import check_input

RATE = (ExchangeRate("USD", "CNY", 7.1),)
ROUNDS = "It raised $12 million in spring and $8 million in autumn."
STAFF = "It will cut 4,000 jobs. It has 12,500 employees."
PRICES = "原价 200 元，现价 150 元。"
TRAM = "年收入160万元，年运营成本约4000万元。"
TRADE = "整体增长5.7%，4月分别增长8%和4.4%。民企数量增加10.1%，进出口增长10.7%，占54.6%。"


def flags(markdown, source, **options):
    return list(check_numbers(check_input(markdown, source, **options)))


# The source, a sentence with a blank, the right figure, a wrong one, and how that is corrected.
WORKED = [
    (ROUNDS, "It raised {} in total [S1.1].", "$20 million", "$21 million", "$20 million"),
    (ROUNDS, "两轮合计融资 {}[S1.1]。", "2000 万美元", "2200 万美元", "2,000 万美元"),
    (ROUNDS, "The first round was {} larger [S1.1].", "$4 million", "$3 million", "$4 million"),
    (ROUNDS, "Its $12 million round was {} the other [S1.1].", "1.5x", "2.5x", "1.5x"),
    (STAFF, "That is {} of its staff [S1.1].", "32%", "38%", "32%"),
    (STAFF, "The cuts leave {} employees [S1.1].", "8,500", "8,000", "8,500"),
    (PRICES, "价格下降了 {}[S1.1]。", "25%", "33%", "25%"),
    (PRICES, "从 200 元降到 150 元，便宜了 {}。", "50 元", "60 元", "50 元"),
    ("Sales were 80 cars, then 100 cars.", "Sales rose {} [S1.1].", "25%", "20%", "25%"),
    (
        "利率从 3.5% 调到 4.25%。",
        "利率上升 {}[S1.1]。",
        "0.75 个百分点",
        "0.5 个百分点",
        "0.75 个百分点",
    ),
    (TRADE, "按增速之差计算，民企比整体快了{}[S1.1]。", "5个百分点", "6个百分点", ""),
    (TRAM, "以收入除以运营成本，只能覆盖{}的开支[S1.1]。", "约4%", "约6%", "4%"),
    (TRAM, "Dividing income by cost, it covers {} [S1.1].", "4%", "6%", "4%"),
    ("民企占 54.6%。", "其余企业占 {}[S1.1]。", "45.4%", "46.4%", "45.4%"),
    ("It paid $6 million to 400 workers.", "That is {} each [S1.1].", "$15,000", "$150,000", ""),
    ("600 万元分给 400 人。", "600 万元分给 400 人，人均 {}。", "1.5 万元", "15 万元", "1.5 万元"),
    ("月费 150 元。", "每月 150 元，一年就是 {}。", "1800 元", "1600 元", "1,800 元"),
    ("It ran in 2009 and 2016.", "It ran again {} later [S1.1].", "seven years", "six years", ""),
    ("It runs 100 miles.", "It runs 100 miles ({}).", "161 km", "200 km", "160.93 km"),
]


@pytest.mark.parametrize(("source", "sentence", "right", "wrong", "result"), WORKED)
def test_arithmetic_is_recomputed(source, sentence, right, wrong, result):
    assert flags(sentence.format(right), source) == []
    [flag] = flags(sentence.format(wrong), source)
    assert (flag.doubted, flag.about_wording) == (wrong, False)
    assert flag.reason.endswith(f"= {result}.") == bool(result), flag.reason


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("It raised $20 million [S1.1].", ROUNDS),
        ("It raised 20 million yuan in total [S1.1].", ROUNDS),
        ("It has 20 cars in total [S1.1].", "It has 12 cars and 8 employees."),
        ("It raised $20 million in total [S1.2].", f"{ROUNDS}\n\nIt is based in Oslo."),
        ("利率上升 0.75%[S1.1]。", "利率从 3.5% 调到 4.25%。"),
        ("只能覆盖约4%的开支[S1.1]。", TRAM),
        ("以收入除以成本，结果很差，客流只有4%[S1.1]。", TRAM),
        ("按增速之差计算，民企快了4个百分点[S1.1]。", TRADE),
        ("They earn up to $20,000 [S1.1].", "They earn $60,000 to $80,000."),
        ("It cost $40 in total [S1.1].", "Parts cost $3, $7, $11, $16, $22, $29 and $33."),
    ],
)
def test_a_result_needs_its_wording_its_kind_its_citation_and_few_choices(sentence, source):
    assert len(flags(sentence, source)) == 1


def test_a_proof_holds_a_sum_if_it_holds_the_parts():
    article = check_input("It raised $20 million in total [S1.1].", ROUNDS)
    [sentence] = article.sentences
    assert needs_proof(article, sentence)
    assert isinstance(confirm_proof(article, sentence, "1.1"), Proof)


@pytest.mark.parametrize(
    "sentence",
    [
        "融资 35 亿美元（约合 248.5 亿元）[S1.1]。",
        "融资约 250 亿元[S1.1]。",
        "按 1 美元兑 7.1 元计算，融资 248.5 亿元[S1.1]。",
    ],
)
def test_money_is_converted_only_at_a_rate(sentence):
    source = "It raised $3.5 billion."
    assert flags(sentence, source, exchange_rates=RATE) == []
    assert "USD/CNY under exchange_rates" in flags(sentence, source)[-1].reason


@pytest.mark.parametrize("rate", ["1美元兑7.1元人民币。", "It traded at 7.1 yuan to the dollar."])
def test_a_source_may_give_the_rate_and_it_works_both_ways(rate):
    source = f"公司融资 71 亿元。\n\n{rate}"
    assert flags("It raised $1 billion [S1.1].", source) == []
    [flag] = flags("It raised 7.1 billion yuan ($1.2 billion) [S1.1].", source)
    assert flag.reason.endswith("7.1 billion yuan ÷ 7.1 = $1 billion.")


@pytest.mark.parametrize(
    "figure", ["$9 billion", "90 亿美元", "35%", "$450", "4,000 jobs", "May 9"]
)
def test_a_figure_in_backticks_is_checked(figure):
    assert flags(f"The report says `{figure}` in all.", "The report gives nothing away.")
    assert not flags(f"The report says `{figure}` in all.", f"The report gives {figure}.")


@pytest.mark.parametrize(
    "code", ["$1", "100%", "8080", "sleep 30", "512MB", "x = 5 % 2", "3.10", "1,2,3", "echo $10"]
)
def test_real_code_is_not_checked(code):
    assert flags(f"Type `{code}` there.", "Nothing is counted here.") == []


@pytest.mark.parametrize(
    ("sentence", "source"),
    [
        ("收购价两家报道不一[S1.1]。", "工厂在 25 号州际公路旁，收购价未定。"),
        ("地方上也有两种景象[S1.1]。", "有轨电车1号线停运。\n\n另有两种方案。"),
        ("首发有两个版本[S1.1]。", "Both editions launch in 14 countries."),
        ("Three companies bid [S1.1].", "Acme, Blue Sky and Corvid bid for 12 sites."),
        ("共有 3 家公司入选[S1.1]。", "入选的是华为、小米和联想。"),
        ("1至4月外贸增长[S1.1]。", "5月9日消息，前4个月外贸增长。"),
        ("前4个月外贸增长[S1.1]。", "Trade grew from January to April."),
        ("上半年外贸增长[S1.1]。", "Trade grew in the first six months."),
        ("观测了17次，只有1次发现水汽[S1.1]。", "Of 17 observations, they spotted vapor in one."),
        ("海关5月9日公布外贸数据[S1.2]。", "新华社北京5月9日电\n\n海关公布外贸数据，截至4月30日。"),
        ("It closed on May 8 [S1.2].", "Published May 9, 2024\n\nIt closed yesterday."),
        ("Correction, May 10: we misspelt a name.", "It opened on May 2."),
        ("更正（5月10日）：此前写错了人名。", "5月2日开业。"),
        ("本文于2024年5月10日更新。", "5月2日开业。"),
    ],
)
def test_a_count_or_date_in_other_words_passes(sentence, source):
    assert flags(sentence, source) == []


@pytest.mark.parametrize(
    ("sentence", "source", "about_wording"),
    [
        ("It opened 3 shops [S1.1].", "It opened in Oslo. Then came Rome. Then Bern.", True),
        ("It opened in Q4 [S1.1].", "It opened just before Christmas.", True),
        ("The plan costs $35 [S1.1].", "The plan costs $20.\n\nA manual is $35.", True),
        ("Four engineers left [S1.1].", "Three engineers left.", False),
        ("停运的有两条线路[S1.1]。", "1号线等3条线路停运。", False),
        ("It opened in May [S1.1].", "It opened in September.", False),
        ("It opened on May 9 [S1.1].", "It opened in spring.", False),
        ("It opened 30 shops [S1.1].", "It opened many shops.", False),
        ("1至5月外贸增长[S1.1]。", "2024年前4个月外贸增长，1月和4月最快。", False),
        ("Update: May 10 is the day.", "It opens on May 2.", False),
    ],
)
def test_only_a_doubt_about_wording_is_left_to_a_proof(sentence, source, about_wording):
    assert [flag.about_wording for flag in flags(sentence, source)] == [about_wording]


def test_a_flag_points_at_the_figure_of_like_size():
    source = "It raised $12 million, and the company said its device will sell for $450."
    [flag] = flags("The company said its device drew $21 million [S1.1].", source)
    assert "“$12 million”" in flag.reason


@pytest.mark.parametrize(
    "source",
    [
        "The firm raised 21% of it.",
        "The firm raised money for a $450 device.",
        "The firm raised money.\n\nA bridge nearby cost $19 million.",
    ],
)
def test_a_guess_is_not_given_as_the_nearest_figure(source):
    [flag] = flags("The firm raised $21 million [S1.1].", source)
    assert flag.reason == "No source supports “$21 million”."
