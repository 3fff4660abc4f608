"""What memory holds, and what it tells the prompts."""

from dataclasses import dataclass, field
from datetime import date, datetime


@dataclass(frozen=True)
class Remembered:
    """An article of ours, or one from the account's imported past."""

    title: str
    day: date | None
    reads: int | None = None  # None is unknown, not zero
    rejected_for: str | None = None
    follows: int | None = None


@dataclass(frozen=True)
class Digest:
    """The bounded summary of a workflow's memory that goes into its prompts."""

    recent: tuple[Remembered, ...] = ()
    best: tuple[Remembered, ...] = ()
    worst: tuple[Remembered, ...] = ()
    followed: tuple[Remembered, ...] = ()  # those that won the most follows per read
    rejected: tuple[Remembered, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
    lessons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Note:
    """A fact or instruction kept in a workflow's memory under a key."""

    key: str
    value: str
    pinned: bool  # the first to be told when there is no room for all


@dataclass(frozen=True)
class Lesson:
    """A rule of style, drawn from what the editor changed or rejected."""

    id: int
    text: str
    pinned: bool  # no model may change or drop it
    articles: tuple[int, ...]  # that it was drawn from
    updated_at: datetime

    @property
    def key(self) -> str:
        """The name by which an editor refers to the lesson, such as "lesson-3"."""
        return f"lesson-{self.id}"


@dataclass(frozen=True)
class Taught:
    """A new lesson, or with an id one that is confirmed and perhaps reworded."""

    id: int | None
    text: str
    articles: tuple[int, ...]
