"""One step of a program's workflow: what its functions need, and how they are called."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, get_type_hints

from publisher.config.step_settings import MAX_ROUNDS
from publisher.domain.journal import JsonValue, from_json
from publisher.engine.graph import Task
from publisher.engine.rounds import Repetition, run_rounds
from publisher.library.step_journal import StepJournal, step_journal

Function = Callable[..., object]
Values = Mapping[str, JsonValue]


@dataclass(frozen=True)
class StepDeclaration:
    """A step's function and options, as given to `Workflow.step`."""

    function: Function
    for_each: str | None
    concurrency: int
    when: Function | None
    fallback: Function | None
    until: Function | None
    rounds: int | None
    critic: Function | None

    def __post_init__(self) -> None:
        name = self.function.__name__
        if self.critic and not getattr(self.critic, "__name__", "").isidentifier():
            raise TypeError(f"Write the critic of {name} with def: its name stands for its answer.")
        if self.until is None:
            if self.critic or self.rounds is not None:
                raise ValueError(f"{name} needs until=, a function that says when its rounds end.")
        elif not isinstance(self.rounds, int) or not 1 <= self.rounds <= MAX_ROUNDS:
            raise ValueError(f"{name} has until=, so it needs rounds=, from 1 to {MAX_ROUNDS}.")

    @property
    def critic_name(self) -> str | None:
        return self.critic.__name__ if self.critic else None

    @property
    def names(self) -> list[str]:
        """The names by which other steps take its output and its critic's."""
        return [each.__name__ for each in (self.function, self.critic) if each]

    @property
    def dependencies(self) -> dict[str, bool]:
        """The names of the steps and inputs that it uses, each with whether it is required."""
        names = {self.for_each: True} if self.for_each else {}
        item = ["item"] if self.for_each else []
        working, judging = [*item, *self.names[1:]], [*item, *self.names]
        of_round = ("round", "previous") if self.until else ()
        for function, own, optional in (
            (self.function, working, of_round),
            (self.when, item, ()),
            (self.fallback, working, of_round),
            (self.critic, judging, of_round),
            (self.until, judging, of_round),
        ):
            for name, each in inspect.signature(function).parameters.items() if function else ():
                if name not in own:
                    required = each.default is each.empty and name not in optional
                    names[name] = names.get(name) or required
        return names

    def run(self, given: Values, function: Function, task: Task) -> object:
        """Run the step's function or its fallback on a task, in rounds if it has `until`."""
        values = {**given, **task.inputs} | ({"item": task.item} if self.for_each else {})
        reset = step_journal.set(StepJournal(task.journal))
        try:
            if self.when and not _call_with_values(self.when, values):
                return None
            if self.until is None:
                return _call_with_values(function, values)
            return self._run_rounds(function, self.until, values, task)
        finally:
            step_journal.reset(reset)

    def _run_rounds(
        self, function: Function, until: Function, values: Values, task: Task
    ) -> object:
        """Have the engine repeat the function, with the critic's answers, until `until` holds."""
        name, critic, effects = self.function.__name__, self.critic, task.journal

        def call(called: Function, task: Task, *judged: JsonValue) -> object:
            """Call a function in this round. `judged` is its result and critique, once known."""
            now, makers = task.round, {"previous": function, name: function}
            earlier = {"previous": now.previous} if "previous" not in values else {}
            if critic:
                earlier[critic.__name__], makers[critic.__name__] = now.critique, critic
            own = earlier | dict(zip(self.names, judged, strict=False))
            types = {key: get_type_hints(makers[key]).get("return", Any) for key in own}
            step_journal.set(StepJournal(task.journal, effects))
            return _call_with_values(called, {"round": now.number, **values, **own}, types)

        repetition = Repetition(
            self.rounds or 1, partial(call, critic) if critic else None, partial(call, until)
        )
        return run_rounds(task, partial(call, function), repetition)


def _call_with_values(
    function: Function, values: Values, round_types: Mapping[str, Any] | None = None
) -> object:
    """Call the function with the values that its parameters name, converted to their types.

    Values pass between steps as JSON, and get their types back from the annotations. A round's own
    values have `round_types` where there is no annotation, as in a lambda. Those that do not exist
    yet are the parameter's default, or None.
    """
    round_types = round_types or {}
    hints, arguments = {**round_types, **get_type_hints(function)}, dict[str, object]()
    for name, each in inspect.signature(function).parameters.items():
        if name in round_types and values[name] is None:
            arguments[name] = None if each.default is each.empty else each.default
        elif name in values:
            arguments[name] = from_json(hints.get(name, Any), values[name])
    return function(**arguments)
