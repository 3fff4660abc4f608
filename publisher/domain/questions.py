"""Finds the subject of a question that is typed into a search, such as 我们写过芯片吗."""

import re
import unicodedata

from publisher.domain.text import HAN

_MAX_QUESTION_LENGTH = 120  # Anything longer is a text to compare, not a question.

_WROTE = "(?:写|发布?|发表|报道|推送?|做|讲|聊|谈到?|提到?|介绍|讨论|涉及)过"
_WHEN = "以前|之前|此前|过去|最近|近期|曾经|已经|今年|去年|[这上]个?(?:月|周|星期)|本[月周]"
_WHETHER = "有没有|有无|是否|是不是|写没写|发没发"
_HOW_MANY = "哪些|哪几?篇|什么(?:时候)?|多少(?:篇|次)?|几[篇次]"
_WE = "我们|咱们|本号|本站"
_PIECES = "文章|稿子|稿件|推文|报道|内容|选题|话题|新闻"
_ASKS_IN_CHINESE = re.compile(
    rf"{_WROTE}|{_WHETHER}|{_HOW_MANY}|(?:吗|呢|怎么样)\W*$|^(?:请问|帮我|关于|有关)|的文章\W*$"
)
_CHINESE_OPENING = re.compile(
    rf"^(?:请问|请?帮我|(?:[查找看]|搜索?)一下|查查|找找|{_WE}|{_WHEN}|{_WHETHER}|{_HOW_MANY}|没?{_WROTE}"
    rf"|[写发]了|关于|有关于?|(?:文章|稿子)(?:是|里)?|[我你都还曾有]+(?={_WROTE}|{_WHEN}|[有关哪没几多写])|\W)"
)
_CHINESE_ENDING = re.compile(
    rf"(?:(?:的|相关的?|有关的?|方面的?|这个|这类)(?:{_PIECES})|文章|方面的?|相关的?|{_WE}|{_WHEN}"
    rf"|{_WHETHER}|{_HOW_MANY}|没?{_WROTE}|没?有|怎么样|[吗么呢啊呀吧了的没都]|[^\w+#])$"
)
_CHINESE_AND = re.compile(
    rf"(?<=[{HAN}a-z\d]{{2}})(?:以及|或者|还是|[和与或跟])(?=[{HAN}a-z\d]{{2}})"
)

_WRITE = r"writ(?:e|ten)|wrote|cover(?:ed)?|publish(?:ed)?|post(?:ed)?|report(?:ed)?|mention(?:ed)?"
_ARTICLES = "articles?|posts?|pieces?|stor(?:y|ies)|anything|something|coverage"
_ASKS_IN_ENGLISH = re.compile(
    rf"\b(?:we|i)(?:['’]ve)?(?: \w+)? (?:{_WRITE}|have|done|run|ran|sa(?:y|id))\b"
    rf"|\b(?:{_ARTICLES}) (?:about|on|mention(?:ing)?|cover(?:ing)?)\b"
)
_ENGLISH_OPENING = re.compile(
    r"^(?:(?:ha(?:ve|s|d)|d(?:o|id))(?:n['’]t)?|is|are|there|what|which|when|how (?:many|often)"
    r"|times|(?:we|i)(?:['’]ve)?|our|the|an?|any|all|ever|already|last|recently|previously|please"
    rf"|find|show|list|me|done|run|ran|sa(?:y|id)|{_WRITE}|{_ARTICLES})\b(?![-.]\w)\W*"
)
_ENGLISH_LINK = re.compile(r"^(?:about|on|regarding|mentioning|covering) ")
_ENGLISH_ENDING = re.compile(
    r"(?: (?:before|yet|already|recently|lately|so far|in the past|at all"
    r"|(?:this|last) (?:week|month|year))|[^\w+#])$"
)


def find_subject(query: str) -> str:
    """Return what a question about our past articles asks for, and any other query as it is.

    Only its two ends are cut, so a word such as 内容 or "post" is kept within the subject.
    """
    if len(query) > _MAX_QUESTION_LENGTH:
        return query
    text = unicodedata.normalize("NFKC", query).lower()
    if _ASKS_IN_CHINESE.search(text):
        text = _CHINESE_AND.sub(" ", _cut(_CHINESE_ENDING, _cut(_CHINESE_OPENING, text)))
    elif _ASKS_IN_ENGLISH.search(text):
        text = _ENGLISH_LINK.sub("", _cut(_ENGLISH_ENDING, _cut(_ENGLISH_OPENING, text)))
    else:
        return query
    return text or query


def _cut(end: re.Pattern[str], text: str) -> str:
    """Cut from a text what a pattern matches at one of its ends, for as long as it matches."""
    while (shorter := end.sub("", text, count=1)) != text:
        text = shorter
    return text
