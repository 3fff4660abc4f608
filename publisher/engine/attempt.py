"""Makes one attempt at a task, and records in the journal how it went."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from structlog.contextvars import bind_contextvars

from publisher.domain.errors import Fault, PublisherError, StorageError, TransientError
from publisher.domain.journal import Entry, EntryStore, Interrupted, Journal, JsonValue, from_json
from publisher.domain.retries import TASK_RETRIES
from publisher.engine.graph import Halt, Wait

TASK_KINDS = ("started", "waiting", "failed", "done")

# Not structlog: in a program that has not set it up, it prints, local variables and all.
log = logging.getLogger("publisher")


@dataclass(frozen=True)
class TaskState:
    """A task's output or fault, and its retries so far, as its journal entry stores them.

    The entry's kind is one of `TASK_KINDS`.
    """

    output: JsonValue = None
    fault: Fault | None = None
    until: datetime | None = None
    setbacks: int = 0
    halted: bool = False


def parse_task_state(entry: Entry | None) -> TaskState:
    """Parse a task's state from its journal entry. With no entry, return a blank state."""
    return from_json(TaskState, entry.data) if entry else TaskState()


def group_by_task(entries: Sequence[Entry]) -> list[tuple[Entry, list[Entry]]]:
    """Pair each task's own journal entry with all the entries beneath it, at any depth."""
    tasks = {each.key: (each, list[Entry]()) for each in entries if each.kind in TASK_KINDS}
    for entry in (each for each in entries if each.key not in tasks):
        path = entry.key
        while path and path not in tasks:
            path = path.rpartition("/")[0]
        if path:
            tasks[path][1].append(entry)
    return list(tasks.values())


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


def attempt_task(journal: Journal, name: str, work: Callable[[Journal], JsonValue]) -> Entry:
    """Run `work` once, and record in the journal whether the task is done, waiting or failed.

    `work` is given the task's own branch of the journal. The count of retries starts again whenever
    an attempt makes progress.
    """
    if journal.stopping.is_set():
        raise Interrupted
    before = journal.read(name)
    retries = parse_task_state(before).setbacks
    started = journal.write(name, "started", TaskState(setbacks=retries)).started_at
    bind_contextvars(step=name.partition("/")[0], task=name)
    log.info("step.started")
    tracker = _ProgressTracker(journal.store)
    try:
        kind, state = (
            "done",
            TaskState(output=work(replace(journal.within(name), store=tracker))),
        )
    except Halt:
        kind, state = "done", TaskState(halted=True)
    except Wait as wait:
        retries = 0 if tracker.progressed else retries
        fault = Fault(wait.kind, str(wait))
        kind, state = "waiting", TaskState(None, fault, wait.until, retries)
    except StorageError:  # No fault of the task's, which stays open.
        raise
    except Exception as error:  # The run's boundary: one task's failure must not end the others.
        if not isinstance(error, PublisherError):
            log.exception("step.crashed")
        kind, state = _state_after_error(
            error, 0 if tracker.progressed else retries, journal.clock()
        )
    entry = journal.write(name, kind, state, before.started_at if before else started)
    seconds = round((entry.finished_at - started).total_seconds(), 3)
    problem = state.fault and state.fault.message
    log.info("step.%s", kind, extra={"seconds": seconds, "error": problem})
    return entry


def _state_after_error(error: Exception, retries: int, now: datetime) -> tuple[str, TaskState]:
    """Return "waiting" with a back-off for a transient error with retries left, else "failed".

    The task's new state is returned with it.
    """
    if not isinstance(error, TransientError) or TASK_RETRIES.is_exhausted(retries):
        return "failed", TaskState(fault=Fault.from_error(error))
    until = now + TASK_RETRIES.delay(retries, error.retry_after)
    return "waiting", TaskState(None, Fault.from_error(error), until, retries + 1)
