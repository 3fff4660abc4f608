"""Each memo's vector, under the model that made it."""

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
    db: Database
    _kept: dict[str, tuple[object, Sketches]] = field(default_factory=dict, repr=False)

    def count(self, workflow: str, model: str) -> int:
        query = select(func.count()).select_from(vectors).filter_by(workflow=workflow, model=model)
        return int(self.db.values(query)[0])

    def missing(self, workflow: str, model: str, limit: int) -> list[int]:
        """The memos with no vector from this model: notes, then the latest."""
        made = select(vectors.c.memo_id).filter_by(workflow=workflow, model=model)
        query = select(memos.c.id).filter_by(workflow=workflow).where(memos.c.id.not_in(made))
        order = IS_NOTE.desc(), memos.c.day.desc().nulls_last(), memos.c.id.desc()
        return self.db.values(query.order_by(*order).limit(limit))

    def save(self, workflow: str, model: str, made: Mapping[int, tuple[bytes, bytes]]) -> None:
        """A sketch and a vector for each memo, unless it has been replaced in the meantime."""
        own = {"workflow": workflow, "model": model}
        with self.db.write() as connection:
            kept = connection.scalars(select(memos.c.id).where(memos.c.id.in_(made))).all()
            rows = [own | {"memo_id": n, "sketch": made[n][0], "vector": made[n][1]} for n in kept]
            upsert(connection, vectors, rows)

    def sketches(self, workflow: str, model: str) -> Sketches:
        """The memos that have one, the latest first, and their sketches end to end."""
        # A memo's text never changes and its id is never reused, so the ids tell of any change.
        ids = vectors.c.memo_id
        summary = select(func.count(), func.sum(ids), func.max(ids)).select_from(vectors)
        stamp = model, *self.db.rows(summary.filter_by(workflow=workflow, model=model))[0]
        kept = self._kept.get(workflow)
        if kept is None or kept[0] != stamp:
            kept = self._kept[workflow] = stamp, self._read_sketches(workflow, model)
        return kept[1]

    def _read_sketches(self, workflow: str, model: str) -> Sketches:
        query = select(vectors.c.memo_id, vectors.c.sketch).where(vectors.c.sketch != b"")
        own = query.filter_by(workflow=workflow, model=model).order_by(vectors.c.memo_id.desc())
        found = dict(map(tuple, self.db.scan(own)))
        return array("q", found), b"".join(found.values())

    def get(self, model: str, memo_ids: Collection[int]) -> dict[int, bytes]:
        query = select(vectors.c.memo_id, vectors.c.vector).filter_by(model=model)
        return dict(map(tuple, self.db.rows(query.where(vectors.c.memo_id.in_(memo_ids)))))
