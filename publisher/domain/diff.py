"""Compares texts in linear time, and merges two people's edits of one article."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import Match, SequenceMatcher
from itertools import accumulate, pairwise, takewhile
from operator import eq
from typing import Any

from publisher.domain.posts import Content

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
        extra_steps: int = 0,
    ) -> None:
        super().__init__(isjunk, old, new, autojunk)
        self._old, self._new = old, new
        places = vars(self)["b2j"]
        self._costs = [0, *accumulate(1 + len(places.get(item, ())) for item in old)]
        self._steps = extra_steps + _STEPS_PER_ITEM * (len(old) + len(new))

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


_Change = tuple[int, int, tuple[str, ...]]  # the lines from, up to, and what replaces them


def merge_edits(base: Content, ours: Content, theirs: Content) -> Content | None:
    """Merge two edits of an article's content three ways, or return None if they conflict.

    They conflict if both changed the same field, or the same line of the body, in different ways.
    """
    changes: dict[str, Any] = {}
    for name, own in vars(ours).items():
        before, other = getattr(base, name), getattr(theirs, name)
        if own in (before, other):
            continue
        if other == before:
            changes[name] = own
        elif name == "markdown" and (body := _merge_lines(before, own, other)) is not None:
            changes[name] = body
        else:
            return None
    return replace(theirs, **changes)


def _merge_lines(base: str, ours: str, theirs: str) -> str | None:
    """Merge two edits of a text line by line, or return None if they overlap."""
    lines = base.rstrip("\n").split("\n")
    changes = sorted(_line_changes(lines, ours) | _line_changes(lines, theirs))
    if any(later[0] < first[1] or later[0] == first[0] for first, later in pairwise(changes)):
        return None
    for start, end, new in reversed(changes):
        lines[start:end] = new
    return "\n".join(lines) + "\n"


def _line_changes(lines: list[str], text: str) -> set[_Change]:
    """Return the edits that turn `lines` into `text`, each a range and its replacement."""
    new = text.rstrip("\n").split("\n")
    steps = Matcher(
        lines, new, autojunk=len(lines) > 1000, extra_steps=ONCE_AN_ARTICLE
    ).get_opcodes()
    return {(a, b, tuple(new[c:d])) for kind, a, b, c, d in steps if kind != "equal"}
