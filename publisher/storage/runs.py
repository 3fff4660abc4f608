"""Runs, their journals, and the schedule's slots."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    delete,
    insert,
    or_,
    select,
    update,
)

from publisher.domain.errors import Fault, NotFound, Refused
from publisher.domain.journal import Entry, JsonValue, mask_secrets, to_json
from publisher.domain.runs import INTERRUPTED, Run
from publisher.domain.states import ArticleStatus, DeliveryStatus, RunStatus
from publisher.domain.time import Clock
from publisher.i18n import advice, msg, translate
from publisher.storage import rights
from publisher.storage.articles import fail_article
from publisher.storage.database import Database, from_row, log_change, upsert
from publisher.storage.deliveries import wake_deliveries
from publisher.storage.leases import Lease, take_lease
from publisher.storage.pauses import lasts_beyond
from publisher.storage.run_presence import is_at_work
from publisher.storage.tables import (
    articles,
    confirmations,
    deliveries,
    journal,
    pauses,
    runs,
    schedules,
)

RUN_COLUMNS = [column for column in runs.c if column.name != "snapshot"]
UNFINISHED = runs.c.status.in_([status for status in RunStatus if not status.ended])
# A clock set back by more than this was wrong before, and is not waited for.
_MAX_CLOCK_SETBACK = timedelta(days=2)


def run_lease(run: Run) -> Lease:
    """Return the lease that `Runs.claim` took on a run."""
    return Lease(runs, {"id": run.id}, run.epoch)


@dataclass(frozen=True)
class Runs:
    """Queues, claims, ends and lists runs."""

    db: Database
    clock: Clock

    def add(
        self,
        workflow: str,
        snapshot: JsonValue,
        *,
        dry_run: bool = False,
        follow_up: str | None = None,
        article_id: int | None = None,
    ) -> Run:
        """Queue a new run with a snapshot of its settings, and return it."""
        more = {"dry_run": dry_run, "follow_up": follow_up, "article_id": article_id}
        with self.db.write() as connection:
            return self.insert(connection, workflow, snapshot, **more)

    def add_unless_under_way(
        self, workflow: str, snapshot: JsonValue, is_same: Callable[[JsonValue], bool]
    ) -> tuple[Run, bool]:
        """Return the unfinished run whose snapshot `is_same`, else queue one; and if it is new."""
        with self.db.write() as connection:
            if run := self.find_under_way(workflow, is_same):
                return run, False
            return self.insert(connection, workflow, snapshot, dry_run=False), True

    def find_under_way(self, workflow: str, is_same: Callable[[JsonValue], bool]) -> Run | None:
        """Return the workflow's oldest unfinished run whose snapshot `is_same`, or None."""
        rows = self.db.rows(select(runs).where(UNFINISHED).order_by(runs.c.id))
        own = (r for r in rows if r.workflow == workflow and not (r.follow_up or r.dry_run))
        return next((from_row(Run, row) for row in own if is_same(row.snapshot)), None)

    def skip_slot(self, workflow: str, slot: datetime) -> bool:
        """Let a scheduled time pass with no run. False if another process has dealt with it."""
        with self.db.write() as connection:
            return _take_slot(connection, workflow, slot)

    def add_for_slot(self, workflow: str, snapshot: JsonValue, slot: datetime) -> Run | None:
        """Queue the run for a scheduled time. None if it is paused, or has been dealt with."""
        paused = select(pauses.c.workflow).filter_by(workflow=workflow).where(lasts_beyond(slot))
        with self.db.write() as connection:
            if connection.scalar(paused) or not _take_slot(connection, workflow, slot):
                return None
            same = select(runs.c.id).where(runs.c.workflow == workflow, runs.c.slot == slot)
            if connection.execute(same).first():  # The clock has been here before.
                return None
            return self.insert(connection, workflow, snapshot, dry_run=False, slot=slot)

    def scheduled_since(self, workflow: str, timetable: str) -> datetime:
        """Return the time up to which a workflow's scheduled runs have been dealt with.

        A new or changed timetable is stored and starts from now, so it owes nothing for the past.
        """
        query = select(schedules).where(schedules.c.workflow == workflow)
        known = next(iter(self.db.rows(query)), None)
        if known and known.since > self.clock() + _MAX_CLOCK_SETBACK:
            known = None
        if known and known.timetable == timetable:
            return known.since  # type: ignore[no-any-return]
        since = max(self.clock(), known.since) if known else self.clock()
        with self.db.write() as connection:
            row = {"workflow": workflow, "timetable": timetable, "since": since}
            upsert(connection, schedules, [row])
        return since

    def get(self, run_id: int) -> Run:
        """Return a run, or raise `NotFound`."""
        if run := self.db.first(Run, select(*RUN_COLUMNS).where(runs.c.id == run_id)):
            return run
        raise NotFound(
            msg("There is no run {number}.", number=run_id)
            + " "
            + advice(msg("`publisher runs list` shows them."))
        )

    def snapshot(self, run_id: int) -> JsonValue:
        """Return the settings, prompts and memory that were stored when a run was queued."""
        found: JsonValue = self.db.values(select(runs.c.snapshot).where(runs.c.id == run_id))[0]
        return found

    def latest(
        self,
        workflow: str | None,
        limit: int,
        *,
        status: RunStatus | None = None,
        words: str = "",
        before: int | None = None,
    ) -> list[Run]:
        """List the runs that pass the filters, newest first.

        `words` finds a run by its number, an article's title, or its error in English or Chinese.
        """
        only = [runs.c.workflow == workflow] if workflow else []
        only += [runs.c.status == status] if status else []
        only += [runs.c.id < before] if before else []
        if sought := words.split():
            failed = runs.c.id.in_(self._find_by_error(sought, only, limit))
            only.append(failed | _matches_number_or_title(sought))
        query = select(*RUN_COLUMNS).where(*only).order_by(runs.c.id.desc()).limit(limit)
        return self.db.all(Run, query)

    def titles(self, run_ids: Sequence[int]) -> dict[int, list[str]]:
        """Return the titles of the articles that each run started or worked on, by run id."""
        own = select(articles.c.run_id, articles.c.title).where(articles.c.run_id.in_(run_ids))
        follow_ups = select(runs.c.id, articles.c.title).where(runs.c.id.in_(run_ids))
        follow_ups = follow_ups.join(articles, articles.c.id == runs.c.article_id)
        follow_ups = follow_ups.where(articles.c.run_id.is_distinct_from(runs.c.id))
        found: dict[int, list[str]] = {}
        for run_id, title in (
            *self.db.rows(own.order_by(articles.c.id)),
            *self.db.rows(follow_ups),
        ):
            found.setdefault(run_id, []).append(title)
        return found

    def last(self, workflow: str, *, follow_up: str | None = None) -> Run | None:
        """Return the workflow's latest follow-up run of that kind; with no kind, its own latest."""
        query = select(*RUN_COLUMNS).filter_by(workflow=workflow, follow_up=follow_up)
        return self.db.first(Run, query.order_by(runs.c.id.desc()).limit(1))

    def unfinished(self) -> list[Run]:
        """List the runs that are queued, running or waiting, oldest first."""
        return self.db.all(Run, select(*RUN_COLUMNS).where(UNFINISHED).order_by(runs.c.id))

    def ready(self) -> list[Run]:
        """List the unfinished runs that are not waiting for a later time, oldest first.

        `running` ones are among them, since their executor may have died.
        """
        query = select(*RUN_COLUMNS).where(self._is_ready()).order_by(runs.c.id)
        return self.db.all(Run, query)

    def claim(self, run_id: int) -> Run | None:
        """Mark a ready run as running and return it, or return None if it is not ready.

        This takes the run's lease (see `run_lease`), which shuts out whoever held it before.
        """
        running = {"status": RunStatus.RUNNING, "wake_at": None, "fault": None}
        with self.db.write() as connection:
            if lease := take_lease(connection, runs, {"id": run_id}, self._is_ready(), **running):
                return from_row(
                    Run, connection.execute(select(*RUN_COLUMNS).where(lease.row)).one()
                )
        return None

    def is_interrupted(self, run: Run) -> bool:
        """Tell whether a run is stored as running, though no process is at work on it."""
        if run.status is not RunStatus.RUNNING or is_at_work(self.db, run.id):
            return False
        now = self.get(run.id)  # It may have ended, or been taken up, since it was read.
        return (now.status, now.epoch) == (run.status, run.epoch)

    def find_shown_status(self, run: Run) -> str:
        """Return a run's status as people are told it."""
        return INTERRUPTED if self.is_interrupted(run) else run.status

    def record_status(
        self, run: Run, status: RunStatus, fault: Fault | None, wake_at: datetime | None
    ) -> None:
        """Store the status in which an executor leaves a run, unless it has lost the lease."""
        ours = update(runs).where(run_lease(run).row)
        finished_at = self.clock() if status.ended else None
        with self.db.write() as connection:
            connection.execute(
                ours.values(
                    status=status, fault=to_json(fault), wake_at=wake_at, finished_at=finished_at
                )
            )
            # Someone skipped its back-off while it ran, too late for the wait that it now begins.
            skipped = ours.where(
                runs.c.skip_backoff_before.is_distinct_from(run.skip_backoff_before)
            )
            connection.execute(skipped.values(skip_backoff_before=self.clock(), wake_at=None))

    def skip_backoff(self, run_id: int | None = None) -> None:
        """End a run's back-off waits now; by default, every unfinished run's."""
        which = UNFINISHED if run_id is None else UNFINISHED & (runs.c.id == run_id)
        waking = update(runs).where(which).values(skip_backoff_before=self.clock(), wake_at=None)
        with self.db.write() as connection:
            for each in connection.scalars(waking.returning(runs.c.id)).all():
                rights.admit_to_run(self.db, connection, each)

    def entries(self, run_id: int, kinds: tuple[str, ...] = ()) -> list[Entry]:
        """Return a run's journal entries, oldest first; only those of `kinds`, if given."""
        query = select(journal).where(journal.c.run_id == run_id).order_by(journal.c.id)
        return self.db.all(Entry, query.where(journal.c.kind.in_(kinds)) if kinds else query)

    def list_entry_keys(self, run_id: int, kinds: tuple[str, ...]) -> list[tuple[str, str]]:
        """Return the key and kind of a run's journal entries of these kinds, without their data."""
        query = select(journal.c.key, journal.c.kind).filter_by(run_id=run_id)
        rows = self.db.rows(query.where(journal.c.kind.in_(kinds)).order_by(journal.c.id))
        return [(key, kind) for key, kind in rows]

    def list_skipped_tasks(self, run_id: int) -> list[str]:
        """Return the keys of a run's skipped tasks, without loading any task's output."""
        query = select(journal.c.key).filter_by(run_id=run_id, kind="done")
        return self.db.values(query.where(journal.c.data["skipped"].as_boolean()))

    def list_follow_ups(self, article_id: int) -> list[Run]:
        """List the follow-up runs on an article, such as revisions and checks, oldest first."""
        query = select(*RUN_COLUMNS).filter_by(article_id=article_id).order_by(runs.c.id)
        return self.db.all(Run, query)

    def runs_since(self, workflow: str, moment: datetime, limit: int) -> list[Run]:
        """List those of the latest `limit` runs that go on or ended since then, oldest first."""
        query = (
            select(*RUN_COLUMNS)
            .where(_is_ordinary_run(workflow))
            .order_by(runs.c.id.desc())
            .limit(limit)
        )
        latest = reversed(self.db.all(Run, query))
        return [run for run in latest if (run.finished_at or moment) >= moment]

    def last_good_run(self, workflow: str) -> int:
        """Return the id of the workflow's latest successful run, or 0."""
        done = runs.c.status == RunStatus.DONE
        return self._highest_run_id(select(runs.c.id).where(_is_ordinary_run(workflow), done))

    def has_run_before(self, workflow: str, moment: datetime) -> bool:
        """Tell whether the workflow had a run before then, dry and follow-up runs aside."""
        query = select(runs.c.id).where(_is_ordinary_run(workflow), runs.c.created_at < moment)
        return bool(self._highest_run_id(query))

    def _find_by_error(
        self, words: Sequence[str], only: Sequence[ColumnElement[bool]], limit: int
    ) -> list[int]:
        """Return the ids of the newest runs whose error has all of these words.

        SQL cannot do it, since an error is stored as a message's id and values.
        """
        languages = ["en"] if all(word.isascii() for word in words) else ["en", "zh"]
        query = select(runs.c.id, runs.c.fault).where(runs.c.fault.is_not(None), *only)
        found: list[int] = []
        for run_id, fault in self.db.rows(query.order_by(runs.c.id.desc())):
            error = " ".join(translate(fault["message"], each) for each in languages).casefold()
            if all(word.casefold() in error for word in words):
                found.append(run_id)
            if len(found) == limit:
                break
        return found

    def _highest_run_id(self, ids: Select[tuple[int]]) -> int:
        """Return the highest run id that a query selects, or 0."""
        return next(iter(self.db.values(ids.order_by(runs.c.id.desc()).limit(1))), 0)

    def _is_ready(self) -> ColumnElement[bool]:
        """Return the SQL condition for unfinished runs that are not waiting for a later time."""
        return UNFINISHED & or_(runs.c.wake_at.is_(None), runs.c.wake_at <= self.clock())

    def insert(
        self, connection: Connection, workflow: str, snapshot: JsonValue, **more: object
    ) -> Run:
        """Insert and log a queued run, with the secrets in its snapshot masked."""
        statement = insert(runs).values(
            workflow=workflow,
            status=RunStatus.QUEUED,
            snapshot=mask_secrets(snapshot),
            created_at=self.clock(),
            **more,
        )
        run = from_row(Run, connection.execute(statement.returning(*RUN_COLUMNS)).one())
        rights.admit_to_run(self.db, connection, run.id)
        facts = {"follow_up": run.follow_up, "article": run.article_id}
        slot = run.slot and run.slot.isoformat()
        log_change(connection, "run.queued", run=run.id, workflow=workflow, slot=slot, **facts)
        return run

    def cancel(self, run_id: int, fault: Fault, task_state: JsonValue) -> bool:
        """Cancel a run, and fail its open tasks and unwritten articles. False if it has ended.

        `task_state` is stored as the journal data of each failed task.
        """
        rights.require_editor(self.db)
        now = self.clock()
        ending = update(runs).where(runs.c.id == run_id, UNFINISHED)
        ending = ending.values(status=RunStatus.CANCELLED, fault=to_json(fault), finished_at=now)
        tasks = update(journal).filter_by(run_id=run_id)
        tasks = tasks.where(journal.c.kind.in_(("started", "waiting")))
        unwritten = select(articles.c.id).filter_by(run_id=run_id, status=ArticleStatus.WRITING)
        # The run was about to start these itself.
        unstarted = (
            deliveries.c.article_id.in_(select(articles.c.id).filter_by(run_id=run_id))
            & (deliveries.c.status == DeliveryStatus.PENDING)
            & deliveries.c.due_at.is_(None)
        )
        with self.db.write() as connection:
            if not connection.execute(ending.values(epoch=runs.c.epoch + 1, wake_at=None)).rowcount:
                return False
            log_change(connection, "run.cancelled", run=run_id, error=fault.message)
            connection.execute(tasks.values(kind="failed", data=task_state, finished_at=now))
            for article_id in connection.scalars(unwritten).all():
                fail_article(connection, article_id, fault.message)
            wake_deliveries(connection, unstarted, now)
        return True

    def reopen(
        self, run: Run, tasks: Sequence[str], moves: Mapping[str, str], added: Sequence[Entry]
    ) -> None:
        """Queue an ended run again: forget those tasks' outcomes, and give entries new keys."""
        queuing = update(runs).filter_by(id=run.id, epoch=run.epoch, status=run.status)
        queuing = queuing.values(status=RunStatus.QUEUED, fault=None, finished_at=None)
        ours = journal.c.run_id == run.id
        unanswered = delete(confirmations).filter_by(run_id=run.id, answered_by=None)
        failed = (
            deliveries.c.article_id.in_(select(articles.c.id).filter_by(run_id=run.id))
            & deliveries.c.fault.is_not(None)
            & (deliveries.c.status != DeliveryStatus.HELD)
        )
        with self.db.write() as connection:
            if not connection.execute(queuing.values(epoch=run.epoch + 1)).rowcount:
                raise Refused(
                    msg("Someone has just retried run {number}.", number=run.id), kind="changed"
                )
            rights.admit_to_run(self.db, connection, run.id)
            log_change(connection, "run.queued", run=run.id, workflow=run.workflow, retry=True)
            connection.execute(delete(journal).where(ours, journal.c.key.in_(tasks)))
            for old, new in moves.items():
                connection.execute(update(journal).where(ours).filter_by(key=old).values(key=new))
            for entry in added:
                connection.execute(insert(journal).values(**vars(entry), run_id=run.id))
            connection.execute(unanswered)
            wake_deliveries(connection, failed, self.clock())


def _take_slot(connection: Connection, workflow: str, slot: datetime) -> bool:
    """Mark a scheduled time as dealt with. False if that or a later time was already."""
    due = (schedules.c.workflow == workflow) & (schedules.c.since < slot)
    return bool(connection.execute(update(schedules).where(due).values(since=slot)).rowcount)


def _matches_number_or_title(words: Sequence[str]) -> ColumnElement[bool]:
    """Return the SQL condition for runs found by number, or by words of an article's title."""
    titled = [articles.c.title.icontains(word, autoescape=True) for word in words]
    found = select(articles.c.id, articles.c.run_id).where(*titled).cte()
    number = re.fullmatch(r"#?(\d{1,9})", " ".join(words))
    return or_(
        runs.c.id.in_([int(number[1])] if number else []),
        runs.c.id.in_(select(found.c.run_id)),
        runs.c.article_id.in_(select(found.c.id)),
    )


def _is_ordinary_run(workflow: str) -> ColumnElement[bool]:
    """Return the SQL condition for a workflow's runs that are neither dry nor follow-up runs."""
    return (runs.c.workflow == workflow) & runs.c.follow_up.is_(None) & ~runs.c.dry_run
