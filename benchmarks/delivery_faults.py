"""A seeded fault run of delivery, against a real WordPress and the WeChat stand-in.

    python -m benchmarks.delivery_faults [--seed 1] [--faults 1000] [--workers N] [--keep FOLDER]

Needs the `test` extra and `scripts/wordpress-up --install`, and for `--workers` PostgreSQL's
programs. The seed fixes the editor's plots and each proxy's dice; which request meets which fault
also depends on timing. Exits 1 if a target is missed.
"""

import argparse
import logging
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from benchmarks.fault_run.oracle import VERDICTS
from benchmarks.fault_run.proxy import FAULTS
from benchmarks.fault_run.run import SERVE, WORKER, Outcome, Size, fault_run
from publisher.runtime.logs import log_to_console
from tests.support.postgres import running_cluster
from tests.support.wordpress import started_wordpress

LEAST_SETTLED = 0.95


def print_outcome(outcome: Outcome) -> None:
    print(f"{'':<10}", *(f"{fault:>15}" for fault in FAULTS))
    for name, faults in outcome.faults.items():
        print(f"{name:<10}", *(f"{faults[fault]:>15}" for fault in FAULTS))
    spoilt = sum(faults.total() for faults in outcome.faults.values())
    print(f"{spoilt:,} of {outcome.requests:,} requests spoilt, and {outcome.kills} kills.")
    print("The editor:", ", ".join(f"{count} {step}" for step, count in outcome.steps.items()))
    broken = outcome.broken()
    for verdict, name in VERDICTS.items():
        reasons = [why for each, why in broken if each == verdict]
        print(f"{name}: {len(reasons)}", *reasons, sep="\n  ")
    print(f"Settled without a person: {outcome.settled:.1%} of {len(outcome.evidence)} deliveries")
    asks = Counter((each.destination, each.claim.asks[:70]) for each in outcome.asking)
    for (name, why), count in asks.most_common():
        print(f"  {count} at {name}: {why}…")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--workers", type=int, help="on PostgreSQL, in place of one daemon")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the home and log")
    given = parser.parse_args()
    log_to_console(logging.ERROR)
    commands = [WORKER] * given.workers if given.workers else [SERVE]
    size = Size(given.faults, given.faults, most_requests=300 * len(commands))
    began = time.monotonic()

    def tell(progress: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s: {progress}", end="\r", file=sys.stderr)

    with (
        started_wordpress() as wordpress,
        tempfile.TemporaryDirectory() as scratch,
        ExitStack() as stack,
    ):
        wordpress.empty()
        folder = (given.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=not given.keep)
        url = None
        if given.workers:
            url = stack.enter_context(stack.enter_context(running_cluster()).database())
        outcome = fault_run(wordpress, folder, given.seed, size, commands, tell, url)
    print(f"Seed {given.seed}, {time.monotonic() - began:.0f} seconds.".ljust(40))
    print_outcome(outcome)
    return int(bool(outcome.broken()) or outcome.settled < LEAST_SETTLED)


if __name__ == "__main__":
    sys.exit(main())
