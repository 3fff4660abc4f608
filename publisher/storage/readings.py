"""Readings: what is known of each published post's readers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import date
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, bindparam, delete, select, update

from publisher.domain.readings import Reading, Result
from publisher.storage.database import Database, as_value, upsert
from publisher.storage.tables import readings

_AT_ONCE = 900  # values in one query


@dataclass(frozen=True)
class Place:
    id: int
    published: date | None


class Book:
    """Every workflow's readings, within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, reading_id: int) -> Reading | None:
        return next(iter(self._where(readings.c.id == reading_id)), None)

    def doubtful(self, destination: str) -> list[Reading]:
        return self._where(readings.c.doubtful & (readings.c.destination == destination))

    def resembling(self, sought: Sequence[Reading]) -> list[Reading]:
        """Those that share an id, an address or a title with any of these."""
        ids: set[int] = set()
        for name in ("post_id", "url_key", "title_key"):
            for among in _among(readings.c[name], {getattr(r, name) for r in sought} - {None}):
                ids.update(self._connection.scalars(select(readings.c.id).where(among)))
        return [each for among in _among(readings.c.id, ids) for each in self._where(among)]

    def of_articles(self, article_ids: Collection[int], destination: str) -> dict[int, Reading]:
        found = (r for ids in _among(readings.c.article_id, article_ids) for r in self._where(ids))
        return {r.article_id: r for r in found if r.article_id and r.destination == destination}

    def put(self, changed: Iterable[Reading]) -> None:
        rows = [_row(reading) for reading in changed]
        upsert(self._connection, readings, rows, on=("workflow", "destination", "subject"))

    def drop(self, dropped: Iterable[Reading]) -> None:
        for among in _among(readings.c.id, {each.id for each in dropped if each.id}):
            self._connection.execute(delete(readings).where(among))

    def in_order(self, workflow: str, destination: str) -> list[Place]:
        """Those whose reads are known: the undated, then the rest as they were published."""
        query = select(readings.c.id, readings.c.published).where(readings.c.reads.is_not(None))
        query = query.filter_by(workflow=workflow, destination=destination)
        order = readings.c.published.asc().nulls_first(), readings.c.id
        return [Place(*row) for row in self._connection.execute(query.order_by(*order))]

    def totals(self, ids: Collection[int]) -> dict[int, dict[date, int]]:
        query = select(readings.c.id, readings.c.totals)
        return {
            reading_id: {date.fromisoformat(day): total for day, total in totals.items()}
            for among in _among(readings.c.id, ids)
            for reading_id, totals in self._connection.execute(query.where(among))
        }

    def set_scores(self, scores: Iterable[tuple[int, float | None]]) -> None:
        if rows := [{"which": reading_id, "score": score} for reading_id, score in scores]:
            statement = update(readings).where(readings.c.id == bindparam("which"))
            self._connection.execute(statement, rows)

    def _where(self, condition: ColumnElement[bool]) -> list[Reading]:
        query = select(readings).where(condition).order_by(readings.c.id)
        return [as_value(Reading, row) for row in self._connection.execute(query)]


@dataclass(frozen=True)
class Readings:
    db: Database

    @contextmanager
    def editing(self) -> Iterator[Book]:
        with self.db.write() as connection:
            yield Book(connection)

    def doubtful(self, workflow: str | None) -> list[Reading]:
        """The latest first. With no workflow, every one's."""
        query = select(readings).where(readings.c.doubtful)
        if workflow:
            query = query.filter_by(workflow=workflow)
        order = readings.c.published.desc().nulls_last(), readings.c.id
        return self.db.all(Reading, query.order_by(*order))

    def latest_results(self, workflow: str, limit: int) -> list[Result]:
        """Those whose reads are known, the latest published first."""
        query = select(*(readings.c[each.name] for each in fields(Result)))
        query = query.filter_by(workflow=workflow, contested=False)
        query = query.where(readings.c.reads.is_not(None))
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        return [Result(*row) for row in self.db.rows(query.order_by(*order).limit(limit))]


def _among(column: Column[Any], values: Collection[Any]) -> Iterator[ColumnElement[bool]]:
    ordered = sorted(values)
    for start in range(0, len(ordered), _AT_ONCE):
        yield column.in_(ordered[start : start + _AT_ONCE])


def _row(reading: Reading) -> dict[str, Any]:
    row = {name: value for name, value in vars(reading).items() if name != "id"}
    totals = {day.isoformat(): total for day, total in sorted(reading.totals.items())}
    return row | {"totals": totals, "reads": reading.reads, "doubtful": bool(reading.offered)}
