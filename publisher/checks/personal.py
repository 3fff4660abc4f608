"""Flags people's phone and identity numbers."""

import re
import unicodedata
from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.domain.flags import Flag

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
_KINDS = {_MOBILE: "mobile", _AMERICAN: "phone", _IDENTITY: "identity"}
NUMBER_PATTERNS = tuple(_KINDS)


def personal_numbers(subject: CheckInput) -> Iterator[Flag]:
    """Flag each number that looks like a person's phone or identity number."""
    for sentence in subject.sentences:
        # Folding would make the comma between two numbers look like a thousands separator.
        text = " ".join((sentence.text, *sentence.code)).replace("，", "， ")
        text = unicodedata.normalize("NFKC", text)
        for pattern, kind in _KINDS.items():
            for found in pattern.finditer(text):
                before = text[max(0, found.start() - 40) : found.start()]
                is_amount = found[0].isdigit() and _UNIT.match(text, found.end())
                if not is_amount and not _OTHER_NUMBER.search(before):
                    reason = f"{found[0]} looks like a person's {kind} number."
                    yield Flag("personal", sentence.raw, reason, found[0])
