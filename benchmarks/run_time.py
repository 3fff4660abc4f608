"""How much longer a run takes than its longest chain of model calls, at 2 s a call.

    python -m benchmarks.run_time DATA [--rounds 3]

DATA holds `feeds/` and `pages/`. Needs the `test` extra. Each round times `publisher run` from its
start to its exit, and a daemon's run from being queued to its end. Exits 1 if a target is missed.
"""

import argparse
import os
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks.workload import Workload, start_workload
from publisher.actions.runs import start_run
from publisher.app import Services
from publisher.domain.runs import Run
from publisher.storage.tables import model_calls

SECONDS_A_CALL = 2
MAX_TIMES, GRACE_SECONDS = 1.15, 1


def longest_chain_seconds(services: Services, run: Run, articles: int) -> float:
    """Return the model's time on the critical path: picking, then the article with most calls."""
    query = model_calls.select().filter_by(run_id=run.id)
    calls = Counter(call.article_id for call in services.store.database.rows(query))
    choosing = calls.pop(None)
    if run.status != "done" or len(calls) != articles:
        sys.exit(f"The run is {run.status}, with {len(calls)} articles: {run.fault}")
    return SECONDS_A_CALL * (choosing + max(calls.values()))


def time_by_command(load: Workload, services: Services) -> tuple[Run, float]:
    """Run `publisher run`, and return the run and the command's seconds."""
    began = time.monotonic()
    run_id = int(load.home.json("run")["run"])
    return services.store.runs.get(run_id), time.monotonic() - began


def time_in_daemon(load: Workload, services: Services) -> tuple[Run, float]:
    """Have a daemon make a run, and return the run and its seconds from queued to finished.

    A dry run comes first, since a daemon loads its libraries once in its life.
    """
    with load.home.daemon():
        load.agents.seconds = 0
        wait_for_run(services, start_run(services, None, dry_run=True))
        load.agents.seconds = SECONDS_A_CALL
        run = wait_for_run(services, start_run(services, None))
    return run, (run.finished_at - run.created_at).total_seconds()


def wait_for_run(services: Services, run: Run) -> Run:
    """Wait until the run has finished, and return it."""
    while not (run := services.store.runs.get(run.id)).finished_at:
        time.sleep(0.2)
    return run


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    given, missed = parser.parse_args(), False
    for label, time_run in (("in daemon", time_in_daemon), ("by command", time_by_command)):
        for articles in (3, 8):
            times, chains = [], []
            for _ in range(given.rounds):
                with start_workload(given.data, articles, SECONDS_A_CALL) as load:
                    services = load.home.services()
                    run, seconds = time_run(load, services)
                    times.append(seconds)
                    chains.append(longest_chain_seconds(services, run, articles))
            most = MAX_TIMES * min(chains) + GRACE_SECONDS
            missed |= median(times) > most
            print(
                f"{label}, {articles} articles: {median(times):.1f} s "
                f"({min(times):.1f} to {max(times):.1f}); chain {min(chains)} s, "
                f"target {most:.1f} s; load {os.getloadavg()[0]:.1f}"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
