"""Filters items by an editor's words, and orders stories for the topic agent."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from types import MappingProxyType

from publisher.config.sources import SourceSettings
from publisher.domain.stories import StoredItem, Story
from publisher.domain.text import HAN, fold
from publisher.sources.urls import get_registered_domain

_SAME_SOURCE_PENALTY = 0.15
_REPEAT_REPORT_WEIGHT = 0.25  # of a report, for a source that repeats a site already counted


@dataclass(frozen=True)
class Signals:
    """The measures of a story from which its score is computed."""

    reports: float  # independent ones, at least 1
    standing: float  # its place on a hot list, from 0 to 1
    age_in_days: float
    fit: float  # to the editor's interests, from 0 to 1
    readable: bool
    weight: float
    promise: float = 0  # what past reads say of it, in standard deviations


def score_signals(signals: Signals) -> float:
    """Combine a story's signals into one score; a higher score ranks first.

    It is a sum of logarithms, so that age and weight count alike among new and years-old stories.
    """
    return (
        0.8 * math.log2(signals.reports)
        + 0.5 * signals.standing
        - 0.5 * math.log2(1 + signals.age_in_days)
        + 1.2 * signals.fit
        + 0.3 * signals.readable
        + 0.5 * math.log2(signals.weight)
        + 2 * math.tanh(0.75 * signals.promise)  # bounded, so that readers never outvote all else
    )


def shortlist_stories(
    stories: Sequence[Story],
    now: datetime,
    size: int,
    *,
    sources: Mapping[str, SourceSettings] = MappingProxyType({}),
    interests: Sequence[str] = (),
    promise: Mapping[int, float] = MappingProxyType({}),
) -> list[Story]:
    """Return the `size` best-scoring stories, with a penalty for each repeat of a source."""
    weights = {key: source.weight for key, source in sources.items()}
    scored = [
        (score_signals(_measure_signals(story, now, weights, interests, promise)), story)
        for story in stories
    ]
    seen: Counter[str] = Counter()
    spread = []
    for points, story in sorted(scored, key=_best_first_key):
        source = min((item.source for item in story.items), key=seen.__getitem__)
        spread.append((points - _SAME_SOURCE_PENALTY * seen[source], story))
        seen[source] += 1
    return [story for _, story in sorted(spread, key=_best_first_key)[:size]]


def passes_filters(item: StoredItem, source: SourceSettings) -> bool:
    """Return whether the title and lead hold an `include` word, if any, and no `exclude` word."""
    if not (source.include or source.exclude):
        return True
    text = fold(f"{item.title}\0{item.lead}")
    if any(contains_phrase(text, word) for word in source.exclude):
        return False
    return not source.include or any(contains_phrase(text, word) for word in source.include)


def _best_first_key(scored: tuple[float, Story]) -> tuple[float, int]:
    """Return the sort key that puts higher scores first and breaks ties by story id."""
    return -scored[0], scored[1].id


def _measure_signals(
    story: Story,
    now: datetime,
    weights: Mapping[str, float],
    interests: Sequence[str],
    promise: Mapping[int, float],
) -> Signals:
    """Measure a story's reports, standing, age and fit to the interests, for scoring."""
    return Signals(
        reports=_count_independent_reports(story),
        standing=max(item.standing or 0 for item in story.items),
        age_in_days=max(
            (now - max(item.effective_time for item in story.items)) / timedelta(days=1), 0
        ),
        fit=_score_interest_fit(story, interests) if interests else 0,
        readable=any(item.has_page or item.lead for item in story.items),
        weight=max(weights.get(item.source, 1) for item in story.items),
        promise=promise.get(story.id, 0),
    )


def _count_independent_reports(story: Story) -> float:
    """Count the sites that report a story; further sources on the same sites count a little."""
    sources = len({item.source for item in story.items})
    if sources == 1:
        return 1
    sites = len({get_registered_domain(item.url) or item.source for item in story.items})
    return min(sites, sources) + _REPEAT_REPORT_WEIGHT * min(max(sources - sites, 0), 3)


def _score_interest_fit(story: Story, interests: Sequence[str]) -> float:
    """Score from 0 to 1 how well a story matches the editor's interests.

    An interest in a title is three quarters of a fit, one in a lead half as much.
    """
    titles = fold("\0".join(item.title for item in story.items))
    leads = fold("\0".join(item.lead for item in story.items))
    hits = sum(
        1 if contains_phrase(titles, word) else 0.5 * contains_phrase(leads, word)
        for word in interests
    )
    return min(0.75 * hits, 1)


# Scripts written with no spaces have no word edges to respect.
_UNSPACED = f"{HAN}\u3040-\u30ff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_PIECE = re.compile(rf"{_LETTER}+|\d+|[^\s-]")


def contains_phrase(folded_text: str, phrase: str) -> bool:
    """Return whether case-folded text contains the phrase as whole words.

    The last word may be singular or plural, and spaces and hyphens between words are optional.
    """
    clue, pattern = _compile_phrase(phrase)
    return clue in folded_text and pattern.search(folded_text) is not None


@lru_cache(maxsize=1024)
def _compile_phrase(phrase: str) -> tuple[str, re.Pattern[str]]:
    """Return a substring that every match of the phrase holds, and the phrase's full pattern.

    The substring is far quicker to rule out.
    """
    pieces = _PIECE.findall(fold(phrase))
    if not pieces:
        return "", re.compile("(?!)")
    start = f"(?<!{_LETTER})" if re.match(_LETTER, pieces[0]) else ""
    start = r"(?<!\d)" if pieces[0].isdigit() else start
    end = r"(?!\d)" if pieces[-1].isdigit() else ""
    if re.match(_LETTER, pieces[-1]):
        pieces[-1], endings = _stem_and_endings(pieces[-1])
        end = rf"{endings}(?!{_LETTER}|\+\+)"
    return pieces[0], re.compile(start + r"[\s-]*".join(map(re.escape, pieces)) + end)


def _stem_and_endings(word: str) -> tuple[str, str]:
    """Split an English word into a stem and a pattern for its singular and plural endings."""
    if match := re.fullmatch(r"(.{2,}[^aeiou])(?:y|ies)", word):
        return match[1], "(?:y|ies?)"
    if word.endswith(("ss", "x", "ch", "sh")):
        return word, "(?:es)?"
    # Short words keep their s: "iOS" and "news" are not plurals.
    if word.endswith("s") and (len(word) > 4 or not re.search("[aeiou]", word[1:])):
        return (word[:-1], "s?") if len(word) > 3 else (word, "")
    return word, "s?" if len(word) > 2 else ""
