"""Formats a workflow's report as CSV, for a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from datetime import date

from publisher.actions.report import WorkflowReport, times_usual
from publisher.domain.text import fold, one_line

Cell = str | int | float | date | None
_COLUMNS = """section name destination date sample reads shares likes comments follows finish_rate
    times_usual rate usd"""


def format_report_csv(report: WorkflowReport) -> bytes:
    """Return the report as UTF-8 CSV, with unknown values left empty.

    It starts with a byte-order mark, without which Excel garbles Chinese.
    """
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS.split())
    writer.writeheader()
    writer.writerows(
        {key: _sanitize_cell(cell) for key, cell in row.items()} for row in _csv_rows(report)
    )
    return text.getvalue().encode("utf-8-sig")


def _sanitize_cell(cell: Cell) -> Cell:
    """Round a float, and escape any text that a spreadsheet would run as a formula."""
    if isinstance(cell, float):
        return round(cell, 6)
    if not isinstance(cell, str):
        return cell
    # In much of Europe a spreadsheet splits on semicolons, so a cell may start after any of them.
    return ";".join(map(_escape_formula, one_line(cell).split(";")))


def _escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would read as a formula."""
    return f"'{text}" if fold(text).lstrip(' "').startswith(("=", "+", "-", "@")) else text


def _csv_rows(report: WorkflowReport) -> Iterator[dict[str, Cell]]:
    """Yield the report's CSV rows, section by section."""

    def row(section: str, name: str, sample: int | None, **cells: Cell) -> dict[str, Cell]:
        return {"section": section, "name": name, "sample": sample, **cells}

    readers, approval, cost = report.readers, report.approval, report.cost
    yield row("period", "from", None, date=report.since)
    yield row("period", "to", None, date=report.until)
    yield row("summary", "reads", readers.articles, reads=readers.reads)
    yield row(
        "summary", "follows per read", readers.follows_articles, rate=readers.follows_per_read
    )
    yield row("summary", "approval rate", approval.approved + approval.rejected, rate=approval.rate)
    yield row("summary", "cost per approved article", cost.articles, usd=cost.per_approved_article)
    for model in report.models:
        yield row("model", model.model, model.calls, rate=model.success_rate, usd=model.usd)
    sections = {"subject": readers.subjects, "source": readers.sources, "format": readers.formats}
    for section, groups in sections.items():
        for group in groups:
            yield row(section, group.name, group.articles, times_usual=group.times_usual)
    for week in readers.weeks:
        yield row("week", "", week.articles, date=week.monday, reads=week.reads)
    for result in readers.results:
        yield row(
            "article",
            result.title,
            1,
            destination=result.destination,
            date=result.published,
            reads=result.reads,
            shares=result.shares,
            likes=result.likes,
            comments=result.comments,
            follows=result.follows,
            finish_rate=result.finish_rate,
            times_usual=times_usual(result),
        )
