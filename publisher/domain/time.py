"""The clock, which is passed in so that tests can set it, and the times of a cron expression."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    """Return the present time in UTC."""
    return datetime.now(UTC)


def find_monday(day: date) -> date:
    """Return the Monday that begins this day's week."""
    return day - timedelta(days=day.weekday())


@dataclass(frozen=True)
class Timetable:
    """A cron expression in a time zone."""

    cron: str
    zone: ZoneInfo

    def times_after(self, moment: datetime) -> Iterator[datetime]:
        """Yield the scheduled times after `moment`, in order.

        They are in UTC, where the two halves of a repeated hour compare as different.
        """
        for slot in CronSim(self.cron, moment.astimezone(self.zone)):
            if slot.astimezone(UTC) > moment:
                yield slot.astimezone(UTC)

    def last_time_between(self, since: datetime, now: datetime) -> datetime | None:
        """Return the last scheduled time after `since` and up to `now`, or None."""
        span = timedelta(minutes=1)
        while True:  # Look ever further back, so that years of downtime cost no more than a day's.
            start = max(since, now - span)
            passed = list(takewhile(lambda slot: slot <= now, self.times_after(start)))
            if passed or start == since:
                return passed[-1] if passed else None
            span *= 8

    def __str__(self) -> str:
        return f"{self.cron} {self.zone.key}"
