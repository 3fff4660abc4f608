"""Finds the headlines that a provider's content filter refuses. One of them spoils a whole list."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from publisher.agent.errors import AgentFailed
from publisher.domain.errors import PermanentError

T = TypeVar("T")


def is_filtered(error: Exception) -> bool:
    return isinstance(error, PermanentError) and error.kind == "content_filter"


def refused_among(things: Sequence[T], show: Callable[[Sequence[T]], object]) -> list[T]:
    """By halving, so that one in fifty costs about a dozen short calls, half of them unbilled."""
    try:
        show(things)
    except AgentFailed:
        return []  # It answered, however badly.
    except PermanentError as error:
        if not is_filtered(error):
            raise
        if len(things) == 1:
            return list(things)
        half = len(things) // 2
        return refused_among(things[:half], show) + refused_among(things[half:], show)
    return []
