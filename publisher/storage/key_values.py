"""The small values that processes share, such as a destination's token."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, or_, select

from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.tables import keepsakes


@dataclass(frozen=True)
class DatabaseKeyValueStore:
    """One owner's string values in the database, each with an optional expiry."""

    db: Database
    clock: Clock
    owner: str

    def get(self, key: str) -> str | None:
        """Return the value under a key, or None if it is missing or has expired."""
        fresh = or_(keepsakes.c.expires_at.is_(None), keepsakes.c.expires_at > self.clock())
        query = select(keepsakes.c.value).where(self._matches_key(key), fresh)
        return next(iter(self.db.values(query)), None)

    def put(self, key: str, value: str, expires_at: datetime | None = None) -> None:
        row = {"owner": self.owner, "key": key, "value": value, "expires_at": expires_at}
        with self.db.write() as connection:
            upsert(connection, keepsakes, [row])

    def drop(self, key: str) -> None:
        self.db.change(delete(keepsakes).where(self._matches_key(key)))

    def _matches_key(self, key: str) -> ColumnElement[bool]:
        """Return the SQL condition for this owner's row with that key."""
        return (keepsakes.c.owner == self.owner) & (keepsakes.c.key == key)
