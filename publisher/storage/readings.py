"""Readings: what is known of each published post's readers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import date
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, bindparam, delete, select, update

from publisher.domain.readings import PostResult, Reading
from publisher.storage.database import Database, as_value, upsert
from publisher.storage.tables import readings

_AT_ONCE = 900  # values in one query


@dataclass(frozen=True)
class ReadingDate:
    """A reading's id, and the day on which its post was published."""

    id: int
    published: date | None


class Book:
    """Reads and changes every workflow's readings, within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, reading_id: int) -> Reading | None:
        return next(iter(self._select(readings.c.id == reading_id)), None)

    def doubtful(self, destination: str) -> list[Reading]:
        """List a destination's readings whose article an editor has yet to confirm."""
        return self._select(readings.c.doubtful & (readings.c.destination == destination))

    def resembling(self, sought: Sequence[Reading]) -> list[Reading]:
        """List the stored readings that share a post id, URL or title with any of these."""
        ids: set[int] = set()
        for name in ("post_id", "url_key", "title_key"):
            for among in _in_batches(readings.c[name], {getattr(r, name) for r in sought} - {None}):
                ids.update(self._connection.scalars(select(readings.c.id).where(among)))
        return [each for among in _in_batches(readings.c.id, ids) for each in self._select(among)]

    def of_articles(self, article_ids: Collection[int], destination: str) -> dict[int, Reading]:
        """Return these articles' readings at a destination, by article id."""
        found = (
            r for ids in _in_batches(readings.c.article_id, article_ids) for r in self._select(ids)
        )
        return {r.article_id: r for r in found if r.article_id and r.destination == destination}

    def put(self, changed: Iterable[Reading]) -> None:
        """Insert or update these readings."""
        rows = [_to_row(reading) for reading in changed]
        upsert(self._connection, readings, rows, on=("workflow", "destination", "subject"))

    def drop(self, dropped: Iterable[Reading]) -> None:
        """Delete these readings."""
        for among in _in_batches(readings.c.id, {each.id for each in dropped if each.id}):
            self._connection.execute(delete(readings).where(among))

    def in_order(self, workflow: str, destination: str) -> list[ReadingDate]:
        """List the id and date of each reading with known reads: undated first, then by date."""
        query = select(readings.c.id, readings.c.published).where(readings.c.reads.is_not(None))
        query = query.filter_by(workflow=workflow, destination=destination)
        order = readings.c.published.asc().nulls_first(), readings.c.id
        return [ReadingDate(*row) for row in self._connection.execute(query.order_by(*order))]

    def totals(self, ids: Collection[int]) -> dict[int, dict[date, int]]:
        """Return each reading's running total of reads by day, by reading id."""
        query = select(readings.c.id, readings.c.totals)
        return {
            reading_id: {date.fromisoformat(day): total for day, total in totals.items()}
            for among in _in_batches(readings.c.id, ids)
            for reading_id, totals in self._connection.execute(query.where(among))
        }

    def set_scores(self, scores: Iterable[tuple[int, float | None]]) -> None:
        """Store scores, given as pairs of a reading's id and its score."""
        if rows := [{"which": reading_id, "score": score} for reading_id, score in scores]:
            statement = update(readings).where(readings.c.id == bindparam("which"))
            self._connection.execute(statement, rows)

    def _select(self, condition: ColumnElement[bool]) -> list[Reading]:
        """List the readings that meet a condition, in order of id."""
        query = select(readings).where(condition).order_by(readings.c.id)
        return [as_value(Reading, row) for row in self._connection.execute(query)]


@dataclass(frozen=True)
class Readings:
    """Stores the readership figures of published posts."""

    db: Database

    @contextmanager
    def editing(self) -> Iterator[Book]:
        """Open a write transaction in which to read and change readings."""
        with self.db.write() as connection:
            yield Book(connection)

    def doubtful(self, workflow: str | None) -> list[Reading]:
        """List the readings whose article an editor has yet to confirm, newest first.

        With no workflow, it lists every workflow's.
        """
        query = select(readings).where(readings.c.doubtful)
        if workflow:
            query = query.filter_by(workflow=workflow)
        order = readings.c.published.desc().nulls_last(), readings.c.id
        return self.db.all(Reading, query.order_by(*order))

    def latest_results(self, workflow: str, limit: int) -> list[PostResult]:
        """List the results of a workflow's posts with known reads, the latest published first."""
        query = select(*(readings.c[each.name] for each in fields(PostResult)))
        query = query.filter_by(workflow=workflow, contested=False)
        query = query.where(readings.c.reads.is_not(None))
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        return [PostResult(*row) for row in self.db.rows(query.order_by(*order).limit(limit))]


def _in_batches(column: Column[Any], values: Collection[Any]) -> Iterator[ColumnElement[bool]]:
    """Yield SQL `IN` conditions that together cover the values, each small enough for one query."""
    ordered = sorted(values)
    for start in range(0, len(ordered), _AT_ONCE):
        yield column.in_(ordered[start : start + _AT_ONCE])


def _to_row(reading: Reading) -> dict[str, Any]:
    """Convert a reading into a row of the readings table."""
    row = {name: value for name, value in vars(reading).items() if name != "id"}
    totals = {day.isoformat(): total for day, total in sorted(reading.totals.items())}
    return row | {"totals": totals, "reads": reading.reads, "doubtful": bool(reading.offered)}
