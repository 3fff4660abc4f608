"""Stores the log of readership: imports with their observations, and editors' decisions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, true, update

from publisher.domain.observations import (
    Decision,
    Figure,
    Link,
    Observation,
    Origin,
    PostKey,
    ReadsEntry,
    Verdict,
)
from publisher.storage.database import from_row, in_batches, log_change
from publisher.storage.tables import read_decisions, read_entries, read_observations

_PLAIN_FIELDS = (
    *("entry_id", "workflow", "title", "url", "seen_on", "day_known", "year_guessed"),
    *("shares", "likes", "comments", "follows", "finish_rate"),
)
_STANDS = ~read_entries.c.undone


def iter_link_conditions(table: Table, links: Iterable[Link]) -> Iterator[ColumnElement[bool]]:
    """Yield SQL conditions that together cover a table's rows with any of these links."""
    values = defaultdict(set)
    for link in links:
        if link.field in table.c and (link.field != "entry_id" or table is read_decisions):
            values[link.field].add(link.value)
    for name, wanted in values.items():
        yield from in_batches(table.c[name], wanted)


@dataclass(frozen=True)
class ReadLog:
    """Reads and adds to the log. Observations and decisions are returned by their rows' ids."""

    connection: Connection

    def get_last_id(self) -> int:
        """Return the id of the newest entry, or 0."""
        return self.connection.scalar(select(func.max(read_entries.c.id))) or 0

    def get_entries(self, ids: Collection[int]) -> dict[int, ReadsEntry]:
        """Return those of these entries that exist, by id."""
        return {
            row.id: from_row(ReadsEntry, row)
            for among in in_batches(read_entries.c.id, ids)
            for row in self.connection.execute(select(read_entries).where(among))
        }

    def add_entry(self, entry: ReadsEntry) -> int:
        """Store an entry, whatever its id says, and return the id that it gets."""
        row = {name: value for name, value in vars(entry).items() if name != "id"}
        added = insert(read_entries).values(row).returning(read_entries.c.id)
        return int(self.connection.scalar(added) or 0)

    def set_posts(self, entry_id: int, posts: int) -> None:
        """Store how many posts an import's rows turned out to count."""
        self.connection.execute(update(read_entries).filter_by(id=entry_id).values(posts=posts))

    def set_undone(self, entry_id: int, editor: str, *, undone: bool) -> None:
        """Take an entry out of the evidence, or put it back."""
        self.connection.execute(update(read_entries).filter_by(id=entry_id).values(undone=undone))
        event = "readership.undone" if undone else "readership.restored"
        log_change(self.connection, event, entry=entry_id, by=editor or None)

    def add_observations(self, observations: Iterable[Observation]) -> None:
        """Store observations, whose entries must exist."""
        rows = [
            {name: getattr(each, name) for name in _PLAIN_FIELDS}
            | each.key._asdict()
            | {"figures": [[day.isoformat(), *rest] for day, *rest in each.figures]}
            for each in observations
        ]
        if rows:
            self.connection.execute(insert(read_observations), rows)

    def add_decisions(self, decisions: Iterable[Decision]) -> None:
        """Store decisions. The destination that one gives is its entry's."""
        rows = [
            {name: getattr(each, name) for name in ("entry_id", "verdict", "target_id", "reads")}
            | each.key._asdict()
            for each in decisions
        ]
        if rows:
            self.connection.execute(insert(read_decisions), rows)

    def find_observations(self, links: Collection[Link] | None) -> dict[int, Observation]:
        """Return the standing observations that have any of these links; with None, all."""
        conditions = [true()] if links is None else iter_link_conditions(read_observations, links)
        return self._select_observations(each & _STANDS for each in conditions)

    def find_recent_observations(self, since: date) -> dict[int, Observation]:
        """Return the standing observations of posts published, or if undated seen, since a day."""
        published, seen_on = read_observations.c["published", "seen_on"]
        recent = published >= since, published.is_(None) & (seen_on >= since)
        return self._select_observations(each & _STANDS for each in recent)

    def find_decisions(self, links: Collection[Link] | None) -> dict[int, Decision]:
        """Return the standing decisions that have any of these links; with None, all."""
        if links is None:
            return self._select_decisions([_STANDS])
        targets = {link.value for link in links if link.field == "article_id"}
        conditions = (
            *iter_link_conditions(read_decisions, links),
            *in_batches(read_decisions.c.target_id, targets),
        )
        return self._select_decisions(each & _STANDS for each in conditions)

    def list_contents(self, entry_id: int) -> tuple[list[Observation], list[Decision]]:
        """List an entry's observations and decisions, even if it is undone."""
        observations = self._select_observations([read_observations.c.entry_id == entry_id])
        decisions = self._select_decisions([read_decisions.c.entry_id == entry_id])
        return list(observations.values()), list(decisions.values())

    def mark_syncs_folded(self, before: datetime) -> dict[int, Observation]:
        """Mark the older syncs as folded, and return the rows to fold: theirs and earlier ones'.

        An undone sync's rows are deleted, as it can no longer be restored.
        """
        entries = read_entries.c
        old = (entries.origin == Origin.SYNC) & ~entries.folded & (entries.made_at < before)
        ids = self.connection.scalars(select(entries.id).where(old)).all()
        found: dict[int, Observation] = {}
        for among in in_batches(entries.id, ids):
            undone = select(entries.id).where(among, entries.undone)
            self.connection.execute(
                delete(read_observations).where(read_observations.c.entry_id.in_(undone))
            )
            self.connection.execute(update(read_entries).where(among).values(folded=True))
            found |= self._select_observations([among])
        links = {
            Link(name, value)
            for each in found.values()
            for name in ("post_id", "url_key", "title_key")
            if (value := getattr(each.key, name)) and (name == "post_id" or not each.key.post_id)
        }
        conditions = iter_link_conditions(read_observations, links)
        return found | self._select_observations(each & entries.folded for each in conditions)

    def replace_observations(self, ids: Collection[int], by: Sequence[Observation]) -> None:
        """Delete these rows, and store others in their place."""
        for among in in_batches(read_observations.c.id, ids):
            self.connection.execute(delete(read_observations).where(among))
        self.add_observations(by)

    def _select_observations(
        self, conditions: Iterable[ColumnElement[bool]]
    ) -> dict[int, Observation]:
        query = select(read_observations, read_entries.c.origin).join(read_entries)
        return {
            row.id: _to_observation(row._mapping)
            for condition in conditions
            for row in self.connection.execute(query.where(condition))
        }

    def _select_decisions(self, conditions: Iterable[ColumnElement[bool]]) -> dict[int, Decision]:
        answer = read_entries.c.destination.label("answer")
        query = select(read_decisions, answer).join(read_entries)
        return {
            row.id: Decision(
                row.entry_id,
                Verdict(row.verdict),
                _to_key(row._mapping),
                row.target_id,
                tuple(row.reads),
                row.answer,
            )
            for condition in conditions
            for row in self.connection.execute(query.where(condition))
        }


def _to_key(row: Any) -> PostKey:
    return PostKey(*(row[name] for name in PostKey._fields))


def _to_observation(row: Any) -> Observation:
    """Convert a row by hand, as validating tens of thousands would take seconds."""
    return Observation(
        origin=Origin(row["origin"]),
        key=_to_key(row),
        figures=tuple(Figure(date.fromisoformat(day), *rest) for day, *rest in row["figures"]),
        **{name: row[name] for name in _PLAIN_FIELDS},
    )
