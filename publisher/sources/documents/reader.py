"""Reads one of the user's own documents, whatever its format, without what is off the record."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePath
from zoneinfo import ZoneInfo

import structlog

from publisher.config.files import MAX_TEXT_BYTES, OLD_OFFICE, check_size, decode_file, read_bytes
from publisher.domain.stories import Landmark, Omission
from publisher.domain.text import one_line, shorten, title_key
from publisher.i18n import msg
from publisher.sources.contract import (
    DOCUMENT_SUFFIXES,
    HTML_SUFFIXES,
    MAX_TITLE_LENGTH,
    TABLE_SUFFIXES,
    Payload,
)
from publisher.sources.dates import parse_date
from publisher.sources.documents.formats import (
    BinaryFormat,
    detect_binary_format,
    extract_text,
    is_workbook,
)
from publisher.sources.documents.isolation import UnreadableDocument, build_refusal
from publisher.sources.documents.marks import has_marks, is_request_for_secrecy
from publisher.sources.documents.off_record import remove_off_record
from publisher.sources.documents.structure import mark_structure, read_plain_page
from publisher.sources.documents.tables import read_tables
from publisher.sources.html_text import html_to_text, tidy_text
from publisher.sources.pages import parse_page
from publisher.sources.passages import quote_opening
from publisher.sources.urls import resolve_web_url
from publisher.text.front_matter import parse_front_matter, split_front_matter

MAX_FILE_BYTES = 30_000_000  # of a PDF, a DOCX file or a workbook
_MAX_FRONT_MATTER_LENGTH = 20_000
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_OTHER_FORMAT = re.compile(rb"\{\\rtf|From: <Saved by|MIME-Version:|\x89PNG|\xff\xd8\xff|GIF8")
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)\b", re.IGNORECASE)
_ANGLED = re.compile(r"<(?:!--)?([^<>=]{1,60}?)(?:--)?>")
_CODE_OR_HEADING = re.compile(
    r"^(`{3,}+|~{3,}+)(?s:.*?)(?:^\1|\Z)|^#{1,6} +(?P<hashed>.+)|^(?P<ruled>\S.*)\n={3,}$",
    re.MULTILINE,
)
_UTC = ZoneInfo("UTC")

log = structlog.get_logger()


@dataclass(frozen=True)
class DocumentText:
    """What may be used of a document. Nothing in it comes from the file's name or metadata."""

    text: str
    heading: str = ""
    url: str | None = None
    published: datetime | None = None
    omissions: tuple[Omission, ...] = ()
    scanned_pages: tuple[int, ...] = ()  # of a PDF whose other pages have text
    markup: str = ""  # of an HTML file with nothing off the record
    is_pdf: bool = False
    landmarks: tuple[Landmark, ...] = ()
    marked_text: str = ""  # of an HTML or DOCX file, with Markdown's marks for headings and lists

    @property
    def title(self) -> str:
        """Its heading, or else its opening words."""
        return shorten(one_line(self.heading), MAX_TITLE_LENGTH) or quote_opening(self.text)


def read_document_file(path: Path, zone: ZoneInfo = _UTC) -> DocumentText:
    """Read a document from the disk, or raise `UsageError` with what to do."""
    return read_document(read_bytes(path, limit=MAX_FILE_BYTES), str(path), zone)


def read_document(data: bytes, name: str, zone: ZoneInfo = _UTC) -> DocumentText:
    """Read a document by its bytes. `name` is for errors, and may say that it is HTML or CSV."""
    check_size(data, name, limit=MAX_FILE_BYTES)
    if is_workbook(data):
        return _read_tables(data, name)
    if kind := detect_binary_format(data):
        return _read_binary(kind, data, name)
    text, is_table = decode_document(data, name), name.lower().endswith(TABLE_SUFFIXES)
    # Many systems export a web page, or text with tabs, under the name of a workbook.
    is_export = is_table and re.match(r"\s*<(?:meta|table)\b", text, re.IGNORECASE)
    if name.lower().endswith(HTML_SUFFIXES) or _HTML.match(text) or is_export:
        return _read_html(text, name, zone)
    return _read_tables(data, name) if is_table else read_notes(text, zone)


def decode_document(data: bytes, name: str) -> str:
    """Decode a file that is no PDF or DOCX, or say why it cannot be read as text."""
    if data.startswith(OLD_OFFICE):
        if _ENCRYPTED in data:
            raise build_refusal("locked", name)
        if name.lower().endswith(TABLE_SUFFIXES):
            raise build_refusal("damaged", name)
        raise UnreadableDocument(
            msg("{name} is in an old Office format, such as .doc. Save it as DOCX.", name=name)
        )
    if _OTHER_FORMAT.match(data):
        raise build_refusal("not_docx", name)
    if name.lower().endswith((".pdf", ".docx")) and not _HTML.match(data[:200].decode("latin-1")):
        raise build_refusal("damaged", name)
    check_size(data, name, limit=MAX_TEXT_BYTES)
    return decode_file(data, name, advice=msg("Save it as UTF-8 text."))


def read_notes(typed: str, zone: ZoneInfo = _UTC) -> DocumentText:
    """Read plain text or Markdown, with the title, address and date in any front matter."""
    text, omissions = remove_off_record(typed)
    fields, text = _read_front_matter(tidy_text(text))
    return DocumentText(
        text.strip("\n"),
        one_line(fields.get("title", "")) or _find_first_heading(text),
        resolve_web_url(fields.get("url", "")),
        parse_date(fields.get("date", ""), zone),
        omissions,
    )


def _read_binary(kind: BinaryFormat, data: bytes, name: str) -> DocumentText:
    found = extract_text(kind, data, name)
    require_no_marked_aside(found.asides, name)
    text, omissions = remove_off_record(found.body)
    return DocumentText(
        text,
        found.title if title_key(found.title) in title_key(text) else "",
        omissions=omissions,
        scanned_pages=tuple(found.scanned_pages),
        is_pdf=kind == "pdf",
        landmarks=()
        if omissions
        else tuple(Landmark(at, "page", n) for at, n in found.page_starts),
        marked_text=found.markup and mark_structure(text, found.markup),
    )


def _read_tables(data: bytes, name: str) -> DocumentText:
    whole, landmarks = read_tables(data, name)
    text, omissions = remove_off_record(whole)
    first = re.search(r"^(?!## ).+", text, re.MULTILINE)  # a title, or else the header
    heading, marks = first[0].strip("| ") if first else "", landmarks if text == whole else ()
    return DocumentText(text, heading, omissions=omissions, landmarks=marks)


def require_no_marked_aside(asides: list[str], name: str) -> None:
    """Refuse a file with a mark outside its text, since what that covers cannot be known."""
    if any(map(is_request_for_secrecy, asides)):
        raise UnreadableDocument(
            msg(
                "{name} has an off-the-record mark in a comment, a header or hidden text, so it "
                "is unclear what that covers. Delete it, and put [off the record] and "
                "[/off the record] around the words themselves.",
                name=name,
            )
        )


def _read_html(markup: str, name: str, zone: ZoneInfo) -> DocumentText:
    """Read a saved page's article or, if it has marks, all its text: extraction might drop one."""
    shown = _ANGLED.sub(lambda tag: f"[{tag[1]}]" if has_marks(f"[{tag[1]}]") else tag[0], markup)
    whole = html_to_text(shown)
    text, omissions = remove_off_record(whole)
    if omissions:
        return DocumentText(text, omissions=omissions, marked_text=mark_structure(text, shown))
    page = parse_page(Payload(markup.encode(), name, "text/html; charset=utf-8"), zone)
    text = read_plain_page(markup, page.text) or whole
    marked = mark_structure(text, markup)
    read = DocumentText(text, published=page.published, markup=markup, marked_text=marked)
    # Word and browsers give an untitled page its file's name.
    is_file_name = page.title.lower().endswith((*DOCUMENT_SUFFIXES, ".doc")) or (
        title_key(page.title) == title_key(PurePath(name).stem) and page.title not in whole
    )
    return read if is_file_name else replace(read, heading=page.title)


def _read_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return the string fields of the YAML front matter, and the text that follows it."""
    front, body = split_front_matter(text)
    if not front:
        return {}, body
    fields = parse_front_matter(front) if len(front) <= _MAX_FRONT_MATTER_LENGTH else None
    if fields is None:
        log.warning("source.front_matter_ignored", reason="It is not valid YAML.")
        return {}, text
    return {key: value for key, value in fields.items() if isinstance(value, str)}, body


def _find_first_heading(text: str) -> str:
    """Return the first Markdown heading outside code blocks, or "" if there is none."""
    for found in _CODE_OR_HEADING.finditer(text):
        if heading := found["hashed"] or found["ruled"]:
            return re.sub(r" #+$", "", heading).strip("*")
    return ""
