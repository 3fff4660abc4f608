"""Works out from the journal alone what is finished and what can start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import NoReturn

from pydantic import JsonValue

from publisher.domain.errors import PermanentError, PublisherError
from publisher.domain.journal import Entry, Journal
from publisher.domain.states import RunStatus
from publisher.engine.attempt import TaskState, standing_of
from publisher.engine.graph import Failure, GraphResult, Step, Task

MAX_ITEMS = 5000

Keyed = dict[str, JsonValue]


@dataclass(frozen=True)
class Ready:
    step: Step
    name: str
    inputs: Mapping[str, JsonValue]
    item: JsonValue
    failures: tuple[Failure, ...]


class Board:
    def __init__(
        self, steps: Sequence[Step], journal: Journal, hurried_at: datetime | None = None
    ) -> None:
        self._hurried_at = hurried_at
        self._attempted: set[str] = set()
        self._steps = steps
        self._journal = journal
        self._entries: dict[str, Entry | None] = {}
        self._standings: dict[str, TaskState] = {}
        self._outputs: dict[str, JsonValue] = {}  # of each step that is wholly finished
        self._yielded: dict[str, Keyed] = {}  # what each step has given so far
        self._failures: dict[str, list[Failure]] = {}
        self._lists: dict[str, Keyed] = {}
        self._idle: set[str] = set()  # finished steps that had no item to work on
        self._made_good: set[str] = set()  # failed tasks whose fallback did the work

    def open_tasks(self) -> list[Ready]:
        found: list[Ready] = []
        for step in self._steps:
            if step.name not in self._outputs and all(n in self._outputs for n in step.needs):
                inputs = {name: self._outputs[name] for name in step.needs}
                failures = tuple(f for name in step.needs for f in self._failures.get(name, ()))
                whole = Ready(step, step.name, inputs, None, failures)
                found += (
                    self._fan_out(whole) if step.for_each or step.entries else self._once(whole)
                )
        return found

    def record(self, name: str, entry: Entry) -> None:
        self._keep(name, entry)
        self._attempted.add(name)

    def waits_until(self, name: str) -> datetime | None:
        entry = self._entries[name]
        # Only once, or a clock that was set back would skip every new wait too.
        hurried_at = None if name in self._attempted else self._hurried_at
        if entry is None or (hurried_at and entry.finished_at <= hurried_at):
            return None
        return self._standings[name].until

    def outcome(self, wake_at: datetime | None) -> GraphResult:
        standing = (pair for pair in self._standings.items() if pair[0] not in self._made_good)
        faults = {name: each.fault for name, each in standing if each.fault}
        if wake_at:
            waits = {name: fault for name, fault in faults.items() if self._kind(name) == "waiting"}
            return GraphResult(RunStatus.WAITING, self._outputs, waits, wake_at)
        if not faults:
            return GraphResult(RunStatus.DONE, self._outputs, faults)
        status = RunStatus.PARTIAL if self._has_a_result() else RunStatus.FAILED
        return GraphResult(status, self._outputs, faults)

    def _has_a_result(self) -> bool:
        """One of the last steps gave something; or each did its work, which may give nothing."""
        needed = {name for step in self._steps for name in (*step.needs, step.for_each)}
        last = {step.name for step in self._steps} - needed
        return any(map(self._outputs.get, last)) or last <= self._outputs.keys() - self._idle

    def _once(self, task: Ready) -> list[Ready]:
        ended = self._settled(task)
        if isinstance(ended, Ready):
            return [ended]
        if not (ended.fault or ended.halted):
            self._outputs[task.name] = ended.output
            self._yielded[task.name] = _keyed(ended.output)
        return []

    def _fan_out(self, whole: Ready) -> list[Ready]:
        step = whole.step
        try:
            items = self._items(whole)
        except PublisherError as error:  # It is recorded as the failure of the step itself.
            return self._once(replace(whole, step=Step(step.name, partial(_raising, error))))
        unfinished: list[Ready] = []
        results = self._yielded[step.name] = {}
        failures = self._failures[step.name] = []
        stopped = 0
        for key, item in items.items():
            ended = self._settled(replace(whole, name=f"{step.name}/{key}", item=item))
            if isinstance(ended, Ready):
                unfinished.append(ended)
                continue
            stopped += bool(ended.fault or ended.halted)
            if ended.fault:
                failures.append(Failure(step.name, item, ended.fault.message))
            elif ended.output is not None:
                results[key] = ended.output
        complete = not unfinished and (step.entries or step.for_each in self._outputs)
        if complete and not 0 < stopped == len(items):
            self._outputs[step.name] = list(results.values())
            if not items:
                self._idle.add(step.name)
        return unfinished

    def _items(self, whole: Ready) -> Keyed:
        step = whole.step
        if step.entries and step.name not in self._lists:
            self._lists[step.name] = _keyed(step.entries(whole.inputs))
        items = (
            self._lists[step.name] if step.entries else self._yielded.get(step.for_each or "", {})
        )
        if len(items) > MAX_ITEMS:
            problem = f"{step.name} has {len(items):,} items, and the most is {MAX_ITEMS:,}."
            raise PermanentError(problem, kind="for_each")
        return items

    def _settled(self, task: Ready) -> Ready | TaskState:
        """How it ended; or what must run for it, which may be its fallback."""
        kind, other = self._kind(task.name), task.step.fallback
        if kind not in ("done", "failed"):
            return task
        if kind == "done" or other is None:
            return self._standings[task.name]
        name = other.name + task.name.removeprefix(task.step.name)
        ended = self._settled(replace(task, step=other, name=name))
        if isinstance(ended, TaskState) and not ended.fault:
            self._made_good.add(task.name)
        return ended

    def _kind(self, name: str) -> str | None:
        if name not in self._entries:
            self._keep(name, self._journal.read(name))
        entry = self._entries[name]
        return entry.kind if entry else None

    def _keep(self, name: str, entry: Entry | None) -> None:
        self._entries[name], self._standings[name] = entry, standing_of(entry)


def _raising(error: PublisherError, task: Task) -> NoReturn:
    raise error


def _keyed(output: JsonValue) -> Keyed:
    """A list's entries by their `key` fields if those are distinct, else by position."""
    entries = output if isinstance(output, list) else []
    keys = [str(each.get("key", "")) if isinstance(each, dict) else "" for each in entries]
    if not all(key and "/" not in key for key in keys) or len(set(keys)) < len(keys):
        keys = [str(position + 1) for position in range(len(entries))]
    return dict(zip(keys, entries, strict=True))
