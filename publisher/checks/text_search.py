"""Finds phrases and web addresses in text, however they are punctuated, spaced or cased."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from urllib.parse import urlsplit

from publisher.domain.text import HAN, fold
from publisher.domain.urls import path_and_query

# A Chinese character, a number or a run of letters. The decimal point is no punctuation.
WORD = re.compile(rf"[{HAN}]|\d+(?:[.．]\d+)*|[^\W\d_{HAN}]+(?:['’][a-z]{{1,2}}\b)?")
_MAX_PLACES = 500
_ACCENT = re.compile("[\u0300-\u036f]")


def split_words(text: str) -> list[str]:
    """Split text into normalized words, numbers and single Chinese characters."""
    return re.findall(rf"[{HAN}]|\d+(?:\.\d+)*|[^\W\d_{HAN}]+", normalize_text(text))


def normalize_text(text: str) -> str:
    """Return the text in lower case, without accents or full-width forms."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", fold(text)))


class SearchableText:
    """A text in which to look for phrases, ignoring punctuation, spacing and case."""

    def __init__(self, text: str) -> None:
        words = split_words(text)
        self._letters = "".join(words)
        self._words = words
        self._edges = {0, *accumulate(map(len, words))}

    def __contains__(self, text: str) -> bool:
        return self.find_end(text) is not None

    def contains_with_gap(self, before: list[str], after: list[str], widest: int) -> bool:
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

    def find_end(self, text: str, start: int = 0, *, cut: bool = False) -> int | None:
        """Find a phrase from `start` on, and return the position after it, or None.

        Whole words only: "possible" is not in "impossible". With `cut`, the last may be part.
        """
        letters = "".join(split_words(text))
        while (start := self._letters.find(letters, start)) >= 0:
            end = start + len(letters)
            if not letters or (start in self._edges and (cut or end in self._edges)):
                return end
            start += 1
        return None


_URL_TAIL = r"[^\s<>\"`“”‘’…，。；：！？、（）【】《》「」|\\]*+"
URL_PATTERN = re.compile(
    rf"(?:https?://|(?<![A-Za-z0-9.@/-])www\.)[\w\[]{_URL_TAIL}", re.IGNORECASE
)
# A source may also name a page as `github.com/a/b`.
_WITHOUT_SCHEME = re.compile(
    rf"(?<![A-Za-z0-9.@/-])(?:[A-Za-z0-9-]{{1,63}}+\.){{1,6}}[a-z]{{2,12}}(?:/{_URL_TAIL})?"
)
# Chinese prose follows an address with no space, but a path may be Chinese too.
_PROSE = re.compile(r"(?<=[A-Za-z0-9])[^\x00-\x7f]|\]\(")


def find_urls(text: str) -> Iterator[str]:
    """Yield each web address in the text, without the punctuation or prose that follows it."""
    position = 0
    while found := URL_PATTERN.search(text, position):
        address = _PROSE.split(found[0], maxsplit=1)[0]
        position = found.start() + len(address)
        yield _strip_trailing_punctuation(address)


def find_page_keys(text: str) -> set[str]:
    """Return the `page_key` of every possible reading of each web address in a source's text."""
    whole = [*URL_PATTERN.findall(text), *_WITHOUT_SCHEME.findall(text)]
    short = [re.split(r"[^!-~]", each, maxsplit=1)[0] for each in whole]
    return {
        page_key(_strip_trailing_punctuation(each)) for each in (*whole, *short, *find_urls(text))
    }


def page_key(address: str) -> str:
    """Normalize an address to a key that ignores scheme, `www.`, escapes, tracking and anchor."""
    if address.lower().startswith("mailto:"):
        return address.lower()
    try:
        parts = urlsplit(address if re.match(r"(?i)https?://", address) else f"//{address}")
    except ValueError:
        return address
    host = re.sub(r"^www\.|:(?:80|443)$", "", parts.netloc.lower())
    if not host.isascii():
        labels = host.split(".")
        host = ".".join(
            x if x.isascii() else f"xn--{x.encode('punycode').decode()}" for x in labels
        )
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    return f"{host}{path_and_query(host, parts)}{route}"


def _strip_trailing_punctuation(address: str) -> str:
    """Remove a sentence's punctuation and unmatched closing brackets from an address's end."""
    spare = {")": address.count(")") - address.count("("), "]": address.count("]")}
    spare["]"] -= address.count("[")
    end = len(address)
    while end and ((last := address[end - 1]) in ".,;:!?'*" or spare.get(last, 0) > 0):
        spare[last] = spare.get(last, 0) - 1
        end -= 1
    return address[:end]
