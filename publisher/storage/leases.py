"""Leases, which let one process at a time work on a run, delivery, readership sync or message.

Each of those rows has an `epoch`. Taking the lease raises it, and whoever took it before is shut
out: `Database.under(lease)` checks the epoch in every write, and before every outside request.
"""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, and_, exists, update


@dataclass(frozen=True)
class Lease:
    """The right to work on one row, which lasts until the row's epoch is raised again."""

    table: Table
    key: dict[str, Any]  # the row's primary key
    epoch: int

    @property
    def row(self) -> ColumnElement[bool]:
        """The SQL condition that matches the row only while this lease holds."""
        columns = self.key | {"epoch": self.epoch}
        return and_(*(self.table.c[name] == value for name, value in columns.items()))

    @property
    def is_held(self) -> ColumnElement[bool]:
        """The SQL condition that is true while this lease holds."""
        return exists().where(self.row)


@dataclass(frozen=True)
class LeaseHolder:
    """The job on whose behalf leases are taken. The default stands for work outside any job."""

    name: str = ""
    is_alive: ColumnElement[bool] | None = None  # on PostgreSQL: its worker is still connected


def take_lease(
    connection: Connection,
    table: Table,
    key: dict[str, Any],
    only_if: ColumnElement[bool],
    **changes: object,
) -> Lease | None:
    """Take the lease on a row and make those changes, or return None if `only_if` is not met.

    It is one conditional UPDATE, so of two processes that try at once, only one finds it met.
    """
    taking = update(table).filter_by(**key).where(only_if)
    taking = taking.values(epoch=table.c.epoch + 1, **changes)
    epoch = connection.scalar(taking.returning(table.c.epoch))
    return None if epoch is None else Lease(table, key, epoch)
