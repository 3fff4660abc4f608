"""The editor's standing notes."""

from publisher.domain.errors import NotFound, UsageError
from publisher.domain.text import one_line
from publisher.memory.digest import NOTE_CHARACTERS
from publisher.steps.services import Services

KEY_CHARACTERS = 40


def set_note(services: Services, workflow: str, key: str, value: str) -> None:
    key, value = one_line(key), one_line(value)
    for what, text, limit in (("key", key, KEY_CHARACTERS), ("text", value, NOTE_CHARACTERS)):
        if not 0 < len(text) <= limit:
            raise UsageError(f"A note's {what} takes 1 to {limit} characters, not {len(text)}.")
    services.store.memories.set_note(workflow, key, value)


def forget_note(services: Services, workflow: str, key: str) -> None:
    if not services.store.memories.forget_note(workflow, one_line(key)):
        raise NotFound(f"There is no note {key!r}. `publisher memory show` lists them.")
