"""Moves every row that names a destination over to its new name."""

from collections.abc import Mapping
from itertools import groupby
from typing import Any

from sqlalchemy import (
    Connection,
    Table,
    delete,
    exists,
    select,
    update,
)

from publisher.storage.readings import Readings
from publisher.storage.tables import (
    archive_copies,
    archive_imports,
    deliveries,
    read_decisions,
    read_entries,
    read_observations,
    readings,
    syncs,
)

_TEMPORARY_PREFIX = "\x01"  # Starts a name that no destination has, so that two can swap theirs.


def rename_destinations(connection: Connection, renames: Mapping[str, str]) -> None:
    """Move deliveries, readings and syncs from each old destination name to its new one."""
    if not renames:
        return
    unstaged = deliveries.c.remote.is_(None) & deliveries.c.intent.is_(None)
    query = select(*deliveries.c["id", "article_id", "destination"], unstaged.label("unstaged"))
    named = deliveries.c.destination.in_({*renames, *renames.values()})
    rows = connection.execute(query.where(named).order_by(deliveries.c.article_id)).all()
    for _, of_article in groupby(rows, lambda row: row.article_id):
        _drop_duplicate_deliveries(connection, list(of_article), renames)
    _rename_in_table(connection, deliveries, ["article_id"], renames)
    _rename_in_table(connection, readings, ["workflow", "subject"], renames)
    _rename_in_table(connection, syncs, ["workflow"], renames)
    for table in (archive_copies, archive_imports, read_entries, read_observations, read_decisions):
        _rename_in_table(connection, table, ["id"], renames)
    Readings(connection).forget_state()  # Two destinations' posts may have become one's.


def _drop_duplicate_deliveries(
    connection: Connection, rows: list[Any], renames: Mapping[str, str]
) -> None:
    """Where two of an article's deliveries would get one name, delete the one that sent nothing."""
    taken = set()
    for row in sorted(rows, key=lambda row: bool(row.unstaged)):
        name = renames.get(row.destination, row.destination)
        if name in taken and row.unstaged:
            connection.execute(delete(deliveries).filter_by(id=row.id))
        taken.add(name)


def _rename_in_table(
    connection: Connection, table: Table, unique_with: list[str], renames: Mapping[str, str]
) -> None:
    """Rename destinations in one table. A row whose new name is taken keeps its old one."""
    other = table.alias()
    for old in renames:
        connection.execute(
            update(table).filter_by(destination=old).values(destination=_TEMPORARY_PREFIX + old)
        )
    for names in (renames, {old: old for old in renames}):
        for old, new in names.items():
            same = (other.c[column] == table.c[column] for column in unique_with)
            free = ~exists().where(other.c.destination == new, *same)
            moving = update(table).where(table.c.destination == _TEMPORARY_PREFIX + old, free)
            connection.execute(moving.values(destination=new))
