"""Opens the database, migrates it, and hands out transactions."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    Connection,
    Engine,
    Executable,
    Row,
    Table,
    create_engine,
    event,
)
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.pool import StaticPool

from publisher.domain.errors import StorageError
from publisher.domain.journal import Interrupted, from_json
from publisher.storage import postgres
from publisher.storage.change_log import logged_afterwards
from publisher.storage.errors import BUSY_SECONDS, explained
from publisher.storage.upgrading import format_of, is_behind, migrate, migrate_sqlite

T = TypeVar("T")


@dataclass(frozen=True)
class Lease:
    """A worker's right to one piece of work, which it loses if it falls silent."""

    name: str
    check: Callable[[Connection], None]  # raises `Interrupted` once it is lost


@dataclass(frozen=True)
class Upgrade:
    backup: Path | None


class Database:
    lease: Lease | None = None

    def __init__(
        self, place: Path | URL | None, before_upgrade: Callable[[], Path | None] = lambda: None
    ) -> None:
        """An SQLite file or a PostgreSQL address. With neither, an empty one in memory.

        `before_upgrade` gives the backup that it made, if any.
        """
        self.place = place
        self.url = place if isinstance(place, URL) else None
        self.path = None if isinstance(place, URL) else place
        self.name = postgres.name_of(self.url) if self.url else str(self.path)
        self.engine = postgres.engine_for(self.url) if self.url else _sqlite_engine(self.path)
        self._writing = RLock()  # Threads queue here more fairly than in SQLite's busy loop.
        self.upgrade = self._bring_up_to_date(before_upgrade)  # None if it needed none

    def under(self, lease: Lease) -> "Database":
        """The same database, refusing every write once the lease is lost."""
        leased = copy(self)
        leased.lease = lease
        return leased

    def check_lease(self) -> None:
        """Before anything is sent out. A lease that cannot be shown to hold is lost."""
        if self.lease:
            try:
                with self.connect() as connection:
                    self.lease.check(connection)
            except StorageError as error:
                raise Interrupted from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One at a time, across all processes, so what it reads stays true until it ends."""
        with self._writing, self.connect() as connection, logged_afterwards(connection):
            # A transaction that starts as a reader cannot wait for the write lock.
            connection.exec_driver_sql(postgres.BEGIN if self.url else "BEGIN IMMEDIATE")
            if self.lease:
                self.lease.check(connection)
            yield connection
            connection.commit()

    def change(self, statement: Executable) -> int:
        """Run one statement, and count the rows that it changed."""
        with self.write() as connection:
            return connection.execute(statement).rowcount

    def rows(self, query: Executable, bound: Mapping[str, Any] | None = None) -> Sequence[Any]:
        with self.connect() as connection:
            return connection.execute(query, bound).all()

    def scan(self, query: Executable) -> Iterator[Any]:
        """Holds few rows at once, since thousands would set off the garbage collector."""
        with self.connect() as connection:
            for part in connection.execute(query).partitions(100):
                yield from part

    def values(self, query: Executable) -> list[Any]:
        return [row[0] for row in self.rows(query)]

    def all(self, shape: type[T], query: Executable) -> list[T]:
        return [as_value(shape, row) for row in self.rows(query)]

    def first(self, shape: type[T], query: Executable) -> T | None:
        return next(iter(self.all(shape, query)), None)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise explained(self.name, error.orig) from error
        except PoolTimeout as error:  # Every connection waits on a server that does not answer.
            raise explained(self.name, TimeoutError("no connection came free")) from error

    def _bring_up_to_date(self, before_upgrade: Callable[[], Path | None]) -> Upgrade | None:
        found = self._format()
        if not is_behind(self.name, found):
            return None
        if found is None:
            self._migrate()
            return None
        self.engine.dispose()  # The check that nothing has the database open would find us.
        backup = before_upgrade()
        try:
            self._migrate()
        except Exception:
            if backup and self._format() == found:
                backup.unlink()
            raise
        return Upgrade(backup)

    def _format(self) -> str | None:
        with self.connect() as connection:
            return format_of(connection)

    def _migrate(self) -> None:
        with self.connect() as connection:
            if self.url:
                connection.exec_driver_sql(postgres.BEGIN)
                migrate(connection)
                connection.commit()
            else:
                migrate_sqlite(connection)


@contextmanager
def connect_as_is(place: Path | URL) -> Iterator[Connection]:
    """Unlike `Database`, it upgrades nothing."""
    if isinstance(place, URL):
        engine = postgres.engine_for(place)
    else:
        engine = create_engine(URL.create("sqlite", database=str(place)))
    try:
        with engine.connect() as connection:
            yield connection
    finally:
        engine.dispose()


def _sqlite_engine(path: Path | None) -> Engine:
    pool: dict[str, Any] = {"max_overflow": -1} if path else {"poolclass": StaticPool}
    engine = create_engine(
        URL.create("sqlite", database=str(path) if path else None),
        connect_args={"timeout": BUSY_SECONDS, "check_same_thread": False},
        json_serializer=partial(json.dumps, ensure_ascii=False),
        hide_parameters=True,
        **pool,
    )
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def as_value(shape: type[T], row: Row[Any]) -> T:
    """Columns that the value has no field for are left out."""
    return from_json(shape, dict(row._mapping))


def upsert(
    connection: Connection,
    table: Table,
    rows: Sequence[Mapping[str, Any]],
    *,
    on: Sequence[str] = (),
    keep: Sequence[str] = (),
) -> None:
    """Insert rows, or update those that agree on `on` (the primary key), except for `keep`."""
    if rows:
        on = on or table.primary_key.columns.keys()
        statement = import_module(f"sqlalchemy.dialects.{connection.dialect.name}").insert(table)
        changes = {name: statement.excluded[name] for name in rows[0] if name not in (*on, *keep)}
        connection.execute(statement.on_conflict_do_update(index_elements=on, set_=changes), rows)
