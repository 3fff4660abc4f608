"""Reads a run's journal back: its tasks, what happened in each, and its steps' outputs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from publisher.agent.journal_steps import parse_steps
from publisher.agent.thought_log import ThoughtLog
from publisher.app import Services
from publisher.config.step_kinds import PLAIN_DATA
from publisher.config.step_settings import StepSettings
from publisher.domain.errors import Fault
from publisher.domain.journal import Entry, JsonValue, from_json
from publisher.domain.runs import Run
from publisher.domain.text import one_line
from publisher.engine.graph import group_by_task, parse_task_state
from publisher.llm.contract import Usage
from publisher.runs.snapshot import Snapshot


@dataclass(frozen=True)
class TaskRecord:
    """One task of a run, with its fault and the events that it recorded."""

    entry: Entry
    title: str | None
    fault: Fault | None
    events: ThoughtLog

    @property
    def step(self) -> str:
        """The name of the step that the task belongs to."""
        return self.entry.key.partition("/")[0]

    @property
    def usage(self) -> Usage:
        """The tokens and cost of all the task's events."""
        return self.events.usage


def build_timeline(entries: Sequence[Entry]) -> list[TaskRecord]:
    """Group a run's journal entries into tasks with their events, in the order they began."""
    titles = read_topic_titles(entries)
    return [
        TaskRecord(
            task,
            titles.get(task.key.partition("/")[2]),
            parse_task_state(task).fault,
            parse_steps(recorded, task.key),
        )
        for task, recorded in group_by_task(entries)
    ]


def read_topic_titles(entries: Sequence[Entry]) -> dict[str, str]:
    """Return the titles of the topics that the run picked, by topic key.

    The key is a story's id, such as the 12 in the task `write/12`.
    """
    outputs = (parse_task_state(entry).output for entry in entries if entry.kind == "done")
    return {
        str(topic["key"]): one_line(str(topic["title"]))
        for output in outputs
        for topic in (output if isinstance(output, list) else ())
        if isinstance(topic, dict) and topic.get("key") and "title" in topic
    }


@dataclass(frozen=True)
class StepOutput:
    """The data that one step of a run produced."""

    step: str
    kind: str
    value: JsonValue  # of a step that fans out, a list of what its items have given so far
    final: bool  # no other step works from it


def read_outputs(services: Services, run: Run) -> list[StepOutput]:
    """Return the data that the run's finished steps produced, in the order of the steps.

    A fallback's output is listed under the step that failed.
    """
    done = [] if run.follow_up else services.store.runs.entries(run.id, ("done",))
    if not done:
        return []
    steps = from_json(Snapshot, services.store.runs.snapshot(run.id)).settings.steps
    shapes = services.home.extensions.step_specs
    fallbacks = {each.fallback for each in steps}
    used = {name for each in steps for name in (*(each.needs or ()), each.source)}
    found = []
    for step in (each for each in steps if each.name not in fallbacks):
        if step.kind in shapes and shapes[step.kind].gives != PLAIN_DATA:
            continue
        if given := _step_outputs(_fallback_chain_names(step, steps), done):
            value = given[0] if step.for_each is None else given
            found.append(StepOutput(step.name, step.kind, value, step.name not in used))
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


def format_value(value: JsonValue) -> str:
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
