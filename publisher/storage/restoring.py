"""Puts a backup in the place of a home's SQLite database."""

import shutil
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from publisher.domain.errors import Refused, StorageError
from publisher.storage.after_restore import CaughtUp, ReplacedRecords, catch_up
from publisher.storage.backups import backups_in, copy_sqlite, new_name
from publisher.storage.database import Database, connect_as_is
from publisher.storage.editors import Accounts
from publisher.storage.exclusive import opening, require_unused
from publisher.storage.upgrading import format_of, is_behind


@dataclass(frozen=True)
class Restored:
    """The result of a restore: where the old database was saved, and what was reconciled."""

    kept: Path | None  # the database that it replaced
    caught_up: CaughtUp


def restore(backup: Path, path: Path, now: datetime) -> Restored:
    """Replace an SQLite database with a backup, saving the old one among the backups.

    The backup is made ready beside the database, and takes its place in one step.
    """
    with opening(path.parent), TemporaryDirectory(dir=path.parent, prefix=".restoring-") as folder:
        require_unused(path)
        ready = Path(folder, path.name)
        _copy_valid_backup(backup, ready)
        database = Database(ready)
        try:
            caught_up = catch_up(database, read_replaced(path), now)
        finally:
            database.engine.dispose()
        if _wal_path(
            ready
        ).exists():  # SQLite says nothing when it cannot empty its log on closing.
            raise StorageError(f"{path.parent} has no room for the restored database.")
        kept = _save_replaced(path, now) if path.exists() else None
        for stale in (_wal_path(path), Path(f"{path}-shm")):
            stale.unlink(missing_ok=True)
        ready.replace(path)
    return Restored(kept, caught_up)


def _copy_valid_backup(backup: Path, copy: Path) -> None:
    """Copy a backup, refusing one that is damaged, another program's, or from a newer release."""
    copy.touch(mode=0o600)
    try:
        copy_sqlite(backup, copy)
    except sqlite3.Error as error:
        raise Refused(f"Cannot restore {backup}: {error}. Nothing was changed.") from None
    with connect_as_is(copy) as connection:
        found = format_of(connection)
    if found is None:
        raise Refused(f"{backup} is no backup of a publisher database. Nothing was changed.")
    is_behind(str(backup), found)


def read_replaced(place: Path | URL) -> ReplacedRecords:
    """Read what can be carried over from the database that a restore replaces.

    That is nothing if it is lost, and at most its editors if it is damaged.
    """
    known = ReplacedRecords()
    if isinstance(place, URL) or place.exists():
        with suppress(DBAPIError), connect_as_is(place) as connection:
            known = ReplacedRecords(accounts=Accounts.read(connection))
            if isinstance(place, URL) or _passes_integrity_check(connection):
                known = ReplacedRecords.by(connection)
    return known


def _passes_integrity_check(connection: Connection) -> bool:
    return bool(connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok")


def _save_replaced(path: Path, now: datetime) -> Path:
    """Copy the database and its WAL among the backups, byte for byte since it may be damaged."""
    kept = new_name(backups_in(path.parent), "before-restore", now, path)
    kept.parent.mkdir(mode=0o700, exist_ok=True)
    try:
        shutil.copy(path, kept)
        if _wal_path(path).exists():
            shutil.copy(_wal_path(path), _wal_path(kept))
    except OSError:
        kept.unlink(missing_ok=True)
        raise
    return kept


def _wal_path(path: Path) -> Path:
    """Return the path of an SQLite file's write-ahead log."""
    return Path(f"{path}-wal")
