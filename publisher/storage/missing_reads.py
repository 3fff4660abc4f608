"""Finds the posts that are out and have no read count."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, exists, func, or_, select, union_all

from publisher.domain.states import DeliveryStatus
from publisher.storage.database import Database
from publisher.storage.readings import IS_COUNTED, IS_IGNORED
from publisher.storage.tables import articles, deliveries, readings

_VANISHED = (deliveries.c.status == DeliveryStatus.MANUAL) & deliveries.c.closed
_OUT = (deliveries.c.status == DeliveryStatus.LIVE) | _VANISHED
_OUT_AT = func.coalesce(deliveries.c.live_at, deliveries.c.changed_at)


@dataclass(frozen=True)
class UncountedPost:
    """An article that is out at a destination, with no reads known."""

    article_id: int
    workflow: str
    title: str
    destination: str
    out_at: datetime


@dataclass(frozen=True)
class MissingReads:
    """Finds the posts that have no read count."""

    db: Database

    def list_posts(
        self, workflow: str | None, between: tuple[datetime, datetime], folders: Collection[str]
    ) -> list[UncountedPost]:
        """List the posts published within that period that have no read count, oldest first.

        A copy in one of `folders` counts only if the article is out nowhere else.
        """
        copy = deliveries.c.destination.in_(folders)
        there = or_(copy, readings.c.destination.in_([deliveries.c.destination, ""]))
        counted = (readings.c.article_id == articles.c.id) & (IS_COUNTED | IS_IGNORED) & there
        out = _published_since(between[0])
        which = out & (between[1] >= _OUT_AT) & ~exists().where(counted)
        elsewhere = select(deliveries.c.article_id).where(out, ~copy)
        which &= ~copy | articles.c.id.not_in(elsewhere.correlate(None))
        if workflow:
            which &= (articles.c.workflow == workflow).is_(True)  # Its index would lead astray.
        columns = *deliveries.c["article_id", "destination"], *articles.c["workflow", "title"]
        query = select(*columns, _OUT_AT.label("out_at")).join_from(deliveries, articles)
        return self.db.all(UncountedPost, query.where(which).order_by(_OUT_AT, deliveries.c.id))


def _published_since(moment: datetime) -> ColumnElement[bool]:
    """Return the SQL condition for deliveries that were published at or after `moment`.

    It has two parts, since an index serves each and none serves `_OUT_AT`.
    """
    maybe = deliveries.c.status.in_((DeliveryStatus.LIVE, DeliveryStatus.MANUAL))
    out = select(deliveries.c.id).where(maybe, _OUT).correlate(None)
    seen = out.where(deliveries.c.live_at >= moment)
    unseen = out.where(deliveries.c.live_at.is_(None), deliveries.c.changed_at >= moment)
    return deliveries.c.id.in_(union_all(seen, unseen))
