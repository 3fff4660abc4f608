"""procrastinate's jobs, through which workers on PostgreSQL share runs and deliveries.

A job only says whose turn it is: the tables of runs and deliveries say what is to be done. So a
dead worker's jobs are dropped, and whatever is ready and has no job gets a new one.
"""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import cast

from procrastinate.jobs import Job, Status
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, func, inspect, update

from publisher.storage.database import Database
from publisher.storage.tables import deliveries
from publisher.storage.worker_leases import WorkerLease, manager_on, workers

_CRASHED_PRIORITY = -1  # the priority of a job that has crashed


@dataclass(frozen=True)
class Work:
    """A run or delivery that is ready to be advanced."""

    kind: str  # "run" or "delivery"
    id: int
    lane: str  # One job at a time is done in a lane.

    @property
    def name(self) -> str:
        return f"{self.kind} {self.id}"


@dataclass(frozen=True)
class Turn:
    """A job that this worker has taken, with the run or delivery that it stands for."""

    job: int
    kind: str
    id: int


class Jobs:
    """The shared job queue, as one worker uses it.

    A `guest` is a command, which works only while no one else does.
    """

    def __init__(self, db: Database, *, guest: bool) -> None:
        self._db, self._guest = db, guest
        self.seat: WorkerLease | None = None
        self.is_leader = False
        with db.write() as connection:
            if not inspect(connection).has_table("procrastinate_jobs"):
                connection.exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))

    def take(
        self, ready: Sequence[Work], running: Collection[int], room: Mapping[str, int]
    ) -> list[Turn]:
        """End our jobs that are not `running`, queue what is `ready`, and take what fits `room`."""
        with self._db.connect() as connection:
            if not self._needs_write(connection, ready, running, room):
                return []
        with self._db.write() as connection:
            alive = self._remove_dead_workers(connection)
            if self.seat is None:
                return []
            queued = self._drop_ended_jobs(connection, running)
            if self._guest and alive != [self.seat.id]:
                return []
            if self._guest:  # Nobody is there to do the rest, which would block its lanes.
                _delete_jobs(connection, [job for job in queued if _is_unwanted(job, ready)])
                queued = manager_on(connection).list_jobs()
            _enqueue(connection, _work_to_queue(ready, queued))
            return _fetch_jobs(connection, self.seat.id, room)

    def rest(self, job_id: int, pause: timedelta) -> None:
        """Requeue a crashed job of ours to run after a pause, behind the others of its lane."""
        with self._db.write() as connection:
            manager = manager_on(connection)
            for job in manager.list_jobs(id=job_id, status="doing"):
                asyncio.run(
                    manager.retry_job(job, datetime.now(UTC) + pause, priority=_CRASHED_PRIORITY)
                )
            _release_orphaned_claims(connection)

    def leave(self) -> None:
        """Give up this worker's lease. The other workers drop its jobs when they next look."""
        seat, self.seat, self.is_leader = self.seat, None, False
        if seat:
            seat.leave()

    def _needs_write(
        self,
        connection: Connection,
        ready: Sequence[Work],
        running: Collection[int],
        room: Mapping[str, int],
    ) -> bool:
        """Return whether there is anything to register, clear, queue or take, without writing.

        Most looks find nothing to do, and should not keep writers waiting.
        """
        known = workers(connection)
        if self.seat is None or not known.get(self.seat.id):
            self.leave()
            return not (self._guest and any(known.values()))
        self.is_leader = self.seat.id == min(known)
        jobs = manager_on(connection).list_jobs()
        taken = {job.lock for job in jobs if job.status == "doing"}
        return (
            not all(known.values())
            or bool(_work_to_queue(ready, jobs))
            or any(self._has_ended(job, running) for job in jobs)
            or any(room[job.queue] and job.lock not in taken for job in jobs)
        )

    def _remove_dead_workers(self, connection: Connection) -> list[int]:
        """Remove dead workers, register this one if it may work, and return the live ones' ids."""
        known = workers(connection)
        for dead in (worker for worker in known if not known[worker]):
            asyncio.run(manager_on(connection).unregister_worker(dead))
        alive = [worker for worker in known if known[worker]]
        if self.seat and self.seat.id not in alive:
            self.leave()
        if self.seat is None and not (self._guest and alive):
            self.seat = WorkerLease(self._db, connection)
            alive.append(self.seat.id)
            _release_orphaned_claims(
                connection
            )  # Those of a database that was copied here have no job.
        self.is_leader = self.seat is not None and self.seat.id == alive[0]
        return alive

    def _drop_ended_jobs(self, connection: Connection, running: Collection[int]) -> list[Job]:
        """Delete the jobs that nobody is working on any more, and return the rest."""
        jobs = manager_on(connection).list_jobs()
        ended = [job for job in jobs if self._has_ended(job, running)]
        if ended:
            _delete_jobs(connection, ended)
            _release_orphaned_claims(connection)
        return [job for job in jobs if job not in ended]

    def _has_ended(self, job: Job, running: Collection[int]) -> bool:
        """Return whether a job is marked as running though we finished it or its worker is gone."""
        done = self.seat is not None and job.worker_id == self.seat.id and job.id not in running
        return job.status == "doing" and (done or job.worker_id is None)


def _is_unwanted(job: Job, ready: Sequence[Work]) -> bool:
    """Return whether a job is queued for work that is not among `ready`."""
    return job.status == "todo" and job.queueing_lock not in {work.name for work in ready}


def _work_to_queue(ready: Sequence[Work], jobs: Sequence[Job]) -> list[Work]:
    """Return the first ready work of each lane that has no job.

    Only the first, so that a run that is taken over keeps its place.
    """
    queued = {job.queueing_lock for job in jobs}
    lanes = {job.lock for job in jobs if job.priority != _CRASHED_PRIORITY}
    firsts = {work.lane: work for work in reversed(ready) if work.name not in queued}
    return [work for work in ready if firsts.get(work.lane) is work and work.lane not in lanes]


def _enqueue(connection: Connection, missing: Sequence[Work]) -> None:
    """Create a procrastinate job for each piece of work."""
    jobs = [
        Job(
            queue=work.kind,
            task_name=work.kind,
            task_kwargs={"id": work.id},
            lock=work.lane,
            queueing_lock=work.name,
        )
        for work in missing
    ]
    if jobs:
        manager_on(connection).batch_defer_jobs(jobs)


def _fetch_jobs(connection: Connection, worker: int, room: Mapping[str, int]) -> list[Turn]:
    """Take queued jobs for a worker, as many of each kind as it has room for."""
    turns = []
    for kind, most in room.items():
        for _ in range(most):
            job = asyncio.run(manager_on(connection).fetch_job([kind], worker))
            if job is None:
                break
            turns.append(Turn(cast(int, job.id), kind, cast(int, job.task_kwargs["id"])))
    return turns


def _delete_jobs(connection: Connection, jobs: Sequence[Job]) -> None:
    for job in jobs:
        asyncio.run(manager_on(connection).finish_job(job, Status.SUCCEEDED, delete_job=True))


def _release_orphaned_claims(connection: Connection) -> None:
    """Clear the claims on deliveries whose jobs are no longer running.

    A claim begins with the id of the job that made it.
    """
    doing = [str(job.id) for job in manager_on(connection).list_jobs(status="doing")]
    orphaned = deliveries.c.claim.is_not(None) & func.split_part(deliveries.c.claim, ":", 1).not_in(
        doing
    )
    connection.execute(update(deliveries).where(orphaned).values(claim=None))
