"""Orders stories by how much they deserve the topic agent's attention."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from publisher.domain.stories import Story

_SAME_SOURCE_PENALTY = 0.05


def shortlist(stories: Sequence[Story], now: datetime, size: int) -> list[Story]:
    """The best stories. Each one from a source makes room for the other sources."""
    scored = sorted(((_score(story, now), story) for story in stories), key=lambda pair: -pair[0])
    seen: Counter[str] = Counter()
    spread = []
    for score, story in scored:
        source = story.items[0].source
        spread.append((score - _SAME_SOURCE_PENALTY * seen[source], story))
        seen[source] += 1
    return [story for _, story in sorted(spread, key=lambda pair: -pair[0])[:size]]


def _score(story: Story, now: datetime) -> float:
    days = max((now - max(item.dated for item in story.items)).total_seconds(), 0) / 86_400
    freshness = 1 / (1 + days)
    sources = math.log2(len({item.source for item in story.items}))
    heat = max(item.standing or 0 for item in story.items)
    readable = any(item.has_page or item.lead for item in story.items)
    return freshness + 0.5 * sources + 0.3 * heat + 0.3 * readable
