"""Compares wording, whatever its punctuation, spacing and case."""

import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from itertools import accumulate

from publisher.domain.text import HAN, fold

# A Chinese character, a number or a run of letters. The decimal point is no punctuation.
WORD = re.compile(rf"[{HAN}]|\d+(?:[.．]\d+)*|[^\W\d_{HAN}]+(?:['’][a-z]{{1,2}}\b)?")
_MAX_PLACES = 500
_ACCENT = re.compile("[\u0300-\u036f]")


def words_of(text: str) -> list[str]:
    """Split text into normalized words, numbers and single Chinese characters."""
    return re.findall(rf"[{HAN}]|\d+(?:\.\d+)*|[^\W\d_{HAN}]+", plain(text))


def plain(text: str) -> str:
    """Return the text in lower case, without accents or full-width forms."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", fold(text)))


class SearchableText:
    """A text in which to look for phrases, ignoring punctuation, spacing and case."""

    def __init__(self, text: str) -> None:
        words = words_of(text)
        self._letters = "".join(words)
        self._words = words
        self._edges = {0, *accumulate(map(len, words))}

    def __contains__(self, text: str) -> bool:
        return self.end_of(text) is not None

    def has_around_a_gap(self, before: list[str], after: list[str], widest: int) -> bool:
        """Return whether two runs of words occur with at most `widest` others between them."""
        return any(self._has_run([*before, *[None] * gap, *after]) for gap in range(widest + 1))

    def _has_run(self, run: list[str | None]) -> bool:
        """Return whether these words occur in a row, with None standing for any word."""
        words = [(offset, word) for offset, word in enumerate(run) if word]
        shift, rarest = min(words, key=lambda each: len(self._positions_by_word.get(each[1], ())))
        return any(
            all(self._words[at - shift + offset] == word for offset, word in words)
            for at in self._positions_by_word.get(rarest, [])[:_MAX_PLACES]
            if 0 <= at - shift <= len(self._words) - len(run)
        )

    @cached_property
    def _positions_by_word(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for at, word in enumerate(self._words):
            places[word].append(at)
        return places

    def end_of(self, text: str, start: int = 0, *, cut: bool = False) -> int | None:
        """Find a phrase from `start` on, and return the position after it, or None.

        Whole words only: "possible" is not in "impossible". With `cut`, the last may be part.
        """
        letters = "".join(words_of(text))
        while (start := self._letters.find(letters, start)) >= 0:
            end = start + len(letters)
            if not letters or (start in self._edges and (cut or end in self._edges)):
                return end
            start += 1
        return None
