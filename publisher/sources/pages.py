"""The article on a web page, without the menus and adverts around it."""

import re
from dataclasses import dataclass

from charset_normalizer import from_bytes
from lxml import etree

from publisher.domain.errors import PermanentError
from publisher.domain.text import length_in_words, one_line
from publisher.net.http import Http
from publisher.sources.contract import Payload
from publisher.sources.fetching import download
from publisher.sources.markup import text_of_tree, tidy_text
from publisher.sources.passages import is_substantial
from publisher.sources.robots import Robots

_PLAIN_TYPES = ("text/plain", "text/markdown")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_AS_HTML = {"head": "h2", "list": "ul", "item": "li", "quote": "blockquote", "lb": "br"}
_AS_HTML |= {"row": "tr", "cell": "td"}
_LONGEST_WALL = 80  # words; a longer text with these phrases is an article about them
_WALL = re.compile(
    r"(?:enable|turn on) (?:javascript|js|cookies)|javascript is (?:disabled|required)"
    r"|(?:log|sign) ?in to (?:continue|read|view)|subscribe to (?:continue|read)"
    r"|(?:verify|verifying|confirm) (?:that )?you are (?:a )?human|are you a robot"
    r"|checking your browser|access denied|page not found"
    r"|请先?登录|登录后(?:查看|继续|阅读)|[启开][用启] ?javascript|环境异常|完成验证|输入验证码"
    r"|页面不存在|内容已被(?:发布者)?删除",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Page:
    title: str  # empty if it has none; a feed's title for the same page is more often right
    text: str


class NoArticle(PermanentError):
    """The address answered, but with nothing that can serve as evidence."""

    kind = "no_article"


def read_page(url: str, http: Http, robots: Robots | None = None) -> Page:
    """Raises a `PublisherError` with the reason when there is no article text."""
    headers = {"Accept": "text/html, text/plain;q=0.9, */*;q=0.5"}
    permit = (robots or Robots(http)).permit
    return article_in(download(url, http, headers=headers, before_hop=permit))


def article_in(payload: Payload) -> Page:
    page, url = parse_page(payload), payload.origin
    if length_in_words(page.text) <= _LONGEST_WALL and _WALL.search(page.text):
        raise NoArticle(f"{url} shows a login, a robot check or an error instead of the article.")
    if not is_substantial(page.text, page.title):
        raise NoArticle(f"{url} has no article text. It may need JavaScript or a login.")
    return page


def parse_page(payload: Payload) -> Page:
    media_type = payload.content_type.partition(";")[0].strip().lower()
    if payload.body.startswith(b"%PDF-"):
        media_type = "application/pdf"
    if media_type in _PLAIN_TYPES:
        return Page("", tidy_text(str(from_bytes(payload.body).best() or "")))
    if media_type and media_type not in _HTML_TYPES:
        raise NoArticle(f"{payload.origin} is {media_type}. Only web pages and text can be read.")
    import trafilatura

    found = trafilatura.bare_extraction(
        payload.body,
        include_comments=False,
        with_metadata=True,
        # Only the title is used. A thorough search for the date loads 200 languages, for good.
        date_extraction_params={"extensive_search": False},
    )
    if found is None or isinstance(found, dict):
        return Page("", "")
    return Page(one_line(found.title or ""), _text_of(found.body))


def _text_of(body: etree._Element) -> str:
    """trafilatura's own text output runs paragraphs together and does not mark code."""
    for element in body.iter():
        if element.tag == "code" and _is_code_block(element, body):
            element.tag = "pre"
        elif element.tag in _AS_HTML:
            element.tag = _AS_HTML[element.tag]
    return text_of_tree(body)


def _is_code_block(code: etree._Element, body: etree._Element) -> bool:
    text = etree.tostring(code, method="text", encoding="unicode", with_tail=False)
    stands_alone = code.getparent() is body and not (code.tail or "").strip()
    return stands_alone or "\n" in text.strip() or code.find(".//lb") is not None
