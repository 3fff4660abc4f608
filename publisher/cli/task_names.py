"""Names a run's tasks for a person."""

from collections.abc import Iterable

from publisher.actions.run_journal import read_topic_titles
from publisher.domain.journal import Entry
from publisher.domain.text import shorten

_TITLE_CHARACTERS = 50


def task_name(task: str, entries: Iterable[Entry]) -> str:
    """Return a task's display name: its step and its topic's title, or else its key."""
    step, _, key = task.partition("/")
    title = read_topic_titles(list(entries)).get(key)
    return f"{step} “{shorten(title, _TITLE_CHARACTERS)}”" if title else task
