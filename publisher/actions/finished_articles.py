"""Reads an article that an editor has finished, from Markdown or DOCX."""

import re
from pathlib import Path

from bs4 import BeautifulSoup
from lxml import etree
from markdownify import MarkdownConverter

from publisher.actions.article_files import parse_article_file
from publisher.config.files import check_size, read_bytes
from publisher.domain.errors import UsageError
from publisher.domain.posts import Content
from publisher.domain.text import shorten
from publisher.i18n import msg
from publisher.sources.documents.formats import detect_binary_format, is_workbook
from publisher.sources.documents.isolation import extract_in_child
from publisher.sources.documents.marks import MarkKind, find_marks
from publisher.sources.documents.reader import (
    MAX_FILE_BYTES,
    decode_document,
    require_no_marked_aside,
)
from publisher.sources.html_text import preserve_figures

_MAX_TITLE_LENGTH = 120  # of a first paragraph that is taken for the title
_PICTURE_DATA = re.compile(r"(?<=;base64,)[\w+/=]+", re.ASCII)


def read_finished_article(path: Path) -> Content:
    """Read a Markdown or DOCX file as an article. A DOCX file's pictures come as data URIs."""
    data = read_bytes(path, limit=MAX_FILE_BYTES)
    title = "" if detect_binary_format(data) else path.stem
    return parse_finished_article(convert_to_markdown(data, str(path)), str(path), title)


def parse_finished_article(markdown: str, name: str, title: str = "") -> Content:
    """Parse an article that needs a title, and must have nothing marked off the record.

    It is refused and not cut, since an article with a piece missing is no longer finished.
    """
    text = _PICTURE_DATA.sub("", markdown)
    for mark in find_marks(text):
        typed = text[mark.start : mark.end].strip()
        is_link = text[mark.end : mark.end + 1] == "("
        if mark.is_bracketed and mark.kind not in (MarkKind.END, MarkKind.SPOKEN) and not is_link:
            raise UsageError(
                msg(
                    "{name} has the off-the-record mark {mark}. Take out the mark, and what it "
                    "covers.",
                    name=name,
                    mark=shorten(typed, 40),
                )
            )
    content = parse_article_file(markdown, name, Content(title, ""))
    if not content.title:
        raise UsageError(msg("The article needs a title."))
    return content


def convert_to_markdown(data: bytes, name: str) -> str:
    """Return the Markdown of a Markdown, text or DOCX file."""
    check_size(data, name, limit=MAX_FILE_BYTES)
    kind = detect_binary_format(data)
    if kind == "pdf":
        raise UsageError(
            msg("{name} is a PDF. Give the article as Markdown or DOCX instead.", name=name)
        )
    if is_workbook(data):
        raise UsageError(
            msg("{name} is a workbook. Give the article as Markdown or DOCX instead.", name=name)
        )
    if kind is None:
        return decode_document(data, name)
    found = extract_in_child("illustrated docx", data, name)
    require_no_marked_aside(found.asides, name)
    return _convert_html(found.body)


def _convert_html(markup: str) -> str:
    """Convert mammoth's HTML to Markdown that opens with its title."""
    root = etree.HTML(
        f"<body>{markup}".encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True)
    )
    preserve_figures(root)
    soup = BeautifulSoup(etree.tostring(root, encoding="unicode", method="html"), "html.parser")
    for link in soup.select('a[href^="#"]'):  # to footnotes and bookmarks, which a post lacks
        link.replace_with("" if link.get_text() == "↑" else link.get_text())
    for heading in soup.select("h1")[1:]:
        heading.name = "h2"
    first = soup.select_one("body > *")
    words = first.get_text().strip() if first else ""
    if first and first.name in ("p", "h1", "h2") and _is_title(words):
        for heading in soup.select("h1"):
            heading.name = "h2"
        first.name, first.string = "h1", words
    converter = MarkdownConverter(
        heading_style="ATX",
        bullets="-",
        escape_misc=True,
        table_infer_header=True,
        keep_inline_images_in=["td", "th", "h2", "h3"],
    )
    return converter.convert_soup(soup).strip()


def _is_title(words: str) -> bool:
    """Tell whether an opening paragraph is a title, which many only set in bold or large type."""
    return 0 < len(words) <= _MAX_TITLE_LENGTH and not words.endswith((".", "。", ",", "，"))
