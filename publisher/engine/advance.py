"""Advances a graph of steps until it ends or can only wait."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass, replace
from datetime import datetime

from structlog.contextvars import bind_contextvars

from publisher.domain.errors import Fault, PublisherError, StorageError, TransientError
from publisher.domain.events import log_event
from publisher.domain.journal import Entry, EntryStore, Interrupted, Journal, to_json
from publisher.domain.retries import TASK_RETRIES
from publisher.engine.board import ReadyTask, TaskBoard
from publisher.engine.graph import GraphResult, Halt, Step, Task, TaskState, Wait, parse_task_state

_MAX_THREADS = 64


def advance_graph(
    steps: Sequence[Step], journal: Journal, skip_backoff_before: datetime | None = None
) -> GraphResult:
    """Run the steps' tasks on threads until all have ended or the rest must wait.

    Each step must be listed after those that it needs. Waits that began before
    `skip_backoff_before` are skipped.
    """
    board = TaskBoard(steps, journal, skip_backoff_before)
    running: dict[Future[Entry], ReadyTask] = {}
    with ThreadPoolExecutor(_MAX_THREADS, thread_name_prefix="task") as pool:
        while True:
            wake_times = []
            for task in board.open_tasks():
                busy = [other.name for other in running.values() if other.step is task.step]
                if task.name in busy or len(busy) >= task.step.concurrency:
                    continue
                until = board.waits_until(task.name)
                if until and until > journal.clock():
                    wake_times.append(until)
                else:
                    running[pool.submit(copy_context().run, _run_task, task, journal)] = task
            wake_at = min(wake_times, default=None)
            if not running:
                return board.outcome(wake_at)
            pause = (wake_at - journal.clock()).total_seconds() if wake_at else None
            for future in wait(running, pause, FIRST_COMPLETED).done:
                board.record(running.pop(future).name, future.result())


def _run_task(ready: ReadyTask, journal: Journal) -> Entry:
    """Make one attempt at a ready task, and return the journal entry of its outcome."""

    def work(own: Journal) -> TaskState:
        given = ready.step.act(Task(ready.inputs, ready.item, own, ready.failures))
        return given if isinstance(given, TaskState) else TaskState(to_json(given))

    return _attempt_task(journal, ready.name, work, ready.place)


@dataclass
class _ProgressTracker:
    """Wraps a journal's store, to notice when a task records a result that it did not have."""

    store: EntryStore
    progressed: bool = False

    def read(self, key: str) -> Entry | None:
        return self.store.read(key)

    def write(self, entry: Entry) -> None:
        """Store the entry, and count it as progress if it is new and not just a note."""
        if not self.progressed and entry.kind != "note" and self.read(entry.key) is None:
            self.progressed = True
        self.store.write(entry)


def _attempt_task(
    journal: Journal, name: str, work: Callable[[Journal], TaskState], place: int | None
) -> Entry:
    """Run `work` once, and record in the journal whether the task is done, waiting or failed.

    `work` is given the task's own branch of the journal. The count of retries starts again whenever
    an attempt makes progress.
    """
    if journal.stopping.is_set():
        raise Interrupted
    before = journal.read(name)
    retries = parse_task_state(before).retries
    started = journal.write(name, "started", TaskState(retries=retries, place=place)).started_at
    bind_contextvars(step=name.partition("/")[0], task=name)
    log_event("step.started", task=name)
    tracker = _ProgressTracker(journal.store)
    try:
        kind, state = "done", work(replace(journal.within(name), store=tracker))
    except Halt:
        kind, state = "done", TaskState(halted=True)
    except Wait as wait:
        retries = 0 if tracker.progressed else retries
        fault = Fault(wait.kind, str(wait))
        kind, state = "waiting", TaskState(None, fault, wait.until, retries)
    except StorageError:  # No fault of the task's, which stays open.
        raise
    except Exception as error:  # noqa: BLE001  (one task's failure must not end the others)
        if not isinstance(error, PublisherError):
            log_event("step.crashed", logging.ERROR, task=name)
        kind, state = _state_after_error(
            error, 0 if tracker.progressed else retries, journal.clock()
        )
    state = replace(state, place=place)
    entry = journal.write(name, kind, state, before.started_at if before else started)
    seconds = round((entry.finished_at - started).total_seconds(), 3)
    problem = state.fault.message if state.fault else None
    log_event(f"step.{kind}", task=name, seconds=seconds, error=problem)
    return entry


def _state_after_error(error: Exception, retries: int, now: datetime) -> tuple[str, TaskState]:
    """Return "waiting" with a back-off for a transient error with retries left, else "failed".

    The task's new state is returned with it.
    """
    if not isinstance(error, TransientError) or TASK_RETRIES.is_exhausted(retries):
        return "failed", TaskState(fault=Fault.from_error(error))
    until = now + TASK_RETRIES.delay(retries, error.retry_after)
    return "waiting", TaskState(None, Fault.from_error(error), until, retries + 1)
