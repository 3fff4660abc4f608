"""Cuts an article into the sentences that checks look at."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from markdown_it.tree import SyntaxTreeNode

from publisher.domain.citations import CITATION_GROUP, Citation, citations_in
from publisher.domain.posts import Content
from publisher.domain.text import one_line
from publisher.render.markdown import parse, parse_inline

Place = Literal["title", "digest", "heading", "paragraph", "item", "quotation", "row"]

_PLACES: dict[str, Place] = {"heading": "heading", "blockquote": "quotation", "list_item": "item"}
_CLOSERS = r"[”’」』）)\"'*_]*+"
_END = re.compile(
    rf"(?:[。！？]++{_CLOSERS}"
    r"|(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|vs|No|Jr|Co))"
    r"(?<!\b(?:Mrs|Inc|Ltd|Jan|Feb|Aug|Sep|Oct|Nov|Dec|e\.g|i\.e|a\.m|p\.m))(?<!\b(?:Corp|Sept))"
    rf"[.!?]{_CLOSERS}(?=\s++[^a-z]|[\[【]\^?S\d))"
    rf"(?: ?(?i:{CITATION_GROUP.pattern}))?"
)
# A sentence does not end inside code, a link, emphasis or a quotation.
_UNBROKEN = re.compile(
    r"(`++).+?\1|!?\[[^\[\]]*+\]\([^()]*+\)|\*\*[^*]{1,400}+\*\*"
    r"|“[^“”]{1,2000}+”|「[^「」]{1,2000}+」|\"[^\"]{1,2000}+\"|《[^《》]{1,200}+》",
    re.DOTALL,
)


@dataclass(frozen=True)
class Sentence:
    raw: str  # as it stands in the Markdown, so that it can be found and replaced there
    text: str  # its words, without markup, citation marks or inline code
    place: Place
    citations: tuple[Citation, ...] = ()  # its own
    nearby: tuple[Citation, ...] = ()  # those of its whole paragraph
    links: tuple[str, ...] = ()  # the targets of its links and images
    code: tuple[str, ...] = ()  # its inline code


def sentences_of(content: Content) -> list[Sentence]:
    """The title, the digest, and the body outside its code blocks."""
    fields: dict[Place, str] = {"title": content.title, "digest": content.digest}
    found = [Sentence(text, text, place) for place, text in fields.items() if text]
    lines = content.markdown.split("\n")
    for node in parse(content.markdown).walk():
        if node.type == "tr" and node.map:
            found.append(_sentence(lines[node.map[0]].strip(), "row"))
        elif node.type == "inline" and node.parent and node.parent.type not in ("td", "th"):
            pieces = _split(node.content, content.markdown)
            nearby = tuple(citations_in(node.content))
            found += [replace(_sentence(raw, _place(node)), nearby=nearby) for raw in pieces]
    return [each for each in found if each.text or each.links or each.citations or each.code]


def _place(inline: SyntaxTreeNode) -> Place:
    kinds, node = [], inline.parent
    while node:
        kinds.append(node.type)
        node = node.parent
    return next((place for kind, place in _PLACES.items() if kind in kinds), "paragraph")


def _split(paragraph: str, markdown: str) -> Iterator[str]:
    spans = [found.span() for found in _UNBROKEN.finditer(paragraph)]
    ends = [found.end() for found in _END.finditer(paragraph)]
    cuts = [end for end in ends if not any(start < end < stop for start, stop in spans)]
    for start, end in zip([0, *cuts], [*cuts, len(paragraph)], strict=True):
        if piece := paragraph[start:end].strip():
            yield _as_typed(piece, markdown)


def _as_typed(piece: str, markdown: str) -> str:
    """The parser drops the indents and `>` marks of a sentence that runs over several lines."""
    if "\n" not in piece or piece in markdown:
        return piece
    typed = re.search(r"\s*?\n[ \t>]*".join(map(re.escape, piece.split("\n"))), markdown)
    return typed[0] if typed else piece


def _sentence(raw: str, place: Place) -> Sentence:
    words: list[str] = []
    links: list[str] = []
    code: list[str] = []
    marks: list[str] = []
    for node in parse_inline(re.sub(r"\n[ \t>]*", "\n", raw)).walk():
        if node.type == "text":
            words.append(node.content)
        elif node.type == "citation":
            marks.append(node.markup)
        elif node.type in ("link", "image"):
            links.append(str(node.attrs.get("href") or node.attrs.get("src") or ""))
        elif node.type in ("code_inline", "softbreak", "hardbreak"):
            words.append(" ")
            code += [node.content] if node.content else []
    text = re.sub(r" (?=[.,;:!?](?:\s|$))", "", one_line("".join(words))).strip("| ")
    citations = tuple(citations_in("".join(marks)))
    return Sentence(raw, text, place, citations, citations, tuple(links), tuple(code))
