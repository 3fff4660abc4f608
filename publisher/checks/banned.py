"""Flags words that the workflow does not allow."""

import re
from collections.abc import Iterator

from publisher.checks.contract import CheckInput
from publisher.domain.flags import Flag
from publisher.domain.text import HAN, fold

_LETTER = rf"[^\W_{HAN}]"
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060]")


def banned_words(subject: CheckInput) -> Iterator[Flag]:
    """Flag each sentence that contains one of the workflow's banned words."""
    words = {_normalize(word): word.strip() for word in subject.banned_words}
    patterns = {word: _word_pattern(folded) for folded, word in words.items() if folded}
    for sentence in subject.sentences if patterns else ():
        text = _normalize(" ".join((sentence.text, *sentence.code)))
        for word, pattern in patterns.items():
            if pattern.search(text):
                yield Flag("banned", sentence.raw, f"“{word}” is a banned word.", word)


def _normalize(text: str) -> str:
    """Fold case and width, and drop invisible characters, so that words can be compared."""
    return fold(_INVISIBLE.sub("", text)).replace("’", "'").strip()


def _word_pattern(word: str) -> re.Pattern[str]:
    """Compile a pattern that matches a banned word or phrase as whole words.

    Chinese has no word boundaries, and may or may not put a space beside a Latin word.
    """
    pieces = re.findall(rf"{_LETTER}+|\S", word)
    before = f"(?<!{_LETTER})" if re.match(_LETTER, word[0]) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, word[-1]) else ""
    return re.compile(before + r"\s?".join(map(re.escape, pieces)) + after)
