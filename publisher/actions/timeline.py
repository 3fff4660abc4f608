"""A run's journal, read back as tasks and what happened in each."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from publisher.domain.errors import Fault
from publisher.domain.journal import Entry, from_json
from publisher.domain.text import one_line
from publisher.engine.attempt import group_by_task, parse_task_state
from publisher.llm.contract import Completion, Usage

PROMPT_TEXTS = ("instructions", "task")
TEXTS = (*PROMPT_TEXTS, "reasoning", "text", "arguments", "result")


@dataclass(frozen=True)
class TaskEvent:
    """A prompt, model turn, tool call, note, or anything else that a task recorded."""

    entry: Entry
    name: str  # its path within the task
    particulars: Mapping[str, Any]
    usage: Usage

    @property
    def branch(self) -> str:
        """The event's path within its task, without the last part."""
        return self.name.rpartition("/")[0]

    @property
    def texts(self) -> dict[str, str]:
        """The event's long texts, such as its prompt, reply or tool result, by name."""
        found = {name: self.particulars[name] for name in TEXTS if self.particulars.get(name)}
        return {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for name, value in found.items()
        }


@dataclass(frozen=True)
class TaskRecord:
    """One task of a run, with its fault and the events that it recorded."""

    entry: Entry
    title: str | None
    fault: Fault | None
    happenings: list[TaskEvent]

    @property
    def step(self) -> str:
        """The name of the step that the task belongs to."""
        return self.entry.key.partition("/")[0]

    @property
    def usage(self) -> Usage:
        """The tokens and cost of all the task's events."""
        return sum((each.usage for each in self.happenings), Usage())


def timeline(entries: Sequence[Entry]) -> list[TaskRecord]:
    """Group a run's journal entries into tasks with their events, in the order they began."""
    titles = topic_titles(entries)
    return [
        TaskRecord(
            task,
            titles.get(task.key.partition("/")[2]),
            parse_task_state(task).fault,
            happenings(recorded, task.key),
        )
        for task, recorded in group_by_task(entries)
    ]


def happenings(entries: Sequence[Entry], within: str) -> list[TaskEvent]:
    """Convert journal entries to events, named by their paths under the key `within`."""
    return [_parse_event(entry, entry.key.removeprefix(f"{within}/")) for entry in entries]


def topic_titles(entries: Sequence[Entry]) -> dict[str, str]:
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


def _parse_event(entry: Entry, name: str) -> TaskEvent:
    """Convert one journal entry to an event, with its token usage if it is a model turn."""
    if entry.kind == "turn":
        turn = from_json(Completion, entry.data)
        said = {"model": turn.model, "reasoning": turn.reasoning or None, "text": turn.text}
        spent = vars(turn.usage) | {"tokens": turn.usage.tokens}
        return TaskEvent(entry, name, said | spent, turn.usage)
    data = entry.data if isinstance(entry.data, dict) else {"text": entry.data}
    named = {"tool" if key == "name" else key: value for key, value in data.items()}
    return TaskEvent(entry, name, named, Usage())
