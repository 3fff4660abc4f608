"""Converts HTML to plain text, with a blank line between paragraphs and code in fences."""

import html
import re
from html.entities import html5

from lxml import etree
from lxml.html import defs

from publisher.domain.text import one_line, strip_controls
from publisher.sources.boilerplate import remove_related
from publisher.sources.figures import preserve_figures

HIDDEN_TAGS = (
    "script",
    "style",
    "head",
    "template",
    "svg",
    "iframe",
    "noscript",
    "button",
    "select",
)
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div"),
    *("dl", "dt", "figcaption", "figure", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header"),
    *("hr", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "table", "tr", "ul"),
}
_BREAKING_TAG = re.compile(rf"<(?:br|{'|'.join(sorted(_BLOCKS))})[\s/>]", re.IGNORECASE)
_BARE_TAG = re.compile(r"<([A-Za-z][\w.]*+)(?![-:])[^<>=/]{0,80}(?=[<>])|<([A-Za-z]\w*+)(?=::)")
_CLOSING_TAG = re.compile(r"</(\w+)")
_CDATA = re.compile(r"\A\s*<!\[CDATA\[(.*)\]\]>\s*\Z", re.DOTALL)
_ENTITY = re.compile(r"&(#?\w+;)")
_PARAMETER = re.compile(r"&(?=\w+=)")  # An HTML parser reads `&copy=3` as `©=3`.


def text_of_html(markup: str) -> str:
    """Convert HTML to plain text, leaving out hidden elements and links to related articles."""
    markup = _CDATA.sub(r"\1", strip_controls(markup))
    if not _BREAKING_TAG.search(markup):  # Plain text passed off as HTML: its lines are meant.
        markup = markup.replace("\n", "<br>")
    root = _parse_html(_escape_false_tags(_PARAMETER.sub("&amp;", markup)))
    etree.strip_elements(root, *HIDDEN_TAGS, with_tail=False)
    remove_related(root)
    preserve_figures(root)
    return text_of_tree(root)


def line_of_html(markup: str) -> str:
    """Convert HTML to one line of plain text."""
    return one_line(text_of_html(markup))


def picture_label(markup: str) -> str:
    """Return the alt text, title or address of an image in the HTML, or "" if it has none."""
    pictures = list(_parse_html(strip_controls(markup)).iter("img"))
    labels = (picture.get(name) for name in ("alt", "title", "src") for picture in pictures)
    return next(filter(None, labels), "")


def unescape_entities(text: str) -> str:
    """Replace the HTML entities that end in a semicolon with their characters.

    Unlike `html.unescape`, it leaves `&copy=1` alone.
    """

    def character(entity: re.Match[str]) -> str:
        return html.unescape(entity[0]) if "#" in entity[0] else html5.get(entity[1], entity[0])

    return _ENTITY.sub(character, text)


def tidy_text(text: str) -> str:
    """Strip control characters, trailing spaces and outer blank lines, keeping indentation."""
    lines = "\n".join(line.rstrip() for line in strip_controls(text).splitlines())
    return lines.strip("\n")


def text_of_tree(root: etree._Element) -> str:
    """Convert parsed HTML to paragraphs of plain text, with code fenced and cells split by `|`."""
    blocks: list[str] = []
    pieces: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if pieces and element.tag in _BLOCKS:
            blocks.extend(_split_paragraphs(pieces))
            pieces = []
        if event == "end":
            if tail := element.tail:
                pieces.append(tail.replace("\n", " "))
        elif element.tag == "pre":
            blocks.append(_fenced_code(element))
            walk.skip_subtree()
        else:
            if element.tag == "br":
                pieces.append("\n")
            elif element.tag in ("td", "th") and element.getprevious() is not None:
                pieces.append(" | ")
            if text := element.text:
                pieces.append(text.replace("\n", " "))
    return strip_controls("\n\n".join(filter(None, [*blocks, *_split_paragraphs(pieces)])))


def _parse_html(markup: str) -> etree._Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    return etree.fromstring(f"<body>{markup}".encode(), parser)


def _escape_false_tags(markup: str) -> str:
    """Escape text such as `List<String>`, which an HTML parser would take for a tag and drop."""
    closed = {name.lower() for name in _CLOSING_TAG.findall(markup)}

    def escaped(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        is_html = name.lower() in defs.tags and (name.islower() or name.isupper())
        return found[0] if is_html or name.lower() in closed else "&lt;" + found[0][1:]

    return _BARE_TAG.sub(escaped, markup)


def _split_paragraphs(pieces: list[str]) -> list[str]:
    """Join pieces of text, collapse their spaces, and split them at blank lines."""
    text = "".join(pieces)
    if "\n" not in text:
        return [" ".join(text.split())]
    lines = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    return re.split(r"\n{2,}", lines.strip())


def _fenced_code(block: etree._Element) -> str:
    """Return a `<pre>` element's text as a fenced code block, or "" if it is empty."""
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
