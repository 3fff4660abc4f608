"""What every provider of readership can do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

from publisher.domain.errors import PermanentError
from publisher.domain.posts import Remote
from publisher.domain.readings import ReadsRow

_MAX_DIGITS = 12


@dataclass(frozen=True)
class PostCounts:
    """One post's reads and other totals, as a provider reports them."""

    row: ReadsRow
    post_id: str | None = None  # as in its `Remote`: details["msgid"] if it has one, else `id`
    earlier: Mapping[date, int] = field(default_factory=dict)  # reads up to each earlier day


class ReadsUnavailable(PermanentError):
    """This account or site does not give its reads. Nothing is broken, and they are not zero."""

    kind = "unavailable"


class ReadershipProvider(Protocol):
    """A service that reports how many people read each post."""

    def count(self, since: date, live: Sequence[Remote]) -> Iterator[PostCounts]:
        """Yield the totals of each post published since that day, whoever wrote it.

        `live` holds ours among them, for a service that cannot list its posts. What was yielded
        before an `OutsideError` is kept, so a provider gives what it can and then raises.
        """


def parse_reported_count(value: object) -> int | None:
    """Return a count in a service's reply, which may be a string, as an int; else None."""
    digits = str(value)
    if digits.isascii() and digits.isdigit() and len(digits) <= _MAX_DIGITS:
        return int(digits)
    return None
