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
class Row:
    id: str
    title: str
    source: str
    reads: float


Day = Sequence[Row]


class Account:
    """The published articles, scored as the product scores them."""

    def __init__(self) -> None:
        self.results: list[PostResult] = []
        self.topics: dict[int, Topic] = {}
        self._curves: list[ReadsCurve] = []

    def publish(self, rows: Sequence[Row], day: date, *, imported: bool = False) -> None:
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


def read_rows(path: Path) -> list[Row]:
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
            rows.append(Row(cells["id"], cells["title"], cells.get("source", ""), reads))
        return rows


def days_of(rows: Sequence[Row]) -> list[Day]:
    """Rows that do not fill a last day are left out."""
    return [rows[at : at + CANDIDATES] for at in range(0, len(rows) - CANDIDATES + 1, CANDIDATES)]


def replay(
    days: Sequence[Day], seed: int, picks: int = PICKS, history: Sequence[Row] = ()
) -> list[Day]:
    """Each day's picks. `history` is imported first: titles and reads, one for each day before."""
    chance, account, picked = random.Random(seed), Account(), []
    for ago, row in enumerate(history, -len(history)):
        account.publish([row], START.date() + timedelta(days=ago), imported=True)
    for number, day in enumerate(days):
        now, offered = START + timedelta(days=number), chance.sample(day, len(day))
        stories = [story_of(place, row.title, row.source, now) for place, row in enumerate(offered)]
        examples = build_examples(reversed(account.results), account.topics, now.date())
        best, _ = rank_stories(stories, examples, now, picks)
        picked.append([offered[story.id] for story in best])
        account.publish(picked[-1], now.date())
    return picked


def story_of(number: int, title: str, source: str, now: datetime) -> Story:
    return Story((StoredItem(number, source, source, str(number), title, "", None, now, now),))


def gains(days: Sequence[Day], picked: Sequence[Day]) -> list[float]:
    """The logarithm of each day's lift."""
    return [_level(ours) - _level(day) for day, ours in zip(days, picked, strict=True)]


def _level(rows: Day) -> float:
    return fmean(math.log1p(row.reads) for row in rows)


def lift(daily_gains: Sequence[float]) -> float | None:
    return math.exp(fmean(daily_gains)) if daily_gains else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    try:
        days = days_of(read_rows(arguments.file))
    except (OSError, ValueError, csv.Error) as error:
        parser.error(f"cannot replay {arguments.file}: {error}")
    picked = replay(days, arguments.seed)
    found = lift(gains(days, picked)[WARM_UP_DAYS:])
    if arguments.json:
        print(json.dumps({"picks": [[row.id for row in day] for day in picked], "lift": found}))
    elif found is None:
        print(f"{len(days)} days are too few: lift counts from day {WARM_UP_DAYS + 1}.")
    else:
        print(f"Lift from day {WARM_UP_DAYS + 1} of {len(days)}: {found:.2f}")


if __name__ == "__main__":
    main()
