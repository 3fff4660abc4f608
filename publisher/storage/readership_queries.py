"""Our articles and deliveries, as readership needs to see them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, exists, func, or_, select, union_all

from publisher.domain.deliveries import Delivery
from publisher.domain.readings import MatchCandidate
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.storage.database import Database, as_value
from publisher.storage.tables import articles, deliveries, readings, revisions

_LEFT_TO_A_PERSON = (DeliveryStatus.MANUAL, DeliveryStatus.HELD, DeliveryStatus.FAILED)
_VANISHED = (deliveries.c.status == DeliveryStatus.MANUAL) & deliveries.c.closed
_OUT = (deliveries.c.status == DeliveryStatus.LIVE) | _VANISHED
_OUT_AT = func.coalesce(deliveries.c.live_at, deliveries.c.changed_at)


@dataclass(frozen=True)
class Unread:
    """An article that is out at a destination, with no reads known."""

    article_id: int
    title: str
    destination: str
    out_at: datetime


@dataclass(frozen=True)
class ReadershipQueries:
    """Queries that match our articles to readership figures, and find those with none."""

    db: Database

    def candidates(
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
        titles, posts = defaultdict(list), defaultdict(list)
        title = revisions.c.content["title"].as_string()
        query = select(revisions.c.article_id, title).join(articles).where(which)
        for article_id, text in self.db.rows(query.order_by(revisions.c.number)):
            titles[article_id].append(text)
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

    def live(self, workflow: str, destination: str, since: datetime) -> list[Delivery]:
        """List a workflow's live deliveries at a destination that went live since then."""
        there = (deliveries.c.destination == destination) & (articles.c.workflow == workflow)
        live = (deliveries.c.status == DeliveryStatus.LIVE) & (deliveries.c.live_at >= since)
        query = select(deliveries).join(articles).where(there, live)
        return self.db.all(Delivery, query.order_by(deliveries.c.id))

    def out_at(self, article_id: int, destination: str) -> datetime | None:
        """Return when an article was first seen published at a destination, or ("") anywhere."""
        query = select(_OUT_AT).where(_OUT, deliveries.c.article_id == article_id)
        if destination:
            query = query.where(deliveries.c.destination == destination)
        return min(filter(None, self.db.values(query)), default=None)

    def proven_live(self) -> list[tuple[Delivery, str | None]]:
        """List the deliveries left to a person that have readers, each with its reading's URL."""
        read = (readings.c.article_id == deliveries.c.article_id) & (
            readings.c.destination == deliveries.c.destination
        )
        query = select(deliveries, readings.c.url.label("read_at")).join(readings, read)
        # One that has been live may since have been taken down and sent again.
        waiting = deliveries.c.status.in_(_LEFT_TO_A_PERSON) & deliveries.c.live_at.is_(None)
        query = query.where(waiting, deliveries.c.resolution.is_(None))
        return [(as_value(Delivery, row), row.read_at) for row in self.db.rows(query)]

    def unread(
        self, workflow: str | None, between: tuple[datetime, datetime], folders: Collection[str]
    ) -> list[Unread]:
        """List the posts published within that period that have no read count, oldest first.

        A copy in one of `folders` counts only if the article is out nowhere else.
        """
        copy = deliveries.c.destination.in_(folders)
        there = or_(copy, readings.c.destination.in_([deliveries.c.destination, ""]))
        counted = (readings.c.article_id == articles.c.id) & readings.c.reads.is_not(None) & there
        out = _published_since(between[0])
        which = out & (between[1] >= _OUT_AT) & ~exists().where(counted)
        elsewhere = select(deliveries.c.article_id).where(out, ~copy)
        which &= ~copy | articles.c.id.not_in(elsewhere.correlate(None))
        if workflow:
            which &= (articles.c.workflow == workflow).is_(True)  # Its index would lead astray.
        columns = deliveries.c.article_id, articles.c.title, deliveries.c.destination
        query = select(*columns, _OUT_AT.label("out_at")).join_from(deliveries, articles)
        return self.db.all(Unread, query.where(which).order_by(_OUT_AT, deliveries.c.id))


def _published_since(moment: datetime) -> ColumnElement[bool]:
    """Return the SQL condition for deliveries that were published at or after `moment`.

    It has two parts, since an index serves each and none serves `_OUT_AT`.
    """
    maybe = deliveries.c.status.in_((DeliveryStatus.LIVE, DeliveryStatus.MANUAL))
    out = select(deliveries.c.id).where(maybe, _OUT).correlate(None)
    seen = out.where(deliveries.c.live_at >= moment)
    unseen = out.where(deliveries.c.live_at.is_(None), deliveries.c.changed_at >= moment)
    return deliveries.c.id.in_(union_all(seen, unseen))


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
