"""The small values that processes share, such as a destination's token."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, or_, select

from publisher.domain.clock import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.tables import keepsakes


@dataclass(frozen=True)
class DatabaseKeyValueStore:
    db: Database
    clock: Clock
    owner: str

    def get(self, key: str) -> str | None:
        fresh = or_(keepsakes.c.expires_at.is_(None), keepsakes.c.expires_at > self.clock())
        query = select(keepsakes.c.value).where(self._named(key), fresh)
        return next(iter(self.db.values(query)), None)

    def put(self, key: str, value: str, expires_at: datetime | None = None) -> None:
        row = {"owner": self.owner, "key": key, "value": value, "expires_at": expires_at}
        with self.db.write() as connection:
            upsert(connection, keepsakes, [row])

    def drop(self, key: str) -> None:
        self.db.change(delete(keepsakes).where(self._named(key)))

    def _named(self, key: str) -> ColumnElement[bool]:
        return (keepsakes.c.owner == self.owner) & (keepsakes.c.key == key)
