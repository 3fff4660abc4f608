"""Times the grouping of 2,000 and of 20,000 items: python benchmarks/grouping.py TABLE.csv...

The tables need a `title` column. Real titles are used first; the rest are made by joining the
start of one title to the end of another, so that all are distinct and many half resemble others.
"""

import csv
import random
import sys
import time
import tracemalloc
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean

from publisher.domain.stories import StoredItem
from publisher.jobs.tuning import tune_process
from publisher.sources.grouping import group_into_stories

SMALL, LARGE = 2_000, 20_000
MAX_RATIO = 12
ROUNDS = 3
NOW = datetime(2026, 8, 22, tzinfo=UTC)


def read_titles(path: Path) -> list[str]:
    """Read the `title` column of a CSV file."""
    with path.open(encoding="utf-8-sig", newline="") as table:
        return [row["title"] for row in csv.DictReader(table)]


def split_in_half(title: str) -> tuple[str, str]:
    """Split a title near its middle, at a space if it has one there."""
    middle = len(title) // 2
    cut = max(title.find(" ", middle), middle)
    return title[:cut], title[cut:]


def make_items(tables: list[list[str]]) -> list[StoredItem]:
    """Make distinct items from the titles, all within three days so that time rules out no pair."""
    chance = random.Random(0)
    titles = dict.fromkeys(title for table in tables for title in table)
    while len(titles) < LARGE:
        one, other = chance.sample(chance.choice(tables), 2)
        titles[split_in_half(one)[0] + split_in_half(other)[1]] = None
    items = []
    for number, title in enumerate(chance.sample(list(titles), LARGE)):
        source = f"site{number % 500}"
        lead = " ".join([title, *chance.choices(chance.choice(tables), k=4)])[:300]
        url = f"https://{source}.example/{number}"
        published = NOW - timedelta(days=3 * chance.random())
        items.append(StoredItem(number, source, source, url, title, lead, url, published, NOW))
    return items


def time_grouping(items: list[StoredItem]) -> float:
    """Return the CPU seconds that grouping these items into stories takes."""
    start = time.process_time()
    group_into_stories(items)
    return time.process_time() - start


def time_small_batches(items: list[StoredItem]) -> float:
    """Return the mean time to group each small batch of the items.

    Both sizes then meet the same titles, and as much noise.
    """
    return mean(time_grouping(items[start : start + SMALL]) for start in range(0, LARGE, SMALL))


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    tune_process()  # as every command does
    items = make_items([read_titles(Path(name)) for name in sys.argv[1:]])
    rounds = [(time_small_batches(items), time_grouping(items)) for _ in range(ROUNDS)]
    small, large = map(min, zip(*rounds, strict=True))
    tracemalloc.start()
    stories = group_into_stories(items)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    print(f"{SMALL:,} items: {small:.2f} s")
    print(f"{LARGE:,} items: {large:.2f} s, {len(stories):,} stories, {peak:.0f} MB at the peak")
    print(f"Ratio: {large / small:.1f} (at most {MAX_RATIO})")
    return int(large / small > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
