"""What memory tells the prompts."""

from dataclasses import dataclass, field
from datetime import date


@dataclass(frozen=True)
class Remembered:
    """An article of ours, or one from the account's imported past."""

    title: str
    day: date | None
    reads: int | None = None  # None is unknown, not zero
    rejected_for: str | None = None


@dataclass(frozen=True)
class Digest:
    recent: tuple[Remembered, ...] = ()
    best: tuple[Remembered, ...] = ()
    rejected: tuple[Remembered, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
