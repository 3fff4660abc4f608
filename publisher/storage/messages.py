"""Which messages each channel has had, and the runs that there may be news of."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Select, func, insert, select, update

from publisher.domain.runs import Run
from publisher.domain.states import RunStatus
from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.leases import Lease, take_lease
from publisher.storage.runs import RUN_COLUMNS
from publisher.storage.tables import messages, runs

_OPENED = "opened"  # the key of a channel's first row


@dataclass(frozen=True)
class Messages:
    """Tracks the notifications sent to each channel, so that each is sent once."""

    db: Database
    clock: Clock

    def is_open(self, channel: str) -> bool:
        """Return whether a channel has been registered by `open`."""
        return bool(self.db.rows(select(messages.c.key).filter_by(channel=channel, key=_OPENED)))

    def open(self, channel: str, past: Collection[str]) -> None:
        """Register a new channel, marking the messages in `past` as never to be sent to it."""
        rows = [{"channel": channel, "key": key} for key in {_OPENED, *past}]
        with self.db.write() as connection:
            if not connection.execute(select(messages).filter_by(channel=channel).limit(1)).first():
                connection.execute(insert(messages), rows)

    def owed(self, channel: str, keys: Collection[str]) -> set[str]:
        """Return the keys of the messages to send now: not sent, being sent, or backing off."""
        not_due = messages.c.due_at.is_(None) | (messages.c.due_at > self.clock())
        query = select(messages.c.key).filter_by(channel=channel).where(messages.c.key.in_(keys))
        return set(keys) - set(self.db.values(query.where(not_due)))

    def claim(self, channel: str, key: str, until: datetime) -> Lease | None:
        """Take the lease on a message, or return None if it is not due. Its epoch counts attempts.

        If the caller dies, another may take it at `until`.
        """
        named, now = {"channel": channel, "key": key}, self.clock()
        with self.db.write() as connection:
            upsert(connection, messages, [named | {"due_at": now}], keep=["due_at"])
            return take_lease(connection, messages, named, messages.c.due_at <= now, due_at=until)

    def handed_over(self, channel: str, key: str) -> None:
        """Record that a message was handed to its channel, so that it is not sent again."""
        self._record_attempt(channel, key, due_at=None, error=None)

    def failed(self, channel: str, key: str, error: str, due_at: datetime) -> None:
        """Record that sending a message failed, and when to try again."""
        self._record_attempt(channel, key, due_at=due_at, error=error)

    def last_error(self, channel: str) -> str | None:
        """Return the error of the channel's latest attempt, or None if that worked."""
        query = select(messages.c.error).filter_by(channel=channel)
        query = query.where(messages.c.tried_at.is_not(None)).order_by(messages.c.tried_at.desc())
        return next(iter(self.db.values(query.limit(1))), None)

    def runs_since(self, workflow: str, moment: datetime, limit: int) -> list[Run]:
        """List those of the latest `limit` runs that go on or ended since then, oldest first."""
        query = (
            select(*RUN_COLUMNS)
            .where(_is_ordinary_run(workflow))
            .order_by(runs.c.id.desc())
            .limit(limit)
        )
        latest = reversed(self.db.all(Run, query))
        return [run for run in latest if (run.finished_at or moment) >= moment]

    def last_good_run(self, workflow: str) -> int:
        """Return the id of the workflow's latest successful run, or 0."""
        done = runs.c.status == RunStatus.DONE
        return self._highest_run_id(select(runs.c.id).where(_is_ordinary_run(workflow), done))

    def has_run_before(self, workflow: str, moment: datetime) -> bool:
        query = select(runs.c.id).where(_is_ordinary_run(workflow), runs.c.created_at < moment)
        return bool(self._highest_run_id(query))

    def failures_since(self, workflow: str, moment: datetime) -> int:
        """Count the workflow's runs created since then that failed, wholly or in part."""
        failed = runs.c.status.in_((RunStatus.FAILED, RunStatus.PARTIAL))
        query = select(func.count()).where(
            _is_ordinary_run(workflow), failed, runs.c.created_at >= moment
        )
        return int(self.db.values(query)[0])

    def _highest_run_id(self, ids: Select[tuple[int]]) -> int:
        """Return the highest run id that a query selects, or 0."""
        return next(iter(self.db.values(ids.order_by(runs.c.id.desc()).limit(1))), 0)

    def _record_attempt(self, channel: str, key: str, **values: object) -> None:
        """Update a message's row, and set the time when it was last tried to now."""
        statement = update(messages).filter_by(channel=channel, key=key)
        self.db.change(statement.values(tried_at=self.clock(), **values))


def _is_ordinary_run(workflow: str) -> ColumnElement[bool]:
    """Return the SQL condition for a workflow's runs that are neither dry nor follow-up runs."""
    return (runs.c.workflow == workflow) & runs.c.errand.is_(None) & ~runs.c.dry_run
