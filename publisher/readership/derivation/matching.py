"""Matches one destination's posts to our articles: by decision, id, address, then title and day."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from publisher.domain.observations import OurArticle
from publisher.domain.urls import make_url_key
from publisher.readership.derivation.posts import Post, get_day
from publisher.readership.keys import make_title_key, parse_wechat_message_id

USUAL_PUBLISHING_DELAY = timedelta(days=30)
TIME_ZONE_SLACK = timedelta(days=1)
MAX_OFFERS = 8  # as many articles as one WeChat message holds
_TIMED_SEND_SLACK = timedelta(days=2)  # its draft goes before it does
_MAX_POSTS_TRIED = 30  # of one title, for one article; keeps a daily column's matching linear


@dataclass(frozen=True, slots=True)
class Candidate:
    """An article of ours, as it stands at one destination."""

    id: int
    workflow: str
    titles: tuple[str, ...]  # the latest full one last
    made: date
    urls: tuple[str, ...]
    post_id: str | None
    staged: bool  # it has a delivery there
    out_by: date | None  # when it was seen to be live, or its draft to be gone
    sendable: bool  # a person may send it any day
    rejected: bool

    @property
    def title_keys(self) -> set[str]:
        """The keys of every title that it has had."""
        return set(map(make_title_key, set(self.titles)))

    @property
    def window(self) -> tuple[date, date]:
        """The first and last days on which it could have been published."""
        if self.out_by:
            last = self.out_by + _TIMED_SEND_SLACK
        else:
            last = date.max if self.sendable else self.made + USUAL_PUBLISHING_DELAY
        return self.made - TIME_ZONE_SLACK, last


def build_candidate(article: OurArticle, destination: str) -> Candidate:
    """Return an article as it stands at a destination, or ("") anywhere."""
    there = [copy for copy in article.copies if destination in ("", copy.destination)]
    out = [copy.out_on for copy in there if copy.out_on]
    sendable = any(copy.sendable for copy in there)
    ids = (
        *(copy.post_id for copy in there if destination),
        *(parse_wechat_message_id(copy.url) for copy in there if copy.url),
    )
    return Candidate(
        article.id,
        article.workflow,
        article.titles,
        article.made,
        urls=tuple(copy.url for copy in article.copies if copy.url),
        post_id=next(filter(None, ids), None),
        staged=bool(there),
        out_by=max(out) if out and not sendable else None,
        sendable=sendable,
        rejected=article.rejected,
    )


class Pairing:
    """The posts that each article has been found to be, so far."""

    def __init__(self) -> None:
        self._held: dict[int, list[Post]] = defaultdict(list)

    def pair(self, post: Post, article_id: int) -> None:
        """Record that a post is this article."""
        post.article_id = article_id
        self._held[article_id].append(post)

    def has_post(self, article_id: int) -> bool:
        """Return whether a post has been found for an article. Typed reads are none."""
        return any(not post.only_typed for post in self._held.get(article_id, ()))

    def is_allowed(self, post: Post, article_id: int) -> bool:
        """Return whether no editor has said otherwise, and the article has no other post's id."""
        held = self._held.get(article_id, ())
        if post.post_id and any(each.post_id for each in held):
            return False
        return article_id not in post.declined

    def is_plausible(self, post: Post, candidate: Candidate, days_off: int = 0) -> bool:
        """Return whether nothing speaks against a post being this article.

        Its date may be `days_off` from that of a post that the article is known to be.
        """
        if post.post_id and candidate.post_id not in (None, post.post_id):
            return False
        for held in self._held.get(candidate.id, ()):
            apart = held.published and post.published and abs(held.published - post.published)
            if (apart and apart.days > days_off) or held.is_surely_not(post):
                return False
        return self.is_allowed(post, candidate.id)

    def join_posts_of_each_article(self, posts: Sequence[Post]) -> list[Post]:
        """Return the posts, with those of one article made one, so that it has one count."""
        for first, *others in self._held.values():
            for other in others:
                first.absorb(other)
        return [p for p in posts if p.article_id is None or p is self._held[p.article_id][0]]


def match_posts(posts: Sequence[Post], candidates: Sequence[Candidate]) -> Pairing:
    """Give each post the article that it surely is, or offer it those that tie for it."""
    pairing = Pairing()
    _match_as_told(posts, {each.id for each in candidates}, pairing)
    _match_by_id_or_url(posts, candidates, pairing)
    _match_by_title(posts, candidates, pairing)
    by_id = {each.id: each for each in candidates}
    for post in posts:  # An article in a tie may have gone to another post since.
        post.offered = [each for each in post.offered if pairing.is_plausible(post, by_id[each])]
    return pairing


def _match_as_told(posts: Sequence[Post], known: set[int], pairing: Pairing) -> None:
    """Match the reads typed for an article, and the posts that an editor matched, latest first."""
    told = []
    for post in posts:
        if typed_for := next(iter(post.keys)).article_id:
            pairing.pair(post, typed_for)
        elif match := post.standing_match:
            told.append((match.entry_id, match.target_id or 0, post))
    for _, article_id, post in sorted(told, key=lambda each: each[:2], reverse=True):
        if article_id in known and pairing.is_allowed(post, article_id):
            pairing.pair(post, article_id)


def _match_by_id_or_url(
    posts: Sequence[Post], candidates: Sequence[Candidate], pairing: Pairing
) -> None:
    """Match the posts that have an article's post id, and then those that have its address."""
    by_id = {each.post_id: each.id for each in candidates if each.post_id}
    by_url = {make_url_key(url): each.id for each in candidates for url in each.urls}
    for name, known in (("post_id", by_id), ("url_key", by_url)):
        for post in _unmatched(posts):
            found = {known[value] for key in post.keys if (value := getattr(key, name)) in known}
            if allowed := [each for each in found if pairing.is_allowed(post, each)]:
                pairing.pair(post, max(allowed))


def _match_by_title(
    posts: Sequence[Post], candidates: Sequence[Candidate], pairing: Pairing
) -> None:
    """Match the posts with an article's title and a plausible date, the likeliest pairs first."""
    ranked: dict[tuple[int, ...], dict[Post, dict[int, Candidate]]] = defaultdict(dict)
    for post, candidate in _iter_same_titles(_unmatched(posts), candidates):
        ranked[_rank(post, candidate)].setdefault(post, {})[candidate.id] = candidate
    order = {post: place for place, post in enumerate(posts)}
    for rank in sorted(ranked):
        for post in sorted(ranked[rank], key=order.__getitem__):
            if post.article_id or post.offered:
                continue
            rivals = ranked[rank][post].values()
            free = sorted(each.id for each in rivals if pairing.is_plausible(post, each))
            if len(free) == 1:
                pairing.pair(post, free[0])
            else:
                post.offered = free[-MAX_OFFERS:]


def _iter_same_titles(
    posts: Sequence[Post], candidates: Sequence[Candidate]
) -> Iterator[tuple[Post, Candidate]]:
    """Yield each post with each article that has had its title and could have gone out then."""
    dated: dict[str, list[Post]] = defaultdict(list)
    undated: dict[str, list[Post]] = defaultdict(list)
    for post in sorted(posts, key=get_day):
        for title_key in post.title_keys:
            (dated if post.published else undated)[title_key].append(post)
    for candidate in candidates:
        first, last = candidate.window
        for title_key in candidate.title_keys:
            titled = dated.get(title_key, [])
            start = bisect_left(titled, first, key=get_day)
            for post in titled[start : start + _MAX_POSTS_TRIED]:
                if get_day(post) <= last:
                    yield post, candidate
            for post in undated.get(title_key, [])[:_MAX_POSTS_TRIED]:
                if post.first_seen >= candidate.made:
                    yield post, candidate


def _unmatched(posts: Sequence[Post]) -> list[Post]:
    return [post for post in posts if post.article_id is None]


def _rank(post: Post, candidate: Candidate) -> tuple[int, ...]:
    """Return a sort key for a post and an article with its title; the lowest is the likeliest."""
    day = post.published
    return (
        candidate.rejected,
        not candidate.staged,
        not (candidate.out_by or candidate.sendable),
        day is None,
        day is not None and day < candidate.made,
        abs((day - candidate.made).days) if day else 0,
    )
