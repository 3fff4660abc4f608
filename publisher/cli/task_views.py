"""A run's tasks as JSON and as text, with their events and rounds."""

from collections.abc import Sequence
from textwrap import indent
from typing import Any

from publisher.actions.run_journal import (
    TaskRecord,
    describe_round,
    list_round_texts,
)
from publisher.agent.thought_log import AgentStep
from publisher.agent.thought_log_views import format_text
from publisher.app import Services
from publisher.cli.formats import format_iso_time
from publisher.cli.invocation import (
    Invocation,
)
from publisher.cli.waiting import format_task_name
from publisher.domain.journal import Entry
from publisher.domain.labels import format_label
from publisher.domain.runs import INTERRUPTED
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg

_MAX_PREVIEW_CHARACTERS = 110
# The rest of a journal is internal, so scripts are not given it to rely on.
_PUBLIC_FIELDS = {
    "prompt": ("agent", "instructions", "task"),
    "turn": (
        *("model", "reasoning", "text"),
        *("tokens", "input_tokens", "cached_tokens", "output_tokens", "cost"),
    ),
    "tool": ("tool", "arguments", "result", "failed"),
    "note": ("text",),
}


def task_to_json(services: Services, task: TaskRecord) -> dict[str, Any]:
    """Return a task of a run as JSON, with its status, timing, tokens and events."""
    events = [
        event_to_json(each)
        | {"started": format_iso_time(services, each.started), "seconds": each.seconds}
        for each in task.events
    ]
    return (
        {
            "name": task.entry.key,
            "status": task.status,
            "error": task.fault and vars(task.fault),
        }
        | _timing_to_json(services, task.entry)
        | {"tokens": task.usage.tokens, "events": events, "rounds": list(map(vars, task.rounds))}
    )


def event_to_json(event: AgentStep) -> dict[str, Any]:
    """Return the public fields of a task's event, such as a model turn or tool call, as JSON."""
    known = vars(event) | vars(event.usage)
    known |= {"tokens": event.usage.tokens, "reasoning": event.reasoning or None}
    fields = {name: known[name] for name in _PUBLIC_FIELDS.get(event.kind, ())}
    return {"name": event.name, "kind": event.kind} | fields


def _timing_to_json(services: Services, entry: Entry) -> dict[str, Any]:
    """Return a journal entry's start time and duration as JSON."""
    return {
        "started": format_iso_time(services, entry.started_at),
        "seconds": _measure_seconds(entry),
    }


def _measure_seconds(entry: Entry) -> float:
    """Return how long a journal entry's work took."""
    return round((entry.finished_at - entry.started_at).total_seconds(), 3)


def format_task(task: TaskRecord, entries: Sequence[Entry], run_status: str) -> str:
    """Format a task's name, status, duration and tokens as one line."""
    name = format_task_name(task.entry.key, entries)
    if task.status == "skipped":
        return msg("{task}: skipped", task=name)
    if task.status == "started" and run_status == INTERRUPTED:
        return msg("{task}: interrupted", task=name)
    about = {
        "task": name,
        "status": format_label(task.status),
        "seconds": _measure_seconds(task.entry),
    }
    if tokens := task.usage.tokens:
        return msg("{task}: {status}, {seconds:.1f} s, {tokens:,} tokens", tokens=tokens, **about)
    return msg("{task}: {status}, {seconds:.1f} s", **about)


def print_events(invocation: Invocation, events: Sequence[AgentStep], *, full: bool) -> None:
    """Print a thought log, indented. Unless `full`, omit prompts and shorten the other texts."""
    language, limit = invocation.language, _MAX_PREVIEW_CHARACTERS
    if text := format_text(events, full=full, language=language, limit=limit):
        invocation.say(indent(text, "    "))


def print_rounds(invocation: Invocation, task: TaskRecord, *, full: bool) -> None:
    """Print each of a task's rounds with its note, result and critique, shortened unless `full`."""
    for finished in task.rounds:
        invocation.say("    " + describe_round(finished))
        for label, text in list_round_texts(finished):
            print_labelled(invocation, label, text, "        ", full=full)


def print_labelled(
    invocation: Invocation, label: str, text: str, margin: str, *, full: bool
) -> None:
    """Print a text after its label, shortened to one line unless `full`."""
    text = invocation.translate(text)
    shown = text if full else shorten(one_line(text), _MAX_PREVIEW_CHARACTERS)
    invocation.say(
        indent(invocation.translate(msg("{name}: {text}", name=label, text=shown)), margin)
    )
