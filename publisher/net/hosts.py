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

MAX_PER_HOST = 4
MAX_CONCURRENT = 64

_slots: WeakValueDictionary[str, Semaphore] = WeakValueDictionary()
_slots_lock = Lock()


@contextmanager
def hold_host_slot(host: str) -> Iterator[None]:
    """Hold one of a host's `MAX_PER_HOST` request slots, waiting for a free one."""
    with _slots_lock:
        slots = _slots.setdefault(host, Semaphore(MAX_PER_HOST))
    with slots:
        yield


def map_across_hosts(
    work: Callable[[T], R], items: Iterable[T], get_host: Callable[[T], str]
) -> Iterator[list[R]]:
    """Run `work` on each item in threads, a few per host, and yield results in batches.

    Results come as they finish. No thread is spent queueing for a host.
    """
    waiting: dict[str, deque[T]] = {}
    for item in items:
        waiting.setdefault(get_host(item), deque()).append(item)
    finished: SimpleQueue[tuple[str, Future[R]]] = SimpleQueue()
    ready = deque(host for n in range(MAX_PER_HOST) for host in waiting if len(waiting[host]) > n)
    pool = ThreadPoolExecutor(MAX_CONCURRENT)
    running = 0

    def start(host: str) -> None:
        future = pool.submit(copy_context().run, work, waiting[host].popleft())
        future.add_done_callback(lambda done: finished.put((host, done)))

    try:
        while ready or running:
            # Nothing starts while the caller is busy, so results cannot pile up in memory.
            while ready and running < MAX_CONCURRENT:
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
