"""Compares two sequences in a time that grows in step with their length."""

from collections.abc import Callable, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

_STEPS_PER_ITEM = 100
ONCE_AN_ARTICLE = 3_000_000  # steps to spare, for a comparison that is not made in a loop


class Matcher(SequenceMatcher[str]):
    """A `SequenceMatcher` with a budget of steps, since difflib's worst case is cubic.

    Out of steps, it matches only the ends of a range. The result is then still a true account of
    the changes, but in larger pieces.
    """

    def __init__(
        self,
        old: Sequence[str],
        new: Sequence[str],
        isjunk: Callable[[str], bool] | None = None,
        *,
        autojunk: bool = True,
        spare: int = 0,
    ) -> None:
        super().__init__(isjunk, old, new, autojunk)
        self._old, self._new = old, new
        places = vars(self)["b2j"]
        self._costs = [0, *accumulate(1 + len(places.get(item, ())) for item in old)]
        self._steps = spare + _STEPS_PER_ITEM * (len(old) + len(new))

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        """Find the longest match in the ranges; over budget, only their common prefix or suffix."""
        ahi, bhi = len(self._old) if ahi is None else ahi, len(self._new) if bhi is None else bhi
        if (cost := self._costs[ahi] - self._costs[alo]) <= self._steps:
            self._steps -= cost
            return super().find_longest_match(alo, ahi, blo, bhi)
        old, new = self._old[alo:ahi], self._new[blo:bhi]
        if size := _common_prefix_length(old, new):
            return Match(alo, blo, size)
        size = _common_prefix_length(old[::-1], new[::-1])
        return Match(ahi - size, bhi - size, size)


def _common_prefix_length(one: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
