"""Advances a graph of steps until it ends or can only wait."""

from collections.abc import Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from publisher.domain.journal import Entry, Journal, to_json
from publisher.domain.states import RunStatus
from publisher.engine.attempt import attempt, standing_of
from publisher.engine.graph import Outcome, Step, Task

_MOST_THREADS = 64


@dataclass(frozen=True)
class _Ready:
    step: Step
    name: str
    inputs: Mapping[str, JsonValue]
    item: JsonValue


def advance(steps: Sequence[Step], journal: Journal, hurried_at: datetime | None = None) -> Outcome:
    """`steps` come after the steps that they need. Waits begun before `hurried_at` are skipped."""
    board = _Board(steps, journal, hurried_at)
    running: dict[Future[Entry], _Ready] = {}
    with ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="task") as pool:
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
                    running[pool.submit(copy_context().run, _perform, task, journal)] = task
            wake_at = min(wake_times, default=None)
            if not running:
                return board.outcome(wake_at)
            pause = (wake_at - journal.clock()).total_seconds() if wake_at else None
            for future in wait(running, pause, FIRST_COMPLETED).done:
                board.record(running.pop(future).name, future.result())


def _perform(ready: _Ready, journal: Journal) -> Entry:
    def work(own: Journal) -> JsonValue:
        return to_json(ready.step.act(Task(ready.inputs, ready.item, own)))

    return attempt(journal, ready.name, work)


class _Board:
    """Works out from the journal alone what is finished and what can start."""

    def __init__(
        self, steps: Sequence[Step], journal: Journal, hurried_at: datetime | None
    ) -> None:
        self._hurried_at = hurried_at
        self._attempted: set[str] = set()
        self._steps = steps
        self._journal = journal
        self.entries: dict[str, Entry | None] = {}
        self._outputs: dict[str, JsonValue] = {}  # of each step that is wholly finished

    def open_tasks(self) -> list[_Ready]:
        found: list[_Ready] = []
        by_key: dict[str, dict[str, JsonValue]] = {}  # what each step has yielded so far
        for step in self._steps:
            if not all(name in self._outputs for name in step.needs):
                continue
            inputs = {name: self._outputs[name] for name in step.needs}
            if step.for_each is None:
                if self._kind(step.name) == "done":
                    self._outputs[step.name] = standing_of(self.entries[step.name]).output
                    by_key[step.name] = _keyed(self._outputs[step.name])
                elif self._kind(step.name) != "failed":
                    found.append(_Ready(step, step.name, inputs, None))
                continue
            unfinished, by_key[step.name] = self._fan_out(step, inputs, by_key)
            found += unfinished
            if not unfinished and step.for_each in self._outputs:
                self._outputs[step.name] = list(by_key[step.name].values())
        return found

    def record(self, name: str, entry: Entry) -> None:
        self.entries[name] = entry
        self._attempted.add(name)

    def waits_until(self, name: str) -> datetime | None:
        entry = self.entries[name]
        # Only once, or a clock that was set back would skip every new wait too.
        hurried_at = None if name in self._attempted else self._hurried_at
        if entry is None or (hurried_at and entry.finished_at <= hurried_at):
            return None
        return standing_of(entry).until

    def outcome(self, wake_at: datetime | None) -> Outcome:
        standings = {name: standing_of(entry) for name, entry in self.entries.items()}
        faults = {name: each.fault for name, each in standings.items() if each.fault}
        if wake_at:
            waits = {name: fault for name, fault in faults.items() if self._kind(name) == "waiting"}
            return Outcome(RunStatus.WAITING, self._outputs, waits, wake_at)
        if not faults:
            return Outcome(RunStatus.DONE, self._outputs, faults)
        needed = {name for step in self._steps for name in (*step.needs, step.for_each)}
        some_result = any(output for name, output in self._outputs.items() if name not in needed)
        return Outcome(
            RunStatus.PARTIAL if some_result else RunStatus.FAILED, self._outputs, faults
        )

    def _fan_out(
        self,
        step: Step,
        inputs: Mapping[str, JsonValue],
        by_key: Mapping[str, dict[str, JsonValue]],
    ) -> tuple[list[_Ready], dict[str, JsonValue]]:
        unfinished: list[_Ready] = []
        results: dict[str, JsonValue] = {}
        for key, item in by_key.get(step.for_each or "", {}).items():
            name = f"{step.name}/{key}"
            if self._kind(name) not in ("done", "failed"):
                unfinished.append(_Ready(step, name, inputs, item))
            elif (output := standing_of(self.entries[name]).output) is not None:
                results[key] = output
        return unfinished, results

    def _kind(self, name: str) -> str | None:
        if name not in self.entries:
            self.entries[name] = self._journal.read(name)
        entry = self.entries[name]
        return entry.kind if entry else None


def _keyed(output: JsonValue) -> dict[str, JsonValue]:
    """A list's entries by their `key` fields if those are distinct, else by position."""
    entries = output if isinstance(output, list) else []
    keys = [str(each.get("key", "")) if isinstance(each, dict) else "" for each in entries]
    if not all(key and "/" not in key for key in keys) or len(set(keys)) < len(keys):
        keys = [str(position + 1) for position in range(len(entries))]
    return dict(zip(keys, entries, strict=True))
