"""Copies of the database, made while it is in use. A copy gets its name only once it is whole."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import chain, count
from pathlib import Path
from tempfile import mkstemp

from sqlalchemy import URL
from sqlalchemy.exc import DBAPIError

from publisher.domain.errors import Refused, StorageError, describe_os_error
from publisher.i18n import msg
from publisher.storage.database import BUSY_SECONDS, connect_without_migrating, to_storage_error
from publisher.storage.postgres import display_name

DAILY = "daily"
_BACKUP_INTERVAL = timedelta(days=1)
_STAMP = "%Y%m%dT%H%M%SZ"
_SPARE_BYTES = 50_000_000  # A backup must not take the room that the database needs to go on.


def backup_folder(data: Path) -> Path:
    """Return the folder for backups within a home's data folder."""
    return data / "backups"


def backup_extension(place: Path | URL) -> str:
    """Return a backup's file extension: "dump" for PostgreSQL, "db" for SQLite."""
    return "dump" if isinstance(place, URL) else "db"


def new_backup_path(folder: Path, occasion: str, now: datetime, place: Path | URL) -> Path:
    """Return an unused path for a backup, named after its occasion and time."""
    ending = backup_extension(place)
    numbers = chain([""], (f"-{number}" for number in count(2)))
    names = (folder / f"{occasion}-{now.astimezone(UTC):{_STAMP}}{n}.{ending}" for n in numbers)
    return next(name for name in names if not name.exists())


def back_up(place: Path | URL, target: Path) -> Path:
    """Back up the SQLite or PostgreSQL database to `target`, which must not exist yet."""
    if target.exists():
        raise Refused(msg("{target} exists already, and a backup replaces no file.", target=target))
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _atomic_file(target) as aside:
            _require_disk_space(place, target.parent)
            if isinstance(place, URL):
                _run_pg_dump(place, aside)
            else:
                copy_sqlite(place, aside)
    except (OSError, sqlite3.Error) as error:
        why = describe_os_error(error) if isinstance(error, OSError) else error
        raise StorageError(
            msg("Cannot make the backup {target}: {reason}.", target=target, reason=why)
        ) from None
    return target


def copy_sqlite(source: Path, empty: Path) -> None:
    """Check an SQLite database's integrity, and copy it into an empty file.

    It reads in one transaction, which holds up no writer. Raises `sqlite3.Error` for damage.
    """
    address = f"{source.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS)) as reading:
        [verdict] = reading.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(
                msg(
                    "{file} is damaged ({reason})",
                    file=source.name,
                    reason=verdict.splitlines()[-1],
                )
            )
        reading.execute("VACUUM INTO ?", [str(empty)])


def keep_daily_backups(place: Path | URL, data: Path, most: int, now: datetime) -> Path | None:
    """Make the daily backup if one is due, then delete all but the newest `most`.

    Returns the new backup, or None if none was due.
    """
    folder = backup_folder(data)
    existing = _daily_backups(folder, backup_extension(place))
    if any(abs(now - at) < _BACKUP_INTERVAL for at in existing):
        return None
    delete_files(folder, f".{DAILY}-*.part*")
    earlier = [file.name for _, file in sorted(existing.items(), reverse=True)]
    made = back_up(place, new_backup_path(folder, DAILY, now, place))
    delete_files(folder, *earlier[most - 1 :])
    return made


def delete_files(folder: Path, *patterns: str) -> None:
    """Delete the files in a folder that match any of the glob patterns."""
    try:
        for file in [file for pattern in patterns for file in folder.glob(pattern)]:
            file.unlink()
    except OSError as error:
        raise StorageError(
            msg("Cannot tidy {folder}: {reason}.", folder=folder, reason=describe_os_error(error))
        ) from None


def last_backup_time(place: Path | URL, data: Path) -> datetime | None:
    """Return when the newest daily backup was made, or None if there is none."""
    return max(_daily_backups(backup_folder(data), backup_extension(place)), default=None)


def _daily_backups(folder: Path, ending: str) -> dict[datetime, Path]:
    """Return the daily backups by the time in their names. A renamed file is left out."""
    files = folder.glob(f"{DAILY}-{'[0-9]' * 8}T{'[0-9]' * 6}Z.{ending}")
    return {datetime.fromisoformat(file.stem.partition("-")[2]): file for file in files}


def _require_disk_space(place: Path | URL, folder: Path) -> None:
    """Raise `StorageError` unless the folder's disk can take a backup with space to spare."""
    size = _postgres_size(place) if isinstance(place, URL) else place.stat().st_size
    needed, free = size + _SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise StorageError(
            msg(
                "A backup needs {needed:,.0f} MB free in {folder}, which has {free:,.0f} MB. Make "
                "room, or back up to another disk.",
                needed=needed / 1e6,
                folder=folder,
                free=free / 1e6,
            )
        )


def _postgres_size(url: URL) -> int:
    """Return the size of PostgreSQL's tables in bytes. Their compressed dump is seldom larger."""
    query = "SELECT coalesce(sum(pg_table_size(relid)), 0) FROM pg_stat_user_tables"
    try:
        with connect_without_migrating(url) as connection:
            return int(connection.exec_driver_sql(query).scalar_one())
    except DBAPIError as error:
        raise to_storage_error(display_name(url), error.orig) from error


@contextmanager
def _atomic_file(target: Path) -> Iterator[Path]:
    """Yield a temporary file, and rename it to `target` once the block has succeeded.

    It is readable by its owner alone, as the database holds tokens.
    """
    descriptor, name = mkstemp(".part", f".{target.name}.", target.parent)
    try:
        try:
            yield Path(name)
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        Path(name).replace(target)
    finally:
        for leftover in (name, f"{name}-journal"):
            Path(leftover).unlink(missing_ok=True)


def _run_pg_dump(url: URL, file: Path) -> None:
    """Dump a PostgreSQL database into the file with `pg_dump`."""
    if not (program := shutil.which("pg_dump")):
        raise StorageError(
            msg(
                "A backup of PostgreSQL needs pg_dump, which is not installed here. Install "
                "PostgreSQL's client programs, or run `pg_dump --format custom` where the server "
                "is."
            )
        )
    # Other users can read a program's arguments, but not its environment.
    password = url.password or url.query.get("password")
    bare = url._replace(password=None).difference_update_query(["password"])
    options = ["--format=custom", "--no-password", f"--file={file}"]
    done = subprocess.run(
        [program, *options, f"--dbname={bare.render_as_string()}"],
        env=os.environ | ({"PGPASSWORD": str(password)} if password else {}),
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise StorageError(
            msg("pg_dump made no backup: {reason}", reason=" ".join(done.stderr.split()))
        )
