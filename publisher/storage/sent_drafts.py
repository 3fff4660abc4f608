"""Finds the deliveries that readership shows to be sent, and shows them as they were without it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, and_, case, delete, func, null, select, update

from publisher.domain.deliveries import READERSHIP, Delivery, Inference
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.storage.database import Database, log_article_change
from publisher.storage.tables import articles, deliveries, events, readings

_INFERRED = deliveries.c.inferred.is_not(None)
LEFT_TO_A_PERSON = (DeliveryStatus.MANUAL, DeliveryStatus.HELD, DeliveryStatus.FAILED)
# One that has been live may since have been taken down and sent again, so its reads prove nothing.
_MAY_BE_SENT = deliveries.c.live_at.is_(None) & (
    deliveries.c.status.in_(LEFT_TO_A_PERSON)
    | ((deliveries.c.status == DeliveryStatus.DRAFT) & deliveries.c.copied.is_not(None))
)
_ITS_READING = and_(
    readings.c.article_id == deliveries.c.article_id,
    readings.c.destination == deliveries.c.destination,
    # An open question proves nothing, but a post that is not to be counted was still sent.
    ~readings.c.contested | readings.c.question.is_(None),
)


def _unless_inferred(name: str, before: ColumnElement[Any]) -> ColumnElement[Any]:
    """Return a column of deliveries, with `before` in its place where readership has set it."""
    return case((~_INFERRED, deliveries.c[name]), else_=before).label(name)


# Matching reads this. What a match had set would otherwise keep that match alive.
own_deliveries = select(
    *deliveries.c["id", "article_id", "destination", "remote_id", "remote", "changed_at"],
    _unless_inferred("status", deliveries.c.inferred[("before", "status")].as_string()),
    _unless_inferred("closed", deliveries.c.inferred[("before", "closed")].as_boolean()),
    _unless_inferred("url", null()),
    _unless_inferred("live_at", null()),
    deliveries.c.inferred["article_status"].as_string().label("article_status"),
).subquery("own_deliveries")


@dataclass(frozen=True)
class HandSentPost:
    """A delivery at a destination where people send by hand, beside its reading."""

    id: int
    destination: str
    remote_id: str | None  # which a bundle shares
    may_be_sent: bool
    # What readership has set on it, if it has marked it live.
    inferred: bool
    day: str | None
    url: str | None
    # What its reading says now, if it has one.
    reading_id: int | None
    read_day: date | None
    read_url: str | None


@dataclass(frozen=True)
class SentDrafts:
    """Compares hand-sent deliveries with their readings."""

    db: Database

    def list_unmarked_destinations(self) -> set[str]:
        """Return the destinations where a delivery has a reading and is not yet marked live."""
        query = select(deliveries.c.destination).join(readings, _ITS_READING)
        return set(self.db.values(query.where(_MAY_BE_SENT)))

    def list_marked_destinations(self) -> set[str]:
        """Return the destinations where readership alone has marked a delivery live."""
        return set(self.db.values(select(deliveries.c.destination).where(_INFERRED).distinct()))

    def list_posts(self, destinations: Collection[str]) -> list[HandSentPost]:
        """List the deliveries there that are live or may have been sent."""
        query = select(
            *deliveries.c["id", "destination", "remote_id"],
            _MAY_BE_SENT,
            _INFERRED,
            deliveries.c.inferred["day"].as_string(),
            deliveries.c.url,
            readings.c.id,
            case((readings.c.dated, readings.c.published)),
            readings.c.url,
        ).outerjoin_from(deliveries, readings, _ITS_READING)
        relevant = _MAY_BE_SENT | _INFERRED | (deliveries.c.status == DeliveryStatus.LIVE)
        query = query.where(deliveries.c.destination.in_(destinations), relevant)
        return [HandSentPost(*row) for row in self.db.rows(query.order_by(deliveries.c.id))]

    def list_marked(self) -> set[tuple[int, str]]:
        """Return the article and destination of each delivery that only readership has marked."""
        query = select(*deliveries.c["article_id", "destination"]).where(_INFERRED)
        return {(article_id, destination) for article_id, destination in self.db.rows(query)}

    def find_last_event(self, article_id: int) -> int:
        """Return the id of the latest event in an article's history."""
        query = select(func.max(events.c.id)).where(events.c.article_id == article_id)
        return self.db.values(query)[0] or 0

    def forget_publication(self, delivery: Delivery, inferred: Inference) -> None:
        """Take readership's word out of the article's history, and any approval that it gave.

        The approval stands if anything else has approved or published the article since.
        """
        own = events.c.article_id == delivery.article_id
        marks = (events.c.actor == READERSHIP) & events.c.action.in_(("published", "resolved"))
        there = events.c.detail["destination"].as_string() == inferred.before.destination
        since = events.c.id > inferred.last_event
        decided = select(events.c.id).where(
            own, since, events.c.action.in_((ArticleStatus.APPROVED, "published"))
        )
        with self.db.write() as connection:
            connection.execute(delete(events).where(own, marks, there))
            if inferred.article_status and not connection.scalar(decided.limit(1)):
                approved = update(articles).filter_by(
                    id=delivery.article_id, status=ArticleStatus.APPROVED
                )
                before = {"status": inferred.article_status, "reason": inferred.article_reason}
                if connection.execute(approved.values(before)).rowcount:
                    event = f"article.{inferred.article_status}"
                    log_article_change(connection, event, delivery.article_id, by=READERSHIP)
