"""Judges whether two items report one event.

The verdict depends on the two items alone. Weights taken from the other items would mislead
when there are few, and would let an unrelated feed change a story.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import lru_cache
from itertools import groupby, product
from typing import NamedTuple

from publisher.domain.stories import StoredItem
from publisher.sources.headlines import Headline, HeadlineToken, Stance, read_headline, read_stance
from publisher.sources.urls import site_of

_ONE_EVENT = timedelta(days=3)
_ONE_EDITION = timedelta(hours=12)  # beyond this, one site's like titles are a recurring column
_MIN_SHARED = 3  # words
_MAX_NAME_LENGTH = 4  # words
_MIN_CLAUSE_LENGTH = 3  # words

Leads = Mapping[int, str]  # the key terms of each item's lead, with spaces between, by its id

_headline = lru_cache(maxsize=512)(read_headline)


class _Gap(NamedTuple):
    """A stretch of one headline that the other lacks."""

    before: str  # the shared word or character next to it; empty at an end of the title
    after: str
    is_name: bool
    is_clause: bool  # newsrooms each add their own to one piece of news


def _could_be_one_event(one: StoredItem, other: StoredItem) -> bool:
    """Return whether two items' dates, sources and links allow them to report one event.

    These are the quick tests, which read no text.
    """
    apart = abs(one.dated - other.dated)
    if apart > _ONE_EVENT:
        return False
    if one.url and (one.source, one.url) == (other.source, other.url):
        return False  # entries of one feed that share a link
    if not (one.has_page and other.has_page) or site_of(one.url) != site_of(other.url):
        return True
    # A site does not list one report twice in a feed, however alike its titles are.
    return one.source != other.source and apart <= _ONE_EDITION


def likeness(one: StoredItem, other: StoredItem, leads: Leads) -> float:
    """Score two items: 0 for different events; else up to 1, the more their titles share."""
    if not _could_be_one_event(one, other):
        return 0
    short, long = _headline(one.title), _headline(other.title)
    if (long.weight, other.title) < (short.weight, one.title):
        one, other, short, long = other, one, long, short
    if short.numbers - long.numbers and long.numbers - short.numbers:
        return 0
    shared = _total_weight(_matching_tokens(short, long.terms))
    if shared < 2 or (not (one.has_page or other.has_page) and _is_only_the_subject(short, long)):
        return 0
    # A lead only vouches for words of the other title, so two equal boilerplates prove nothing.
    in_long = long.terms | _terms_in_lead(short.terms - long.terms, leads[other.id])
    in_short = short.terms | _terms_in_lead(long.terms - short.terms, leads[one.id])
    told, retold = (
        _total_weight(_matching_tokens(short, in_long)),
        _total_weight(_matching_tokens(long, in_short)),
    )
    alike = _has_enough_overlap(short, told, long, retold, has_page=one.has_page) or (
        retold > shared and _has_enough_overlap(long, retold, short, told, has_page=True)
    )
    if not alike or _has_swapped_word(
        _find_gaps(short, long, in_long), _find_gaps(long, short, in_short)
    ):
        return 0
    if _stances_conflict(read_stance(short), read_stance(long)):
        return 0
    return 2 * shared / (short.weight + long.weight) if _shares_more_than_a_name(short, long) else 0


def _terms_in_lead(terms: frozenset[str], lead: str) -> set[str]:
    """Return those of `terms` that are among a lead's space-separated key terms."""
    spaced = f" {lead} "
    return {term for term in terms if f" {term} " in spaced}


def least_retold(words: float) -> float:
    """Return how many words of a title this long another item must hold to be similar to it."""
    return max(_MIN_SHARED, min(0.85 * words, max(_MAX_NAME_LENGTH, 0.7 * words)))


def _has_enough_overlap(
    headline: Headline, told: float, other: Headline, retold: float, *, has_page: bool
) -> bool:
    """Return whether two items hold enough of each other's headline to report one event.

    `told` is how much of the headline the other item holds, and `retold` the reverse.
    """
    if told < least_retold(headline.weight):
        return False
    if told >= 0.85 * headline.weight:
        return retold >= (0.4 if has_page else 0.2) * other.weight
    # Scores and sizes recur by chance, so they do not make up for missing words.
    enough = _MAX_NAME_LENGTH + len(headline.numbers & other.numbers)
    return told >= enough and retold >= (0.5 if has_page else 0.25) * other.weight


def _stances_conflict(one: Stance, other: Stance) -> bool:
    """Return whether two headlines differ in who acts on whom, in a denial, or as a roundup."""
    return (
        bool(one.doer & other.done_to and other.doer & one.done_to)
        or one.turns != other.turns
        or one.is_roundup != other.is_roundup
    )


def _matching_tokens(headline: Headline, terms: frozenset[str]) -> list[HeadlineToken]:
    """Return the headline's tokens that occur in `terms`."""
    return [unit for unit in headline.units if not terms.isdisjoint(unit.terms)]


def _total_weight(units: Iterable[HeadlineToken]) -> float:
    """Return the tokens' length in words, a Chinese character counting as half."""
    return sum([unit.weight for unit in units])


def _shares_more_than_a_name(short: Headline, long: Headline) -> bool:
    """Return whether two headlines have more in common than a proper name."""
    if short.terms == long.terms:
        return True
    mine, theirs = _matching_tokens(short, long.terms), _matching_tokens(long, short.terms)
    said = min(
        _total_weight([unit for unit in units if not unit.is_name]) for units in (mine, theirs)
    )
    if said >= 1:
        return True
    # In Title Case every word looks like a name, so the other title decides, or sheer length.
    if _is_title_case(short) and _is_title_case(long):
        return _total_weight(mine) > _MAX_NAME_LENGTH
    plain = theirs if _is_title_case(short) else mine if _is_title_case(long) else []
    return _total_weight([unit for unit in plain if not unit.is_name]) >= 1


def _is_only_the_subject(short: Headline, long: Headline) -> bool:
    """Return whether the short headline is merely a phrase inside the long one.

    A hot list carries a show or a place by name, and beside it many things about it.
    """
    mine, theirs = (" ".join(unit.text for unit in each.units) for each in (short, long))
    return mine != theirs and mine in theirs


def _is_title_case(headline: Headline) -> bool:
    return sum(unit.is_name for unit in headline.units) >= 0.8 * len(headline.units)


def _has_swapped_word(mine: list[_Gap], theirs: list[_Gap]) -> bool:
    """Return whether two headlines say different things at one place, or name different names.

    For example, "shares rise" and "shares fall".
    """
    if any(gap.is_name for gap in mine) and any(gap.is_name for gap in theirs):
        return True
    return any(
        (a.before == b.before or a.after == b.after) and not (a.is_clause and b.is_clause)
        for a, b in product(mine, theirs)
    )


def _find_gaps(headline: Headline, other: Headline, with_lead: frozenset[str]) -> list[_Gap]:
    """Return the stretches of a headline that the other item's title and lead both lack."""
    gaps, units, start = [], headline.units, 0
    for is_lacking, run in groupby([other.terms.isdisjoint(unit.terms) for unit in units]):
        end = start + len(list(run))
        lacking = units[start:end] if is_lacking else ()
        if missing := [unit.is_name for unit in lacking if with_lead.isdisjoint(unit.terms)]:
            before = units[start - 1].text if start else ""
            after = units[end].text if end < len(units) else ""
            gaps.append(
                _Gap(before, after, any(missing), _total_weight(lacking) >= _MIN_CLAUSE_LENGTH)
            )
        start = end
    return gaps
