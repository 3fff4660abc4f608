"""Cancelling a run and reopening one, each with all that goes with it in one transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue
from sqlalchemy import delete, insert, select, update

from publisher.domain.clock import Clock
from publisher.domain.errors import Fault, Refused
from publisher.domain.journal import Entry, to_json
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus, DeliveryStatus, RunStatus
from publisher.storage.articles import fail_article
from publisher.storage.changes import announce
from publisher.storage.database import Database
from publisher.storage.deliveries import wake_deliveries
from publisher.storage.runs import UNFINISHED
from publisher.storage.tables import articles, confirmations, deliveries, journal, runs


@dataclass(frozen=True)
class Turnarounds:
    db: Database
    clock: Clock

    def cancel(self, run_id: int, fault: Fault, standing: JsonValue) -> bool:
        """Its open tasks fail with that standing. False if it has ended."""
        now = self.clock()
        ending = update(runs).where(runs.c.id == run_id, UNFINISHED)
        ending = ending.values(status=RunStatus.CANCELLED, fault=to_json(fault), finished_at=now)
        tasks = update(journal).filter_by(run_id=run_id)
        tasks = tasks.where(journal.c.kind.in_(("started", "waiting")))
        unwritten = select(articles.c.id).filter_by(run_id=run_id, status=ArticleStatus.WRITING)
        with self.db.write() as connection:
            if not connection.execute(ending.values(epoch=runs.c.epoch + 1, wake_at=None)).rowcount:
                return False
            announce(connection, "run.cancelled", run=run_id, error=fault.message)
            connection.execute(tasks.values(kind="failed", data=standing, finished_at=now))
            for article_id in connection.scalars(unwritten).all():
                fail_article(connection, article_id, fault.message)
        return True

    def reopen(
        self, run: Run, tasks: Sequence[str], moves: Mapping[str, str], added: Sequence[Entry]
    ) -> None:
        """Forgets those tasks' outcomes and unanswered questions, and gives entries new keys."""
        queuing = update(runs).filter_by(id=run.id, epoch=run.epoch, status=run.status)
        queuing = queuing.values(status=RunStatus.QUEUED, fault=None, finished_at=None)
        ours = journal.c.run_id == run.id
        unanswered = delete(confirmations).filter_by(run_id=run.id, answered_by=None)
        failed = (
            deliveries.c.article_id.in_(select(articles.c.id).filter_by(run_id=run.id))
            & deliveries.c.fault.is_not(None)
            & (deliveries.c.status != DeliveryStatus.HELD)
        )
        with self.db.write() as connection:
            if not connection.execute(queuing.values(epoch=run.epoch + 1)).rowcount:
                raise Refused(f"Someone has just retried run {run.id}.", kind="changed")
            announce(connection, "run.queued", run=run.id, workflow=run.workflow, retry=True)
            connection.execute(delete(journal).where(ours, journal.c.key.in_(tasks)))
            for old, new in moves.items():
                connection.execute(update(journal).where(ours).filter_by(key=old).values(key=new))
            for entry in added:
                connection.execute(insert(journal).values(**vars(entry), run_id=run.id))
            connection.execute(unanswered)
            wake_deliveries(connection, failed, self.clock())
