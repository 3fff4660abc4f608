"""Finds the rows that may need a person, and stores which of them people have dismissed."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import ColumnElement, delete, select, union

from publisher.domain.articles import Article
from publisher.domain.cards import CardSet
from publisher.domain.deliveries import Delivery
from publisher.domain.journal import from_json
from publisher.domain.runs import Run
from publisher.domain.states import DeliveryStatus, RunStatus
from publisher.domain.time import Clock
from publisher.i18n import Text
from publisher.storage.articles import IS_OPEN_ARTICLE
from publisher.storage.database import Database, upsert
from publisher.storage.deliveries import IS_UNFINISHED
from publisher.storage.runs import RUN_COLUMNS
from publisher.storage.tables import (
    articles,
    card_sets,
    deliveries,
    events,
    key_values,
    messages,
    runs,
    sources,
    syncs,
)

_DISMISSED = "dismissed"  # a key-value owner: each entry's key, with who dismissed it


@dataclass(frozen=True)
class FailedMessage:
    """A notification that a channel did not take."""

    key: str
    error: Text
    tried_at: datetime
    due_at: datetime | None


@dataclass(frozen=True)
class FailedSync:
    """A destination whose read counts could not be fetched."""

    workflow: str
    destination: str
    error: Text
    whole_on: date | None  # when it last worked


@dataclass(frozen=True)
class Attention:
    """The queries behind Today. None reads more than what is unsettled or recent."""

    db: Database
    clock: Clock

    def list_unsettled_deliveries(self, since: datetime) -> list[tuple[Article, Delivery]]:
        """List the deliveries that are not at rest, with their articles, newest first.

        Of those whose draft has vanished, only the ones last changed since then are listed.
        """
        status, ids = deliveries.c.status, select(deliveries.c.id)
        to_send = ~deliveries.c.closed & IS_OPEN_ARTICLE
        vanished = deliveries.c.closed & (deliveries.c.changed_at >= since)
        # One query for each index: joined by OR, they would read every delivery.
        unsettled = union(
            ids.where(deliveries.c.fault.is_not(None)),
            ids.where(IS_UNFINISHED),
            ids.where(
                status.in_((DeliveryStatus.HELD, DeliveryStatus.FAILED, DeliveryStatus.SCHEDULED))
            ),
            ids.join(articles).where(status == DeliveryStatus.MANUAL, to_send | vanished),
            ids.where(deliveries.c.copied.is_not(None), status == DeliveryStatus.DRAFT),
        )
        return self._with_articles(deliveries.c.id.in_(self.db.values(unsettled)))

    def list_timed_deliveries(self) -> list[tuple[Article, Delivery]]:
        """List the deliveries that are scheduled, or have a time and a release still to make."""
        ids = select(deliveries.c.id)
        timed = union(
            ids.filter_by(status=DeliveryStatus.SCHEDULED),
            ids.where(IS_UNFINISHED, deliveries.c.release_at > self.clock()),
        )
        return self._with_articles(deliveries.c.id.in_(self.db.values(timed)))

    def _with_articles(self, which: ColumnElement[bool]) -> list[tuple[Article, Delivery]]:
        found = self.db.all(Delivery, select(deliveries).where(which).order_by(deliveries.c.id))
        query = select(articles).where(articles.c.id.in_({each.article_id for each in found}))
        by_id = {each.id: each for each in self.db.all(Article, query)}
        return [(by_id[each.article_id], each) for each in reversed(found)]

    def list_failed_runs(self, since: datetime) -> list[Run]:
        """List the runs that failed wholly or in part since then, newest first.

        A workflow's last run is among them however long ago it failed. Dry runs are not.
        """
        failed = runs.c.status.in_((RunStatus.FAILED, RunStatus.PARTIAL)) & ~runs.c.dry_run
        later = runs.alias()
        same = (later.c.workflow == runs.c.workflow) & later.c.follow_up.is_(None)
        is_followed = select(later.c.id).where(same, later.c.id > runs.c.id, ~later.c.dry_run)
        is_last = runs.c.follow_up.is_(None) & ~is_followed.exists()
        query = select(*RUN_COLUMNS).where(failed, (runs.c.finished_at >= since) | is_last)
        return sorted(self.db.all(Run, query), key=lambda each: -each.id)

    def list_recent_cards(self, since: datetime) -> list[CardSet]:
        """List the cards of the articles to which anything has happened since then."""
        own = events.c.article_id == card_sets.c.article_id
        recent = select(events.c.id).where(own, events.c.at >= since).exists()
        rows = self.db.rows(select(card_sets).where(recent).order_by(card_sets.c.article_id.desc()))
        return [from_json(CardSet, row._asdict()) for row in rows]

    def list_workflows_with_failing_sources(self) -> set[str]:
        """Return the names of the workflows in which the last poll of any source failed."""
        fault = sources.c.breakers[(0, "fault", "kind")].as_string()
        return set(self.db.values(select(sources.c.workflow).where(fault.is_not(None)).distinct()))

    def list_failed_syncs(self) -> list[FailedSync]:
        """List the readership syncs whose last try failed."""
        return self.db.all(FailedSync, select(syncs).where(syncs.c.error.is_not(None)))

    def find_failed_message(self, channel: str) -> FailedMessage | None:
        """Return the message that was last tried at a channel, if that failed."""
        query = select(*messages.c["key", "error", "tried_at", "due_at"]).filter_by(channel=channel)
        query = query.where(messages.c.tried_at.is_not(None)).order_by(messages.c.tried_at.desc())
        last = next(iter(self.db.rows(query.limit(1))), None)
        return FailedMessage(*last) if last and last.error else None

    def filter_dismissed(self, keys: Collection[str]) -> set[str]:
        """Return those of these entries' keys that someone has dismissed."""
        query = select(key_values.c.key).filter_by(owner=_DISMISSED)
        return set(self.db.values(query.where(key_values.c.key.in_(keys)))) if keys else set()

    def dismiss(self, keys: Collection[str], editor: str) -> None:
        """Record that an editor has seen these entries, and wants nothing done."""
        rows = [{"owner": _DISMISSED, "key": key, "value": editor} for key in keys]
        with self.db.write() as connection:
            upsert(connection, key_values, rows)

    def restore(self, keys: Collection[str]) -> None:
        """Forget that these entries were dismissed."""
        dismissed = delete(key_values).filter_by(owner=_DISMISSED)
        self.db.change(dismissed.where(key_values.c.key.in_(keys)))
