"""Locks and checks that give one process sole use of a home's database."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, text
from sqlalchemy.exc import DBAPIError

from publisher.domain.errors import Refused, StorageError
from publisher.storage import postgres
from publisher.storage.errors import code_of, explained

_WAIT_SECONDS = 1  # second, for a connection that is just closing


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Hold a file lock that keeps other processes from opening the database in that folder."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder / "opening.lock"):
            yield
    except OSError as error:
        raise StorageError(f"Cannot write to {folder}: {error.strerror}.") from None


def require_unused(place: Path | URL) -> None:
    """Raise `Refused` if anything else has the database open.

    Any connection counts, even an idle one, so a daemon that only stands by does too.
    """
    if _has_other_sessions(place) if isinstance(place, URL) else _is_open_elsewhere(place):
        name = postgres.name_of(place) if isinstance(place, URL) else place
        raise Refused(
            f"The database {name} is in use. Stop the daemon, any workers and whatever else has "
            "it open first.",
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
        return code_of(error) == sqlite3.SQLITE_BUSY
    return False


def _has_other_sessions(url: URL) -> bool:
    """Return whether our PostgreSQL user has other sessions there, after a short wait."""
    others = text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND usename = current_user AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
    )
    engine, deadline = postgres.engine_for(url), time.monotonic() + _WAIT_SECONDS
    try:
        with engine.connect() as connection:
            while (found := connection.scalar(others)) and time.monotonic() < deadline:
                time.sleep(0.05)
    except DBAPIError as error:
        raise explained(postgres.name_of(url), error.orig) from error
    finally:
        engine.dispose()
    return bool(found)
