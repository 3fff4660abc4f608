"""The names that things are stored under, and moving all that one holds to another."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import CompoundSelect, Connection, Select, delete, func, select, union, update

from publisher.domain.errors import Refused
from publisher.domain.states import RunStatus
from publisher.storage.database import Database, upsert
from publisher.storage.tables import (
    articles,
    keepsakes,
    lessons,
    messages,
    metadata,
    notes,
    paused_sources,
    readings,
    runs,
)

_RETIRED = "retired workflows"  # the owner of keepsakes: each name, with its last run


def cache_owner(workflow: str) -> str:
    """The owner of the keepsakes that hold a workflow's cached answers."""
    return f"cache {workflow}"


@dataclass(frozen=True)
class Workflows:
    db: Database

    def without_history(self, names: Collection[str]) -> list[str]:
        """Return those that have no run, article or readership. Dry runs do not count."""
        with self.db.connect() as connection:
            return [name for name in names if not _has_history(connection, name)]

    def remembered(self) -> set[str]:
        """Return every name that has a history, or anything that an editor set."""
        stored: CompoundSelect[tuple[str]] = union(
            select(runs.c.workflow).where(~runs.c.dry_run),
            select(articles.c.workflow).where(~articles.c.dry_run),
            *(select(table.c.workflow) for table in (readings, notes, lessons, paused_sources)),
        )
        return set(self.db.values(stored))

    def retire(self, name: str) -> None:
        with self.db.write() as connection:
            last = str(connection.scalar(_last_run(name)))
            upsert(connection, keepsakes, [{"owner": _RETIRED, "key": name, "value": last}])

    def is_retired(self, name: str) -> bool:
        """A workflow that has come back and run since is no longer retired."""
        marked = self.db.values(select(keepsakes.c.value).filter_by(owner=_RETIRED, key=name))
        return marked == [str(self.db.values(_last_run(name))[0])]

    def require_movable(self, old: str, new: str) -> None:
        with self.db.connect() as connection:
            _require_movable(connection, old, new)

    def rename(self, old: str, new: str) -> None:
        """Move everything from one name to the other, in one transaction."""
        with self.db.write() as connection:
            _require_movable(connection, old, new)
            _make_room(connection, old, new)
            for table in metadata.sorted_tables:
                if "workflow" in table.c:
                    connection.execute(update(table).filter_by(workflow=old).values(workflow=new))
            cached = update(keepsakes).filter_by(owner=cache_owner(old))
            connection.execute(cached.values(owner=cache_owner(new)))
            connection.execute(delete(keepsakes).filter_by(owner=_RETIRED, key=old))
            for kind in ("week", "failed"):  # Or these messages would be sent again.
                _rename_messages(connection, f"{kind}/{old}/", f"{kind}/{new}/")


def _has_history(connection: Connection, name: str) -> bool:
    queries = (
        select(runs.c.id).filter_by(workflow=name, dry_run=False),
        select(articles.c.id).filter_by(workflow=name, dry_run=False),
        select(readings.c.id).filter_by(workflow=name),
    )
    return any(connection.scalar(query.limit(1)) for query in queries)


def _last_run(name: str) -> Select[tuple[int]]:
    return select(func.max(runs.c.id)).filter_by(workflow=name, errand=None)


def _require_movable(connection: Connection, old: str, new: str) -> None:
    if old == new:
        raise Refused(f"It is already called {new}.")
    if _has_history(connection, new):
        raise Refused(
            f"Workflow {new} has runs, articles or readership of its own, and two memories are "
            "never mixed. Choose another name."
        )
    # Its executor would go on writing under the old name.
    running = select(runs.c.id).filter_by(workflow=old, status=RunStatus.RUNNING)
    if run_id := connection.scalar(running):
        raise Refused(
            f"Run {run_id} of {old} is under way. Try again when it has ended; if it was killed, "
            "run `publisher resume` first."
        )


def _make_room(connection: Connection, old: str, new: str) -> None:
    """Delete the rows that would collide. What an editor set under the new name stays."""
    for table, key in ((notes, notes.c.key), (paused_sources, paused_sources.c.source)):
        taken = connection.scalars(select(key).filter_by(workflow=new)).all()
        connection.execute(delete(table).filter_by(workflow=old).where(key.in_(taken)))
    # With no history, the rest was only polled, scheduled or indexed, and is made again.
    for name in ("items", "sources", "schedules", "syncs", "studied", "memo_terms", "memos"):
        connection.execute(delete(metadata.tables[name]).filter_by(workflow=new))
    connection.execute(delete(keepsakes).filter_by(owner=cache_owner(new)))


def _rename_messages(connection: Connection, old: str, new: str) -> None:
    opening = func.substr(messages.c.key, 1, len(old)) == old
    for key in set(connection.scalars(select(messages.c.key).where(opening))):
        renamed = new + key.removeprefix(old)
        connection.execute(update(messages).filter_by(key=key).values(key=renamed))
