"""Marks the rows that have changed, for what is derived from them to catch up with.

A mark is a column that every insert and update sets, so nothing that writes need know of it. Its
index holds only the marked rows, so finding none costs the same however long the table is.
"""

from typing import Any

from sqlalchemy import Boolean, Column, ColumnElement, Connection, Index, Table, text, update


def change_mark(table: str, name: str) -> tuple[Column[Any], Index]:
    """Declare a mark, with its index."""
    where: dict[str, Any] = {"sqlite_where": text(f"{name} = 1"), "postgresql_where": text(name)}
    return (
        Column(name, Boolean, nullable=False, server_default="1", onupdate=True),
        Index(f"ix_{table}_{name}", "id", **where),
    )


def list_marks(table: Table) -> list[Column[Any]]:
    """List a table's marks."""
    return [column for column in table.c if column.onupdate is not None]


def keep_marks(table: Table) -> dict[str, Any]:
    """Return the values with which an update leaves a table's marks as they are."""
    return {mark.name: mark for mark in list_marks(table)}


def clear_mark(connection: Connection, mark: Column[Any], which: ColumnElement[bool]) -> None:
    """Clear one mark of these rows, in the transaction that has caught up with them."""
    cleared = keep_marks(mark.table) | {mark.name: False}
    connection.execute(update(mark.table).where(which).values(cleared))
