"""The executor on PostgreSQL, where procrastinate shares the work among any number of processes."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import structlog

from publisher.app import Services
from publisher.domain.runs import Run
from publisher.jobs.executor import CONCURRENCY, Executor
from publisher.storage.job_queue import WorkerSession, create_job_tables, list_connected_workers
from publisher.storage.leases import LeaseHolder

T = TypeVar("T")

log = structlog.get_logger()


class PostgresExecutor(Executor):
    """Advances runs and deliveries as procrastinate's jobs, beside any other workers.

    One that belongs to a command works only while no other worker does.
    """

    def __init__(
        self, services: Callable[[], Services], takes: Callable[[Run], bool] | None = None
    ) -> None:
        super().__init__(services, takes)
        self._db = services().store.database
        self._session: WorkerSession | None = None
        self._closing: list[Future[None]] = []  # sessions that wait for their last jobs
        self._errors: SimpleQueue[Exception] = SimpleQueue()
        self._is_leader = False
        self._loop = asyncio.new_event_loop()
        self._loop_thread = Thread(target=self._loop.run_forever, name="procrastinate", daemon=True)
        self._loop_thread.start()

    @property
    def is_leader(self) -> bool:
        """Whether this is the worker that has run longest, which does what is done only once."""
        return self._is_leader

    def dispatch(self) -> None:
        """Join the workers if need be, and queue a job for each ready run and due delivery.

        Raises what a job has raised since the last call.
        """
        if not self._errors.empty():
            raise self._errors.get()
        connected = list_connected_workers(self._db)
        session = self._session
        if session and (session.is_lost or not set(session.worker_ids) <= set(connected)):
            session.is_lost = True
            self._leave()
        if self._session is None and not (self._takes and connected):
            connected = self._join()
        if (session := self._session) is None or not connected:
            return
        self._is_leader = connected[0] in session.worker_ids
        if self._takes and connected != sorted(session.worker_ids):
            return
        deliveries = self._services().store.deliveries
        holders = deliveries.lease_holders()  # Read first, so that no job starts unseen in between.
        running = self._start(session.refresh_queue(self._list_ready_work())).result()
        if running is not None and holders - running:
            deliveries.revoke_leases(holders - running)

    def close(self) -> None:
        """Wait for the jobs in flight, and disconnect."""
        self._stopping.set()
        self._leave()
        wait(self._closing)
        super().close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._loop_thread.join()
        self._loop.close()

    def _join(self) -> list[int]:
        """Start this process's workers, and return the ids of all that are then connected."""
        with self._db.write() as connection:
            create_job_tables(connection)
        # Writers take turns, so two commands cannot both find that they are alone.
        with self._db.write():
            if not (self._takes and list_connected_workers(self._db)):
                session = WorkerSession(self._db)
                self._start(session.open(CONCURRENCY, self._handle_job)).result()
                self._session = session
                log.info("worker.joined", worker=min(session.worker_ids))
        return list_connected_workers(self._db)

    def _leave(self) -> None:
        """Stop taking jobs, without waiting for those that are running."""
        session, self._session, self._is_leader = self._session, None, False
        self._closing = [each for each in self._closing if not each.done()]
        if session:
            self._closing.append(self._start(session.close()))

    async def _handle_job(self, kind: str, work_id: int, holder: LeaseHolder) -> None:
        """Do one job on a thread. An error goes both to procrastinate and to `dispatch`."""
        try:
            await asyncio.wrap_future(self._submit(kind, work_id, holder))
        except Exception as error:
            self._errors.put(error)
            raise

    def _start(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        """Start a coroutine on procrastinate's thread."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)
