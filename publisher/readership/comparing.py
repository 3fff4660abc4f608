"""Compares an article's reads with those of articles published near it, at the same age. No I/O."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from math import log
from statistics import median

MAX_NEIGHBOUR_DISTANCE = 40  # places on either side in which neighbours are sought
_MAX_COMPARED, _MIN_COMPARED = 20, 5
_MAX_DAYS = 180
# Most reads come in the first week, so later totals compare fairly when nothing closer is known.
_SETTLED_DAYS = 7
_UNKNOWN_AGE = 10_000
_MAX_AGE_RATIO = 1.25


@dataclass(frozen=True)
class ReadsCurve:
    """One article's running total of reads, by its age in days."""

    published: date | None
    ages: tuple[int, ...]  # ascending
    totals: tuple[int, ...]

    @classmethod
    def from_totals(cls, published: date | None, totals: Mapping[date, int]) -> "ReadsCurve":
        """Build a curve from the total reads on each day, never letting the total fall."""
        by_age, most = {}, 0
        for day, total in sorted(totals.items()):
            most = max(most, total)
            by_age[max((day - published).days, 0) if published else _UNKNOWN_AGE] = most
        return cls(published, tuple(by_age), tuple(by_age.values()))

    def total_at(self, age: int, *, roughly: bool) -> float | None:
        """Return the total reads at an age in days, interpolated; None if no count is near it.

        With `roughly`, any count after the first week stands for any other such age.
        """
        place = bisect_left(self.ages, age)
        if place < len(self.ages) and self.ages[place] == age:
            return self.totals[place]
        if 0 < place < len(self.ages):
            # Reads slow down, so the line between two counts is drawn over the logarithm of age.
            before, after = (log(1 + self.ages[each]) for each in (place - 1, place))
            share = (log(1 + age) - before) / (after - before)
            return self.totals[place - 1] + share * (self.totals[place] - self.totals[place - 1])
        if not self.ages:
            return None
        end = min(place, len(self.ages) - 1)
        younger, older = (age, self.ages[end]) if place == 0 else (self.ages[end], age)
        near = 1 + older <= _MAX_AGE_RATIO * (1 + younger) or (roughly and younger >= _SETTLED_DAYS)
        return self.totals[end] if near else None


def score_against_neighbours(curves: Sequence[ReadsCurve], place: int) -> float | None:
    """Return the log of an article's reads over its neighbours' median at the same age.

    Returns None if too few compare with it. `curves` are one destination's, in order of
    publication, with the undated first; `place` is the article's index.
    """
    own = curves[place]
    for age, total in zip(reversed(own.ages), reversed(own.totals), strict=True):
        for roughly in (False, True) if age >= _SETTLED_DAYS else (False,):
            usual = _collect_totals(_iter_neighbours(curves, place), age, roughly)
            if len(usual) >= _MIN_COMPARED:
                return log((1 + total) / (1 + median(usual)))
    return None


def _iter_neighbours(curves: Sequence[ReadsCurve], place: int) -> Iterable[ReadsCurve]:
    """Yield the curves of the articles published just before and after one, nearest first.

    Both sides count, so that a growing account flatters no article.
    """
    day = curves[place].published
    for step in range(1, MAX_NEIGHBOUR_DISTANCE + 1):
        for at in (place - step, place + step):
            if 0 <= at < len(curves):
                other = curves[at].published
                if not (day and other) or abs((day - other).days) <= _MAX_DAYS:
                    yield curves[at]


def _collect_totals(curves: Iterable[ReadsCurve], age: int, roughly: bool) -> list[float]:
    """Return the total reads at this age of the first `_MAX_COMPARED` curves that have one."""
    found = []
    for curve in curves:
        if (total := curve.total_at(age, roughly=roughly)) is not None:
            found.append(total)
            if len(found) == _MAX_COMPARED:
                break
    return found
