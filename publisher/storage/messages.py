"""Which messages each channel has had, and the runs that there may be news of."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Select, func, insert, select, update

from publisher.domain.clock import Clock
from publisher.domain.runs import Run
from publisher.domain.states import RunStatus
from publisher.storage.database import Database
from publisher.storage.runs import RUN_COLUMNS
from publisher.storage.tables import messages, runs

_OPENED = "opened"  # the key of a channel's first row


@dataclass(frozen=True)
class Messages:
    db: Database
    clock: Clock

    def is_open(self, channel: str) -> bool:
        return bool(self.db.rows(select(messages.c.key).filter_by(channel=channel, key=_OPENED)))

    def open(self, channel: str, past: Collection[str]) -> None:
        """A new channel is never sent the news in `past`."""
        rows = [{"channel": channel, "key": key} for key in {_OPENED, *past}]
        with self.db.write() as connection:
            if not connection.execute(select(messages).filter_by(channel=channel).limit(1)).first():
                connection.execute(insert(messages), rows)

    def owed(self, channel: str, keys: Collection[str]) -> set[str]:
        """Those that are neither sent, nor being sent, nor waiting to be tried again."""
        not_due = messages.c.due_at.is_(None) | (messages.c.due_at > self.clock())
        query = select(messages.c.key).filter_by(channel=channel).where(messages.c.key.in_(keys))
        return set(keys) - set(self.db.values(query.where(not_due)))

    def claim(self, channel: str, key: str, until: datetime) -> int | None:
        """The attempt's number, for the one caller to make it. If it dies, another may `until`."""
        named = {"channel": channel, "key": key}
        again = update(messages).filter_by(**named).where(messages.c.due_at <= self.clock())
        again = again.values(due_at=until, attempts=messages.c.attempts + 1)
        with self.db.write() as connection:
            if connection.execute(select(messages).filter_by(**named)).first():
                attempt: int | None = connection.scalar(again.returning(messages.c.attempts))
                return attempt
            connection.execute(insert(messages).values(**named, due_at=until, attempts=1))
            return 1

    def handed_over(self, channel: str, key: str) -> None:
        self._set(channel, key, due_at=None, error=None)

    def failed(self, channel: str, key: str, error: str, due_at: datetime) -> None:
        self._set(channel, key, due_at=due_at, error=error)

    def last_error(self, channel: str) -> str | None:
        """None if the latest attempt worked."""
        query = select(messages.c.error).filter_by(channel=channel)
        query = query.where(messages.c.tried_at.is_not(None)).order_by(messages.c.tried_at.desc())
        return next(iter(self.db.values(query.limit(1))), None)

    def runs_since(self, workflow: str, moment: datetime, limit: int) -> list[Run]:
        """Those of the latest `limit` that go on, or ended since then. The earliest first."""
        query = select(*RUN_COLUMNS).where(_real(workflow)).order_by(runs.c.id.desc()).limit(limit)
        latest = reversed(self.db.all(Run, query))
        return [run for run in latest if (run.finished_at or moment) >= moment]

    def last_good_run(self, workflow: str) -> int:
        """0 if there is none."""
        done = runs.c.status == RunStatus.DONE
        return self._latest(select(runs.c.id).where(_real(workflow), done))

    def has_run_before(self, workflow: str, moment: datetime) -> bool:
        query = select(runs.c.id).where(_real(workflow), runs.c.created_at < moment)
        return bool(self._latest(query))

    def failures_since(self, workflow: str, moment: datetime) -> int:
        failed = runs.c.status.in_((RunStatus.FAILED, RunStatus.PARTIAL))
        query = select(func.count()).where(_real(workflow), failed, runs.c.created_at >= moment)
        return int(self.db.values(query)[0])

    def _latest(self, ids: Select[tuple[int]]) -> int:
        return next(iter(self.db.values(ids.order_by(runs.c.id.desc()).limit(1))), 0)

    def _set(self, channel: str, key: str, **values: object) -> None:
        statement = update(messages).filter_by(channel=channel, key=key)
        self.db.change(statement.values(tried_at=self.clock(), **values))


def _real(workflow: str) -> ColumnElement[bool]:
    return (runs.c.workflow == workflow) & runs.c.errand.is_(None) & ~runs.c.dry_run
