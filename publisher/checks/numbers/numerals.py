"""Parses numbers as Chinese and English write them: digits, words and scales."""

import re
from dataclasses import dataclass
from functools import lru_cache

from publisher.domain.text import fold

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；"}
_SAME_LENGTH = _FULL_WIDTH | str.maketrans(
    "萬億兩點噸歲個時週號幾數餘約過幣歐鎊○〇￥￡–−‑〜\u00a0\u2009\u202f\u3000",
    "万亿两点吨岁个时周号几数余约过币欧镑零零¥£---~    ",
)

_FORMULA_INDEX = re.compile(r"(?<=[A-Za-z])[₀-₉]++(?!\d)")  # CO₂ is also typed CO2.

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
HAN_DIGITS = "零一二三四五六七八九"
_DIGITS = (
    {word: value for value, word in enumerate(_ONES.split())}
    | {word: value * 10 for value, word in enumerate(_TENS.split(), 2)}
    | {digit: value for value, digit in enumerate(HAN_DIGITS)}
    | {"两": 2}
)
_SMALL_SCALES = {"十": 10, "百": 100, "千": 1000, "hundred": 100, "dozen": 12}
_LARGE_SCALES = {
    word: 10**power
    for power, words in {
        3: "thousand k",
        4: "万 w",
        6: "million mn mln m",
        8: "亿",
        9: "billion bn b",
        12: "trillion tn trn t",
    }.items()
    for word in words.split()
}
_TOKEN = re.compile(r"\d+(?:\.\d+)?|[a-z]+|\S")

_ONE_TO_NINE = "|".join(_ONES.split()[1:10])
_SMALL = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_ONE_TO_NINE}))?|{_ONES.replace(' ', '|')})\b"
)
_SCALE = r"(?:hundred|thousand|million|billion|trillion|dozen)\b"
DECIMAL = r"(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,30})(?:\.\d{1,15})?"
_HAN_SCALE = r"(?:[多余]?[十百千万亿](?![瓦克米卡赫伏焦兆帕]|分)|万(?=[瓦克米卡赫伏分]))"
_POWER = re.compile(
    r"(?:(?P<factor>\d{1,3}(?:\.\d{1,15})?) ?[×x*·] ?)?(?P<base>10|2)"
    r"(?P<exponent>\^-?\d{1,2}(?!\.?\d)|\^[({]-?\d{1,2}[)}]|⁻?[⁰¹²³⁴-⁹]{1,2}(?![⁰¹²³⁴-⁹]))"
)
POWER = re.sub(r"\?P<\w+>", "?:", _POWER.pattern)
ARABIC = (
    rf"{DECIMAL}(?: ?{_HAN_SCALE}{{1,3}}(?:(?<=[万亿])\d{{1,4}}[千万]{{1,2}}|(?<=万)\d{{4}}(?!\d))?"
    rf"|(?i:(?:[ -]?{_SCALE}){{1,2}}| ?(?:bn|mn|mln|trn|tn)\b))?"
)
CHINESE = (
    rf"[{HAN_DIGITS}两十百千万](?:[{HAN_DIGITS}两十百万亿]|千(?![瓦克米卡赫])|[多余](?=[万亿])){{0,20}}"
    rf"(?:点[{HAN_DIGITS}]{{1,6}}(?![十刻点])[万亿]{{0,2}})?"
)
ENGLISH = (
    rf"(?i:\b(?:{_SMALL}(?: and a half)?|(?:half )?an?(?= {_SCALE}))"
    rf"(?:[ -]{_SCALE}(?:(?: and)? {_SMALL})?){{0,5}})"
)


@dataclass(frozen=True)
class Numeral:
    """A number's value, and the precision to which it was written."""

    value: float
    step: float  # what its last meaningful digit is worth: 1,000 for both 1.2 万 and 12,000


def normalize_characters(text: str) -> str:
    """Replace full-width and traditional characters, keeping every character in its position."""
    return _FORMULA_INDEX.sub(lambda index: fold(index[0]), text.translate(_SAME_LENGTH))


@lru_cache(maxsize=32_768)
def parse_numeral(words: str) -> Numeral:
    """Parse a number in digits, Chinese or English into its value and precision.

    Reads whatever POWER, ARABIC, CHINESE or ENGLISH matches, and a scale's letter after it.
    """
    if power := _POWER.match(words):
        factor = parse_numeral(power["factor"] or "1")
        scale = float(power["base"]) ** int(
            fold(power["exponent"]).strip("^(){}").replace("−", "-")
        )
        step = factor.step * scale if power["base"] == "10" else min(scale, 1)
        return Numeral(float(f"{factor.value * scale:.15g}"), step)
    words = re.sub("[,多余]", "", words.lower())
    words = re.sub(
        rf"([{HAN_DIGITS}]{{3,}})(?![十百千])", lambda run: _han_to_ascii_digits(run[1]), words
    )
    decimals = re.search(rf"\.(\d+)|点([{HAN_DIGITS}]+)", words)
    value = _numeral_value(words)
    if decimals:
        scale = _numeral_value("1" + words[decimals.end() :])
        return Numeral(value, scale / 10 ** len(decimals[1] or decimals[2]))
    whole = f"{value:.0f}"
    zeros = len(whole) - len(whole.rstrip("0")) if value else 0
    return Numeral(value, 10.0**zeros if value.is_integer() else 0.5)


def _han_to_ascii_digits(han: str) -> str:
    """Convert Chinese digits one by one, so that 二零二四 becomes "2024"."""
    return "".join(str(_DIGITS[digit]) for digit in han)


def _numeral_value(words: str) -> float:
    """Compute the value of a number written with digits, words and scales, such as 两万五."""
    words = re.sub(
        rf"点([{HAN_DIGITS}]+)", lambda part: f" 0.{_han_to_ascii_digits(part[1])}", words
    )
    words = words.replace("and a half", "0.5").replace("half a", "0.5")
    total = group = pending = 0.0
    largest = 1
    for token in _TOKEN.findall(words):
        if token[0].isdigit() or token in _DIGITS:
            pending += _DIGITS[token] if token in _DIGITS else float(token)
        elif token in _SMALL_SCALES:
            group, pending = group + (pending or 1) * _SMALL_SCALES[token], 0
        elif scale := _LARGE_SCALES.get(token):
            if scale > largest:
                total, largest = (total + group + pending or 1) * scale, scale
            else:
                total += (group + pending) * scale
            group = pending = 0
    # 两万五 leaves out its last scale.
    if clipped := re.search("([百千万亿])[一二三四五六七八九]$", words):
        pending *= (_SMALL_SCALES | _LARGE_SCALES)[clipped[1]] / 10
    return float(f"{total + group + pending:.15g}")
