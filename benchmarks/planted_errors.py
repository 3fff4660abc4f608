"""Reads the paraphrases and plants errors in them. It shares no code with the checks."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from publisher.domain.text import Language, detect_language

PARAPHRASES = Path(__file__).parent / "data" / "paraphrases.txt"
KINDS = {"n": "number", "d": "date", "v": "version", "q": "quote"}
ERRORS_PER_PLACE = 3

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
    """A faithful sentence about a recorded page, with the places where an error can go marked."""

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
        """Its language, or "cross" if its page is in the other one."""
        return self.language if self.page.startswith(self.language) else "cross"

    @property
    def kinds(self) -> set[str]:
        return {KINDS[kind] for kind, _ in _PLACE.findall(self.marked)}

    def plant_errors(self, seed: int) -> Iterator[tuple[str, str]]:
        """Yield wrong versions of the sentence, each with its kind of error."""
        chance = random.Random(f"{seed} {self.marked}")
        for place in _PLACE.finditer(self.marked):
            change = {
                "n": _change_number,
                "d": _change_date,
                "v": _change_digit,
                "q": _change_quote,
            }[place[1]]
            wrong = {change(place[2], chance) for _ in range(ERRORS_PER_PLACE)} - {place[2]}
            for words in sorted(wrong):
                marked = self.marked[: place.start()] + words + self.marked[place.end() :]
                yield KINDS[place[1]], _PLACE.sub(r"\2", marked)


def read_paraphrases() -> list[Paraphrase]:
    """Read the paraphrases from the data file."""
    found, page, half = [], "", ""
    for line in PARAPHRASES.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            page, half = line.strip("[]").split()
        elif line[:1].isdigit():
            passage, marked = line.split(" ", 1)
            found.append(Paraphrase(page, half, int(passage), marked))
    return found


def _change_number(words: str, chance: random.Random) -> str:
    """Change a digit or a number word, or multiply the figure by ten."""
    if not (figure := re.search(r"\d[\d,.]*", words)):
        if words.isascii():
            other = chance.choice([each for each in _NUMBER_WORDS if each != words.lower()])
            return other.title() if words.istitle() else other
        return _change_han_digit(words, chance)
    if chance.random() < 0.25:
        return words.replace(figure[0], f"{float(figure[0].replace(',', '')) * 10:,.10g}")
    return _change_digit(words, chance)


def _change_digit(words: str, chance: random.Random) -> str:
    """Change one digit. A closing zero stays, since 100 for 101 could be honest."""
    place = chance.choice([each.start() for each in re.finditer(r"[1-9]|0(?=[0,.]*[1-9])", words)])
    other = chance.choice([digit for digit in "123456789" if digit != words[place]])
    return words[:place] + other + words[place + 1 :]


def _change_han_digit(words: str, chance: random.Random, digits: str = "三四五六七八九") -> str:
    places = [each.start() for each in re.finditer("[一二两三四五六七八九]", words)]
    if not places:
        return chance.choice(digits) + words
    place = chance.choice(places)
    other = chance.choice([digit for digit in digits if digit != words[place]])
    return words[:place] + other + words[place + 1 :]


def _change_date(words: str, chance: random.Random) -> str:
    """Move one of the year, quarter, month and day a little."""
    parts = list(re.finditer(r"\d+|[A-Z][a-z]{2,}\.?", words))
    if not parts:
        return _change_han_digit(words, chance, "二三四")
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


def _change_quote(words: str, chance: random.Random) -> str:
    """Replace one word of a quotation."""
    language = detect_language(words)
    other = chance.choice(_WRONG_WORDS[language])
    if language == "zh":
        place = chance.randrange(len(words) - 1)
        return words[:place] + other + words[place + 2 :]
    pieces = words.split()
    pieces[chance.randrange(len(pieces))] = other
    return " ".join(pieces)
