"""Runs procrastinate's workers on PostgreSQL, and keeps its queue in step with our tables.

A job only says whose turn it is: the tables of runs and deliveries say what is to be done. So
whatever is ready and has no job gets one.

procrastinate knows a worker only by its heartbeat, which leaves two promises to us: that a killed
worker is replaced at once, and that one worker leads. Both rest on an advisory lock for each
worker, which the server frees when the connection that holds it closes.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar, cast

import psycopg
import structlog
from procrastinate import App, BaseRetryStrategy, JobContext, PsycopgConnector, RetryDecision
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Job, Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from sqlalchemy import Connection, func, inspect, text

from publisher.domain.retries import CRASHED_JOB_RETRIES
from publisher.domain.runs import Work
from publisher.i18n import msg
from publisher.storage.database import Database, to_storage_error
from publisher.storage.leases import LeaseHolder
from publisher.storage.postgres import CONNECT_OPTIONS, FROZEN_SECONDS, WRITE_LOCK

T = TypeVar("T")
# Given the kind of work, the id of its run or delivery, and the job that holds its leases.
JobHandler = Callable[[str, int, LeaseHolder], Awaitable[None]]

_HEARTBEAT_SECONDS = 3
_CRASHED_PRIORITY = -1  # A job that has crashed goes behind the others of its lane.
_FAILURES = (ConnectorException, psycopg.Error)
_WORKER_LOCKS = int.from_bytes(b"work")
_CONNECTED_WORKERS = text(
    "SELECT objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock' "
    f"AND (classid, objsubid) = ({_WORKER_LOCKS}, 2) AND granted "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database()) ORDER BY 1"
)
_JOBS_WORKER = text(
    "SELECT worker_id FROM procrastinate_jobs WHERE status = 'doing' AND queueing_lock = :name"
)
# Only heartbeats use the connection with the locks, so the server closes a frozen worker's.
_CLOSE_WHEN_SILENT = (
    f"SELECT set_config(name, '{FROZEN_SECONDS}s', false) FROM pg_settings "
    "WHERE name = 'idle_session_timeout'"
)
# The server's own timeout misses a writer that froze in the middle of a batch or of a long reply.
_DISCONNECT_FROZEN_WRITER = (
    "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) "
    f"WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (0, {WRITE_LOCK}, 1) "
    "AND granted AND datname = current_database() AND usename = current_user "
    "AND wait_event_type = 'Client' "
    f"AND query_start < clock_timestamp() - interval '{FROZEN_SECONDS} seconds'"
)

log = structlog.get_logger()


def create_job_tables(connection: Connection) -> None:
    """Create procrastinate's tables, unless the database has them."""
    if not inspect(connection).has_table("procrastinate_jobs"):
        connection.exec_driver_sql(SchemaManager.get_schema().replace("%", "%%"))


def list_connected_workers(db: Database) -> list[int]:
    """Return the ids of the workers that are connected, the longest running first."""
    return db.values(_CONNECTED_WORKERS)


def is_job_running(db: Database, name: str) -> bool:
    """Tell whether a connected worker is doing the job for the work of this name."""
    connected = list_connected_workers(db)  # With none, the table may not exist yet.
    return bool(connected and set(connected) & set(db.values(_JOBS_WORKER.bindparams(name=name))))


class _RetryCrashedJob(BaseRetryStrategy):
    """Tells procrastinate when to run a job again that has raised an error."""

    def get_retry_decision(self, *, exception: BaseException, job: Job) -> RetryDecision:
        """Retry it after a pause, and let the other jobs of its lane go first."""
        seconds = int(CRASHED_JOB_RETRIES.delay(job.attempts).total_seconds())
        return RetryDecision(retry_in={"seconds": seconds}, priority=_CRASHED_PRIORITY)


class WorkerSession(JobManager):
    """This process's procrastinate workers, one for each kind of work, while it stays connected.

    Any failure to reach the queue loses the session, since a job could otherwise stay marked as
    running for good. Its jobs are then taken over, and the process opens a new session.
    """

    def __init__(self, db: Database) -> None:
        given = db.engine.dialect.create_connect_args(db.engine.url)[1]
        self._db = db
        self._address = CONNECT_OPTIONS | {k: v for k, v in given.items() if k != "context"}
        self._workers: list[asyncio.Task[None]] = []
        self.worker_ids: list[int] = []
        self.is_lost = False
        pool = {"min_size": 1, "max_size": 1, "timeout": CONNECT_OPTIONS["connect_timeout"]}
        super().__init__(PsycopgConnector(kwargs=self._address, configure=_autocommit, **pool))

    async def open(self, concurrency: Mapping[str, int], handle: JobHandler) -> None:
        """Connect, and start a worker for each kind of work, doing that many jobs at a time."""
        app = App(connector=self.connector)
        app.job_manager = self

        async def run_job(context: JobContext, id: int) -> None:
            await handle(context.job.queue, id, _lease_holder(context.job))

        try:
            self._lock_connection = await psycopg.AsyncConnection.connect(
                **self._address, autocommit=True
            )
        except psycopg.Error as error:
            raise to_storage_error(self._db.name, error) from error
        await self._or_lose_session(self._lock_connection.execute(_CLOSE_WHEN_SILENT))
        await self._or_lose_session(app.open_async())
        for kind, at_once in concurrency.items():
            app.task(name=kind, queue=kind, pass_context=True, retry=_RetryCrashedJob())(run_job)
            worker = app.run_worker_async(
                queues=[kind],
                concurrency=at_once,
                delete_jobs="always",
                fetch_job_polling_interval=1,
                update_heartbeat_interval=_HEARTBEAT_SECONDS,
                stalled_worker_timeout=FROZEN_SECONDS,
                install_signal_handlers=False,
            )
            self._workers.append(asyncio.create_task(worker))
        while len(self.worker_ids) < len(concurrency) and not self.is_lost:
            stopped, _ = await asyncio.wait(self._workers, timeout=0.01)
            self.is_lost |= bool(stopped)
        if self.is_lost:
            await self.close()
            raise to_storage_error(
                self._db.name, ConnectionError(msg("its job queue does not answer"))
            )

    async def close(self) -> None:
        """Stop taking jobs, wait for those that are running, and disconnect."""
        for worker in self._workers:
            worker.cancel()  # This is how procrastinate is asked for a graceful stop.
        if self.is_lost:
            await self._or_lose_session(
                self._lock_connection.execute("SELECT pg_advisory_unlock_all()")
            )
        # procrastinate stops its heartbeat first, and a slow call in flight would be bought again.
        while (await asyncio.wait(self._workers, timeout=_HEARTBEAT_SECONDS))[1]:
            for worker_id in self.worker_ids:
                await self.update_heartbeat(worker_id)
        await asyncio.gather(*self._workers, return_exceptions=True)
        await self._lock_connection.close()
        await self._or_lose_session(self.connector.close_async())

    async def refresh_queue(self, ready: Sequence[Work]) -> set[str] | None:
        """Clear away the jobs of dead workers, and queue a job for the `ready` work that has none.

        Returns the lease holders' names of the jobs that still run, or None if the session is lost.
        """
        return await self._or_lose_session(self._refresh_queue(ready))

    async def _refresh_queue(self, ready: Sequence[Work]) -> set[str]:
        jobs = list(await self.list_jobs_async())
        running = [job for job in jobs if job.status == Status.DOING.value]
        if running and (stalled := await self._delete_stalled_jobs(running)):
            jobs, running = ([j for j in each if j.id not in stalled] for each in (jobs, running))
        if missing := _jobs_to_queue(ready, jobs):
            with suppress(AlreadyEnqueued):  # Another worker has just queued them.
                await self.batch_defer_jobs_async(missing)
        return {str(job.id) for job in running}

    async def _delete_stalled_jobs(self, running: Iterable[Job]) -> set[int]:
        """Delete the jobs whose worker is silent or disconnected, and return their ids.

        Their work is retried as a new job. With `retry_job` it would keep its id, and a frozen
        worker that woke would mark its successor's job as finished.
        """
        connected = await asyncio.to_thread(list_connected_workers, self._db)
        stalled = [job for job in running if job.worker_id not in connected]
        stalled += await self.get_stalled_jobs(seconds_since_heartbeat=FROZEN_SECONDS)
        ids = {cast(int, job.id) for job in stalled}
        for job_id in ids:
            with suppress(ConnectorException):  # Another worker has just deleted it.
                await self.finish_job_by_id_async(job_id, Status.FAILED, delete_job=True)
        return ids

    # procrastinate's workers call the methods from here on.

    async def register_worker(self) -> int:
        """Register a worker, and take the advisory lock that shows it to be connected."""
        worker_id = await super().register_worker()
        locking = "SELECT pg_advisory_lock(%s::int, %s::int)"
        await self._lock_connection.execute(locking, (_WORKER_LOCKS, worker_id))
        self.worker_ids.append(worker_id)
        return worker_id

    async def update_heartbeat(self, worker_id: int) -> None:
        """Renew a worker's heartbeat, and disconnect any writer that has frozen in its turn."""
        await self._or_lose_session(self._lock_connection.execute(_DISCONNECT_FROZEN_WRITER))
        if not self.is_lost:
            await self._or_lose_session(super().update_heartbeat(worker_id))

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> Job | None:
        """Take the next job from the queue, if there is one and the session is not lost."""
        if self.is_lost:
            return None
        return await self._or_lose_session(super().fetch_job(queues, worker_id))

    async def finish_job(self, job: Job, status: Status, delete_job: bool) -> None:
        """Record that a job has ended, or log that it had been taken from this worker."""
        await self._or_lose_session(super().finish_job(job, status, delete_job))
        if self.is_lost:
            log.warning("worker.lost_work", **{job.queue: job.task_kwargs["id"]})

    async def retry_job(
        self,
        job: Job,
        retry_at: datetime | None = None,
        priority: int | None = None,
        queue: str | None = None,
        lock: str | None = None,
    ) -> None:
        """Put a job that has crashed back in the queue."""
        await self._or_lose_session(super().retry_job(job, retry_at, priority, queue, lock))

    async def _or_lose_session(self, query: Awaitable[T]) -> T | None:
        """Return a query's result. If it fails, mark the session as lost and return None."""
        try:
            return await query
        except _FAILURES:
            self.is_lost = True
            return None


async def _autocommit(connection: psycopg.AsyncConnection[Any]) -> None:
    """Turn transactions off, or a worker that froze before a commit would keep its rows locked."""
    await connection.set_autocommit(True)


def _lease_holder(job: Job) -> LeaseHolder:
    """Describe a job as a holder of leases, which counts as alive while its worker is connected."""
    is_free = func.pg_try_advisory_xact_lock_shared(_WORKER_LOCKS, job.worker_id)
    return LeaseHolder(str(job.id), ~is_free)


def _jobs_to_queue(ready: Sequence[Work], jobs: Collection[Job]) -> list[Job]:
    """Make a job for the first ready work of each lane that has no job.

    Only the first, so that a run that is taken over keeps its place.
    """
    queued = {job.queueing_lock for job in jobs}
    busy_lanes = {job.lock for job in jobs if job.priority != _CRASHED_PRIORITY}
    firsts: dict[str, Work] = {}
    for work in ready:
        if work.name not in queued and work.lane not in busy_lanes:
            firsts.setdefault(work.lane, work)
    return [
        Job(
            queue=work.kind,
            task_name=work.kind,
            task_kwargs={"id": work.id},
            lock=work.lane,
            queueing_lock=work.name,
        )
        for work in firsts.values()
    ]
