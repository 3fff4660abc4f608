"""Finds the marks by which reporters set text off the record, in English and Chinese."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum


class MarkKind(StrEnum):
    """What a mark does."""

    OPEN = "open"  # [off the record]
    SPOKEN = "spoken"  # "This is off the record": it opens, but may well be said twice
    CLOSE = "close"  # [/off the record]
    RESUME = "resume"  # [back on the record]: it closes however many are open
    END = "end"  # 以上, which means nothing unless a mark is open
    BACKWARD = "backward"  # "That was off the record"
    PARAGRAPH = "paragraph"  # （此段不发表）


@dataclass(frozen=True)
class Mark:
    """A mark, and where it is in a text."""

    kind: MarkKind
    start: int
    end: int
    is_bracketed: bool


# One character for one, so that positions stay as they are.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "【〔〖「『《〈<{(（［｛＜】〕〗」』》〉>})）］｝＞‐‑–—_’\u3000\xa0開發見報寫別請這對錄後來結復剛說話內為個許採訪僅參關機",
    "[[[[[[[[[[[[[[]]]]]]]]]]]]]]-----'  开发见报写别请这对录后来结复刚说话内为个许采访仅参关机",
)

_GAP = r"[\s*-]{0,4}"  # A mark may be in bold, or broken over two lines.
_RECORD = rf"(?<![a-z])off{_GAP}(?:the{_GAP})?record(?![a-z]|\s(?:high|low|level|pace)s?\b)"
_OTR = r"(?<![a-z])o\.?t\.?r(?![a-z])"
_NOT_FOR_PRINT = (
    rf"(?<![a-z])(?:not{_GAP}for{_GAP}(?:publication|print|attribution|quotation)"
    r"|(?:do not|don't|not to be)\s(?:publish|print|quote)(?:ed|d)?(?! \w))(?![a-z])"
)
_CHINESE = (
    r"(?:不(?:要|能|可以?|得|宜|便|予|供|作|许|用于)?|请?勿|(?<![分特区级类识差告])别|禁止)\s{0,2}"
    r"(?:对外)?(?:公\s{0,2}开|发\s{0,2}表|见报|刊[发登]|引用|报道|外传|上稿|写(?![死成入错法])"
    r"|(?:发布?|对外|录音?)(?!\w))"
)
_TERM = rf"(?:{_RECORD}|{_OTR}|{_NOT_FOR_PRINT}|{_CHINESE})"
_ONLY_FOR = r"[仅只](?:供|作为?|做|限)"
_USE = r"(?:参考|了解|使用|信息|资料|消息)?"
# These are marks after words such as 以下 and 此段.
_SECRET = rf"(?:{_TERM}|保密|{_ONLY_FOR}(?:背景|内部){_USE}|off(?![ -]?[a-z]))"
# These are marks only when they stand alone.
_LABEL = (
    rf"(?:{_TERM}|on (?:deep )?background|background only|非公开|保密|私下说?"
    rf"|{_ONLY_FOR}背景{_USE}"
    # Without brackets, these are headings, or head every page of a leak.
    r"|(?<=[\[/])(?:confidential|internal(?: only)?|not for use|off|未公开|[机涉]密|不具名|不能说"
    rf"|(?:{_ONLY_FOR})?内部{_USE}|关[掉闭]?录音笔?))"
)
_FILLER = (
    r"(?:[内容部分信息的这那些段句话个几两一说所讲为是均都请先就可也你您我咱们属于数字据,:\s]"
    r"|千万|暂时?|最好|全部|要求){0,10}"
)
_NO_AMOUNT = r"(?<![\d%万亿元成倍岁年及或级])"  # 三成以上 is no mark
_PAD = r"[ \t*#=~\\-]{0,12}"
_START = rf"(?:\[{_PAD}|^{_PAD})"
_STOP = rf"{_PAD}(?:\]|[.。!]?[ \t]{{0,9}}$)"
_NOUN = r"(?:内容|部分|段落| (?:section|part|portion))?"
_PATTERNS = (
    (
        MarkKind.CLOSE,
        rf"{_START}(?:/ ?|(?:ends?|stop|close)(?: of)?[ :-]{{1,2}}|结束){_LABEL}{_NOUN}{_STOP}"
        rf"|{_START}{_LABEL}{_NOUN}[ :,-]{{0,3}}"
        rf"(?:ends?(?: here)?|over|/|(?:到此)?结束|完|止){_STOP}"
        rf"|(?<!\S)/{_OTR}|\bend (?:of )?(?:{_OTR}|{_RECORD})(?=[.\n])"
        rf"|(?<!\w)(?:以上|上述){_FILLER}{_SECRET}[\]。]?",
    ),
    (
        MarkKind.RESUME,
        rf"{_START}(?:(?:back )?on{_GAP}(?:the{_GAP})?record(?: again)?"
        rf"|恢复(?:公开|记录|录音|采访)|(?:以下|下面){_FILLER}(?:可以?)?(?:公开|发表|引用)|可以?公开)"
        rf"(?:{_STOP}|:)|(?:^|(?<=[.:,] ))back on the record[.,:]",
    ),
    (
        MarkKind.END,
        rf"{_START}(?:以上|end|结束|/|(?:重新)?打开录音笔?){_STOP}"
        r"|(?<=[。!?…])[ ]?以上(?:。|[ ]*$)",
    ),
    (
        MarkKind.PARAGRAPH,
        rf"\[?(?:[此本这该]一?[段句行条]){_FILLER}{_SECRET}\]?"
        rf"|\[[此本这该]一?[段句]{_FILLER}(?:[掐删去]掉|不要?用|别用)\]"
        rf"|这{_FILLER}(?:不方便(?:公开|写)|(?:不要|别)(?:往外[说传]|放[进到]稿))"
        r"|你们?知道就[行好]了?,(?:不要|别)"
        rf"|\[?this (?:paragraph|para|sentence|line)(?: is)?[ :,]{{1,2}}{_TERM}\]?",
    ),
    (
        MarkKind.BACKWARD,
        rf"(?:刚才|刚刚|前面|上面|上一?段|{_NO_AMOUNT}以上){_FILLER}{_SECRET}"
        rf"|\b(?:(?:that|this|all|said)\s(?:\w+\s){{0,2}}was|above(?: is)?)\s(?:\w+\s)?{_TERM}",
    ),
    (
        MarkKind.OPEN,
        rf"{_START}(?:(?:begin|start)(?: of)?[ :]{{1,2}})?{_LABEL}{_NOUN}"
        rf"[ :,-]{{0,3}}(?:begins?|starts?|from here|开始)?{_STOP}"
        rf"|\[?{_NO_AMOUNT}(?:以下|下面|下文|接下来|后面){_FILLER}{_SECRET}\]?",
    ),
    (
        MarkKind.SPOKEN,
        rf"\[[^\[\]\n]{{0,60}}?{_TERM}[^\[\]\n]{{0,60}}\]|\[{_PAD}{_TERM}"
        rf"|(?:^{_PAD}|(?<=[.:?!,\"“|] )|(?<=[:。\"“]))(?:{_RECORD}|{_OTR}|{_NOT_FOR_PRINT})"
        rf"|(?:^|(?<=:)){_PAD}{_LABEL}{_PAD}:|[※★#]{_CHINESE}(?!\w)"
        rf"|(?:\b(?:is|are|be|go|going|went|stays?|keep \w+|now|strictly)|'s|'re)\s(?!not )"
        rf"(?:\w+\s)?(?:{_RECORD}|{_OTR}|{_NOT_FOR_PRINT})"
        rf"|(?:这|全文|本文|全部){_FILLER}{_TERM}(?=[\W啊哈吧了啦哦呀]|$)"
        r"|请(?:勿|不要)(?:对外)?(?:公开|发表|见报|刊[发登])(?!\w)|私下[跟和对][你您]们?[说讲]"
        r"|(?:不要|别)写(?:进去|出来|[啊哈吧])"
        r"|(?:do not|don't)\s(?:publish|print|quote)\s(?:this|me)",
    ),
    (MarkKind.PARAGRAPH, rf"{_RECORD}|{_OTR}|not for publication"),
    (MarkKind.PARAGRAPH, rf"(?<=[,;。!? -]){_CHINESE}{_STOP}"),  # 估值十亿，不公开。
)
# Any mark has one of these, and looking for them first is far quicker.
_HINT = re.compile(
    rf"{_LABEL}|{_SECRET}|record|以上|公开|发表|引用|恢复|结束|录音|[别掉]|不[要用方]"
    r"|\bend\b|\[ ?/",
    re.IGNORECASE | re.MULTILINE,
)
_MARKS = [(kind, re.compile(pattern, re.IGNORECASE | re.MULTILINE)) for kind, pattern in _PATTERNS]


def find_marks(text: str) -> list[Mark]:
    """List a text's marks in order. Where two readings overlap, the more exact one counts."""
    plain = text.translate(_PLAIN)
    if not _HINT.search(plain):
        return []
    return sorted(_match_marks(plain), key=lambda mark: mark.start)


def _match_marks(plain: str) -> Iterator[Mark]:
    taken = bytearray(len(plain))
    for kind, pattern in _MARKS:
        for found in pattern.finditer(plain):
            start, end = found.span()
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * (end - start)
                yield Mark(kind, start, end, found[0][0] == "[" and found[0][-1] == "]")


def has_marks(text: str) -> bool:
    """Tell whether a text sets anything off the record."""
    return any(mark.kind is not MarkKind.END for mark in find_marks(text))


def is_request_for_secrecy(aside: str) -> bool:
    """Tell whether a comment or a running header says that something is off the record."""
    return any(mark.kind not in (MarkKind.END, MarkKind.RESUME) for mark in find_marks(aside))
