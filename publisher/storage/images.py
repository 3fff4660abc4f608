"""The pictures that articles show, each kept once."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from sqlalchemy import select

from publisher.domain.posts import Image
from publisher.storage.database import Database, upsert
from publisher.storage.tables import images


@dataclass(frozen=True)
class Images:
    db: Database

    def save(self, image: Image) -> None:
        with self.db.write() as connection:
            upsert(connection, images, [asdict(image)])

    def get(self, ids: Iterable[str]) -> dict[str, Image]:
        """Return the stored images among these ids, by id."""
        rows = self.db.rows(select(images).where(images.c.id.in_(list(ids))))
        return {row.id: Image(**row._mapping) for row in rows}
