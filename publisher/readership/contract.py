"""What every provider of readership can do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Protocol
from zoneinfo import ZoneInfo

from publisher.domain.errors import PermanentError
from publisher.domain.posts import Remote
from publisher.domain.readings import ReadsRow

NOT_READY = "not_ready"  # the kind of error for figures that are only late
_MAX_DIGITS = 12
# WeChat has the previous day's figures from 08:00, and other providers at any time.
_SYNC_AT = time(8, 30, tzinfo=ZoneInfo("Asia/Shanghai"))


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


def next_sync_time(now: datetime) -> datetime:
    """Return when every provider will next have a new day's figures."""
    today = datetime.combine(now.astimezone(_SYNC_AT.tzinfo).date(), _SYNC_AT)
    return today if today > now else today + timedelta(days=1)


def parse_reported_count(value: object) -> int | None:
    """Return a count in a service's reply, which may be a string, as an int; else None."""
    digits = str(value)
    if digits.isascii() and digits.isdigit() and len(digits) <= _MAX_DIGITS:
        return int(digits)
    return None
