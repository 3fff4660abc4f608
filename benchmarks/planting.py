"""Reads the paraphrases and plants errors in them. It shares no code with the checks."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from publisher.domain.text import Language, detect_language

PARAPHRASES = Path(__file__).parent / "data" / "paraphrases.txt"
KINDS = {"n": "number", "d": "date", "v": "version", "q": "quote"}
ERRORS_A_PLACE = 3

_PLACE = re.compile(r"\{([ndvq]):([^{}]+)\}")
_NUMBER_WORDS = re.findall(
    r"\w+", "two three four five six seven eight nine ten twelve fourteen seventeen ninety"
)
_MONTHS = re.findall(
    r"\w+", "January February March April May June July August September October November December"
)
_WRONG_WORDS = {
    "en": ("never", "always", "cheap", "secret", "several", "broken"),
    "zh": ("从未", "全部", "秘密", "部分", "立即", "廉价"),
}


@dataclass(frozen=True)
class Paraphrase:
    page: str
    half: str
    passage: int
    marked: str

    @property
    def text(self) -> str:
        return _PLACE.sub(r"\2", self.marked)

    @property
    def language(self) -> Language:
        return "zh" if self.text.endswith(("。", "。”")) else "en"

    @property
    def group(self) -> str:
        return self.language if self.page.startswith(self.language) else "cross"

    @property
    def kinds(self) -> set[str]:
        return {KINDS[kind] for kind, _ in _PLACE.findall(self.marked)}

    def with_errors(self, seed: int) -> Iterator[tuple[str, str]]:
        """The kind of each error, and the sentence that holds it."""
        chance = random.Random(f"{seed} {self.marked}")
        for place in _PLACE.finditer(self.marked):
            change = {"n": _number, "d": _date, "v": _digit, "q": _quote}[place[1]]
            wrong = {change(place[2], chance) for _ in range(ERRORS_A_PLACE)} - {place[2]}
            for words in sorted(wrong):
                marked = self.marked[: place.start()] + words + self.marked[place.end() :]
                yield KINDS[place[1]], _PLACE.sub(r"\2", marked)


def read_paraphrases() -> list[Paraphrase]:
    found, page, half = [], "", ""
    for line in PARAPHRASES.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            page, half = line.strip("[]").split()
        elif line[:1].isdigit():
            passage, marked = line.split(" ", 1)
            found.append(Paraphrase(page, half, int(passage), marked))
    return found


def _number(words: str, chance: random.Random) -> str:
    """Another digit or number word, or a slip of a factor of ten."""
    if not (figure := re.search(r"\d[\d,.]*", words)):
        if words.isascii():
            other = chance.choice([each for each in _NUMBER_WORDS if each != words.lower()])
            return other.title() if words.istitle() else other
        return _han_digit(words, chance)
    if chance.random() < 0.25:
        return words.replace(figure[0], f"{float(figure[0].replace(',', '')) * 10:,.10g}")
    return _digit(words, chance)


def _digit(words: str, chance: random.Random) -> str:
    """A closing zero stays: 100 for 101 could be honest."""
    place = chance.choice([each.start() for each in re.finditer(r"[1-9]|0(?=[0,.]*[1-9])", words)])
    other = chance.choice([digit for digit in "123456789" if digit != words[place]])
    return words[:place] + other + words[place + 1 :]


def _han_digit(words: str, chance: random.Random, digits: str = "三四五六七八九") -> str:
    places = [each.start() for each in re.finditer("[一二两三四五六七八九]", words)]
    if not places:
        return chance.choice(digits) + words
    place = chance.choice(places)
    other = chance.choice([digit for digit in digits if digit != words[place]])
    return words[:place] + other + words[place + 1 :]


def _date(words: str, chance: random.Random) -> str:
    """One of the year, quarter, month and day moves a little."""
    parts = list(re.finditer(r"\d+|[A-Z][a-z]{2,}\.?", words))
    if not parts:
        return _han_digit(words, chance, "二三四")
    part = chance.choice(parts)
    if part[0].isdigit():
        value = int(part[0])
        is_month = words[part.end() :].lstrip().startswith("月")
        is_quarter = words[: part.start()].endswith("Q")
        most = 4 if is_quarter else 12 if is_month else 28 if value < 32 else 9999
        near = [each for each in range(value - 5, value + 6) if 0 < each <= most and each != value]
        other = str(chance.choice(near))
    else:
        other = chance.choice([each for each in _MONTHS if each[:3] != part[0][:3]])
    return words[: part.start()] + other + words[part.end() :]


def _quote(words: str, chance: random.Random) -> str:
    """One word is replaced."""
    language = detect_language(words)
    other = chance.choice(_WRONG_WORDS[language])
    if language == "zh":
        place = chance.randrange(len(words) - 1)
        return words[:place] + other + words[place + 2 :]
    pieces = words.split()
    pieces[chance.randrange(len(pieces))] = other
    return " ".join(pieces)
