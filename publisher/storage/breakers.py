"""Circuit breakers that outlive the process, one for each outside service."""

from dataclasses import dataclass

from sqlalchemy import delete, select

from publisher.domain.journal import from_json, to_json
from publisher.domain.sources import Breaker
from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.tables import breakers


@dataclass(frozen=True)
class Breakers:
    """Stores each service's circuit breaker.

    `settings` is a hash of the service's settings: changing them gives it a new chance.
    """

    db: Database
    clock: Clock

    def resting(self, service: str, settings: str) -> Breaker | None:
        """Return the service's breaker if it is open, so that calls must wait; otherwise None."""
        breaker = self._get(service)
        return breaker if breaker.is_open(self.clock(), settings, force=False) else None

    def failed(self, service: str, settings: str, error: Exception) -> None:
        """Count a failure against the service's breaker, unless the breaker is open already."""
        with self.db.write() as connection:
            # Calls in flight together fail together, which is one outage and not eight.
            if not self.resting(service, settings):
                after = self._get(service).after_failure(error, self.clock(), settings)
                upsert(connection, breakers, [{"service": service, "state": to_json(after)}])

    def succeeded(self, service: str) -> None:
        """Reset the service's breaker after a call that worked."""
        if self._get(service).failures:
            self.db.change(delete(breakers).where(breakers.c.service == service))

    def _get(self, service: str) -> Breaker:
        """Return the service's stored breaker, or a closed one if there is none."""
        found = self.db.values(select(breakers.c.state).where(breakers.c.service == service))
        return from_json(Breaker, found[0]) if found else Breaker()
