"""Guesses what untagged articles are about, from the words that their titles share."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from publisher.domain.text import HAN_CHARACTER, fold, tokenize

_MAX_LENGTH = 200
_ZH_STOP_WORDS = re.compile(
    "为什么|为何|什么|怎么|如何|这个|这些|一个|我们|你们|他们|自己|没有|不是|就是|还是|可以"
    "|已经|[的了是吗呢吧啊被把与和你我他她这那]"
)
# These make another word of the two characters before them, as 机器人 of 机器.
_ZH_SUFFIXES = "人员者家师库器机车站厂局网学"
_EN_STOP_WORDS = """a about after all also an and any are aren't as at back be been before being
    best better between but by can can't could did do does doesn't don't down every first for from
    get gets go good got had has have he her here his how i i'm if in into is isn't it it's its
    just like made make makes making may me more most much my need new next no not now of off on
    one only or other our out over part really says she should so some still than that the their
    them then there these they things this those to too two up us use used using via vs want was
    way we were what what's when where which who why will with without would you you're your"""
_STOP_WORDS = frozenset(_EN_STOP_WORDS.split())


def find_shared_terms(titles: Sequence[str], least: int) -> dict[str, set[int]]:
    """Map each term that at least `least` titles hold to the indexes of those titles."""
    plain = [
        _ZH_STOP_WORDS.sub(" ", fold(title[:_MAX_LENGTH]).replace("’", "'")) for title in titles
    ]
    titles_by_term: dict[str, set[int]] = defaultdict(set)
    for position, title in enumerate(plain):
        for term in tokenize("" if "://" in title else title):
            titles_by_term[term].add(position)
    found: dict[frozenset[int], str] = {}
    for term, title_indexes in titles_by_term.items():
        if (
            len(title_indexes) >= least
            and len(term) > 1
            and term not in _STOP_WORDS
            and not term[0].isdigit()
            and not _starts_longer_word(term, titles_by_term, least)
        ):
            name = (
                _expand_to_phrase(term, plain[min(title_indexes)], title_indexes, titles_by_term)
                if HAN_CHARACTER.match(term)
                else term
            )
            # Terms that always come together are one finding.
            known = found.setdefault(frozenset(title_indexes), name)
            if name not in known.split():
                found[frozenset(title_indexes)] = f"{known} {name}"
    return {name: set(title_indexes) for title_indexes, name in found.items()}


def _starts_longer_word(term: str, titles_by_term: dict[str, set[int]], least: int) -> bool:
    """Tell whether most of a pair's titles hold it within a longer word, and too few without."""
    if not HAN_CHARACTER.match(term):
        return False
    holders = titles_by_term[term]
    within = max(len(holders & titles_by_term.get(term[1] + end, set())) for end in _ZH_SUFFIXES)
    return len(holders) - within < min(within, least)


def _expand_to_phrase(
    pair: str, title: str, title_indexes: set[int], titles_by_term: dict[str, set[int]]
) -> str:
    """Extend a pair of Chinese characters to the longest phrase that its titles all share.

    工智 grows to 人工智能, if every title that holds the one holds the other's pairs.
    """
    starts = range(len(title) - 1)
    for shared, run in groupby(
        starts, lambda at: _is_shared(title[at : at + 2], title_indexes, titles_by_term)
    ):
        span = list(run)
        if shared and pair in (words := title[span[0] : span[-1] + 2]):
            return words
    return pair


def _is_shared(pair: str, title_indexes: set[int], titles_by_term: dict[str, set[int]]) -> bool:
    """Return whether a pair of Chinese characters occurs in every title in `title_indexes`."""
    return bool(HAN_CHARACTER.match(pair)) and title_indexes <= titles_by_term.get(pair, set())
