"""Reads a table of articles and their reads, as people save it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

from publisher.config.files import OFFICE_FILES, check_size, read_bytes
from publisher.config.sheets import Sheet, SheetRow, parse_sheets
from publisher.domain.errors import UsageError
from publisher.domain.readings import ReadsRow
from publisher.domain.text import HAN_CHARACTER, fold, one_line, title_key
from publisher.i18n import msg
from publisher.readership.tables import cells, dates
from publisher.readership.tables.columns import READS_HEADER, Columns, find_columns, find_table_span
from publisher.readership.tables.overflow import find_displaced_cell

MAX_BYTES = 50_000_000
MAX_UNREADABLE = 1_000  # rows
TOTALS = ("total", "totals", "grandtotal", "sum", "合计", "总计", "汇总", "小计", "合計", "總計")
_AVERAGES = (
    *("average", "averages", "avg", "mean", "median"),
    *("平均", "平均值", "平均数", "平均數", "平均阅读", "平均阅读量"),
    *("篇均", "篇均阅读", "均值", "中位数"),
)
_REMARK = re.compile(r"#|```|\*? ?(?:备注|備註|注|註|说明|說明|数据来源|notes?|source) ?:")
_HALF_A_YEAR = timedelta(days=183)

Value = TypeVar("Value")


@dataclass(frozen=True)
class SkippedRow:
    """A row, or one cell of it, that was left out, and why."""

    sheet: str | None
    row: int
    reason: str
    column: str | None = None  # if only this cell was left out, and the rest of the row was read

    def __str__(self) -> str:
        place = describe_row(self.sheet, self.row)
        if self.column:
            place = msg("{row}, column {column}", row=place, column=repr(self.column))
        return msg("{place}: {reason}", place=place, reason=self.reason)


@dataclass(frozen=True)
class ReadsTable:
    """The rows read from a file of reads, and those that were skipped."""

    rows: list[ReadsRow]
    skipped: list[SkippedRow]


def read_table(path: Path, today: date) -> ReadsTable:
    """Read and parse a file that lists articles and their reads."""
    return parse_table(read_bytes(path, limit=MAX_BYTES), str(path), today)


def parse_table(data: bytes, name: str, today: date) -> ReadsTable:
    """Parse a CSV, TSV, xls or xlsx file of articles and their reads; `name` is for messages.

    A date with no year is the last such day up to `today`. Raises `UsageError` if the file is
    ambiguous, or if none of its rows can be read.
    """
    name = one_line(name)
    check_size(data, name, limit=MAX_BYTES)
    rows: list[ReadsRow] = []
    skipped: list[SkippedRow] = []
    unreadable: list[SkippedRow] = []
    for sheet in parse_sheets(data, name, READS_HEADER):
        reader = _SheetReader(sheet, name, today, unreadable, data.startswith(OFFICE_FILES))
        rows += reader.parse_rows()
        skipped += sorted(reader.skipped, key=lambda each: each.row)
    if unreadable and not rows:
        raise _file_error(name, unreadable[0].sheet, unreadable[0].row, unreadable[0].reason)
    return ReadsTable(rows, skipped)


class _SheetReader:
    """Parses one sheet's rows, and records those that it skips."""

    def __init__(
        self, sheet: Sheet, file: str, today: date, unreadable: list[SkippedRow], is_workbook: bool
    ) -> None:
        self.sheet, self.file, self.today = sheet, file, today
        self.unreadable, self.is_workbook = unreadable, is_workbook
        self.skipped: list[SkippedRow] = []
        self.span = find_table_span(sheet.header.cells)
        self.header = SheetRow(sheet.header.number, sheet.header.cells[self.span])
        try:
            self.columns = find_columns(self.header.cells)
        except ValueError as error:
            raise _file_error(file, sheet.name, self.header.number, str(error)) from None

    def parse_rows(self) -> Iterator[ReadsRow]:
        """Yield each article's parsed row, recording the unreadable ones as skipped."""
        columns = self.columns
        lines, partial_counts = _keep_channel_totals(list(self._iter_article_rows()), columns)
        for line in partial_counts:
            self._skip_unreadable(
                line, msg("it has no row for 全部, and the channels overlap if added up.")
            )
        self._require_one_platform(lines)
        dated = (columns.published, columns.counted_on)
        order = dates.detect_date_order({line.cell(each) for line in lines for each in dated})
        percent = cells.is_percent_column(
            line.cell(columns.finish_rate) for line in (self.header, *lines)
        )
        rate = partial(cells.parse_rate, percent=percent)
        for line in lines:
            try:
                yield self._parse_row(line, order, rate)
            except ValueError as error:
                self._skip_unreadable(line, str(error))

    def _require_one_platform(self, lines: Sequence[SheetRow]) -> None:
        """Raise if an article has rows for two platforms, with no address to tell them apart."""
        columns = self.columns
        first_rows: dict[tuple[str, ...], SheetRow] = {}
        for line in (each for each in lines if each.cell(columns.channel)):
            key = title_key(line.cell(columns.title)), line.cell(columns.url)
            first = first_rows.setdefault(key, line)
            one, other = first.cell(columns.channel), line.cell(columns.channel)
            differ = first.cell(columns.reads) != line.cell(columns.reads)
            if differ and title_key(one) != title_key(other):
                problem = msg(
                    "this article has reads for both {one} and {other}. "
                    "Import a table for each destination.",
                    one=cells.quote_cell(one),
                    other=cells.quote_cell(other),
                )
                raise _file_error(self.file, self.sheet.name, line.number, problem)

    def _iter_article_rows(self) -> Iterator[SheetRow]:
        """Yield the rows about articles; raise if a separator may have moved a row's cells."""
        for whole in self.sheet.body:
            line = SheetRow(whole.number, whole.cells[self.span])
            if not any(line.cells) or line.cells == self.header.cells:
                continue
            if reason := self._explain_not_an_article(line):
                self.skipped.append(SkippedRow(self.sheet.name, line.number, reason))
            elif extra := find_displaced_cell(self.header, line, self.columns):
                raise _file_error(
                    self.file,
                    self.sheet.name,
                    line.number,
                    msg(
                        "{cell} is past the last heading. Give its column a heading, "
                        'or quote a title or number that holds the separator, like "1,234".',
                        cell=cells.quote_cell(extra),
                    ),
                )
            else:
                yield line

    def _explain_not_an_article(self, line: SheetRow) -> str | None:
        """Return why a row is not about an article, such as being a total, or None if it is."""
        columns = self.columns
        first, *others = filter(None, line.cells)
        is_dated = line.cell(columns.published) not in ("", first, "-")
        if not is_dated and "://" not in "".join(others):
            if title_key(first) in TOTALS:
                return msg("it is a row of totals.")
            if title_key(first) in _AVERAGES:
                return msg("it is a row of averages.")
        is_remark = not others and _REMARK.match(fold(first))
        if is_remark or not any(map(line.cell, (columns.title, columns.url, columns.reads))):
            return msg("it has no title, url or reads.")
        return None

    def _parse_row(
        self, line: SheetRow, order: dates.DateOrder | None, rate: Callable[[str], float | None]
    ) -> ReadsRow:
        """Parse one row; raise `ValueError` if it names no article or its reads are bad."""
        columns = self.columns
        title, url = line.cell(columns.title), line.cell(columns.url)
        url = "" if cells.is_missing(url) else url
        if not title and not url:
            quoted = cells.quote_cell(line.cell(columns.reads))
            raise ValueError(
                msg("{reads} reads belong to no title or url. Fill one in.", reads=quoted)
            )
        count = {at: partial(cells.parse_count, unit=unit) for at, unit in columns.units.items()}
        reads = self._parse_cell(line, columns.reads, count[columns.reads])
        counted_on, _ = self._read_day(line, columns.counted_on, order, self.today)
        latest = min(counted_on or self.today, self.today)
        published, year_guessed = self._read_day(line, columns.published, order, latest)
        shares, likes, comments, follows = (
            None if at is None else self._parse_optional_cell(line, at, count[at])
            for at in (columns.shares, columns.likes, columns.comments, columns.follows)
        )
        return ReadsRow(
            title or None,
            url or None,
            published,
            reads,
            shares,
            likes,
            comments,
            follows,
            self._parse_optional_cell(line, columns.finish_rate, rate),
            counted_on,
            year_guessed,
        )

    def _read_day(
        self, line: SheetRow, position: int | None, order: dates.DateOrder | None, latest: date
    ) -> tuple[date | None, bool]:
        """Return a cell's date, if it has a good one, and whether its year is a guess."""
        if not line.cell(position):
            return None, False
        # In Chinese the month always comes before the day.
        short_order = order or ("MDY" if HAN_CHARACTER.search(self.header.cell(position)) else None)
        short = partial(dates.parse_day_without_year, order=short_order, latest=latest)
        if day := self._parse_cell(line, position, short):
            return day, True
        day = self._parse_optional_cell(line, position, partial(dates.parse_day, order=order))
        # Typed in January, 12月28日 is saved by a spreadsheet as the December to come.
        if self.is_workbook and day and day.year == latest.year and day > latest + _HALF_A_YEAR:
            return day.replace(year=day.year - 1), True
        return day, False

    def _parse_cell(
        self, line: SheetRow, position: int | None, parse: Callable[[str], Value]
    ) -> Value:
        """Parse a cell with `parse`. An ambiguous one fails the whole file."""
        try:
            return parse(line.cell(position))
        except cells.AmbiguousCell as error:
            raise _file_error(self.file, self.sheet.name, line.number, str(error)) from None

    def _parse_optional_cell(
        self, line: SheetRow, position: int | None, parse: Callable[[str], Value]
    ) -> Value | None:
        """Parse a cell such as a date; if it is bad, record it as skipped and return None.

        A bad one does not cost the row its reads: "Comments" may well hold remarks.
        """
        try:
            return None if position is None else self._parse_cell(line, position, parse)
        except ValueError as error:
            heading = self.header.cell(position)
            self.skipped.append(SkippedRow(self.sheet.name, line.number, str(error), heading))
            return None

    def _skip_unreadable(self, line: SheetRow, reason: str) -> None:
        """Record a row as unreadable, and raise once there are too many such rows."""
        self.skipped.append(SkippedRow(self.sheet.name, line.number, reason))
        self.unreadable.append(self.skipped[-1])
        if len(self.unreadable) > MAX_UNREADABLE:
            raise UsageError(
                msg(
                    "{file} has over {limit:,} rows that cannot be read. The first is {first}",
                    file=self.file,
                    limit=MAX_UNREADABLE,
                    first=self.unreadable[0],
                )
            )


def _file_error(file: str, sheet: str | None, row: int, problem: str) -> UsageError:
    """Build the error that rejects a whole file because of one row."""
    place = msg("{file}, row {row}", file=file, row=row)
    if sheet:
        place = msg("{file}, sheet {sheet}, row {row}", file=file, sheet=repr(sheet), row=row)
    return UsageError(msg("{place}: {problem}", place=place, problem=problem))


def describe_row(sheet: str | None, row: int | str) -> str:
    """Return a row's location for a message, such as "sheet 'A', row 3"."""
    if sheet:
        return msg("sheet {sheet}, row {row}", sheet=repr(sheet), row=row)
    return msg("row {row}", row=row)


_ALL_CHANNELS = {"全部", "全部渠道", "all", "allchannels"}
_WECHAT_CHANNELS = {"公众号消息", "公众号主页", "聊天会话", "朋友圈", "搜一搜"}


def _keep_channel_totals(
    lines: Sequence[SheetRow], columns: Columns
) -> tuple[list[SheetRow], list[SheetRow]]:
    """Return the rows that total all channels, and the first row of each article with no total."""
    channels = [title_key(line.cell(columns.channel)) for line in lines]
    if (_ALL_CHANNELS | _WECHAT_CHANNELS).isdisjoint(
        channels
    ):  # Elsewhere, a channel is a section of a site.
        return list(lines), []
    naming = (columns.title, columns.url, columns.published)
    totals: list[SheetRow] = []
    first_rows: dict[tuple[str, ...], SheetRow] = {}
    totalled = set()
    first = None
    for line, channel in zip(lines, channels, strict=True):
        # Under a merged cell, only an article's first row names it.
        if first is None or line.cell(columns.title) or line.cell(columns.url):
            first = first_rows.setdefault(tuple(map(line.cell, naming)), line)
        if channel in _ALL_CHANNELS or not channel:
            named = (
                first.cell(position) if position in naming else line.cell(position)
                for position in range(max(len(line.cells), len(first.cells)))
            )
            totals.append(SheetRow(line.number, list(named)) if channel else line)
            totalled.add(first.number)
    return totals, [line for line in first_rows.values() if line.number not in totalled]
