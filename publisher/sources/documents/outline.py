"""Tells which heading each line of a document is under, and for a row, its table's header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_HEADING = re.compile(r"(#{1,6}) +(\S.*)")
# How plain text and PDFs name their chapters.
_CHAPTER = re.compile(
    r"(?:(?:chapter|section|part|article|appendix) +(?:\d+|[IVX]+|[A-Z])\b"
    r"|第[\d一二三四五六七八九十百]+(?:[章节篇]|部分)|[一二三四五六七八九十]+、"
    r"|\d+(?:\.\d+)+ +(?-i:[^a-z\W]))"
    r"[^.。;；,，|]{0,60}",
    re.IGNORECASE,
)
_RULE = re.compile(r"\|?(?: *:?-+:? *\|)+(?: *:?-+:? *)?")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_MAX_CAPTION_LENGTH = 200
_MAX_CAPTION_LINES = 3


@dataclass(frozen=True)
class Line:
    """A line that is not blank, and where it stands."""

    start: int
    text: str
    heading: str  # the last one, as written; its own text if it is one
    level: int = 0  # of a heading
    header: str = ""  # of the table, for a row below that
    caption: str = ""  # the short lines above that table


def list_lines(text: str) -> Iterator[Line]:
    """Yield a text's lines. Headings are Markdown's or numbered, and bars divide a row's cells."""
    heading = header = caption = ""
    above: list[str] = []
    is_code, end = False, 0
    for found in re.finditer(r"\S.*", text):
        line, start = found[0], text.rfind("\n", end, found.start()) + 1
        follows_gap, end = start > end + 1, found.end()
        is_code ^= line.startswith(("```", "~~~"))
        if not is_code and (line.startswith("|") or " | " in line):
            # Rows from HTML are paragraphs, while a gap ends a Markdown table.
            if not header or (follows_gap and line.startswith("|")):
                header, caption, above = line, "\n\n".join(above[-_MAX_CAPTION_LINES:]), []
                yield Line(start, line, heading)
            elif _RULE.fullmatch(line):
                header += f"\n{line}"
            else:
                yield Line(start, line, heading, 0, header, caption)
            continue
        marked = _HEADING.match(line)
        level = 0 if is_code else len(marked[1]) if marked else 2 * bool(_CHAPTER.fullmatch(line))
        heading, header = line if level else heading, ""
        is_caption = not level and len(line) <= _MAX_CAPTION_LENGTH
        above = [*above[-_MAX_CAPTION_LINES:], line] if is_caption else []
        yield Line(start, line, heading, level)


def label_cells(row: Line) -> str:
    """Return a row as "Item: Desk; Price: 120", or as it is if it does not match its header."""
    names, cells = (
        [each.strip().replace(r"\|", "|") for each in _CELL_EDGE.split(line)]
        for line in (row.header.partition("\n")[0], row.text)
    )
    if len(names) != len(cells):
        return row.text
    pairs = zip(names, cells, strict=True)
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
