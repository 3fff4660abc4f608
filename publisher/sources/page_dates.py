"""Finds the date on which a web page says that it was published."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from zoneinfo import ZoneInfo

from lxml import etree

from publisher.domain.text import count_words
from publisher.sources.dates import read_date

# In the order of trust, after `article:published_time`. None is a date of modification.
_META_NAMES = (
    *("datepublished", "citation_publication_date", "citation_date"),
    *("og:release_date", "pubdate", "publishdate", "publish_date", "publish-date"),
    *("parsely-pub-date", "sailthru.date", "dcterms.issued", "dc.date.issued", "dc.date", "date"),
)
_IN_SCRIPT = re.compile(
    r'"(?:datePublished|pubDate)"\s*:\s*"([^"]+)"'
    r'|\bvar ct = "(\d{10})"'  # WeChat fills in its dateline by script.
)
_WRITTEN = re.compile(
    r"\d{4} ?[-/.年] ?\d\d? ?[-/.月] ?\d\d?日?(?: ?\d\d?:\d\d)?"
    r"|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}|\d\d? [A-Z][a-z]{2,8} \d{4}"
)
_BYLINE = re.compile(r"date|time|byline|meta|info|source|publish|posted", re.IGNORECASE)
_UPDATED = re.compile(r"updated|modified|更新|修改", re.IGNORECASE)
_ASIDE = re.compile(
    r"(?:nav|aside|footer) |(?!body|html|article).*\b(?:comment|related|today|masthead)"
)
_MAX_DATELINE_WORDS = 20
_MAX_ELEMENTS = 80  # between the headline and its dateline


def published_on(page: etree._Element, zone: ZoneInfo) -> datetime | None:
    """Return the publication date in a page's metadata or dateline, or None if it gives none.

    A date that its text merely mentions is never taken.
    """
    return next(filter(None, (read_date(each, zone) for each in _date_candidates(page))), None)


def _date_candidates(page: etree._Element) -> Iterator[str]:
    """Yield the strings that may be the page's publication date, most trusted first."""
    metas: dict[str, str] = {}
    for meta in page.iter("meta"):
        name = meta.get("property") or meta.get("name") or meta.get("itemprop") or ""
        metas.setdefault(name.lower(), meta.get("content", ""))
    yield metas.get("article:published_time", "")
    for script in page.iter("script"):
        if found := _IN_SCRIPT.search(script.text or ""):
            yield found[1] or found[2]
    yield from (metas.get(name, "") for name in _META_NAMES)
    for element in _elements_under_headline(page):
        yield from _dateline_dates(element)
    # With no headline to go by, a date is believed only if it is the page's one dateline.
    marked = (
        each for each in page.iter("span", "div", "p") if _BYLINE.search(_tag_and_labels(each))
    )
    datelines = {day for each in marked if not _is_aside(each) for day in _dateline_dates(each)}
    if len(datelines) == 1:
        yield from datelines


def _elements_under_headline(page: etree._Element) -> Iterator[etree._Element]:
    """Yield the elements between the page's headline and its first paragraph.

    After that, dates belong to comments and other articles.
    """
    for headline in islice(page.iter("h1"), 3):  # The first may be the site's name.
        following = headline.xpath(f"following::*[position() <= {_MAX_ELEMENTS}]")
        for element in following if isinstance(following, list) else ():
            if not isinstance(element, etree._Element) or element.tag in ("script", "style"):
                continue
            if element.tag == "h1" or count_words(element.text or "") > 2 * _MAX_DATELINE_WORDS:
                break
            if not _is_aside(element):
                yield element


def _tag_and_labels(element: etree._Element) -> str:
    """Return an element's tag, class, id and itemprop as one string to search."""
    return " ".join(
        [str(element.tag), *(element.get(name, "") for name in ("class", "id", "itemprop"))]
    )


def _is_aside(element: etree._Element) -> bool:
    """Return whether an element is in navigation, a sidebar, a footer, comments or the like."""
    return any(_ASIDE.match(_tag_and_labels(each)) for each in (element, *element.iterancestors()))


def _dateline_dates(element: etree._Element) -> Iterator[str]:
    """Yield the date strings in an element that looks like a dateline, unless it says "updated"."""
    text = " ".join((element.text or "").split())
    if _UPDATED.search(f"{text} {_tag_and_labels(element)}"):
        return
    if element.tag == "time":
        yield element.get("datetime", "")
    if (found := _WRITTEN.search(text)) and count_words(text) <= _MAX_DATELINE_WORDS:
        is_byline = _BYLINE.search(_tag_and_labels(element))
        if is_byline or (found[0] == text and element.tag != "a"):
            yield found[0]
