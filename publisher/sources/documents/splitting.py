"""Splits a long text into parts, at places that an edit elsewhere does not move.

Filling each part to the limit would move every later cut whenever a word was added. So each place
has a rank that comes from its own words, and a stretch that is too long is cut at its best one.
"""

import re
from bisect import bisect, insort
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from zlib import crc32

from publisher.domain.text import SOURCE_SENTENCE_END, count_words
from publisher.sources.documents.outline import Line, list_lines

_MAX_CHARACTERS_PER_WORD = 20  # on average, in anything meant to be read
_RANKED_BY = 80  # characters
# What is cut at after the six levels of heading, best first.
_PARAGRAPH, _LINE, _SENTENCE, _WORD, _UNDER_A_TITLE = range(7, 12)


@dataclass(frozen=True)
class _Place:
    """Where a part could start."""

    start: int
    kind: int
    line: Line


def measure(text: str) -> int:
    """Count a text's words, or more if it has long runs with no spaces."""
    return max(count_words(text), -(-len(text) // _MAX_CHARACTERS_PER_WORD))


def split_text(text: str, limit: int) -> list[str]:
    """Split a text into parts of at most `limit` words, keeping all of it, in order.

    Besides those, a part repeats the heading and the table's header that it starts under.
    """
    if measure(text) <= limit or not (places := list(_list_places(text, limit // 4))):
        return [text]
    starts = [*(each.start for each in places), len(text)]
    sizes = [0, *accumulate(measure(text[a:b]) for a, b in pairwise(starts))]

    def rank(index: int) -> tuple[int, int]:
        start = starts[index]
        return places[index].kind, crc32(text[start : start + _RANKED_BY].split("\n")[0].encode())

    cuts = [0, len(places)]
    for index in sorted(range(1, len(places)), key=rank):
        after = bisect(cuts, index)
        left, right = sizes[index] - sizes[cuts[after - 1]], sizes[cuts[after]] - sizes[index]
        if left + right > limit and min(left, right) >= limit // 4:
            insort(cuts, index)
    return [
        _repeat_context(places[a], limit) + text[starts[a] : starts[b]].rstrip()
        for a, b in pairwise(cuts)
    ]


def _list_places(text: str, longest: int) -> Iterator[_Place]:
    """Yield the start of each line and, within a line of over `longest` words, more places."""
    above: Line | None = None
    for line in list_lines(text):
        is_paragraph = text[max(line.start - 2, 0) : line.start] == "\n\n"
        is_under_a_title = above and (above.level or (line.header and not above.header))
        kind = line.level or (_PARAGRAPH if is_paragraph and not line.header else _LINE)
        yield _Place(line.start, _UNDER_A_TITLE if is_under_a_title else kind, line)
        above = line
        if measure(line.text) <= longest:
            continue
        start = text.index(line.text, line.start)
        ends = {each.end() for each in SOURCE_SENTENCE_END.finditer(line.text)}
        for a, b in pairwise(sorted({0, *ends, len(line.text)})):
            if a:
                yield _Place(start + a, _SENTENCE, line)
            if measure(sentence := line.text[a:b]) > longest:
                pieces = re.finditer(r".{1,50}[\s，；、]|.{1,50}", sentence)
                yield from (_Place(start + a + p.start(), _WORD, line) for p in pieces if p.start())


def _repeat_context(place: _Place, limit: int) -> str:
    """Return the heading, caption and header that a part which starts here would lack."""
    line = place.line
    titles = () if line.level else (line.heading, line.caption)
    above = "".join(f"{each}\n\n" for each in titles if each) + (line.header and f"{line.header}\n")
    return above if measure(above) <= limit else ""
