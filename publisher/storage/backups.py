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

from publisher.domain.errors import Refused, StorageError
from publisher.storage.failures import BUSY_SECONDS

DAILY = "daily"
_BETWEEN_BACKUPS = timedelta(days=1)
_STAMP = "%Y%m%dT%H%M%SZ"
_SPARE_BYTES = 50_000_000  # A backup must not take the room that the database needs to go on.


def backups_in(data: Path) -> Path:
    return data / "backups"


def new_name(folder: Path, occasion: str, now: datetime, place: Path | URL) -> Path:
    ending = "dump" if isinstance(place, URL) else "db"
    numbers = chain([""], (f"-{number}" for number in count(2)))
    names = (folder / f"{occasion}-{now.astimezone(UTC):{_STAMP}}{n}.{ending}" for n in numbers)
    return next(name for name in names if not name.exists())


def back_up(place: Path | URL, target: Path) -> Path:
    if target.exists():
        raise Refused(f"{target} exists already, and a backup replaces no file.")
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _written_aside(target) as aside:
            if isinstance(place, URL):
                _dump(place, aside)
            else:
                _require_room(place, target.parent)
                copy_sqlite(place, aside)
    except (OSError, sqlite3.Error) as error:
        why = getattr(error, "strerror", None) or error
        raise StorageError(f"Cannot make the backup {target}: {why}.") from None
    return target


def copy_sqlite(source: Path, empty: Path) -> None:
    """Reads in one transaction, which holds up no writer. Raises `sqlite3.Error` for damage."""
    address = f"{source.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True, timeout=BUSY_SECONDS)) as reading:
        [verdict] = reading.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(f"{source.name} is damaged ({verdict.splitlines()[-1]})")
        reading.execute("VACUUM INTO ?", [str(empty)])


def keep_daily_backups(path: Path, most: int, now: datetime) -> Path | None:
    """The one that it made, if one was due. Older ones go only after that."""
    folder = backups_in(path.parent)
    if any(abs(now - at) < _BETWEEN_BACKUPS for at in _daily_backups(folder)):
        return None
    try:
        for unfinished in folder.glob(f".{DAILY}-*.part*"):
            unfinished.unlink()
        earlier = [file for _, file in sorted(_daily_backups(folder).items(), reverse=True)]
        made = back_up(path, new_name(folder, DAILY, now, path))
        for old in earlier[most - 1 :]:
            old.unlink()
    except OSError as error:
        raise StorageError(f"Cannot tidy {folder}: {error.strerror}.") from None
    return made


def last_backup_time(data: Path) -> datetime | None:
    return max(_daily_backups(backups_in(data)), default=None)


def _daily_backups(folder: Path) -> dict[datetime, Path]:
    """By the time in each name. A file that someone has renamed is theirs."""
    files = folder.glob(f"{DAILY}-{'[0-9]' * 8}T{'[0-9]' * 6}Z.db")
    return {datetime.fromisoformat(file.stem.partition("-")[2]): file for file in files}


def _require_room(source: Path, folder: Path) -> None:
    needed, free = source.stat().st_size + _SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise StorageError(
            f"A backup needs {needed / 1e6:,.0f} MB free in {folder}, which has "
            f"{free / 1e6:,.0f} MB. Make room, or back up to another disk."
        )


@contextmanager
def _written_aside(target: Path) -> Iterator[Path]:
    """Readable by its owner alone, as the database holds tokens."""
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


def _dump(url: URL, file: Path) -> None:
    if not (program := shutil.which("pg_dump")):
        raise StorageError(
            "A backup of PostgreSQL needs pg_dump, which is not installed here. Install "
            "PostgreSQL's client programs, or run `pg_dump --format custom` where the server is."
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
        raise StorageError(f"pg_dump made no backup: {' '.join(done.stderr.split())}")
