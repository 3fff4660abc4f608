"""Stores what a run records as it goes, its journal and its questions, and prunes them when old."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from publisher.domain.errors import Refused
from publisher.domain.journal import Entry, Interrupted, JsonValue, mask_secrets, to_json
from publisher.domain.runs import Run
from publisher.domain.states import RunStatus
from publisher.domain.time import Clock
from publisher.i18n import msg
from publisher.storage import rights
from publisher.storage.database import Database, from_row, upsert
from publisher.storage.pictures import Pictures
from publisher.storage.runs import UNFINISHED, run_lease
from publisher.storage.tables import (
    confirmations,
    editors,
    exchange_journal,
    exchanges,
    journal,
    key_values,
    logins,
    messages,
    runs,
)

# Built once, since a run reads its journal before everything that it does.
_ENTRY = select(journal).filter_by(run_id=bindparam("run_id"), key=bindparam("key"))
_PAID_KINDS = ("turn", "cover", "effect result")
_PRUNE_BATCH_SIZE = 20  # Other writers get their turn in between.
# A message is sent again once it is forgotten, if its news still holds.
_MESSAGE_RETENTION = timedelta(days=30)
_REMOVED_LOGIN_RETENTION = timedelta(days=30)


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
class RunEntries:
    """The `EntryStore` that keeps the journal of one claimed run."""

    db: Database
    run: Run

    def read(self, key: str) -> Entry | None:
        """Return the journal entry with this key, or None."""
        rows = self.db.rows(_ENTRY, {"run_id": self.run.id, "key": key})
        return from_row(Entry, rows[0]) if rows else None

    def write(self, entry: Entry) -> None:
        """Store a journal entry with secrets masked. Raise `Interrupted` if the lease is lost."""
        row = vars(entry) | {"run_id": self.run.id, "data": mask_secrets(entry.data)}
        with self.db.under(None).write() as connection:  # A late entry may be kept.
            held = connection.scalar(select(run_lease(self.run).is_held))
            if held or self._should_keep_late_entry(connection, entry):
                upsert(connection, journal, [row], on=("run_id", "key"))
        if not held:
            raise Interrupted

    def _should_keep_late_entry(self, connection: Connection, entry: Entry) -> bool:
        """Return whether to store a paid result that arrives after a cancel, for the retry to use.

        Not once another executor is at work, nor if a retry has set its conversation aside.
        """
        status = connection.scalar(select(runs.c.status).where(runs.c.id == self.run.id))
        if entry.kind not in _PAID_KINDS or status not in (RunStatus.CANCELLED, RunStatus.QUEUED):
            return False
        branch = journal.c.key.startswith(f"{entry.key.rpartition('/')[0]}/", autoescape=True)
        beside = select(journal.c.key).where(journal.c.run_id == self.run.id, branch)
        keys = connection.scalars(beside).all()
        return bool(keys) and entry.key not in keys


def _is_same_question(stored: JsonValue, asked: JsonValue) -> bool:
    """Tell whether a stored question still stands. One from before an upgrade has fewer fields."""
    if isinstance(stored, dict) and isinstance(asked, dict):
        return stored.items() <= asked.items()
    # Topics are worked out afresh at each try, and the answer picks from the first list.
    return isinstance(asked, list)


@dataclass(frozen=True)
class Confirmations:
    """Stores the questions that runs wait on, and people's answers."""

    db: Database
    clock: Clock

    def ask(self, run_id: int, task: str, question: object, expires_at: datetime) -> Confirmation:
        """Store a task's question, or return the stored one, with any answer, if it is the same.

        A changed question replaces the old one.
        """
        key, plain = {"run_id": run_id, "task": task}, mask_secrets(to_json(question))
        with self.db.write() as connection:
            row = connection.execute(select(confirmations).filter_by(**key)).first()
            if row and _is_same_question(row.question, plain):
                return from_row(Confirmation, row)
            highest = select(func.max(confirmations.c.number)).filter_by(run_id=run_id)
            number = (connection.scalar(highest) or 0) + 1
            connection.execute(delete(confirmations).filter_by(**key))
            new = insert(confirmations).values(
                **key, number=number, question=plain, expires_at=expires_at
            )
            return from_row(Confirmation, connection.execute(new.returning(confirmations)).one())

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

    def mark_printed(self, printed: Sequence[Confirmation], person: str) -> None:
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
                    msg("Someone has just answered or cancelled run {number}.", number=run_id),
                    kind="changed",
                )
            if not all(isinstance(each.question, list) for each in asked):
                rights.require_editor(self.db)  # A yes may let something out. Topics cannot.
            rights.admit_to_run(self.db, connection, run_id)
            wake = update(runs).filter_by(id=run_id)
            connection.execute(wake.values(skip_backoff_before=self.clock(), wake_at=None))

    def _is_open(self) -> ColumnElement[bool]:
        """Return the SQL condition for unanswered, unexpired questions of unfinished runs."""
        return (
            confirmations.c.answered_by.is_(None)
            & (confirmations.c.expires_at > self.clock())
            & confirmations.c.run_id.in_(select(runs.c.id).where(UNFINISHED))
        )


@dataclass(frozen=True)
class Retention:
    """Deletes what only old, ended runs needed. Articles, their sources and their costs stay."""

    db: Database
    clock: Clock

    def prune(self, kept: timedelta) -> int:
        """Delete old runs' journals, old messages and expired values, and count the runs pruned.

        `kept` is how long a run's journal is kept after the run has ended.
        """
        now, count = self.clock(), 0
        while pruned := self._prune_batch(now - kept):
            count += pruned
        Pictures(self.db, self.clock).prune()
        long_sent = messages.c.tried_at < now - max(kept, _MESSAGE_RETENTION)
        with self.db.write() as connection:
            connection.execute(delete(messages).where(long_sent))
            asked_long_ago = select(exchanges.c.id).where(exchanges.c.finished_at < now - kept)
            turns = exchange_journal.c.exchange_id.in_(asked_long_ago)
            connection.execute(delete(exchange_journal).where(turns))
            long_gone = editors.c.removed_at < now - _REMOVED_LOGIN_RETENTION
            connection.execute(delete(editors).where(long_gone))
            for table in (key_values, logins):
                connection.execute(delete(table).where(table.c.expires_at <= now))
        return count

    def _prune_batch(self, before: datetime) -> int:
        """Delete the journals, questions and snapshots of some old runs, and count the runs."""
        old = select(runs.c.id).where(runs.c.finished_at < before, ~UNFINISHED, ~runs.c.pruned)
        with self.db.write() as connection:
            ids = connection.scalars(old.limit(_PRUNE_BATCH_SIZE)).all()
            for table in (journal, confirmations):
                connection.execute(delete(table).where(table.c.run_id.in_(ids)))
            # The new epoch refuses a retry that was planned from the journal a moment ago.
            emptied = {"pruned": True, "snapshot": None, "epoch": runs.c.epoch + 1}
            connection.execute(update(runs).where(runs.c.id.in_(ids)).values(emptied))
        return len(ids)
