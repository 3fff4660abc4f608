"""Markdown cut into the pieces that are compared: leaves, then sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode

from publisher.domain.citations import CITATION_GROUP
from publisher.domain.text import one_line
from publisher.render.figures import picture_in
from publisher.render.markdown import lines_of, parse, parse_inline
from publisher.render.reading_back.conversion import SHOWN_MARK, image_identity

_PREFIX = re.compile(r"(?:\s*(?:>|[-+*](?=\s)|\d{1,9}[.)](?=\s)))*\s*")
_MARKS = rf"(?: ?(?:{CITATION_GROUP.pattern}|{SHOWN_MARK}(?!\()))*"
_CLOSERS = r"[”’」』）)\"'*_~]*"
_SENTENCE_END = re.compile(
    rf"[。！？]+{_CLOSERS}{_MARKS}\s*|[.!?]+{_CLOSERS}{_MARKS}\s+|(?:  |\\)\n", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Leaf:
    """A block with no other block in it."""

    kind: Literal["paragraph", "heading", "code", "table", "rule"]
    text: str  # without `prefix`; a table's is a row to a line, and code's has no fence
    prefix: str  # the quote marks, indent and list marker before its first line
    within: tuple[str, ...]  # the lists and quotes around it
    level: int  # of a heading
    language: str  # of code
    block: int  # which top-level block it is in
    start: int  # its lines
    end: int

    @property
    def is_item(self) -> bool:
        return bool(self.prefix.strip("> \t"))

    @property
    def shape(self) -> tuple[object, ...]:
        return self.within, self.is_item, self.level


def leaves_of(markdown: str) -> list[Leaf]:
    lines = lines_of(markdown)
    return [
        leaf
        for block, node in enumerate(parse(markdown).children)
        for leaf in _leaves(node, lines, block, ())
    ]


def _leaves(
    node: SyntaxTreeNode, lines: list[str], block: int, within: tuple[str, ...]
) -> Iterator[Leaf]:
    if node.type in ("blockquote", "bullet_list", "ordered_list", "list_item"):
        name = {"list_item": (), "ordered_list": ("1",)}.get(node.type, (node.markup,))
        for child in node.children:
            yield from _leaves(child, lines, block, within + name)
        return
    start, end = node.map or (0, 0)
    prefix = found[0] if (found := _PREFIX.match(lines[start])) else ""
    prefix = prefix if within else ""
    place = (block, start, end)
    match node.type:
        case "fence":
            yield Leaf("code", node.content.rstrip("\n"), prefix, within, 0, node.info, *place)
        case "code_block":
            prefix = lines[start].removesuffix(node.content.split("\n")[0]).expandtabs(4)[:-4]
            yield Leaf("code", node.content.rstrip("\n"), prefix, within, 0, "", *place)
        case "hr":
            prefix = re.sub(rf"[{node.markup[0]}\s]+$", " ", lines[start]) if within else ""
            yield Leaf("rule", "***" if within else "---", prefix, within, 0, "", *place)
        case "table":
            rows = [
                lines[start][len(prefix) :].lstrip(),
                *(line.lstrip("> \t") for line in lines[start + 1 : end]),
            ]
            yield Leaf("table", "\n".join(rows), prefix, within, 0, "", *place)
        case "heading":
            text, level = node.children[0].content, int(node.tag[1])
            yield Leaf("heading", text, prefix, within, level, "", *place)
        case _:
            whole = Leaf("paragraph", node.children[0].content, prefix, within, 0, "", *place)
            yield from [whole] if whole.is_item else _pictures_apart(whole, lines)


def _pictures_apart(paragraph: Leaf, lines: list[str]) -> Iterator[Leaf]:
    """A picture on a line of its own is rendered as a block."""
    rows = paragraph.text.split("\n")
    alone = [at for at, row in enumerate(rows) if picture_of(row)]
    for first, last in pairwise(sorted({0, len(rows), *alone, *(at + 1 for at in alone)})):
        start, end = paragraph.start + first, paragraph.start + last
        prefix = lines[start].removesuffix(lines[start].lstrip("> \t"))
        prefix = prefix if paragraph.within else ""
        text = "\n".join(rows[first:last]).strip()
        yield replace(paragraph, text=text, prefix=prefix, start=start, end=end)


def picture_of(passage: str) -> SyntaxTreeNode | None:
    """The image, if the passage holds nothing else."""
    if "![" not in passage:
        return None
    return picture_in(parse_inline(passage.strip()).children[0].children)


def cells_of(row: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", row.strip())
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", inner)]


def passages_of(leaf: Leaf) -> list[str]:
    """Its runs of inline Markdown."""
    if leaf.kind == "table":
        head, _, *rows = leaf.text.split("\n")
        return [cell for row in (head, *rows) for cell in cells_of(row)]
    return [leaf.text] if leaf.kind in ("paragraph", "heading") else []


def sentences_of(passage: str) -> list[str]:
    """They join up to `passage` again, and none ends inside a link, code or emphasis."""
    whole, sentences, start = _squeezed(passage), [], 0
    for end in _SENTENCE_END.finditer(passage):
        sentence = passage[start : end.end()]
        if (read := _squeezed(sentence)) and whole.startswith(read):
            sentences.append(sentence)
            whole, start = whole[len(read) :], end.end()
    return [*sentences, passage[start:]] if passage[start:] else sentences


def _squeezed(passage: str) -> str:
    return "".join(reading(passage, markup_matters=True).split())


@lru_cache(maxsize=4096)
def reading(passage: str, markup_matters: bool) -> str:
    """What a reader gets: equal for two passages that differ only in how they are written."""
    passage = re.sub(r"(?<!\\)\\\n", "\n", passage)
    return one_line(_read(parse_inline(passage), markup_matters))


def _read(node: SyntaxTreeNode, markup_matters: bool) -> str:
    inner = "".join(_read(child, markup_matters) for child in node.children)
    match node.type:
        case "root" | "inline":
            return inner
        case "softbreak" | "hardbreak":
            return " "
        case "citation":
            return node.markup
        case "image":
            described = f"⟦{inner}|{node.attrs.get('title', '')}⟧" if markup_matters else ""
            return f"⟦{image_identity(str(node.attrs['src']))}⟧{described}"
        case "link":
            return f"⟦a⟧{inner}⟦{unquote(str(node.attrs['href']))}⟧"
        case "em" | "strong" | "s" | "code_inline" if markup_matters:
            return f"⟦{node.tag}⟧{inner or node.content}⟦/⟧"
    return inner or node.content


def key_of(leaf: Leaf, markup_matters: bool) -> str:
    """Equal for two leaves if nobody changed anything between them."""
    if leaf.kind == "code" and "\n" in leaf.text.strip():
        words = "\n".join(line.rstrip() for line in leaf.text.strip("\n").split("\n"))
    elif leaf.kind in ("code", "rule"):
        words = one_line(leaf.text)
    else:
        words = "\t".join(reading(passage, markup_matters) for passage in passages_of(leaf))
    if markup_matters:
        return f"{leaf.kind}{leaf.shape}{words}"
    return leaf.prefix.strip() + words if leaf.within == ("1",) else words


def gist(passage: str) -> str:
    """Its letters and digits, which are the same before and after rendering."""
    words = CITATION_GROUP.sub("", reading(passage, markup_matters=False))
    return re.sub(rf"⟦.*?⟧|{SHOWN_MARK}|[\W_]", _picture_or_nothing, words)


def _picture_or_nothing(found: re.Match[str]) -> str:
    return found[0][-9:] if found[0].startswith("⟦image:") else ""


def gist_of(leaf: Leaf) -> str:
    if leaf.kind == "code":
        return re.sub(r"[\W_]", "", leaf.text)
    return "—" if leaf.kind == "rule" else "".join(map(gist, passages_of(leaf)))
