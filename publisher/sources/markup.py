"""HTML to plain text: a blank line between paragraphs, and code between lines of backticks."""

import re

from lxml import etree
from lxml.html import defs

from publisher.domain.text import one_line, printable

_HIDDEN = ("script", "style", "head", "template", "svg", "iframe", "noscript", "button", "select")
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div"),
    *("dl", "dt", "figcaption", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header"),
    *("hr", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"),
}
_BREAKING_TAG = re.compile(rf"<(?:br|{'|'.join(sorted(_BLOCKS))})[\s/>]", re.IGNORECASE)
_BARE_TAG = re.compile(r"<([A-Za-z][\w.]*+)(?![-:])[^<>=/]{0,80}(?=[<>])|<([A-Za-z]\w*+)(?=::)")
_CLOSING_TAG = re.compile(r"</(\w+)")
_CDATA = re.compile(r"\A\s*<!\[CDATA\[(.*)\]\]>\s*\Z", re.DOTALL)
_SPACE = re.compile(r"\s+")


def text_of_html(markup: str) -> str:
    markup = _CDATA.sub(r"\1", printable(markup))
    if not _BREAKING_TAG.search(markup):  # Plain text passed off as HTML: its lines are meant.
        markup = markup.replace("\n", "<br>")
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    root = etree.fromstring(f"<body>{_escape_false_tags(markup)}".encode(), parser)
    etree.strip_elements(root, *_HIDDEN, with_tail=False)
    return text_of_tree(root)


def line_of_html(markup: str) -> str:
    return one_line(text_of_html(markup))


def tidy_text(text: str) -> str:
    """Text that was plain already, with its indentation kept."""
    lines = "\n".join(line.rstrip() for line in printable(text).splitlines())
    return lines.strip("\n")


def text_of_tree(root: etree._Element) -> str:
    blocks: list[str] = []
    pieces: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            blocks.extend(_paragraphs(pieces))
            pieces = []
        if event == "end":
            pieces.append(_SPACE.sub(" ", element.tail or ""))
        elif element.tag == "pre":
            blocks.append(_fenced(element))
            walk.skip_subtree()
        else:
            if element.tag == "br":
                pieces.append("\n")
            elif element.tag in ("td", "th") and element.getprevious() is not None:
                pieces.append(" | ")
            pieces.append(_SPACE.sub(" ", element.text or ""))
    return printable("\n\n".join(filter(None, [*blocks, *_paragraphs(pieces)])))


def _escape_false_tags(markup: str) -> str:
    """Keep `List<String>`, which an HTML parser would take for a tag and drop."""
    closed = {name.lower() for name in _CLOSING_TAG.findall(markup)}

    def escaped(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        is_html = name.lower() in defs.tags and (name.islower() or name.isupper())
        return found[0] if is_html or name.lower() in closed else "&lt;" + found[0][1:]

    return _BARE_TAG.sub(escaped, markup)


def _paragraphs(pieces: list[str]) -> list[str]:
    lines = "\n".join(" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return re.split(r"\n{2,}", lines.strip())


def _fenced(block: etree._Element) -> str:
    pieces = []
    for event, element in etree.iterwalk(block, events=("start", "end")):
        if event == "start":
            pieces.append("\n" if element.tag == "br" else element.text or "")
        elif element is not block:
            # Some highlighters wrap each line in a block instead of ending it.
            ends_line = element.tag in _BLOCKS and not (element.tail or "").startswith("\n")
            pieces.append("\n" * ends_line + (element.tail or ""))
    code = "".join(pieces).replace("\xa0", " ").replace("\r\n", "\n").strip("\n").rstrip()
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}\n{code}\n{fence}" if code else ""
