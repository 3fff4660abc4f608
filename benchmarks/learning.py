"""Every figure on learning, and its plot: python -m benchmarks.learning TABLE.csv... --plot OUT.svg

The tables are those that replay.py takes.
"""

import argparse
import math
import random
import time
import tracemalloc
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import fmean, quantiles

from benchmarks.lift_plot import plot
from benchmarks.replay import (
    START,
    WARM_UP_DAYS,
    Day,
    Row,
    days_of,
    gains,
    read_rows,
    replay,
    story_of,
)
from publisher.domain.readings import PostResult
from publisher.memory.prediction import build_examples
from publisher.pipeline.collect import rank_stories

SEEDS = range(10)
NEW_USERS, HISTORY = 100, 300


def say(what: str, runs: Sequence[Sequence[float]]) -> None:
    lifts = [math.exp(fmean(run)) for run in runs]
    print(f"  {what}: {fmean(lifts):.3f} ({min(lifts):.2f} to {max(lifts):.2f})", flush=True)


def played(days: Sequence[Day], seed: int) -> list[float]:
    return gains(days, replay(days, seed))


def shuffled(rows: Sequence[Row], seed: int) -> list[Row]:
    reads = random.Random(f"reads {seed}").sample([row.reads for row in rows], len(rows))
    return [replace(row, reads=count) for row, count in zip(rows, reads, strict=True)]


def new_users(days: Sequence[Day], history: int) -> str:
    """Each starts on a random day of the second half. Its history is drawn from the first."""
    half, found = len(days) // 2, []
    earlier = [row for day in days[:half] for row in day]
    for seed in range(NEW_USERS):
        chance = random.Random(seed)
        start = chance.randint(half, len(days) - WARM_UP_DAYS)
        month = days[start : start + WARM_UP_DAYS]
        found.append(fmean(gains(month, replay(month, seed, 1, chance.sample(earlier, history)))))
    low, *_, high = map(math.exp, quantiles(found, n=10))
    return f"{math.exp(fmean(found)):.2f} (eight in ten get {low:.2f} to {high:.2f})"


def cost(rows: Sequence[Row], articles: int) -> str:
    """Of ranking 300 stories, once the articles' results are in memory."""
    results = [
        PostResult(
            n, None, "", row.title, START.date() - timedelta(days=n // 8), 0, None, n % 3 - 1
        )
        for n in range(articles)
        for row in [rows[n % len(rows)]]
    ]
    stories = [story_of(n, row.title, row.source, START) for n, row in enumerate(rows[-300:])]
    started = time.process_time()
    rank_stories(stories, build_examples(results, {}, START.date()), START, 20)
    seconds = time.process_time() - started
    tracemalloc.start()
    rank_stories(stories, build_examples(results, {}, START.date()), START, 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} s of CPU, {peak / 1e6:.0f} MB"


def measure(rows: Sequence[Row]) -> list[float]:
    """Prints the figures, and gives each day's gain, averaged over the seeds."""
    days = days_of(rows)
    half = len(days) // 2
    whole = [played(days, seed) for seed in SEEDS]
    say("Whole file", [run[WARM_UP_DAYS:] for run in whole])
    say("First half", [run[WARM_UP_DAYS:half] for run in whole])
    say("Second half, carrying on", [run[half:] for run in whole])
    say("Second half, afresh", [played(days[half:], seed)[WARM_UP_DAYS:] for seed in SEEDS])
    shortest = [sorted(day, key=lambda row: len(row.title))[:3] for day in days]
    say("Shortest titles, no learning", [gains(days, shortest)[WARM_UP_DAYS:]])
    print(f"  New user, no history: {new_users(days, 0)}")
    print(f"  New user, {HISTORY} imported: {new_users(days, HISTORY)}")
    say("Shuffled", [played(days_of(shuffled(rows, seed)), seed)[WARM_UP_DAYS:] for seed in SEEDS])
    for articles in (1000, 30_000):
        print(f"  Ranking with {articles:,} articles: {cost(rows, articles)}")
    return [fmean(day) for day in zip(*whole, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    daily = {}
    for table in arguments.tables:
        rows = read_rows(table)
        if len(days_of(rows)) <= 2 * WARM_UP_DAYS + 1:
            parser.error(f"{table} is too short: each half needs over {WARM_UP_DAYS} days")
        print(f"{table.name}, {len(days_of(rows))} days")
        daily[table.stem] = measure(rows)
    if arguments.plot:
        arguments.plot.write_text(plot(daily), encoding="utf-8")


if __name__ == "__main__":
    main()
