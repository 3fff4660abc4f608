"""Slow work that a run does while it waits for its sources and its model, not when it needs it."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import Event, Thread

from publisher.domain.posts import Content
from publisher.domain.text import Language
from publisher.llm.openai_chat import loading
from publisher.pipeline.context import StepContext

_LATER = ("genai_prices.data", "trafilatura", "publisher.checks.report")
_FOR_WECHAT = ("publisher.render.cover", "budoux")
_SECONDS_FOR_CALLS_TO_LEAVE = 0.4


@cache
def load_ahead(wechat: bool) -> None:
    """Returns at once."""
    names = (*_LATER, *_FOR_WECHAT) if wechat else _LATER
    Thread(target=_load, args=names, name="loading").start()


def _load(*names: str) -> None:
    with loading:
        import_module("openai.resources.chat")
    time.sleep(_SECONDS_FOR_CALLS_TO_LEAVE)
    for name in names:
        import_module(name)


@contextmanager
def while_the_model_thinks() -> Iterator[Executor]:
    """Does its work in order, and a little late, so as not to hold up other articles' calls."""
    answered = Event()
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(answered.wait, _SECONDS_FOR_CALLS_TO_LEAVE)
        try:
            yield meanwhile
        finally:
            answered.set()


def draw_ahead(context: StepContext, content: Content, language: Language) -> None:
    """The title card, if WeChat will want one. The latest cards are remembered."""
    home, ours = context.services.home, context.settings.destinations
    kinds = {each.type for name, each in home.destinations.items() if name in ours}
    if "wechat" in kinds and not (content.cover or home.settings.covers):
        from publisher.render.cover import title_card

        title_card(content.title, language)
