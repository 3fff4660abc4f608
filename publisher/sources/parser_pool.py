"""Parses in this process at first, and in others once there proves to be much to parse."""

import multiprocessing
import os
import signal
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from threading import Lock, Thread
from typing import Self
from zoneinfo import ZoneInfo

from publisher.domain.stories import Listing
from publisher.sources.contract import Payload, SourceType

MAX_IN_PROCESS = 32  # Fewer are parsed sooner than a process starts.
PROCESSES = 2


class ParserPool:
    """Parses sources in this process, and in worker processes once there have been many."""

    def __init__(self) -> None:
        self._asked = 0
        self._pool: ProcessPoolExecutor | None = None
        self._counting = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def parse(self, kind: SourceType, payload: Payload, zone: ZoneInfo) -> Listing:
        """Parse a payload in a worker process if the pool has started, or else in this one."""
        # Where processes cannot start, or one is killed, parsing is only slower.
        with suppress(BrokenExecutor, OSError):
            if pool := self._count_and_get_pool():
                return pool.submit(kind.parse, payload, zone).result()
        return kind.parse(payload, zone)

    def _count_and_get_pool(self) -> ProcessPoolExecutor | None:
        """Count one more parse and return the pool, which starts after `MAX_IN_PROCESS`."""
        with self._counting:
            self._asked += 1
            if self._asked == MAX_IN_PROCESS + 1:
                # A fork would copy locks that other threads hold.
                spawn = multiprocessing.get_context("spawn")
                self._pool = ProcessPoolExecutor(PROCESSES, spawn, _exit_with_parent)
            return self._pool


def _exit_with_parent() -> None:
    """Set up a worker process to ignore Ctrl-C and to exit when its parent does."""

    def wait_and_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=wait_and_exit, daemon=True).start()
