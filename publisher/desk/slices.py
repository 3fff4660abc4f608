"""Long lists: what one is searched and filtered by, and a page of one counted from its start."""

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
class Slice(Generic[T]):
    rows: Sequence[T]
    start: int | None  # None on the first page
    next: int | None


def words_asked() -> str:
    return one_line(request.args.get("q", ""))[:_QUERY_CHARACTERS]


def filters_asked(statuses: type[StrEnum]) -> dict[str, Any]:
    """By their names in the query, with None for each that is not set."""
    return {
        "q": words_asked() or None,
        "status": request.args.get("status", type=statuses),
        "workflow": one_line(request.args.get("workflow", "")) or None,
    }


def span_asked() -> slice:
    """One more than a page, which tells whether another follows."""
    start = number_asked("start") or 0
    return slice(start, start + PAGE_SIZE + 1)


def slice_of(span: Sequence[T]) -> Slice[T]:
    """`span` is what `span_asked` selects."""
    start = span_asked().start
    following = start + PAGE_SIZE if len(span) > PAGE_SIZE else None
    return Slice(span[:PAGE_SIZE], start or None, following)
