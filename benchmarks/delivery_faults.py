"""A seeded fault run of delivery, against a real WordPress and the WeChat stand-in.

    python -m benchmarks.delivery_faults [--seed 1] [--articles 40] [--workers N] [--keep FOLDER]

Needs the `test` extra and `scripts/wordpress-up --install`, and for `--workers` PostgreSQL's
programs. The seed fixes the editor's steps and each proxy's draws; which request meets which fault
also depends on timing. Exits 1 if a target is missed.
"""

import argparse
import logging
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.fault_run.proxy import FAULTS
from benchmarks.fault_run.report import print_outcome
from benchmarks.fault_run.run import SERVE, WORKER, FaultRunSettings, run_with_faults
from publisher.jobs.logs import log_to_console
from tests.support.postgres import running_cluster
from tests.support.wordpress import started_wordpress

MIN_SETTLED = 0.95
PHP_WORKERS = 16


def read_arguments() -> argparse.Namespace:
    """Parse the command line."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--articles", type=int, default=40)
    parser.add_argument("--workers", type=int, help="on PostgreSQL, in place of one daemon")
    parser.add_argument(
        "--speed", type=float, default=FaultRunSettings.speed, help="of the scaled clock"
    )
    parser.add_argument("--without", nargs="+", default=(), choices=FAULTS, help="these faults")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the home and log")
    return parser.parse_args()


def main() -> int:
    """Make one fault run, print its findings, and return 1 if a target is missed."""
    given = read_arguments()
    log_to_console(logging.ERROR)
    commands = [WORKER] * given.workers if given.workers else [SERVE]
    faults = [each for each in FAULTS if each not in given.without]
    settings = FaultRunSettings(
        given.articles, 300 * len(commands), speed=given.speed, faults=faults
    )
    began = time.monotonic()

    def show_progress(progress: str) -> None:
        print(f"{time.monotonic() - began:4.0f} s: {progress:<30}", end="\r", file=sys.stderr)

    with (
        started_wordpress(PHP_WORKERS) as wordpress,
        tempfile.TemporaryDirectory() as scratch,
        ExitStack() as stack,
    ):
        wordpress.empty()
        folder = (given.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=not given.keep)
        url = None
        if given.workers:
            url = stack.enter_context(stack.enter_context(running_cluster()).database())
        outcome = run_with_faults(
            wordpress, folder, given.seed, settings, commands, show_progress, url
        )
    print(f"Seed {given.seed}, {time.monotonic() - began:.0f} seconds.".ljust(40))
    print_outcome(outcome)
    return int(bool(outcome.violations()) or outcome.settled < MIN_SETTLED)


if __name__ == "__main__":
    sys.exit(main())
