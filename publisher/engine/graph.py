"""Defines the engine's steps and tasks, and the result of running them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from publisher.domain.errors import Fault
from publisher.domain.journal import Journal, JsonValue
from publisher.domain.states import RunStatus

# The kind of a fault that lies in the output of the first step that a task needs.
BAD_INPUT = "bad_input"


@dataclass(frozen=True)
class Failure:
    """An item whose task failed, and which its step therefore left out."""

    step: str
    item: JsonValue
    error: str


@dataclass(frozen=True)
class Task:
    """What a step's action is given for one unit of work: the whole step, or one of its items."""

    inputs: Mapping[str, JsonValue]  # the output of each step that it needs
    item: JsonValue
    journal: Journal
    failures: tuple[Failure, ...] = ()  # in the steps that it needs


@dataclass(frozen=True)
class Step:
    """One node of a workflow's graph: an action, and the steps whose output it needs.

    With `for_each`, it runs once for each entry of that step's output.

    If that step fans out too, each item moves on as soon as it is ready. An item whose task gives
    None or fails goes no further. `entries` is the other way to fan out: over a list worked out
    from the step's inputs. A task that fails is handed to `fallback`, whose output stands for its
    own.
    """

    name: str
    act: Callable[[Task], object]
    needs: tuple[str, ...] = ()
    for_each: str | None = None
    concurrency: int = 8
    entries: Callable[[Mapping[str, JsonValue]], JsonValue] | None = None
    fallback: "Step | None" = None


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
