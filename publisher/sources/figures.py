"""Rewrites the markup whose meaning plain text would lose, such as the exponent in 10⁶."""

import re

from lxml import etree

from publisher.domain.text import count_words

_SCRIPTS = {
    "sup": ("^", str.maketrans("0123456789+-−–=(),", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾,")),
    "sub": ("_", str.maketrans("0123456789+-−–=(),", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎,")),
}
_NUMERIC = re.compile(r"[-−–+=(),0-9]+")
_NEEDS_NO_MARK = re.compile(r"st|nd|rd|th|\[.*\]|\W*", re.IGNORECASE)
_SHIFTED = re.compile(r"vertical-align\s*:\s*(su[pb])|(?:^|\s)(su[pb])(?:erscript|script)?(?:\s|$)")
_STRUCK = re.compile(r"text-decoration[-a-z]*\s*:[^;]*line-through")
_INVISIBLE = re.compile(r"display\s*:\s*none|\bkatex-html\b")  # KaTeX repeats each formula.
_IN_A_CELL = ("p", "div", "section", "ul", "ol", "li", "dl", "dt", "dd", "br")
_IN_A_GRID = etree.XPath("boolean(../*[2] and (../../tr[2] or ../../../thead))")
_MAX_CELL_WORDS = 60  # A longer cell lays out the page, and keeps its paragraphs.


def preserve_figures(root: etree._Element) -> None:
    """Rewrite superscripts, formulas, deletions and table cells so plain text keeps their sense.

    Changes the tree in place.
    """
    marked = root.iter("sup", "sub", "del", "s", "strike", "span", "math")
    for element in reversed(list(marked)):  # inner ones first
        if (text := _replacement_text(element)) is not None:
            empty(element)
            element.tag, element.text = "span", text
    for cell in list(root.iter("td", "th")):
        if _is_data_cell(cell):
            _flatten_cell(cell)


def text_in(element: etree._Element) -> str:
    """Return all the text inside an element, without the text that follows it."""
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def empty(element: etree._Element) -> None:
    """Remove an element's content and attributes, but not the text that follows it."""
    tail = element.tail
    element.clear()
    element.tail = tail


def _replacement_text(element: etree._Element) -> str | None:
    """Return the text to put in place of a formula or a raised, lowered, struck or hidden span.

    Returns None if the element's text means the same without its markup.
    """
    tag = str(element.tag)
    if tag == "math":
        return _mathml_to_text(element)
    if tag == "span":
        looks = f"{element.get('style', '')} {element.get('class', '')}".lower()
        if _INVISIBLE.search(looks):
            return ""
        if shifted := _SHIFTED.search(looks):
            tag = shifted[1] or shifted[2]
        elif not _STRUCK.search(looks):
            return None
    text = text_in(element)
    if not (words := text.strip()):
        return None
    return text.replace(words, _format_script(tag, words) if tag in _SCRIPTS else f"~~{words}~~")


def _format_script(tag: str, text: str) -> str:
    """Write a superscript or subscript in Unicode digits, or else as `^(text)` or `_(text)`."""
    mark, characters = _SCRIPTS[tag]
    if _NEEDS_NO_MARK.fullmatch(text) and text not in "+-−":
        return text
    return text.translate(characters) if _NUMERIC.fullmatch(text) else f"{mark}({text})"


def _mathml_to_text(element: etree._Element) -> str:
    """Convert a MathML element to one line of text."""
    if element.tag in ("annotation", "annotation-xml"):
        return ""
    parts = [_mathml_to_text(child) for child in element.iterchildren("*")]
    match element.tag, parts:
        case "msup" | "msub", [base, script]:
            return base + _format_script(str(element.tag)[1:], script)
        case "msubsup", [base, lower, upper]:
            return base + _format_script("sub", lower) + _format_script("sup", upper)
        case "mfrac", [top, bottom]:
            return " " + "/".join(p if p.isalnum() else f"({p})" for p in (top, bottom)) + " "
        case "msqrt", _:
            return f"√({''.join(parts)})"
        case "math" | "mrow" | "mstyle" | "semantics", [_, *_]:
            return "".join(parts)
    return " ".join(parts) or text_in(element).strip()


def _is_data_cell(cell: etree._Element) -> bool:
    """Return whether a cell with child elements holds a table's data, not the page's layout."""
    if not len(cell) or next(cell.iter("table", "pre", "h1", "h2"), None) is not None:
        return False
    return bool(_IN_A_GRID(cell)) and count_words(text_in(cell)) <= _MAX_CELL_WORDS


def _flatten_cell(cell: etree._Element) -> None:
    """Join a table cell's blocks into one line, so that its figures stay in their row."""
    lines = [""]
    for event, element in etree.iterwalk(cell, events=("start", "end")):
        if element.tag in _IN_A_CELL and lines[-1].strip():
            lines.append("")
        if event == "start" and element.tag not in ("script", "style"):
            lines[-1] += element.text or ""
        elif event == "end" and element is not cell:
            lines[-1] += element.tail or ""
    if len(lines) > 1:
        del cell[:]
        cell.text = "; ".join(filter(None, (" ".join(line.split()) for line in lines)))
