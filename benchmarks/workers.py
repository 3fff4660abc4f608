"""How much sooner three workers finish many workflows that are due at once than one does.

    python -m benchmarks.workers [--workflows 200] [--calls 3]

Needs the `test` extra and PostgreSQL's programs. Each workflow is a chain of agent steps, and the
stand-in model takes 2 seconds a call. Exits 1 if the target is missed.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from publisher.domain.states import RunStatus
from publisher.jobs.executor import CONCURRENCY
from tests.support.home import TestHome, wait_for
from tests.support.model import ModelStandIn
from tests.support.postgres import running_cluster

CALL_SECONDS = 2
WORKERS, MIN_SPEED_UP = 3, 2.5
_NOTICE = timedelta(seconds=25)  # for the workers to read the workflows before they are due


@dataclass(frozen=True)
class Measurement:
    """How long a number of workers took, and how they shared the runs."""

    seconds: float  # from the slot to the end of the last run
    shares: list[int]  # runs, by worker
    load: float


def schedule_all(home: TestHome, workflows: int, calls: int) -> datetime:
    """Write the workflows, all due at one time, and return that time.

    They appear in one move, so that each worker reads them once.
    """
    slot = datetime.now(UTC).replace(microsecond=0) + _NOTICE
    steps = [{"name": f"step{n}", "prompt": f"Write line {n}."} for n in range(calls)]
    for number in range(workflows):
        settings = {"schedule": f"{slot.second} {slot.minute} {slot.hour} * * *", "steps": steps}
        home.write(f"prepared/account-{number}/workflow.yaml", settings)
    (home.path / "prepared").rename(home.path / "workflows")
    return slot


def measure(url: str, workers: int, workflows: int, calls: int) -> Measurement:
    """Start so many workers, and time them through all of the workflows."""
    with ExitStack() as stack:
        home = TestHome(Path(stack.enter_context(tempfile.TemporaryDirectory())), database_url=url)
        model = stack.enter_context(ModelStandIn())
        model.respond = lambda _: time.sleep(CALL_SECONDS) or "A line."
        home.use(model)
        home.settings(timezone="UTC")
        runs = home.services().store.runs
        started = [stack.enter_context(home.worker(f"worker-{n}")) for n in range(workers)]
        slot = schedule_all(home, workflows, calls)
        wait_for(lambda: all(each.log().count("schedule.set") == workflows for each in started))
        if datetime.now(UTC) > slot:
            raise RuntimeError("The workers were not ready in time. The machine is too busy.")
        wait_for(lambda: time.sleep(1) or runs.unfinished())
        wait_for(lambda: time.sleep(1) or not runs.unfinished(), workflows * calls * CALL_SECONDS)
        ended = runs.latest(None, 2 * workflows)
        if [run.status for run in ended] != [RunStatus.DONE] * workflows:
            raise RuntimeError(f"Not every workflow ran once and well: {ended}")
        if len(model.chats) != workflows * calls:
            raise RuntimeError(f"The model was called {len(model.chats)} times.")
        return Measurement(
            (max(run.finished_at for run in ended) - slot).total_seconds(),
            [each.log().count("run.done") for each in started],
            os.getloadavg()[0],
        )


def main() -> int:
    """Run the benchmark, print its figures, and return 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workflows", type=int, default=200)
    parser.add_argument("--calls", type=int, default=3, help="in each run, one after another")
    given, seconds = parser.parse_args(), {}
    with running_cluster() as cluster:
        for workers in (WORKERS, 1):
            with cluster.database() as url:
                found = measure(url, workers, given.workflows, given.calls)
            seconds[workers] = found.seconds
            rounds = -(-given.workflows // (workers * CONCURRENCY["run"]))
            print(
                f"{workers} at work: {found.seconds:.1f} s, where the model alone needs "
                f"{rounds * given.calls * CALL_SECONDS} s. Runs by worker: {found.shares}. "
                f"Load {found.load:.1f} on {os.cpu_count()} cores.",
                flush=True,
            )
    speed_up = seconds[1] / seconds[WORKERS]
    print(f"{WORKERS} workers are {speed_up:.2f} times as fast as one (target {MIN_SPEED_UP}).")
    return int(speed_up < MIN_SPEED_UP)


if __name__ == "__main__":
    sys.exit(main())
