"""What a step does when a model call fails: go on without it, send less, or drop a headline."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from publisher.agent.errors import AgentFailed
from publisher.domain.errors import OutsideError, PermanentError, PublisherError, TransientError
from publisher.domain.journal import Journal

T = TypeVar("T")

MAX_RETRIES_BEFORE_FALLBACK = 2


def with_fallback(
    journal: Journal, work: Callable[[], T], instead: Callable[[PublisherError], T]
) -> T:
    """Return `work()`, or `instead(error)` if the model or agent fails.

    A transient error is raised the first two times, so that the engine retries the task.
    """
    try:
        return work()
    except TransientError as error:
        names = (f"setback {number}" for number in range(1, MAX_RETRIES_BEFORE_FALLBACK + 1))
        if unused := next((name for name in names if journal.read(name) is None), None):
            journal.write(unused, "setback", str(error))
            raise
        return instead(error)
    except (AgentFailed, OutsideError) as error:
        return instead(error)


TOO_LONG = "too long"  # the kind of entry that marks a refused size
_DIVISORS = (1, 2, 4, 8)


def shorten_until_accepted(journal: Journal, ask: Callable[[Journal, int], T]) -> T:
    """Call `ask` with less and less material, until the prompt fits the model's context.

    `ask` is given a branch for its conversation, and the number to divide its material by.
    """

    def ask_with(divisor: int) -> T:
        return ask(journal if divisor == 1 else journal.within(f"1 in {divisor}"), divisor)

    for divisor in _DIVISORS[:-1]:
        if journal.read(name := f"refused 1 in {divisor}") is None:
            try:
                return ask_with(divisor)
            except PermanentError as error:
                if error.kind != "context":
                    raise
                journal.write(name, TOO_LONG, str(error))
                journal.note("shortened", f"The model was given less to read at once. {error}")
    return ask_with(_DIVISORS[-1])


def is_filtered(error: Exception) -> bool:
    """Tell whether the error is a refusal by the provider's content filter."""
    return isinstance(error, PermanentError) and error.kind == "content_filter"


def find_filtered(things: Sequence[T], show: Callable[[Sequence[T]], object]) -> list[T]:
    """Find which of `things` a content filter refuses, by sending halves of them to `show`.

    One in fifty costs about a dozen short calls, half of them unbilled.
    """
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
        return find_filtered(things[:half], show) + find_filtered(things[half:], show)
    return []
