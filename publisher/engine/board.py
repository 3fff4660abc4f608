"""Works out from the journal alone what is finished and what can start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import NoReturn

from publisher.domain.errors import PermanentError, PublisherError
from publisher.domain.journal import Entry, Journal, JsonValue
from publisher.domain.states import RunStatus
from publisher.engine.graph import FailedItem, GraphResult, Step, Task, TaskState, parse_task_state
from publisher.engine.rounds import was_sent_back
from publisher.i18n import msg

MAX_ITEMS = 5000

ItemsByKey = dict[str, JsonValue]


@dataclass(frozen=True)
class ReadyTask:
    """An unfinished task whose inputs are all available."""

    step: Step
    name: str
    inputs: Mapping[str, JsonValue]
    item: JsonValue
    failures: tuple[FailedItem, ...]
    place: int | None = None  # of the item


class TaskBoard:
    """Tracks which tasks of a graph have finished and which can start, from the journal."""

    def __init__(
        self, steps: Sequence[Step], journal: Journal, skip_backoff_before: datetime | None = None
    ) -> None:
        self._skip_backoff_before = skip_backoff_before
        self._attempted: set[str] = set()
        self._steps = steps
        self._journal = journal
        self._entries: dict[str, Entry | None] = {}
        self._states: dict[str, TaskState] = {}
        self._outputs: dict[str, JsonValue] = {}  # of each step that is wholly finished
        self._yielded: dict[str, ItemsByKey] = {}  # what each step has given so far
        self._places: dict[str, dict[str, int]] = {}  # of each step's items, by key
        self._critics = {step.name: step.critic for step in steps if step.critic}
        self._unmet: dict[str, list[str]] = {}  # each step's tasks whose rounds ran out
        self._failures: dict[str, list[FailedItem]] = {}
        self._lists: dict[str, ItemsByKey] = {}
        self._idle: set[str] = set()  # finished steps that had no item to work on
        self._recovered: set[str] = set()  # failed tasks whose fallback did the work

    def open_tasks(self) -> list[ReadyTask]:
        """List the unfinished tasks whose inputs are available, running and waiting ones too."""
        found: list[ReadyTask] = []
        for step in self._steps:
            if step.name not in self._outputs and all(n in self._outputs for n in step.needs):
                critics = filter(None, map(self._critics.get, step.needs))
                inputs = {name: self._outputs[name] for name in (*step.needs, *critics)}
                failures = tuple(f for name in step.needs for f in self._failures.get(name, ()))
                whole = ReadyTask(step, step.name, inputs, None, failures)
                found += (
                    self._open_item_tasks(whole)
                    if step.for_each or step.entries
                    else self._open_single_task(whole)
                )
        return found

    def record(self, name: str, entry: Entry) -> None:
        """Take note of the journal entry that an attempt at this task has just written."""
        self._cache_entry(name, entry)
        self._attempted.add(name)

    def waits_until(self, name: str) -> datetime | None:
        """Return the time before which the task must not be tried again, or None."""
        entry = self._entries[name]
        # Only once, or a clock that was set back would skip every new wait too.
        skip_backoff_before = None if name in self._attempted else self._skip_backoff_before
        if entry is None or (skip_backoff_before and entry.finished_at <= skip_backoff_before):
            return None
        return self._states[name].until

    def outcome(self, wake_at: datetime | None) -> GraphResult:
        """Return the graph's status, outputs and faults. With `wake_at`, its status is waiting."""
        unrecovered = (pair for pair in self._states.items() if pair[0] not in self._recovered)
        faults = {name: why for name, each in unrecovered if (why := each.fault or each.shortfall)}
        if wake_at:
            status = RunStatus.WAITING
            faults = {n: fault for n, fault in faults.items() if self._entry_kind(n) == "waiting"}
        elif faults:
            status = RunStatus.PARTIAL if self._has_a_result() else RunStatus.FAILED
        else:
            status = RunStatus.DONE
        names = [name for step in self._steps for name in (step.name, step.critic) if name]
        outputs = {name: self._outputs[name] for name in names if name in self._outputs}
        unmet = tuple(task for name in names for task in self._unmet.get(name, ()))
        return GraphResult(status, outputs, faults, wake_at, unmet)

    def _has_a_result(self) -> bool:
        """Tell whether the final steps produced enough for a failed run to count as partial.

        Either one of them gave some output, or each did its work, which may give nothing.
        """
        needed = {name for step in self._steps for name in (*step.needs, step.for_each)}
        last = {step.name for step in self._steps} - needed
        return any(map(self._outputs.get, last)) or last <= self._outputs.keys() - self._idle

    def _open_single_task(self, task: ReadyTask) -> list[ReadyTask]:
        """Return a step's only task if it has yet to finish; otherwise keep its output."""
        ended = self._resolve(task)
        if isinstance(ended, ReadyTask):
            return [ended]
        if not (ended.fault or ended.halted):
            self._keep_output(task.step, ended.output, ended.critique)
            self._yielded[task.name] = _items_by_key(ended.output)
            self._places[task.name] = _number_keys(self._yielded[task.name])
            self._unmet[task.name] = [task.name] if ended.unmet else []
        return []

    def _keep_output(self, step: Step, output: JsonValue, critique: JsonValue) -> None:
        """Keep the output of a step that is wholly finished, and that of its critic."""
        self._outputs[step.name] = output
        if step.critic:
            self._outputs[step.critic] = critique

    def _open_item_tasks(self, whole: ReadyTask) -> list[ReadyTask]:
        """Return a fan-out step's unfinished tasks, and keep the results of the finished ones."""
        step = whole.step
        try:
            items = self._fan_out_items(whole)
        except PublisherError as error:  # It is recorded as the failure of the step itself.
            return self._open_single_task(
                replace(whole, step=Step(step.name, partial(_raise_error, error)))
            )
        unfinished: list[ReadyTask] = []
        results = self._yielded[step.name] = {}
        failures = self._failures[step.name] = []
        unmet = self._unmet[step.name] = []
        # An item that follows another step keeps its place there, whichever are ready first.
        places = _number_keys(items) if step.entries else self._places.get(step.for_each or "", {})
        self._places[step.name] = places
        critiques, stopped = [], 0
        for key, item in items.items():
            name = f"{step.name}/{key}"
            ended = self._resolve(replace(whole, name=name, item=item, place=places[key]))
            if isinstance(ended, ReadyTask):
                unfinished.append(ended)
                continue
            stopped += bool(ended.fault or ended.halted)
            if ended.fault:
                failures.append(FailedItem(step.name, item, ended.fault.message))
            elif ended.output is not None:
                results[key] = ended.output
                critiques.append(ended.critique)
            if ended.unmet:
                unmet.append(name)
        complete = not unfinished and (step.entries or step.for_each in self._outputs)
        if complete and not 0 < stopped == len(items):
            self._keep_output(step, list(results.values()), critiques)
            if not items:
                self._idle.add(step.name)
        return unfinished

    def _fan_out_items(self, whole: ReadyTask) -> ItemsByKey:
        """Return the items that a step fans out over, by key. Raise if there are too many."""
        step = whole.step
        if step.entries and step.name not in self._lists:
            self._lists[step.name] = _items_by_key(step.entries(whole.inputs))
        items = (
            self._lists[step.name] if step.entries else self._yielded.get(step.for_each or "", {})
        )
        if len(items) > MAX_ITEMS:
            problem = msg(
                "{step} has {count:,} items, and the most is {most:,}.",
                step=step.name,
                count=len(items),
                most=MAX_ITEMS,
            )
            raise PermanentError(problem, kind="for_each")
        return items

    def _resolve(self, task: ReadyTask) -> ReadyTask | TaskState:
        """Return the task's final state, or else what must still run: the task or its fallback."""
        kind, other = self._entry_kind(task.name), task.step.fallback
        if kind not in ("done", "failed"):
            return task
        # A fallback would go on without the note, and without asking the person who gave it.
        if kind == "done" or other is None or was_sent_back(self._journal.within(task.name)):
            return self._states[task.name]
        name = other.name + task.name.removeprefix(task.step.name)
        ended = self._resolve(replace(task, step=other, name=name))
        if isinstance(ended, TaskState) and not ended.fault:
            self._recovered.add(task.name)
        return ended

    def _entry_kind(self, name: str) -> str | None:
        """Return the kind of the task's journal entry, such as "done", or None if it has none."""
        if name not in self._entries:
            self._cache_entry(name, self._journal.read(name))
        entry = self._entries[name]
        return entry.kind if entry else None

    def _cache_entry(self, name: str, entry: Entry | None) -> None:
        """Cache a task's journal entry and the state parsed from it."""
        self._entries[name], self._states[name] = entry, parse_task_state(entry)


def _raise_error(error: PublisherError, task: Task) -> NoReturn:
    """Raise `error`. This is the action of a step whose items could not be listed."""
    raise error


def _number_keys(items: ItemsByKey) -> dict[str, int]:
    return {key: place for place, key in enumerate(items, 1)}


def _items_by_key(output: JsonValue) -> ItemsByKey:
    """Index a list's items by their `key` fields if those are distinct, else by position."""
    entries = output if isinstance(output, list) else []
    keys = [str(each.get("key", "")) if isinstance(each, dict) else "" for each in entries]
    if not all(key and "/" not in key for key in keys) or len(set(keys)) < len(keys):
        keys = [str(position + 1) for position in range(len(entries))]
    return dict(zip(keys, entries, strict=True))
