"""Read-only totals, for the readership report and for monitoring."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import date, datetime
from secrets import token_hex
from typing import Any

from sqlalchemy import ColumnElement, func, select, true

from publisher.domain.articles import Origin
from publisher.domain.readings import PostResult
from publisher.domain.states import ArticleStatus, DeliveryStatus, RunStatus
from publisher.domain.time import Clock
from publisher.storage.articles import IS_LATEST, IS_ORIGINAL, NEEDS_A_PERSON
from publisher.storage.database import Database
from publisher.storage.key_values import DatabaseKeyValueStore
from publisher.storage.readings import IS_COUNTED
from publisher.storage.review import AUTOMATIC
from publisher.storage.runs import UNFINISHED
from publisher.storage.tables import (
    articles,
    deliveries,
    events,
    journal,
    readings,
    revisions,
    runs,
)
from publisher.storage.tables import model_calls as calls

_MAX_CACHED_TRAITS, _BATCH_SIZE = 3000, 900
_COUNT = func.count().label("count")


@dataclass(frozen=True)
class ArticleTraits:
    """What a report groups articles by: their subjects, sources and format."""

    tags: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    format: str | None = None
    category: str | None = None


@dataclass(frozen=True)
class OutcomeCount:
    """How many articles have one status, split by whether they were released automatically."""

    status: ArticleStatus
    automatic: bool  # released by `release: auto`, and never approved by a person
    articles: int


@dataclass(frozen=True)
class ModelCalls:
    """The number and cost of the calls to one model that ended in one way."""

    model: str
    failure: str | None
    calls: int
    unpriced: int  # billed, at a price that is not known
    known_cost: float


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
    """How many of a workflow's deliveries to one destination have one status."""

    workflow: str
    destination: str
    status: DeliveryStatus
    count: int


@dataclass(frozen=True)
class ReportQueries:
    """Queries behind a workflow's readership report."""

    db: Database
    # By article and revision, which never changes. Finding its tags means reading all its text.
    _traits: dict[tuple[int, int], ArticleTraits] = field(default_factory=dict, repr=False)

    def results(self, workflow: str, since: date | None) -> list[PostResult]:
        """List the results of posts published since then, newest first."""
        columns = (readings.c[each.name] for each in fields(PostResult))
        query = select(*columns).where(_has_reads_since(workflow, since))
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        return [PostResult(*row) for row in self.db.rows(query.order_by(*order))]

    def has_results_outside(self, workflow: str, since: date) -> bool:
        """Return whether any post with known reads is undated, or was published before `since`."""
        query = select(readings.c.id).where(_has_reads_since(workflow, None)).limit(1)
        outside = readings.c.published < since, readings.c.published.is_(None)
        return any(self.db.rows(query.where(each)) for each in outside)

    def traits(self, workflow: str, since: date | None) -> dict[int, ArticleTraits]:
        """Return by id the traits of our articles published since then whose reads are known."""
        read = select(readings.c.article_id).where(_has_reads_since(workflow, since))
        query = select(articles.c.id, articles.c.revision).where(articles.c.id.in_(read))
        latest, known = set(map(tuple, self.db.rows(query))), self._traits.copy()
        unknown = sorted(article for article, _ in latest - known.keys())
        for start in range(0, len(unknown), _BATCH_SIZE):
            known |= self._load_traits(unknown[start : start + _BATCH_SIZE])
        if len(known) > _MAX_CACHED_TRAITS:
            self._traits.clear()
        else:
            self._traits.update(known)
        return {key[0]: known[key] for key in latest if key in known}

    def _load_traits(self, ids: Sequence[int]) -> dict[tuple[int, int], ArticleTraits]:
        """Read these articles' traits from the database, by article id and revision."""
        content, topic = revisions.c.content, articles.c.topic
        query = (
            select(*articles.c["id", "revision", "origin"], topic["sources"])
            .add_columns(topic["format"].as_string())
            .add_columns(content["tags"], content["category"].as_string())
            .join_from(articles, revisions, IS_LATEST)
        )
        rows = self.db.rows(query.where(articles.c.id.in_(ids)))
        return {
            (article, revision): ArticleTraits(
                tuple(filter(None, tags or ())),
                tuple(sources or ()),
                origin if origin == Origin.DIGEST else format_,
                category,
            )
            for article, revision, origin, sources, format_, tags, category in rows
        }

    def outcomes(self, workflow: str, since: datetime | None) -> list[OutcomeCount]:
        """Count the articles that runs began since then, by status and by automatic release.

        An editor's own articles and translations are left out, as they say nothing of the writer.
        """
        approvals = select(events.c.id).where(
            events.c.article_id == articles.c.id, events.c.action == ArticleStatus.APPROVED
        )
        by_rule = events.c.actor == AUTOMATIC
        automatic = approvals.where(by_rule).exists() & ~approvals.where(~by_rule).exists()
        each = (
            select(articles.c.status, automatic.label("automatic"))
            .where(articles.c.workflow == workflow, _at_or_after(articles.c.created_at, since))
            .where(~articles.c.dry_run, articles.c.origin != Origin.EDITOR, IS_ORIGINAL)
            .subquery()
        )
        rows = self.db.rows(select(*each.c, func.count()).group_by(*each.c))
        return [
            OutcomeCount(ArticleStatus(status), bool(auto), count) for status, auto, count in rows
        ]

    def calls(self, workflow: str, since: datetime | None) -> list[ModelCalls]:
        """Total the workflow's model calls since then, by model and by kind of failure."""
        ours = select(runs.c.id).where(runs.c.id == calls.c.run_id, runs.c.workflow == workflow)
        query = select(
            calls.c.model,
            calls.c.failure,
            func.count(),
            func.count().filter(calls.c.billed, calls.c.cost.is_(None)),
            func.coalesce(func.sum(calls.c.cost), 0.0),
        ).where(ours.exists(), _at_or_after(calls.c.at, since))
        return [
            ModelCalls(*row) for row in self.db.rows(query.group_by(calls.c.model, calls.c.failure))
        ]


def _has_reads_since(workflow: str, since: date | None) -> ColumnElement[bool]:
    """Return the SQL condition for a workflow's uncontested readings with reads, from that day."""
    own = readings.c.workflow == workflow
    return own & IS_COUNTED & _at_or_after(readings.c.published, since)


def _at_or_after(column: ColumnElement[Any], since: date | None) -> ColumnElement[bool]:
    """Return the SQL condition `column >= since`, which is always true if `since` is None."""
    return true() if since is None else column >= since


@dataclass(frozen=True)
class HealthQueries:
    """Queries behind the health check and the metrics. They read only open and recent work."""

    db: Database
    clock: Clock

    def check_writable(self) -> None:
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
        own = select(runs.c.finished_at).filter_by(workflow=workflow, follow_up=None, dry_run=False)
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
