"""Collected items, and the documents read from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from sqlalchemy import insert, select, update

from publisher.domain.clock import Clock
from publisher.domain.stories import Collected, Document, Item, Listing
from publisher.domain.text import one_line, shorten
from publisher.storage.database import Database, upsert
from publisher.storage.tables import documents, items

LEAD_CHARACTERS = 300
_WITHOUT_TEXT = [column for column in items.c if column.name != "text"]


@dataclass(frozen=True)
class Items:
    db: Database
    clock: Clock

    def save(
        self, workflow: str, source: str, listing: Listing, identify: Callable[[Item], str]
    ) -> None:
        """An item seen before keeps its id, and the time when it was first collected."""
        now = self.clock()
        heats = sorted(item.heat for item in listing.items if item.heat is not None)
        standings = {heat: (place + 1) / len(heats) for place, heat in enumerate(heats)}
        rows = {
            item.key: vars(item)
            | {
                "workflow": workflow,
                "source": source,
                "key": sha256(item.key.encode()).hexdigest()[:24],
                "source_name": listing.name,
                "identity": identify(item),
                "lead": shorten(one_line(item.text[: 2 * LEAD_CHARACTERS]), LEAD_CHARACTERS),
                "collected_at": now,
                "listed_at": now,
                "standing": None if item.heat is None else standings[item.heat],
            }
            for item in listing.items
        }
        own = (items.c.workflow == workflow) & (items.c.source == source)
        with self.db.write() as connection:
            # What has left a hot list is no longer hot.
            cooled = update(items).where(own, items.c.standing.is_not(None)).values(standing=None)
            connection.execute(cooled)
            key = ("workflow", "source", "key")
            upsert(connection, items, list(rows.values()), on=key, keep=["collected_at"])

    def of_sources(self, workflow: str, sources: Sequence[str]) -> list[Collected]:
        query = select(*_WITHOUT_TEXT).where(
            items.c.workflow == workflow, items.c.source.in_(sources)
        )
        return self.db.all(Collected, query.order_by(items.c.id))

    def text_of(self, item_id: int) -> str:
        return "".join(self.db.values(select(items.c.text).where(items.c.id == item_id)))

    def save_document(self, workflow: str, identity: str, document: Document) -> int:
        statement = insert(documents).values(**vars(document), workflow=workflow, identity=identity)
        with self.db.write() as connection:
            return int(connection.execute(statement.returning(documents.c.id)).scalar_one())

    def document_read_since(self, workflow: str, identity: str, since: datetime) -> int | None:
        query = select(documents.c.id).where(
            documents.c.workflow == workflow,
            documents.c.identity == identity,
            documents.c.read_at >= since,
        )
        return max(self.db.values(query), default=None)

    def document(self, document_id: int) -> Document:
        return self.db.all(Document, select(documents).where(documents.c.id == document_id))[0]
