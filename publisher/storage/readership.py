"""Stores published posts' readership, finds the articles it may be about, and times its syncs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    bindparam,
    delete,
    func,
    or_,
    select,
    update,
)

from publisher.domain.deliveries import Delivery
from publisher.domain.readings import MatchCandidate, PostResult, Reading
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.domain.time import Clock
from publisher.storage.database import Database, from_row, upsert
from publisher.storage.leases import Lease, take_lease
from publisher.storage.tables import articles, deliveries, readings, revisions, syncs

_BATCH_SIZE = 900  # values in one query
_LEFT_TO_A_PERSON = (DeliveryStatus.MANUAL, DeliveryStatus.HELD, DeliveryStatus.FAILED)
_VANISHED = (deliveries.c.status == DeliveryStatus.MANUAL) & deliveries.c.closed
_OUT = (deliveries.c.status == DeliveryStatus.LIVE) | _VANISHED
_OUT_AT = func.coalesce(deliveries.c.live_at, deliveries.c.changed_at)


@dataclass(frozen=True)
class ReadingDate:
    """A reading's id, and the day on which its post was published."""

    id: int
    published: date | None


class ReadingsTransaction:
    """Reads and changes every workflow's readings, within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, reading_id: int) -> Reading | None:
        """Return the reading with this id, or None."""
        return next(iter(self._select(readings.c.id == reading_id)), None)

    def doubtful(self, destination: str) -> list[Reading]:
        """List a destination's readings whose article an editor has yet to confirm."""
        return self._select(readings.c.doubtful & (readings.c.destination == destination))

    def resembling(self, sought: Sequence[Reading]) -> list[Reading]:
        """List the stored readings that share a post id, URL or title with any of these."""
        ids: set[int] = set()
        for name in ("post_id", "url_key", "title_key"):
            for among in _in_batches(readings.c[name], {getattr(r, name) for r in sought} - {None}):
                ids.update(self._connection.scalars(select(readings.c.id).where(among)))
        return [each for among in _in_batches(readings.c.id, ids) for each in self._select(among)]

    def of_articles(self, article_ids: Collection[int], destination: str) -> dict[int, Reading]:
        """Return these articles' readings at a destination, by article id."""
        found = (
            r for ids in _in_batches(readings.c.article_id, article_ids) for r in self._select(ids)
        )
        return {r.article_id: r for r in found if r.article_id and r.destination == destination}

    def put(self, changed: Iterable[Reading]) -> None:
        """Insert or update these readings."""
        rows = [_to_row(reading) for reading in changed]
        upsert(self._connection, readings, rows, on=("workflow", "destination", "subject"))

    def drop(self, dropped: Iterable[Reading]) -> None:
        """Delete these readings."""
        for among in _in_batches(readings.c.id, {each.id for each in dropped if each.id}):
            self._connection.execute(delete(readings).where(among))

    def in_order(self, workflow: str, destination: str) -> list[ReadingDate]:
        """List the id and date of each reading with known reads: undated first, then by date."""
        query = select(readings.c.id, readings.c.published).where(readings.c.reads.is_not(None))
        query = query.filter_by(workflow=workflow, destination=destination)
        order = readings.c.published.asc().nulls_first(), readings.c.id
        return [ReadingDate(*row) for row in self._connection.execute(query.order_by(*order))]

    def totals(self, ids: Collection[int]) -> dict[int, dict[date, int]]:
        """Return each reading's running total of reads by day, by reading id."""
        query = select(readings.c.id, readings.c.totals)
        return {
            reading_id: {date.fromisoformat(day): total for day, total in totals.items()}
            for among in _in_batches(readings.c.id, ids)
            for reading_id, totals in self._connection.execute(query.where(among))
        }

    def set_scores(self, scores: Iterable[tuple[int, float | None]]) -> None:
        """Store scores, given as pairs of a reading's id and its score."""
        if rows := [{"which": reading_id, "score": score} for reading_id, score in scores]:
            statement = update(readings).where(readings.c.id == bindparam("which"))
            self._connection.execute(statement, rows)

    def _select(self, condition: ColumnElement[bool]) -> list[Reading]:
        """List the readings that meet a condition, in order of id."""
        query = select(readings).where(condition).order_by(readings.c.id)
        return [from_row(Reading, row) for row in self._connection.execute(query)]


@dataclass(frozen=True)
class Readership:
    """Stores the readership figures of published posts, and when each is next fetched."""

    db: Database
    clock: Clock

    @contextmanager
    def transaction(self) -> Iterator[ReadingsTransaction]:
        """Open a write transaction in which to read and change readings."""
        with self.db.write() as connection:
            yield ReadingsTransaction(connection)

    def doubtful(self, workflow: str | None) -> list[Reading]:
        """List the readings whose article an editor has yet to confirm, newest first.

        With no workflow, it lists every workflow's.
        """
        query = select(readings).where(readings.c.doubtful)
        if workflow:
            query = query.filter_by(workflow=workflow)
        order = readings.c.published.desc().nulls_last(), readings.c.id
        return self.db.all(Reading, query.order_by(*order))

    def latest_results(
        self, workflow: str, limit: int, *, with_editions: bool = False
    ) -> list[PostResult]:
        """List the results of a workflow's posts with known reads, the latest published first.

        By default a translated edition is left out, as it would count its story a second time.
        """
        query = select(*(readings.c[each.name] for each in fields(PostResult)))
        query = query.filter_by(workflow=workflow, contested=False)
        editions = select(articles.c.id).where(articles.c.original_id > 0)
        is_original = readings.c.article_id.is_(None) | readings.c.article_id.not_in(editions)
        query = query.where(
            readings.c.reads.is_not(None), *([] if with_editions else [is_original])
        )
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        return [PostResult(*row) for row in self.db.rows(query.order_by(*order).limit(limit))]

    def of_article(self, article_id: int) -> list[Reading]:
        """Return an article's readership figures at every destination."""
        return self.db.all(Reading, select(readings).filter_by(article_id=article_id))

    def list_published_since(self, day: date, workflows: list[str]) -> list[Reading]:
        """Return the readings of posts published since `day` whose read counts are known."""
        query = select(readings).where(readings.c.workflow.in_(workflows), ~readings.c.contested)
        known = readings.c.published >= day, readings.c.reads.is_not(None)
        return self.db.all(Reading, query.where(*known))

    def list_match_candidates(
        self, destination: str, since: datetime | None, zone: ZoneInfo
    ) -> list[MatchCandidate]:
        """List the articles, of any workflow, that a destination's readership rows might be about.

        These are the ones that may have gone out since then. A `destination` of "" means anywhere.
        """
        which = (articles.c.revision > 0) & ~articles.c.dry_run
        if since:
            stirred = select(deliveries.c.article_id).where(
                or_(since <= _OUT_AT, deliveries.c.status.in_(_LEFT_TO_A_PERSON) & ~_VANISHED)
            )
            which &= (articles.c.created_at >= since) | articles.c.id.in_(stirred)
        titles: dict[int, list[str]] = defaultdict(list)
        posts = defaultdict(list)
        forms = (revisions.c.content[name].as_string() for name in ("short_title", "title"))
        query = select(revisions.c.article_id, *forms).join(articles).where(which)
        for article_id, *texts in self.db.rows(query.order_by(revisions.c.number)):
            titles[article_id].extend(filter(None, texts))
        shown = "article_id", "destination", "status", "url", "remote_id", "closed", "live_at"
        msgid = deliveries.c.remote[("details", "msgid")].as_string().label("msgid")
        query = select(*deliveries.c[shown], deliveries.c.changed_at, msgid)
        for post in self.db.rows(query.join(articles).where(which)):
            posts[post.article_id].append(post)
        query = select(*articles.c["id", "workflow", "created_at", "status"]).where(which)
        return [
            _build_candidate(article, titles[article.id], posts[article.id], destination, zone)
            for article in self.db.rows(query.order_by(articles.c.id))
            if titles[article.id]  # else it was finished between two of these queries
        ]

    def list_live_deliveries(
        self, workflow: str, destination: str, since: datetime
    ) -> list[Delivery]:
        """List a workflow's live deliveries at a destination that went live since then."""
        there = (deliveries.c.destination == destination) & (articles.c.workflow == workflow)
        live = (deliveries.c.status == DeliveryStatus.LIVE) & (deliveries.c.live_at >= since)
        query = select(deliveries).join(articles).where(there, live)
        return self.db.all(Delivery, query.order_by(deliveries.c.id))

    def first_published_at(self, article_id: int, destination: str) -> datetime | None:
        """Return when an article was first seen published at a destination, or ("") anywhere."""
        query = select(_OUT_AT).where(_OUT, deliveries.c.article_id == article_id)
        if destination:
            query = query.where(deliveries.c.destination == destination)
        return min(filter(None, self.db.values(query)), default=None)

    def list_deliveries_with_readers(self) -> list[tuple[Delivery, str | None]]:
        """List the deliveries left to a person that have readers, each with its reading's URL."""
        read = (readings.c.article_id == deliveries.c.article_id) & (
            readings.c.destination == deliveries.c.destination
        )
        query = select(deliveries, readings.c.url.label("read_at")).join(readings, read)
        # One that has been live may since have been taken down and sent again.
        waiting = deliveries.c.status.in_(_LEFT_TO_A_PERSON) & deliveries.c.live_at.is_(None)
        query = query.where(waiting, deliveries.c.resolution.is_(None))
        return [(from_row(Delivery, row), row.read_at) for row in self.db.rows(query)]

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


def _in_batches(column: Column[Any], values: Collection[Any]) -> Iterator[ColumnElement[bool]]:
    """Yield SQL `IN` conditions that together cover the values, each small enough for one query."""
    ordered = sorted(values)
    for start in range(0, len(ordered), _BATCH_SIZE):
        yield column.in_(ordered[start : start + _BATCH_SIZE])


def _to_row(reading: Reading) -> dict[str, Any]:
    """Convert a reading into a row of the readings table."""
    row = {name: value for name, value in vars(reading).items() if name != "id"}
    totals = {day.isoformat(): total for day, total in sorted(reading.totals.items())}
    return row | {"totals": totals, "reads": reading.reads, "doubtful": bool(reading.offered)}


def _build_candidate(
    article: Any, titles: Sequence[str], posts: Sequence[Any], destination: str, zone: ZoneInfo
) -> MatchCandidate:
    """Build an article's `MatchCandidate` for a destination, from its titles and deliveries."""

    def day(moment: datetime) -> date:
        """Return the date of a moment in the home's time zone."""
        return moment.astimezone(zone).date()

    there = [post for post in posts if destination in ("", post.destination)]
    vanished = [p.changed_at for p in there if p.closed and p.status == DeliveryStatus.MANUAL]
    out = [moment for moment in (*(post.live_at for post in there), *vanished) if moment]
    # A draft's id is not a message's. Only sites that number their posts report them by that id.
    numbered = (p.remote_id for p in there if destination and (p.remote_id or "").isdecimal())
    ids = (*(post.msgid for post in there), *numbered)
    sendable = any(post.status in _LEFT_TO_A_PERSON and not post.closed for post in there)
    return MatchCandidate(
        article.id,
        article.workflow,
        tuple(titles),
        day(article.created_at),
        urls=tuple(post.url for post in posts if post.url),
        post_id=next(filter(None, ids), None),
        staged=bool(there),
        out_by=day(max(out)) if out and not sendable else None,
        sendable=sendable,
        rejected=article.status == ArticleStatus.REJECTED,
    )
