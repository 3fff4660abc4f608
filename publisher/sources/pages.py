"""Extracts the article from a web page, without the menus and adverts around it."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from lxml import etree

from publisher.domain.errors import PermanentError
from publisher.domain.text import one_line, strip_controls
from publisher.domain.time import system_clock
from publisher.net.http import Http
from publisher.sources.boilerplate import remove_link_lists, remove_related, without_contacts
from publisher.sources.charsets import decode_payload
from publisher.sources.contract import Payload
from publisher.sources.dates import unless_future
from publisher.sources.fetching import download
from publisher.sources.figures import preserve_figures, text_in
from publisher.sources.markup import HIDDEN_TAGS, text_of_tree, tidy_text
from publisher.sources.notices import is_notice
from publisher.sources.page_dates import published_on
from publisher.sources.passages import is_substantial
from publisher.sources.robots import Robots

_PLAIN_TYPES = ("text/plain", "text/markdown")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_AS_HTML = {"head": "h2", "list": "ul", "item": "li", "quote": "blockquote", "lb": "br"}
_AS_HTML |= {"row": "tr", "cell": "td"}
_BODY_CLASS = re.compile(r"(?:article|story|post|entry)[-_]*(?:body|content|text)", re.IGNORECASE)
_UTC = ZoneInfo("UTC")


@dataclass(frozen=True)
class Page:
    """The title, text and date extracted from a web page."""

    title: str  # empty if it has none; a feed's title for the same page is more often right
    text: str
    published: datetime | None = None


class NoArticle(PermanentError):
    """The address answered, but with nothing that can serve as evidence."""

    kind = "no_article"


def read_page(
    url: str, http: Http, robots: Robots | None = None, zone: ZoneInfo = _UTC, title: str = ""
) -> Page:
    """Download a page, if robots.txt allows, and extract its article.

    Raises a `PublisherError` with the reason when there is no article text.

    `title` is the one that the link promised, if any. `zone` is that of a date which names none.
    """
    headers = {"Accept": "text/html, text/plain;q=0.9, */*;q=0.5"}
    permit = (robots or Robots(http)).permit
    return article_in(download(url, http, headers=headers, before_hop=permit), zone, title)


def article_in(payload: Payload, zone: ZoneInfo, title: str = "") -> Page:
    """Extract a downloaded page's article, without contact details or a future date.

    Raises `NoArticle` if there is too little text, or only a login or an error.
    """
    page, url = parse_page(payload, zone), payload.origin
    text = without_contacts(page.text)
    if not is_substantial(text, page.title):
        raise NoArticle(f"{url} has no article text. It may need JavaScript or a login.")
    if is_notice(text, title or page.title):
        raise NoArticle(f"{url} shows a login, a robot check or an error instead of the article.")
    published = unless_future(page.published, payload.read_at or system_clock())
    return replace(page, text=text, published=published)


def parse_page(payload: Payload, zone: ZoneInfo = _UTC) -> Page:
    """Extract the title, main text and date from HTML or plain text; the text may be empty."""
    media_type = payload.content_type.partition(";")[0].strip().lower()
    if payload.body.startswith(b"%PDF-"):
        media_type = "application/pdf"
    if media_type in _PLAIN_TYPES:
        return Page("", tidy_text(decode_payload(payload)))
    if media_type and media_type not in _HTML_TYPES:
        raise NoArticle(f"{payload.origin} is {media_type}. Only web pages and text can be read.")
    import trafilatura

    if (tree := trafilatura.load_html(strip_controls(decode_payload(payload)))) is None:
        return Page("", "")
    published = published_on(tree, zone)
    _prepare_for_extraction(tree)
    found = trafilatura.bare_extraction(
        tree,
        include_comments=False,
        with_metadata=True,
        # Only the title is used: its date has no zone, and may be any that the page mentions.
        # A thorough search for the date loads 200 languages, for good.
        date_extraction_params={"extensive_search": False},
    )
    if found is None or isinstance(found, dict):
        return Page("", "", published)
    text = _extracted_tree_to_text(found.body)
    return Page(one_line(found.title or ""), _reextract_short_page(tree, text) or text, published)


def _reextract_short_page(tree: etree._Element, extracted: str) -> str | None:
    """Extract a very short page's text again with its paragraphs kept; None if not needed.

    Under 250 characters, trafilatura gives the headline, menus and cells as one line.
    """
    headlines = filter(None, (one_line(text_in(each)) for each in tree.iter("h1", "h2")))
    if "\n" in extracted or not any(each in extracted for each in headlines):
        return None
    etree.strip_elements(tree, *HIDDEN_TAGS, "nav", "aside", "footer", with_tail=False)
    texts = (text_of_tree(each) for tag in ("article", "main", "body") for each in tree.iter(tag))
    text = next(filter(None, texts), "")
    # Far more or less text means that it had found the article, in a busy page or in a script.
    return text if len(extracted) / 2 <= len(text) <= 2 * len(extracted) else None


def _prepare_for_extraction(tree: etree._Element) -> None:
    """Remove what trafilatura would wrongly keep, and rename what it would wrongly drop."""
    remove_related(tree)
    preserve_figures(tree)
    remove_link_lists(tree)
    for time in tree.iter("time"):
        if next(time.iterancestors("p", "li", "td", "th", "dd", "dt"), None) is not None:
            time.tag = "span"
    for figure in tree.iter("figure"):
        if next(figure.iter("pre", "blockquote"), None) is not None:
            figure.tag = "div"
    for cell in tree.iter("td"):
        for each in list(cell.iter("ul", "ol", "li")):
            each.tag = "p" if each.tag == "li" else "div"
    _merge_body_parts(tree)


def _merge_body_parts(tree: etree._Element) -> None:
    """Move an article's body, where it is split over several boxes, into the first of them.

    Some sites cut the body into like boxes, between adverts. trafilatura reads the first.
    """
    if (article := tree.find(".//article")) is None:
        return
    firsts: dict[str, etree._Element] = {}
    for box in list(article.iter("div", "section")):
        if _BODY_CLASS.search(name := box.get("class", "")) and box.find("p") is not None:
            first = firsts.setdefault(name, box)
            if first is not box and next(box.iterancestors("article"), None) is article:
                first.extend(box)


def _extracted_tree_to_text(body: etree._Element) -> str:
    """Convert trafilatura's extracted tree to plain text.

    Its own text output runs paragraphs together and does not mark code.
    """
    for element in body.iter():
        if element.tag == "code" and _is_code_block(element, body):
            element.tag = "pre"
        elif element.tag in _AS_HTML:
            element.tag = _AS_HTML[element.tag]
    return text_of_tree(body)


def _is_code_block(code: etree._Element, body: etree._Element) -> bool:
    """Return whether a `<code>` element is a block rather than inline code."""
    text = text_in(code)
    stands_alone = code.getparent() is body and not (code.tail or "").strip()
    return stands_alone or "\n" in text.strip() or code.find(".//lb") is not None
