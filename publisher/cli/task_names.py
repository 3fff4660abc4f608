"""Names a run's tasks for a person: the 12 in `write/12` is a story's id, not an article's."""

from collections.abc import Iterable

from publisher.domain.journal import Entry
from publisher.domain.text import one_line, shorten
from publisher.engine.attempt import standing_of

_TITLE_CHARACTERS = 50


def task_name(task: str, entries: Iterable[Entry]) -> str:
    """By its topic's title, which the step that picked it left among the run's `entries`."""
    step, _, key = task.partition("/")
    for output in (standing_of(entry).output for entry in entries if entry.kind == "done"):
        for topic in output if isinstance(output, list) else ():
            if isinstance(topic, dict) and topic.get("key") == key and "title" in topic:
                return f"{step} “{shorten(one_line(str(topic['title'])), _TITLE_CHARACTERS)}”"
    return task
