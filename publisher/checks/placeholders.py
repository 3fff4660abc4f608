"""Flags placeholders that the writer meant to fill in."""

import re
from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.domain.flags import Flag
from publisher.domain.text import fold

_GAP = (
    r"(?i:(?:insert|add|your|enter|placeholder|citation needed|source needed)\b[^\]】>\n]{0,60}"
    r"|[^\]】>\n]{0,40}\b(?:goes|link|name|image|text|url|date|title) here"
    r"|(?:company|product|author) name|name|date|link|url|image|source|title)"
    r"|(?:此处|这里|在此|请)?(?:插入|填写|填入|补充|添加)[^\]】>\n]{0,30}"
    r"|(?:公司|产品|作者|你的)(?:名称?|姓名|名字)|链接|日期|图片|配图|标题|来源"
)
_PLACEHOLDER = re.compile(
    rf"[\[【<](?:{_GAP})[\]】>]"
    r"|[（(](?:此处|在此)(?:插入|填写|填入|补充|添加|省略|配图)[^）)]{0,30}[）)]"
    r"|[\[【（(]待(?:补充|填写|核实|确认|完善|定)[^\]】）)]{0,20}[\]】）)]|待补充(?=\W|$)"
    r"|\{\{ ?[\w.]{1,40} ?\}\}"
    r"|(?<![A-Za-z])(?:(?:TODO|FIXME|TBD)(?=[:：\]】)）.。]|$)|TKTK)"
    r"|(?<![A-Za-z0-9])(?:X{2,4}|x{2,4}|×{2,4})(?= ?(?:[%％年月日元万亿人个]|公司|million|billion))"
    r"|[$¥￥]X{1,4}\b|(?<![A-Za-z0-9])XXX(?![A-Za-z0-9])|(?i:lorem ipsum)"
    r"|[\[【]S(?:[nNxX#?]|\d{1,3}\.[a-zA-Z?#])[\w.?#]{0,4}[\]】]"
)


def leftover_placeholders(subject: CheckInput) -> Iterator[Flag]:
    """Flag each placeholder, such as "[insert name]" or "TODO", that is not in a source."""
    support = fold("\n".join(subject.support))
    for sentence in subject.sentences:
        for found in _PLACEHOLDER.finditer(sentence.text):
            if fold(found[0]) not in support:
                reason = f"“{found[0]}” looks like a placeholder that was never filled in."
                yield Flag("placeholder", sentence.raw, reason, found[0])
