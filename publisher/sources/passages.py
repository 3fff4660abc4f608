"""Cuts a source's text into passages to cite, and scores how well they answer a query."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from publisher.domain.text import (
    SOURCE_SENTENCE_END,
    count_words,
    fold,
    one_line,
    shorten,
    tokenize,
)

# Lengths are in Chinese characters or English words.
_MIN_LENGTH = 60
_MAX_LENGTH = 150
_MIN_TAIL_LENGTH = 20
_MIN_EVIDENCE = 8

_FENCE = re.compile(r"`{3,}(?=[^`]*$)|~{3,}")
# Where a long paragraph may be cut, best first: sentences, lines, clauses, words, anywhere.
_CUTS = (
    SOURCE_SENTENCE_END,
    re.compile(r"\n"),
    re.compile(r"[；，、：]|[;,:]\s+"),
    re.compile(r"\s+"),
    re.compile(r".{50}", re.DOTALL),
)
_LINK = re.compile(r"(?:https?://|www\.)[!-~]+")
_FILLER = re.compile(
    r"^(?:(?:article|comments) url|points|# comments):.*$"
    r"|^the post .{0,300} (?:appeared first|first appeared) on .*$"
    r"|^submitted by .{0,80}$|\[(?:link|comments)\]"
    r"|(?:continue reading|read (?:more|the (?:full|rest)))\b.{0,60}$|^\d* ?comments?$"
    r"|(?:请?点击)?(?:此处|这里)?(?:阅读|查看)(?:全文|原文|更多|详情)|继续阅读|原文链接"
    r"|#?欢迎关注.{0,60}$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class _Piece:
    """A stretch of text and its length in words."""

    text: str  # with the white space that follows it
    length: int


def split_passages(text: str) -> tuple[str, ...]:
    """Split a text into passages short enough to cite, keeping all of it, in order.

    Only a code block or a merged last line runs past the limit.
    """
    passages: list[_Piece] = []
    for block, is_code in _split_blocks(text.replace("\N{SOFT HYPHEN}", "")):
        parts = [block] if is_code else list(_split_long_text(block))
        parts[-1] += "\n\n"
        for position, part in enumerate(parts):
            piece = _Piece(part, count_words(part))
            if passages and _should_append(piece, passages[-1], starts_paragraph=position == 0):
                piece = _join_pieces(passages.pop(), piece)
            passages.append(piece)
    if len(passages) > 1 and passages[-1].length < _MIN_TAIL_LENGTH:
        passages[-2:] = [_join_pieces(*passages[-2:])]
    return tuple(passage.text.rstrip() for passage in passages)


def quote_opening(text: str) -> str:
    """Return a text's first words, to stand for a title that it lacks."""
    return shorten(one_line(text[:1000]), 80)


def is_substantial(text: str, title: str) -> bool:
    """Return whether a text has enough words to cite, besides its title, links and "Read more"."""
    rest = "\n".join(one_line(line) for line in fold(text).splitlines())
    rest = _LINK.sub(" ", _FILLER.sub(" ", rest))
    if words := re.findall(r"[^\W_]+", fold(title)):
        repeat = r"[\W_]*+".join(map(re.escape, words))
        rest = re.sub(rf"(?<![a-z0-9]){repeat}(?![a-z0-9])", " ", rest)
    return count_words(rest) >= _MIN_EVIDENCE


def _should_append(piece: _Piece, passage: _Piece, *, starts_paragraph: bool) -> bool:
    """Return whether a piece should be added to the current passage rather than start a new one."""
    if passage.length + piece.length > _MAX_LENGTH:
        return False
    return not starts_paragraph or passage.length < _MIN_LENGTH


def _join_pieces(first: _Piece, second: _Piece) -> _Piece:
    """Concatenate two pieces of text, and add up their lengths."""
    return _Piece(first.text + second.text, first.length + second.length)


def _split_blocks(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each paragraph or fenced code block, and whether it is code."""
    lines: list[str] = []
    fence = ""
    for line in text.splitlines():
        if fence:
            lines.append(line)
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                yield "\n".join(lines), True
                lines, fence = [], ""
            continue
        opening = _FENCE.match(line)
        if lines and (opening or not line.strip()):
            yield "\n".join(lines), False
            lines = []
        if line.strip():
            lines.append(line)
        fence = opening[0] if opening else ""
    if lines:  # A fence that never closes was not code, or was cut off.
        yield "\n".join(lines), False


def _split_long_text(text: str, level: int = 0) -> Iterator[str]:
    """Split text into parts within the length limit: at sentences, else at ever finer breaks."""
    if level == len(_CUTS) or count_words(text) <= _MAX_LENGTH:
        yield text
        return
    start = 0
    for end in [*(cut.end() for cut in _CUTS[level].finditer(text)), len(text)]:
        if end > start:
            yield from _split_long_text(text[start:end], level + 1)
        start = end


MAX_TERMS = 24
_FUNCTION_WORDS = re.compile(
    r"a|an|and|are|as|at|be|by|can|do|does|for|from|how|in|is|it|its|new|of|on|or|that|the|this"
    r"|to|what|when|why|will|with|.?[的了吗呢是].?|如何|怎么|什么|为何|为什|正式|最新"
)
_HAS_DIGIT = re.compile(r"\d")


def extract_query_terms(query: str, limit: int = MAX_TERMS) -> list[str]:
    """Return a query's distinct search terms, without stop words, up to `limit`."""
    content_terms = (term for term in tokenize(query) if not _FUNCTION_WORDS.fullmatch(term))
    return list(dict.fromkeys(content_terms))[:limit]


def score_relevance(query_terms: list[str], title: str, text: str) -> float:
    """Score from 0 to 1 the share of the query's terms found in the title and any one passage.

    One passage, because a long text holds most pairs of characters somewhere.
    """
    if not query_terms:
        return 0
    in_title = set(tokenize(title))
    places = [in_title, *(in_title.union(tokenize(passage)) for passage in split_passages(text))]
    everywhere = set().union(*places)
    if any(_HAS_DIGIT.search(term) and term not in everywhere for term in query_terms):
        return 0  # Another version, model or year is another subject.
    # A whole word says more than a pair of characters, half of which straddle two words.
    weights = {term: 2 if term.isascii() else 1 for term in query_terms}
    found = max(sum(weights[term] for term in query_terms if term in place) for place in places)
    return found / sum(weights.values())
