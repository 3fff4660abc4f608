"""Reads a list's search words and filters from the request, and splits it into pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar

from flask import request

from publisher.desk.site import PAGE_SIZE, number_asked
from publisher.domain.text import one_line

T = TypeVar("T")

_QUERY_CHARACTERS = 100


@dataclass(frozen=True)
class ListPage(Generic[T]):
    """One page of a list, with the offsets of itself and of the next page."""

    rows: Sequence[T]
    start: int | None  # None on the first page
    next: int | None


def words_asked() -> str:
    """Return the search text in the query's `q`, on one line and cut to length."""
    return one_line(request.args.get("q", ""))[:_QUERY_CHARACTERS]


def filters_asked(statuses: type[StrEnum]) -> dict[str, Any]:
    """Return the query's search text, status and workflow, with None for each that is not set."""
    return {
        "q": words_asked() or None,
        "status": request.args.get("status", type=statuses),
        "workflow": one_line(request.args.get("workflow", "")) or None,
    }


def span_asked() -> slice:
    """Return the slice for the requested page, with one more row to tell if another follows."""
    start = number_asked("start") or 0
    return slice(start, start + PAGE_SIZE + 1)


def slice_of(span: Sequence[T]) -> ListPage[T]:
    """Make a page from the rows that `requested_slice` selected."""
    start = span_asked().start
    following = start + PAGE_SIZE if len(span) > PAGE_SIZE else None
    return ListPage(span[:PAGE_SIZE], start or None, following)
