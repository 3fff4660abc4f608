"""Runs every benchmark, or those named, one after another: python -m benchmarks [NAME...]

PUBLISHER_TEST_DATA names the recorded data. It goes on past a miss, and exits 1 unless all held.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

FOLDER = Path(__file__).parent
# What each needs of the data, as patterns. Any other benchmark takes no argument.
DATA_PATTERNS = {
    "deep_dive": "",
    "desk": "engagement/*.csv",
    "footprint": "",
    "grounding": "",
    "grouping": "engagement/*.csv",
    "learning": "engagement/*.csv",
    "poll": "feeds",
    "read_counts": "engagement/*.csv",
    "real_errors": "",
    "recall": "engagement/*.csv",
    "replay": "engagement/hn_*.csv",
    "run_time": "",
    "tokens": "",
    "year": "engagement/hn_*.csv",
}
# A benchmark that is run a second time, with these arguments.
VARIANTS = {"postgres_faults": ["delivery_faults", "--workers", "3"]}


def list_benchmarks() -> list[str]:
    """List the benchmarks: each module here that can be run, and the variants."""
    files = sorted(FOLDER.glob("[!_]*.py"))
    runnable = (file for file in files if '== "__main__":' in file.read_text(encoding="utf-8"))
    return [*(file.stem for file in runnable), *VARIANTS]


def run_benchmark(name: str) -> str:
    """Run one benchmark in a new process, and return how it went for the summary."""
    arguments: list[Path] = []
    if name in DATA_PATTERNS:
        if not (given := os.environ.get("PUBLISHER_TEST_DATA")):
            return "not run: set PUBLISHER_TEST_DATA"
        data = Path(given).resolve()
        arguments = sorted(data.glob(DATA_PATTERNS[name])) if DATA_PATTERNS[name] else [data]
        if not (arguments and data.is_dir()):
            return f"not run: there is no {data / DATA_PATTERNS[name]}"
    module, *options = VARIANTS.get(name, [name])
    command = [sys.executable, "-m", f"benchmarks.{module}", *options, *arguments]
    status = subprocess.run(command, cwd=FOLDER.parent, check=False).returncode
    return f"missed a target or failed (exit {status})" if status else "ok"


def main() -> int:
    """Run the chosen benchmarks in turn, print a summary, and return 1 unless all passed."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(list_benchmarks()))
    chosen = parser.parse_args().names or list_benchmarks()
    if unknown := [name for name in chosen if name not in list_benchmarks()]:
        parser.error(f"there is no {unknown[0]}. Choose from {', '.join(list_benchmarks())}.")
    results = []
    for name in chosen:
        print(f"\n== {name}", flush=True)
        began = time.monotonic()
        results.append((name, run_benchmark(name), time.monotonic() - began))
    print("\n== Summary")
    for name, outcome, seconds in results:
        print(f"{name:<16}{seconds:6.0f} s  {outcome}")
    return int(any(outcome != "ok" for _, outcome, _ in results))


if __name__ == "__main__":
    sys.exit(main())
