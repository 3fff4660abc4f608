"""Finds quoted words in a text, whatever their case, spacing and punctuation, and says where."""

import re
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from publisher.domain.stories import Landmark
from publisher.domain.text import HAN, fold, one_line, shorten
from publisher.i18n import join, msg
from publisher.sources.documents.outline import Line, label_cells, list_lines

# A figure is one token with its sign and decimals, so that "30" is not found in "300" or "30.5".
_TOKEN = re.compile(rf"(?:(?<![\w-])[-−])?\d+(?:[.,:]\d+)*|[{HAN}]|[^\W\d_{HAN}]+|[%％$€£¥￥]")
_MAX_ROW_LENGTH = 600
_MAX_HEADING_LENGTH = 80
_LONG_TEXT = 10_000  # characters, past which a reader needs some hint of where to look


@dataclass(frozen=True)
class Quotation:
    """Words as a file has them, and where they stand in it."""

    words: str
    place: str  # empty in a short text with no headings


def _build_key(text: str) -> str:
    """Return a text's tokens, folded, with exactly one space on either side of each."""
    return f" {' '.join(fold(each).replace(' ', '') for each in _TOKEN.findall(text))} "


class QuotedText:
    """A text in which to look for quotations."""

    def __init__(self, text: str, landmarks: Sequence[Landmark] = ()) -> None:
        self._text, self._landmarks = text, landmarks

    def __contains__(self, quote: str) -> bool:
        return bool((key := _build_key(quote)).strip()) and key in self._key

    def find(self, quote: str) -> Quotation | None:
        """Return the text's own form of a quote, or None. A row comes whole, with its header."""
        if quote not in self:
            return None
        key = _build_key(quote)
        first = self._key.count(" ", 0, self._key.index(key))
        spans = self._spans[first : first + key.count(" ") - 1] or self._spans[-1:]
        start, end = spans[0][0], spans[-1][1]
        words = self._text[start:end]
        if words.count("(") + words.count("（") > words.count(")") + words.count("）"):
            words += self._text[end : end + 1]
        line = self._lines[bisect(self._lines, start, key=lambda each: each.start) - 1]
        if line.header and "\n" not in words and len(row := label_cells(line)) <= _MAX_ROW_LENGTH:
            words = row
        return Quotation(one_line(words.replace("**", "")), self._describe_place(start, line))

    @cached_property
    def _key(self) -> str:
        return _build_key(self._text)

    @cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [each.span() for each in _TOKEN.finditer(self._text)]

    @cached_property
    def _lines(self) -> list[Line]:
        return list(list_lines(self._text))

    def _describe_place(self, start: int, line: Line) -> str:
        """Name the heading or sheet, and the page or row; failing those, how far in it is."""
        heading = shorten(line.heading.strip("#* "), _MAX_HEADING_LENGTH)
        names = [msg("under “{heading}”", heading=heading)] if heading else []
        if index := bisect(self._landmarks, start, key=lambda each: each.start):
            mark = self._landmarks[index - 1]
            if mark.unit == "page":
                names.append(msg("page {number}", number=mark.number))
            else:
                row = mark.number + self._text.count("\n", mark.start, start)
                names = [msg("sheet “{name}”", name=heading)] if heading else []
                names.append(msg("row {number}", number=row))
        elif len(self._text) > _LONG_TEXT:
            share = max(100 * start // len(self._text), 1)
            names.append(msg("about {share}% of the way through", share=share))
        return join(", ", names)
