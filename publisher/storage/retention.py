"""Deletes what only old, ended runs needed. Articles, their sources and their costs stay."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update

from publisher.domain.time import Clock
from publisher.storage.database import Database
from publisher.storage.runs import UNFINISHED
from publisher.storage.tables import (
    confirmations,
    exchange_journal,
    exchanges,
    journal,
    keepsakes,
    logins,
    messages,
    runs,
)

_RUNS_AT_ONCE = 20  # Other writers get their turn in between.
# A message is sent again once it is forgotten, if its news still holds.
_MESSAGES_KEPT = timedelta(days=30)


@dataclass(frozen=True)
class Retention:
    db: Database
    clock: Clock

    def prune(self, kept: timedelta) -> int:
        """Delete old runs' journals, old messages and expired values, and count the runs pruned.

        `kept` is how long a run's journal is kept after the run has ended.
        """
        now, count = self.clock(), 0
        while pruned := self._prune_batch(now - kept):
            count += pruned
        long_sent = messages.c.tried_at < now - max(kept, _MESSAGES_KEPT)
        with self.db.write() as connection:
            connection.execute(delete(messages).where(long_sent))
            asked_long_ago = select(exchanges.c.id).where(exchanges.c.finished_at < now - kept)
            turns = exchange_journal.c.exchange_id.in_(asked_long_ago)
            connection.execute(delete(exchange_journal).where(turns))
            for table in (keepsakes, logins):
                connection.execute(delete(table).where(table.c.expires_at <= now))
        return count

    def _prune_batch(self, before: datetime) -> int:
        """Delete the journals, questions and snapshots of some old runs, and count the runs."""
        old = select(runs.c.id).where(runs.c.finished_at < before, ~UNFINISHED, ~runs.c.pruned)
        with self.db.write() as connection:
            ids = connection.scalars(old.limit(_RUNS_AT_ONCE)).all()
            for table in (journal, confirmations):
                connection.execute(delete(table).where(table.c.run_id.in_(ids)))
            # The new epoch refuses a retry that was planned from the journal a moment ago.
            emptied = {"pruned": True, "snapshot": None, "epoch": runs.c.epoch + 1}
            connection.execute(update(runs).where(runs.c.id.in_(ids)).values(emptied))
        return len(ids)
