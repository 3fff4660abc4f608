"""Offers each recent article to the post that it may be, under another title or date."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from functools import cache
from heapq import nlargest

from publisher.domain.text import tokenize
from publisher.readership.derivation.doubles import MAX_DAYS_APART
from publisher.readership.derivation.matching import (
    MAX_OFFERS,
    USUAL_PUBLISHING_DELAY,
    Candidate,
    Pairing,
)
from publisher.readership.derivation.posts import Post

# Nobody remembers older articles well enough to be asked.
MAX_ARTICLE_AGE = timedelta(days=90)
MAX_POST_AGE = MAX_ARTICLE_AGE + USUAL_PUBLISHING_DELAY
# The share of two titles' terms that are common to both.
_MIN_SIMILARITY = 0.3  # if the article is out, and the post's day fits
_MIN_SIMILARITY_IF_OUT = 0.45
_MIN_SIMILARITY_ALONE = 0.6


def suggest_articles(
    posts: Sequence[Post], candidates: Sequence[Candidate], pairing: Pairing, today: date
) -> None:
    """Add each recent article to the offers of the unmatched posts that resemble it."""
    recent = [
        each
        for each in candidates
        if not each.rejected and (each.out_by or each.made) >= today - MAX_ARTICLE_AGE
    ]
    if not recent:
        return
    unmatched = _Unmatched([post for post in posts if post.article_id is None], today)
    for candidate in recent:
        for post in _choose_posts(candidate, unmatched, pairing):
            if candidate.id not in post.offered:
                post.offered.append(candidate.id)


class _Unmatched:
    """The posts that are no article's, indexed by title, and the recent ones by term and day."""

    def __init__(self, posts: Sequence[Post], today: date) -> None:
        self.terms = cache(lambda title: frozenset(tokenize(title)))
        self._order = {post: place for place, post in enumerate(posts)}
        self._by_title: dict[str, list[Post]] = defaultdict(list)
        self._by_term: dict[str, list[Post]] = defaultdict(list)
        self.dated: list[Post] = []
        for post in posts:
            for title_key in post.title_keys:
                self._by_title[title_key].append(post)
            if (post.published or post.first_seen) >= today - MAX_POST_AGE:
                self.dated += [post] if post.published else []
                for term in self.terms(_get_title(post)):
                    self._by_term[term].append(post)

    def list_resembling(self, candidate: Candidate) -> list[Post]:
        """List the posts with one of an article's titles, and recent ones that share a term."""
        found = {post for key in candidate.title_keys for post in self._by_title.get(key, ())}
        for term in {term for title in candidate.titles for term in self.terms(title)}:
            found.update(self._by_term.get(term, ()))
        return sorted(found, key=self._order.__getitem__)


def _choose_posts(candidate: Candidate, unmatched: _Unmatched, pairing: Pairing) -> list[Post]:
    """Return the post titled most like an article, or else those from the days it went out."""
    first, last = candidate.window
    titles, title_keys = set(map(unmatched.terms, candidate.titles)), candidate.title_keys

    def is_possible(post: Post, days_off: int = 0) -> bool:
        return post.first_seen >= candidate.made and pairing.is_plausible(post, candidate, days_off)

    def is_similar_enough(post: Post, similarity: float) -> bool:
        if similarity >= (_MIN_SIMILARITY_IF_OUT if candidate.out_by else _MIN_SIMILARITY_ALONE):
            return is_possible(post, MAX_DAYS_APART)
        fits = bool(post.published and candidate.out_by)
        return fits and similarity >= _MIN_SIMILARITY and is_possible(post)

    similar = []
    for post in unmatched.list_resembling(candidate):
        day = post.published
        timely = day is None or first <= day <= last
        if timely or not title_keys.isdisjoint(post.title_keys):
            similarity = _compare(unmatched.terms(_get_title(post)), titles)
            # A post with the very title of one that is matched is asked about as its double.
            is_double = similarity == 1 and not is_possible(post)
            if not is_double and is_similar_enough(post, similarity):
                similar.append(((timely, similarity, day or date.min), post))
    if similar:
        return [max(similar, key=lambda pair: pair[0])[1]]
    if not candidate.out_by or pairing.has_post(candidate.id):
        return []
    days = [post for post in unmatched.dated if candidate.made <= (post.published or first) <= last]
    return nlargest(MAX_OFFERS, filter(is_possible, days), key=lambda post: post.published or first)


def _get_title(post: Post) -> str:
    return post.titled.observation.title if post.titled else ""


def _compare(terms: frozenset[str], titles: Iterable[frozenset[str]]) -> float:
    """Return the largest share of terms that a title has in common with one of these."""
    return max(2 * len(terms & each) / (len(terms) + len(each) or 1) for each in titles)
