"""Where a home's database is, and opening it with the care that an upgrade needs."""

from functools import partial
from pathlib import Path

from sqlalchemy import URL

from publisher.domain.errors import Refused, SettingsError, StorageError
from publisher.domain.time import Clock
from publisher.storage.backups import back_up, backups_in, discard, ending_for, new_name
from publisher.storage.database import Database, Upgrade
from publisher.storage.exclusive import require_unused
from publisher.storage.postgres import address_from

DATABASE_FILE = "publisher.db"
MOVED_FILE = "moved-to-postgresql"


def place_of(folder: Path, url: str | None) -> Path | URL:
    """Return the PostgreSQL URL if there is a `url`, else the SQLite file in the folder."""
    if url:
        return address_from(url)
    if (folder / MOVED_FILE).exists():
        raise SettingsError(
            f"This home has moved to PostgreSQL, so set DATABASE_URL. {folder / DATABASE_FILE} is "
            f"out of date; to use it all the same, delete {folder / MOVED_FILE}."
        )
    return folder / DATABASE_FILE


def open_database(
    place: Path | URL, folder: Path, clock: Clock, *, backup: bool = True
) -> Database:
    """Open a database. One of an older format is backed up into `folder`, then upgraded."""
    # One name for every attempt, or a service that is killed in each would fill the disk.
    pending = backups_in(folder) / f"before-upgrade-unfinished.{ending_for(place)}"
    database = Database(place, partial(_prepare_upgrade, place, pending if backup else None))
    if database.upgrade and backup:
        name = new_name(pending.parent, "before-upgrade", clock(), place)
        database.upgrade = Upgrade(pending.rename(name))
    return database


def _prepare_upgrade(place: Path | URL, backup: Path | None) -> Path | None:
    """Check that nothing else uses the database, then make and return the backup, if any."""
    try:
        require_unused(place)  # by the earlier release, which cannot read the new format
    except Refused as error:
        raise Refused(
            f"This release needs an upgraded database. {error}", kind=error.kind
        ) from None
    if not backup:
        return None
    try:
        discard(backup.parent, backup.name, f".{backup.name}.*.part*")
        return back_up(place, backup)
    except StorageError as error:
        raise StorageError(
            f"The database needs an upgrade, which begins with a backup. {error} Nothing was "
            "changed. To use a backup of your own instead, stop the daemon and any workers, make "
            "it, run `publisher db upgrade --no-backup`, and start them again."
        ) from None
