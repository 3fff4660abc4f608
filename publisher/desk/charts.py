"""The scales of charts. Places are percentages, so that text keeps its size at any width."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log, log10

_MAX_LOG_RATIO = log(4)  # times the usual, either way


@dataclass(frozen=True)
class Span:
    """A bar's start and length along a chart's axis, in percent."""

    start: float
    length: float


def axis_top(values: Sequence[int | None]) -> int:
    """Return a round number for the top of an axis, which none of the values exceeds."""
    most = max(filter(None, values), default=1)
    unit: int = 10 ** floor(log10(most))
    tops = (unit * tenths // 10 for tenths in (10, 12, 16, 20, 30, 40, 50, 60, 80, 100))
    return next(top for top in tops if top >= most)


def from_the_middle(times_usual: float) -> Span:
    """Return the bar for a ratio to the usual, drawn from the centre on a log scale.

    Twice and half the usual reach equally far.
    """
    reach = 50 * max(-1, min(1, log(times_usual) / _MAX_LOG_RATIO))
    return Span(round(50 + min(reach, 0), 2), round(abs(reach), 2))
