"""Does slow imports in the background, while a run waits for sources or a model."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Event, Thread

from publisher.llm.openai_chat import sdk_import_lock

_LATER = ("genai_prices.data", "trafilatura", "publisher.checks.report")
_FOR_COVERS = ("publisher.render.cover", "budoux")
_SECONDS_FOR_CALLS_TO_LEAVE = 0.4


@cache
def preload_modules(covers: bool) -> None:
    """Start a thread that imports the slow modules that the run will need, and return at once."""
    names = (*_LATER, *_FOR_COVERS) if covers else _LATER
    Thread(target=_import_modules, args=names, name="loading").start()


def _import_modules(*names: str) -> None:
    """Import the OpenAI SDK, pause while the first model calls go out, then import `names`."""
    with sdk_import_lock:
        import_module("openai.resources.chat")
    time.sleep(_SECONDS_FOR_CALLS_TO_LEAVE)
    for name in names:
        import_module(name)


@contextmanager
def background_executor() -> Iterator[Executor]:
    """Provide a one-thread executor for work to do during a model call.

    It starts a little late, so as not to hold up other articles' calls.
    """
    answered = Event()
    with ThreadPoolExecutor(1) as background:
        background.submit(answered.wait, _SECONDS_FOR_CALLS_TO_LEAVE)
        try:
            yield background
        finally:
            answered.set()
