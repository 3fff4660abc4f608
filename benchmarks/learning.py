"""Every figure on learning: python -m benchmarks.learning TABLE.csv...

The tables are those that replay.py takes. README.md, beside this, has the protocol.
"""

import argparse
import csv
import math
import random
import re
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from statistics import fmean

from benchmarks.replay import (
    START,
    Round,
    TableRow,
    make_story,
    measure_gains,
    overall_lift,
    pick_by_rule,
    read_rows,
    replay,
    split_into_rounds,
)
from publisher.domain.text import count_words
from publisher.memory.prediction import MAX_EXAMPLES, StoryTraits, TrainingExample
from publisher.pipeline.collect import rank_stories

AIM = 1.2  # times the baseline
SMALL_ARCHIVE = 300
SEEDS, RULE_SEEDS = range(3), range(100)
RESAMPLES, MIN_BLOCKS, MIN_WEEKS = 10_000, 4, 10
RULES: dict[str, Callable[[TableRow], float]] = {
    "shortest titles": lambda row: -len(row.title),
    "longest titles": lambda row: len(row.title),
    "fewest words": lambda row: -count_words(row.title),
    "newest": lambda row: row.published.timestamp(),
    "oldest": lambda row: -row.published.timestamp(),
    "with a digit": lambda row: bool(re.search(r"\d", row.title)),
    "without a digit": lambda row: not re.search(r"\d", row.title),
    "questions": lambda row: bool(re.search("[?？]", row.title)),
}


@dataclass(frozen=True)
class Parts:
    """A table's rounds: the earlier ones for tuning, and the later ones held back."""

    tuning: Sequence[Round]
    held_back: Sequence[Round]

    @classmethod
    def split(cls, rows: Sequence[TableRow]) -> "Parts":
        """Split the rows' rounds at the middle of their calendar days."""
        rounds = split_into_rounds(rows)
        days = sorted(set(map(_get_day, rounds)))
        count = sum(_get_day(each) < days[len(days) // 2] for each in rounds)
        return cls(rounds[:count], rounds[count:])

    @property
    def days(self) -> list[date]:
        """The day of each held-back round."""
        return list(map(_get_day, self.held_back))

    @cached_property
    def best_rule(self) -> str:
        """The rule that does best on the tuning part."""
        return find_best_rule(self.tuning)

    def replay_account(self, imported: int) -> list[float]:
        """Return each held-back round's gain, for an account that imports so many earlier rows."""
        earlier, runs = [row for each in self.tuning for row in each], []
        # A whole archive leaves a seed nothing to draw, and no ties to break.
        for seed in SEEDS if imported < len(earlier) else SEEDS[:1]:
            places = random.Random(seed).sample(range(len(earlier)), min(imported, len(earlier)))
            archive = [earlier[place] for place in sorted(places)]
            picked = replay(self.held_back, seed, archive)
            runs.append(measure_gains(self.held_back, picked))
        return list(map(fmean, zip(*runs, strict=True)))


def _get_day(candidates: Round) -> date:
    return candidates[-1].published.date()


def replay_rule(rounds: Sequence[Round], name: str) -> list[float]:
    """Return each round's gain by a rule that does not learn, averaged over ways to break ties."""
    runs = (measure_gains(rounds, pick_by_rule(rounds, seed, RULES[name])) for seed in RULE_SEEDS)
    return list(map(fmean, zip(*runs, strict=True)))


def find_best_rule(rounds: Sequence[Round]) -> str:
    """Name the rule with the highest lift in these rounds."""
    return max(RULES, key=lambda name: fmean(replay_rule(rounds, name)))


def estimate_interval(gains: Sequence[float], days: Sequence[date]) -> tuple[float, float]:
    """Return a 95% interval for the lift of these gains, by resampling whole days or weeks.

    Rounds of one day share stories, so they are not independent. The bootstrap is studentised,
    as plain percentiles are far too narrow for a handful of blocks.
    """
    width = 7 if len(set(days)) >= 7 * MIN_WEEKS else 1
    grouped: defaultdict[int, list[float]] = defaultdict(list)
    for gain, day in zip(gains, days, strict=True):
        grouped[(day - days[0]).days // width].append(gain)
    blocks = [(sum(each), len(each)) for each in grouped.values()]
    mean, error = _estimate_mean(blocks)
    chance = random.Random(0)
    resampled = (_estimate_mean(chance.choices(blocks, k=len(blocks))) for _ in range(RESAMPLES))
    misses = sorted(abs(other - mean) / max(its_error, 1e-9) for other, its_error in resampled)
    margin = misses[round(0.95 * RESAMPLES)] * error
    return math.exp(mean - margin), math.exp(mean + margin)


def _estimate_mean(blocks: Sequence[tuple[float, int]]) -> tuple[float, float]:
    """Return the mean gain and its standard error, from each block's total and count."""
    rounds = sum(count for _, count in blocks)
    mean = sum(total for total, _ in blocks) / rounds
    return mean, math.hypot(*(total - mean * count for total, count in blocks)) / rounds


def describe_lift(gains: Sequence[float], days: Sequence[date]) -> str:
    """Write a lift with its interval."""
    low, high = estimate_interval(gains, days)
    return f"{overall_lift(gains):.2f} ({low:.2f} to {high:.2f})"


def shuffle_reads(rows: Sequence[TableRow]) -> list[TableRow]:
    """Deal the reads out to the rows at random, so that there is nothing to learn."""
    reads = random.Random("reads").sample([row.reads for row in rows], len(rows))
    return [replace(row, reads=count) for row, count in zip(rows, reads, strict=True)]


def measure_ranking_cost(rows: Sequence[TableRow]) -> str:
    """Describe the CPU time and memory of ranking 300 stories against the most past articles."""

    def rank(mark: str) -> None:
        titles = [f"{rows[n % len(rows)].title} {mark}{n}" for n in range(MAX_EXAMPLES)]  # uncached
        examples = [TrainingExample(StoryTraits(each), len(each) % 3 - 1, 1) for each in titles]
        stories = [make_story(n, row.title, row.source, START) for n, row in enumerate(rows[-300:])]
        rank_stories(stories, examples, START, 20)

    started = time.process_time()
    rank("a")
    seconds = time.process_time() - started
    tracemalloc.start()
    rank("b")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{seconds:.2f} s of CPU, {peak / 1e6:.0f} MB"


def measure_table(rows: Sequence[TableRow]) -> bool:
    """Print a table's figures, and tell whether the account with an archive reaches the aim."""
    parts = Parts.split(rows)
    days, baseline = parts.days, replay_rule(parts.held_back, parts.best_rule)
    print(f"  Held back: {len(days)} rounds on {len(set(days))} days, from {days[0]}")
    print(f"  Baseline, {parts.best_rule}: {overall_lift(baseline):.2f}")
    best = find_best_rule(parts.held_back)
    print(f"  Best in hindsight, {best}: {overall_lift(replay_rule(parts.held_back, best)):.2f}")
    accounts = {"Whole archive": len(rows), f"{SMALL_ARCHIVE} posts": SMALL_ARCHIVE, "Nothing": 0}
    ratios = []
    for name, imported in accounts.items():
        gains = parts.replay_account(imported)
        leads = [ours - theirs for ours, theirs in zip(gains, baseline, strict=True)]
        ratios.append(overall_lift(leads))
        over = describe_lift(leads, days)
        print(f"  {name}: {overall_lift(gains):.2f}; over the baseline, {over}", flush=True)
    control = Parts.split(shuffle_reads(rows)).replay_account(len(rows))
    print(f"  Reads shuffled: {describe_lift(control, days)}")
    print(f"  Ranking with {MAX_EXAMPLES:,} articles: {measure_ranking_cost(rows)}")
    print(f"  The aim of {AIM} times the baseline is {'met' if ratios[0] >= AIM else 'missed'}.")
    return ratios[0] >= AIM


def main() -> int:
    """Print each table's figures, and return 1 if any misses the aim."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    arguments = parser.parse_args()
    met = []
    for table in arguments.tables:
        try:
            rows = read_rows(table)
        except (OSError, ValueError, csv.Error) as error:
            parser.error(f"cannot replay {table}: {error}")
        if len(set(map(_get_day, split_into_rounds(rows)))) < 2 * MIN_BLOCKS:
            parser.error(f"{table} is too short: each part needs {MIN_BLOCKS} days")
        print(table.name)
        met.append(measure_table(rows))
    return int(not all(met))


if __name__ == "__main__":
    raise SystemExit(main())
