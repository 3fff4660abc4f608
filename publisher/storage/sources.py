"""The state of each polled source, and how long what it gave is kept."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Delete, delete, exists, extract, func, insert, select
from sqlalchemy.exc import IntegrityError

from publisher.domain.journal import to_json
from publisher.domain.sources import PollResult, SourceHealth, SourceState
from publisher.domain.states import RunStatus
from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.item_matching import Rows
from publisher.storage.items import save_rows
from publisher.storage.tables import (
    article_sources,
    documents,
    items,
    paused_sources,
    runs,
    sources,
)

KEPT = timedelta(days=30)
# An entry that drops out of a feed for a while must not come back as news.
KEPT_UNLISTED = timedelta(days=7)
KEPT_UNPOLLED = timedelta(days=90)
_DAY_SECONDS = 24 * 60 * 60


@dataclass(frozen=True)
class Refreshed:
    """One source's state and items after a poll, ready to be stored."""

    state: SourceState
    served: bool
    rows: Rows | None = None  # None when there is no new listing


@dataclass(frozen=True)
class Sources:
    """Stores each source's polling state, and whether a person has paused it."""

    db: Database
    clock: Clock

    def states(self, workflow: str) -> dict[str, SourceState]:
        """Return the stored state of each of a workflow's sources, by source key."""
        query = select(sources).where(sources.c.workflow == workflow)
        return {state.source: state for state in self.db.all(SourceState, query)}

    def health(self, workflow: str) -> dict[str, SourceHealth]:
        """Return the health of each of a workflow's sources, by source key.

        One that was never polled or paused is missing. A paused one has no fault.
        """
        now, ours = self.clock(), sources.c.workflow == workflow
        plain = select(*sources.c["source", "name", "last_success", "listed"]).where(ours)
        found = {row[0]: SourceHealth(*row) for row in self.db.rows(plain)}
        paused = {
            key: replace(found.get(key) or SourceHealth(key), paused=True)
            for key in self.paused(workflow)
        }
        # Reading every breaker of a thousand sources would be most of a page's time.
        failing = sources.c.breakers[(0, "fault", "kind")].as_string().is_not(None)
        broken = self.db.all(SourceState, select(sources).where(ours, failing))
        return found | {state.source: state.health(now) for state in broken} | paused

    def paused(self, workflow: str) -> set[str]:
        """Return the keys of a workflow's paused sources."""
        return set(self.db.values(select(paused_sources.c.source).filter_by(workflow=workflow)))

    def pause(self, workflow: str, source: str) -> None:
        with suppress(IntegrityError):  # It is paused already.
            self.db.change(insert(paused_sources).values(workflow=workflow, source=source))

    def resume(self, workflow: str, source: str) -> None:
        self.db.change(delete(paused_sources).filter_by(workflow=workflow, source=source))

    def record(self, workflow: str, batch: Sequence[Refreshed]) -> list[PollResult]:
        """Store the states and items from a batch of polls, and return each poll's outcome.

        It is one transaction, so that no ETag is kept without the items that it stands for.
        """
        now = self.clock()
        polled, states = [], []
        with self.db.write() as connection:
            for each in batch:
                state, new = each.state, 0
                if each.rows is not None:
                    before = state.last_served or now
                    new = save_rows(connection, workflow, state.source, each.rows, now, before)
                if each.served:
                    state = replace(state, last_served=now)
                nested = {"edition": to_json(state.edition), "breakers": to_json(state.breakers)}
                states.append(vars(state) | nested | {"workflow": workflow, "polled_at": now})
                polled.append(PollResult(state.health(now), each.served, new))
            upsert(connection, sources, states)
        return polled

    def prune(self) -> None:
        """Delete sources long unpolled, old items no longer listed, and old unused documents."""
        now = self.clock()
        is_polled = exists().where(
            sources.c.workflow == items.c.workflow, sources.c.source == items.c.source
        )
        is_gone = (items.c.last_listed < now - KEPT_UNLISTED) | ~is_polled
        with self.db.write() as connection:
            connection.execute(delete(sources).where(sources.c.polled_at < now - KEPT_UNPOLLED))
            connection.execute(delete(items).where(items.c.collected_at < now - KEPT, is_gone))
            connection.execute(_delete_documents_statement(now - KEPT))


def _delete_documents_statement(before: datetime) -> Delete:
    """Build the DELETE for documents read before then that no article cites and no run may need."""
    is_cited = exists().where(article_sources.c.document_id == documents.c.id)
    # Any run short of done can be carried on or retried. It may use what an earlier run read.
    may_be_needed = exists().where(
        runs.c.workflow == documents.c.workflow,
        runs.c.status != RunStatus.DONE,
        ~runs.c.pruned,
        func.coalesce(runs.c.finished_at, documents.c.read_at) >= documents.c.read_at,
        extract("epoch", runs.c.created_at) <= extract("epoch", documents.c.read_at) + _DAY_SECONDS,
    )
    return delete(documents).where(documents.c.read_at < before, ~is_cited, ~may_be_needed)
