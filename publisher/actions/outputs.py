"""Reads the outputs of a run's custom steps, and formats them as text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from publisher.app import Services
from publisher.config.step_settings import StepSettings
from publisher.config.step_shapes import DATA
from publisher.domain.journal import Entry, JsonValue, from_json
from publisher.domain.runs import Run
from publisher.engine.attempt import parse_task_state
from publisher.runs.snapshot import Snapshot


@dataclass(frozen=True)
class Output:
    """The data that one step of a run produced."""

    step: str
    kind: str
    value: JsonValue  # of a step that fans out, a list of what its items have given so far
    final: bool  # no other step works from it


def outputs_of(services: Services, run: Run) -> list[Output]:
    """Return the data that the run's finished steps produced, in the order of the steps.

    A fallback's output is listed under the step that failed.
    """
    done = [] if run.errand else services.store.runs.entries(run.id, ("done",))
    if not done:
        return []
    steps = from_json(Snapshot, services.store.runs.snapshot(run.id)).settings.steps
    shapes = services.home.extensions.step_shapes
    stand_ins = {each.fallback for each in steps}
    used = {name for each in steps for name in (*(each.needs or ()), each.source)}
    found = []
    for step in (each for each in steps if each.name not in stand_ins):
        if step.kind in shapes and shapes[step.kind].gives != DATA:
            continue
        if given := _step_outputs(_fallback_chain_names(step, steps), done):
            value = given[0] if step.for_each is None else given
            found.append(Output(step.name, step.kind, value, step.name not in used))
    return found


def _fallback_chain_names(step: StepSettings, steps: Sequence[StepSettings]) -> set[str]:
    """Return the names of the step, its fallback, that step's fallback, and so on."""
    others = (_fallback_chain_names(each, steps) for each in steps if each.name == step.fallback)
    return {step.name}.union(*others)


def _step_outputs(names: set[str], done: Sequence[Entry]) -> list[JsonValue]:
    """Return the named steps' outputs from the journal, one for each item, leaving out None."""
    own = [(each.key.partition("/"), each) for each in done]
    by_item = {
        item: parse_task_state(each).output for (step, _, item), each in own if step in names
    }
    items = sorted(by_item, key=int) if all(map(str.isdecimal, by_item)) else by_item
    return [by_item[item] for item in items if by_item[item] is not None]


def readable(value: JsonValue) -> str:
    """Format a whole JSON value as text, with fields as `name: value` and entries as `- value`."""
    return "\n".join(_format_lines(value))


def _format_lines(value: JsonValue) -> list[str]:
    """Format a JSON value as lines of text, indenting what is nested."""
    if isinstance(value, str):
        return value.splitlines() or [""]
    if not value or not isinstance(value, dict | list):
        return [json.dumps(value)]
    found = []
    if isinstance(value, list):
        for first, *rest in map(_format_lines, value):
            found += [f"- {first}", *(f"  {line}" for line in rest)]
        return found
    for name, part in value.items():
        lines, label = _format_lines(part), " ".join(name.split())
        if len(lines) > 1 or (part and isinstance(part, dict | list)):
            found += [f"{label}:", *(f"  {line}" for line in lines)]
        else:
            found.append(f"{label}: {lines[0]}")
    return found
