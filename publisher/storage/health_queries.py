"""What monitoring asks of the database. No query reads more than open work and recent runs."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from secrets import token_hex

from sqlalchemy import func, select

from publisher.domain.states import ArticleStatus, DeliveryStatus, RunStatus
from publisher.domain.time import Clock
from publisher.storage.article_queries import NEEDS_A_PERSON
from publisher.storage.database import Database
from publisher.storage.key_values import DatabaseKeyValueStore
from publisher.storage.runs import UNFINISHED
from publisher.storage.tables import articles, deliveries, journal, runs
from publisher.storage.tables import model_calls as calls


@dataclass(frozen=True)
class RunCount:
    """How many of a workflow's runs have one status, and when the oldest was created."""

    workflow: str
    status: RunStatus
    count: int
    earliest: datetime


@dataclass(frozen=True)
class WorkflowUsage:
    """The tokens and cost of one workflow's billed model calls."""

    workflow: str
    input_tokens: int
    output_tokens: int
    cost: float | None  # of the calls whose price is known
    unpriced: int


@dataclass(frozen=True)
class DraftCount:
    """How many of a workflow's articles await review, and when the oldest was created."""

    workflow: str
    count: int
    earliest: datetime


@dataclass(frozen=True)
class DeliveryCount:
    workflow: str
    destination: str
    status: DeliveryStatus
    count: int


_COUNT = func.count().label("count")


@dataclass(frozen=True)
class HealthQueries:
    """Queries behind the health check and the metrics."""

    db: Database
    clock: Clock

    def prove_writable(self) -> None:
        """Write a throwaway value, raising `StorageError` if the database cannot take it.

        A full disk or a lock still lets every read through.
        """
        DatabaseKeyValueStore(self.db, self.clock, "daemon").put("pulse", token_hex(8))

    def runs(self, ended_since: datetime) -> list[RunCount]:
        """Count the unfinished runs and those that ended since then, by workflow and status."""
        by = runs.c["workflow", "status"]
        query = select(*by, _COUNT, func.min(runs.c.created_at).label("earliest"))
        # Apart, since joined by "or" they would be answered from every run ever made.
        parts = (UNFINISHED, runs.c.finished_at >= ended_since)
        among = (runs.c.id.in_(select(runs.c.id).where(part)) for part in parts)
        counts = (query.where(each, ~runs.c.dry_run).group_by(*by) for each in among)
        return [count for each in counts for count in self.db.all(RunCount, each)]

    def last_done(self, workflow: str) -> datetime | None:
        """Return when the workflow's latest successful run ended, dry and follow-up runs aside."""
        own = select(runs.c.finished_at).filter_by(workflow=workflow, errand=None, dry_run=False)
        query = own.where(runs.c.status == RunStatus.DONE).order_by(runs.c.id.desc())
        return next(iter(self.db.values(query.limit(1))), None)

    def step_seconds(self, ended_since: datetime) -> dict[tuple[str, str], list[float]]:
        """Return the seconds that each task took in runs ended since then, by workflow and step."""
        recent = select(runs.c.id).where(runs.c.finished_at >= ended_since, ~runs.c.dry_run)
        query = select(runs.c.workflow, *journal.c["run_id", "key", "started_at", "finished_at"])
        query = query.join_from(journal, runs).where(journal.c.run_id.in_(recent))
        tasks = self.db.rows(query.where(journal.c.kind.in_(("done", "failed"))))
        keys = {(task.run_id, task.key) for task in tasks}
        found = defaultdict(list)
        for task in tasks:
            step, _, item = task.key.partition("/")
            within_another = item and ("/" in item or (task.run_id, step) in keys)
            if not within_another:
                seconds = (task.finished_at - task.started_at).total_seconds()
                found[task.workflow, step].append(seconds)
        return found

    def usage(self, since: datetime) -> list[WorkflowUsage]:
        """Total the tokens and cost of billed model calls since then, by workflow."""
        sums = (func.sum(c).label(c.name) for c in calls.c["input_tokens", "output_tokens", "cost"])
        unpriced = (func.count() - func.count(calls.c.cost)).label("unpriced")
        recent = calls.c.id.in_(select(calls.c.id).where(calls.c.at >= since))
        query = select(runs.c.workflow, *sums, unpriced).join_from(calls, runs)
        return self.db.all(
            WorkflowUsage, query.where(recent, calls.c.billed).group_by(runs.c.workflow)
        )

    def drafts(self) -> list[DraftCount]:
        """Count the articles that await review, by workflow."""
        earliest = func.min(articles.c.created_at).label("earliest")
        waiting = articles.c.id.in_(select(articles.c.id).filter_by(status=ArticleStatus.REVIEW))
        query = select(articles.c.workflow, _COUNT, earliest).where(waiting)
        return self.db.all(DraftCount, query.group_by(articles.c.workflow))

    def stuck_deliveries(self) -> list[DeliveryCount]:
        """Count the deliveries that need a person, by workflow, destination and status."""
        by = articles.c.workflow, deliveries.c.destination, deliveries.c.status
        query = select(*by, _COUNT).join_from(deliveries, articles).where(NEEDS_A_PERSON)
        return self.db.all(DeliveryCount, query.group_by(*by))
