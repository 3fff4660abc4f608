"""One attempt at one task, and its record in the journal."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pydantic import JsonValue
from structlog.contextvars import bind_contextvars

from publisher.domain.errors import Fault, PublisherError, StorageError, TransientError
from publisher.domain.journal import Entry, EntryStore, Interrupted, Journal, from_json
from publisher.engine.graph import Halt, Wait

TASK_KINDS = ("started", "waiting", "failed", "done")
BACK_OFF_SECONDS = (5, 60, 300, 1800)
MAX_BACK_OFF_SECONDS = 6 * 3600

# Not structlog: in a program that has not set it up, it prints, local variables and all.
log = logging.getLogger("publisher")


@dataclass(frozen=True)
class TaskState:
    """Where a task stands. Its entry has one of the `TASK_KINDS`."""

    output: JsonValue = None
    fault: Fault | None = None
    until: datetime | None = None
    setbacks: int = 0
    halted: bool = False


def standing_of(entry: Entry | None) -> TaskState:
    return from_json(TaskState, entry.data) if entry else TaskState()


def tasks_in(entries: Sequence[Entry]) -> list[tuple[Entry, list[Entry]]]:
    """Each task's own entry, with all that was recorded beneath it, at any depth."""
    tasks = {each.key: (each, list[Entry]()) for each in entries if each.kind in TASK_KINDS}
    for entry in (each for each in entries if each.key not in tasks):
        path = entry.key
        while path and path not in tasks:
            path = path.rpartition("/")[0]
        if path:
            tasks[path][1].append(entry)
    return list(tasks.values())


@dataclass
class _Watched:
    """Notices when a task records a result that it did not have before."""

    store: EntryStore
    progressed: bool = False

    def read(self, key: str) -> Entry | None:
        return self.store.read(key)

    def write(self, entry: Entry) -> None:
        if not self.progressed and entry.kind != "note" and self.read(entry.key) is None:
            self.progressed = True
        self.store.write(entry)


def attempt(journal: Journal, name: str, work: Callable[[Journal], JsonValue]) -> Entry:
    """`work` is given the task's own branch. Only set-backs with no progress between add up."""
    if journal.stopping.is_set():
        raise Interrupted
    before = journal.read(name)
    setbacks = standing_of(before).setbacks
    started = journal.write(name, "started", TaskState(setbacks=setbacks)).started_at
    bind_contextvars(step=name.partition("/")[0], task=name)
    log.info("step.started")
    watched = _Watched(journal.store)
    try:
        kind, standing = (
            "done",
            TaskState(output=work(replace(journal.within(name), store=watched))),
        )
    except Halt:
        kind, standing = "done", TaskState(halted=True)
    except Wait as wait:
        setbacks = 0 if watched.progressed else setbacks
        fault = Fault(wait.kind, str(wait))
        kind, standing = "waiting", TaskState(None, fault, wait.until, setbacks)
    except StorageError:  # No fault of the task's, which stays open.
        raise
    except Exception as error:  # The run's boundary: one task's failure must not end the others.
        if not isinstance(error, PublisherError):
            log.exception("step.crashed")
        kind, standing = _after(error, 0 if watched.progressed else setbacks, journal.clock())
    entry = journal.write(name, kind, standing, before.started_at if before else started)
    seconds = round((entry.finished_at - started).total_seconds(), 3)
    problem = standing.fault and standing.fault.message
    log.info("step.%s", kind, extra={"seconds": seconds, "error": problem})
    return entry


def _after(error: Exception, setbacks: int, now: datetime) -> tuple[str, TaskState]:
    if not isinstance(error, TransientError) or setbacks == len(BACK_OFF_SECONDS):
        return "failed", TaskState(fault=Fault.of(error))
    asked = min(error.retry_after or 0, MAX_BACK_OFF_SECONDS)
    until = now + timedelta(seconds=max(BACK_OFF_SECONDS[setbacks], asked))
    return "waiting", TaskState(None, Fault.of(error), until, setbacks + 1)
