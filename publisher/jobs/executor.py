"""Takes ready runs and due deliveries from the database, and advances them on threads."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Event
from typing import Self

from filelock import FileLock, Timeout

from publisher.app import Services
from publisher.delivery.advance import advance_delivery
from publisher.domain.cards import CARD_RUNS
from publisher.domain.journal import Interrupted
from publisher.domain.retries import CRASHED_JOB_RETRIES
from publisher.domain.runs import Run, Work
from publisher.pipeline.advance import advance_run
from publisher.storage.leases import LeaseHolder
from publisher.storage.run_presence import mark_at_work

CONCURRENCY = {"run": 8, "delivery": 8}  # in each process


class Executor(ABC):
    """Advances runs and deliveries while its `with` block lasts, whenever `dispatch` is called.

    A command says which runs it `takes`; a daemon takes all. Leaving the block drains: calls in
    flight finish and are recorded, and none is started.
    """

    def __init__(
        self, services: Callable[[], Services], takes: Callable[[Run], bool] | None = None
    ) -> None:
        self._services = services
        self._takes = takes
        self._stopping = Event()
        self._threads = {kind: ThreadPoolExecutor(n, kind) for kind, n in CONCURRENCY.items()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    @abstractmethod
    def is_leader(self) -> bool:
        """Whether this is the process that does what needs doing only once, such as backups."""

    @abstractmethod
    def dispatch(self) -> None:
        """Start the work that is ready, and raise what any has raised since the last call."""

    def close(self) -> None:
        """Start no more work, and wait for the work in flight."""
        self._stopping.set()
        for threads in self._threads.values():
            threads.shutdown()

    def _list_ready_work(self) -> list[Work]:
        """List the ready runs that this executor takes, and then the due deliveries."""
        store = self._services().store
        runs = [Work("run", run.id, _lane(run)) for run in filter(self._takes, store.runs.ready())]
        return runs + [Work("delivery", d.id, f"delivery {d.id}") for d in store.deliveries.due()]

    def _submit(self, kind: str, work_id: int, holder: LeaseHolder) -> Future[None]:
        """Hand a run or delivery to a thread."""
        return self._threads[kind].submit(self._advance, kind, work_id, holder)

    def _advance(self, kind: str, work_id: int, holder: LeaseHolder) -> None:
        """Advance a run or delivery, if it is still wanted now that its turn has come."""
        if self._stopping.is_set():
            return
        services = self._services().under(holder)
        with suppress(Interrupted):  # It has been taken over.
            if kind == "delivery":
                if services.store.deliveries.is_due(work_id):
                    advance_delivery(services, work_id)
            elif self._takes is None or self._takes(services.store.runs.get(work_id)):
                with mark_at_work(services.store.database, work_id):
                    advance_run(services, work_id, self._stopping)


def _lane(run: Run) -> str:
    """Return the name shared by runs that must not execute at the same time.

    A workflow's runs share one, so that the next knows what the last has covered. A follow-up run
    has its own, but those on one article's cards share one, so that two never both add a draft.
    """
    if run.follow_up in CARD_RUNS:
        return f"cards {run.article_id}"
    return f"run {run.id}" if run.follow_up else f"workflow {run.workflow}"


class SqliteExecutor(Executor):
    """The executor on SQLite. One process holds the home's lock and works; the others watch."""

    def __init__(
        self, services: Callable[[], Services], takes: Callable[[Run], bool] | None = None
    ) -> None:
        super().__init__(services, takes)
        self._lock = FileLock(services().home.data / "executor.lock", thread_local=False)
        self._running: dict[Work, Future[None]] = {}
        self._retry_at: dict[Work, float] = {}  # of work that has crashed
        self._may_have_dead_leases = True  # those of the last executor, or of a crashed job

    @property
    def is_leader(self) -> bool:
        """Whether this process holds the home's lock, and so does all the work."""
        return self._lock.is_locked

    def dispatch(self) -> None:
        """Start the ready runs and due deliveries, if this process has or can take the lock.

        Raises what a piece of work has raised since the last call.
        """
        self._collect_finished()
        if not self.is_leader:
            try:
                self._lock.acquire(blocking=False)
            except Timeout:
                return
        if self._may_have_dead_leases:
            deliveries = self._services().store.deliveries
            if dead := deliveries.lease_holders() - {work.name for work in self._running}:
                deliveries.revoke_leases(dead)
            self._may_have_dead_leases = False
        busy_lanes = {work.lane for work in self._running}
        for work in self._list_ready_work():
            if work.lane not in busy_lanes and self._retry_at.get(work, 0) <= time.monotonic():
                busy_lanes.add(work.lane)
                self._running[work] = self._submit(work.kind, work.id, LeaseHolder(work.name))

    def close(self) -> None:
        """Wait for the work in flight, and release the home's lock."""
        super().close()
        self._lock.release()

    def _collect_finished(self) -> None:
        """Forget the finished work. If any crashed, delay its retry and raise its error."""
        for work in [work for work, future in self._running.items() if future.done()]:
            if isinstance(error := self._running.pop(work).exception(), Exception):
                delay = CRASHED_JOB_RETRIES.delay().total_seconds()
                self._retry_at[work], self._may_have_dead_leases = time.monotonic() + delay, True
                raise error


def create_executor(
    services: Callable[[], Services], takes: Callable[[Run], bool] | None = None
) -> Executor:
    """Create the executor that suits the home's database. A command says which runs it `takes`."""
    if services().store.database.url is None:
        return SqliteExecutor(services, takes)
    from publisher.jobs.worker import PostgresExecutor  # It needs the postgres extra.

    return PostgresExecutor(services, takes)
