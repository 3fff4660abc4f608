"""The executor on PostgreSQL: one of any number of workers that share the work."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from threading import Event, Thread
from typing import Self

import structlog

from publisher.app import Services
from publisher.delivery.advance import advance_delivery
from publisher.domain.errors import PublisherError
from publisher.domain.journal import Interrupted
from publisher.domain.runs import Run
from publisher.jobs.executor import (
    DELIVERIES_AT_ONCE,
    REST_AFTER_A_CRASH_SECONDS,
    RUNS_AT_ONCE,
    lane_of,
)
from publisher.pipeline.advance import advance_run
from publisher.storage.database import Lease
from publisher.storage.jobs import Jobs, Turn, Work

_AT_ONCE = {"run": RUNS_AT_ONCE, "delivery": DELIVERIES_AT_ONCE}
_HEARTBEAT_SECONDS = 3

log = structlog.get_logger()


class Worker:
    """Advances runs and deliveries on PostgreSQL, sharing them with any other workers.

    With `takes`, it is a command's, and works only while no other worker does.
    """

    def __init__(
        self, services: Callable[[], Services], takes: Callable[[Run], bool] | None = None
    ) -> None:
        self._services = services
        self._takes = takes
        self._jobs = Jobs(services().store.database, guest=takes is not None)
        self._stopping, self._drained = Event(), Event()
        self._threads = ThreadPoolExecutor(sum(_AT_ONCE.values()), thread_name_prefix="job")
        self._busy: dict[Turn, Future[None]] = {}
        self._heart = Thread(target=self._send_heartbeats, name="heartbeat", daemon=True)

    def __enter__(self) -> Self:
        self._heart.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Wait for the work in flight, then stop the heartbeat and give up the lease."""
        self._stopping.set()
        self._threads.shutdown()  # The heart beats on, or a call in flight would be bought again.
        self._drained.set()
        self._heart.join()
        self._jobs.leave()

    @property
    def in_charge(self) -> bool:
        """Whether this worker is the leader, which does what needs doing only once."""
        return self._jobs.is_leader

    def dispatch(self) -> None:
        """Queue jobs for the ready runs and due deliveries, and start those there is room for."""
        self._collect_finished()
        services, before = self._services(), self._jobs.seat
        runs = filter(self._takes, services.store.runs.ready())
        ready = [Work("run", run.id, lane_of(run)) for run in runs]
        ready += [
            Work("delivery", d.id, f"delivery {d.id}") for d in services.store.deliveries.due()
        ]
        kinds = [turn.kind for turn in self._busy]
        room = {kind: most - kinds.count(kind) for kind, most in _AT_ONCE.items()}
        turns = self._jobs.take(ready, {turn.job for turn in self._busy}, room)
        if (seat := self._jobs.seat) is None:
            return
        if seat is not before:
            log.info("worker.joined", worker=seat.id)
        for turn in turns:
            store = services.store.under(Lease(str(turn.job), seat.check))
            self._busy[turn] = self._threads.submit(
                self._run_job, replace(services, store=store), turn
            )

    def _run_job(self, services: Services, turn: Turn) -> None:
        """Advance a job's run or delivery, logging a warning if the lease is lost meanwhile."""
        try:
            if turn.kind == "run":
                advance_run(services, turn.id, self._stopping)
            else:
                advance_delivery(services, turn.id)
        except Interrupted:
            log.warning("worker.lost_work", **{turn.kind: turn.id})

    def _collect_finished(self) -> None:
        """Forget the finished jobs. If one crashed, requeue it with a delay and raise its error."""
        for turn in [turn for turn, work in self._busy.items() if work.done()]:
            if error := self._busy.pop(turn).exception():
                self._jobs.rest(turn.job, timedelta(seconds=REST_AFTER_A_CRASH_SECONDS))
                raise error

    def _send_heartbeats(self) -> None:
        """Renew the worker's lease every few seconds, until its work has drained."""
        while not self._drained.wait(_HEARTBEAT_SECONDS):
            # The next dispatch reports a database that is down, and replaces a lost lease.
            with suppress(PublisherError, Interrupted):
                if seat := self._jobs.seat:
                    seat.beat()
