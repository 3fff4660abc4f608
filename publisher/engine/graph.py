"""Defines the engine's steps and tasks, a task's stored state, and the result of running them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from publisher.domain.errors import Fault
from publisher.domain.journal import Entry, Journal, JsonValue, also_stored_as, from_json
from publisher.domain.states import RunStatus
from publisher.i18n import Text

TASK_KINDS = ("started", "waiting", "failed", "done")  # of a task's own journal entry
# The kind of a fault that lies in the output of the first step that a task needs.
BAD_INPUT = "bad_input"


@dataclass(frozen=True)
class FailedItem:
    """An item whose task failed, and which its step therefore left out."""

    step: str
    item: JsonValue
    error: Text


@dataclass(frozen=True)
class Round:
    """Which round of a task this is, and what came of those before it."""

    number: int = 1
    previous: JsonValue = None  # the last round's result
    critique: JsonValue = None  # of that result
    notes: tuple[str, ...] = ()  # all that a person has asked for, oldest first
    first_journal: Journal | None = None


@dataclass(frozen=True)
class Task:
    """What a step's action is given for one unit of work: the whole step, or one of its items."""

    inputs: Mapping[str, JsonValue]  # the output of each step that it needs
    item: JsonValue
    journal: Journal
    failures: tuple[FailedItem, ...] = ()  # in the steps that it needs
    round: Round = Round()

    @property
    def shared_journal(self) -> Journal:
        """The journal that all the task's rounds share, such as for their side effects."""
        return self.round.first_journal or self.journal


@dataclass(frozen=True)
class Step:
    """One node of a workflow's graph: an action, and the steps whose output it needs.

    With `for_each`, it runs once for each entry of that step's output.

    If that step fans out too, each item moves on as soon as it is ready. An item whose task gives
    None or fails goes no further. `entries` is the other way to fan out: over a list worked out
    from the step's inputs. A task that fails is handed to `fallback`, whose output stands for its
    own. An action that works in rounds returns a `TaskState`, and its last critique is a further
    output, under the name `critic`.
    """

    name: str
    act: Callable[[Task], object]
    needs: tuple[str, ...] = ()
    for_each: str | None = None
    concurrency: int = 8
    entries: Callable[[Mapping[str, JsonValue]], JsonValue] | None = None
    fallback: "Step | None" = None
    critic: str | None = None


class Halt(Exception):
    """Raised by a task that is not to go on. Nothing has failed, but what needs it does not run."""


class Wait(Exception):
    """Raised by a task, to be run again from its journal at a later time."""

    def __init__(self, until: datetime, reason: str, kind: str = "wait") -> None:
        super().__init__(reason)
        self.until = until
        self.kind = kind


@dataclass(frozen=True)
class GraphResult:
    """The status, outputs and faults of a graph that has ended or must wait."""

    status: RunStatus
    outputs: Mapping[str, JsonValue]  # by step
    faults: Mapping[str, Fault]  # by task: why it failed, or why it waits
    wake_at: datetime | None = None
    unmet: tuple[str, ...] = ()  # the tasks whose rounds ran out


@dataclass(frozen=True)
class TaskState:
    """A task's output or fault, and its retries so far, as its journal entry stores them.

    The entry's kind is one of `TASK_KINDS`.
    """

    output: JsonValue = None
    fault: Fault | None = None
    until: datetime | None = None
    retries: Annotated[int, also_stored_as("retries", "setbacks")] = 0
    halted: bool = False
    skipped: bool = False  # its work was left undone on purpose
    place: int | None = None  # of its item in the list that was fanned out, from 1
    critique: JsonValue = None  # of its last round
    unmet: bool = False  # its rounds ran out before its condition held
    # Why its output is incomplete. Later steps use it, but the run is partial until a retry.
    shortfall: Fault | None = None


def parse_task_state(entry: Entry | None) -> TaskState:
    """Parse a task's state from its journal entry. With no entry, return a blank state."""
    return from_json(TaskState, entry.data) if entry else TaskState()


def get_task_status(entry: Entry) -> str:
    """Return the kind of a task's journal entry, or "skipped" if it ended without its work."""
    return "skipped" if entry.kind == "done" and parse_task_state(entry).skipped else entry.kind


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
