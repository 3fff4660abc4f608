"""Takes ready runs and due deliveries from the database, and advances them."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import TYPE_CHECKING, Self

from filelock import FileLock, Timeout

from publisher.app import Services
from publisher.delivery.advance import advance_delivery
from publisher.domain.runs import Run
from publisher.pipeline.advance import advance_run

if TYPE_CHECKING:
    from publisher.jobs.worker import Worker

RUNS_AT_ONCE = 8
DELIVERIES_AT_ONCE = 8
REST_AFTER_A_CRASH_SECONDS = 30


def executor_for(
    services: Callable[[], Services], takes: Callable[[Run], bool] | None = None
) -> "Executor | Worker":
    """Return an `Executor` on SQLite, or a `Worker` on PostgreSQL.

    A command says which runs it `takes`. A daemon takes all.
    """
    if services().store.database.url is None:
        return Executor(services, takes)
    from publisher.jobs.worker import Worker  # It needs the postgres extra.

    return Worker(services, takes)


def lane_of(run: Run) -> str:
    """Return a run's lane: the name shared by runs that must not execute at the same time.

    A workflow's runs share one, so that the next knows what the last has covered. A follow-up run
    has its own.
    """
    return f"run {run.id}" if run.errand else f"workflow {run.workflow}"


class Executor:
    """Advances runs and deliveries on threads, on SQLite.

    One process holds the home's lock and does the work. The others only watch. Leaving the `with`
    block drains: calls in flight finish and are recorded, and none is started.
    """

    def __init__(
        self, services: Callable[[], Services], takes: Callable[[Run], bool] | None = None
    ) -> None:
        self._services = services
        self._takes = takes
        self._lock = FileLock(services().home.data / "executor.lock", thread_local=False)
        self._stopping = Event()
        self._runs = ThreadPoolExecutor(RUNS_AT_ONCE, thread_name_prefix="run")
        self._deliveries = ThreadPoolExecutor(DELIVERIES_AT_ONCE, thread_name_prefix="delivery")
        self._busy: dict[str, tuple[str, Future[None]]] = {}  # by lane: the work in it
        self._resting_until: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Cancel the queued work, wait for the work in flight, and release the home's lock."""
        self._stopping.set()
        self._deliveries.shutdown(wait=False, cancel_futures=True)
        self._runs.shutdown(cancel_futures=True)
        self._deliveries.shutdown()
        self._lock.release()

    @property
    def in_charge(self) -> bool:
        """Whether this process holds the home's lock, and so does the work."""
        return self._lock.is_locked

    def dispatch(self) -> None:
        """Start the ready runs and due deliveries, if this process has or can take the lock.

        Raises what a piece of work has raised since the last call.
        """
        self._collect_finished()
        services = self._services()
        if not self.in_charge:
            self._acquire_lock_if_free(services)
        if not self.in_charge:
            return
        for run in filter(self._takes, services.store.runs.ready()):
            name, lane = f"run {run.id}", lane_of(run)
            if self._may_start(lane, name):
                work = self._runs.submit(advance_run, services, run.id, self._stopping)
                self._busy[lane] = name, work
        for delivery in services.store.deliveries.due():
            name = f"delivery {delivery.id}"
            if self._may_start(name, name):
                work = self._deliveries.submit(advance_delivery, services, delivery.id)
                self._busy[name] = name, work

    def _acquire_lock_if_free(self, services: Services) -> None:
        """Take the home's lock if it is free, and clear the last holder's claims on deliveries."""
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return
        try:
            services.store.deliveries.release_claims()
        except Exception:
            self._lock.release()  # Or the dead executor's deliveries would stay claimed for good.
            raise

    def _may_start(self, lane: str, name: str) -> bool:
        """Return whether the lane is free and the work is not backing off after a crash."""
        return lane not in self._busy and self._resting_until.get(name, 0) <= time.monotonic()

    def _collect_finished(self) -> None:
        """Free the lanes of finished work. If one crashed, back it off and raise its error."""
        for lane in [lane for lane, (_, work) in self._busy.items() if work.done()]:
            name, work = self._busy.pop(lane)
            error = work.exception()
            if isinstance(error, Exception):
                self._resting_until[name] = time.monotonic() + REST_AFTER_A_CRASH_SECONDS
                raise error
