"""When each workflow next fetches its readership from each destination."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import insert, select, update
from sqlalchemy.exc import IntegrityError

from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.tables import syncs


@dataclass(frozen=True)
class Syncs:
    db: Database
    clock: Clock

    def claim(self, workflow: str, destination: str, until: datetime) -> bool:
        """Claim a readership sync if it is due, and return whether this caller is to run it.

        If the caller dies, another may claim it at `until`.
        """
        named = {"workflow": workflow, "destination": destination}
        due = self.db.values(select(syncs.c.due_at).filter_by(**named))
        if not due:
            with suppress(IntegrityError):
                self.db.change(insert(syncs).values(**named, due_at=until))
                return True
        if not due or due[0] > self.clock():
            return False
        return bool(
            self.db.change(update(syncs).filter_by(**named, due_at=due[0]).values(due_at=until))
        )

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
