"""Keeps what plain text loses of an HTML or DOCX file: which lines are headings or list items."""

import re
from collections import Counter, defaultdict, deque

from lxml import etree

from publisher.domain.text import count_words
from publisher.sources.html_text import clear_element, get_text, parse_fragment, tree_to_text

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MENU_NAME = re.compile(r"(?:\b|_)(?:nav|navbar|navigation|\w*menu|breadcrumbs?|sidebar)(?:\b|_)")
_SCRIPT = re.compile(r"<script\b[^>]{0,500}\bsrc=", re.IGNORECASE)
_SMALL_PAGE_WORDS = 100
_MAX_LINKED_SHARE = 0.2
_MAX_MENU_ENTRY_WORDS = 6
_MAX_MENU_LENGTH = 50_000  # characters; without it, nested blocks would each count the whole page


def read_plain_page(markup: str, article: str) -> str:
    """Return all of a page but its menus or, if it was saved from a busy site, its `article`.

    Looking for an article loses the lists and tables of a page that is not mostly prose.
    """
    root = parse_fragment(markup)
    etree.strip_elements(root, "title", with_tail=False)
    for element in list(root.iter("nav", "header", "footer", "aside", "div", "p", "ul", "ol")):
        if _is_menu(element):
            clear_element(element)
    text = tree_to_text(root)
    if (words := count_words(text)) <= _SMALL_PAGE_WORDS:
        return text
    is_busy = _SCRIPT.search(markup) or _count_linked(root) > _MAX_LINKED_SHARE * words
    # With no article to find, the search gives the whole page as one line.
    is_found = "\n" in article or 0 < 2 * len(article) < len(text)
    return article if is_busy and is_found else text


def _count_linked(element: etree._Element) -> int:
    return sum(count_words(get_text(each)) for each in element.iter("a") if each.get("href"))


def _is_menu(element: etree._Element) -> bool:
    """Tell whether an element says that it is a menu, or is only a row of short links."""
    if element.tag == "nav" or element.get("role") == "navigation":
        return True
    if len(text := get_text(element)) > _MAX_MENU_LENGTH:
        return False
    links = [each for each in element.iter("a") if each.get("href")]
    if not links or next(element.iter("h1", "table"), None) is not None:
        return False
    linked, words = _count_linked(element), count_words(text)
    if _MENU_NAME.search(f"{element.get('class', '')} {element.get('id', '')}".lower()):
        return 2 * linked >= words
    return len(links) > 1 and linked == words <= _MAX_MENU_ENTRY_WORDS * len(links)


def mark_structure(text: str, markup: str) -> str:
    """Put Markdown's marks before the paragraphs of `text` that `markup` has as headings or items.

    It works on the finished text, so it cannot bring back what was off the record.
    """
    marks: dict[str, deque[str]] = defaultdict(deque)
    counts: Counter[etree._Element | None] = Counter()
    for element in parse_fragment(markup).iter("li", *_HEADINGS):
        if element.tag != "li":
            mark = "#" * int(str(element.tag)[1])
        elif (parent := element.getparent()) is not None and parent.tag == "ol":
            counts[parent] += 1
            start = parent.get("start", "")
            mark = f"{counts[parent] + (int(start[:9]) - 1 if start.isdecimal() else 0)}."
        else:
            mark = "-"
        marks[tree_to_text(element).partition("\n\n")[0]].append(mark)
    paragraphs = text.split("\n\n")
    return "\n\n".join(
        f"{marks[each].popleft()} {each}" if each and marks.get(each) else each
        for each in paragraphs
    )
