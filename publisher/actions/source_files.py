"""A text, Markdown or HTML file, read as a source to check an article against."""

import re
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from lxml import etree

from publisher.config.files import read_text
from publisher.domain.errors import UsageError
from publisher.domain.stories import Document
from publisher.domain.time import system_clock
from publisher.i18n import join, msg
from publisher.render.markdown import parse, plain_text
from publisher.sources.contract import Payload
from publisher.sources.folder import read_document
from publisher.sources.html_text import html_to_text
from publisher.sources.pages import parse_page
from publisher.sources.passages import split_passages
from publisher.sources.urls import resolve_web_url

_ADVICE = msg("Save it as text, Markdown or HTML.")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.IGNORECASE)
_OTHER_FORMAT = re.compile(r"%PDF-|\{\\rtf|From: <Saved by|MIME-Version:")
_OWN_ADDRESS = "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content"


@dataclass(frozen=True)
class SourceFile:
    """A local file's text as a source document, and the links in it."""

    document: Document
    links: tuple[str, ...]  # the targets of its links and images


def read_source_file(path: Path) -> SourceFile:
    """Read a text, Markdown or HTML file as a source to check an article against.

    Raises UsageError for a web address, another format, or a file with no text.
    """
    if path.parts[:1] in (("http:",), ("https:",)):
        raise UsageError(
            msg("--source takes files, not addresses. Save the page, and give that file.")
        )
    text = read_text(path, advice=_ADVICE)
    if _OTHER_FORMAT.match(text):
        problem = msg("{path} is a PDF, RTF or single-file web archive.", path=path)
        raise UsageError(join(" ", [problem, _ADVICE]))
    is_html = path.suffix.lower() in _HTML_SUFFIXES or _HTML.match(text)
    try:
        source = _parse_html_source(text, path) if is_html else _read_text_source(path)
    except RecursionError:
        raise UsageError(msg("{path} nests its markup too deeply to read.", path=path)) from None
    if not source.document.passages:
        raise UsageError(msg("{path} has no text to check against.", path=path))
    return source


def _parse_html_source(markup: str, path: Path) -> SourceFile:
    """Extract a saved web page's text, title, own address and links."""
    page = parse_page(Payload(markup.encode(), str(path), "text/html; charset=utf-8"))
    tree = etree.HTML(f"{markup}<p>".encode(), etree.HTMLParser(encoding="utf-8"))
    url = next(filter(None, map(resolve_web_url, _xpath_strings(tree, _OWN_ADDRESS))), None)
    site = "".join(_xpath_strings(tree, "//meta[@property='og:site_name']/@content")[:1])
    targets = _xpath_strings(tree, "//a/@href | //img/@src | //img/@data-src")
    links = tuple(resolve_web_url(target, url or "") or target for target in targets)
    passages = split_passages(page.text or html_to_text(markup))
    document = Document(page.title, url, site, page.published, system_clock(), passages)
    return SourceFile(document, links)


def _xpath_strings(tree: etree._Element, path: str) -> list[str]:
    found = tree.xpath(path)
    return [str(each) for each in found] if isinstance(found, list) else []


def _read_text_source(path: Path) -> SourceFile:
    """Read a plain text or Markdown file as a source, with the links of the Markdown."""
    item = read_document(path, path.name, ZoneInfo("UTC"))
    text, links = item.text, []
    if path.suffix.lower() in (".md", ".markdown"):
        nodes = (node for node in parse(text).walk() if node.type in ("link", "image"))
        links = [str(node.attrs.get("href") or node.attrs["src"]) for node in nodes]
        text = plain_text(text)
    document = Document(
        item.title, item.url, "", item.published, system_clock(), split_passages(text)
    )
    return SourceFile(document, tuple(links))
