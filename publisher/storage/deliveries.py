"""Stores deliveries, what people ask of them, and the leases that let one job act on each."""

import json
import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    case,
    func,
    insert,
    literal,
    select,
    update,
)

from publisher.domain.deliveries import (
    Bundle,
    Copy,
    Delivery,
    Hold,
    Resolution,
    Settlement,
    has_identity,
)
from publisher.domain.errors import Refused
from publisher.domain.journal import Interrupted, to_json
from publisher.domain.states import OPEN, DeliveryStatus
from publisher.domain.time import Clock
from publisher.i18n import msg
from publisher.storage import rights
from publisher.storage.columns import Instant
from publisher.storage.database import Database, log_article_change, upsert
from publisher.storage.destination_renames import rename_destinations
from publisher.storage.leases import Lease, take_lease
from publisher.storage.tables import (
    articles,
    deliveries,
    key_values,
)

# Unlike "is not null", a comparison with this makes SQLite use the column's index.
_EVER = datetime.min.replace(tzinfo=UTC)
IS_UNFINISHED = (deliveries.c.due_at > _EVER) | (deliveries.c.watch_at > _EVER)
_UNLEASED = deliveries.c.lease_holder.is_(None)
_SITES_KEY = {"owner": "destinations", "key": "sites"}


def new_key() -> str:
    """Return a random key by which a delivery's post can be found at its destination."""
    return "pub" + secrets.token_hex(8)


class ClaimedDelivery:
    """A delivery whose lease one job holds, and through which that job reads and saves it.

    It writes only the fields that have changed, so that what people ask meanwhile is kept.
    """

    def __init__(self, db: Database, clock: Clock, lease: Lease) -> None:
        self.db = db.under(None)  # Each statement here names its own lease.
        self.clock = clock
        self.lease = lease

    def read(self) -> Delivery:
        """Load the delivery, and remember it so that a save writes only what has changed."""
        self._stored = self.db.all(Delivery, select(deliveries).filter_by(**self.lease.key))[0]
        return self._stored

    def intend(self, delivery: Delivery) -> bool:
        """Save a delivery before a write is sent. False if the lease is lost or more was asked."""
        statement = update(deliveries).where(self.lease.row, deliveries.c.asked == delivery.asked)
        if not self.db.change(statement.values(self._changed_columns(delivery))):
            return False
        self._stored = delivery
        return True

    def save(self, delivery: Delivery, *others: tuple["ClaimedDelivery", Delivery]) -> None:
        """Save this delivery and any `others` in one transaction, logging changes of status.

        Raises `Interrupted` if any of their leases is lost.
        """
        with self.db.write() as connection:
            for claim, each in ((self, delivery), *others):
                statement = (
                    update(deliveries).where(claim.lease.row).values(claim._changed_columns(each))
                )
                if not connection.execute(statement).rowcount:
                    raise Interrupted
                if (each.status, each.fault) != (claim._stored.status, claim._stored.fault):
                    error = each.fault.message if each.fault else None
                    log_delivery_change(
                        connection, each.article_id, each.destination, each.status, error
                    )
                claim._stored = each

    def _changed_columns(self, delivery: Delivery) -> dict[str, Any]:
        """Return the column values to write: the changed fields, and those derived from them."""
        changes: dict[str, Any] = {
            name: value if isinstance(value, datetime) else to_json(value)
            for name, value in vars(delivery).items()
            if value != getattr(self._stored, name)
        }
        # A request since the delivery was read has set a due time of its own.
        unasked = deliveries.c.asked == delivery.asked
        due_at = literal(delivery.due_at, Instant)
        changes["due_at"] = case((unasked, due_at), else_=deliveries.c.due_at)
        answer = self._stored.resolution and self._stored.resolution.answer
        was_in_doubt = answer is Settlement.UNSENT or self._stored.inferred
        if was_in_doubt and self._stored.public and not (delivery.public or delivery.is_left_out):
            changes["live_at"] = None
        if remote := delivery.remote:
            if delivery.inferred:
                changes["live_at"] = delivery.inferred.live_at
            elif remote.status is DeliveryStatus.LIVE:
                now = literal(self.clock(), Instant)
                changes["live_at"] = func.coalesce(deliveries.c.live_at, now)
            return changes | {"url": remote.url, "remote_id": remote.id}
        return changes | {"url": None, "remote_id": None}


@dataclass(frozen=True)
class Deliveries:
    """Finds and claims deliveries, makes them due, and follows a renamed destination."""

    db: Database
    clock: Clock

    def of_article(self, article_id: int) -> list[Delivery]:
        """List an article's deliveries, one for each destination."""
        return self._select(deliveries.c.article_id == article_id)

    def sharing_a_draft(self, delivery: Delivery) -> list[Delivery]:
        """Return the other deliveries bundled into the same remote draft, in their order there."""
        if not (delivery.remote and delivery.remote.id):
            return []
        same = (deliveries.c.remote_id == delivery.remote.id) & (deliveries.c.id != delivery.id)
        found = self._select(same & (deliveries.c.destination == delivery.destination))
        return sorted(found, key=lambda each: each.place_in_bundle)

    def unfinished(self) -> list[Delivery]:
        """List the deliveries that have work to do or a pending write to check, now or later."""
        return self._select(IS_UNFINISHED)

    def count_waiting(self, destination: str) -> int:
        """Count the articles, still wanted, that are neither out at a destination nor given up."""
        ended = (DeliveryStatus.LIVE, DeliveryStatus.WITHDRAWN, DeliveryStatus.FAILED)
        query = select(func.count()).select_from(deliveries.join(articles))
        there = (deliveries.c.destination == destination) & deliveries.c.status.not_in(ended)
        return int(self.db.values(query.where(there, articles.c.status.in_(OPEN)))[0])

    def held(self) -> list[Delivery]:
        """List the deliveries that are held for a person to decide."""
        return self._select(deliveries.c.status == DeliveryStatus.HELD)

    def due(self) -> list[Delivery]:
        """List the unclaimed deliveries that need attention now, the longest due first.

        That order keeps a round of checks from delaying a release.
        """
        now = self.clock()
        found = self._select(_is_due(now) & _UNLEASED)
        return sorted(found, key=lambda each: each.next_at or now)

    def is_due(self, delivery_id: int) -> bool:
        """Tell whether a delivery needs attention now."""
        query = select(deliveries.c.id).filter_by(id=delivery_id)
        return bool(self.db.rows(query.where(_is_due(self.clock()))))

    def add(self, article_id: int, destination: str) -> None:
        """Add a delivery of an article to a destination, due now, unless there is one."""
        rights.require_editor(self.db)
        with self.db.write() as connection:
            add_deliveries(connection, article_id, [destination], due_at=self.clock())

    def store_request(self, delivery: Delivery, **request: Resolution | Bundle) -> None:
        """Store a person's resolution or bundle request on a delivery, and make it due.

        Refused if its status has changed since the person saw it, or it has such a request already.
        """
        rights.require_editor(self.db)
        seen = (deliveries.c.id == delivery.id) & (deliveries.c.status == delivery.status)
        free = (deliveries.c[name].is_(None) for name in request)
        values = {name: to_json(value) for name, value in request.items()}
        statement = update(deliveries).where(seen, *free)
        with self.db.write() as connection:
            if not connection.execute(statement.values(values)).rowcount:
                raise _make_busy_refusal(delivery)
            wake_deliveries(connection, deliveries.c.id == delivery.id, self.clock())

    def withdraw_resolution(self, delivery: Delivery) -> None:
        """Drop an answer that has not been carried out. Refused once a job has taken it up."""
        rights.require_editor(self.db)
        waiting = update(deliveries).filter_by(id=delivery.id, status=delivery.status)
        waiting = waiting.where(_UNLEASED, deliveries.c.resolution.is_not(None))
        if not self.db.change(waiting.values(resolution=None)):
            raise _make_busy_refusal(delivery)

    def record_copy(self, delivery: Delivery, revision: int, by: str) -> None:
        """Note that a person has copied a revision, and make the delivery due."""
        rights.require_editor(self.db)
        copied = to_json(Copy(revision, by, self.clock()))
        self._make_due((deliveries.c.id == delivery.id) & ~deliveries.c.closed, copied=copied)

    @contextmanager
    def claim(self, delivery_id: int) -> Iterator[ClaimedDelivery | None]:
        """Hold a delivery's lease for the block. Yields None if another job holds it."""
        key, holder = {"id": delivery_id}, self.db.holder.name
        with self.db.write() as connection:
            lease = take_lease(connection, deliveries, key, _UNLEASED, lease_holder=holder)
        if lease is None:
            yield None
            return
        try:
            yield ClaimedDelivery(self.db, self.clock, lease)
        finally:  # If this fails, the executor revokes the lease once the job has ended.
            self.db.under(None).change(
                update(deliveries).where(lease.row).values(lease_holder=None)
            )

    def lease_holders(self) -> set[str]:
        """Return the names of the jobs that hold the lease on any delivery."""
        return set(self.db.values(select(deliveries.c.lease_holder).where(~_UNLEASED)))

    def revoke_leases(self, holders: Collection[str] | None = None) -> None:
        """Free the deliveries that these ended jobs still hold; by default, those of every job."""
        held = ~_UNLEASED if holders is None else deliveries.c.lease_holder.in_(holders)
        freeing = update(deliveries).where(held)
        self.db.change(freeing.values(lease_holder=None, epoch=deliveries.c.epoch + 1))

    def skip_backoff(self) -> None:
        """Try again now whatever is backing off or has failed, and look for pending writes."""
        rights.require_editor(self.db)
        stuck = deliveries.c.fault.is_not(None) & (deliveries.c.status != DeliveryStatus.HELD)
        elsewhere = [each.id for each in self.held() if each.is_held(Hold.OTHER_SITE)]
        self._make_due(stuck | deliveries.c.id.in_(elsewhere))
        watched = update(deliveries).where(deliveries.c.watch_at > _EVER)
        self.db.change(watched.values(watch_at=self.clock()))

    def wake(self, delivery_id: int) -> None:
        """Make a delivery due now."""
        rights.require_editor(self.db)
        self._make_due(deliveries.c.id == delivery_id)

    def queue_due_checks(self) -> None:
        """Queue a check for remote edits of every post whose time for one has come."""
        self._queue_checks(deliveries.c.look_at <= self.clock())

    def queue_draft_checks(self) -> None:
        """Queue a check for remote edits of every watched post that is not yet live."""
        self._queue_checks(
            (deliveries.c.look_at > _EVER) & (deliveries.c.status != DeliveryStatus.LIVE)
        )

    def queue_check(self, *delivery_ids: int) -> None:
        """Queue a check for remote edits of each of these deliveries' posts."""
        self._queue_checks(deliveries.c.id.in_(delivery_ids))

    def queue_article_checks(self, article_id: int) -> None:
        """Queue a check for remote edits of each of an article's posts."""
        self._queue_checks(
            (deliveries.c.article_id == article_id) & deliveries.c.remote_id.is_not(None)
        )

    def record_sites(self, sites: Mapping[str, str]) -> None:
        """Record each destination's site, and move rows over where a known site has a new name.

        `sites` gives each destination's site by name. Does nothing unless one is new or has
        changed.
        """
        with self.db.connect() as connection:
            if sites.items() <= _stored_sites(connection).items():
                return
        with self.db.write() as connection:
            known = _stored_sites(connection)
            for name, site in {**sites, **known}.items():
                unbound = update(deliveries).filter_by(destination=name, site=None)
                connection.execute(unbound.values(site=site))
            newcomers = [name for name in sites if known.get(name) != sites[name]]
            renames = {}
            for old, site in known.items():
                new = next((name for name in newcomers if sites[name] == site), None)
                # Sites with no identity are alike, so only a name that is gone can have changed.
                if new and sites.get(old) != site and (old not in sites or has_identity(site)):
                    renames[old] = new
                    newcomers.remove(new)
            rename_destinations(connection, renames)
            kept = {name: site for name, site in known.items() if name not in renames}
            upsert(connection, key_values, [_SITES_KEY | {"value": json.dumps({**kept, **sites})}])
            wake_deliveries(connection, deliveries.c.status == DeliveryStatus.HELD, self.clock())

    def rename_destination(self, old: str, new: str) -> None:
        """Move a destination's deliveries, readings and syncs to a new name."""
        with self.db.write() as connection:
            rename_destinations(connection, {old: new})

    def _queue_checks(self, which: ColumnElement[bool]) -> None:
        """Make the matching deliveries due for a check, unless faulty, closed or in mid-write."""
        at_rest = (
            deliveries.c.fault.is_(None) & deliveries.c.intent.is_(None) & ~deliveries.c.closed
        )
        if self.db.rows(select(deliveries.c.id).where(which, at_rest).limit(1)):
            self._make_due(which & at_rest, look_at=self.clock())

    def _make_due(self, which: ColumnElement[bool], **more: object) -> None:
        """Make the matching deliveries due now, and set any other columns given."""
        asked = {"due_at": self.clock(), "asked": deliveries.c.asked + 1}
        self.db.change(update(deliveries).where(which).values(asked | more))

    def _select(self, condition: ColumnElement[bool]) -> list[Delivery]:
        """List the deliveries that meet a condition, in order of id."""
        # Asked for this order, SQLite would read every delivery ever made, twice a second.
        found = self.db.all(Delivery, select(deliveries).where(condition))
        return sorted(found, key=lambda each: each.id)


def _make_busy_refusal(delivery: Delivery) -> Refused:
    return Refused(
        msg(
            "Article {number} is being changed at {destination} just now. Look at it again first.",
            number=delivery.article_id,
            destination=delivery.destination,
        ),
        kind="changed",
    )


def _is_due(now: datetime) -> ColumnElement[bool]:
    """Return the SQL condition for deliveries that have a move to make or a write to check."""
    return (deliveries.c.due_at <= now) | (deliveries.c.watch_at <= now)


def add_deliveries(
    connection: Connection, article_id: int, destinations: Sequence[str], due_at: datetime | None
) -> None:
    """Insert a pending delivery for each of these destinations that the article has none for."""
    query = select(deliveries.c.destination).where(deliveries.c.article_id == article_id)
    existing = set(connection.scalars(query))
    for destination in (name for name in destinations if name not in existing):
        connection.execute(
            insert(deliveries).values(
                article_id=article_id,
                destination=destination,
                key=new_key(),
                status=DeliveryStatus.PENDING,
                due_at=due_at,
            )
        )
        log_delivery_change(connection, article_id, destination, DeliveryStatus.PENDING)


def log_delivery_change(
    connection: Connection,
    article_id: int,
    destination: str,
    status: DeliveryStatus,
    error: str | None = None,
) -> None:
    """Queue a delivery's new status for the log."""
    facts = {"destination": destination, "status": status, "error": error}
    log_article_change(connection, f"delivery.{status}", article_id, **facts)


def wake_deliveries(connection: Connection, which: ColumnElement[bool], now: datetime) -> None:
    """Make the matching deliveries due now, and reset their count of failed attempts."""
    statement = update(deliveries).where(which)
    connection.execute(statement.values(due_at=now, asked=deliveries.c.asked + 1, attempts=0))


def _stored_sites(connection: Connection) -> dict[str, str]:
    """Return the site last recorded for each destination, by name."""
    kept = connection.scalar(select(key_values.c.value).filter_by(**_SITES_KEY))
    return dict(json.loads(kept or "{}"))
