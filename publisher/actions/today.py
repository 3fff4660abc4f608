"""The state of the newsroom at a glance."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.readings import Reading
from publisher.domain.timetable import Timetable

_STILL_READ = timedelta(days=30)


@dataclass(frozen=True)
class DayOfReads:
    reading: Reading
    reads: int


def next_run(services: Services, workflow: Workflow) -> datetime | None:
    cron = workflow.settings.schedule
    return next(Timetable(cron, services.zone).after(services.clock()), None) if cron else None


def reads_yesterday(services: Services, workflows: Sequence[str]) -> list[DayOfReads]:
    """The most read first. A post counts only if its totals before and after that day are known."""
    yesterday = services.today - timedelta(days=1)
    found = []
    for reading in services.store.article_queries.read_since(
        yesterday - _STILL_READ, list(workflows)
    ):
        after = reading.totals.get(yesterday)
        new = reading.published == yesterday
        before = 0 if new else reading.totals.get(yesterday - timedelta(days=1))
        if after is not None and before is not None:
            found.append(DayOfReads(reading, max(after - before, 0)))
    return sorted(found, key=lambda each: -each.reads)
