"""Deliveries, and the small values that destinations share across processes."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, case, delete, insert, literal, or_, select, update

from publisher.domain.articles import Delivery
from publisher.domain.clock import Clock
from publisher.domain.journal import Interrupted, to_json
from publisher.domain.states import DeliveryStatus
from publisher.storage.database import Database, upsert
from publisher.storage.tables import Instant, deliveries, keepsakes


@dataclass(frozen=True)
class Claim:
    """The sole right to work on one delivery."""

    db: Database
    id: int
    token: str

    def read(self) -> Delivery:
        return self.db.all(Delivery, select(deliveries).where(deliveries.c.id == self.id))[0]

    def intend(self, delivery: Delivery) -> bool:
        """Record its intent, unless the article has changed since the delivery was read."""
        statement = update(deliveries).where(self._held, deliveries.c.asked == delivery.asked)
        return bool(self.db.change(statement.values(intent=to_json(delivery.intent))))

    def save(self, delivery: Delivery) -> None:
        # A change to the article since the delivery was read has set a due time of its own.
        unasked = deliveries.c.asked == delivery.asked
        due_at = case((unasked, literal(delivery.due_at, Instant)), else_=deliveries.c.due_at)
        statement = update(deliveries).where(self._held)
        if not self.db.change(
            statement.values(
                status=delivery.status,
                url=delivery.remote and delivery.remote.url,
                remote=to_json(delivery.remote),
                staged_revision=delivery.staged_revision,
                released_revision=delivery.released_revision,
                intent=to_json(delivery.intent),
                attempts=delivery.attempts,
                fault=to_json(delivery.fault),
                due_at=due_at,
            )
        ):
            raise Interrupted

    def release(self) -> None:
        self.db.change(update(deliveries).where(self._held).values(claim=None))

    @property
    def _held(self) -> ColumnElement[bool]:
        return (deliveries.c.id == self.id) & (deliveries.c.claim == self.token)


@dataclass(frozen=True)
class Deliveries:
    db: Database
    clock: Clock

    def of_article(self, article_id: int) -> list[Delivery]:
        return self._where(deliveries.c.article_id == article_id)

    def unfinished(self) -> list[Delivery]:
        return self._where(deliveries.c.due_at.is_not(None))

    def due(self) -> list[Delivery]:
        return self._where((deliveries.c.due_at <= self.clock()) & deliveries.c.claim.is_(None))

    def add(self, article_id: int, destination: str) -> None:
        with self.db.write() as connection:
            add_deliveries(connection, article_id, [destination], due_at=self.clock())

    @contextmanager
    def claim(self, delivery_id: int) -> Iterator[Claim | None]:
        """None if someone else is working on it."""
        claim = Claim(self.db, delivery_id, secrets.token_hex(8))
        free = (deliveries.c.id == delivery_id) & deliveries.c.claim.is_(None)
        if not self.db.change(update(deliveries).where(free).values(claim=claim.token)):
            yield None
            return
        try:
            yield claim
        finally:
            claim.release()

    def release_claims(self) -> None:
        """For a new executor: whoever held them is dead."""
        self.db.change(update(deliveries).where(deliveries.c.claim.is_not(None)).values(claim=None))

    def hurry(self) -> None:
        """Try again now whatever is backing off or has failed."""
        stuck = deliveries.c.fault.is_not(None) & (deliveries.c.status != DeliveryStatus.HELD)
        with self.db.write() as connection:
            wake_deliveries(connection, stuck, self.clock())

    def _where(self, condition: ColumnElement[bool]) -> list[Delivery]:
        return self.db.all(Delivery, select(deliveries).where(condition).order_by(deliveries.c.id))


def add_deliveries(
    connection: Connection, article_id: int, destinations: Sequence[str], due_at: datetime | None
) -> None:
    query = select(deliveries.c.destination).where(deliveries.c.article_id == article_id)
    existing = set(connection.scalars(query))
    for destination in (name for name in destinations if name not in existing):
        connection.execute(
            insert(deliveries).values(
                article_id=article_id,
                destination=destination,
                key="pub" + secrets.token_hex(8),
                status=DeliveryStatus.PENDING,
                due_at=due_at,
            )
        )


def wake_deliveries(connection: Connection, which: ColumnElement[bool], now: datetime) -> None:
    statement = update(deliveries).where(which)
    connection.execute(statement.values(due_at=now, asked=deliveries.c.asked + 1, attempts=0))


@dataclass(frozen=True)
class StoredKeepsakes:
    db: Database
    clock: Clock
    owner: str

    def get(self, key: str) -> str | None:
        fresh = or_(keepsakes.c.expires_at.is_(None), keepsakes.c.expires_at > self.clock())
        query = select(keepsakes.c.value).where(self._named(key), fresh)
        return next(iter(self.db.values(query)), None)

    def put(self, key: str, value: str, expires_at: datetime | None = None) -> None:
        row = {"owner": self.owner, "key": key, "value": value, "expires_at": expires_at}
        with self.db.write() as connection:
            upsert(connection, keepsakes, [row])

    def drop(self, key: str) -> None:
        self.db.change(delete(keepsakes).where(self._named(key)))

    def _named(self, key: str) -> ColumnElement[bool]:
        return (keepsakes.c.owner == self.owner) & (keepsakes.c.key == key)
