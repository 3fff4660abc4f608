"""The journal: results recorded by name, so that a resumed run repeats nothing it has finished."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from threading import Event
from typing import Any, Protocol, TypeVar

from pydantic import JsonValue, TypeAdapter

from publisher.domain.clock import Clock, system_clock

T = TypeVar("T")


class Interrupted(BaseException):
    """This executor must leave the run: it is stopping, or another one has claimed the run.

    Not an `Exception`, so that no boundary records it as a step's or a tool's failure.
    """


@dataclass(frozen=True)
class Entry:
    key: str  # a path such as "write/12/turn 1"
    kind: str
    data: JsonValue
    started_at: datetime
    finished_at: datetime


class EntryStore(Protocol):
    def read(self, key: str) -> Entry | None: ...

    def write(self, entry: Entry) -> None:
        """Keep the entry durably, replacing any with the same key."""


class EntriesInMemory:
    """For runs that need not survive their process."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}

    def read(self, key: str) -> Entry | None:
        return self.entries.get(key)

    def write(self, entry: Entry) -> None:
        self.entries[entry.key] = entry

    def forget(self, key: str) -> None:
        self.entries.pop(key, None)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def to_json(value: object) -> JsonValue:
    """Dataclasses, pydantic models, times and containers of them, as plain JSON values."""
    plain: JsonValue = _adapter(Any).dump_python(value, mode="json")
    return plain


def from_json(shape: type[T], data: object) -> T:
    value: T = _adapter(shape).validate_python(data)  # type: ignore[arg-type]
    return value


@dataclass(frozen=True)
class Journal:
    """One branch of a run's entries."""

    store: EntryStore = field(default_factory=EntriesInMemory)
    clock: Clock = system_clock
    stopping: Event = field(default_factory=Event)
    path: str = ""

    def within(self, name: str) -> "Journal":
        return replace(self, path=self._key(name))

    def read(self, name: str) -> Entry | None:
        return self.store.read(self._key(name))

    def write(self, name: str, kind: str, value: object, started: datetime | None = None) -> Entry:
        now = self.clock()
        entry = Entry(self._key(name), kind, to_json(value), started or now, now)
        self.store.write(entry)
        return entry

    def once(self, name: str, kind: str, shape: type[T], work: Callable[[], T]) -> T:
        """The result recorded under `name`; failing that, do the work and record it.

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
        """Something that the editor should see, though the run goes on."""
        if self.read(name) is None:
            self.write(name, "note", message)

    def _key(self, name: str) -> str:
        return f"{self.path}/{name}" if self.path else name
