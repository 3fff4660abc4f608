"""How published articles did: the side of readership that learning and reports read."""

from dataclasses import dataclass, fields

from sqlalchemy import select

from publisher.domain.readings import Result
from publisher.storage.database import Database
from publisher.storage.tables import readings


@dataclass(frozen=True)
class Results:
    db: Database

    def latest(self, workflow: str, limit: int) -> list[Result]:
        """Those whose reads are known, the latest published first."""
        query = select(*(readings.c[each.name] for each in fields(Result)))
        query = query.filter_by(workflow=workflow, contested=False)
        query = query.where(readings.c.reads.is_not(None))
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        return [Result(*row) for row in self.db.rows(query.order_by(*order).limit(limit))]
