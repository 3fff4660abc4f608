"""Tells a document's format by its bytes, and gives the text of a PDF or DOCX file."""

import re
from dataclasses import replace
from io import BytesIO
from typing import Literal
from zipfile import BadZipFile, ZipFile

from publisher.config.files import OLD_OFFICE
from publisher.domain.text import strip_controls
from publisher.sources.documents.extract import Extract
from publisher.sources.documents.isolation import extract_in_child
from publisher.sources.html_text import html_to_line, html_to_text

BinaryFormat = Literal["pdf", "docx"]

_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-")
_OPENING_HEADING = re.compile(r"<h[1-3]>.*?</h[1-3]>")
_BACK_LINK = re.compile(r'<a href="#(?:foot|end)note-ref-\d+">↑</a>')
_NOTE_REFERENCE = re.compile(r'<a href="#((?:foot|end)note-\d+)"[^>]*>[^<]*</a>')


def detect_binary_format(data: bytes) -> BinaryFormat | None:
    """Return "pdf", or "docx" for any zip file, or None for anything else."""
    if _PDF.match(data):
        return "pdf"
    return "docx" if data.startswith(b"PK\x03\x04") else None


def is_workbook(data: bytes) -> bool:
    """Tell a workbook from other Office files, by the names of its parts."""
    if data.startswith(OLD_OFFICE):
        has_book, has_text = (
            name.encode("utf-16-le") in data for name in ("Workbook", "WordDocument")
        )
        return has_book and not has_text
    try:
        with ZipFile(BytesIO(data)) as package:
            is_open_document = b"opendocument.spreadsheet" in data[:200]
            return is_open_document or any(each.startswith("xl/") for each in package.namelist())
    except (BadZipFile, NotImplementedError, ValueError):
        return False


def extract_text(kind: BinaryFormat, data: bytes, name: str) -> Extract:
    """Return a PDF's or DOCX file's plain text, or raise `UnreadableDocument`."""
    found = extract_in_child(kind, data, name)
    if kind == "pdf":
        return replace(found, body=strip_controls(found.body), title=strip_controls(found.title))
    heading = _OPENING_HEADING.match(found.body)
    markup, title = _inline_notes(found.body), html_to_line(heading[0]) if heading else ""
    return replace(found, body=html_to_text(markup), title=title, markup=markup)


def _inline_notes(markup: str) -> str:
    """Put each footnote where it is referred to, so that it leaves with a passage that is cut."""
    body, start, rest = re.split(r'(<ol>(?=<li id="(?:foot|end)note-)|\Z)', markup, maxsplit=1)
    if not start:
        return markup
    parts = re.split(r'<li id="((?:foot|end)note-\d+)">', _BACK_LINK.sub("", rest))[1:]
    notes = {
        key: re.sub("<[^>]*>", "", text) for key, text in zip(parts[::2], parts[1::2], strict=True)
    }
    return _NOTE_REFERENCE.sub(
        lambda found: f"</sup> [{notes.get(found[1], '').strip()}]<sup>", body
    )
