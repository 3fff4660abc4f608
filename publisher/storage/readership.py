"""Reads published posts' readership and its log, opens them for a change, and times the syncs."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from publisher.domain.deliveries import Delivery
from publisher.domain.observations import Origin, ReadsEntry
from publisher.domain.readings import PostResult, Reading
from publisher.domain.states import DeliveryStatus
from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.leases import Lease, take_lease
from publisher.storage.read_articles import ReadArticles
from publisher.storage.read_log import ReadLog
from publisher.storage.readings import IS_COUNTED, Readings
from publisher.storage.tables import articles, deliveries, read_entries, readings, syncs


class ReadershipTables:
    """The log, our articles and the readings derived from the two, on one connection."""

    def __init__(self, connection: Connection) -> None:
        self.log = ReadLog(connection)
        self.articles = ReadArticles(connection)
        self.readings = Readings(connection)


@dataclass(frozen=True)
class Readership:
    """Stores the readership figures of published posts, and when each is next fetched."""

    db: Database
    clock: Clock

    @contextmanager
    def open(self, *, writing: bool) -> Iterator[ReadershipTables]:
        """Open the tables of readership: in a write transaction, or only to read them."""
        with self.db.write() if writing else self.db.connect() as connection:
            yield ReadershipTables(connection)

    def list_entries(
        self,
        workflow: str | None,
        origins: Collection[Origin] | None,
        before: int | None,
        limit: int,
    ) -> list[ReadsEntry]:
        """List the log's entries below an id, newest first.

        With no origins it lists the imports, but only the latest sync of each destination.
        """
        entries = read_entries.c
        which: ColumnElement[bool]
        if origins is None:
            latest = select(func.max(entries.id)).where(entries.origin == Origin.SYNC)
            latest = latest.group_by(entries.workflow, entries.destination).correlate(None)
            which = entries.origin.not_in([Origin.SYNC, Origin.DECISION]) | entries.id.in_(latest)
        else:
            which = entries.origin.in_(origins)
        query = select(read_entries).where(which)
        if workflow:
            query = query.filter_by(workflow=workflow)
        if before:
            query = query.where(entries.id < before)
        return self.db.all(ReadsEntry, query.order_by(entries.id.desc()).limit(limit))

    def list_questions(self, workflow: str | None, limit: int | None) -> list[int]:
        """List the first reading of each open question: an import's first, then the latest."""
        query = _select_questions(func.min(readings.c.id))
        if workflow:
            query = query.filter_by(workflow=workflow)
        order = (
            func.max(readings.c.asked_by).desc().nulls_last(),
            func.max(readings.c.published).desc().nulls_last(),
            func.min(readings.c.id),
        )
        return self.db.values(query.order_by(*order).limit(limit))

    def count_questions(self) -> Counter[str]:
        """Count each workflow's open questions."""
        return Counter(self.db.values(_select_questions(readings.c.workflow)))

    def latest_results(
        self, workflow: str, limit: int, *, with_editions: bool = False
    ) -> list[PostResult]:
        """List the results of a workflow's posts with known reads, the latest published first.

        By default a translated edition is left out, as it would count its story a second time.
        """
        query = select(*(readings.c[each.name] for each in fields(PostResult)))
        query = query.filter_by(workflow=workflow)
        editions = select(articles.c.id).where(articles.c.original_id > 0)
        is_original = readings.c.article_id.is_(None) | readings.c.article_id.not_in(editions)
        query = query.where(IS_COUNTED, *([] if with_editions else [is_original]))
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        return [PostResult(*row) for row in self.db.rows(query.order_by(*order).limit(limit))]

    def of_article(self, article_id: int) -> list[Reading]:
        """Return an article's readership figures at every destination."""
        query = select(readings).filter_by(article_id=article_id, contested=False)
        return self.db.all(Reading, query)

    def list_published_since(self, day: date, workflows: list[str]) -> list[Reading]:
        """Return the readings of posts published since `day` whose read counts are known."""
        query = select(readings).where(readings.c.workflow.in_(workflows), IS_COUNTED)
        return self.db.all(Reading, query.where(readings.c.published >= day))

    def list_live_deliveries(
        self, workflow: str, destination: str, since: datetime
    ) -> list[Delivery]:
        """List a workflow's live deliveries at a destination that went live since then."""
        there = (deliveries.c.destination == destination) & (articles.c.workflow == workflow)
        live = (deliveries.c.status == DeliveryStatus.LIVE) & (deliveries.c.live_at >= since)
        query = select(deliveries).join(articles).where(there, live)
        return self.db.all(Delivery, query.order_by(deliveries.c.id))

    def claim_sync(self, workflow: str, destination: str, until: datetime) -> Lease | None:
        """Take the lease on a readership sync, or return None if it is not due.

        If the caller dies, another may take it at `until`.
        """
        key, now = {"workflow": workflow, "destination": destination}, self.clock()
        if self.db.rows(select(syncs.c.epoch).filter_by(**key).where(syncs.c.due_at > now)):
            return None  # Most calls end here, and keep no writer waiting.
        with self.db.write() as connection:
            upsert(connection, syncs, [key | {"due_at": now}], keep=["due_at"])
            return take_lease(connection, syncs, key, syncs.c.due_at <= now, due_at=until)

    def last_complete_sync(self, workflow: str, destination: str) -> date | None:
        """Return the last day on which a readership sync missed nothing, or None."""
        query = select(syncs.c.whole_on).filter_by(workflow=workflow, destination=destination)
        return next(iter(self.db.values(query)), None)

    def record_sync(
        self,
        workflow: str,
        destination: str,
        due_at: datetime,
        whole_on: date | None,
        error: str | None = None,
    ) -> None:
        """Store when the next sync is due, any error, and the day of a complete one if given."""
        row = {"workflow": workflow, "destination": destination, "due_at": due_at, "error": error}
        with self.db.write() as connection:
            upsert(connection, syncs, [row | ({"whole_on": whole_on} if whole_on else {})])


def _select_questions(column: Any) -> Select[Any]:
    """Build the query for one row for each question. An import's are asked as one."""
    asked = func.coalesce(readings.c.asked_by, -readings.c.id)
    query = select(column).select_from(readings).where(readings.c.doubtful)
    return query.group_by(readings.c.workflow, readings.c.question, asked)
