"""Splits an article into the sentences that checks look at, and finds their quotations."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from markdown_it.tree import SyntaxTreeNode

from publisher.domain.citations import CITATION_GROUP, Citation, parse_citations
from publisher.domain.posts import STORED_IMAGE, Content
from publisher.domain.text import HAN, NOT_IN_NAME, one_line, strip_controls
from publisher.render.callouts import find_callout, is_attributed
from publisher.render.charts.blocks import Chart, ChartBlock, Row, find_chart_blocks
from publisher.render.charts.values import split_unit
from publisher.render.limits import MAX_SENTENCE_CHARACTERS, check_sentence
from publisher.render.markdown import (
    check_markdown,
    is_chart,
    is_diagram,
    node_text,
    parse_blocks,
    parse_inline,
)

# A "chart" is one line of a chart. A "block" is a whole chart or diagram that cannot be drawn: it
# has no text to check, but can be mended or dropped like a sentence.
Place = Literal[
    "title", "digest", "heading", "paragraph", "item", "quotation", "row", "chart", "block"
]

_PLACES: dict[str, Place] = {"blockquote": "quotation", "heading": "heading", "list_item": "item"}
_MAX_CACHED_ARTICLES = 8
_MAX_NEARBY = 100
_MIN_REPEATED_LETTERS = 8
_CLOSERS = r"[”’」』）)\"'*_]*+"
_END = re.compile(
    rf"(?:[。！？][。！？!?]*+{_CLOSERS}|(?<=[{HAN}])[!?]++{_CLOSERS}"
    r"|(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs|No|Jr|Co))"
    r"(?<!\b(?:Mrs|Inc|Ltd|Jan|Feb|Aug|Sep|Oct|Nov|Dec|Sen|Rep|Gov|Fig|e\.g|i\.e|a\.m|p\.m))"
    r"(?<!\b(?:Corp|Sept|Prof))(?<!\bapprox)(?<!^\d)(?<!^\d\d)(?<!\.\.)"
    rf"{NOT_IN_NAME}[.!?]{_CLOSERS}(?=\s++(?:[^a-z]|[a-z][A-Z])|[\[【]\^?S\d))"
    rf"(?: ?(?i:{CITATION_GROUP.pattern}))?"
)
# A sentence does not end inside code, a link, emphasis or a quotation.
_UNBROKEN = re.compile(
    r"(?<!`)(`++).{1,2000}?(?<!`)\1(?!`)|!?\[[^\[\]]*+\](?:\([^()]*+\)|\[(?!\^?S\d)[^\[\]]*+\])"
    r"|\*\*[^*]{1,400}+\*\*|\*(?!\s)[^*]{1,400}+(?<!\s)\*|《[^《》]{1,200}+》"
    r"|“[^“”]{1,2000}+(?:”|\Z)|「[^「」]{1,2000}+」|『[^『』]{1,2000}+』"
    r"|(?<![0-9])\"[^\"]{1,2000}+\"|‘(?:[^‘’]|(?<=[A-Za-z])’(?=[a-z])){1,2000}+’",
    re.DOTALL,
)
# Backticks also serve for emphasis. `$9 billion` and `35%` are prose; `$1` and `100%` may be code.
_PROSE_FIGURE = re.compile(
    rf"(?=.*?\d ?(?:[{HAN}]|(?:thousand|[mb]illion|trillion|percent|dollars|euros|yuan)\b)"
    r"|(?:(?:about|nearly|over|US) ?)?(?:[$£€¥](?!\d(?![\d.,kKmMbB]))\d"
    r"|[1-9]\d{0,2}(?:,000|,\d{3} \w)"
    r"|(?!100%)\d[\d.]*%$|\d[\d,.]* (?!as\b|is\b)(?:[a-z]{3,}s|people|staff)$)"
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d)"
    r"(?:[^\W_]|[ ,.%$£€¥，。％]|(?<=\w)-){1,200}"
)


@dataclass(frozen=True)
class Sentence:
    """One sentence, heading or table row of an article, with its citations, links and code."""

    raw: str  # as it stands in the Markdown, so that it can be found and replaced there
    text: str  # its words, without markup, citation marks or inline code
    place: Place
    citations: tuple[Citation, ...] = ()  # its own
    nearby: tuple[Citation, ...] = ()  # those of its whole paragraph
    links: tuple[str, ...] = ()  # the targets of its links and images
    code: tuple[str, ...] = ()  # its inline code
    shown: str = ""  # as `text`, with the inline code in its place


class RawMarkdown:
    """Looks up the Markdown as it was typed, by the parser's lines and positions.

    The parser drops control characters, indents and `>` marks.
    """

    def __init__(self, markdown: str) -> None:
        self._markdown = markdown
        self.clean = strip_controls(markdown)
        dropped = {character for character in set(markdown) if not strip_controls(character)}
        self._kept: Sequence[int] = range(len(markdown))
        if dropped:
            self._kept = [index for index, each in enumerate(markdown) if each not in dropped]
        breaks = (found.end() for found in re.finditer(r"\r\n?|\n", self.clean))
        self._lines = [0, *breaks, len(self.clean)]

    def line_start(self, line: int) -> int:
        """Return the position in `clean` at which a line starts."""
        return self._lines[min(line, len(self._lines) - 1)]

    def text_between(self, start: int, end: int) -> str:
        """Return the text as typed between two positions in `clean`."""
        return self._markdown[self._kept[start] : self._kept[end - 1] + 1] if start < end else ""

    def line(self, number: int) -> str:
        """Return a line as typed, counted from 0, without the space around it."""
        return self.text_between(self.line_start(number), self.line_start(number + 1)).strip()


def enforce_size_limits(markdown: str) -> None:
    """Raise `OverLimit` if the text is past any limit on a new article."""
    check_markdown(markdown)
    if any(len(block) > MAX_SENTENCE_CHARACTERS for block in markdown.split("\n\n")):
        for sentence in _body_sentences(markdown):
            check_sentence(sentence.raw)


def split_sentences(content: Content) -> list[Sentence]:
    """Return each form of the title and digest, and the body's sentences outside code blocks."""
    fields: list[tuple[Place, str]] = [
        ("title", content.title),
        ("title", content.short_title),
        ("digest", content.digest),
        ("digest", content.short_digest),
    ]
    found = [Sentence(text, text, place, shown=text) for place, text in fields if text]
    return found + _body_sentences(content.markdown)


@lru_cache(maxsize=_MAX_CACHED_ARTICLES)
def _body_sentences(markdown: str) -> list[Sentence]:
    """Split Markdown into sentences, headings and table rows, leaving out code blocks.

    It is cached, since checking and delivering one text asks for them many times.
    """
    raw_markdown, found = RawMarkdown(markdown), []
    boxed: list[int] = []  # the indexes of the sentences in callouts
    charts = iter(find_chart_blocks(markdown))
    for node in parse_blocks(markdown):
        if is_chart(node):
            found += _chart_sentences(next(charts), raw_markdown)
        elif is_diagram(node) and node.map:
            found.append(Sentence(get_typed_block(raw_markdown, *node.map), "", "block"))
        elif node.type == "tr" and node.map:
            found.append(_build_sentence(raw_markdown.line(node.map[0]), node, "row"))
        elif node.type == "inline" and node.parent and node.parent.type not in ("td", "th"):
            sentences = _paragraph_sentences(node, raw_markdown)
            boxed += range(len(found), len(found) + len(sentences)) if find_callout(node) else ()
            found += sentences
    _link_repeats(found, boxed)
    return [each for each in found if _says_something(each) or each.place == "block"]


def _says_something(sentence: Sentence) -> bool:
    """Tell whether a sentence holds anything to check, which a stored picture alone does not."""
    has_link = not all(map(STORED_IMAGE.fullmatch, sentence.links))
    return bool(sentence.text or has_link or sentence.citations or sentence.code)


def get_typed_block(raw_markdown: RawMarkdown, start: int, end: int) -> str:
    """Return a code block's lines as typed, from its opening fence."""
    typed = raw_markdown.text_between(raw_markdown.line_start(start), raw_markdown.line_start(end))
    return re.sub(r"^[^`~]*", "", typed).rstrip()


def _chart_sentences(block: ChartBlock, raw_markdown: RawMarkdown) -> list[Sentence]:
    """Return a chart's title, source and rows as sentences, or one for a block that is wrong."""
    if not (chart := block.chart):
        return [Sentence(get_typed_block(raw_markdown, block.start, block.end), "", "block")]
    found = {row.line: build_row_sentence(block, chart, row, raw_markdown) for row in chart.rows}
    nearby = found[chart.rows[0].line].nearby
    # The title's unit is checked with each value.
    for each, text in ((chart.title, split_unit(chart.title.text)[0]), (chart.source, "")):
        if each.text:
            raw = _get_typed_line(block, each.line, raw_markdown)
            found[each.line] = Sentence(
                raw, text or each.text, "chart", each.citations, nearby, shown=each.text
            )
    return [found[line] for line in sorted(found)]


def build_row_sentence(
    block: ChartBlock, chart: Chart, row: Row, raw_markdown: RawMarkdown
) -> Sentence:
    """State a chart's row in full: its value with the unit, and, as shown, under the title."""
    colon = "：" if re.search(f"[{HAN}]", chart.title.text) else ": "
    text = row.label + colon + (row.value.spell_out() if row.value else row.text)
    shown = " · ".join(filter(None, (chart.title.text, chart.unit.text, text)))
    nearby = (*chart.shared_citations, *(each for other in chart.rows for each in other.citations))
    return Sentence(
        _get_typed_line(block, row.line, raw_markdown),
        text,
        "chart",
        row.citations or chart.shared_citations,
        tuple(dict.fromkeys(nearby))[:_MAX_NEARBY],
        shown=shown,
    )


def _get_typed_line(block: ChartBlock, line: int, raw_markdown: RawMarkdown) -> str:
    return raw_markdown.line(block.start + line).lstrip("> \t")


def _link_repeats(found: list[Sentence], boxed: list[int]) -> None:
    """Give each `boxed` sentence that repeats words of the body their citations, in place.

    Words that the body quotes are a quotation in a pull quote too, with or without their marks.
    """
    if not boxed:
        return
    inside = set(boxed)
    body = [(_letters(each.text), each) for at, each in enumerate(found) if at not in inside]
    for at in boxed[:_MAX_NEARBY]:
        repeat = found[at]
        words = _letters(repeat.text)
        said = next((each for letters, each in body if words in letters), None)
        if said and len(words) >= _MIN_REPEATED_LETTERS:
            is_quoted = said.place == "quotation" or any(
                words in _letters(quoted) for quoted in QUOTED.findall(said.text)
            )
            place = "quotation" if is_quoted and not QUOTED.search(repeat.text) else repeat.place
            nearby = repeat.nearby or said.citations or said.nearby
            found[at] = replace(repeat, nearby=nearby, place=place)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _paragraph_sentences(inline: SyntaxTreeNode, raw_markdown: RawMarkdown) -> list[Sentence]:
    """Split a paragraph or heading into sentences that know the whole paragraph's citations."""
    place, text = _enclosing_place(inline), inline.content
    spans = [(0, len(text))] if place == "heading" else list(_sentence_spans(text))
    raws = list(_raw_texts(inline, spans, raw_markdown)) if text else []
    if len(raws) == 1:
        return [_build_sentence(raws[0], inline, place)]
    found = [
        _build_sentence(raw, parse_inline(text[start:end]), place)
        for raw, (start, end) in zip(raws, spans, strict=False)
    ]
    _add_reference_links(found, inline)
    nearby = tuple(dict.fromkeys(citation for each in found for citation in each.citations))
    return [replace(each, nearby=nearby[:_MAX_NEARBY]) for each in found]


def _add_reference_links(found: list[Sentence], inline: SyntaxTreeNode) -> None:
    """Add the target of each `[text][label]` link to its sentence in `found`, in place.

    Such a link has its target only when the whole article is parsed.
    """
    seen, index = {link for each in found for link in each.links}, 0
    for node in inline.walk():
        if node.type in ("link", "image") and (target := _link_target(node)) not in seen:
            seen.add(target)
            label = f"[{node_text(node)}]"
            later = (at for at in range(index, len(found)) if label in found[at].shown)
            index = next(later, len(found) - 1)
            found[index] = replace(found[index], links=(*found[index].links, target))


def _enclosing_place(inline: SyntaxTreeNode) -> Place:
    """Return whether inline text is in a quotation, a heading, a list item or a paragraph."""
    kinds, node = [], inline.parent
    if node and node.meta.get("role") == "title" and node.next_sibling:
        return "heading"
    # A box is the article's own words, and so is a pull quote unless it says whose they are.
    is_own = (callout := find_callout(inline)) and not is_attributed(callout)
    while node:
        kinds += [] if is_own and node.type == "blockquote" else [node.type]
        node = node.parent
    return next((place for kind, place in _PLACES.items() if kind in kinds), "paragraph")


def _sentence_spans(paragraph: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each sentence in a paragraph's Markdown."""
    spans = [found.span() for found in _UNBROKEN.finditer(paragraph)]
    cuts = []
    for found in _END.finditer(paragraph):
        before = bisect_left(spans, (found.end(), 0))
        start, stop = spans[before - 1] if before else (0, 0)
        if stop <= found.end():
            cuts.append(found.end())
        elif start > found.start():  # What looked like a closing mark opens the next sentence.
            cuts.append(start)
    for start, end in zip([0, *cuts], [*cuts, len(paragraph)], strict=True):
        if (piece := paragraph[start:end]).strip():
            yield end - len(piece.lstrip()), start + len(piece.rstrip())


def _raw_texts(
    inline: SyntaxTreeNode, spans: list[tuple[int, int]], raw_markdown: RawMarkdown
) -> Iterator[str]:
    """Yield the Markdown as typed for each span of a parsed paragraph."""
    starts, shifts = [], []
    cursor = raw_markdown.line_start(inline.map[0] if inline.map else 0)
    for line in re.finditer(r"\S(?:.*\S)?", inline.content):
        cursor = raw_markdown.clean.index(line[0], cursor)
        starts.append(line.start())
        shifts.append(cursor - line.start())
        cursor += len(line[0])
    for start, end in spans:
        first, last = (shifts[bisect_right(starts, at) - 1] for at in (start, end - 1))
        yield raw_markdown.text_between(start + first, end + last)


def _build_sentence(raw: str, tree: SyntaxTreeNode, place: Place) -> Sentence:
    """Build a `Sentence` from its parsed nodes, collecting its text, links, code and citations."""
    pieces: list[tuple[str, bool]] = []  # each with whether it is code
    links: list[str] = []
    marks: list[str] = []
    for node in tree.walk():
        kind = node.type
        if kind in ("text", "text_special", "code_inline"):
            is_code = kind == "code_inline" and not _PROSE_FIGURE.fullmatch(node.content)
            pieces.append((node.content, is_code))
        elif kind == "citation":
            marks.append(node.markup)
        elif kind in ("link", "image"):
            links.append(_link_target(node))
        elif kind in ("softbreak", "hardbreak"):
            pieces.append((" ", False))
        elif kind in ("td", "th"):
            pieces.append((" | ", False))
    text = _tidy_spacing("".join(" " if is_code else piece for piece, is_code in pieces))
    shown = _tidy_spacing("".join(piece for piece, _ in pieces))
    code = tuple(piece for piece, is_code in pieces if is_code)
    citations = tuple(parse_citations(" ".join(marks)))
    return Sentence(raw, text, place, citations, citations, tuple(links), code, shown)


def _link_target(node: SyntaxTreeNode) -> str:
    return str(node.attrs.get("href") or node.attrs.get("src") or "")


def _tidy_spacing(words: str) -> str:
    """Put text on one line, without spaces before punctuation or table bars at its ends."""
    return re.sub(r" (?=[.,;:!?](?:\s|$))", "", one_line(words)).strip("| ")


# A speech of several paragraphs closes its marks only in the last.
# A straight mark after a digit is inches, as in 27" screen.
QUOTED = re.compile(
    r"“[^“”]{1,2000}+(?:”|$)|「[^「」]{1,2000}+」|『[^『』]{1,2000}+』|＂[^＂]{1,2000}+＂"
    r"|(?<![0-9])\"[^\"]{1,2000}+\""
    r"|(?<![A-Za-z0-9])‘(?:[^‘’]|(?<=[A-Za-z])’(?=[a-z])){1,2000}+’"
)
GAP = "\ufffc"  # stands where words were taken out


def strip_quotations(sentence: Sentence) -> str:
    """Return the sentence's text with each quotation replaced by `GAP`; "" for a block quote."""
    return "" if sentence.place == "quotation" else QUOTED.sub(GAP, sentence.text)


_REFERS_BACK = re.compile(
    r"^(?:\S+ ){0,5}?\W?(?:he|she|they|it|his|her|their|its|this|these|those|both"
    r"|the (?:company|firm|group|team|former|latter))\b|^\W?(?:\w+,? )?that\b"
    rf"|^[^，。]{{0,8}}?(?:(?<![其吉])他|她|它|(?<![应活])该|[其这此]|上述|前者|后者|双方|两者)"
    rf"|^[{HAN}]{{2,6}}，(?:他|她|它|该|[其这])",
    re.IGNORECASE,
)
_MAX_ANTECEDENTS = 3


def refers_back(sentence: Sentence) -> bool:
    """Tell whether a sentence opens with a word, such as "he", that an earlier one explains."""
    return sentence.place in ("paragraph", "item") and bool(_REFERS_BACK.search(sentence.shown))


def find_antecedents(sentences: Sequence[Sentence]) -> dict[str, str]:
    """Map each sentence that refers back, as typed, to the text that says whom it is about.

    A chart's line maps to all that it states, which changes with the chart's title.
    """
    found: dict[str, str] = {}
    before: list[str] = []
    for sentence in sentences:
        if sentence.place == "chart":  # Two charts may have the same row.
            stated = [*found.get(sentence.raw, "").split("\n"), sentence.shown]
            found[sentence.raw] = "\n".join(dict.fromkeys(filter(None, stated)))
        elif refers_back(sentence):
            found.setdefault(sentence.raw, " ".join(before))
            before = [*before[:1], *before[1:][2 - _MAX_ANTECEDENTS :], sentence.shown]
        elif sentence.place != "digest":
            before = [sentence.shown]
    return found
