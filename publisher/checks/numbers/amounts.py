"""Finds the amounts in a text, each with its unit, its hedge and what it counts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from publisher.checks.numbers.numerals import ARABIC, CHINESE, ENGLISH, POWER, parse_numeral
from publisher.checks.numbers.units import (
    COUNTERS,
    LETTERS,
    PERCENT,
    RANK,
    SIGN,
    SIGNS,
    TIMES,
    Unit,
    match_unit,
)
from publisher.domain.text import HAN

Hedge = Literal["", "about", "nearly", "over", "under", "several"]


@dataclass(frozen=True)
class Interpretation:
    """One thing that an amount can mean. `5m` has several: five million, five metres."""

    value: float
    step: float
    unit: Unit | None = None


@dataclass(frozen=True)
class Amount:
    """A quantity found in a text: where it is, what it may mean, and how it is qualified."""

    start: int
    end: int
    readings: tuple[Interpretation, ...]
    hedge: Hedge = ""
    noun: str = ""  # what it counts, if it has no unit
    name: str = ""  # the product that it may be a version of
    label: str = ""  # its digits and letters as typed, which is how versions compare
    casual: bool = False  # a small number in words, which writers often get by counting
    idiom: bool = False  # may support a claim, but makes none


_PARTS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "sixth": 6, "eighth": 8, "tenth": 10}
_RANK_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_RANKS = {word: rank for rank, word in enumerate(_RANK_WORDS.split(), 1)}
_MULTIPLES = {"twice": 2, "doubl": 2, "tripl": 3, "quadrupl": 4, "翻倍": 2, "翻番": 2, "翻一番": 2}
_ANY = rf"(?:{POWER}|{ARABIC}|{CHINESE}|{ENGLISH})"
_AMOUNT = re.compile(
    r"(?P<dotted>\d{1,9}(?:\.\d{1,9}){2,5})"
    rf"|(?P<whole>{CHINESE}|\d{{1,4}})分之(?P<part>{ARABIC}|{CHINESE})"
    r"|(?<![\d/])(?P<top>[1-9])/(?P<bottom>10|[2-9])(?![\d/])"
    rf"|(?i:\b(?<!first )(?<!last )(?<!past )(?P<shares>an?|one|two|three|four|nine)"
    rf"[ -](?P<share>{'|'.join(_PARTS)})s?"
    r"(?= of\b|[.,;]| (?:more|less|higher|lower|to|in|from)\b))"
    rf"|(?i:(?P<some>\b[1-9]|{ENGLISH}) (?:in|out of)(?: every)? (?P<every>10\b|[2-9]\b|{ENGLISH}))"
    r"|(?P<tenths>[一二两三四五六七八九1-9](?:\.\d)?) ?成(?![不本员功立为长都果绩交熟像品年人])"
    r"(?P<odd>[一二三四五六七八九半])?"
    r"|(?P<discount>[一二三四五六七八九]{1,2}|\d\.?\d?) ?折(?![叠腾射扣])"
    r"|(?P<several>[数几](?:[十百千万亿]{1,3})|[二三四五六七八九]?十几[万亿]?"
    r"|(?i:\b(?:(?:tens|hundreds) of )?(?:dozen|hundred|thousand|million|billion)s\b))"
    rf"|(?:(?P<sign>{SIGN}) ?)?(?P<number>{_ANY})"
    r"|(?P<half>一半|半数|[过近]半|减半|半(?=年|个?月|个?小时|天|个世纪)"
    r"|(?i:\bhal(?:f(?: an?\b)?|ved)\b))"
    r"|(?P<multiple>翻了?[一两]?[倍番]|(?i:\b(?:twice|(?:doubl|tripl|quadrupl)(?:e[ds]?|ing))\b))"
    rf"|(?i:\b(?P<rank>{'|'.join(_RANKS)})\b)|(?P<one>(?i:\ban?\b))",
    re.ASCII,
)
_BEFORE: dict[Hedge, str] = {
    "under": r"不[到足满及]|[不未没]有?超过?|低于|少于|小于|至多|最多|<|≤"
    r"|\b(?:(?:less|fewer|no more) than|under|below|at most|within)",
    "over": r"不[低少]于|超过?|逾|[多高大]于|至少|最少|突?破|>|≥"
    r"|\b(?:(?:more|no less|no fewer|greater) than|over|above|at least|upwards of"
    r"|exceed(?:s|ed|ing)?|topp(?:ed|ing)|(?:sur)?passed)",
    "nearly": r"(?<![最附])近|几乎|\b(?:nearly|almost|close to|approaching)",
    "about": r"约[为有合]?|大概|差不多|(?<![\d%万亿~])(?<![\d%万亿] )~(?!~)|≈"
    r"|\b(?:about|around|roughly|approximately|some|estimated)",
}
_HEDGE_BEFORE = re.compile(
    "(?:{})了? ?$".format("|".join(f"(?P<{hedge}>{words})" for hedge, words in _BEFORE.items())),
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(
    r" ?(?:(?P<over>以上|出头|有余|还多|\+|-plus|or more\b|多(?![少数元]))"
    r"|(?P<under>以[下内]|or less\b)"
    r"|(?P<about>左右|上下|or so\b))"
)
SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an the and or but to of in on at by for from with as is are was were be been has have "
        "had will would that this these those which who it its their his her our than then when "
        "while if so not per each all only just about around over under nearly almost some after "
        "before since until between up out into during last next first another every respectively",
    )
)
_NOUN = re.compile(rf" ?([{COUNTERS}][{HAN}]{{0,2}})|[ -]([a-z]{{2,20}})\b| ?(用户|员工|学生|参数)")
_NAME = re.compile(r"(?<![A-Za-z])([A-Za-z]{1,30})([ -]?)(?:(?:version |v)(?<=\W.)|version )?$")
_DOTTED_NAME = re.compile(r"(?<![A-Za-z])(?!NO)([A-Z]{2,5})\.$")  # ID.3
_WORDY = re.compile("[A-Za-z本]")
_SUFFIX = re.compile(r"[A-Za-z]{1,8}(?![A-Za-z])")
_RANGE = re.compile(r" ?(?:-|~|—{1,2}|至|到|to|and|or|或) ?")
_AND_MORE = re.compile(" ?[多余]|来(?=[个人名家岁年天])")
_BETWEEN = re.compile("个(多|半)(月|小时|世纪)")
_RANK_SIGN = re.compile(r"(?:第|\bNo\.|#) ?$")
_GROWTH = re.compile(r"(?:增[长加]?|[提上]?[高升涨]|多|翻)了?(?:约|近|超过?|逾)? ?$")
_IDIOM = re.compile(
    r"(?:十分|万一|三方|三天打鱼|十字|百分比|万万|千万(?=[别不要记])|万分|百分百|三心二意|一五一十|十万火急|千千万万|十万八千里"
    r"|三百六十|十[二三四五六]五|二十大|十[八九]大|万人空巷|三天两头|十年磨|十年如|一年一度)(?!钟)"
)


def find_amounts(text: str) -> list[Amount]:
    """Return the amounts in a text, with ranges and sums such as "1 hour 30 minutes" resolved.

    `text` must have been through `normalize_characters`.
    """
    found = list(_scan_amounts(text))
    for index, (low, high) in enumerate(pairwise(found)):
        if _RANGE.fullmatch(text, low.end, high.start):
            found[index], found[index + 1] = _resolve_range(found[index], high)
        elif text[low.end : high.start] in ("", " "):
            found[index], found[index + 1] = _resolve_sum(found[index], high)
    return found


def _scan_amounts(text: str) -> Iterator[Amount]:
    """Yield each amount in the text on its own, with its hedge."""
    position = 0
    while match := _AMOUNT.search(text, position):
        amount = _parse_number(match) if match["number"] else _parse_expression(match)
        position = amount.end if amount else match.end()
        if amount:
            yield amount if amount.name else _attach_hedge(amount, text)


def _attach_hedge(amount: Amount, text: str) -> Amount:
    """Return the amount extended over a word beside it such as "about" or "or more", if any."""
    if amount.hedge:
        return amount
    if found := _HEDGE_BEFORE.search(text, max(0, amount.start - 16), amount.start):
        hedge = next(each for each in _BEFORE if found[each])
        return replace(amount, start=found.start(), hedge=hedge)
    if found := _HEDGE_AFTER.match(text, amount.end):
        hedge = next(each for each in _BEFORE if each == found.lastgroup)
        return replace(amount, end=found.end(), hedge=hedge)
    return amount


def _parse_expression(match: re.Match[str]) -> Amount | None:
    """Parse a match that is not a plain number: a fraction, multiple, rank or long version."""
    text, (start, end) = match.string, match.span()
    if match["dotted"]:
        return Amount(start, end, (), name=_name_before(text, start), label=match[0])
    if match["several"]:
        return _parse_vague_amount(match)
    if match["rank"]:
        return Amount(start, end, (Interpretation(_RANKS[match[0].lower()], 1, RANK),), idiom=True)
    if match["multiple"]:
        words = match[0].lower().replace("了", "")
        times = next((n for stem, n in _MULTIPLES.items() if words.startswith(stem)), 2)
        readings = _multiple_readings(
            Interpretation(4 if words == "翻两番" else times, 0.5, TIMES), grew=False
        )
        return Amount(start, end, readings, idiom=words.isascii() and not words.endswith("ed"))
    if match["half"] or match["one"]:
        units, unit_end = match_unit(text, end)
        if units:
            value = 0.5 if match["half"] else 1
            readings = tuple(Interpretation(value, value / 2, unit) for unit in units)
            return Amount(start, unit_end, readings, casual=True, idiom=bool(match["one"]))
        hedges: dict[str, Hedge] = {"过": "over", "近": "nearly"}
        half = Amount(start, end, (Interpretation(50, 10, PERCENT),), hedges.get(match[0][0], ""))
        return None if match["one"] else replace(half, casual=True)
    return Amount(start, end, _fraction_readings(match))


def _fraction_readings(match: re.Match[str]) -> tuple[Interpretation, ...]:
    """Return the meanings, as percentages, of a fraction or discount such as "a third" or 八折."""
    if match["tenths"]:
        odd = 5 if match["odd"] == "半" else parse_numeral(match["odd"] or "0").value
        tenths = parse_numeral(match["tenths"])
        return (Interpretation(tenths.value * 10 + odd, 1 if odd else tenths.step * 10, PERCENT),)
    if match["discount"]:
        digits = [parse_numeral(digit).value for digit in match["discount"].replace(".", "")]
        paid = digits[0] * 10 + sum(digits[1:])
        return Interpretation(paid, 1, PERCENT), Interpretation(100 - paid, 1, PERCENT)
    part = parse_numeral(match["part"] or match["top"] or match["shares"] or match["some"])
    if match["share"]:
        whole = float(_PARTS[match["share"].lower()])
    else:
        whole = parse_numeral(match["whole"] or match["bottom"] or match["every"]).value or 1
    value = (part.value or (1 if match["share"] else 0)) * 100 / whole
    share = Interpretation(value, part.step if whole == 100 else value / 10, PERCENT)
    # "3 out of 5" and "4/5" are also a count and a score.
    counts = (part.value, whole) if match["some"] or match["top"] else ()
    return (share, *(Interpretation(count, 1) for count in counts))


def _parse_vague_amount(match: re.Match[str]) -> Amount:
    """Parse an amount such as 数百 or "hundreds", which means from its `step` to its `value`."""
    words = match[0].lower().replace("tens of", "ten").replace("s of", "").rstrip("s")
    if "十几" in words:
        least, most = (parse_numeral(words.replace("几", digit)).value for digit in "一九")
    else:
        least = parse_numeral(words.lstrip("数几")).value
        most = least * 10
    units, end = match_unit(match.string, match.end())
    readings = tuple(Interpretation(most, least, unit) for unit in units or (None,))
    return Amount(match.start(), end, readings, "several", casual=True)


def _parse_number(match: re.Match[str]) -> Amount:
    """Parse a matched number, in digits or words, with its currency sign, unit and noun."""
    text, words, (start, end) = match.string, match["number"], match.span()
    numeral = parse_numeral(words)
    bare = Interpretation(numeral.value, numeral.step)
    more = _AND_MORE.match(text, end)
    hedge: Hedge = "over" if more or "多" in words or "余" in words else ""
    units, end = match_unit(text, more.end() if more else end)
    if between := _BETWEEN.match(text, end):
        units, end = match_unit("个" + between[2], 0)[0], between.end()
        hedge = "over" if between[1] == "多" else hedge
        bare = bare if hedge else Interpretation(bare.value + 0.5, 0.5)
    if match["sign"] and (not units or units[0].measure in ("dollar", "yuan", "duration")):
        named = units and units[0].measure != "duration" and match["sign"] in "$¥"
        units = units if named else SIGNS[match["sign"]]
    readings = tuple(Interpretation(bare.value, bare.step, each) for each in units) or (bare,)
    amount = Amount(start, end, readings, hedge)
    if words[0].isdigit():
        amount = _attach_name_and_suffix(amount, match)
    amount = _refine_by_context(amount, text)
    return amount if words[0].isdigit() else _mark_casual_or_idiom(amount, match)


def _attach_name_and_suffix(amount: Amount, match: re.Match[str]) -> Amount:
    """Add to a number in digits the product name before it and a suffix such as "k" or "th"."""
    text, words, first = match.string, match["number"], amount.readings[0]
    if not words[-1].isdigit():
        return amount
    glued = _SUFFIX.match(text, match.end())
    suffix = glued[0].lower() if glued else ""
    name = "" if match["sign"] else _name_before(text, amount.start)
    joined = text[amount.start - 1 : amount.start] != " "
    name = name if joined or not first.unit or suffix == "x" else ""
    amount = Amount(
        amount.start, amount.end, amount.readings, amount.hedge, name=name, label=words + suffix
    )
    if not glued or amount.end > match.end():
        return amount
    if suffix in ("st", "nd", "rd", "th"):
        return Amount(amount.start, glued.end(), (replace(first, unit=RANK),))
    is_scale, units = LETTERS.get(suffix, (False, ()))
    readings = [] if first.unit else [replace(first, unit=unit) for unit in units]
    end = glued.end()
    if is_scale:
        scaled = parse_numeral(words + suffix)
        after, end = match_unit(text, end)
        meant = after or [each.unit for each in amount.readings]
        readings = [*(Interpretation(scaled.value, scaled.step, unit) for unit in meant), *readings]
    return replace(amount, end=end, readings=tuple(readings) or amount.readings)


def _name_before(text: str, start: int) -> str:
    """Return the lower-case product name just before a number, as in "Python 3", or ""."""
    if not _WORDY.search(text, max(0, start - 8), start):  # The patterns below are slow to fail.
        return ""
    if dotted := _DOTTED_NAME.search(text, max(0, start - 8), start):
        return dotted[1].lower()
    found = _NAME.search(text, max(0, start - 40), start)
    if found and (not found[2] or (not found[1].islower() and found[1].lower() not in SMALL_WORDS)):
        return found[1].lower()
    return (
        "version" if text[max(0, start - 8) : start].rstrip().endswith(("version", "版本")) else ""
    )


def _refine_by_context(amount: Amount, text: str) -> Amount:
    """Refine an amount by the words around it: as a multiple, a rank, or a count of a noun."""
    first = amount.readings[0]
    if first.unit == TIMES or text.startswith(" times", amount.end):
        grew = _GROWTH.search(text, max(0, amount.start - 8), amount.start)
        readings = _multiple_readings(replace(first, unit=TIMES), grew=bool(grew))
        if first.unit:
            return replace(amount, readings=readings)
        return replace(amount, end=amount.end + len(" times"), readings=(*readings, first))
    if _RANK_SIGN.search(text[max(0, amount.start - 5) : amount.start]):
        return replace(amount, readings=(replace(first, unit=RANK), first), name="")
    noun = None if first.unit else _NOUN.match(text, amount.end)
    if noun and (word := noun[0].strip(" -")) not in SMALL_WORDS:
        return replace(amount, noun=word)
    return amount


def _multiple_readings(times: Interpretation, *, grew: bool) -> tuple[Interpretation, ...]:
    """Return the meanings of "n times", both as a multiple and as a percentage increase.

    增长两倍 is three times as much to a statistician, and twice as much to many others.
    """
    multiples = (times.value, times.value + 1) if grew else (times.value,)
    return (
        *(replace(times, value=each) for each in multiples),
        *(Interpretation((each - 1) * 100, times.step * 100, PERCENT) for each in multiples),
    )


def _mark_casual_or_idiom(amount: Amount, match: re.Match[str]) -> Amount:
    """Mark a number written in words as a casual count or as an idiom, where it is one.

    Numerals in words are also parts of names and sayings, so they must count something.
    """
    words, first = match["number"], amount.readings[0]
    counts = bool(first.unit or amount.noun)
    everyday = not first.unit or first.unit.measure in ("duration", "rank")
    if words.isascii():
        idiom = first.value <= 1 and everyday
    else:
        scaled = len(words) > 2 and re.search("[十百千万亿]", words)
        idiom = bool(
            not (counts or scaled)
            or (first.value <= 1 and first.unit not in (PERCENT, TIMES))
            or (words in ("百", "千", "万") and not amount.hedge)
            or (words == "百万" and match.string.endswith("每", 0, match.start()))
            or _IDIOM.match(match.string, match.start())
            or re.match("[一二两三四五六七八九]{2}", words)  # 两三个 is a guess, and 五一 a holiday
        )
    casual = everyday and first.value <= (10 if first.unit in (None, RANK) else 2)
    return replace(amount, casual=casual, idiom=idiom)


def _resolve_range(low: Amount, high: Amount) -> tuple[Amount, Amount]:
    """Return the two ends of a range with their scale, unit and name shared.

    In "3-5 万元" the first number takes the second's scale and unit; "$3-5" shares its sign.
    """
    if not (low.readings and high.readings):
        return low, high
    first, last = low.readings[0], high.readings[0]
    if low.name and not last.unit:
        sibling = last.value <= first.value * 3  # "iPhone 16 and 17", but not "Llama-3.1-405B"
        return low, replace(high, name=low.name) if sibling else high
    if first.unit and last.unit and first.unit != last.unit:
        return low, high
    scales = (10**power for power in (12, 9, 8, 6, 4, 3))
    scale = next((each for each in scales if each * first.value <= last.value), 1)
    scales_too = first.value < 10_000 and not high.label.replace(",", "").isdigit()
    unit = last.unit or first.unit
    shared = [replace(first, unit=unit)]
    if scales_too:
        shared.insert(0, Interpretation(first.value * scale, first.step * scale, unit))
    low = replace(low, readings=(*shared, *low.readings[1:]), noun=low.noun or high.noun)
    if not (last.unit or high.noun):
        high = replace(high, readings=(replace(last, unit=unit), *high.readings))
    return low, replace(high, hedge="about") if high.hedge == "" and low.hedge == "about" else high


def _resolve_sum(large: Amount, small: Amount) -> tuple[Amount, Amount]:
    """Give adjacent amounts of one measure, as in "1 hour 30 minutes", their sum as a reading."""
    for first, last in zip(large.readings[:1], small.readings[:1], strict=False):
        if first.unit and last.unit and first.unit.measure == last.unit.measure:
            whole = replace(last, value=last.value + first.value * first.unit.size / last.unit.size)
            large, small = (replace(a, readings=(*a.readings, whole)) for a in (large, small))
    return large, small
