"""Flags text that must not go out: banned words, personal numbers, placeholders and clichés."""

import re
import unicodedata
from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.checks.sentences import strip_quotations
from publisher.domain.flags import Flag
from publisher.domain.text import HAN, fold
from publisher.i18n import msg

_LETTER = rf"[^\W_{HAN}]"
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060]")


def check_banned_words(article: CheckInput) -> Iterator[Flag]:
    """Flag each sentence that contains one of the workflow's banned words."""
    words = {_normalize(word): word.strip() for word in article.banned_words}
    patterns = {word: _word_pattern(folded) for folded, word in words.items() if folded}
    for sentence in article.sentences if patterns else ():
        text = _normalize(" ".join((sentence.text, *sentence.code)))
        for word, pattern in patterns.items():
            if pattern.search(text):
                yield Flag(
                    "banned", sentence.raw, msg("“{word}” is a banned word.", word=word), word
                )


def _normalize(text: str) -> str:
    """Fold case and width, and drop invisible characters, so that words can be compared."""
    return fold(_INVISIBLE.sub("", text)).replace("’", "'").strip()


def _word_pattern(word: str) -> re.Pattern[str]:
    """Compile a pattern that matches a banned word or phrase as whole words.

    Chinese has no word boundaries, and may or may not put a space beside a Latin word.
    """
    pieces = re.findall(rf"{_LETTER}+|\S", word)
    before = f"(?<!{_LETTER})" if re.match(_LETTER, word[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
    return re.compile(before + r"\s?".join(map(re.escape, pieces)) + after)


_START, _END = r"(?<![0-9A-Za-z_/=$¥€£#])(?<!\d[.,-])", r"(?![0-9A-Za-z_]|[.,-]\d)"
_MOBILE = re.compile(
    rf"{_START}(?:(?:\+|00)?86[- ]?)?1(?:[38]\d|4[579]|[59][0-35-9]|6[2567]|7[0-8])"
    rf"[- ]?\d{{4}}[- ]?\d{{4}}{_END}"
    rf"|{_START}(?:\+44 ?|0)7[1-9]\d\d ?\d{{3}} ?\d{{3}}{_END}"
)
# American mobiles look like any other line, so only the toll-free codes are let through.
_AMERICAN = re.compile(
    rf"{_START}(?:\+?1[- .]?)?(?!\(?8(?:00|33|44|55|66|77|88))"
    rf"(?:\([2-9]\d\d\) ?|[2-9]\d\d[-.]|(?<=\+1 )[2-9]\d\d )[2-9]\d\d[-. ]\d{{4}}{_END}"
)
_IDENTITY = re.compile(
    rf"{_START}[1-8]\d{{5}} ?(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01]) ?\d{{3}}[\dXx]{_END}"
    rf"|{_START}(?!000|666|9)\d{{3}}-\d\d-\d{{4}}{_END}"
)
_UNIT = re.compile(
    r" ?(?:[美欧日港]?元|人民币|[个次股吨条件台米]|人次|字节|(?:yuan|dollars|bytes|tokens|users)\b)"
)
_OTHER_NUMBER = re.compile(
    r"(?:热线|客服|订单|编号|单号|hotline|helpline|customer service|order|serial)[^\d,.;。]{0,12}$",
    re.IGNORECASE,
)
PERSONAL_NUMBER_PATTERNS = (_MOBILE, _AMERICAN, _IDENTITY)


def check_personal_numbers(article: CheckInput) -> Iterator[Flag]:
    """Flag each number that looks like a person's phone or identity number."""
    for sentence in article.sentences:
        # Folding would make the comma between two numbers look like a thousands separator.
        text = " ".join((sentence.text, *sentence.code)).replace("，", "， ")
        text = unicodedata.normalize("NFKC", text)
        for pattern in PERSONAL_NUMBER_PATTERNS:
            for found in pattern.finditer(text):
                before = text[max(0, found.start() - 40) : found.start()]
                is_amount = found[0].isdigit() and _UNIT.match(text, found.end())
                if not is_amount and not _OTHER_NUMBER.search(before):
                    reason = _describe_personal_number(pattern, found[0])
                    yield Flag("personal", sentence.raw, reason, found[0])


def _describe_personal_number(pattern: re.Pattern[str], number: str) -> str:
    """Say what kind of personal number this looks like, by the pattern that matched it."""
    if pattern is _MOBILE:
        return msg("{number} looks like a person's mobile number.", number=number)
    if pattern is _AMERICAN:
        return msg("{number} looks like a person's phone number.", number=number)
    return msg("{number} looks like a person's identity number.", number=number)


_PLACEHOLDER_WORDS = (
    r"(?i:(?:insert|add|your|enter|placeholder|citation needed|source needed)\b[^\]】>\n]{0,60}"
    r"|[^\]】>\n]{0,40}\b(?:goes|link|name|image|text|url|date|title) here"
    r"|(?:company|product|author) name|name|date|link|url|image|source|title)"
    r"|(?:此处|这里|在此|请)?(?:插入|填写|填入|补充|添加)[^\]】>\n]{0,30}"
    r"|(?:公司|产品|作者|你的)(?:名称?|姓名|名字)|链接|日期|图片|配图|标题|来源"
)
_PLACEHOLDER = re.compile(
    rf"[\[【<](?:{_PLACEHOLDER_WORDS})[\]】>]"
    r"|[（(](?:此处|在此)(?:插入|填写|填入|补充|添加|省略|配图)[^）)]{0,30}[）)]"
    r"|[\[【（(]待(?:补充|填写|核实|确认|完善|定)[^\]】）)]{0,20}[\]】）)]|待补充(?=\W|$)"
    r"|\{\{ ?[\w.]{1,40} ?\}\}"
    r"|(?<![A-Za-z])(?:(?:TODO|FIXME|TBD)(?=[:：\]】)）.。]|$)|TKTK)"
    r"|(?<![A-Za-z0-9])(?:X{2,4}|x{2,4}|×{2,4})(?= ?(?:[%％年月日元万亿人个]|公司|million|billion))"
    r"|[$¥￥]X{1,4}\b|(?<![A-Za-z0-9])XXX(?![A-Za-z0-9])|(?i:lorem ipsum)"
    r"|[\[【]S(?:[nNxX#?]|\d{1,3}\.[a-zA-Z?#])[\w.?#]{0,4}[\]】]"
)


def check_placeholders(article: CheckInput) -> Iterator[Flag]:
    """Flag each placeholder, such as "[insert name]" or "TODO", that is not in a source."""
    support = fold("\n".join(article.supporting_texts))
    for sentence in article.sentences:
        for found in _PLACEHOLDER.finditer(sentence.text):
            if fold(found[0]) not in support:
                reason = msg(
                    "“{words}” looks like a placeholder that was never filled in.", words=found[0]
                )
                yield Flag("placeholder", sentence.raw, reason, found[0])


_CHATTER = re.compile(
    r"\bas an (?:AI(?: language model| assistant| model)?(?=,| I\b)|AI language model)"
    r"|\bas a (?:large )?language model(?=,| I\b)|\bI hope (?:this|that) helps"
    r"|\bmy (?:last )?(?:knowledge|training) (?:cut-?off|update)"
    r"|\bI(?:['’]m| am) sorry,? but I can|\bI (?:cannot|can['’]t) (?:assist|browse|fulfil)"
    r"|^(?:sure|certainly|of course)[,!.]? here(?:['’]s| is| are)|^(?:sure|certainly)!$"
    r"|^here(?:['’]s| is) (?:the|your|an?) (?:\w+ )?(?:article|draft|blog post)(?=:| you| based)"
    r"|\blet me know if you(?:['’]d| would)? (?:like|need|want)|^would you like me to"
    r"|作为(?:一[个名款])? ?(?:AI|人工智能|大?语言模型) ?(?:语言模型|助手|模型)?[，,]? ?我(?!们|国)"
    r"|希望[^，。！？]{0,12}对[你您]有所?帮助|我的(?:知识|训练数据)(?:截止|截至)"
    r"|^(?:好的|当然可以|当然)[，,！!] ?(?:以下|下面|这)是|以下是(?:我)?(?:为[你您]|根据[你您])"
    r"|抱歉[，,] ?我(?:无法|不能)|如果?[你您]?(?:还)?需要[^。！？]{0,20}(?:请随时告诉我|我可以)",
    re.IGNORECASE,
)
_CLICHE = re.compile(
    r"\bin today['’]s (?:fast-paced|digital|ever-changing|rapidly \w+) (?:world|age|landscape)"
    r"|\bever-(?:evolving|changing) (?:landscape|world)|\brich tapestry|\blet['’]s delve into"
    r"|\bstands? as a testament to|\bonly time will tell|\bunlock the (?:full )?power of"
    r"|在(?:当今|这个)[^，。]{0,10}(?:飞速发展|快速发展|日新月异|信息爆炸|瞬息万变|快节奏)的"
    r"(?:时代|社会|世界)|让我们拭目以待|随着科技的(?:飞速|不断|快速)发展|在时代的浪潮中",
    re.IGNORECASE,
)


def check_stock_phrases(article: CheckInput) -> Iterator[Flag]:
    """Flag each chatbot remark, such as "I hope this helps", and cliché outside quotations."""
    for sentence in article.sentences:
        text = strip_quotations(sentence)
        for words in _CHATTER.findall(text):
            reason = msg(
                "“{words}” is a chatbot's remark to its user, not part of an article.", words=words
            )
            yield Flag("stock_phrase", sentence.raw, reason, words)
        for words in _CLICHE.findall(text):
            reason = msg("“{words}” is a worn phrase that tells the reader nothing.", words=words)
            yield Flag("stock_phrase", sentence.raw, reason, words)
