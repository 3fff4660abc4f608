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
    """A command says which runs it `takes`. A daemon takes all."""
    if services().store.database.url is None:
        return Executor(services, takes)
    from publisher.jobs.worker import Worker  # It needs the postgres extra.

    return Worker(services, takes)


def lane_of(run: Run) -> str:
    """By workflow, so that its next run knows what this one has covered."""
    return f"run {run.id}" if run.errand else f"workflow {run.workflow}"


class Executor:
    """On SQLite one process holds the home's lock and does the work. The others only watch.

    Leaving the `with` block drains: calls in flight finish and are recorded, and none is started.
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
        self._stopping.set()
        self._deliveries.shutdown(wait=False, cancel_futures=True)
        self._runs.shutdown(cancel_futures=True)
        self._deliveries.shutdown()
        self._lock.release()

    @property
    def in_charge(self) -> bool:
        return self._lock.is_locked

    def dispatch(self) -> None:
        """Start whatever is ready. Raises what a piece of work has raised since the last call."""
        self._reap()
        services = self._services()
        if not self.in_charge:
            self._take_charge_if_free(services)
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

    def _take_charge_if_free(self, services: Services) -> None:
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
        return lane not in self._busy and self._resting_until.get(name, 0) <= time.monotonic()

    def _reap(self) -> None:
        for lane in [lane for lane, (_, work) in self._busy.items() if work.done()]:
            name, work = self._busy.pop(lane)
            error = work.exception()
            if isinstance(error, Exception):
                self._resting_until[name] = time.monotonic() + REST_AFTER_A_CRASH_SECONDS
                raise error
