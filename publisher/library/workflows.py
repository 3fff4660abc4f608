"""Runs a program's own graph of functions on the engine, with a journal in a file."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeVar, cast, overload

from pydantic import JsonValue

from publisher.agent.errors import AGENT_FAILURES
from publisher.domain.errors import Fault, PermanentError, Refused
from publisher.domain.journal import EntriesInMemory, Entry, Journal
from publisher.engine.advance import advance_graph
from publisher.engine.graph import Step
from publisher.engine.redo import plan_redo
from publisher.i18n import msg
from publisher.library.arguments import convert_inputs, require_path, require_step
from publisher.library.journal_file import open_journal_file
from publisher.library.steps import StepDeclaration

F = TypeVar("F", bound=Callable[..., object])

_Status = Literal["done", "partial", "failed", "waiting"]

_MAX_SLEEP_SECONDS = 60


@dataclass(frozen=True)
class Outcome:
    """How a workflow's run ended, with each step's output and each error."""

    status: _Status  # waiting, if an outage outlasted a minute's retries
    outputs: Mapping[str, Any]  # by step, as plain JSON values
    errors: Mapping[str, str]  # by step, or as in `step/2` by item
    unmet: tuple[str, ...] = ()  # the steps or items whose rounds ran out before `until` held


class Workflow:
    """A graph of functions, run in parallel where they allow it.

    A step's arguments name what it needs: earlier steps, inputs of the run, or `item`.
    """

    def __init__(self) -> None:
        self._steps: dict[str, StepDeclaration] = {}
        self._givers: dict[str, str] = {}  # the step that gives each output, its critic's too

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
        until: Callable[..., object] | None = None,
        rounds: int | None = None,
        critic: Callable[..., object] | None = None,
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
        until: Callable[..., object] | None = None,
        rounds: int | None = None,
        critic: Callable[..., object] | None = None,
    ) -> F | Callable[[F], F]:
        """Add a function to the workflow as a step. Use it as a decorator.

        `for_each` names a step or input that is a list. `when` and `fallback` take arguments as the
        step does; a step whose `when` is false gives None.

        With `until`, the step is repeated until that is true, at most `rounds` times. `critic`
        judges each result. Both take the result by the step's name. `until` takes the critique by
        the critic's name, and so does the next round, with `previous` and `round`.
        """

        def add(function: F) -> F:
            others = {"when": when, "fallback": fallback, "until": until, "critic": critic}
            require_step(function, for_each, concurrency, others)
            name = function.__name__
            declared = StepDeclaration(
                function, for_each, concurrency, when, fallback, until, rounds, critic
            )
            for given in declared.names:
                if given in self._givers or declared.names.count(given) > 1:
                    raise ValueError(
                        f"{given} is already a step or a critic. A critic takes no @step."
                    )
                if early := [n for n, each in self._steps.items() if given in each.dependencies]:
                    raise ValueError(f"{early[0]} needs {given}, so declare {name} first.")
            self._steps[name] = declared
            self._givers |= dict.fromkeys(declared.names, name)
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
        given = convert_inputs(inputs)
        require_path("journal", journal)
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
        return Outcome(
            cast("_Status", outcome.status.value), outcome.outputs, errors, outcome.unmet
        )

    def _build_step(
        self, name: str, declared: StepDeclaration, given: Mapping[str, JsonValue]
    ) -> Step:
        """Convert a declared step to an engine step, checking that what it requires exists."""
        others = self._givers.keys() - set(declared.names)
        for wanted, required in declared.dependencies.items():
            if required and wanted not in (*others, *given):
                raise TypeError(f"{name} needs {wanted}, which is neither a step nor an input.")

        def entries(outputs: Mapping[str, JsonValue]) -> JsonValue:
            if isinstance(found := {**given, **outputs}[declared.for_each or ""], list | None):
                return found
            raise PermanentError(
                msg("{name} is not a list.", name=declared.for_each), kind="for_each"
            )

        needs = dict.fromkeys(
            self._givers[each] for each in declared.dependencies if each in others
        )
        act = partial(declared.run, given)
        step = Step(
            name,
            partial(act, declared.function),
            tuple(needs),
            None,
            declared.concurrency,
            critic=declared.critic_name,
        )
        if other := declared.fallback:
            fallback_step = replace(step, name=f"{name} fallback", act=partial(act, other))
            step = replace(step, fallback=fallback_step)
        return replace(step, entries=entries) if declared.for_each else step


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
