"""Finds the posts that may be another one counted again: one title, with a date that is off."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from publisher.readership.derivation.matching import MAX_OFFERS, Candidate
from publisher.readership.derivation.posts import Post, get_day

MAX_DAYS_APART = 2
_MAX_RUN = 3  # More posts of one title, day after day, are a daily column.


def mark_doubles(posts: Sequence[Post], candidates: Sequence[Candidate]) -> None:
    """Give each post that may be a firmer one its `twins`. The firmest goes on counting."""
    articles = {each.id: each for each in candidates}
    for workflow in {name for post in posts for name in post.workflows}:
        # History that only another workflow has is not counted here, so nothing doubles it.
        known = [post for post in posts if post.article_id or workflow in post.workflows]
        _mark_in_workflow(known, articles, workflow)


def _mark_in_workflow(
    posts: Sequence[Post], articles: Mapping[int, Candidate], workflow: str
) -> None:
    titled = defaultdict(list)
    for post in posts:
        article = articles.get(post.article_id or 0)
        for title_key in post.title_keys | (article.title_keys if article else set()):
            titled[title_key].append(post)
    for title_key in sorted(key for key, same in titled.items() if len(same) > 1):
        dated = sorted((post for post in titled[title_key] if post.published), key=get_day)
        for run in _iter_runs(dated):
            if len(run) <= _MAX_RUN:
                run.sort(key=_firmness, reverse=True)
                for place, post in enumerate(run):
                    _add_twins(post, run[:place], workflow)
        for post in titled[title_key]:
            if not post.published:
                _add_twins(post, dated[-MAX_OFFERS:], workflow)


def _iter_runs(posts: Sequence[Post]) -> Iterator[list[Post]]:
    """Split posts, given in order of date, wherever more than two days lie between them."""
    run: list[Post] = []
    for post in posts:
        if run and (get_day(post) - get_day(run[-1])).days > MAX_DAYS_APART:
            yield run
            run = []
        run.append(post)
    yield run


def _add_twins(post: Post, firmer: Sequence[Post], workflow: str) -> None:
    """Add to a post's twins those that count, and that nothing tells it from."""
    if post.article_id is None:
        declined, twins = post.declined, post.twins.setdefault(workflow, [])
        twins += [
            other
            for other in firmer
            if not (other.twins.get(workflow) or other in twins or other.article_id in declined)
            if not post.is_surely_not(other)
        ]


def _firmness(post: Post) -> tuple[bool, bool, bool, int]:
    reads = post.rows[0].observation.reads
    return bool(post.article_id), bool(post.post_id), bool(post.linked), reads or 0
