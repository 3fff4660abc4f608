"""Finds and opens a home's database, and makes sure that nothing else has it during an upgrade."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, text
from sqlalchemy.exc import DBAPIError

from publisher.domain.errors import Refused, SettingsError, StorageError, describe_os_error
from publisher.domain.time import Clock
from publisher.i18n import msg
from publisher.storage import postgres
from publisher.storage.backups import (
    back_up,
    backup_extension,
    backup_folder,
    delete_files,
    new_backup_path,
)
from publisher.storage.database import Database, Upgrade, sqlite_error_code, to_storage_error
from publisher.storage.postgres import parse_database_url

DATABASE_FILE = "publisher.db"
MOVED_FILE = "moved-to-postgresql"
_WAIT_SECONDS = 1  # second, for a connection that is just closing


def locate_database(folder: Path, url: str | None) -> Path | URL:
    """Return the PostgreSQL URL if there is a `url`, else the SQLite file in the folder."""
    if url:
        return parse_database_url(url)
    if (folder / MOVED_FILE).exists():
        raise SettingsError(
            msg(
                "This home has moved to PostgreSQL, so set DATABASE_URL. {file} is out of date; "
                "to use it all the same, delete {marker}.",
                file=folder / DATABASE_FILE,
                marker=folder / MOVED_FILE,
            )
        )
    return folder / DATABASE_FILE


def open_database(
    place: Path | URL, folder: Path, clock: Clock, *, backup: bool = True
) -> Database:
    """Open a database. One of an older format is backed up into `folder`, then upgraded."""
    # One name for every attempt, or a service that is killed in each would fill the disk.
    pending = backup_folder(folder) / f"before-upgrade-unfinished.{backup_extension(place)}"
    database = Database(place, partial(_prepare_upgrade, place, pending if backup else None))
    if database.upgrade and backup:
        name = new_backup_path(pending.parent, "before-upgrade", clock(), place)
        database.upgrade = Upgrade(pending.rename(name))
    return database


def _prepare_upgrade(place: Path | URL, backup: Path | None) -> Path | None:
    """Check that nothing else uses the database, then make and return the backup, if any."""
    try:
        require_unused(place)  # by the earlier release, which cannot read the new format
    except Refused as error:
        raise Refused(
            msg("This release needs an upgraded database. {error}", error=error), kind=error.kind
        ) from None
    if not backup:
        return None
    try:
        delete_files(backup.parent, backup.name, f".{backup.name}.*.part*")
        return back_up(place, backup)
    except StorageError as error:
        raise StorageError(
            msg(
                "The database needs an upgrade, which begins with a backup. {error} Nothing was "
                "changed. To use a backup of your own instead, stop the daemon and any workers, "
                "make it, run `publisher db upgrade --no-backup`, and start them again.",
                error=error,
            )
        ) from None


@contextmanager
def lock_data_folder(folder: Path) -> Iterator[None]:
    """Hold a file lock that keeps other processes from opening the database in that folder."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "opening.lock"):
            yield
    except OSError as error:
        raise StorageError(
            msg(
                "Cannot write to {folder}: {reason}.",
                folder=folder,
                reason=describe_os_error(error),
            )
        ) from None


def require_unused(place: Path | URL) -> None:
    """Raise `Refused` if anything else has the database open.

    Any connection counts, even an idle one, so a daemon that only stands by does too.
    """
    if _has_other_sessions(place) if isinstance(place, URL) else _is_open_elsewhere(place):
        name = postgres.display_name(place) if isinstance(place, URL) else place
        raise Refused(
            msg(
                "The database {name} is in use. Stop the daemon, any workers and whatever else "
                "has it open first.",
                name=name,
            ),
            kind="in_use",
        )


def _is_open_elsewhere(path: Path) -> bool:
    """Return whether another connection has the SQLite file open."""
    if not path.exists():
        return False
    try:
        with closing(
            sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)
        ) as connection:
            connection.execute("PRAGMA locking_mode=EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:  # Nobody works with a file that is too damaged to open.
        return sqlite_error_code(error) == sqlite3.SQLITE_BUSY
    return False


def _has_other_sessions(url: URL) -> bool:
    """Return whether our PostgreSQL user has other sessions there, after a short wait."""
    others = text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND usename = current_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
    )
    engine, deadline = postgres.create_postgres_engine(url), time.monotonic() + _WAIT_SECONDS
    try:
        with engine.connect() as connection:
            while (found := connection.scalar(others)) and time.monotonic() < deadline:
                time.sleep(0.05)
    except DBAPIError as error:
        raise to_storage_error(postgres.display_name(url), error.orig) from error
    finally:
        engine.dispose()
    return bool(found)
