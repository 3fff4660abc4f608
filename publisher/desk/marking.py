"""Marks differences: between a sentence and its source, and between two revisions."""

import re
from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup, escape

from publisher.checks.sentences import QUOTED
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.diff import ONCE_AN_ARTICLE, Matcher
from publisher.domain.flags import Flag
from publisher.domain.text import HAN, fold, one_line
from publisher.render.markdown import node_text, parse_inline

Span = tuple[int, int]

_TOKEN = re.compile(rf"[{HAN}]|\d+(?:[.,]\d+)*|[^\W\d{HAN}]+|\s+|.", re.DOTALL)
_QUOTED = re.compile("“([^“”]+)”")
_MAX_TOKENS_COMPARED = 3000
_MIN_LIKENESS, _NEARLY_THE_SAME = 0.4, 0.7
_SENTENCE_END = re.compile(r"[。！？]+[”」]?\s*|[.!?][\"”]?\s+(?=[\"“A-Z])")


def readable(sentence: str) -> str:
    """Return a sentence as plain text, without Markdown's marks and citations."""
    words = one_line(node_text(parse_inline(CITATION_GROUP.sub("", sentence))))
    return re.sub(r" (?=[.,;:!?](?: |$))", "", words).strip("| ") or one_line(sentence)


def marked_sentence(flags: Sequence[Flag]) -> Markup:
    """Return a flagged sentence as HTML, with the doubted words highlighted.

    Failing those, the words that its source passage lacks are highlighted.
    """
    sentence = readable(flags[0].sentence)
    spans = [span for flag in flags for span in _find_spans(flag.doubted, sentence)]
    unsupported = (flag.passage for flag in flags if flag.kind == "unsupported" and flag.passage)
    if not spans and (passage := next(unsupported, None)):
        spans = [ours for ours, _ in _differing_spans(sentence, passage)]
    return _highlight(sentence, spans)


def marked_passage(flags: Sequence[Flag]) -> Markup:
    """Return the relevant sentences of the flags' source passage as HTML.

    What it says in place of the doubted words is highlighted.
    """
    passage, sentence = flags[0].passage or "", readable(flags[0].sentence)
    spans: list[Span] = []
    for flag in flags:
        named = [words for words in _QUOTED.findall(flag.reason) if words != flag.doubted]
        found = [span for words in named for span in _find_spans(words, passage)]
        found = found or (_find_spans(flag.doubted, passage) if flag.kind == "copied" else [])
        if flag.kind == "quote" and not found:
            found = _closest_quotation(flag.doubted, passage)
        spans += found or _counterparts(sentence, _find_spans(flag.doubted, sentence), passage)
    ends = [found.end() for found in _SENTENCE_END.finditer(passage)]
    start = max((at for at in ends if spans and at <= min(spans)[0]), default=0)
    end = min((at for at in ends if spans and at >= max(spans)[1]), default=len(passage))
    shown = _highlight(passage[start:end], [(a - start, b - start) for a, b in spans])
    return Markup("…" * (start > 0)) + shown + "…" * (end < len(passage))


def changes(before: str, after: str) -> Iterator[Markup | None]:
    """Yield an HTML diff of each changed run of paragraphs, and None for each unchanged run."""
    old, new = (list(filter(str.strip, text.splitlines())) for text in (before, after))
    for kind, a, b, c, d in Matcher(old, new, spare=ONCE_AN_ARTICLE).get_opcodes():
        yield None if kind == "equal" else _word_diff_html("\n".join(old[a:b]), "\n".join(new[c:d]))


def _word_diff_html(before: str, after: str) -> Markup:
    """Return a word-by-word diff of two texts as HTML, with `<del>` and `<ins>`."""
    pieces = []
    for kind, (a, b), (c, d) in _align(before, after):
        if kind == "equal":
            pieces.append(escape(after[c:d]))
        else:
            pieces += [Markup("<del>{}</del>").format(before[a:b])] * (a < b)
            pieces += [Markup("<ins>{}</ins>").format(after[c:d])] * (c < d)
    return Markup().join(pieces)


def _align(one: str, other: str) -> list[tuple[str, Span, Span]]:
    """Diff two texts by token, and return each piece's kind and its character span in both."""
    first, second = (_TOKEN.findall(text) for text in (one, other))
    if len(first) + len(second) > _MAX_TOKENS_COMPARED:
        return [("replace", (0, len(one)), (0, len(other)))]
    ours, theirs = _token_offsets(first), _token_offsets(second)
    matcher = Matcher(first, second, str.isspace, autojunk=False)
    return [
        (kind, (ours[a], ours[b]), (theirs[c], theirs[d]))
        for kind, a, b, c, d in matcher.get_opcodes()
    ]


def _token_offsets(tokens: Sequence[str]) -> list[int]:
    """Return the character offset at which each token starts, and then the total length."""
    starts = [0]
    for token in tokens:
        starts.append(starts[-1] + len(token))
    return starts


def _differing_spans(sentence: str, passage: str) -> list[tuple[Span, Span]]:
    """Return the pairs of spans in which a sentence and its source passage differ.

    There are none where the two are too unlike for a word-by-word comparison to say anything.
    """
    aligned = _align(sentence, passage)
    shared = sum(b - a for kind, (a, b), _ in aligned if kind == "equal")
    if shared < _MIN_LIKENESS * len(sentence):
        return []
    differing = ((ours, theirs) for kind, ours, theirs in aligned if kind != "equal")
    return [pair for pair in differing if re.search(r"\w", sentence[slice(*pair[0])])]


def _closest_quotation(quote: str, passage: str) -> list[Span]:
    """Return the span of the passage's quotation that is most like ours.

    There is none if ours is so near it that single words can be marked instead.
    """

    def likeness(said: re.Match[str]) -> float:
        """Return how similar a quotation in the passage is to ours, from 0 to 1."""
        return Matcher(_TOKEN.findall(quote), _TOKEN.findall(said[0])).ratio()

    likest = max(QUOTED.finditer(passage), key=likeness, default=None)
    return [likest.span()] if likest and likeness(likest) < _NEARLY_THE_SAME else []


def _counterparts(sentence: str, doubted: Sequence[Span], passage: str) -> list[Span]:
    """Return the spans of the passage that stand in place of the sentence's doubted words."""
    return [
        theirs
        for (start, end), theirs in _differing_spans(sentence, passage)
        if not doubted or any(start < b and a < end for a, b in doubted)
        if 0 < theirs[1] - theirs[0] <= 3 * (end - start) + 10
    ]


def _find_spans(words: str, text: str) -> list[Span]:
    """Return the spans where `words` occur in a text, but not inside a longer number or word."""
    if not (words := words.strip()):
        return []
    before = r"(?<![A-Za-z0-9])(?<![0-9][.,])" * (words[0].isascii() and words[0].isalnum())
    after = r"(?![0-9]|[.,][0-9])" * words[-1].isdigit()
    same_length = len(fold(text)) == len(text)
    words, text = (fold(words), fold(text)) if same_length else (words, text)
    return [found.span() for found in re.finditer(before + re.escape(words) + after, text)]


def _merge_spans(spans: Iterable[Span]) -> list[Span]:
    """Merge sorted spans that overlap or are at most two characters apart.

    A character or two in common is chance, and would only break a mark into pieces.
    """
    joined: list[Span] = []
    for start, end in spans:
        if joined and start <= joined[-1][1] + 2:
            first, last = joined.pop()
            start, end = first, max(last, end)
        joined.append((start, end))
    return joined


def _highlight(text: str, spans: Iterable[Span]) -> Markup:
    """Escape a text as HTML, with these spans wrapped in `<mark>`."""
    pieces, done = [], 0
    for start, end in _merge_spans(sorted(spans)):
        pieces += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*pieces, escape(text[done:])])
