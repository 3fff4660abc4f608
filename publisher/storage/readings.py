"""Stores the readings, a cache of what is derived, and notes what they were derived at."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    delete,
    func,
    insert,
    select,
    true,
    update,
)

from publisher.domain.journal import from_json, to_json
from publisher.domain.observations import Link
from publisher.domain.readings import QuestionKind, Reading
from publisher.storage.database import from_row, in_batches, upsert
from publisher.storage.indexing import remove_entries
from publisher.storage.marks import keep_marks
from publisher.storage.read_log import iter_link_conditions
from publisher.storage.tables import key_values, readings, search_entries

_STATE_KEY = {"owner": "readership", "key": "derived"}
# Whatever reads a figure asks for this. A contested reading is in question, or ignored.
IS_COUNTED = readings.c.reads.is_not(None) & ~readings.c.contested
IS_IGNORED = readings.c.contested & readings.c.question.is_(None)


@dataclass(frozen=True)
class DerivedState:
    """What the readings depend on besides the log, as it was when they were last derived."""

    sites: dict[str, dict[str, str]]
    zone: str
    day: date
    last_event: int  # of any article


@dataclass(frozen=True)
class ReadingDate:
    """A reading's id, and the day on which its post was published."""

    id: int
    published: date | None


@dataclass(frozen=True)
class Readings:
    """Reads and replaces every workflow's readings."""

    connection: Connection

    def get_state(self) -> DerivedState | None:
        """Return what the readings were last derived at, or None if all must be derived anew."""
        stored = self.connection.scalar(select(key_values.c.value).filter_by(**_STATE_KEY))
        return from_json(DerivedState, json.loads(stored)) if stored else None

    def set_state(self, state: DerivedState) -> None:
        """Store what the readings have just been derived at."""
        upsert(self.connection, key_values, [_STATE_KEY | {"value": json.dumps(to_json(state))}])

    def forget_state(self) -> None:
        """Have all the readings derived anew, the next time that any are."""
        self.connection.execute(delete(key_values).filter_by(**_STATE_KEY))

    def get(self, reading_id: int) -> Reading | None:
        """Return the reading with this id, or None."""
        return next(iter(self._select([readings.c.id == reading_id])), None)

    def find(self, links: Collection[Link] | None) -> list[Reading]:
        """List the readings that have any of these links; with None, all."""
        return self._select([true()] if links is None else iter_link_conditions(readings, links))

    def list_doubtful_matches(self) -> list[Reading]:
        """List the readings that are held because they may be one of our articles."""
        return self._select([readings.c.question == QuestionKind.MATCH])

    def list_twins(self, reading: Reading) -> list[Reading]:
        """List the readings of the posts that this one may be."""
        place = (readings.c.workflow == reading.workflow) & (
            readings.c.destination == reading.destination
        )
        return self._select([place & readings.c.subject.in_(reading.twins or ())])

    def list_asked_with(self, reading: Reading, limit: int | None = None) -> list[Reading]:
        """List the readings that are in one question with this, itself included."""
        query = select(readings).where(_is_asked_with(reading)).order_by(readings.c.id)
        return [from_row(Reading, row) for row in self.connection.execute(query.limit(limit))]

    def count_asked_with(self, reading: Reading) -> int:
        """Count the readings that are in one question with this, itself included."""
        return self.connection.scalar(select(func.count()).where(_is_asked_with(reading))) or 0

    def sum_reads(self, workflow: str) -> int:
        """Return all the reads that count for a workflow."""
        query = select(func.sum(readings.c.reads)).where(
            readings.c.workflow == workflow, IS_COUNTED
        )
        return int(self.connection.scalar(query) or 0)

    def add(self, fresh: Iterable[Reading]) -> dict[tuple[str, str, str], int]:
        """Store new readings, and return their ids by `Reading.name`."""
        if not (rows := list(map(_to_row, fresh))):
            return {}
        named = readings.c["workflow", "destination", "subject", "id"]
        added = self.connection.execute(insert(readings).returning(*named), rows)
        return {(row.workflow, row.destination, row.subject): row.id for row in added}

    def replace(self, changed: Iterable[Reading]) -> None:
        """Store readings in place of those with their ids, and clear their scores."""
        if rows := [_to_row(each) | {"which": each.id} for each in changed]:
            self.connection.execute(update(readings).filter_by(id=bindparam("which")), rows)

    def drop(self, dropped: Iterable[Reading]) -> None:
        """Delete these readings, and take them out of the search index."""
        ids = [each.id for each in dropped]
        for among in in_batches(search_entries.c.reading_id, ids):
            remove_entries(self.connection, among)
        for among in in_batches(readings.c.id, ids):
            self.connection.execute(delete(readings).where(among))

    def list_around(
        self, workflow: str, destination: str, days: Collection[date | None], margin: int
    ) -> list[ReadingDate]:
        """List the readings that count, over the span of these days and `margin` more each side.

        The undated come first, and the rest by date.
        """
        published, subject = readings.c["published", "subject"]
        query = select(readings.c.id, published).where(IS_COUNTED)
        query = query.filter_by(workflow=workflow, destination=destination)

        def fetch(which: Any, *order: Any, limit: int | None = None) -> list[ReadingDate]:
            rows = self.connection.execute(query.where(which).order_by(*order).limit(limit))
            return [ReadingDate(*row) for row in rows]

        first, last = (pick(day or date.min for day in days) for pick in (min, max))
        found = fetch(published < first, published.desc(), subject.desc(), limit=margin)[::-1]
        if len(found) < margin:
            undated = fetch(
                published.is_(None), subject.desc(), limit=None if None in days else margin
            )
            found = undated[::-1] + found
        found += fetch(published.between(first, last), published, subject)
        return found + fetch(published > last, published, subject, limit=margin)

    def get_totals(self, ids: Collection[int]) -> dict[int, dict[date, int]]:
        """Return each reading's running total of reads by day, by reading id."""
        query = select(readings.c.id, readings.c.totals)
        return {
            reading_id: {date.fromisoformat(day): total for day, total in totals.items()}
            for among in in_batches(readings.c.id, ids)
            for reading_id, totals in self.connection.execute(query.where(among))
        }

    def set_scores(self, scores: Iterable[tuple[int, float | None]]) -> None:
        """Store scores, given as pairs of a reading's id and its score."""
        if rows := [{"which": reading_id, "score": score} for reading_id, score in scores]:
            scoring = update(readings).values(keep_marks(readings))  # No search goes by scores.
            self.connection.execute(scoring.filter_by(id=bindparam("which")), rows)

    def _select(self, conditions: Iterable[ColumnElement[bool]]) -> list[Reading]:
        """List the readings that meet any of the conditions, in order of id."""
        run = self.connection.execute
        rows = {row.id: row for each in conditions for row in run(select(readings).where(each))}
        return [from_row(Reading, rows[reading_id]) for reading_id in sorted(rows)]


def _is_asked_with(reading: Reading) -> ColumnElement[bool]:
    if reading.asked_by is None:
        return readings.c.id == reading.id
    return (readings.c.question == reading.question) & (readings.c.asked_by == reading.asked_by)


def _to_row(reading: Reading) -> dict[str, Any]:
    """Convert a reading into a row of the readings table, with no score yet."""
    row = {name: value for name, value in vars(reading).items() if name != "id"}
    totals = {day.isoformat(): total for day, total in sorted(reading.totals.items())}
    return row | {"totals": totals, "reads": reading.reads, "doubtful": reading.asks, "score": None}
