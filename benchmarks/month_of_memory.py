"""Gives a home the memory that 30 days of use leave. All of it is model-written and fictional."""

from sqlalchemy import func, select, update

from benchmarks.long_history import ARTICLES_PER_RUN, WORKFLOW, fill_past
from publisher.app import Services
from publisher.domain.memories import LessonUpdate
from publisher.storage.tables import articles, events

DAYS = 30
TITLES = (
    "折叠屏卖到第五年，为什么还是少数人的选择",
    "一家县城超市把会员费退了，生意反而更好了",
    "自动驾驶卡车跑完长途，最难的路还是人开的",
    "三份财报放在一起看，云计算的价格战停了吗",
    "开源模型越做越小，手机上到底能跑些什么",
    "外卖柜进了写字楼，骑手的时间省在了哪里",
    "储能电站建得这么快，钱究竟从哪里赚回来",
    "二手平台上的相机涨价，是怀旧还是炒作",
    "在线文档开始收费之后，小团队都搬去了哪里",
    "一条支线航线的账本：补贴停了还能不能飞",
    "智能手表测血压，哪些数字可以当真",
    "老小区装充电桩，卡住的从来不是技术",
)
NOTES = {
    "读者": "多是在职的产品经理和运营，通勤时用手机读，没耐心看长段落。",
    "语气": "平实克制，不用感叹号，不写“重磅”“炸裂”这类词。",
    "选题": "少写融资消息，除非能说清楚钱会花在哪里、对用户有什么影响。",
    "数字": "金额写明币种，增长率写明跟哪一年比。",
    "禁区": "不荐股，不预测股价，不评论个人私事。",
    "结尾": "给读者留一件可以自己去做或去核对的事。",
}
LESSONS = (
    "第一段直接说发生了什么，不要先铺垫行业背景。",
    "每段不超过四句，一段只讲一件事。",
    "公司自己的说法要写明是谁说的，不要当成事实。",
    "小标题写出结论，不用“背景”“分析”这样的空词。",
    "英文缩写第一次出现时用中文解释一句。",
    "删掉“值得注意的是”“总的来说”之类的套话。",
    "标题不超过二十四个字，不用反问吊胃口。",
    "比较两个数字时，先确认口径和时间段一致。",
)
REASON = "只是复述通稿，没有新信息，也没说清楚跟读者有什么关系。"


def fill_month(services: Services) -> None:
    """Add three articles a day with their readers, some rejections, notes, and lessons."""
    store = services.store
    fill_past(services, [TITLES], DAYS * ARTICLES_PER_RUN, DAYS)
    store.database.change(update(articles).filter_by(status="rejected").values(reason=REASON))
    for key, value in NOTES.items():
        store.memories.set_note(WORKFLOW, key, value)
    studied = store.database.values(select(func.max(events.c.id)))[0]
    lessons = [LessonUpdate(None, text, (number,)) for number, text in enumerate(LESSONS, 1)]
    store.lessons.learn(WORKFLOW, studied, lessons)
