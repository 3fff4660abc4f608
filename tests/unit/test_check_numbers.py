import random
from datetime import UTC, datetime

import pytest

from publisher.checks.contract import CheckInput
from publisher.checks.numbers import check_numbers
from publisher.domain.posts import Content
from publisher.domain.stories import Document

WEDNESDAY = datetime(2025, 3, 12, 9, tzinfo=UTC)


def flags(markdown, *passages, published=WEDNESDAY, views=()):
    source = Document("", None, "", published, WEDNESDAY, passages)
    return list(check_numbers(CheckInput(Content("", markdown), [source], views=views)))


def table(rows):
    return [tuple(row.strip().split(" | ")) for row in rows.strip().splitlines()]


AGREE = table("""
    He spoke during a September hearing. | He spoke in September.
    Every March we print it. | It is printed in March.
    Artemis 1 flies first, then Artemis 2 in 2022. | Artemis 2 定在 2022 年。
    12,000 users | 用户有 1.2 万。
    1.2万人 | 共一万二千人。
    12000人 | 共１２０００人。
    25000元 | 售价两万五。
    $3.5 billion | 融资 35 亿美元。
    三点五亿元 | It cost 350 million yuan.
    1.2万亿元 | It reached RMB 1.2 trillion.
    $40M | 融资 4000 万美元。
    £2bn | 价值 20 亿英镑。
    15k stars | 已有 1.5 万颗星。
    250 people | Two hundred and fifty people came.
    1,500,000 cars | They sold one and a half million cars.
    12,345 人 | 约 1.2 万人。
    12,345 人 | 一万两千多人。
    3.46 billion dollars | 35 亿美元。
    97 people | Nearly 100 people came.
    132 companies | 100 多家公司。
    30% | 占三成。
    68.7% | 占近七成。
    12.5 percent | 百分之十二点五。
    33% | A third of them left.
    75% | 四分之三的人离开。
    20% off | 打八折。
    grew 200% | 增长了两倍。
    3x faster | 速度是原来的 3 倍。
    50 basis points | 下调 0.5 个百分点。
    30,000 to 50,000 yuan | 月薪 3-5 万元。
    前三季度亏损 | It lost money in the first nine months of the year.
    前三季度亏损 | It lost money in the first three quarters of the year.
    the first nine months | 前三季度亏损。
    $3-5 million | 300 万至 500 万美元。
    100 miles | 约 160 公里。
    18 months | 历时 1.5 年。
    212°F | 达到 100 摄氏度。
    5000斤 | It weighs 2.5 tonnes.
    Smith, 45, spoke | 史密斯今年 45 岁。
    March 5, 2024 | 发布于 2024 年 3 月 5 日。
    2024-03-05 | It came on 5th March 2024.
    二〇二四年三月五日 | It came in March 2024.
    3月5日 | It came on March 5, 2025.
    昨天发布 | 3 月 11 日发布。
    on Tuesday | 3 月 11 日发布。
    March 11 | 周二发布。
    去年5月 | It began in May 2024.
    Q3 2024 | 2024 年第三季度。
    上半年 | It is due in the first half of 2025.
    3:30 p.m. | 下午三点半开始。
    15:30 | It starts at 3:30pm.
    March 5-7 | 3 月 5 日至 7 日举行。
    the 1990s | 上世纪 90 年代。
    Python 3.10 | 需要Python3.10。
    GPT-4o | 它胜过 GPT-4o。
    iPhone 16 and 17 | iPhone 17 已发布。
    Llama-3.1-405B | Llama 3.1 有 4050 亿参数。
    $0.15 per million tokens | 每百万 token 收费 0.15 美元。
    4.5~6 亿元 | 至少 4.5 亿元。
    增长 112% | 翻了一番还多。
    1 hour 30 minutes | 耗时 90 分钟。
    version 2.4.1 | 升级到 v2.4.1。
""")

DISAGREE = table("""
    前三季度亏损 | It lost money in the first six months. | six months
    12,000 users | 用户有 12 万。 | 12 万
    $3.5 billion | 融资 3.5 亿美元。 | 3.5 亿美元
    $3.5 billion | 融资 35 亿元。 | 35 亿元
    100 miles | 全长 100 公里。 | 100 公里
    16GB | It holds 16TB. | 16TB
    上升5个百分点 | 上升 5%。 | 5%
    97 people | More than 100 people came. | More than 100
    103人 | 近 100 人。 | 近 100
    近100人 | 超过 100 人。 | 超过 100
    about 100 people | 103 people came. | 103
    30% | 占四成。 | 四成
    5% | 有 5 人受伤。 | 5
    12家公司 | 有 12 人受伤。 | 12
    three engineers left | Four engineers left. | Four
    30,000 to 50,000 yuan | 月薪 3-6 万元。 | 6 万元
    March 5, 2024 | 发布于 2024 年 3 月 6 日。 | 2024 年 3 月 6 日
    March 5, 2024 and May 6, 2023 | It came on March 5, 2023. | March 5, 2023
    昨天发布 | 3 月 10 日发布。 | 3 月 10 日
    Q3 2024 | 2024 年第二季度。 | 2024 年第二季度
    3:30 p.m. | 上午 3 点 30 分开始。 | 上午 3 点 30 分
    founded in 1998 | It began in 1989. | 1989
    Python 3.10 | 需要 Python 3.1。 | Python 3.1
    GPT-4o | 它胜过 GPT-4。 | GPT-4
    iPhone 16 has 17 colours | iPhone 17 已发布。 | iPhone 17
    version 2.4.1 | 升级到 2.4.2。 | 2.4.2
    iPhone 17 | 有 17 人受伤。 | 17
""")


@pytest.mark.parametrize(("source", "sentence"), AGREE)
def test_another_way_to_say_the_same_passes(source, sentence):
    assert flags(sentence, source) == []


@pytest.mark.parametrize(("source", "sentence", "doubted"), DISAGREE)
def test_a_changed_figure_is_flagged(source, sentence, doubted):
    assert [(flag.kind, flag.doubted) for flag in flags(sentence, source)] == [("number", doubted)]


@pytest.mark.parametrize(
    "markdown",
    [
        "1. 安装\n2. 运行\n\n## 3. 收尾\n\n## 2.1 背景\n\n## 04 结语\n\n## 二、影响",
        "In step 2, run `sleep 30`.\n\n```python\nx = 42\n```",
        "第 3 步：一些人十分担心，万一失败，一方面千万别慌，三思而行。",
        "One of the 5 reasons is that no one had a second to spare.",
        "第三方商店四季营业，3D 打印、B2B 和 Black Friday 也不例外。",
        "本文总结 3 个要点，两家公司一起来看。",
        "See https://example.com/2024/05/17 for more.",
    ],
)
def test_numbering_code_and_idioms_are_not_claims(markdown):
    assert flags(markdown, "Nothing is counted here.") == []


def test_a_flag_shows_the_like_amount_and_its_passage_across_languages():
    [flag] = flags("该公司融资 45 亿美元。", "It has 4,500 staff.", "It raised $3.5 billion.")
    assert "“$3.5 billion”" in flag.reason
    assert (flag.citation, flag.passage) == ("S1.2", "It raised $3.5 billion.")


PRICES = ("The basic plan costs $20 a month.", "Delivery of the printed manual is $35.")


@pytest.mark.parametrize("sentence", ["The basic plan costs $35 a month.", "基础版每月 35 美元。"])
def test_a_figure_from_another_passage_does_not_stand_in_for_the_cited_one(sentence):
    [flag] = flags(sentence + "[S1.1]", *PRICES)
    assert flag.citation == "S1.1"
    assert "“$20”" in flag.reason


def test_a_right_figure_passes_under_an_incomplete_citation():
    assert flags("The plan is $20, and the manual $35.[S1.1]", *PRICES) == []
    assert flags("Delivery of the printed manual costs $35.[S1.1]", *PRICES) == []


def test_a_figure_from_the_next_clause_is_flagged():
    source = "新鲜蔬菜价格下降3.7%，进口水果零售均价下降2.1%。"
    assert [flag.doubted for flag in flags("进口水果零售均价跌了 3.7%。", source)] == ["3.7%"]


def test_a_chip_is_not_half_a_year():
    assert [flag.doubted for flag in flags("It has an H2 chip.", "An H1 chip, in July.")] == ["H2"]


def test_the_editors_view_supports_its_own_numbers():
    assert flags("我们用了 14 天。", "Nothing.", views=["I tried it for two weeks."]) == []


def test_yesterday_supports_no_date_when_the_source_has_none():
    assert flags("3 月 11 日发布。", "昨天发布", published=None)


def test_any_jumble_of_figures_supports_itself():
    words = "0 1 3 12 31 2024 0.5 1,000 9.9.9 分之 季度 May half a one million to"
    pieces = [
        *words.split(),
        *"零一两十百千万亿点半几数多成折倍年月日时周第约近元米个%$-/:mkxvQ",
        *" " * 8,
    ]
    chance = random.Random(0)
    for _ in range(1000):
        text = "有" + "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        assert flags(text, " ".join(text.split())) == [], text


@pytest.mark.parametrize(
    ("sentence", "passage", "doubted"),
    [
        ("It cost nearly $7 million.", "It cost $6 million.", "nearly $7 million"),
        ("He announced 2,000 cuts.", "From 2010, he announced cuts.", "2,000"),
        ("It has over 10,000 members.", "这个协会包罗万象。", "over 10,000"),
        ("The ID.4 is late.", "The ID.3 is late. It seats four.", "ID.4"),
    ],
)
def test_a_figure_that_only_looks_like_support_is_none(sentence, passage, doubted):
    assert [flag.doubted for flag in flags(sentence, passage)] == [doubted]


def test_a_month_elsewhere_does_not_support_an_uncited_quarter():
    passages = ("Phone sales fell to a record low in Q1.", "The chairman retired in May.")
    assert [flag.doubted for flag in flags("Phone sales fell in Q2.", *passages)] == ["Q2"]
    assert flags("The chairman retired in Q2.", *passages) == []


@pytest.mark.parametrize(
    ("sentence", "passage", "doubted"),
    [
        ("He spoke at a May hearing.", "He spoke at a September hearing.", "May"),
        ("Artemis 1 定在 2022 年。", "Artemis 1 flies first, then Artemis 2 in 2022.", "Artemis 1"),
        ("用户有五大痛点。[S1.1]", "先说用户的两大痛点。", "五"),
    ],
)
def test_a_month_version_or_count_put_for_another_is_flagged(sentence, passage, doubted):
    assert doubted in [flag.doubted for flag in flags(sentence, passage)]


def test_a_version_from_another_passage_does_not_stand_in_for_the_cited_one():
    passages = ("WP7 的界面出自一位设计总监。", "WP8 已经换用了新的内核。")

    assert [flag.doubted for flag in flags("WP7 换了内核。[S1.2]", *passages)] == ["WP7"]
    assert not flags("WP8 换了内核。[S1.2]", *passages)


@pytest.mark.parametrize(
    ("sentence", "passage"),
    [
        ("港口有两个泊位。", "建成大小邮轮泊位各1个。"),
        ("京东主推两项成绩。", "活动从6.1开始，主推订单和销量。"),
        ("两项指标不宜比较。", "引进顶尖人才28人，指标很高。"),
    ],
)
def test_what_the_writer_counted_is_not_held_against_a_count_of_something_else(sentence, passage):
    assert not flags(sentence + "[S1.1]", passage)


def test_a_name_is_not_a_month():
    assert not flags("Theresa May met April Jones at the March Hare.", "They met.")
