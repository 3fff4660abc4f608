"""Read-only queries behind the weekly summary: what a workflow did between two times."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, func, select

from publisher.domain.articles import Origin
from publisher.domain.states import ArticleStatus, RunStatus
from publisher.storage.database import Database
from publisher.storage.review import AUTOMATIC
from publisher.storage.tables import articles, events, model_calls, runs

# To publish a draft at its destination is to approve it.
_IS_DECISION = events.c.action.in_((ArticleStatus.APPROVED, "published", ArticleStatus.REJECTED))


@dataclass(frozen=True)
class Period:
    """The time from `start` up to, but not including, `end`."""

    start: datetime
    end: datetime

    def holds(self, column: ColumnElement[datetime]) -> ColumnElement[bool]:
        """Return the SQL condition for a time within the period."""
        return (column >= self.start) & (column < self.end)


@dataclass(frozen=True)
class DecidedArticle:
    """An article that was first approved, or was rejected, in a period."""

    id: int
    origin: Origin
    revision: int  # the latest
    at: datetime
    is_rejected: bool
    is_automatic: bool  # released by `release: auto`


@dataclass(frozen=True)
class PeriodCost:
    """What a period's model calls cost."""

    usd: float  # of those whose price is known
    unpriced_calls: int


@dataclass(frozen=True)
class Weeks:
    """Queries of a workflow's articles, decisions, costs and faults in a period."""

    db: Database

    def count_written(self, workflow: str, period: Period) -> int:
        """Count the articles that were begun in the period, and have a text."""
        begun = select(articles).filter_by(workflow=workflow)
        begun = begun.where(period.holds(articles.c.created_at))
        return self._count_own(begun, articles.c.revision > 0)

    def count_waiting(self, workflow: str) -> int:
        """Count the articles that wait for review now."""
        return self._count_own(
            select(articles).filter_by(workflow=workflow, status=ArticleStatus.REVIEW)
        )

    def _count_own(self, among: Select[Any], *only: ColumnElement[bool]) -> int:
        """Count those of these articles that meet the conditions, and are no dry run or edition."""
        # Apart, or SQLite would find the originals by their index, and read every one.
        ids = among.with_only_columns(articles.c.id).correlate(None)
        query = select(articles.c.original_id).where(articles.c.id.in_(ids), ~articles.c.dry_run)
        return self.db.values(query.where(*only)).count(None)

    def list_decided(self, workflow: str, period: Period) -> list[DecidedArticle]:
        """List the articles first approved in the period, or rejected in it and not reopened."""
        recent = select(events.c.article_id).where(period.holds(events.c.at)).correlate(None)
        query = select(*articles.c["id", "workflow", "origin", "revision", "status", "original_id"])
        query = query.add_columns(*events.c["action", "actor", "at"]).join_from(articles, events)
        query = query.where(articles.c.id.in_(recent), ~articles.c.dry_run)
        first: dict[int, Row[Any]] = {}
        for row in self.db.rows(query.where(_IS_DECISION).order_by(events.c.id)):
            stands = (row.action == ArticleStatus.REJECTED) == (
                row.status == ArticleStatus.REJECTED
            )
            if stands and row.workflow == workflow and row.original_id is None:
                first.setdefault(row.id, row)
        return [
            DecidedArticle(
                row.id,
                Origin(row.origin),
                row.revision,
                row.at,
                is_rejected=row.status == ArticleStatus.REJECTED,
                is_automatic=row.actor == AUTOMATIC,
            )
            for row in first.values()
            if period.start <= row.at < period.end
        ]

    def find_first_decision(self, article_ids: Collection[int]) -> datetime | None:
        """Return when any of these articles was first approved, published or rejected."""
        query = select(events.c.at).where(events.c.article_id.in_(article_ids), _IS_DECISION)
        return next(iter(self.db.values(query.order_by(events.c.id).limit(1))), None)

    def sum_cost(self, workflow: str, period: Period) -> PeriodCost:
        """Total the cost of the model calls made in the period."""
        calls = model_calls.c
        ours = select(runs.c.id).where(runs.c.id == calls.run_id, runs.c.workflow == workflow)
        unpriced = func.count().filter(calls.billed, calls.cost.is_(None))
        query = select(func.coalesce(func.sum(calls.cost), 0.0), unpriced)
        return PeriodCost(*self.db.rows(query.where(period.holds(calls.at), ours.exists()))[0])

    def count_faulty_runs(self, workflow: str, period: Period) -> int:
        """Count the period's runs that failed, wholly or in part, dry and follow-up runs aside."""
        query = select(func.count()).select_from(runs)
        query = query.filter_by(workflow=workflow, follow_up=None, dry_run=False)
        failed = runs.c.status.in_((RunStatus.FAILED, RunStatus.PARTIAL))
        return int(self.db.values(query.where(failed, period.holds(runs.c.created_at)))[0])
