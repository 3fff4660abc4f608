"""Questions that a run puts to a person, and their answers."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue
from sqlalchemy import insert, select, update

from publisher.domain.clock import Clock
from publisher.domain.errors import Refused
from publisher.domain.journal import to_json
from publisher.storage.database import Database, as_value
from publisher.storage.runs import UNFINISHED
from publisher.storage.tables import confirmations, runs

_STILL_ASKED = confirmations.c.run_id.in_(select(runs.c.id).where(UNFINISHED))


@dataclass(frozen=True)
class Confirmation:
    run_id: int
    task: str
    question: JsonValue
    expires_at: datetime
    answer: JsonValue
    answered_by: str | None


@dataclass(frozen=True)
class Confirmations:
    db: Database
    clock: Clock

    def ask(self, run_id: int, task: str, question: object, expires_at: datetime) -> Confirmation:
        """Asking again gives the first question back, with its answer if it has one."""
        key = {"run_id": run_id, "task": task}
        with self.db.write() as connection:
            row = connection.execute(select(confirmations).filter_by(**key)).first()
            new = insert(confirmations).values(
                **key, question=to_json(question), expires_at=expires_at
            )
            return as_value(
                Confirmation, row or connection.execute(new.returning(confirmations)).one()
            )

    def open(self, run_id: int | None = None) -> list[Confirmation]:
        query = select(confirmations).where(
            confirmations.c.answered_by.is_(None),
            confirmations.c.expires_at > self.clock(),
            _STILL_ASKED,
        )
        query = query if run_id is None else query.filter_by(run_id=run_id)
        return self.db.all(Confirmation, query.order_by(confirmations.c.run_id))

    def last(self, run_id: int) -> Confirmation | None:
        query = select(confirmations).filter_by(run_id=run_id)
        return self.db.first(Confirmation, query.order_by(confirmations.c.expires_at.desc()))

    def answer(self, asked: Confirmation, answer: object, editor: str) -> None:
        """Wakes the run."""
        statement = (
            update(confirmations)
            .filter_by(run_id=asked.run_id, task=asked.task, answered_by=None)
            .where(_STILL_ASKED)
            .values(answer=to_json(answer), answered_by=editor)
        )
        with self.db.write() as connection:
            if not connection.execute(statement).rowcount:
                raise Refused(
                    f"Someone has just answered or cancelled run {asked.run_id}.", kind="changed"
                )
            wake = update(runs).filter_by(id=asked.run_id)
            connection.execute(wake.values(hurried_at=self.clock(), wake_at=None))
