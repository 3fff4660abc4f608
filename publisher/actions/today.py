"""Figures for the desk's overview: the next scheduled run, and yesterday's reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.readings import Reading
from publisher.domain.time import Timetable

_MAX_POST_AGE = timedelta(days=30)


@dataclass(frozen=True)
class DayOfReads:
    """The reads that one post gained in one day."""

    reading: Reading
    reads: int


def next_run(services: Services, workflow: Workflow) -> datetime | None:
    """Return the time of the workflow's next scheduled run, or None if it has no schedule."""
    cron = workflow.settings.schedule
    return next(Timetable(cron, services.zone).after(services.clock()), None) if cron else None


def reads_yesterday(services: Services, workflows: Sequence[str]) -> list[DayOfReads]:
    """Return the reads that each recent post gained yesterday, the most read first.

    A post counts only if its totals before and after that day are known.
    """
    yesterday = services.today - timedelta(days=1)
    found = []
    for reading in services.store.article_queries.read_since(
        yesterday - _MAX_POST_AGE, list(workflows)
    ):
        after = reading.totals.get(yesterday)
        new = reading.published == yesterday
        before = 0 if new else reading.totals.get(yesterday - timedelta(days=1))
        if after is not None and before is not None:
            found.append(DayOfReads(reading, max(after - before, 0)))
    return sorted(found, key=lambda each: -each.reads)
