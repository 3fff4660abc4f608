"""Collected items, and the documents read from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from hashlib import sha256
from operator import add
from typing import Any

from sqlalchemy import Connection, bindparam, case, func, insert, select, update

from publisher.domain.stories import Document, Item, Listing, StoredItem
from publisher.domain.text import one_line, shorten
from publisher.storage.database import Database, upsert
from publisher.storage.item_matching import Rows, match_rows
from publisher.storage.tables import documents, items
from publisher.storage.tables import sources as source_states

LEAD_CHARACTERS = 300
_WITHOUT_TEXT = [column for column in items.c if column.name != "text"]
_STORED = (
    select(*_WITHOUT_TEXT)
    .where(items.c.workflow == bindparam("workflow"), items.c.source == bindparam("source"))
    .order_by(items.c.id)
)


def rows_of(listing: Listing, identify: Callable[[Item], str], *, ranked: bool) -> Rows:
    """Convert a source's listing into rows for the items table, by key.

    `ranked` says that the listing's order is that of heat, should it give no numbers.
    """
    heats = sorted(item.heat for item in listing.items if item.heat is not None)
    standings = {heat: (place + 1) / len(heats) for place, heat in enumerate(heats)}
    rows: dict[str, dict[str, Any]] = {}
    for place, item in enumerate(listing.items):
        by_order = 1 - place / len(listing.items) if ranked and not heats else None
        row: dict[str, Any] = vars(item) | {
            "key": sha256(item.key.encode()).hexdigest()[:24],
            "source_name": listing.name,
            "identity": identify(item),
            "lead": shorten(one_line(item.text[: 2 * LEAD_CHARACTERS]), LEAD_CHARACTERS),
            "standing": by_order if item.heat is None else standings[item.heat],
        }
        row["digest"] = sha256("\0".join(map(str, row.values())).encode()).hexdigest()[:24]
        rows.setdefault(row["key"], row)
    return rows


def save_rows(
    connection: Connection, workflow: str, source: str, rows: Rows, now: datetime, before: datetime
) -> int:
    """Store a source's new listing, mark the items that have left it, and count the new ones.

    `before` is the time of the previous listing. An item seen before keeps its id, and the time
    when it was first collected.
    """
    own = {"workflow": workflow, "source": source}
    stored = connection.execute(_STORED, own).all()
    rows = match_rows(rows, [row._mapping for row in stored])
    listed = {row.key: row for row in stored if row.last_listed is None}
    if left := [{"left": row.id} for key, row in listed.items() if key not in rows]:
        # What has left a hot list is no longer hot.
        leave = update(items).where(items.c.id == bindparam("left"))
        connection.execute(leave.values(last_listed=before, standing=None), left)
    changed = [
        {**row, **own, "collected_at": now, "last_listed": None}
        for key, row in rows.items()
        if key not in listed or listed[key].digest != row["digest"]
    ]
    upsert(connection, items, changed, on=("workflow", "source", "key"), keep=["collected_at"])
    return len(rows.keys() - {row.key for row in stored})


@dataclass(frozen=True)
class Items:
    """Reads collected items, and stores the documents read from their pages."""

    db: Database

    def of_sources(
        self, workflow: str, sources: Sequence[str], listed_since: datetime | None = None
    ) -> list[StoredItem]:
        """List the items collected from these sources, oldest first.

        `listed_since` leaves out those that no poll has seen since then.
        """
        query = select(*_WITHOUT_TEXT).where(
            items.c.workflow == workflow, items.c.source.in_(sources)
        )
        if listed_since:
            state = source_states.c
            own = (state.workflow == items.c.workflow) & (state.source == items.c.source)
            last_seen = func.coalesce(items.c.last_listed, state.last_served)
            query = query.join(source_states, own).where(last_seen >= listed_since)
        return self.db.all(StoredItem, query.order_by(items.c.id))

    def holding(
        self, workflow: str, sources: Sequence[str], terms: Sequence[str], limit: int
    ) -> list[StoredItem]:
        """Rank these sources' items by how many of the terms they hold, and return the best.

        A title counts for more than a body.
        """
        if not terms:
            return []
        points = (
            case(
                (items.c.title.icontains(term, autoescape=True), 2),
                (items.c.text.icontains(term, autoescape=True), 1),
                else_=0,
            )
            for term in terms
        )
        score = reduce(add, points).label("score")
        query = select(*_WITHOUT_TEXT, score).where(
            items.c.workflow == workflow, items.c.source.in_(sources)
        )
        return self.db.all(StoredItem, query.order_by(score.desc(), items.c.id.desc()).limit(limit))

    def text_of(self, item_id: int) -> str:
        """Return an item's full text, or "" if the item is gone."""
        return "".join(self.db.values(select(items.c.text).where(items.c.id == item_id)))

    def save_document(self, workflow: str, identity: str, document: Document) -> int:
        """Store the document read from a page, and return its id."""
        statement = insert(documents).values(**vars(document), workflow=workflow, identity=identity)
        with self.db.write() as connection:
            return int(connection.execute(statement.returning(documents.c.id)).scalar_one())

    def document_read_since(self, workflow: str, identity: str, since: datetime) -> int | None:
        """Return the id of the newest document read from this page since then, or None."""
        query = select(documents.c.id).where(
            documents.c.workflow == workflow,
            documents.c.identity == identity,
            documents.c.read_at >= since,
        )
        return max(self.db.values(query), default=None)

    def document(self, document_id: int) -> Document:
        return self.db.all(Document, select(documents).where(documents.c.id == document_id))[0]
