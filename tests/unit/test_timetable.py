"""Cron lines mean what they mean to cron, across clock changes too."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from publisher.domain.time import Timetable

NEW_YORK = ZoneInfo("America/New_York")


def coming(cron, start, count, form="%d %H:%M%z"):
    slots = Timetable(cron, NEW_YORK).times_after(
        datetime.fromisoformat(start).replace(tzinfo=NEW_YORK)
    )
    return ", ".join(slot.astimezone(NEW_YORK).strftime(form) for slot in islice(slots, count))


@pytest.mark.parametrize(
    ("cron", "days"),
    [
        ("0 8 * * 1-5", "Fri 01, Mon 04, Tue 05"),
        ("0 8 * * mon-FRI", "Fri 01, Mon 04, Tue 05"),
        ("0 8 * * 0", "Sun 03, Sun 10, Sun 17"),
        ("0 8 * * 7", "Sun 03, Sun 10, Sun 17"),
        ("0 8 * * 6-7", "Sat 02, Sun 03, Sat 09"),
        ("0 8 5 * 1", "Mon 04, Tue 05, Mon 11"),
    ],
)
def test_days_are_counted_as_cron_counts_them(cron, days):
    assert coming(cron, "2027-01-01", 3, "%a %d") == days


def test_a_time_skipped_in_spring_runs_as_the_gap_ends():
    assert coming("30 2 * * *", "2027-03-13", 3) == "13 02:30-0500, 14 03:00-0400, 15 02:30-0400"


def test_a_time_repeated_in_autumn_runs_once_but_hourly_runs_go_on():
    assert coming("30 1 * * *", "2027-11-07", 2) == "07 01:30-0400, 08 01:30-0500"
    assert coming("0 * * * *", "2027-11-07", 3) == "07 01:00-0400, 07 01:00-0500, 07 02:00-0500"


@pytest.mark.parametrize("cron", ["30 1 * * *", "30 2 * * *", "0,30 1-3 * * *", "*/20 * * * *"])
@pytest.mark.parametrize("day", ["2027-03-14T00:00Z", "2027-11-07T00:00Z"])
def test_the_slots_are_the_same_whenever_they_are_asked_for(cron, day):
    timetable, start = Timetable(cron, NEW_YORK), datetime.fromisoformat(day)
    slots = list(islice(timetable.times_after(start), 50))
    for minutes in range(0, 600, 5):
        now = start + timedelta(minutes=minutes)
        assert timetable.last_time_between(start, now) == max(
            (s for s in slots if s <= now), default=None
        )
        assert next(timetable.times_after(now)) == min(s for s in slots if s > now)


def test_after_years_only_the_latest_slot_is_found():
    now = datetime(2027, 3, 1, 12, tzinfo=UTC)
    assert Timetable("* * * * * *", NEW_YORK).last_time_between(now.replace(year=1990), now) == now
