"""Scores how fully a text answers a query, in Chinese or English."""

import re

from publisher.domain.text import tokenize
from publisher.sources.passages import passages_of

MAX_TERMS = 24
_FUNCTION_WORDS = re.compile(
    r"a|an|and|are|as|at|be|by|can|do|does|for|from|how|in|is|it|its|new|of|on|or|that|the|this"
    r"|to|what|when|why|will|with|.?[的了吗呢是].?|如何|怎么|什么|为何|为什|正式|最新"
)
_HAS_DIGIT = re.compile(r"\d")


def query_terms(query: str) -> list[str]:
    """Return a query's distinct search terms, without stop words, up to `MAX_TERMS`."""
    telling = (term for term in tokenize(query) if not _FUNCTION_WORDS.fullmatch(term))
    return list(dict.fromkeys(telling))[:MAX_TERMS]


def relevance(wanted: list[str], title: str, text: str) -> float:
    """Score from 0 to 1 the share of the query's terms found in the title and any one passage.

    One passage, because a long text holds most pairs of characters somewhere.
    """
    if not wanted:
        return 0
    in_title = set(tokenize(title))
    places = [in_title, *(in_title.union(tokenize(passage)) for passage in passages_of(text))]
    everywhere = set().union(*places)
    if any(_HAS_DIGIT.search(term) and term not in everywhere for term in wanted):
        return 0  # Another version, model or year is another subject.
    # A whole word says more than a pair of characters, half of which straddle two words.
    weights = {term: 2 if term.isascii() else 1 for term in wanted}
    found = max(sum(weights[term] for term in wanted if term in place) for place in places)
    return found / sum(weights.values())
