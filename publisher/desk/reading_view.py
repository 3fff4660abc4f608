"""An article's body for the editor to read: each citation a link, each doubted sentence marked."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from flask import url_for
from markdown_it.tree import SyntaxTreeNode
from markupsafe import Markup, escape

from publisher.checks.rewriting import replace_sentences
from publisher.desk.formats import web_address
from publisher.domain.articles import Revision
from publisher.domain.citations import parse_citations
from publisher.domain.posts import STORED_IMAGE
from publisher.render.markdown import node_text, parse

# Noncharacters: no text holds them, and Markdown has no way to write them.
_OPENS, _CLOSES = "\ufdd0", "\ufdd1"
_MARKS: Mapping[int, str] = {ord(_OPENS): '<span class="doubted">', ord(_CLOSES): "</span>"}
_UNMARKED = dict.fromkeys(_MARKS)
_CELL = re.compile(r"[^|\s](?:[^|]*[^|\s])?")  # of a table's row; any other sentence is one
_BREAKS = {"softbreak": " ", "hardbreak": "<br>", "hr": "<hr>"}


def body_html(revision: Revision) -> Markup:
    """Render a revision's body as HTML, with citations linked and flagged sentences marked."""
    content = replace(revision.content, markdown=revision.content.markdown.translate(_UNMARKED))
    doubted = {
        flag.sentence: _CELL.sub(_mark_doubted, flag.sentence)
        for flag in revision.report.open_flags
        if flag.sentence
    }
    marked = replace_sentences(content, doubted) if doubted else content
    return Markup("".join(_render_node(parse(marked.markdown))))


def _mark_doubted(cell: re.Match[str]) -> str:
    """Wrap a flagged sentence or table cell in the placeholders for highlighting, if it is safe.

    Beside a star, or with a bar in code or a link, marks would change how Markdown is read.
    """
    text = cell[0]
    split = "|" in cell.string and re.search(r"[`\\]|\]\(", cell.string)
    return text if split or text[0] in "*_~" or text[-1] in "*_~" else f"{_OPENS}{text}{_CLOSES}"


def _render_node(node: SyntaxTreeNode) -> Iterator[str]:
    """Yield the escaped HTML of a Markdown node and its children."""
    match node.type:
        case "text" | "text_special":
            yield str(escape(node.content)).translate(_MARKS)
        case "code_inline":
            yield Markup("<code>{}</code>").format(node.content)
        case "fence" | "code_block":
            yield Markup('<pre tabindex="0"><code>{}</code></pre>').format(node.content)
        case "citation":
            link = Markup('<a class="citation" href="#{0}" data-passage>{1}</a>')
            yield from (link.format(each, str(each)[1:]) for each in parse_citations(node.markup))
        case "image":
            yield _render_image(node)
        case kind if kind in _BREAKS:
            yield _BREAKS[kind]
        case _:
            opening, closing = _tags(node)
            yield opening
            for child in node.children:
                yield from _render_node(child)
            yield closing


def _tags(node: SyntaxTreeNode) -> tuple[str, str]:
    """Return the opening and closing HTML tags of a Markdown node. An unsafe link gets none."""
    if node.type in ("root", "inline") or node.hidden:
        return "", ""
    if node.type == "link":
        target = web_address(str(node.attrs["href"]))
        opening = Markup('<a href="{}" rel="noreferrer" target="_blank">').format(target)
        return (opening, "</a>") if target else ("", "")
    if node.type == "table":
        return '<div class="scrolls" tabindex="0"><table>', "</table></div>"
    if node.type == "ordered_list":
        return Markup('<ol start="{}">').format(node.attrs.get("start", 1)), "</ol>"
    tag = "h2" if node.tag == "h1" else node.tag
    return f"<{tag}>", f"</{tag}>"


def _render_image(node: SyntaxTreeNode) -> str:
    """Return an `<img>` for a stored image, or a text placeholder for any other.

    One that we do not hold is not fetched: that would tell its server who is reading.
    """
    source, alt = str(node.attrs["src"]), node_text(node).translate(_UNMARKED)
    if stored := STORED_IMAGE.fullmatch(source):
        address = url_for("images.show", image_id=stored[1])
        return Markup('<img src="{}" alt="{}" loading="lazy">').format(address, alt)
    return Markup('<span class="missing-image">{} ({})</span>').format(alt, source[:120])
