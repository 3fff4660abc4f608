"""Parses in this process at first, and in others once there proves to be much to parse."""

import multiprocessing
import os
import signal
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from threading import Lock, Thread
from typing import Self
from zoneinfo import ZoneInfo

from publisher.domain.stories import Listing
from publisher.sources.contract import Payload, SourceType

MAX_IN_PROCESS = 32  # Fewer are parsed sooner than a process starts.
PROCESSES = 2


class ParserPool:
    """Parses sources in this process, and in worker processes once there have been many."""

    def __init__(self, expected: int = 0) -> None:
        """`expected` is how many parses are sure to come. If many, the workers start at once."""
        self._expected = expected
        self._parse_count = 0
        self._pool: ProcessPoolExecutor | None = None
        self._lock = Lock()

    def __enter__(self) -> Self:
        if self._expected > MAX_IN_PROCESS:
            self._start_workers()  # They load while the first replies are on their way.
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def parse(self, source_type: SourceType, payload: Payload, zone: ZoneInfo) -> Listing:
        """Parse a payload in a worker process if the pool has started, or else in this one."""
        # Where processes cannot start, or one is killed, parsing is only slower.
        with suppress(BrokenExecutor, OSError):
            if pool := self._count_and_get_pool():
                return pool.submit(source_type.parse, payload, zone).result()
        return source_type.parse(payload, zone)

    def _count_and_get_pool(self) -> ProcessPoolExecutor | None:
        """Count one more parse, and return the pool if it has started or is now worth starting."""
        with self._lock:
            self._parse_count += 1
            if self._parse_count == MAX_IN_PROCESS + 1 and not self._pool:
                self._start_workers()
            return self._pool

    def _start_workers(self) -> None:
        """Start the worker processes, unless this machine does not allow it."""
        spawn = multiprocessing.get_context("spawn")  # A fork would copy other threads' locks.
        with suppress(BrokenExecutor, OSError):
            self._pool = ProcessPoolExecutor(PROCESSES, spawn, _exit_with_parent)
            for _ in range(PROCESSES):  # A worker starts only when there is a task for it.
                self._pool.submit(_import_feed_parser)


def _import_feed_parser() -> None:
    """Load, in a worker process, the modules that parse a feed."""
    for module in ("feedparser", "publisher.sources.feed"):
        import_module(module)


def _exit_with_parent() -> None:
    """Set up a worker process to ignore Ctrl-C and to exit when its parent does."""

    def wait_and_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait_and_exit, daemon=True).start()
