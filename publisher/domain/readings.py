"""What readers did with an article."""

from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class ReadsRow:
    """One row of a table of reads. It has a title, an address, or both."""

    title: str | None
    url: str | None
    published: date | None
    reads: int | None  # unknown is None, never 0
