"""The small state that processes share: values such as tokens, and circuit breakers."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, or_, select

from publisher.domain.journal import from_json, to_json
from publisher.domain.sources import Breaker
from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.tables import breakers, key_values


@dataclass(frozen=True)
class DatabaseKeyValueStore:
    """One owner's string values in the database, each with an optional expiry."""

    db: Database
    clock: Clock
    owner: str

    def get(self, key: str) -> str | None:
        """Return the value under a key, or None if it is missing or has expired."""
        fresh = or_(key_values.c.expires_at.is_(None), key_values.c.expires_at > self.clock())
        query = select(key_values.c.value).where(self._matches_key(key), fresh)
        return next(iter(self.db.values(query)), None)

    def put(self, key: str, value: str, expires_at: datetime | None = None) -> None:
        """Store a value under a key, replacing any that is there."""
        row = {"owner": self.owner, "key": key, "value": value, "expires_at": expires_at}
        with self.db.write() as connection:
            upsert(connection, key_values, [row])

    def drop(self, key: str) -> None:
        """Delete the value under a key, if there is one."""
        self.db.change(delete(key_values).where(self._matches_key(key)))

    def _matches_key(self, key: str) -> ColumnElement[bool]:
        """Return the SQL condition for this owner's row with that key."""
        return (key_values.c.owner == self.owner) & (key_values.c.key == key)


@dataclass(frozen=True)
class Breakers:
    """Stores each service's circuit breaker.

    `settings` is a hash of the service's settings: changing them gives it a new chance.
    """

    db: Database
    clock: Clock

    def get_if_open(self, service: str, settings: str) -> Breaker | None:
        """Return the service's breaker if it is open, so that calls must wait; otherwise None."""
        breaker = self._get(service)
        return breaker if breaker.is_open(self.clock(), settings, force=False) else None

    def record_failure(self, service: str, settings: str, error: Exception) -> None:
        """Count a failure against the service's breaker, unless the breaker is open already."""
        with self.db.write() as connection:
            # Calls in flight together fail together, which is one outage and not eight.
            if not self.get_if_open(service, settings):
                after = self._get(service).after_failure(error, self.clock(), settings)
                upsert(connection, breakers, [{"service": service, "state": to_json(after)}])

    def record_success(self, service: str) -> None:
        """Reset the service's breaker after a call that worked."""
        if self._get(service).failures:
            self.db.change(delete(breakers).where(breakers.c.service == service))

    def _get(self, service: str) -> Breaker:
        """Return the service's stored breaker, or a closed one if there is none."""
        found = self.db.values(select(breakers.c.state).where(breakers.c.service == service))
        return from_json(Breaker, found[0]) if found else Breaker()
