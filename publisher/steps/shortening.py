"""Asks again with less material when a provider refuses a task as too long."""

from collections.abc import Callable
from typing import TypeVar

from publisher.domain.errors import PermanentError
from publisher.domain.journal import Journal

T = TypeVar("T")

TOO_LONG = "too long"  # the kind of entry that marks a refused size
_DIVISORS = (1, 2, 4, 8)


def shorten_until_accepted(journal: Journal, ask: Callable[[Journal, int], T]) -> T:
    """`ask` is given a branch for its conversation, and the number to divide its material by."""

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
