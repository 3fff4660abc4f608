"""Copies a home's SQLite database into an empty PostgreSQL one, in one transaction."""

from pathlib import Path

from sqlalchemy import URL, Connection, Table, func, insert, select, text

from publisher.domain.clock import Clock
from publisher.domain.errors import Refused, StorageError
from publisher.storage.exclusive import opening, require_unused
from publisher.storage.places import MOVED_FILE, open_database
from publisher.storage.postgres import name_of
from publisher.storage.tables import metadata

_ROWS_AT_ONCE = 200  # A row may hold a picture.


def move(path: Path, url: URL, clock: Clock) -> dict[str, int]:
    """Gives each table's number of rows. The file stays, but the home no longer opens it."""
    mark = path.with_name(MOVED_FILE)
    with opening(path.parent):
        _require_current(mark, url)
        require_unused(path)
        require_unused(url)
        source, target = (open_database(each, path.parent, clock) for each in (path, url))
        try:
            with source.write() as reading, target.write() as writing:
                _require_empty(writing, target.name)
                # Reading a large table may keep the server waiting for longer than a writer may.
                writing.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                counts = {t.name: _copied(t, reading, writing) for t in metadata.sorted_tables}
                _continue_the_numbering(reading, writing)
                # Before the commit, so that a kill cannot leave two databases in use.
                mark.write_text(f"{target.name}\n", "utf-8")
        finally:
            source.engine.dispose()
            target.engine.dispose()
    return counts


def _require_current(mark: Path, url: URL) -> None:
    """A copy that was killed may be made again, but only to where it was going."""
    if mark.exists() and (moved := mark.read_text("utf-8").strip()) != name_of(url):
        raise Refused(
            f"This home has moved to {moved}, so its SQLite file is out of date. Nothing was "
            f"copied. Move that database with pg_dump, or delete {mark} to copy the old data."
        )


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _require_empty(connection: Connection, name: str) -> None:
    if used := [table.name for table in metadata.sorted_tables if _count(connection, table)]:
        raise Refused(
            f"{name} is in use: it has rows in {', '.join(used[:3])}. Nothing was copied. "
            "Make an empty database with `createdb`.",
            kind="in_use",
        )


def _copied(table: Table, reading: Connection, writing: Connection) -> int:
    for rows in reading.execute(select(table)).mappings().partitions(_ROWS_AT_ONCE):
        writing.execute(insert(table), [dict(row) for row in rows])
    expected, found = _count(reading, table), _count(writing, table)
    if found != expected:
        raise StorageError(f"Only {found} of {expected} {table.name} arrived, so none was kept.")
    return found


def _continue_the_numbering(reading: Connection, writing: Connection) -> None:
    """From the highest id ever given out, whose row may be gone."""
    setting = text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :highest)")
    for name, highest in reading.exec_driver_sql("SELECT name, seq FROM sqlite_sequence"):
        if highest and name in metadata.tables:
            writing.execute(setting, {"name": name, "highest": highest})
