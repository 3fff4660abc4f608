"""Times imports, syncs, undoing and the upgrade of read counts, with ten years of history.

    python -m benchmarks.read_counts [--articles N] TABLE.csv...

The tables need a `title` column. It fails if undoing leaves other totals than there were before.
"""

import argparse
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from shutil import copytree

from benchmarks.desk import open_filled_home
from benchmarks.grouping import read_titles
from benchmarks.long_history import ARTICLES, SITES, WORKFLOW
from publisher.actions.derived_readings import refresh_readings
from publisher.actions.read_counts import import_table
from publisher.actions.read_log import undo_entry
from publisher.actions.read_syncs import sync_read_counts
from publisher.actions.typed_reads import set_reads
from publisher.app import Services, open_services
from publisher.domain.readings import ReadsRow
from publisher.readership.contract import PostCounts
from publisher.readership.tables.table import ReadsTable
from publisher.storage.opening import DATABASE_FILE
from tests.support.audience import WithStatistics
from tests.support.formats import FORMATS

SIZES, DAYS_SYNCED, READINGS_UPGRADED = (2_000, 20_000), 31, 30_000
SITE = SITES[-1]


@contextmanager
def timed(label: str) -> Iterator[None]:
    """Print how long the block took."""
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    waited, worked = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{label}: {waited:.2f} s ({worked:.2f} s of CPU)", flush=True)


def count_reads(services: Services) -> int:
    """Return the reads of all posts together."""
    return sum(each.reads for each in services.store.reports.results(WORKFLOW, None))


def time_imports(services: Services) -> None:
    """Preview, import and undo sheets with no links, in which every post has gained a read."""
    known = [r for r in services.store.reports.results(WORKFLOW, None) if r.destination == SITE]
    for size in SIZES:
        rows = [ReadsRow(r.title, None, r.published, r.reads + 1) for r in known[:size]]
        table, label = ReadsTable(rows, []), f"{len(rows):,} rows"
        with timed(f"Preview of {label}"):
            import_table(services, WORKFLOW, table, destination=SITE, dry_run=True)
        with timed(f"Import of {label}"):
            done = import_table(services, WORKFLOW, table, destination=SITE)
        with timed(f"Undo of {label}"):
            undo_entry(services, done.import_id)


def time_a_day(services: Services) -> None:
    """Time what a day brings: a refresh, a sync of the last month's posts, and a typed figure."""
    now = services.clock() + timedelta(days=1)
    services = replace(services, clock=lambda: now)
    since = services.today - timedelta(DAYS_SYNCED)
    recent = services.store.readership.list_published_since(since, [WORKFLOW])
    counts = [
        PostCounts(
            ReadsRow(r.title, r.url, r.published, r.reads + 1, counted_on=services.today),
            r.post_id,
            r.totals,
        )
        for r in recent
        if r.destination == SITE
    ]
    with timed("First refresh of a day"):
        refresh_readings(services)
    with timed("Refresh with nothing changed"):
        refresh_readings(services)
    with timed(f"Sync of {len(counts):,} posts"):
        sync_read_counts(WithStatistics(**vars(services), counts={SITE: counts}), WORKFLOW)
    with timed("One typed figure"):
        set_reads(services, recent[0].article_id, "1万", SITE)


def time_upgrade(services: Services, folder: Path) -> None:
    """Put the articles and the latest readings into a database of format 0001, and open it."""
    home = replace(services.home, path=folder)
    home.data.mkdir(parents=True)
    with closing(sqlite3.connect(home.data / DATABASE_FILE)) as old:
        old.executescript((FORMATS / "0001" / "database.sql").read_text("utf-8"))
        old.execute("ATTACH ? AS new", [str(services.home.data / DATABASE_FILE)])
        for table in ("runs", "articles", "revisions", "deliveries", "readings"):
            names = [
                {row[1] for row in old.execute(f"PRAGMA {schema}.table_info({table})")}
                for schema in ("main", "new")
            ]
            shared = [f'"{name}"' for name in names[0] & names[1]]
            into, values, limit = ", ".join(shared), ", ".join(shared), -1
            if table == "readings":
                into, values, limit = f"{into}, declined", f"{values}, '[]'", READINGS_UPGRADED
            old.execute(
                f"REPLACE INTO main.{table} ({into}) SELECT {values} FROM new.{table} LIMIT {limit}"
            )
        old.commit()
        [count] = old.execute("SELECT count(*) FROM main.readings").fetchone()
    with timed(f"Backup and migration with {count:,} readings"):
        upgraded = open_services(home)
    with timed("First derivation after it"):
        refresh_readings(upgraded)


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if undoing changed the totals."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--articles", type=int, default=ARTICLES)
    given = parser.parse_args()
    titles = [*map(read_titles, given.tables)]
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_filled_home(Path(scratch), titles, given.articles) as home,
    ):
        services = open_services(home)
        before = count_reads(services)
        time_imports(services)
        after = count_reads(services)
        time_a_day(services)
        copytree(home.path / "workflows", Path(scratch, "old", "workflows"))
        time_upgrade(services, Path(scratch, "old"))
    print(f"Reads before the imports: {before:,}; after undoing them: {after:,}")
    return int(before != after)


if __name__ == "__main__":
    raise SystemExit(main())
