"""Renames and retires workflows in the database, where everything is stored by their names."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import CompoundSelect, Connection, Select, delete, func, select, union, update

from publisher.domain.errors import Refused
from publisher.domain.states import RunStatus
from publisher.i18n import msg
from publisher.storage.database import Database, upsert
from publisher.storage.readings import Readings
from publisher.storage.tables import (
    articles,
    items,
    key_values,
    lesson_progress,
    lessons,
    messages,
    metadata,
    notes,
    paused_sources,
    pauses,
    read_entries,
    readings,
    runs,
    schedules,
    search_entries,
    search_postings,
    sources,
    syncs,
)

_RETIRED = "retired workflows"  # a key-value owner: each name, with its last run


def cache_owner(workflow: str) -> str:
    """Return the owner name under which the key-value store holds a workflow's cached answers."""
    return f"cache {workflow}"


@dataclass(frozen=True)
class Workflows:
    """Finds which workflow names have anything stored, and renames or retires them."""

    db: Database

    def without_history(self, names: Collection[str]) -> list[str]:
        """Return the names that have no run, article or readership. Dry runs do not count."""
        with self.db.connect() as connection:
            return [name for name in names if not _has_history(connection, name)]

    def list_stored_names(self) -> set[str]:
        """Return every workflow name that has a history, or anything that an editor set."""
        stored: CompoundSelect[tuple[str]] = union(
            select(runs.c.workflow).where(~runs.c.dry_run),
            select(articles.c.workflow).where(~articles.c.dry_run),
            *(select(table.c.workflow) for table in (readings, notes, lessons, paused_sources)),
        )
        return set(self.db.values(stored))

    def retire(self, name: str) -> None:
        """Mark a workflow as removed on purpose, until it next runs."""
        with self.db.write() as connection:
            last = str(connection.scalar(_last_run_query(name)))
            upsert(connection, key_values, [{"owner": _RETIRED, "key": name, "value": last}])

    def is_retired(self, name: str) -> bool:
        """Return whether a workflow was retired and has not run since."""
        marked = self.db.values(select(key_values.c.value).filter_by(owner=_RETIRED, key=name))
        return marked == [str(self.db.values(_last_run_query(name))[0])]

    def require_renamable(self, old: str, new: str) -> None:
        """Raise `Refused` if the workflow cannot be renamed from `old` to `new` now."""
        with self.db.connect() as connection:
            _require_renamable(connection, old, new)

    def rename(self, old: str, new: str) -> None:
        """Move everything stored under one workflow name to another, in one transaction."""
        with self.db.write() as connection:
            _require_renamable(connection, old, new)
            _delete_colliding_rows(connection, old, new)
            for table in metadata.sorted_tables:
                if "workflow" in table.c:
                    connection.execute(update(table).filter_by(workflow=old).values(workflow=new))
            Readings(connection).forget_state()  # It holds each workflow's sites by name.
            cached = update(key_values).filter_by(owner=cache_owner(old))
            connection.execute(cached.values(owner=cache_owner(new)))
            connection.execute(delete(key_values).filter_by(owner=_RETIRED, key=old))
            for kind in ("week", "failed"):  # Or these messages would be sent again.
                _rename_messages(connection, f"{kind}/{old}/", f"{kind}/{new}/")


def _has_history(connection: Connection, name: str) -> bool:
    """Return whether a workflow has any run, article or reading, dry runs aside."""
    queries = (
        select(runs.c.id).filter_by(workflow=name, dry_run=False),
        select(articles.c.id).filter_by(workflow=name, dry_run=False),
        select(readings.c.id).filter_by(workflow=name),
        select(read_entries.c.id).filter_by(workflow=name, undone=False),
    )
    return any(connection.scalar(query.limit(1)) for query in queries)


def _last_run_query(name: str) -> Select[tuple[int]]:
    """Build the query for the id of a workflow's latest run, follow-up runs aside."""
    return select(func.max(runs.c.id)).filter_by(workflow=name, follow_up=None)


def _require_renamable(connection: Connection, old: str, new: str) -> None:
    """Refuse a rename to the same name, to a name with a history, or while a run is under way."""
    if old == new:
        raise Refused(msg("It is already called {new}.", new=new))
    if _has_history(connection, new):
        raise Refused(
            msg(
                "Workflow {new} has runs, articles or readership of its own, and two memories are "
                "never mixed. Choose another name.",
                new=new,
            )
        )
    # Its executor would go on writing under the old name.
    running = select(runs.c.id).filter_by(workflow=old, status=RunStatus.RUNNING)
    if run_id := connection.scalar(running):
        raise Refused(
            msg(
                "Run {number} of {old} is under way. Try again when it has ended; if it was "
                "killed, run `publisher resume` first.",
                number=run_id,
                old=old,
            )
        )


def _delete_colliding_rows(connection: Connection, old: str, new: str) -> None:
    """Delete the rows that a rename would collide on. What an editor set under `new` stays."""
    if connection.scalar(select(pauses.c.workflow).filter_by(workflow=new)):
        connection.execute(delete(pauses).filter_by(workflow=old))
    for table, key in ((notes, notes.c.key), (paused_sources, paused_sources.c.source)):
        taken = connection.scalars(select(key).filter_by(workflow=new)).all()
        connection.execute(delete(table).filter_by(workflow=old).where(key.in_(taken)))
    # With no history, the rest was only polled, scheduled or indexed, and is made again.
    for table in (
        items,
        sources,
        schedules,
        syncs,
        lesson_progress,
        search_postings,
        search_entries,
    ):
        connection.execute(delete(table).filter_by(workflow=new))
    connection.execute(delete(key_values).filter_by(owner=cache_owner(new)))


def _rename_messages(connection: Connection, old: str, new: str) -> None:
    """Replace the prefix `old` with `new` in the keys of stored messages."""
    opening = func.substr(messages.c.key, 1, len(old)) == old
    for key in set(connection.scalars(select(messages.c.key).where(opening))):
        renamed = new + key.removeprefix(old)
        connection.execute(update(messages).filter_by(key=key).values(key=renamed))
