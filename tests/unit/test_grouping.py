import random
from collections import Counter

import pytest

from publisher.sources import grouping
from publisher.sources.grouping import group_into_stories
from tests.support.stored_items import make_item

# Model-written and model-labelled. A leading # marks a hot-search phrase.
ONE_EVENT = """
Python 3.14 released | Python 3.14.0 is now available
Quillon ships a database that heals itself | Quillon launches self-healing database
Marrow Labs buys Tessellate for $2 billion | Marrow Labs to acquire Tessellate in $2B deal
Fennel Compiler Drops Its Garbage Collector | Why the Fennel compiler dropped its garbage collector
Harbour town replaces ferries with hydrofoils | Hydrofoils replace the ferries of a harbour town
EU fines Quillon 40 million over data leak | Quillon fined 40 million by EU for data leak
Orchard robots pick first full harvest | Orchard robots pick their first full harvest - The Wire
Marrow opens weather model to schools | Marrow Labs opens its weather model to schools for free
Tessellate chief Ada Voss resigns | Ada Voss quits as Tessellate chief after six years
Quillon outage takes down banks | Banks offline for hours after Quillon failure
Fennel 2.0 adds async functions | Async lands in Fennel 2
Marrow lays off 300 staff | Marrow cuts 300 jobs
Quillon ships a self-healing database | Quillon发布自愈数据库
#青岚汽车召回3万辆 | 青岚汽车宣布召回3万辆电动车，因电池存在隐患
#云杉地铁全线停运 | 受暴雨影响，云杉市地铁今日全线停运
#白鹭科技裁员 | 白鹭科技被曝大规模裁员，涉及多个部门
#松江大桥恢复通车 | 历时两年维修，松江大桥今天恢复通车
青岚数据库2.0正式发布 | 青岚推出数据库 2.0：支持自我修复
白鹭科技完成10亿元B轮融资 | 白鹭科技获10亿元B轮融资，加码机器人
云杉大学开源天气大模型 | 云杉大学宣布开源其天气大模型，中小学可免费使用
作家林远舟逝世，享年91岁 | 著名作家林远舟去世 享年91岁
#青岚手机涨价 | 青岚上调全系手机售价
央行下调存款准备金率0.5个百分点 | 央行宣布降准0.5个百分点
"""
TWO_EVENTS = """
Python 3.14 released | Python 3.15 released
Python 3.14 released | Python 3.14.1 released
Python 3.14 beta released | Python 3.14 released
Apple unveils the iPhone 17 with a faster chip | Apple unveils the iPhone 18 with a faster chip
Quillon reports record Q2 revenue and profit | Quillon reports record Q3 revenue and profit
Fennel Weekly newsletter issue 301 | Fennel Weekly newsletter issue 302
Morning markets briefing for Monday | Morning markets briefing for Tuesday
Quillon shares rise after earnings report | Quillon shares fall after earnings report
Apple releases new MacBook Pro with M5 chip | Apple releases new iPad Pro with M5 chip
Visual Studio Code | Visual Studio Code gets agents
Visual Studio Code gets agents | Visual Studio Code drops Windows support
Marrow will buy Tessellate | Marrow will not buy Tessellate
Quillon raises $40 million in Series B funding | Marrow raises $40 million in Series B funding
Quillon sues Marrow over battery patents | Marrow sues Quillon over battery patents
青岚汽车起诉白鹭科技侵犯电池专利 | 白鹭科技起诉青岚汽车侵犯电池专利
青岚新能源汽车今日起全系车型降价 | 青岚新能源汽车今日起全系车型涨价，原材料成本上升
国家市场监督管理总局发布食品安全抽检结果 | 国家市场监督管理总局发布网络交易平台新规
Ada Voss joins Quillon | Ada Voss leaves Quillon
Weekly update | Weekly update
青岚数据库3.14正式发布 | 青岚数据库3.15正式发布
白鹭科技发布第二季度财报 | 白鹭科技发布第三季度财报
科技爱好者周报（第301期） | 科技爱好者周报（第302期）
青岚汽车宣布全系降价 | 青岚汽车宣布全系涨价
云杉市发布暴雨红色预警 | 松江市发布暴雨红色预警
#白鹭科技裁员 | 白鹭科技否认裁员
#iPhone 17 Pro Max | iPhone 17 Pro Max 降价
#星河铁道之旅 | 《星河铁道之旅》票房破亿
#我们的云杉时代 | #我们的云杉时代谁是主角
#青岚汽车年度新品发布会 | #青岚汽车年度新品发布会现场停电
#林远舟4比2复仇周白露 | #陈青禾4比2林远舟
#白鹭科技裁员 | 早报：白鹭科技裁员；青岚发布手机；云杉停运
青岚手机发布折叠屏新品 | 青岚手机发布年度财报
"""


def pairs(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


def item_from_label(title, **fields):
    return make_item(title.removeprefix("#"), has_page=not title.startswith("#"), **fields)


def are_one_story(*items):
    return len(group_into_stories(items)) == 1


@pytest.mark.parametrize("titles", pairs(TWO_EVENTS), ids=" | ".join)
def test_different_events_stay_apart(titles):
    assert not are_one_story(*map(item_from_label, titles))


def test_most_reports_of_one_event_are_joined():
    missed = [
        titles for titles in pairs(ONE_EVENT) if not are_one_story(*map(item_from_label, titles))
    ]

    assert len(missed) <= 6, missed


def test_a_hot_phrase_joins_the_headline_which_then_leads():
    phrase, headline = (
        item_from_label("#云杉地铁全线停运"),
        item_from_label("受暴雨影响，云杉市地铁今日全线停运"),
    )

    assert [story.items for story in group_into_stories([phrase, headline])] == [(headline, phrase)]


def test_one_link_is_one_story_whatever_its_titles():
    url = "https://wire.example/a"

    assert are_one_story(
        item_from_label("Alpha", url=url),
        item_from_label("Omega", url=url + "?utm_source=x#comments"),
    )


def test_a_lead_supplies_what_a_title_leaves_out():
    one, other = "Quillon database repairs corrupt pages", "Quillon database heals itself"
    lead = "The Quillon database now repairs corrupt pages with no operator."

    assert not are_one_story(item_from_label(one), item_from_label(other))
    assert are_one_story(item_from_label(one), item_from_label(other, lead=lead))


def test_each_newsroom_may_add_its_own_clause():
    one = item_from_label("青岚汽车要展开国际化扩张，拟与当地车企合作")
    other = item_from_label(
        "青岚汽车要展开国际化扩张，但这是一件难事", lead="它称会与当地车企合作。"
    )

    assert are_one_story(one, other)


def test_a_version_may_be_written_onto_the_name():
    assert are_one_story(
        item_from_label("#QuillonV4视觉模型上线"),
        item_from_label("Quillon终于长出眼睛，V4视觉模型上线"),
    )


def test_a_boilerplate_lead_joins_nothing():
    lead = "Quillon Cloud news is brought to you by our sponsor. Subscribe to read all of it."
    titles = ["Quillon Cloud opens a region in Chile", "Quillon Cloud opens a region in Kenya"]

    assert not are_one_story(*(item_from_label(title, lead=lead) for title in titles))


def test_a_vague_item_does_not_chain_two_events():
    old, new = (
        item_from_label("Fennel compiler 3.14 released"),
        item_from_label("Fennel compiler 3.15 released"),
    )

    stories = group_into_stories([old, item_from_label("Fennel compiler released"), new])

    assert len(stories) == 2
    assert not any({old, new} <= set(story.items) for story in stories)


def test_reports_far_apart_in_time_are_different_events():
    title = "Storm closes the harbour bridge"

    assert are_one_story(item_from_label(title), item_from_label(title, days=2))
    assert not are_one_story(item_from_label(title), item_from_label(title, days=30))
    assert len(group_into_stories(item_from_label(title, days=days) for days in (0, 2, 4))) == 2


def test_each_edition_of_a_column_is_its_own_story():
    title = "What to watch in markets today"

    assert not are_one_story(
        item_from_label(title, source="wire"), item_from_label(title, source="wire")
    )
    assert not are_one_story(
        item_from_label(title, url="https://wire.example/1"),
        item_from_label(title, url="https://wire.example/2", days=1),
    )


def test_forty_reports_of_one_event_are_one_story():
    assert are_one_story(*(item_from_label("Storm closes the harbour bridge") for _ in range(40)))


def test_neither_order_nor_unrelated_items_change_a_story():
    items = [item_from_label(title) for titles in pairs(ONE_EVENT) for title in titles]
    chance = random.Random(1)
    words = [chr(0x5400 + number) for number in range(300)]
    noise = [item_from_label("".join(chance.sample(words, 12))) for _ in range(500)]

    mixed = group_into_stories(chance.sample(items + noise, len(items) + len(noise)))

    assert mixed == group_into_stories(items) + group_into_stories(noise)


def test_a_title_of_common_words_is_held_against_only_a_few_others(monkeypatch):
    chance, looked_at = random.Random(0), []
    words = ["".join(chance.choices("bcdfgklmnprt", k=6)) for _ in range(150)]
    monkeypatch.setattr(
        grouping, "Counter", lambda near: looked_at.append(len(near)) or Counter(near)
    )

    group_into_stories([make_item(" ".join(chance.sample(words, 10))) for _ in range(1000)])

    assert len(looked_at) == 1000
    assert max(looked_at) <= 75  # Each of a title's ten words is in about 67 others.
