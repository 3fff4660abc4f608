"""Breaks a headline into balanced lines, between phrases where it can."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from publisher.domain.text import HAN

_NEVER_STARTS = "，。、：；！？）》」』】”’…—%,.:;!?)]"
_NEVER_ENDS = "（《「『【“‘([$¥"
_ENDS_A_CLAUSE = "，。、：；！？—｜"
_NUMERALS = "0123456789一二两三四五六七八九十百千万亿第"
_PARTICLES = "的了吗呢吧们"
_WIDE = re.compile(f"[{HAN}\u3000-\u30ff\uff00-\uffef]")
_STOP = re.compile("[，。：；！？]")
_LAST_RESORT = 20.0
_RUN_ON = 0.6


@dataclass(frozen=True)
class LineLayout:
    lines: tuple[str, ...]
    flaws: float  # grows with ragged lines and awkward breaks


def break_lines(
    text: str, advances: Sequence[float], width: float, most_lines: int
) -> LineLayout | None:
    """Break text into the best-balanced lines, or return None if it can't fit.

    `advances` holds each character's width.
    """
    edges = [0.0, *accumulate(advances)]
    costs = _break_costs(text)
    reached = {0: LineLayout((), 0.0)}  # by where the next line starts
    whole: list[LineLayout] = []
    for _ in range(most_lines):
        further: dict[int, LineLayout] = {}
        for start, before in reached.items():
            for end in range(start + 1, len(text) + 1):
                line = text[start:end].rstrip()
                slack = 1 - (edges[start + len(line)] - edges[start]) / width
                if slack < 0:
                    break
                flaws = (
                    before.flaws + slack**2 + costs[end] + _RUN_ON * _is_run_on(line, costs[end])
                )
                if end not in further or flaws < further[end].flaws:
                    further[end] = LineLayout((*before.lines, line), flaws)
        if len(text) in further:
            whole.append(further.pop(len(text)))
        reached = further
    return min(whole, key=lambda setting: setting.flaws, default=None)


def _is_run_on(line: str, break_cost: float) -> bool:
    """Return whether a line ends one clause and breaks off in the next, as in 再降价：小团."""
    return break_cost > 0 and bool(_STOP.search(line, 0, len(line) - 1))


@lru_cache(maxsize=8)
def _break_costs(text: str) -> Sequence[float]:
    """Return the penalty for starting a new line at each position in the text."""
    phrase_ends = _phrase_ends(text)
    costs = [0.0]
    for at in range(1, len(text)):
        before, after = text[at - 1], text[at]
        if after == " " or before in _NEVER_ENDS:
            cost = _LAST_RESORT * 2
        elif before == " ":
            last = text[at - 2]
            quantity = last.isdigit() and _WIDE.match(after)  # 30 亿
            version = last.isascii() and last.isalpha() and after.isdigit()  # Python 3.14
            cost = 0.0 if last in ",:;.?!" else 0.9 if quantity or version else 0.2
        elif after in _NEVER_STARTS:
            cost = _LAST_RESORT * 2
        elif before in _ENDS_A_CLAUSE:
            cost = 0.0
        elif _WIDE.match(before) or _WIDE.match(after):
            # A number belongs with its measure word, a particle with the word before it,
            # and any other lone character is most often a prefix, as in 微服务.
            prefix = at - 1 in phrase_ends and _WIDE.match(before) and before not in _PARTICLES
            bound = before in _NUMERALS or after in _PARTICLES or prefix
            cost = 0.3 if at in phrase_ends and not bound else 1.5
        else:
            cost = 1.0 if before in "-/" else _LAST_RESORT
        costs.append(cost)
    return [*costs, 0.0]


def _phrase_ends(text: str) -> frozenset[int]:
    """Return the positions at which BudouX finds that a Chinese phrase ends."""
    import budoux

    phrases = budoux.load_default_simplified_chinese_parser().parse(text)
    return frozenset(accumulate(map(len, phrases)))
