"""Loads slow libraries while a run waits for its sources and its model, not when it needs them."""

from functools import cache
from importlib import import_module
from threading import Thread

from publisher.llm.openai_chat import loading

_LATER = ("genai_prices.data", "trafilatura")
_FOR_WECHAT = ("publisher.render.cover", "budoux")


@cache
def load_ahead(wechat: bool) -> None:
    """Returns at once."""
    names = (*_LATER, *_FOR_WECHAT) if wechat else _LATER
    Thread(target=_load, args=names, name="loading").start()


def _load(*names: str) -> None:
    with loading:
        import_module("openai.resources.chat")
    for name in names:
        import_module(name)
