"""How published articles did: the side of readership that learning and reports read."""

from dataclasses import dataclass

from sqlalchemy import select

from publisher.domain.readings import Result
from publisher.storage.database import Database
from publisher.storage.tables import readings


@dataclass(frozen=True)
class Results:
    db: Database

    def latest(self, workflow: str, limit: int) -> list[Result]:
        """Those whose reads are known, the latest published first."""
        query = select(readings).filter_by(workflow=workflow).where(readings.c.reads.is_not(None))
        query = query.where(~readings.c.contested)
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        return self.db.all(Result, query.order_by(*order).limit(limit))
