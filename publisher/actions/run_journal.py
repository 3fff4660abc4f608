"""Reads a run's journal back: its tasks, what happened in each, and its steps' outputs."""

import json
from collections import defaultdict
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
from publisher.engine.graph import TaskState, get_task_status, group_by_task, parse_task_state
from publisher.engine.redo import is_set_aside
from publisher.engine.rounds import ROUND_KINDS, FinishedRound, list_finished_rounds
from publisher.i18n import join, msg
from publisher.llm.contract import Usage
from publisher.runs.snapshot import Snapshot


@dataclass(frozen=True)
class TaskRecord:
    """One task of a run, with its fault and the events that it recorded."""

    entry: Entry
    title: str | None
    fault: Fault | None
    events: ThoughtLog
    rounds: list[FinishedRound]  # none, unless it has a condition or was done again

    @property
    def step(self) -> str:
        """The name of the step that the task belongs to."""
        return self.entry.key.partition("/")[0]

    @property
    def status(self) -> str:
        """Whether it is started, waiting, failed, done or skipped."""
        return get_task_status(self.entry)

    @property
    def usage(self) -> Usage:
        """The tokens and cost of all the task's events."""
        return self.events.usage


def build_timeline(entries: Sequence[Entry]) -> list[TaskRecord]:
    """Group a run's journal entries into tasks with their events, in the order they began.

    The tasks of one step are in the order of its items.
    """
    titles = read_topic_titles(entries)
    return [
        TaskRecord(
            task,
            titles.get(task.key.partition("/")[2]),
            parse_task_state(task).fault,
            parse_steps([each for each in recorded if each.kind not in ROUND_KINDS], task.key),
            _list_rounds(task, recorded),
        )
        for task, recorded in _order_by_item(group_by_task(entries))
    ]


def _order_by_item(tasks: Sequence[tuple[Entry, list[Entry]]]) -> list[tuple[Entry, list[Entry]]]:
    """Put each step's tasks in the order of its items, in the positions that they hold together."""
    by_step = defaultdict(list)
    for at, (task, _) in enumerate(tasks):
        if place := parse_task_state(task).place:
            by_step[task.key.rpartition("/")[0]].append((place, at))
    ordered = list(tasks)
    for found in by_step.values():
        for (_, at), (_, source) in zip(found, sorted(found), strict=True):
            ordered[at] = tasks[source]
    return ordered


def _list_rounds(task: Entry, recorded: Sequence[Entry]) -> list[FinishedRound]:
    """Return the rounds of the task's latest try. One that was only confirmed counts as none."""
    rounds = list_finished_rounds([each for each in recorded if not is_set_aside(task.key, each)])
    return rounds if rounds[1:] or any(each.met is not None for each in rounds) else []


def describe_round(finished: FinishedRound) -> str:
    """Name a round, and say whether its step's condition held."""
    if finished.met is None:
        return msg("Round {number}", number=finished.number)
    if finished.met:
        return msg("Round {number}: the condition was met", number=finished.number)
    return msg("Round {number}: the condition was not met", number=finished.number)


def list_round_texts(finished: FinishedRound) -> list[tuple[str, str]]:
    """Return the note, result and critique that a round has, each as a label and a text."""
    labels = msg("note"), msg("result"), msg("critique")
    values = zip(labels, (finished.note, finished.result, finished.critique), strict=True)
    return [(label, format_value(value)) for label, value in values if value is not None]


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


def list_given_values(services: Services, run: Run) -> list[tuple[str, str]]:
    """Return the topic and the inputs that a run was started with, each as a label and a text."""
    if run.pruned or run.follow_up:
        return []
    snapshot = from_json(Snapshot, services.store.runs.snapshot(run.id))
    found: list[tuple[str, str]] = [(msg("Topic"), snapshot.topic)] if snapshot.topic else []
    for name, value in snapshot.inputs.items():
        found.append((snapshot.settings.inputs[name].label or name, _format_input(value)))
    return found


def _format_input(value: JsonValue) -> str:
    if isinstance(value, bool):
        return msg("Yes") if value else msg("No")
    if value in (None, []):
        return "—"
    return join(" · ", map(_format_input, value)) if isinstance(value, list) else str(value)


@dataclass(frozen=True)
class StepOutput:
    """The data that one step of a run produced."""

    step: str
    kind: str
    value: JsonValue  # of a step that fans out, a list of what its items have given so far
    final: bool  # no other step works from it
    unmet: tuple[str, ...] = ()  # its tasks whose rounds ran out

    @property
    def warnings(self) -> list[str]:
        """A sentence for each task whose rounds ran out."""
        return [
            msg(
                "{task} ran out of rounds with its condition unmet. Its last result was used.",
                task=task,
            )
            for task in self.unmet
        ]


def read_outputs(services: Services, run: Run) -> list[StepOutput]:
    """Return the data that the run's finished steps produced, in the order of the steps.

    A fallback's output is listed under the step that failed. A critic's is its last answer.
    """
    done = [] if run.follow_up else services.store.runs.entries(run.id, ("done",))
    if not done:
        return []
    steps = from_json(Snapshot, services.store.runs.snapshot(run.id)).settings.steps
    shapes = services.home.extensions.step_specs
    attached = {name for each in steps for name in (each.fallback, each.critic)}
    used = {name for each in steps for name in (*(each.needs or ()), each.source)}
    found = []
    for step in (each for each in steps if each.name not in attached):
        if step.kind in shapes and shapes[step.kind].gives != PLAIN_DATA:
            continue
        ended = _read_task_states(step.name, _fallback_chain_names(step, steps), done)
        if given := [each for each in ended.values() if each.output is not None]:
            outputs, critiques = [each.output for each in given], [each.critique for each in given]
            whole = step.for_each is None
            unmet = tuple(task for task, each in ended.items() if each.unmet)
            if critic := next((each for each in steps if each.name == step.critic), None):
                value = critiques[0] if whole else critiques
                found.append(StepOutput(critic.name, critic.kind, value, final=False))
            value = outputs[0] if whole else outputs
            found.append(StepOutput(step.name, step.kind, value, step.name not in used, unmet))
    return found


def _fallback_chain_names(step: StepSettings, steps: Sequence[StepSettings]) -> set[str]:
    """Return the names of the step, its fallback, that step's fallback, and so on."""
    others = (_fallback_chain_names(each, steps) for each in steps if each.name == step.fallback)
    return {step.name}.union(*others)


def _read_task_states(step: str, names: set[str], done: Sequence[Entry]) -> dict[str, TaskState]:
    """Return a step's tasks that any of `names` finished, by key, in the order of its items."""
    states = {
        step + slash + item: parse_task_state(each)
        for each in done
        for name, slash, item in [each.key.partition("/")]
        if name in names
    }

    def place(key: str) -> int:
        item = key.partition("/")[2]  # A task from before an upgrade has only its key.
        return states[key].place or (int(item) if item.isdecimal() else 0)

    return {key: states[key] for key in sorted(states, key=place)}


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
