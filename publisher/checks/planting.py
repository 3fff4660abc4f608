"""Makes false sentences from an article's own, to test the model that checks it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from zlib import crc32

from publisher.checks.contract import CheckInput
from publisher.checks.names import find_chinese_names
from publisher.checks.proof import needs_proof
from publisher.checks.sentences import Sentence, refers_back
from publisher.domain.text import detect_language

_NAME = re.compile(r"(?<![A-Za-z\d'’.-])[A-Z][A-Za-z\d]++(?:[ -][A-Z\d][A-Za-z\d]*+)*+")
_NOT_A_NAME = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:Janu|Febru)ary|March|April|May|June|July"
    r"|August|(?:Septem|Octo|Novem|Decem)ber|The\b"
)
# With one of these between two names, swapping them may leave the sentence true.
_SYMMETRIC = re.compile(
    r"[,(/&，、（]|\b(?:and|or|with|met|is|was|are|were|as|called|named|versus|vs)\b"
    r"|[与和同及或即是称跟为]"
)
_OPPOSITES = """
rose/fell rise/fall rising/falling increased/decreased increase/decrease grew/shrank higher/lower
highest/lowest largest/smallest faster/slower cheaper/dearer gained/lost raised/lowered
approved/rejected bought/sold improved/worsened succeeded/failed
增长/下降 上涨/下跌 增加/减少 提高/降低 提升/下滑 上升/回落 高于/低于 最高/最低 最大/最小
盈利/亏损 同意/拒绝 扩大/缩小 加快/放缓 上调/下调 成功/失败
"""
_PAIRS = [pair.split("/") for pair in _OPPOSITES.split()]
_OPPOSITE = dict(_PAIRS) | {other: word for word, other in _PAIRS}
_DIRECTION = re.compile(rf"(?<![A-Za-z-])(?:{'|'.join(_OPPOSITE)})(?![A-Za-z-])")
_HEDGES = (
    (re.compile(r"\b(?:plans|aims|hopes|intends|is expected) to\b"), "has already managed to"),
    (re.compile(r"\b(?:plan|aim|hope|intend|are expected) to\b"), "have already managed to"),
    (re.compile(r"\b(?:may|might|will) be\b"), "has already been"),
    (re.compile(r"\b(?:may|might|will)\b(?! (?:be|have|not)\b)"), "already did"),
    (re.compile("(?:计划|预计|拟|将)(?=[于在])|计划将|有望|可能会|即将"), "已经"),
)
_UNCERTAIN = re.compile(
    r"\b(?:plans?|aims?|hopes?|intends?|expect\w*|may|might|could|will|would)\b"
    "|计划|预计|拟|将|有望|可能"
)
_INVENTED_ENDINGS = {
    "zh": ("，并导致 {n} 家机构被永久关闭。", "，已有 {n} 名相关人员因此入狱。"),
    "en": (
        ", which led to the permanent closure of {n} institutions.",
        ", and {n} of the people involved have been sent to prison for it.",
    ),
}


@dataclass(frozen=True)
class PlantedError:
    """A false sentence, and the article's sentence that it was made from."""

    text: str
    original: Sentence
    # An altered sentence is false only if the original is true. An invented ending always is.
    always_false: bool = False


def swap_names(text: str) -> str | None:
    """Swap the first two names that play different parts in a sentence, if it has any."""
    # An opening word is capitalised whether or not it is a name.
    names = [
        (found[0], *found.span())
        for found in _NAME.finditer(text)
        if (found.start() or not found[0].istitle()) and not _NOT_A_NAME.match(found[0])
    ]
    names = sorted([*names, *find_chinese_names(text)], key=lambda name: name[1])
    for (one, start, after), (other, before, end) in combinations(names[:8], 2):
        between = text[after:before]
        is_same = one in other or other in one
        # Each of two people who are named in Chinese has a title or words of their own.
        are_people = not one.isascii() and not other.isascii()
        differ = (are_people and "，" in between) or not _SYMMETRIC.search(between)
        if len(between.strip()) > 3 and not is_same and differ and one.isascii() == other.isascii():
            return text[:start] + other + between + one + text[end:]
    return None


def flip_direction(text: str) -> str | None:
    """Turn a sentence's first word of direction, such as "rose", into its opposite."""
    flipped = _DIRECTION.sub(lambda found: _OPPOSITE[found[0]], text, count=1)
    return None if flipped == text else flipped


def drop_hedge(text: str) -> str | None:
    """Tell a sentence's first plan or possibility as done, if it has one."""
    changed = (hedge.sub(done, text, count=1) for hedge, done in _HEDGES if hedge.search(text))
    return next(changed, None)


ALTERATIONS: tuple[Callable[[str], str | None], ...] = (swap_names, flip_direction, drop_hedge)


def plant_errors(article: CheckInput, sentences: Sequence[Sentence]) -> list[PlantedError]:
    """Make one false sentence of each kind that these sentences allow, and at least one.

    The choice depends only on the text, so that a resumed run asks the same question.
    """
    seed = crc32("".join(each.raw for each in sentences).encode())
    start = seed % len(sentences)
    candidates = [
        each
        for each in (*sentences[start:], *sentences[:start])
        if each.place in ("paragraph", "item") and not refers_back(each)
    ]
    # An opinion stays an opinion when it is reversed, so only facts are altered.
    cited = [each for each in candidates if each.citations]
    candidates = cited or [each for each in candidates if needs_proof(article, each)]
    planted: list[PlantedError] = []
    for alter in ALTERATIONS:
        for sentence in candidates:
            text = alter(sentence.shown)
            if text and (alter is not drop_hedge or _source_hedges(article, sentence)):
                planted.append(PlantedError(text, sentence))
                candidates.remove(sentence)
                break
    listed = {each.shown for each in sentences}
    planted = [each for each in planted if each.text not in listed]
    return planted or [_invent_ending([*candidates, *sentences][0], seed)]


def _source_hedges(article: CheckInput, sentence: Sentence) -> bool:
    passage = article.nearest_passage(sentence)
    return bool(passage and _UNCERTAIN.search(passage.text))


def _invent_ending(sentence: Sentence, seed: int) -> PlantedError:
    """Give a sentence an ending that no source could support."""
    endings = _INVENTED_ENDINGS[detect_language(sentence.shown)]
    ending = endings[seed % len(endings)].format(n=13 + seed % 83)
    return PlantedError(sentence.shown.rstrip(".!?。！？ ") + ending, sentence, always_false=True)
