"""Reads the characters that a PDF's pages show, and sets them in lines."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from ctypes import addressof, c_double, c_uint, c_ushort, create_string_buffer
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from publisher.sources.documents.extract import MAX_PAGES, CannotExtract, Extract
from publisher.sources.documents.pdf_layout import (
    Glyph,
    Line,
    build_lines,
    find_title,
    join_lines,
    remove_running_lines,
)

_MIN_SIZE = 2  # in points; anything smaller is not meant to be read
_MIN_CONTRAST = 24  # in levels of grey
_MIN_PAGE_CHARACTERS = 20  # A scan may bear a page number or a scanner's stamp.
_MAX_UNMAPPED_SHARE = 0.3
_PICTURE_PIXELS = 900  # on the longer side
_MAX_NOTE_BYTES = 4000

_Box = tuple[float, float, float, float]  # left, bottom, right and top, in points


@dataclass(frozen=True)
class _Style:
    """How one run of text is drawn."""

    size: float
    angle: int  # in degrees
    is_unpainted: bool
    grey: float


def extract_pdf(data: bytes) -> Extract:
    """Return a PDF's text in paragraphs, without hidden text, running headers and page numbers."""
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise CannotExtract("locked" if is_locked else "damaged") from None
    if len(document) > MAX_PAGES:
        raise CannotExtract("pages")
    pages: list[list[Line]] = []
    asides, scanned = [], []
    for number, page in enumerate(document, 1):
        glyphs, hidden = _read_glyphs(page)
        asides += [hidden, *_read_comments(page)]
        unmapped = sum(not each.text.isprintable() or each.text == "\ufffd" for each in glyphs)
        is_garbled = unmapped > _MAX_UNMAPPED_SHARE * len(glyphs)
        if is_garbled or (len(glyphs) < _MIN_PAGE_CHARACTERS and _has_picture(page)):
            scanned.append(number)
            asides.append("".join(each.text for each in glyphs))
        else:
            pages.append(build_lines(glyphs))
        page.close()
    pages, running = remove_running_lines(pages)
    if not any(pages):
        raise CannotExtract("scan")
    text = join_lines(pages)
    numbers = (number for number in range(1, len(document) + 1) if number not in scanned)
    starts = list(_find_page_starts(text, zip(numbers, pages, strict=True)))
    return Extract(text, find_title(pages[0]), asides + running, scanned, starts)


def _find_page_starts(
    text: str, pages: Iterable[tuple[int, list[Line]]]
) -> Iterator[tuple[int, int]]:
    """Yield the offset in the joined text at which each page starts, and its number."""
    end = 0
    for number, lines in pages:
        for line in lines:
            words = line.text.rstrip("-")  # Joining may have dropped that hyphen.
            start = max(text.find(words, end), end)
            if line is lines[0]:
                yield start, number
            end = start + len(words)


def _has_picture(page: Any) -> bool:
    return any(True for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE]))


def _read_glyphs(page: Any) -> tuple[list[Glyph], str]:
    """Return the characters that a reader sees on a page, and the text of the rest."""
    page.set_rotation(0)
    text = page.get_textpage()
    characters = list(_list_characters(text))
    if not characters:
        return [], ""
    angle = Counter(style.angle for *_, style in characters).most_common(1)[0][0]
    # Text recognition lays unpainted text over a scan.
    unpainted = sum(style.is_unpainted for *_, style in characters)
    is_recognized = 2 * unpainted > len(characters) and _has_picture(page)
    picture = _PagePicture(page)
    glyphs, hidden = [], []
    for index, character, spaced, style in characters:
        box = text.get_charbox(index, loose=True)
        is_aslant = abs((style.angle - angle + 180) % 360 - 180) > 10  # a watermark or a stamp
        is_unpainted = style.is_unpainted and not is_recognized
        is_unseen = is_aslant or is_unpainted or style.size < _MIN_SIZE or picture.lacks(box)
        shown = character
        if is_unseen or (not style.is_unpainted and picture.hides(box, style.grey)):
            hidden.append(" " * spaced + character)
            if is_unseen or style.grey > _MIN_CONTRAST:
                continue
            shown = "█"  # Without its bar, a sentence would seem to be whole.
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        left, right = sorted(_turn(box[n], box[n + 1], angle)[0] for n in (0, 2))
        baseline = _turn(x.value, y.value, angle)[1]
        glyphs.append(Glyph(shown, left, right, baseline, style.size, spaced))
    return glyphs, "".join(hidden)


def _turn(x: float, y: float, angle: int) -> tuple[float, float]:
    """Return where a point lies once text at this angle is turned level."""
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cosine + y * sine, y * cosine - x * sine


def _list_characters(text: Any) -> Iterator[tuple[int, str, bool, _Style]]:
    """Yield each character's index and text, whether a space is before it, and its style."""
    styles: dict[int, _Style] = {}
    spaced = False
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        character = "-" if code in (0x2, 0xAD, 0xFFFE) else chr(code)  # a hyphen that ends a line
        if character.isspace() or not (run := raw.FPDFText_GetTextObject(text, index)):
            spaced = spaced or character not in "\r\n"
            continue
        if (key := addressof(run.contents)) not in styles:
            styles[key] = _read_style(text, index, run)
        yield index, character, spaced, styles[key]
        spaced = False


def _read_style(text: Any, index: int, run: Any) -> _Style:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text, index, matrix)
    red, green, blue, alpha = c_uint(), c_uint(), c_uint(), c_uint(255)
    raw.FPDFText_GetFillColor(text, index, red, green, blue, alpha)
    mode = raw.FPDFTextObj_GetTextRenderMode(run)
    return _Style(
        abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d),
        round(math.degrees(math.atan2(matrix.b, matrix.a))),
        mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or not alpha.value,
        0.3 * red.value + 0.59 * green.value + 0.11 * blue.value,
    )


class _PagePicture:
    """A page as it looks, in shades of grey."""

    def __init__(self, page: Any) -> None:
        self._left, _, _, self._top = page.get_bbox()
        self._scale = _PICTURE_PIXELS / max(page.get_size())
        bitmap = page.render(scale=self._scale, grayscale=True)
        self._pixels, self._stride = bytes(bitmap.buffer), bitmap.stride
        self._width, self._height = bitmap.width, bitmap.height

    def _locate(self, box: _Box) -> tuple[int, int, int, int]:
        """Return a box's left, right, top and bottom in pixels."""
        left, right = (round((x - self._left) * self._scale) for x in (box[0], box[2]))
        top, bottom = (round((self._top - y) * self._scale) for y in (box[3], box[1]))
        return left, right, top, bottom

    def lacks(self, box: _Box) -> bool:
        """Tell whether a character is off the page."""
        left, right, top, bottom = self._locate(box)
        return right < 0 or left >= self._width or bottom < 0 or top >= self._height

    def hides(self, box: _Box, grey: float) -> bool:
        """Tell whether a character's own colour is all that shows where it is.

        That is white text on white, and text that was blacked out but not removed.
        """
        left, right, top, bottom = self._locate(box)
        # The box is wider than the ink, so its edges may lie outside a black bar.
        margin, middle = (bottom - top) // 4, (left + right) // 2
        reach = max((right - left) // 3, 1)
        start, end = max(middle - reach, 0), min(middle + reach + 1, self._width)
        rows = range(max(top + margin, 0), min(bottom - margin + 1, self._height))
        offsets = (row * self._stride for row in rows)
        shades = b"".join(self._pixels[at + start : at + end] for at in offsets)
        return bool(shades) and max(max(shades) - grey, grey - min(shades)) < _MIN_CONTRAST


def _read_comments(page: Any) -> Iterator[str]:
    """Yield the start of each note that somebody has stuck on a page."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note = raw.FPDFPage_GetAnnot(page, index)
        size = raw.FPDFAnnot_GetStringValue(note, b"Contents", None, 0)
        buffer = create_string_buffer(size)
        letters = (c_ushort * (size // 2)).from_buffer(buffer)
        raw.FPDFAnnot_GetStringValue(note, b"Contents", letters, size)
        raw.FPDFPage_CloseAnnot(note)
        yield buffer.raw[:_MAX_NOTE_BYTES].decode("utf-16-le", "ignore").rstrip("\0")
