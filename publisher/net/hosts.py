"""Limits how many reads one host gets at once, and keeps a busy host from delaying others."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from queue import SimpleQueue
from threading import Lock, Semaphore
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")
R = TypeVar("R")

PER_HOST = 4
AT_ONCE = 64

_slots: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()
_slots_lock = Lock()


@contextmanager
def turn_at(host: str) -> Iterator[None]:
    """Hold one of this process's `PER_HOST` request slots for a host, waiting for a free one."""
    with _slots_lock:
        turns = _slots.setdefault(host, Semaphore(PER_HOST))
    with turns:
        yield


def across_hosts(
    work: Callable[[T], R], things: Iterable[T], host_of: Callable[[T], str]
) -> Iterator[list[R]]:
    """Run `work` on each thing in threads, a few per host, and yield results in batches.

    Results come as they finish. No thread is spent queueing for a host.
    """
    waiting: dict[str, deque[T]] = {}
    for thing in things:
        waiting.setdefault(host_of(thing), deque()).append(thing)
    finished: SimpleQueue[tuple[str, Future[R]]] = SimpleQueue()
    ready = deque(host for n in range(PER_HOST) for host in waiting if len(waiting[host]) > n)
    pool = ThreadPoolExecutor(AT_ONCE)
    running = 0

    def start(host: str) -> None:
        future = pool.submit(copy_context().run, work, waiting[host].popleft())
        future.add_done_callback(lambda done: finished.put((host, done)))

    try:
        while ready or running:
            # Nothing starts while the caller is busy, so results cannot pile up in memory.
            while ready and running < AT_ONCE:
                with suppress(IndexError):
                    start(ready.popleft())
                    running += 1
            if running:
                batch = [finished.get() for _ in range(max(1, finished.qsize()))]
                running -= len(batch)
                ready.extend(host for host, _ in batch if waiting[host])
                yield [future.result() for _, future in batch]
    finally:
        pool.shutdown(wait=False)
