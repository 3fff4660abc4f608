"""Runs a program's own graph of functions on the engine, with a journal in a file."""

import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, get_type_hints, overload

from pydantic import JsonValue

from publisher.agent.errors import AGENT_FAILURES
from publisher.domain.errors import Fault, PermanentError, Refused
from publisher.domain.journal import EntriesInMemory, Entry, Journal, from_json, to_json
from publisher.engine.advance import advance_graph
from publisher.engine.graph import Step, Task
from publisher.engine.redo import plan_redo
from publisher.i18n import msg
from publisher.library.journal_file import open_journal_file
from publisher.library.step_journal import StepJournal, step_journal

F = TypeVar("F", bound=Callable[..., object])

_Status = Literal["done", "partial", "failed", "waiting"]

_MAX_SLEEP_SECONDS = 60


@dataclass(frozen=True)
class Outcome:
    """How a workflow's run ended, with each step's output and each error."""

    status: _Status  # waiting, if an outage outlasted a minute's retries
    outputs: Mapping[str, Any]  # by step, as plain JSON values
    errors: Mapping[str, str]  # by step, or as in `step/2` by item


@dataclass(frozen=True)
class _StepDeclaration:
    """A step's function and options, as given to `Workflow.step`."""

    function: Callable[..., object]
    for_each: str | None
    concurrency: int
    when: Callable[..., object] | None
    fallback: Callable[..., object] | None

    @property
    def dependencies(self) -> dict[str, bool]:
        """The names of the steps and inputs that it uses, each with whether it is required."""
        names = {self.for_each: True} if self.for_each else {}
        for function in filter(None, (self.function, self.when, self.fallback)):
            for name, each in inspect.signature(function).parameters.items():
                if not (name == "item" and self.for_each):
                    names[name] = names.get(name) or each.default is each.empty
        return names


class Workflow:
    """A graph of functions, run in parallel where they allow it.

    A step's arguments name what it needs: earlier steps, inputs of the run, or `item`.
    """

    def __init__(self) -> None:
        self._steps: dict[str, _StepDeclaration] = {}

    @overload
    def step(self, function: F, /) -> F: ...
    @overload
    def step(
        self,
        /,
        *,
        for_each: str | None = None,
        concurrency: int = 8,
        when: Callable[..., object] | None = None,
        fallback: Callable[..., object] | None = None,
    ) -> Callable[[F], F]: ...
    def step(
        self,
        function: F | None = None,
        /,
        *,
        for_each: str | None = None,
        concurrency: int = 8,
        when: Callable[..., object] | None = None,
        fallback: Callable[..., object] | None = None,
    ) -> F | Callable[[F], F]:
        """Add a function to the workflow as a step. Use it as a decorator.

        `for_each` names a step or input that is a list. `when` and `fallback` take arguments as the
        step does; a step whose `when` is false gives None.
        """

        def add(function: F) -> F:
            name = function.__name__
            if name in self._steps or inspect.iscoroutinefunction(function) or concurrency < 1:
                raise ValueError(f"{name} must be a new name, not async, with concurrency over 0.")
            if early := [other for other, each in self._steps.items() if name in each.dependencies]:
                raise ValueError(f"{early[0]} needs {name}, so declare {name} first.")
            self._steps[name] = _StepDeclaration(function, for_each, concurrency, when, fallback)
            return function

        return add if function is None else add(function)

    def run(
        self,
        inputs: Mapping[str, object] | None = None,
        *,
        journal: str | PathLike[str] | None = None,
    ) -> Outcome:
        """Run every step, and return the outputs and errors.

        With a `journal` file, running again does only what is missing or has failed.
        """
        given = {name: to_json(value) for name, value in (inputs or {}).items()}
        steps = [self._build_step(name, each, given) for name, each in self._steps.items()]
        with ExitStack() as held:
            entries = open_journal_file(Path(journal), held) if journal else EntriesInMemory()
            kept = Journal(entries)
            if kept.once(" inputs", "input", dict[str, JsonValue], lambda: given) != given:
                raise Refused(
                    msg("{journal} is the journal of a run with other inputs.", journal=journal)
                )
            _reset_failed_tasks(steps, entries)
            outcome = advance_graph(steps, kept, kept.clock())
            while outcome.wake_at:
                pause = (outcome.wake_at - kept.clock()).total_seconds()
                if pause > _MAX_SLEEP_SECONDS:
                    break
                time.sleep(max(pause, 0))
                outcome = advance_graph(steps, kept)
        errors = {name: fault.message for name, fault in outcome.faults.items()}
        return Outcome(cast("_Status", outcome.status.value), outcome.outputs, errors)

    def _build_step(
        self, name: str, declared: _StepDeclaration, given: Mapping[str, JsonValue]
    ) -> Step:
        """Convert a declared step to an engine step, checking that what it requires exists."""
        others = self._steps.keys() - {name}
        for wanted, required in declared.dependencies.items():
            if required and wanted not in (*others, *given):
                raise TypeError(f"{name} needs {wanted}, which is neither a step nor an input.")

        def act(function: Callable[..., object], task: Task) -> object:
            values = {**given, **task.inputs} | ({"item": task.item} if declared.for_each else {})
            reset = step_journal.set(StepJournal(task.journal))
            try:
                wanted = declared.when is None or _call_with_values(declared.when, values)
                return _call_with_values(function, values) if wanted else None
            finally:
                step_journal.reset(reset)

        def entries(outputs: Mapping[str, JsonValue]) -> JsonValue:
            if isinstance(found := {**given, **outputs}[declared.for_each or ""], list | None):
                return found
            raise PermanentError(
                msg("{name} is not a list.", name=declared.for_each), kind="for_each"
            )

        needs = tuple(each for each in declared.dependencies if each in others)
        step = Step(name, partial(act, declared.function), needs, None, declared.concurrency)
        if other := declared.fallback:
            fallback_step = replace(step, name=f"{name} fallback", act=partial(act, other))
            step = replace(step, fallback=fallback_step)
        return replace(step, entries=entries) if declared.for_each else step


def _call_with_values(function: Callable[..., object], values: Mapping[str, JsonValue]) -> object:
    """Call the function with the values that its parameters name, converted to their types.

    Values pass between steps as JSON, and get their types back from the annotations.
    """
    hints, names = get_type_hints(function), inspect.signature(function).parameters
    given = (name for name in names if name in values)
    return function(**{name: from_json(hints.get(name, Any), values[name]) for name in given})


def _reset_failed_tasks(steps: Sequence[Step], store: EntriesInMemory) -> None:
    """Remove failed tasks and their dependents from the journal, so that they run again."""

    def entries_to_discard(fault: Fault, recorded: Sequence[Entry]) -> Sequence[Entry]:
        return recorded if fault.kind in AGENT_FAILURES else ()

    names = {each.name for step in steps for each in (step, step.fallback) if each}
    ours = [each for each in store.entries.values() if each.key.partition("/")[0] in names]
    redo = plan_redo(steps, ours, entries_to_discard)
    # The failed task goes after those that followed it: a kill must not leave them looking sound.
    for key in (*redo.moves, *reversed(redo.tasks)):
        store.forget(key)
