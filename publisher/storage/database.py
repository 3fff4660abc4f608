"""Opens the database, hands out transactions, logs their changes, and explains their failures."""

import logging
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import structlog
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    Row,
    Table,
    create_engine,
    event,
    select,
)
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.pool import StaticPool

from publisher.domain.errors import StorageError
from publisher.domain.journal import Interrupted, from_json
from publisher.i18n import msg
from publisher.i18n.stored import dump_json, load_json
from publisher.storage import postgres, rights
from publisher.storage.leases import Lease, LeaseHolder
from publisher.storage.marks import list_marks
from publisher.storage.tables import articles
from publisher.storage.upgrading import (
    migrate,
    migrate_sqlite,
    needs_migration,
    read_schema_version,
)

BUSY_SECONDS = 30
_BATCH_SIZE = 900  # values in one query
_DAMAGED = msg(
    "Restore it from a backup with `publisher db restore`, or move it away to start empty."
)
_RESUME = msg("Nothing saved is lost, and `publisher resume` or the daemon then carries on.")
_ADVICE = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_BUSY: msg("Close the other program that is writing to it.") + " " + _RESUME,
    sqlite3.SQLITE_FULL: msg("Make room on its disk.") + " " + _RESUME,
    sqlite3.SQLITE_IOERR: msg("Check its disk, which may be full or over a quota.") + " " + _RESUME,
}
# Silent in a program that has set up no logging.
log = structlog.wrap_logger(logging.getLogger("publisher"))
T = TypeVar("T")


@dataclass(frozen=True)
class Upgrade:
    """Says that the database was upgraded on opening, and where its backup is."""

    backup: Path | None


class Database:
    """An SQLite or PostgreSQL database, with helpers for queries and write transactions."""

    lease: Lease | None = None
    holder = LeaseHolder()
    writer: str | None = None  # the login that it acts for, if that has only a writer's rights

    def __init__(
        self, place: Path | URL | None, before_upgrade: Callable[[], Path | None] = lambda: None
    ) -> None:
        """Open an SQLite file or a PostgreSQL URL, and migrate it. None opens one in memory.

        `before_upgrade` returns the backup that it made, if any.
        """
        self.place = place
        self.url = place if isinstance(place, URL) else None
        self.path = None if isinstance(place, URL) else place
        self.name = postgres.display_name(self.url) if self.url else str(self.path)
        self.engine = (
            postgres.create_postgres_engine(self.url) if self.url else _sqlite_engine(self.path)
        )
        self._writing = RLock()  # Threads queue here more fairly than in SQLite's busy loop.
        self.upgrade = self._upgrade_if_needed(before_upgrade)  # None if it needed none

    def under(self, fence: Lease | LeaseHolder | None) -> "Database":
        """Return a copy of this handle that refuses every write once `fence` is lost.

        A lease takes the place of any earlier one, and None leaves none. The holder stays.
        """
        fenced = copy(self)
        if isinstance(fence, LeaseHolder):
            fenced.holder = fence
        else:
            fenced.lease = fence
        return fenced

    def as_writer(self, name: str | None) -> "Database":
        """Return a copy that stores only what `rights.py` allows a writer. None lifts the limit."""
        limited = copy(self)
        limited.writer = name
        return limited

    def check_lease(self) -> None:
        """Raise `Interrupted` if the lease is lost, or cannot be checked.

        Call it before anything is sent out.
        """
        if self.lease:
            try:
                with self.connect() as connection:
                    self._require_lease(connection)
            except StorageError as error:
                raise Interrupted from error

    def _require_lease(self, connection: Connection) -> None:
        """Raise `Interrupted` if the lease has been taken over, or its holder is disconnected."""
        conditions = self.lease.is_held if self.lease else None, self.holder.is_alive
        checks = [each for each in conditions if each is not None]
        if checks and not all(connection.execute(select(*checks)).one()):
            raise Interrupted

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open a write transaction, and commit it when the block ends.

        Only one runs at a time across all processes, so what it reads stays true until it ends.
        """
        with self._writing, self.connect() as connection, _log_after_commit(connection):
            # A transaction that starts as a reader cannot wait for the write lock.
            connection.exec_driver_sql(postgres.BEGIN if self.url else "BEGIN IMMEDIATE")
            self._require_lease(connection)
            if self.writer:
                rights.limit_to_writers_tables(connection)
            yield connection
            connection.commit()

    def change(self, statement: Executable) -> int:
        """Run one statement, and count the rows that it changed."""
        with self.write() as connection:
            return connection.execute(statement).rowcount

    def rows(self, query: Executable, bound: Mapping[str, Any] | None = None) -> Sequence[Any]:
        """Run a query, and return all of its rows."""
        with self.connect() as connection:
            return connection.execute(query, bound).all()

    def scan(self, query: Executable) -> Iterator[Any]:
        """Yield a query's rows, fetched in batches.

        Holding thousands at once would set off the garbage collector.
        """
        with self.connect() as connection:
            for part in connection.execute(query).partitions(100):
                yield from part

    def values(self, query: Executable, bound: Mapping[str, Any] | None = None) -> list[Any]:
        """Run a query, and return the first column of each row."""
        return [row[0] for row in self.rows(query, bound)]

    def all(self, shape: type[T], query: Executable) -> list[T]:
        """Run a query, and return each row as an instance of `shape`."""
        return [from_row(shape, row) for row in self.rows(query)]

    def first(self, shape: type[T], query: Executable) -> T | None:
        """Run a query, and return its first row as an instance of `shape`, or None."""
        return next(iter(self.all(shape, query)), None)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Yield a connection, turning failures other than `IntegrityError` into `StorageError`."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise to_storage_error(self.name, error.orig) from error
        except PoolTimeout as error:  # Every connection waits on a server that does not answer.
            raise to_storage_error(
                self.name, TimeoutError(msg("no connection came free"))
            ) from error

    def _upgrade_if_needed(self, before_upgrade: Callable[[], Path | None]) -> Upgrade | None:
        """Create or migrate the schema. Return an `Upgrade` only if an older one was migrated."""
        found = self._schema_version()
        if not needs_migration(self.name, found):
            return None
        if found is None:
            self._migrate()
            return None
        self.engine.dispose()  # The check that nothing has the database open would find us.
        backup = before_upgrade()
        try:
            self._migrate()
        except Exception:
            if backup and self._schema_version() == found:
                backup.unlink()
            raise
        return Upgrade(backup)

    def _schema_version(self) -> str | None:
        with self.connect() as connection:
            return read_schema_version(connection)

    def _migrate(self) -> None:
        """Run the pending migrations in one transaction."""
        with self.connect() as connection:
            if self.url:
                connection.exec_driver_sql(postgres.BEGIN)
                migrate(connection)
                connection.commit()
            else:
                migrate_sqlite(connection)


@contextmanager
def connect_without_migrating(place: Path | URL) -> Iterator[Connection]:
    """Yield a connection to a database without migrating it, as `Database` would."""
    if isinstance(place, URL):
        engine = postgres.create_postgres_engine(place)
    else:
        engine = create_engine(URL.create("sqlite", database=str(place)))
    try:
        with engine.connect() as connection:
            yield connection
    finally:
        engine.dispose()


def _sqlite_engine(path: Path | None) -> Engine:
    """Create the engine for an SQLite file, or for a database in memory if there is no path."""
    pool: dict[str, Any] = {"max_overflow": -1} if path else {"poolclass": StaticPool}
    engine = create_engine(
        URL.create("sqlite", database=str(path) if path else None),
        connect_args={"timeout": BUSY_SECONDS, "check_same_thread": False},
        json_serializer=dump_json,
        json_deserializer=load_json,
        hide_parameters=True,
        **pool,
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    """Set a new connection to manual transactions, WAL, full syncing and foreign keys."""
    connection.isolation_level = None
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def from_row(shape: type[T], row: Row[Any]) -> T:
    """Convert a row into an instance of `shape`, ignoring columns that it has no field for."""
    return from_json(shape, dict(row._mapping))


def in_batches(column: Any, values: Collection[Any]) -> Iterator[ColumnElement[bool]]:
    """Yield SQL `IN` conditions that together cover the values, each small enough for one query."""
    ordered = sorted(values)
    for start in range(0, len(ordered), _BATCH_SIZE):
        yield column.in_(ordered[start : start + _BATCH_SIZE])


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
        on = tuple(on or table.primary_key.columns.keys())
        changed = tuple(name for name in rows[0] if name not in (*on, *keep))
        connection.execute(_build_upsert(connection.dialect.name, table, on, changed), rows)


@lru_cache(maxsize=256)  # Building it takes longer than running it.
def _build_upsert(dialect: str, table: Table, on: tuple[str, ...], changed: tuple[str, ...]) -> Any:
    """Build the INSERT that updates the `changed` columns of a row that agrees on `on`."""
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    if not changed:
        return statement.on_conflict_do_nothing(index_elements=on)
    changes = {name: statement.excluded[name] for name in changed}
    marks = {mark.name: True for mark in list_marks(table)}  # SQLAlchemy sets none in an upsert.
    return statement.on_conflict_do_update(index_elements=on, set_=changes | marks)


def to_storage_error(name: str, cause: BaseException | None) -> StorageError:
    """Turn a database driver's error into a `StorageError` that says what to do."""
    remedy: str = postgres.ADVICE
    if isinstance(cause, sqlite3.Error):
        otherwise = msg("Check its permissions and the free space on its disk.")
        remedy = _ADVICE.get(sqlite_error_code(cause), otherwise)
    why = str(cause)
    if "\n" in why:  # Later lines may quote a row.
        why = why.partition("\n")[0]
    return StorageError(
        msg(
            "Cannot use the database {name}: {reason}. {remedy}",
            name=name,
            reason=why,
            remedy=remedy,
        )
    )


def sqlite_error_code(error: sqlite3.Error) -> int:
    """Return an SQLite error's primary result code, without its extended part."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


@contextmanager
def _log_after_commit(connection: Connection) -> Iterator[None]:
    """Collect the changes queued on a connection, and log them if the block does not raise."""
    changes: list[tuple[str, dict[str, Any]]] = []
    connection.info["changes"] = changes
    yield
    for change, facts in changes:
        log.info(change, **{name: fact for name, fact in facts.items() if fact is not None})


def log_change(connection: Connection, event: str, **facts: object) -> None:
    """Queue a state change to be logged once the transaction has been committed."""
    connection.info["changes"].append((event, facts))


def log_article_change(
    connection: Connection, event: str, article_id: int, **facts: object
) -> None:
    """Queue a change to an article for the log, with its run, workflow, status and revision."""
    known = select(articles.c.run_id.label("run"), *articles.c["workflow", "status", "revision"])
    row = connection.execute(known.where(articles.c.id == article_id)).one()
    log_change(connection, event, article=article_id, **row._asdict() | facts)
