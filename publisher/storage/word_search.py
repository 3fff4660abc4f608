"""Finds the entries that hold a query's words, in a workflow's memory or in the archive."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, select

from publisher.domain.terms import extract_terms
from publisher.domain.text import fold
from publisher.storage.postings import find_holders
from publisher.storage.tables import search_entries

_HEADLINE = "^"  # starts the second posting of a term that is in a title
_MAX_TERMS = 24  # the rarest
_IN_SCOPE = search_entries.c.workflow == bindparam("scope")
_COUNT = select(func.count()).where(_IN_SCOPE)


@dataclass(frozen=True)
class WordMatches:
    """How much of a query each entry holds, from 0 to 1, by the entry's id."""

    weights: Mapping[str, float]  # of its terms, adding up to 1; none if it has no term
    anywhere: Mapping[int, float]
    in_title: Mapping[int, float]


def list_title_terms(titles: Iterable[str]) -> set[str]:
    """Return the further terms under which an entry with these titles is indexed."""
    return {_HEADLINE + term for title in titles for term in extract_terms(title)}


def match_words(connection: Connection, scope: str, query: str) -> WordMatches:
    """Match a query against a workflow's entries, or `ARCHIVE`'s. A rare term counts for more."""
    terms = extract_terms(query)
    if all(len(term) == 1 for term in terms):  # One Chinese character is no term.
        found = dict.fromkeys(_find_in_titles(connection, scope, query), 1.0)
        return WordMatches({}, found, found)
    holders = find_holders(connection, scope, terms)
    known = sorted(filter(holders.get, sorted(terms)), key=lambda t: len(holders[t]))[:_MAX_TERMS]
    total = connection.execute(_COUNT, {"scope": scope}).scalar_one() if known else 0
    weights = {term: _weigh(term, len(ids), total) for term, ids in holders.items()}
    whole = sum(weights.values())
    weights = {term: weight / whole for term, weight in weights.items()}
    titled = find_holders(connection, scope, [_HEADLINE + term for term in known])
    return WordMatches(
        weights,
        _add_up((holders[term], weights[term]) for term in known),
        _add_up((titled[_HEADLINE + term], weights[term]) for term in known),
    )


def _find_in_titles(connection: Connection, scope: str, query: str) -> Iterable[int]:
    """Return the entries whose titles hold every part of a query. It reads every title."""
    parts = (search_entries.c.title.icontains(p, autoescape=True) for p in fold(query).split())
    found = select(search_entries.c.id).where(_IN_SCOPE, *parts)
    return connection.scalars(found, {"scope": scope}).all()


def _weigh(term: str, holders: int, total: int) -> float:
    """Weigh a term by its rarity. The constant keeps the weights of a small index close."""
    if holders:
        return math.log(1 + (total + 10) / holders)
    # Half of all pairs of characters straddle two words, so an unknown one says little.
    return math.log(11 + total) * (1 if term.isascii() else 0.5)


def _add_up(weighted: Iterable[tuple[Iterable[int], float]]) -> dict[int, float]:
    """Add up each entry's weights, given the entries that have each."""
    sums: dict[int, float] = defaultdict(float)
    for entry_ids, weight in weighted:
        for entry_id in entry_ids:
            sums[entry_id] += weight
    return sums
