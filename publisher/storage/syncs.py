"""When each workflow next fetches its readership from each destination."""

from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import select

from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.leases import Lease, take_lease
from publisher.storage.tables import syncs


@dataclass(frozen=True)
class Syncs:
    db: Database
    clock: Clock

    def claim(self, workflow: str, destination: str, until: datetime) -> Lease | None:
        """Take the lease on a readership sync, or return None if it is not due.

        If the caller dies, another may take it at `until`.
        """
        key, now = {"workflow": workflow, "destination": destination}, self.clock()
        if self.db.rows(select(syncs.c.epoch).filter_by(**key).where(syncs.c.due_at > now)):
            return None  # Most calls end here, and keep no writer waiting.
        with self.db.write() as connection:
            upsert(connection, syncs, [key | {"due_at": now}], keep=["due_at"])
            return take_lease(connection, syncs, key, syncs.c.due_at <= now, due_at=until)

    def whole_on(self, workflow: str, destination: str) -> date | None:
        """Return the last day on which a readership sync missed nothing, or None."""
        query = select(syncs.c.whole_on).filter_by(workflow=workflow, destination=destination)
        return next(iter(self.db.values(query)), None)

    def record(
        self, workflow: str, destination: str, due_at: datetime, whole_on: date | None
    ) -> None:
        """Store when the next sync is due, and the day of a complete one if given."""
        row = {"workflow": workflow, "destination": destination, "due_at": due_at}
        with self.db.write() as connection:
            upsert(connection, syncs, [row | ({"whole_on": whole_on} if whole_on else {})])
