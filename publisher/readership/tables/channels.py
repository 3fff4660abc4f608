"""Picks each article's total from WeChat's trend export, which has a row for every channel."""

from collections.abc import Sequence

from publisher.domain.text import title_key
from publisher.readership.tables.columns import Columns
from publisher.readership.tables.sheets import SheetRow

_ALL = {"全部", "全部渠道", "all", "allchannels"}
_WECHAT = {"公众号消息", "公众号主页", "聊天会话", "朋友圈", "搜一搜"}


def totals_only(
    lines: Sequence[SheetRow], columns: Columns
) -> tuple[list[SheetRow], list[SheetRow]]:
    """Return the rows that total all channels, and the first row of each article with no total."""
    channels = [title_key(line.cell(columns.channel)) for line in lines]
    if (_ALL | _WECHAT).isdisjoint(channels):  # Elsewhere, a channel is a section of a site.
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
        if channel in _ALL or not channel:
            named = (
                first.cell(position) if position in naming else line.cell(position)
                for position in range(max(len(line.cells), len(first.cells)))
            )
            totals.append(SheetRow(line.number, list(named)) if channel else line)
            totalled.add(first.number)
    return totals, [line for line in first_rows.values() if line.number not in totalled]
