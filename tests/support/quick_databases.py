"""Spares each test a migration, and each commit a wait for the disk."""

import sqlite3
import tempfile
from functools import cache
from pathlib import Path

from sqlalchemy import event
from sqlalchemy.pool import Pool

from publisher.storage.database import Database
from publisher.storage.opening import DATABASE_FILE


@cache
def _migrated():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, DATABASE_FILE)
        Database(path).engine.dispose()
        return path.read_bytes()


def copy_empty_database(folder):
    """Put a copy of a migrated, empty database in the folder, unless the folder exists."""
    if not folder.exists():
        folder.mkdir(mode=0o700)
        (folder / DATABASE_FILE).write_bytes(_migrated())


def _unsynced(connection, record, _):
    if isinstance(connection, sqlite3.Connection) and "unsynced" not in record.info:
        connection.execute("PRAGMA synchronous=OFF")
        record.info["unsynced"] = True


def skip_syncing():
    """Turn off SQLite's fsync. A killed process still loses nothing: only a power cut would."""
    event.listen(Pool, "checkout", _unsynced)
