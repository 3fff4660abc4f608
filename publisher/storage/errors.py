"""Says what to do when the database fails."""

import sqlite3

from publisher.domain.errors import StorageError
from publisher.storage import postgres

BUSY_SECONDS = 30
_DAMAGED = "Restore it from a backup with `publisher db restore`, or move it away to start empty."
_RESUME = "Nothing saved is lost, and `publisher resume` or the daemon then carries on."
_ADVICE = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_BUSY: f"Close the other program that is writing to it. {_RESUME}",
    sqlite3.SQLITE_FULL: f"Make room on its disk. {_RESUME}",
    sqlite3.SQLITE_IOERR: f"Check its disk, which may be full or over a quota. {_RESUME}",
}


def explained(name: str, cause: BaseException | None) -> StorageError:
    """Turn a database driver's error into a `StorageError` that says what to do."""
    advice = postgres.ADVICE
    if isinstance(cause, sqlite3.Error):
        otherwise = "Check its permissions and the free space on its disk."
        advice = _ADVICE.get(code_of(cause), otherwise)
    why = str(cause).partition("\n")[0]  # Later lines may quote a row.
    return StorageError(f"Cannot use the database {name}: {why}. {advice}")


def code_of(error: sqlite3.Error) -> int:
    """Return an SQLite error's primary result code, without its extended part."""
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
