"""Replays a table of titles and reads through the ranker: replay.py FILE.csv --seed N --json

The table has the columns id, title, source and reads. Each 20 rows in order are one day's
candidates, all equally fresh. The top 3 are picked, and only their reads are revealed, the next
day. The seed shuffles each day's candidates, which decides ties.
"""

import argparse
import csv
import json
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from statistics import fmean

from publisher.domain.articles import Topic
from publisher.domain.readings import PostResult
from publisher.domain.stories import StoredItem, Story
from publisher.memory.prediction import build_examples
from publisher.pipeline.collect import rank_stories
from publisher.readership.comparing import (
    MAX_NEIGHBOUR_DISTANCE,
    ReadsCurve,
    score_against_neighbours,
)

CANDIDATES, PICKS, WARM_UP_DAYS = 20, 3, 30
START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class TableRow:
    """One row of the table: a story that could be picked, and the reads that it got."""

    id: str
    title: str
    source: str
    reads: float


Day = Sequence[TableRow]


class SimulatedAccount:
    """The published articles, scored as the product scores them."""

    def __init__(self) -> None:
        self.results: list[PostResult] = []
        self.topics: dict[int, Topic] = {}
        self._curves: list[ReadsCurve] = []

    def publish(self, rows: Sequence[TableRow], day: date, *, imported: bool = False) -> None:
        """Add a day's articles with their reads, and score again those that they affect."""
        for row in rows:
            number, reads = len(self.results) + 1, round(row.reads)
            ours = None if imported else number
            self.results.append(PostResult(number, ours, "", row.title, day, reads, None, None))
            self._curves.append(ReadsCurve.from_totals(day, {day + timedelta(days=1): reads}))
            if ours:
                sources = (row.source,)
                self.topics[ours] = Topic(row.id, row.title, "", "", "en", (), (), sources=sources)
        for place in range(
            max(len(self.results) - len(rows) - MAX_NEIGHBOUR_DISTANCE, 0), len(self.results)
        ):
            self.results[place] = replace(
                self.results[place], score=score_against_neighbours(self._curves, place)
            )


def read_rows(path: Path) -> list[TableRow]:
    """Read the table, and raise `ValueError` on a missing column or a bad count of reads."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        table = csv.DictReader(file, restval="")
        if missing := {"id", "title", "reads"}.difference(table.fieldnames or ()):
            raise ValueError(f"it has no column named {' or '.join(sorted(missing))}")
        rows = []
        for cells in table:
            if not any(cells.values()):
                continue
            try:
                reads = float(cells["reads"])
            except ValueError:
                reads = math.nan
            if not 0 <= reads < math.inf:
                raise ValueError(f"line {table.line_num} has {cells['reads']!r} for its reads")
            rows.append(TableRow(cells["id"], cells["title"], cells.get("source", ""), reads))
        return rows


def split_into_days(rows: Sequence[TableRow]) -> list[Day]:
    """Split the rows into days of candidates. Rows that do not fill a last day are left out."""
    return [rows[at : at + CANDIDATES] for at in range(0, len(rows) - CANDIDATES + 1, CANDIDATES)]


def replay(
    days: Sequence[Day], seed: int, picks: int = PICKS, history: Sequence[TableRow] = ()
) -> list[Day]:
    """Rank each day's candidates with what earlier picks revealed, and return each day's picks.

    `history` is imported first: titles and reads, one for each day before.
    """
    chance, account, picked = random.Random(seed), SimulatedAccount(), []
    for ago, row in enumerate(history, -len(history)):
        account.publish([row], START.date() + timedelta(days=ago), imported=True)
    for number, day in enumerate(days):
        now, offered = START + timedelta(days=number), chance.sample(day, len(day))
        stories = [
            make_story(place, row.title, row.source, now) for place, row in enumerate(offered)
        ]
        examples = build_examples(reversed(account.results), account.topics, now.date())
        best, _ = rank_stories(stories, examples, now, picks)
        picked.append([offered[story.id] for story in best])
        account.publish(picked[-1], now.date())
    return picked


def make_story(number: int, title: str, source: str, now: datetime) -> Story:
    """Make a story of one item, with only a title and a source."""
    return Story((StoredItem(number, source, source, str(number), title, "", None, now, now),))


def daily_gains(days: Sequence[Day], picked: Sequence[Day]) -> list[float]:
    """Return the logarithm of each day's lift: its picks' reads over all its candidates'."""
    return [
        _mean_log_reads(ours) - _mean_log_reads(day) for day, ours in zip(days, picked, strict=True)
    ]


def _mean_log_reads(rows: Day) -> float:
    return fmean(math.log1p(row.reads) for row in rows)


def overall_lift(gains: Sequence[float]) -> float | None:
    """Return the geometric mean of the days' lifts, or None if there are no days."""
    return math.exp(fmean(gains)) if gains else None


def main() -> None:
    """Replay the table, and print the lift."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    try:
        days = split_into_days(read_rows(arguments.file))
    except (OSError, ValueError, csv.Error) as error:
        parser.error(f"cannot replay {arguments.file}: {error}")
    picked = replay(days, arguments.seed)
    found = overall_lift(daily_gains(days, picked)[WARM_UP_DAYS:])
    if arguments.json:
        print(json.dumps({"picks": [[row.id for row in day] for day in picked], "lift": found}))
    elif found is None:
        print(f"{len(days)} days are too few: lift counts from day {WARM_UP_DAYS + 1}.")
    else:
        print(f"Lift from day {WARM_UP_DAYS + 1} of {len(days)}: {found:.2f}")


if __name__ == "__main__":
    main()
