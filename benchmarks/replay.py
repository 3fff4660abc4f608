"""Replays a table of titles and reads through the ranker: replay.py FILE.csv --seed N --json

The table has the columns id, title, source, reads and, if it is known, published. Each 20 rows in
order of time are one round's candidates, all equally fresh. The top 3 are picked, and only their
reads become known, 48 hours later. With no times, a round is a day, and its reads are known the
next. The seed shuffles each round's candidates, which decides ties.
"""

import argparse
import csv
import json
import math
import random
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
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

CANDIDATES, PICKS, WARM_UP_ROUNDS = 20, 3, 30
# A table has only final counts. Sooner, they would give away a story that is still running.
DELAY = timedelta(hours=48)
START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class TableRow:
    """One row of the table: a story that could be picked, and the reads that it got."""

    id: str
    title: str
    source: str
    reads: float
    published: datetime
    delay: timedelta = DELAY  # until its reads are known


Round = Sequence[TableRow]


class SimulatedAccount:
    """The published articles whose reads are known, scored as the product scores them."""

    def __init__(self) -> None:
        self.results: list[PostResult] = []
        self.topics: dict[int, Topic] = {}
        self._curves: list[ReadsCurve] = []
        self._waiting: deque[tuple[TableRow, bool]] = deque()

    def publish(self, rows: Sequence[TableRow], *, imported: bool = False) -> None:
        """Add articles, in order of time. An imported one has no source."""
        self._waiting.extend((row, imported) for row in rows)

    def sync(self, now: datetime) -> None:
        """Take in the reads that are known by now, and score again the articles they affect."""
        before = len(self.results)
        while self._waiting and (row := self._waiting[0][0]).published + row.delay <= now:
            _, imported = self._waiting.popleft()
            number, day, reads = len(self.results) + 1, row.published.date(), round(row.reads)
            ours = None if imported else number
            self.results.append(PostResult(number, ours, "", row.title, day, reads, None, None))
            self._curves.append(ReadsCurve.from_totals(day, {day + row.delay: reads}))
            if ours:
                sources = (row.source,)
                self.topics[ours] = Topic(row.id, row.title, "", "", "en", (), (), sources=sources)
        for place in range(max(before - MAX_NEIGHBOUR_DISTANCE, 0), len(self.results)):
            self.results[place] = replace(
                self.results[place], score=score_against_neighbours(self._curves, place)
            )


def read_rows(path: Path) -> list[TableRow]:
    """Read the table in order of time. Raise `ValueError` on a missing column or a bad cell."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        table = csv.DictReader(file, restval="")
        if missing := {"id", "title", "reads"}.difference(table.fieldnames or ()):
            raise ValueError(f"it has no column named {' or '.join(sorted(missing))}")
        rows: list[TableRow] = []
        for cells in table:
            if any(cells.values()):
                try:
                    rows.append(_parse_row(cells, len(rows)))
                except ValueError as error:
                    raise ValueError(f"line {table.line_num} has {error}") from None
        return sorted(rows, key=lambda row: row.published)


def _parse_row(cells: Mapping[str, str], place: int) -> TableRow:
    try:
        reads = float(cells["reads"])
    except ValueError:
        reads = math.nan
    if not 0 <= reads < math.inf:
        raise ValueError(f"{cells['reads']!r} for its reads")
    story = cells["id"], cells["title"], cells.get("source", ""), reads
    if "published" not in cells:
        return TableRow(*story, START + timedelta(days=place // CANDIDATES), timedelta(days=1))
    try:
        published = datetime.fromisoformat(cells["published"].strip())
    except ValueError:
        raise ValueError(f"{cells['published']!r} for a time like 2026-08-12T21:00") from None
    return TableRow(*story, published.replace(tzinfo=published.tzinfo or UTC))


def split_into_rounds(rows: Sequence[TableRow]) -> list[Round]:
    """Split the rows into rounds of candidates. Rows that do not fill a last one are left out."""
    return [rows[at : at + CANDIDATES] for at in range(0, len(rows) - CANDIDATES + 1, CANDIDATES)]


def replay(rounds: Sequence[Round], seed: int, archive: Sequence[TableRow] = ()) -> list[Round]:
    """Rank each round's candidates with the reads known by then, and return each round's picks.

    `archive` is earlier rows, which the account imports.
    """
    chance, account = random.Random(seed), SimulatedAccount()
    picked: list[Round] = []
    account.publish(archive, imported=True)
    for candidates in rounds:
        now, offered = candidates[-1].published, chance.sample(candidates, len(candidates))
        stories = [
            make_story(place, row.title, row.source, now) for place, row in enumerate(offered)
        ]
        account.sync(now)
        examples = build_examples(reversed(account.results), account.topics, now.date())
        best, _ = rank_stories(stories, examples, now, PICKS)
        picked.append([replace(offered[story.id], published=now) for story in best])
        account.publish(picked[-1])
    return picked


def pick_by_rule(
    rounds: Sequence[Round], seed: int, rule: Callable[[TableRow], float]
) -> list[Round]:
    """Return each round's picks by a rule that does not learn: those that it scores highest."""
    chance = random.Random(seed)
    return [
        sorted(chance.sample(each, len(each)), key=rule, reverse=True)[:PICKS] for each in rounds
    ]


def make_story(number: int, title: str, source: str, now: datetime) -> Story:
    """Make a story of one item, with only a title and a source."""
    return Story((StoredItem(number, source, source, str(number), title, "", None, now, now),))


def measure_gains(rounds: Sequence[Round], picked: Sequence[Round]) -> list[float]:
    """Return the logarithm of each round's lift: its picks' reads over all its candidates'."""
    return [
        _mean_log_reads(ours) - _mean_log_reads(offered)
        for offered, ours in zip(rounds, picked, strict=True)
    ]


def _mean_log_reads(rows: Round) -> float:
    return fmean(math.log1p(row.reads) for row in rows)


def overall_lift(gains: Sequence[float]) -> float:
    """Return the geometric mean of the rounds' lifts."""
    return math.exp(fmean(gains))


def main() -> None:
    """Replay the whole table for an account that starts with nothing, and print the lift."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    try:
        rounds = split_into_rounds(read_rows(arguments.file))
    except (OSError, ValueError, csv.Error) as error:
        parser.error(f"cannot replay {arguments.file}: {error}")
    picked = replay(rounds, arguments.seed)
    gains = measure_gains(rounds, picked)[WARM_UP_ROUNDS:]
    lift = overall_lift(gains) if gains else None
    if arguments.json:
        print(json.dumps({"picks": [[row.id for row in each] for each in picked], "lift": lift}))
    elif lift is None:
        print(f"{len(rounds)} rounds are too few: lift counts from round {WARM_UP_ROUNDS + 1}.")
    else:
        shortest = pick_by_rule(rounds, arguments.seed, lambda row: -len(row.title))
        baseline = overall_lift(measure_gains(rounds, shortest)[WARM_UP_ROUNDS:])
        print(f"Lift from round {WARM_UP_ROUNDS + 1} of {len(rounds)}: {lift:.2f}")
        print(f"The shortest titles, with no learning: {baseline:.2f}")


if __name__ == "__main__":
    main()
