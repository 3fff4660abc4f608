"""Every figure on learning, and its plot: python -m benchmarks.learning TABLE.csv... --plot OUT.svg

The tables are those that replay.py takes.
"""

import argparse
import math
import random
import time
import tracemalloc
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from html import escape
from itertools import cycle
from pathlib import Path
from statistics import fmean, quantiles

from benchmarks.replay import (
    START,
    WARM_UP_DAYS,
    Day,
    TableRow,
    daily_gains,
    make_story,
    read_rows,
    replay,
    split_into_days,
)
from publisher.domain.readings import PostResult
from publisher.memory.prediction import build_examples
from publisher.pipeline.collect import rank_stories

WINDOW_DAYS = 30
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 700, 40, 290
_COLOURS = "#c2410c", "#1d4ed8", "#15803d", "#7e22ce"

SEEDS = range(10)
NEW_USERS, HISTORY = 100, 300


def plot_lift(gains_by_table: Mapping[str, Sequence[float]]) -> str:
    """Draw each table's lift over time, as SVG."""
    curves = {name: _running_lift(gains) for name, gains in gains_by_table.items()}
    lifts = [lift for curve in curves.values() for lift in curve.values()]
    low, high = math.floor(2 * min(0.9, *lifts)), math.ceil(2 * max(1.1, *lifts))  # in halves
    last = max(map(len, gains_by_table.values()))

    def x(day: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * day / last, 1)

    def y(lift: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (2 * lift - low) / (high - low), 1)

    heading = f"Lift over the past {WINDOW_DAYS} days (1× is chance; dashed: the second half)"
    parts = [_svg_text(_LEFT, 22, heading, "start"), _svg_text(x(last / 2), _BOTTOM + 36, "Day")]
    for lift in (half / 2 for half in range(low, high + 1)):
        shade = "#555" if lift == 1 else "#ddd"
        parts.append(f'<path d="M{_LEFT} {y(lift)}H{_RIGHT}" stroke="{shade}"/>')
        parts.append(_svg_text(_LEFT - 6, y(lift) + 4, f"{lift:g}×", "end"))
    step = 50 * math.ceil(last / 500)
    parts += [_svg_text(x(day), _BOTTOM + 18, str(day)) for day in range(0, last + 1, step)]
    for row, ((name, curve), colour) in enumerate(zip(curves.items(), cycle(_COLOURS))):
        half = len(gains_by_table[name]) // 2
        for days, dashes in ((range(half + 1), "none"), (range(half, last + 1), "5 2")):
            points = " ".join(f"{x(day)},{y(curve[day])}" for day in days if day in curve)
            parts.append(
                f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2" '
                f'stroke-dasharray="{dashes}"/>'
            )
        parts.append(_svg_text(_RIGHT, _TOP + 16 * (row + 1), name, "end", colour))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 340" font-family="sans-serif" '
        'font-size="13">\n<rect width="720" height="340" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _running_lift(gains: Sequence[float]) -> dict[int, float]:
    ends = range(WINDOW_DAYS, len(gains) + 1)
    return {day: math.exp(fmean(gains[day - WINDOW_DAYS : day])) for day in ends}


def _svg_text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def print_lift(what: str, runs: Sequence[Sequence[float]]) -> None:
    """Print the mean and the range of several replays' lifts."""
    lifts = [math.exp(fmean(run)) for run in runs]
    print(f"  {what}: {fmean(lifts):.3f} ({min(lifts):.2f} to {max(lifts):.2f})", flush=True)


def replay_gains(days: Sequence[Day], seed: int) -> list[float]:
    """Replay the days, and return the logarithm of each day's lift."""
    return daily_gains(days, replay(days, seed))


def shuffle_reads(rows: Sequence[TableRow], seed: int) -> list[TableRow]:
    """Deal the reads out to the rows at random, so that there is nothing to learn."""
    reads = random.Random(f"reads {seed}").sample([row.reads for row in rows], len(rows))
    return [replace(row, reads=count) for row, count in zip(rows, reads, strict=True)]


def measure_new_users(days: Sequence[Day], history: int) -> str:
    """Describe the lift in a new user's first month, given `history` imported posts.

    Each starts on a random day of the second half. Its history is drawn from the first.
    """
    half, found = len(days) // 2, []
    earlier = [row for day in days[:half] for row in day]
    for seed in range(NEW_USERS):
        chance = random.Random(seed)
        start = chance.randint(half, len(days) - WARM_UP_DAYS)
        month = days[start : start + WARM_UP_DAYS]
        found.append(
            fmean(daily_gains(month, replay(month, seed, 1, chance.sample(earlier, history))))
        )
    low, *_, high = map(math.exp, quantiles(found, n=10))
    return f"{math.exp(fmean(found)):.2f} (eight in ten get {low:.2f} to {high:.2f})"


def measure_ranking_cost(rows: Sequence[TableRow], articles: int) -> str:
    """Describe the CPU time and memory of ranking 300 stories against so many past articles."""
    results = [
        PostResult(
            n, None, "", row.title, START.date() - timedelta(days=n // 8), 0, None, n % 3 - 1
        )
        for n in range(articles)
        for row in [rows[n % len(rows)]]
    ]
    stories = [make_story(n, row.title, row.source, START) for n, row in enumerate(rows[-300:])]
    started = time.process_time()
    rank_stories(stories, build_examples(results, {}, START.date()), START, 20)
    seconds = time.process_time() - started
    tracemalloc.start()
    rank_stories(stories, build_examples(results, {}, START.date()), START, 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} s of CPU, {peak / 1e6:.0f} MB"


def measure_table(rows: Sequence[TableRow]) -> list[float]:
    """Print a table's figures, and return each day's gain, averaged over the seeds."""
    days = split_into_days(rows)
    half = len(days) // 2
    whole = [replay_gains(days, seed) for seed in SEEDS]
    print_lift("Whole file", [run[WARM_UP_DAYS:] for run in whole])
    print_lift("First half", [run[WARM_UP_DAYS:half] for run in whole])
    print_lift("Second half, carrying on", [run[half:] for run in whole])
    print_lift(
        "Second half, afresh", [replay_gains(days[half:], seed)[WARM_UP_DAYS:] for seed in SEEDS]
    )
    shortest = [sorted(day, key=lambda row: len(row.title))[:3] for day in days]
    print_lift("Shortest titles, no learning", [daily_gains(days, shortest)[WARM_UP_DAYS:]])
    print(f"  New user, no history: {measure_new_users(days, 0)}")
    print(f"  New user, {HISTORY} imported: {measure_new_users(days, HISTORY)}")
    print_lift(
        "Shuffled",
        [
            replay_gains(split_into_days(shuffle_reads(rows, seed)), seed)[WARM_UP_DAYS:]
            for seed in SEEDS
        ],
    )
    for articles in (1000, 30_000):
        print(f"  Ranking with {articles:,} articles: {measure_ranking_cost(rows, articles)}")
    return [fmean(day) for day in zip(*whole, strict=True)]


def main() -> None:
    """Print each table's figures, and draw the plot if it is asked for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    daily = {}
    for table in arguments.tables:
        rows = read_rows(table)
        if len(split_into_days(rows)) <= 2 * WARM_UP_DAYS + 1:
            parser.error(f"{table} is too short: each half needs over {WARM_UP_DAYS} days")
        print(f"{table.name}, {len(split_into_days(rows))} days")
        daily[table.stem] = measure_table(rows)
    if arguments.plot:
        arguments.plot.write_text(plot_lift(daily), encoding="utf-8")


if __name__ == "__main__":
    main()
