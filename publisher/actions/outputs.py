"""What a workflow's own steps gave, and such values as text for a person."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from publisher.app import Services
from publisher.config.step_settings import StepSettings
from publisher.config.step_shapes import DATA
from publisher.domain.journal import Entry, from_json
from publisher.domain.runs import Run
from publisher.engine.attempt import standing_of
from publisher.runs.snapshot import Snapshot


@dataclass(frozen=True)
class Output:
    step: str
    kind: str
    value: JsonValue  # of a step that fans out, a list of what its items have given so far
    final: bool  # no other step works from it


def outputs_of(services: Services, run: Run) -> list[Output]:
    """In the order of the steps. What a fallback gave stands under the step that failed."""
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
        if given := _given(_with_fallbacks(step, steps), done):
            value = given[0] if step.for_each is None else given
            found.append(Output(step.name, step.kind, value, step.name not in used))
    return found


def _with_fallbacks(step: StepSettings, steps: Sequence[StepSettings]) -> set[str]:
    others = (_with_fallbacks(each, steps) for each in steps if each.name == step.fallback)
    return {step.name}.union(*others)


def _given(names: set[str], done: Sequence[Entry]) -> list[JsonValue]:
    own = [(each.key.partition("/"), each) for each in done]
    by_item = {item: standing_of(each).output for (step, _, item), each in own if step in names}
    items = sorted(by_item, key=int) if all(map(str.isdecimal, by_item)) else by_item
    return [by_item[item] for item in items if by_item[item] is not None]


def readable(value: JsonValue) -> str:
    """Whole, with fields as `name: value` and entries as `- value`."""
    return "\n".join(_lines(value))


def _lines(value: JsonValue) -> list[str]:
    if isinstance(value, str):
        return value.splitlines() or [""]
    if not value or not isinstance(value, dict | list):
        return [json.dumps(value)]
    found = []
    if isinstance(value, list):
        for first, *rest in map(_lines, value):
            found += [f"- {first}", *(f"  {line}" for line in rest)]
        return found
    for name, part in value.items():
        lines, label = _lines(part), " ".join(name.split())
        if len(lines) > 1 or (part and isinstance(part, dict | list)):
            found += [f"{label}:", *(f"  {line}" for line in lines)]
        else:
            found.append(f"{label}: {lines[0]}")
    return found
