"""Runs slow calls concurrently on threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_in_threads(work: Callable[[T], R], items: Iterable[T], max_workers: int = 16) -> list[R]:
    """Call `work` on each of `items` in a thread pool, and return the results in order.

    Threads inherit the log's context.
    """
    with ThreadPoolExecutor(max_workers) as pool:
        started = [pool.submit(copy_context().run, work, item) for item in items]
        return [each.result() for each in started]
