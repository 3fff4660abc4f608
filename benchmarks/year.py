"""A year of daily runs in one process, on a simulated clock: the last month against the second.

    python -m benchmarks.year TABLE.csv [--months 12]

The table has the columns title and reads, and 20 rows for each day. Every day the feed gains those
titles, three articles are written, two are approved and one is rejected with a reason, yesterday's
reads come in, and a lesson is drawn. Needs Linux and the `test` extra. Exits 1 on a missed target.
"""

import argparse
import csv
import gc
import json
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass, fields
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.workload import read_resident_megabytes
from publisher.actions.drafts import approve, reject
from publisher.domain.readings import ReadsRow
from publisher.jobs.logs import log_to_console
from publisher.jobs.maintenance import back_up_and_prune
from publisher.jobs.tuning import return_freed_memory, tune_process
from publisher.pipeline.learn import queue_learning
from tests.support.agents import Agents, get_task
from tests.support.feeds import rss
from tests.support.harness import Harness
from tests.support.home import TestHome
from tests.support.model import ModelStandIn
from tests.support.readership import import_reads
from tests.support.web import Site

DAYS_A_MONTH, NEW_A_DAY, ARTICLES = 30, 20, 3
MAX_GROWTH = 0.2
_DAYS_ON_THE_SITE = 40  # longer than a collected item is kept


@dataclass(frozen=True)
class DayMeasurement:
    """What one day's run took."""

    megabytes: float
    seconds: float
    cpu_seconds: float
    prompt_characters: int  # of every request in the run


class LearningAgents(Agents):
    """Agents that draw a new lesson from each rejection."""

    def tutor(self, chat: dict[str, Any]) -> object:
        """Draw a new lesson every day, so that they pile up."""
        text = re.search(r"Too much like (.+)", get_task(chat))[1][:100]
        return {"lessons": [{"text": f"Avoid: {text}", "articles": [self.rejected]}]}


def measure_daily_run(harness: Harness, rows: list[dict[str, str]]) -> DayMeasurement:
    """Move the clock on a day, add these rows to the feed, and measure one run."""
    harness.clock_offset += timedelta(days=1)
    for row in rows:
        harness.news.add(row["title"], published=harness.clock(), guid=row["title"])
    began, cpu = time.perf_counter(), time.process_time()
    run = harness.run()
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    if run.status != "done" or len(harness.articles(run)) != ARTICLES:
        sys.exit(f"Run {run.id} is {run.status}: {run.fault} {harness.notes(run)}")
    sent = sum(len(json.dumps(chat, ensure_ascii=False)) for chat in harness.model.chats)
    return DayMeasurement(read_resident_megabytes(os.getpid()), seconds, cpu, sent)


def simulate_days(
    harness: Harness, rows: list[dict[str, str]], days: int
) -> Iterator[DayMeasurement]:
    """Run, review, import reads and learn for each day, and yield what its run took."""
    reads = {row["title"]: int(row["reads"]) for row in rows}
    counted: list[ReadsRow] = []
    services = harness.services
    for day in range(days):
        yield measure_daily_run(harness, rows[day * NEW_A_DAY : (day + 1) * NEW_A_DAY])
        import_reads(services, "daily", counted)
        *liked, other = harness.articles(harness.store.runs.latest(None, 1)[0])
        for article in liked:
            approve(services, article.id, "mei", accept_flags=True)
        reject(services, other.id, "mei", f"Too much like {other.topic.title}")
        harness.agents.rejected = other.id
        counted = [
            ReadsRow(each.title, None, services.today, reads.get(each.topic.title, 1))
            for each in liked
        ]
        queue_learning(services, services.home.workflow())
        harness.work()
        back_up_and_prune(services)
        clear_stand_ins(harness, day)


def clear_stand_ins(harness: Harness, day: int) -> None:
    """Drop what the stand-ins have piled up: they share this process, whose memory is measured."""
    for kept in (harness.model.chats, harness.model.requests, harness.site.requests):
        kept.clear()
    oldest_kept = (day - _DAYS_ON_THE_SITE) * NEW_A_DAY
    for number in range(max(oldest_kept - NEW_A_DAY, 0), oldest_kept):
        del harness.site.pages[f"/wire/{number}"]
        harness.news.entries[number] = None


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path)
    parser.add_argument("--months", type=int, default=12)
    given = parser.parse_args()
    with given.table.open(encoding="utf-8-sig", newline="") as table:
        rows = list(csv.DictReader(table))
    if given.months < 3 or len(rows) < given.months * DAYS_A_MONTH * NEW_A_DAY:
        parser.error(f"give at least 3 months, and {NEW_A_DAY} rows for each day")
    log_to_console(logging.ERROR)
    tune_process()  # The daemon does all three.
    return_freed_memory()
    gc.freeze()
    names, months = [field.name for field in fields(DayMeasurement)], []
    with tempfile.TemporaryDirectory() as folder, Site() as site, ModelStandIn() as model:
        harness = Harness(TestHome(Path(folder)), site, model)
        harness.home.settings(backups=0)
        harness.reopen()
        harness.agents = LearningAgents(model)
        site.serve("/wire.xml", lambda _: rss("Wire", harness.news.entries[-2 * NEW_A_DAY :]))
        days = simulate_days(harness, rows, given.months * DAYS_A_MONTH)
        print("month", *(f"{name:>18}" for name in names), " load")
        for month in range(1, given.months + 1):
            measured = [astuple(next(days)) for _ in range(DAYS_A_MONTH)]
            months.append([median(column) for column in zip(*measured, strict=True)])
            load = f"{os.getloadavg()[0]:5.1f}"
            print(f"{month:5}", *(f"{each:18.3f}" for each in months[-1]), load, flush=True)
    growth = [last / second - 1 for second, last in zip(months[1], months[-1], strict=True)]
    print("grown", *(f"{each:+18.1%}" for each in growth))
    return int(max(growth) > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
