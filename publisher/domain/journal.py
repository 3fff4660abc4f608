"""The journal: results recorded by name, so that a resumed run repeats nothing it has finished."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from threading import Event
from typing import Annotated, Any, Protocol, TypeVar

import pydantic
from pydantic import AliasChoices, Field, TypeAdapter

from publisher.domain.secrets import mask_known
from publisher.domain.time import Clock, system_clock
from publisher.i18n.message import AS_IS
from publisher.i18n.stored import dump_json, load_json

T = TypeVar("T")
JsonValue = Annotated[pydantic.JsonValue, AS_IS]  # Its strings may be translatable messages.


class Interrupted(BaseException):
    """This executor must leave the run: it is stopping, or another one has claimed the run.

    Not an `Exception`, so that no boundary records it as a step's or a tool's failure.
    """


@dataclass(frozen=True)
class Entry:
    """One recorded result in a journal, such as a step's output or a model's reply."""

    key: str  # a path such as "write/12/turn 1"
    kind: str
    data: JsonValue
    started_at: datetime
    finished_at: datetime


class EntryStore(Protocol):
    """Where a journal's entries are kept."""

    def read(self, key: str) -> Entry | None:
        """Return the entry with this key, or None."""

    def write(self, entry: Entry) -> None:
        """Keep the entry durably, replacing any with the same key."""


class EntriesInMemory:
    """An `EntryStore` in memory, for runs that need not survive their process."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}

    def read(self, key: str) -> Entry | None:
        """Return the entry with this key, or None."""
        return self.entries.get(key)

    def write(self, entry: Entry) -> None:
        """Keep the entry, replacing any with the same key."""
        self.entries[entry.key] = entry

    def forget(self, key: str) -> None:
        """Delete the entry with this key, if there is one."""
        self.entries.pop(key, None)


@cache
def _type_adapter(shape: Any) -> TypeAdapter[Any]:
    """Return the cached pydantic `TypeAdapter` for a type."""
    return TypeAdapter(shape)


def also_stored_as(name: str, earlier_name: str) -> object:
    """Annotate the field `name` so that it also loads from JSON stored under its earlier name."""
    return Field(validation_alias=AliasChoices(name, earlier_name))


def to_json(value: object) -> JsonValue:
    """Convert dataclasses, pydantic models, times and containers of them to plain JSON values."""
    if isinstance(value, set | frozenset):  # Each process would order it anew.
        value = sorted(value, key=lambda x: (0, x) if isinstance(x, int | float) else (1, repr(x)))
    plain: JsonValue = load_json(dump_json(value))
    return plain


def from_json(shape: type[T], data: object) -> T:
    """Validate plain JSON values, and convert them into an instance of `shape`."""
    value: T = _type_adapter(shape).validate_python(data)  # type: ignore[arg-type]
    return value


@dataclass(frozen=True)
class Journal:
    """Reads and records a run's results by name, under one path prefix."""

    store: EntryStore = field(default_factory=EntriesInMemory)
    clock: Clock = system_clock
    stopping: Event = field(default_factory=Event)
    path: str = ""

    def within(self, name: str) -> "Journal":
        """Return the journal for the entries nested under `name`."""
        return replace(self, path=self._key(name))

    def read(self, name: str) -> Entry | None:
        """Return the entry recorded under `name`, or None."""
        return self.store.read(self._key(name))

    def write(self, name: str, kind: str, value: object, started: datetime | None = None) -> Entry:
        """Record a value under `name`, replacing any earlier one, and return the entry."""
        now = self.clock()
        entry = Entry(self._key(name), kind, to_json(value), started or now, now)
        self.store.write(entry)
        return entry

    def once(self, name: str, kind: str, shape: type[T], work: Callable[[], T]) -> T:
        """Return the result recorded under `name`; failing that, do the work and record it.

        An exception from `work` records nothing.
        """
        entry = self.read(name)
        if entry is None:
            if self.stopping.is_set():
                raise Interrupted
            started = self.clock()
            entry = self.write(name, kind, work(), started)
        return from_json(shape, entry.data)

    def note(self, name: str, message: str) -> None:
        """Record, once, a message that the editor should see though the run goes on."""
        if self.read(name) is None:
            self.write(name, "note", message)

    def _key(self, name: str) -> str:
        """Return the full key for a name under this journal's path."""
        return f"{self.path}/{name}" if self.path else name


def mask_secrets(value: JsonValue) -> JsonValue:
    """Return a JSON value with the known secrets masked in all of its strings."""
    if isinstance(value, str):
        return mask_known(value)
    if isinstance(value, list):
        return [mask_secrets(part) for part in value]
    if isinstance(value, dict):
        return {key: mask_secrets(part) for key, part in value.items()}
    return value
