"""Copies a home's SQLite database into an empty PostgreSQL one, in one transaction."""

from pathlib import Path

from sqlalchemy import URL, Connection, Table, func, insert, select, text

from publisher.domain.errors import Refused, StorageError
from publisher.domain.time import Clock
from publisher.i18n import msg
from publisher.storage.opening import MOVED_FILE, lock_data_folder, open_database, require_unused
from publisher.storage.postgres import display_name
from publisher.storage.tables import metadata

_BATCH_SIZE = 200  # A row may hold a picture.


def copy_to_postgres(path: Path, url: URL, clock: Clock) -> dict[str, int]:
    """Copy an SQLite database into an empty PostgreSQL one, and return each table's row count.

    The file stays, but the home no longer opens it.
    """
    mark = path.with_name(MOVED_FILE)
    with lock_data_folder(path.parent):
        _require_not_moved_elsewhere(mark, url)
        require_unused(path)
        require_unused(url)
        source, target = (open_database(each, path.parent, clock) for each in (path, url))
        try:
            with source.write() as reading, target.write() as writing:
                _require_empty(writing, target.name)
                # Reading a large table may keep the server waiting for longer than a writer may.
                writing.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                counts = {t.name: _copy_table(t, reading, writing) for t in metadata.sorted_tables}
                _copy_id_sequences(reading, writing)
                # Before the commit, so that a kill cannot leave two databases in use.
                mark.write_text(f"{target.name}\n", "utf-8")
        finally:
            source.engine.dispose()
            target.engine.dispose()
    return counts


def _require_not_moved_elsewhere(mark: Path, url: URL) -> None:
    """Refuse if the home has already moved to another PostgreSQL database.

    A copy that was killed may be made again, but only to where it was going.
    """
    if mark.exists() and (moved := mark.read_text("utf-8").strip()) != display_name(url):
        raise Refused(
            msg(
                "This home has moved to {moved}, so its SQLite file is out of date. Nothing was "
                "copied. Move that database with pg_dump, or delete {marker} to copy the old data.",
                moved=moved,
                marker=mark,
            )
        )


def _count_rows(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _require_empty(connection: Connection, name: str) -> None:
    """Refuse if any table of the target database has rows."""
    if used := [table.name for table in metadata.sorted_tables if _count_rows(connection, table)]:
        raise Refused(
            msg(
                "{name} is in use: it has rows in {tables}. Nothing was copied. Make an empty "
                "database with `createdb`.",
                name=name,
                tables=", ".join(used[:3]),
            ),
            kind="in_use",
        )


def _copy_table(table: Table, reading: Connection, writing: Connection) -> int:
    """Copy a table's rows, check that all of them arrived, and return their number."""
    for rows in reading.execute(select(table)).mappings().partitions(_BATCH_SIZE):
        writing.execute(insert(table), [dict(row) for row in rows])
    expected, found = _count_rows(reading, table), _count_rows(writing, table)
    if found != expected:
        raise StorageError(
            msg(
                "Only {found} of {expected} {table} arrived, so none was kept.",
                found=found,
                expected=expected,
                table=table.name,
            )
        )
    return found


def _copy_id_sequences(reading: Connection, writing: Connection) -> None:
    """Set PostgreSQL's id sequences to the highest ids that SQLite gave out, even deleted ones."""
    setting = text("SELECT setval(pg_get_serial_sequence(:name, 'id'), :highest)")
    for name, highest in reading.exec_driver_sql("SELECT name, seq FROM sqlite_sequence"):
        if highest and name in metadata.tables:
            writing.execute(setting, {"name": name, "highest": highest})
