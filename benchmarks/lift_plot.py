"""Draws lift over time as SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle
from statistics import fmean

WINDOW_DAYS = 30
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 700, 40, 290
_COLOURS = "#c2410c", "#1d4ed8", "#15803d", "#7e22ce"


def plot(daily_gains: Mapping[str, Sequence[float]]) -> str:
    curves = {name: _running_lift(gains) for name, gains in daily_gains.items()}
    lifts = [lift for curve in curves.values() for lift in curve.values()]
    low, high = math.floor(2 * min(0.9, *lifts)), math.ceil(2 * max(1.1, *lifts))  # in halves
    last = max(map(len, daily_gains.values()))

    def x(day: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * day / last, 1)

    def y(lift: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (2 * lift - low) / (high - low), 1)

    heading = f"Lift over the past {WINDOW_DAYS} days (1× is chance; dashed: the second half)"
    parts = [_text(_LEFT, 22, heading, "start"), _text(x(last / 2), _BOTTOM + 36, "Day")]
    for lift in (half / 2 for half in range(low, high + 1)):
        shade = "#555" if lift == 1 else "#ddd"
        parts.append(f'<path d="M{_LEFT} {y(lift)}H{_RIGHT}" stroke="{shade}"/>')
        parts.append(_text(_LEFT - 6, y(lift) + 4, f"{lift:g}×", "end"))
    step = 50 * math.ceil(last / 500)
    parts += [_text(x(day), _BOTTOM + 18, str(day)) for day in range(0, last + 1, step)]
    for row, ((name, curve), colour) in enumerate(zip(curves.items(), cycle(_COLOURS))):
        half = len(daily_gains[name]) // 2
        for days, dashes in ((range(half + 1), "none"), (range(half, last + 1), "5 2")):
            points = " ".join(f"{x(day)},{y(curve[day])}" for day in days if day in curve)
            parts.append(
                f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2" '
                f'stroke-dasharray="{dashes}"/>'
            )
        parts.append(_text(_RIGHT, _TOP + 16 * (row + 1), name, "end", colour))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 340" font-family="sans-serif" '
        'font-size="13">\n<rect width="720" height="340" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _running_lift(gains: Sequence[float]) -> dict[int, float]:
    ends = range(WINDOW_DAYS, len(gains) + 1)
    return {day: math.exp(fmean(gains[day - WINDOW_DAYS : day])) for day in ends}


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "#222") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'
