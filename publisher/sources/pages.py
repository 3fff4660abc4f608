"""Extracts the article from a web page, and tells it from a login or an error page."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from lxml import etree

from publisher.domain.errors import PermanentError
from publisher.domain.pictures import SourcePicture
from publisher.domain.stories import Link
from publisher.domain.text import (
    count_words,
    detect_language,
    fold,
    one_line,
    strip_controls,
    title_key,
)
from publisher.domain.time import system_clock
from publisher.i18n import msg
from publisher.net.http import Http
from publisher.sources.contract import Payload, decode_payload
from publisher.sources.dates import discard_future_date, find_publication_date
from publisher.sources.documents.formats import BinaryFormat, detect_binary_format, extract_text
from publisher.sources.documents.isolation import UnreadableDocument
from publisher.sources.fetching import RobotsRules, download
from publisher.sources.headlines import estimate_word_count, extract_key_terms
from publisher.sources.html_text import (
    HIDDEN_TAGS,
    get_text,
    preserve_figures,
    remove_contacts,
    remove_link_lists,
    remove_related_links,
    tidy_text,
    tree_to_text,
)
from publisher.sources.links import choose_links, list_paragraphs
from publisher.sources.passages import is_substantial
from publisher.sources.pictures import find_page_pictures

PAGE_HEADERS = {"Accept": "text/html, text/plain;q=0.9, application/pdf;q=0.8, */*;q=0.5"}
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
    links: tuple[Link, ...] = field(default=(), kw_only=True)
    pictures: tuple[SourcePicture, ...] = field(default=(), kw_only=True)


class NoArticle(PermanentError):
    """The address answered, but with nothing that can serve as evidence."""

    kind = "no_article"


def read_page(
    url: str,
    http: Http,
    robots: RobotsRules | None = None,
    zone: ZoneInfo = _UTC,
    title: str = "",
    **limits: Any,
) -> Page:
    """Download a page, if robots.txt allows, and extract its article.

    Raises a `PublisherError` with the reason when there is no article text.

    `title` is the one that the link promised, if any. `zone` is that of a date which names none.
    `limits` are the `seconds` and `max_bytes` of `Http.get`.
    """
    check_robots = (robots or RobotsRules(http)).require_allowed
    return extract_article(
        download(url, http, headers=PAGE_HEADERS, before_hop=check_robots, **limits), zone, title
    )


def extract_article(payload: Payload, zone: ZoneInfo, title: str = "") -> Page:
    """Extract a downloaded page's article, without contact details or a future date.

    Raises `NoArticle` if there is too little text, or only a login or an error.
    """
    page, url = parse_page(payload, zone), payload.origin
    text = remove_contacts(page.text)
    if not is_substantial(text, page.title):
        raise NoArticle(
            msg("{url} has no article text. It may need JavaScript or a login.", url=url)
        )
    if is_error_page(text, title or page.title):
        raise NoArticle(
            msg("{url} shows a login, a robot check or an error instead of the article.", url=url)
        )
    published = discard_future_date(page.published, payload.read_at or system_clock())
    return replace(page, text=text, published=published)


def parse_page(payload: Payload, zone: ZoneInfo = _UTC) -> Page:
    """Extract the title, main text and date from a page or a document; the text may be empty."""
    if kind := detect_binary_format(payload.body):
        return _parse_document(kind, payload)
    media_type = payload.content_type.partition(";")[0].strip().lower()
    if media_type in _PLAIN_TYPES:
        text = tidy_text(decode_payload(payload))
        return Page("", text, links=choose_links([], text, payload.origin))
    if media_type and media_type not in _HTML_TYPES:
        raise NoArticle(
            msg(
                "{origin} is {media_type}. Only web pages, text, PDF and DOCX can be read.",
                origin=payload.origin,
                media_type=media_type,
            )
        )
    import trafilatura

    markup = strip_controls(decode_payload(payload))
    if (tree := trafilatura.load_html(markup)) is None:
        return Page("", "")
    published = find_publication_date(tree, zone)
    remove_related_links(tree)
    paragraphs = list_paragraphs(tree)  # while it still has its list of references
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
    text = _reextract_short_page(tree, text) or text
    links = choose_links(paragraphs, text, payload.origin)
    pictures = find_page_pictures(markup, payload.origin, text)
    return Page(one_line(found.title or ""), text, published, links=links, pictures=pictures)


def _parse_document(kind: BinaryFormat, payload: Payload) -> Page:
    """Extract the text of a PDF or DOCX file that a site has published."""
    try:
        found = extract_text(kind, payload.body, payload.origin)
    except UnreadableDocument as error:
        raise NoArticle(str(error)) from None
    return Page(found.title, found.body, links=choose_links([], found.body, payload.origin))


def _reextract_short_page(tree: etree._Element, extracted: str) -> str | None:
    """Extract a very short page's text again with its paragraphs kept; None if not needed.

    Under 250 characters, trafilatura gives the headline, menus and cells as one line.
    """
    headlines = filter(None, (one_line(get_text(each)) for each in tree.iter("h1", "h2")))
    entries = {one_line(get_text(each)) for each in tree.iter("li", "td", "th")} - {""}
    has_entries = len(extracted) < 250 and sum(each in extracted for each in entries) > 2
    if "\n" in extracted or not (has_entries or any(each in extracted for each in headlines)):
        return None
    etree.strip_elements(tree, *HIDDEN_TAGS, "nav", "aside", "footer", with_tail=False)
    texts = (tree_to_text(each) for tag in ("article", "main", "body") for each in tree.iter(tag))
    text = next(filter(None, texts), "")
    # Far more or less text means that it had found the article, in a busy page or in a script.
    return text if len(extracted) / 2 <= len(text) <= 2 * len(extracted) else None


def _prepare_for_extraction(tree: etree._Element) -> None:
    """Remove what trafilatura would wrongly keep, and rename what it would wrongly drop."""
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
    return tree_to_text(body)


def _is_code_block(code: etree._Element, body: etree._Element) -> bool:
    """Return whether a `<code>` element is a block rather than inline code."""
    text = get_text(code)
    stands_alone = code.getparent() is body and not (code.tail or "").strip()
    return stands_alone or "\n" in text.strip() or code.find(".//lb") is not None


# Lengths are in Chinese characters or English words.
_MAX_WALL_LENGTH = 80
_MAX_NOTICE_LENGTH = 200
_MIN_TITLE_WORDS = 3
_STEM_LETTERS = 5  # Enough to match across endings and inside compounds.
_MAX_READ_CHARACTERS = 20_000

_WALL = re.compile(
    r"(?:enable|turn on) (?:javascript|js|cookies)|javascript is (?:disabled|required)"
    r"|(?:log|sign) ?in to (?:continue|read|view)|subscribe to (?:continue|read)"
    r"|(?:verify|verifying|confirm) (?:that )?you are (?:a )?human|are you a robot"
    r"|checking your browser|access denied|page not found"
    r"|(?:article|page|post|story) (?:has been|was) (?:removed|deleted)|no longer available"
    r"|请先?登录|登录后(?:查看|继续|阅读)|[启开][用启] ?javascript|环境异常|完成验证|输入验证码"
    r"|(?:页面|文章|内容)(?:不存在|已被?(?:发布者|作者)?删除)|无法查看"
)
# What a site says when it talks about itself.
_SITE_WORDS = re.compile(
    r"\b(?:pages?|(?:web)?sites?|content|articles?|browsers?|javascript|cookies?|access|requests?"
    r"|accounts?|subscri\w+|(?:log|sign) ?in|verif\w+|captcha|(?:un)?available|errors?|blocked"
    r"|denied|forbidden|removed|deleted|maintenance|sorry|please|try again|your?"
    r"|domain|connection|owner|click|proceed(?:ing)?|redirect\w*)\b"
    r"|页面|网[站页]|首页|跳转|点击|内容|文章|浏览器?|访问|请求|[账帐]号|用户|登录|注册|验证|订阅|会员|删除"
    r"|违[规反]|无法|查看|异常|不存在|错误|维护|抱歉|稍后|客户端|[请您]"
)
_LINK = re.compile(r"https?://\S+")


def is_error_page(text: str, title: str) -> bool:
    """Return whether the text is a login wall, error or the like instead of the titled article.

    Such a page can say anything, so the test is whether the text is about its title. A list of
    words decides only where the title is empty, too short, or in another language.
    """
    title, heading = _LINK.sub(" ", fold(title)), title_key(title)
    lines = fold(text[:_MAX_READ_CHARACTERS]).splitlines()
    text = "\n".join(line for line in lines if title_key(line) != heading)
    length = count_words(text)
    is_wall = length <= _MAX_WALL_LENGTH and bool(_WALL.search(text))
    if is_wall and title.strip():  # It may name the article that it withholds.
        text = text.replace(title, " ")
    subject = extract_stems(_SITE_WORDS.sub(" ", title))
    stems = extract_stems(text)
    shared = estimate_word_count(
        {s for s in subject if s in stems or (len(s) == _STEM_LETTERS and s in text)}
    )
    if is_wall:
        return shared < max(2, estimate_word_count(subject) / 2)
    if estimate_word_count(subject) >= _MIN_TITLE_WORDS and _detect_script(title) == _detect_script(
        text
    ):
        return not shared or (shared < 2 and _is_about_the_site(text, length))
    return not shared and _is_about_the_site(text, length)


def _is_about_the_site(text: str, length: int) -> bool:
    """Return whether a short text is dense with words such as "browser", "login" and "error"."""
    words = len(set(_SITE_WORDS.findall(text)))
    return length <= _MAX_NOTICE_LENGTH and words >= max(2, length / 25)


def extract_stems(text: str) -> set[str]:
    """Return the text's key terms, each cut to its first few letters."""
    pieces = re.findall(
        r"(?s).{1,250}(?!\w)|.{1,250}", text
    )  # `extract_key_terms` reads a title's length.
    return {
        term[:_STEM_LETTERS] for piece in pieces for term in extract_key_terms(piece) if term[1:]
    }


def _detect_script(text: str) -> str:
    """Return the text's main writing system: "han", "latin" or "other"."""
    if detect_language(text) == "zh":
        return "han"
    letters = [character for character in text[:500] if character.isalpha()]
    return "latin" if 2 * sum(map(str.isascii, letters)) > len(letters) else "other"
