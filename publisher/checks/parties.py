"""Finds the people, companies and places that a text names, so that two texts can be compared."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Literal

from publisher.checks.contract import CheckInput
from publisher.checks.name_words import CHINESE_BRAND_NAMES, PLACES
from publisher.checks.names import COMMON_WORDS, find_chinese_names
from publisher.domain.text import HAN

_MAX_PARTIES = 12  # in one sentence
_CAPITALISED = r"[A-Z][A-Za-zÀ-ÖØ-öø-ž\d]++"
_RUN = re.compile(rf"(?<![A-Za-z\d]){_CAPITALISED}(?:[ -](?:[A-Z]\. )?{_CAPITALISED})*+")
_INSIDE_SENTENCE = re.compile(rf"(?:(?<=[a-z,] )|(?<=[{HAN}，、])|(?<=[{HAN}] ))[A-Z]")
_PLACES = {name: names.split("/")[0] for names in PLACES.split() for name in names.split("/")}
_LONGEST_FIRST = sorted(_PLACES, key=len, reverse=True)
_PLACE = re.compile(
    rf"\b(?P<stem>{'|'.join(filter(str.isascii, _LONGEST_FIRST))})[a-z]{{0,4}}\b"
    rf"|{'|'.join(filterfalse(str.isascii, _LONGEST_FIRST))}",
    re.ASCII,
)
_BRANDS = {chinese: english for english, chinese in CHINESE_BRAND_NAMES.items()}
_BRAND = re.compile("|".join(_BRANDS))
_HAN_CHARACTER = re.compile(f"[{HAN}]")


@dataclass(frozen=True)
class Party:
    """A name where it stands in a text."""

    name: str
    words: tuple[str, ...]  # the same in either language, where both spellings are known
    kind: Literal["latin", "person", "place"]  # "person" is for names in Chinese characters
    start: int
    end: int

    def is_among(self, others: "list[Party]") -> bool:
        """Tell whether any of the others is this one, by its whole name or a part."""
        words = set(self.words)
        return any(
            words <= set(each.words) or words >= set(each.words) or self.words[-1] == each.words[-1]
            for each in others
        )


class Parties:
    """Finds names in any text, helped by how an article's sources write them."""

    def __init__(self, article: CheckInput) -> None:
        self._text = "\n".join(article.supporting_texts)
        self._found: dict[str, list[Party]] = {}

    def find(self, text: str) -> list[Party]:
        """List the names in one sentence, in order."""
        if text not in self._found:
            found = [*self._find_latin(text), *self._find_people(text), *_find_listed(text)]
            self._found[text] = sorted(found, key=lambda each: each.start)[:_MAX_PARTIES]
        return self._found[text]

    def is_in_sources(self, party: Party) -> bool:
        """Tell whether a place or well-known company is anywhere in the sources."""
        return party.words[0] in self._listed or party.words[0] in self._capitalised

    def _find_latin(self, text: str) -> list[Party]:
        found = []
        for run in _RUN.finditer(text):
            words = [each.lower() for each in re.findall(_CAPITALISED, run[0])]
            if words[0] not in self._proper and words[0] in self._lower_case:
                words = words[1:]  # It only opens the sentence.
            words = [each for each in words if each not in COMMON_WORDS]
            if self._proper.intersection(words) and not _PLACE.fullmatch(run[0]):
                found.append(Party(run[0], tuple(words), "latin", *run.span()))
        return found

    def _find_people(self, text: str) -> list[Party]:
        spans = {start: name for name, start, _ in find_chinese_names(text)}
        for character in _HAN_CHARACTER.finditer(text) if self._people else ():
            at = character.start()
            for name in (text[at : at + size] for size in (2, 3, 4)):
                if name in self._people:
                    spans[at] = name
        return [Party(name, (name,), "person", at, at + len(name)) for at, name in spans.items()]

    @cached_property
    def _people(self) -> set[str]:
        return {name for name, _, _ in find_chinese_names(self._text)}

    @cached_property
    def _listed(self) -> set[str]:
        return {each.words[0] for each in _find_listed(self._text)}

    @cached_property
    def _lower_case(self) -> set[str]:
        return set(re.findall(r"(?<![A-Za-z./@])[a-z]++(?!\.[a-z])", self._text))

    @cached_property
    def _capitalised(self) -> set[str]:
        return {each.lower() for each in re.findall(_CAPITALISED, self._text)}

    @cached_property
    def _proper(self) -> set[str]:
        """The words that the sources capitalise even inside a sentence."""
        runs = (
            run[0] if _INSIDE_SENTENCE.match(self._text, run.start()) else run[0].partition(" ")[2]
            for run in _RUN.finditer(self._text)
        )
        words = {word.lower() for run in runs for word in re.findall(_CAPITALISED, run)}
        return (words | CHINESE_BRAND_NAMES.keys()) - COMMON_WORDS


def _find_listed(text: str) -> list[Party]:
    """List the places in a text, and the well-known companies that it names in Chinese."""
    places = [
        Party(found[0], (_PLACES[found["stem"] or found[0]],), "place", *found.span())
        for found in _PLACE.finditer(text)
    ]
    brands = [Party(x[0], (_BRANDS[x[0]],), "latin", *x.span()) for x in _BRAND.finditer(text)]
    return places + brands
