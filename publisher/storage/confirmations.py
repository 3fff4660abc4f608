"""Questions that a run puts to a person, and their answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from publisher.domain.errors import Refused
from publisher.domain.journal import JsonValue, to_json
from publisher.domain.time import Clock
from publisher.storage.database import Database, as_value
from publisher.storage.runs import UNFINISHED, without_secrets
from publisher.storage.tables import confirmations, runs


@dataclass(frozen=True)
class Confirmation:
    """A question that a run waits on, with the answer once a person has given it."""

    id: int
    run_id: int
    number: int  # from 1 in each run; it does not change as others are answered
    task: str
    question: JsonValue
    expires_at: datetime
    answer: JsonValue
    answered_by: str | None
    printed_for: tuple[str, ...]  # who has had it on the command line


@dataclass(frozen=True)
class Confirmations:
    """Stores the questions that runs wait on, and people's answers."""

    db: Database
    clock: Clock

    def ask(self, run_id: int, task: str, question: object, expires_at: datetime) -> Confirmation:
        """Store a task's question, or return the stored one, with any answer, if it is the same.

        A changed question replaces the old one.
        """
        key, plain = {"run_id": run_id, "task": task}, without_secrets(to_json(question))
        with self.db.write() as connection:
            row = connection.execute(select(confirmations).filter_by(**key)).first()
            # Topics are worked out afresh at each try, and the answer picks from the first list.
            if row and (row.question == plain or isinstance(plain, list)):
                return as_value(Confirmation, row)
            highest = select(func.max(confirmations.c.number)).filter_by(run_id=run_id)
            number = (connection.scalar(highest) or 0) + 1
            connection.execute(delete(confirmations).filter_by(**key))
            new = insert(confirmations).values(
                **key, number=number, question=plain, expires_at=expires_at
            )
            return as_value(Confirmation, connection.execute(new.returning(confirmations)).one())

    def open(self, run_id: int | None = None) -> list[Confirmation]:
        """List one run's unanswered questions; by default, the first of every unfinished run."""
        firsts = select(func.min(confirmations.c.id)).where(self._is_open())
        which = (
            confirmations.c.id.in_(firsts.group_by(confirmations.c.run_id))
            if run_id is None
            else self._is_open() & (confirmations.c.run_id == run_id)
        )
        return self.db.all(Confirmation, select(confirmations).where(which).order_by("id"))

    def latest(self, run_id: int, limit: int) -> list[Confirmation]:
        """List a run's questions, answered or not, newest first."""
        query = select(confirmations).filter_by(run_id=run_id)
        return self.db.all(Confirmation, query.order_by(confirmations.c.id.desc()).limit(limit))

    def note_printed(self, printed: Sequence[Confirmation], person: str) -> None:
        """Record that these questions have been shown to a person on the command line."""
        if new := [each for each in printed if person not in each.printed_for]:
            with self.db.write() as connection:
                for each in new:
                    own = update(confirmations).filter_by(id=each.id)
                    connection.execute(own.values(printed_for=[*each.printed_for, person]))

    def answer(self, asked: Confirmation, answer: object, editor: str) -> None:
        """Record the answer to one question, and wake its run."""
        self.answer_all([asked], answer, editor)

    def answer_all(self, asked: Sequence[Confirmation], answer: object, editor: str) -> None:
        """Record one answer to several questions of one run, all or none, and wake the run."""
        run_id = asked[0].run_id
        statement = (
            update(confirmations)
            .where(confirmations.c.id.in_([each.id for each in asked]), self._is_open())
            .values(answer=to_json(answer), answered_by=editor)
        )
        with self.db.write() as connection:
            if connection.execute(statement).rowcount != len(asked):
                raise Refused(
                    f"Someone has just answered or cancelled run {run_id}.", kind="changed"
                )
            wake = update(runs).filter_by(id=run_id)
            connection.execute(wake.values(hurried_at=self.clock(), wake_at=None))

    def _is_open(self) -> ColumnElement[bool]:
        """Return the SQL condition for unanswered, unexpired questions of unfinished runs."""
        return (
            confirmations.c.answered_by.is_(None)
            & (confirmations.c.expires_at > self.clock())
            & confirmations.c.run_id.in_(select(runs.c.id).where(UNFINISHED))
        )
