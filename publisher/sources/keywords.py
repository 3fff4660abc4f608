"""Finds an editor's words (interests, include and exclude) in an item."""

import re
from functools import lru_cache

from publisher.domain.text import HAN, fold

# Scripts written with no spaces have no word edges to respect.
_UNSPACED = f"{HAN}\u3040-\u30ff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_PIECE = re.compile(rf"{_LETTER}+|\d+|[^\s-]")


def mentions(folded_text: str, phrase: str) -> bool:
    """Return whether case-folded text contains the phrase as whole words.

    The last word may be singular or plural, and spaces and hyphens between words are optional.
    """
    clue, pattern = _compile_phrase(phrase)
    return clue in folded_text and pattern.search(folded_text) is not None


@lru_cache(maxsize=1024)
def _compile_phrase(phrase: str) -> tuple[str, re.Pattern[str]]:
    """Return a substring that every match of the phrase holds, and the phrase's full pattern.

    The substring is far quicker to rule out.
    """
    pieces = _PIECE.findall(fold(phrase))
    if not pieces:
        return "", re.compile("(?!)")
    start = f"(?<!{_LETTER})" if re.match(_LETTER, pieces[0]) else ""
    start = r"(?<!\d)" if pieces[0].isdigit() else start
    end = r"(?!\d)" if pieces[-1].isdigit() else ""
    if re.match(_LETTER, pieces[-1]):
        pieces[-1], endings = _stem_and_endings(pieces[-1])
        end = rf"{endings}(?!{_LETTER}|\+\+)"
    return pieces[0], re.compile(start + r"[\s-]*".join(map(re.escape, pieces)) + end)


def _stem_and_endings(word: str) -> tuple[str, str]:
    """Split an English word into a stem and a pattern for its singular and plural endings."""
    if match := re.fullmatch(r"(.{2,}[^aeiou])(?:y|ies)", word):
        return match[1], "(?:y|ies?)"
    if word.endswith(("ss", "x", "ch", "sh")):
        return word, "(?:es)?"
    # Short words keep their s: "iOS" and "news" are not plurals.
    if word.endswith("s") and (len(word) > 4 or not re.search("[aeiou]", word[1:])):
        return (word[:-1], "s?") if len(word) > 3 else (word, "")
    return word, "s?" if len(word) > 2 else ""
