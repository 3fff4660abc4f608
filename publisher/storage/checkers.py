"""Stores each model's record as a checker. It is never pruned."""

from dataclasses import dataclass

from sqlalchemy import func, select

from publisher.domain.checkers import CheckerRecord
from publisher.storage.database import Database, upsert
from publisher.storage.tables import checker_records as records

_COUNTS = ("planted", "caught", "handed_over")


@dataclass(frozen=True)
class Checkers:
    """Keeps one row for each model and article, and totals them by model."""

    db: Database

    def record(self, result: CheckerRecord, subject: str, reply: str) -> None:
        """Add the result of one reply about the article `subject`, unless it is counted already.

        A resumed run replays its replies, so each one is known by the name `reply`.
        """
        key = {"model": result.model, "subject": subject}
        counts = {name: getattr(result, name) for name in _COUNTS}
        replies = [reply]
        with self.db.write() as connection:
            if old := connection.execute(select(records).filter_by(**key)).first():
                if reply in old.replies:
                    return
                counts = {name: count + getattr(old, name) for name, count in counts.items()}
                counts["handed_over"] = min(counts["handed_over"], 1)
                replies = [*old.replies, reply]
            upsert(connection, records, [{**key, **counts, "replies": replies}])

    def totals(self) -> list[CheckerRecord]:
        """Return the record of each model that has checked an article, by name."""
        query = select(
            records.c.model,
            func.count().label("articles"),
            *(func.sum(records.c[name]).label(name) for name in _COUNTS),
        )
        return self.db.all(CheckerRecord, query.group_by("model").order_by("model"))
