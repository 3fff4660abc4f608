"""Read-only queries behind the weekly summary: what a workflow did between two times."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select

from publisher.domain.articles import Origin
from publisher.domain.states import ArticleStatus, RunStatus
from publisher.storage.articles import IS_ORIGINAL
from publisher.storage.database import Database
from publisher.storage.review import AUTOMATIC
from publisher.storage.tables import articles, events, model_calls, runs

_PASSED = (ArticleStatus.APPROVED, "published")  # the latter by a person, at a destination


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
        query = select(func.count()).where(*_is_own(workflow), articles.c.revision > 0)
        return int(self.db.values(query.where(period.holds(articles.c.created_at)))[0])

    def count_waiting(self, workflow: str) -> int:
        """Count the articles that wait for review now."""
        waiting = articles.c.status == ArticleStatus.REVIEW
        return int(self.db.values(select(func.count()).where(*_is_own(workflow), waiting))[0])

    def list_decided(self, workflow: str, period: Period) -> list[DecidedArticle]:
        """List the articles first approved in the period, or rejected in it and not reopened."""
        is_rejected = articles.c.status == ArticleStatus.REJECTED
        decision = (is_rejected & (events.c.action == ArticleStatus.REJECTED)) | (
            ~is_rejected & events.c.action.in_(_PASSED)
        )
        recent = select(events.c.article_id).where(period.holds(events.c.at)).correlate(None)
        first = select(func.min(events.c.id)).join_from(events, articles)
        first = first.where(articles.c.id.in_(recent), decision).group_by(articles.c.id)
        query = (
            select(*articles.c["id", "origin", "revision"], is_rejected.label("is_rejected"))
            .add_columns((events.c.actor == AUTOMATIC).label("is_automatic"))
            .join_from(events, articles)
            .where(events.c.id.in_(first.correlate(None)), period.holds(events.c.at))
        )
        return self.db.all(DecidedArticle, query.where(*_is_own(workflow)))

    def find_first_decision(self, article_ids: Collection[int]) -> datetime | None:
        """Return when any of these articles was first approved, published or rejected."""
        decided = events.c.action.in_((*_PASSED, ArticleStatus.REJECTED))
        query = select(events.c.at).where(events.c.article_id.in_(article_ids), decided)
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


def _is_own(workflow: str) -> tuple[ColumnElement[bool], ...]:
    """Return the SQL conditions for a workflow's articles, without dry runs and translations."""
    return articles.c.workflow == workflow, ~articles.c.dry_run, IS_ORIGINAL
