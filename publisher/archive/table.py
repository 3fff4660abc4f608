"""Reads a table of titles and links as posts with no text."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from zoneinfo import ZoneInfo

from publisher.archive.source import ImportProgress
from publisher.config.files import check_size
from publisher.config.sheets import SheetRow, parse_sheets
from publisher.domain.archive import PostCopy, Route, hash_text
from publisher.domain.archive_imports import Found, Skipped
from publisher.domain.errors import UsageError
from publisher.domain.text import title_key
from publisher.domain.urls import make_url_key
from publisher.i18n import msg
from publisher.readership.tables import cells, dates
from publisher.readership.tables.columns import POSTS_HEADER, PostColumns, find_post_columns
from publisher.readership.tables.table import MAX_BYTES, TOTALS, describe_row
from publisher.sources.urls import resolve_web_url

_BARE_ADDRESS = re.compile(r"[\w-]+(?:\.[\w-]+)+/\S*", re.ASCII)
_NOT_PUBLIC = re.compile(
    r"draft|private|pending|future|scheduled|trash|protected|deleted|草稿|私密|待|定时|未发|删除|密码"
)


def read_table(data: bytes, name: str, zone: ZoneInfo, progress: ImportProgress) -> Iterator[Found]:
    """Yield a post for each row of a CSV, TSV, xls or xlsx file."""
    check_size(data, name, limit=MAX_BYTES)
    sheets = parse_sheets(data, name, POSTS_HEADER)
    progress.total = sum(len(sheet.body) for sheet in sheets)
    for sheet in sheets:
        try:
            columns = find_post_columns(sheet.header.cells)
        except ValueError as error:
            raise UsageError(msg("{place}: {problem}", place=name, problem=str(error))) from None
        order = dates.detect_date_order(row.cell(columns.published) for row in sheet.body)
        for row in sheet.body:
            progress.done += 1
            try:
                if row.cells != sheet.header.cells and not row.cell(0).startswith("```"):
                    yield _parse_row(row, columns, order, zone)
            except ValueError as error:
                yield Skipped(describe_row(sheet.name, row.number), str(error))


def _parse_row(
    row: SheetRow, columns: PostColumns, order: dates.DateOrder | None, zone: ZoneInfo
) -> PostCopy:
    """Parse a row, or raise `ValueError` with the reason to leave it out."""
    title, link = row.cell(columns.title), row.cell(columns.url)
    if _NOT_PUBLIC.search(row.cell(columns.status).lower()):
        raise ValueError(msg("It is not published yet."))
    if not title:
        raise ValueError(msg("It has no title."))
    url = resolve_web_url(f"https://{link}" if _BARE_ADDRESS.fullmatch(link) else link)
    if not (url or cells.is_missing(link)):
        raise ValueError(msg("{cell} is not a web address.", cell=cells.quote_cell(link)))
    if not url and title_key(title) in TOTALS:
        raise ValueError(msg("it is a row of totals."))
    day = dates.parse_day(row.cell(columns.published), order)
    if not (url or day):
        raise ValueError(msg("It has neither a link nor a date."))
    key = f"row {make_url_key(url) if url else hash_text(f'{title_key(title)} {day}')}"
    published = datetime.combine(day, time(), zone) if day else None
    return PostCopy(key, Route.TABLE, title, "", published, url)
