"""Stores each search memo's embedding vector, under the model that made it."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import func, select

from publisher.storage.database import Database, upsert
from publisher.storage.search_index import IS_NOTE
from publisher.storage.tables import memo_vectors as vectors
from publisher.storage.tables import memos

Sketches = tuple[Sequence[int], bytes]


@dataclass(frozen=True)
class Vectors:
    """Stores memos' embeddings, each with a compact sketch for a fast first scan."""

    db: Database
    _kept: dict[str, tuple[object, Sketches]] = field(default_factory=dict, repr=False)

    def count(self, workflow: str, model: str) -> int:
        """Count a workflow's memos that have a vector from this model."""
        query = select(func.count()).select_from(vectors).filter_by(workflow=workflow, model=model)
        return int(self.db.values(query)[0])

    def missing(self, workflow: str, model: str, limit: int) -> list[int]:
        """Return the ids of the memos with no vector from this model: notes, then the newest."""
        made = select(vectors.c.memo_id).filter_by(workflow=workflow, model=model)
        query = select(memos.c.id).filter_by(workflow=workflow).where(memos.c.id.not_in(made))
        order = IS_NOTE.desc(), memos.c.day.desc().nulls_last(), memos.c.id.desc()
        return self.db.values(query.order_by(*order).limit(limit))

    def save(self, workflow: str, model: str, made: Mapping[int, tuple[bytes, bytes]]) -> None:
        """Store a sketch and a vector for each memo that has not been replaced meanwhile."""
        own = {"workflow": workflow, "model": model}
        with self.db.write() as connection:
            kept = connection.scalars(select(memos.c.id).where(memos.c.id.in_(made))).all()
            rows = [own | {"memo_id": n, "sketch": made[n][0], "vector": made[n][1]} for n in kept]
            upsert(connection, vectors, rows)

    def sketches(self, workflow: str, model: str) -> Sketches:
        """Return the ids of the memos with a sketch, newest first, and the sketches end to end.

        The result is cached until the stored vectors change.
        """
        # A memo's text never changes and its id is never reused, so the ids tell of any change.
        ids = vectors.c.memo_id
        summary = select(func.count(), func.sum(ids), func.max(ids)).select_from(vectors)
        stamp = model, *self.db.rows(summary.filter_by(workflow=workflow, model=model))[0]
        kept = self._kept.get(workflow)
        if kept is None or kept[0] != stamp:
            kept = self._kept[workflow] = stamp, self._read_sketches(workflow, model)
        return kept[1]

    def _read_sketches(self, workflow: str, model: str) -> Sketches:
        """Load the memo ids and joined sketches from the database, bypassing the cache."""
        query = select(vectors.c.memo_id, vectors.c.sketch).where(vectors.c.sketch != b"")
        own = query.filter_by(workflow=workflow, model=model).order_by(vectors.c.memo_id.desc())
        found = dict(map(tuple, self.db.scan(own)))
        return array("q", found), b"".join(found.values())

    def get(self, model: str, memo_ids: Collection[int]) -> dict[int, bytes]:
        """Return these memos' vectors from this model, by memo id."""
        query = select(vectors.c.memo_id, vectors.c.vector).filter_by(model=model)
        return dict(map(tuple, self.db.rows(query.where(vectors.c.memo_id.in_(memo_ids)))))
