"""Seeded runs of the whole pipeline, against a stand-in model whose replies are 22% faulty.

    python -m benchmarks.faulty_model [--runs 500]

Needs the `test` extra. The faults, and what counts as a valid draft, are in
tests/support/faulty_model.py. Exits 1 if a target is missed.
"""

import argparse
import logging
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from publisher.jobs.logs import log_to_console
from tests.support.faulty_model import FAULTS, RunEnding, run_with_faulty_model
from tests.support.quick_databases import skip_syncing

MIN_VALID = 0.99


def run_once(seed: int) -> RunEnding:
    """Make one seeded run in a new home, and report it if its draft is not valid and clean."""
    with tempfile.TemporaryDirectory() as folder:
        ending = run_with_faulty_model(Path(folder), seed)
    if ending.draft != "valid" or ending.flagged:
        print(f"Seed {seed}: {ending.draft or 'no'} draft. {ending.detail}", file=sys.stderr)
    if (seed + 1) % 25 == 0:
        print(f"{seed + 1} runs made.", file=sys.stderr)
    return ending


def print_replies(endings: list[RunEnding]) -> None:
    """Print how many replies of each agent had each fault."""
    replies = sum((ending.replies for ending in endings), Counter())
    print(f"{'replies':<10}", *(f"{fault or 'correct':>12}" for fault in (None, *FAULTS)))
    for role in dict.fromkeys(role for role, _ in replies):
        print(f"{role:<10}", *(f"{replies[role, fault]:>12}" for fault in (None, *FAULTS)))
    faulty = sum(count for (_, fault), count in replies.items() if fault)
    print(f"{faulty / replies.total():.1%} of {replies.total():,} replies were faulty.\n")


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=500)
    runs = parser.parse_args().runs
    log_to_console(logging.ERROR)
    # Nothing here uses TLS or loses power, and each run would pay for both.
    os.environ.pop("SSL_CERT_FILE", None)
    os.environ["SSL_CERT_DIR"] = str(Path(__file__).parent)
    skip_syncing()
    endings = [run_once(seed) for seed in range(runs)]
    print_replies(endings)
    drafts = Counter(ending.draft for ending in endings)
    unflagged = sum(ending.draft == "broken" and not ending.flagged for ending in endings)
    for name, count in {
        f"Valid draft (target: {MIN_VALID:.0%})": drafts["valid"],
        "Sound, but under the writer's title": drafts["untitled"],
        "Broken and flagged": drafts["broken"] - unflagged,
        "Broken and unflagged (target: 0)": unflagged,
        "No draft": drafts[None],
        "Flagged, of any kind": sum(ending.flagged for ending in endings),
    }.items():
        print(f"{name:<38}{count:>5}{count / runs:>8.1%}")
    return int(drafts["valid"] < MIN_VALID * runs or unflagged > 0)


if __name__ == "__main__":
    sys.exit(main())
