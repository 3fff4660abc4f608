"""Advances a graph of steps until it ends or can only wait."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from datetime import datetime

from publisher.domain.journal import Entry, Journal, JsonValue, to_json
from publisher.engine.attempt import attempt_task
from publisher.engine.board import ReadyTask, TaskBoard
from publisher.engine.graph import GraphResult, Step, Task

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

    def work(own: Journal) -> JsonValue:
        return to_json(ready.step.act(Task(ready.inputs, ready.item, own, ready.failures)))

    return attempt_task(journal, ready.name, work)
