"""Tells whether a live process is at work on a run, by locks that die with their process.

On SQLite the lock is a file for each run, as the home's one executor may have taken only others.
On PostgreSQL it is the advisory lock of the worker that has the run's job.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from publisher.domain.runs import Work
from publisher.storage.database import Database


@contextmanager
def mark_at_work(db: Database, run_id: int) -> Iterator[None]:
    """Show other processes, while the `with` block lasts, that this one works on the run."""
    with ExitStack() as held:
        if path := _locate_lock(db, run_id):
            with suppress(OSError):  # A full disk is for the database to report.
                lock = FileLock(path)
                lock.acquire()
                held.callback(path.unlink, missing_ok=True)
                held.callback(lock.release)
        yield


def is_at_work(db: Database, run_id: int) -> bool:
    """Tell whether a live process is advancing the run. If that cannot be told, say that one is."""
    if db.url:
        from publisher.storage.job_queue import is_job_running  # It needs the postgres extra.

        return is_job_running(db, Work("run", run_id, "").name)
    path = _locate_lock(db, run_id)
    if path is None or not path.exists():
        return False
    try:
        with FileLock(path, blocking=False):
            return False
    except OSError:  # filelock's Timeout is one.
        return True


def _locate_lock(db: Database, run_id: int) -> Path | None:
    return db.path.with_name(f"run-{run_id}.lock") if db.path else None
