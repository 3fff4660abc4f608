"""Turns the entries that a search found into its results, with each post once.

One post may be an article of ours, a post of the archive, and rows of imported readership.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from publisher.domain.memories import RecallMatch, SearchEntry
from publisher.domain.terms import find_best_passages
from publisher.domain.text import title_key
from publisher.storage.store import Store

_BATCH_SIZE = 60  # entries that are read at once


@dataclass(frozen=True)
class FoundPost:
    """A post, with the best-ranked of the entries that stand for it."""

    entry: SearchEntry
    post_id: int | None  # in the archive


def list_distinct_posts(store: Store, ranked: Sequence[int]) -> Iterator[FoundPost]:
    """Yield the different posts among ranked entries, reading no more entries than it must."""
    seen: set[object] = set()
    for start in range(0, len(ranked), _BATCH_SIZE):
        entries = store.search_index.load(ranked[start : start + _BATCH_SIZE])
        posts = store.archive.find_posts(entries)
        for entry in entries:
            post_id, article_id = posts.get(entry, (None, entry.article_id))
            # An imported article may have a row for each destination.
            key = article_id or ((post_id,) if post_id else (title_key(entry.title), entry.day))
            if key not in seen:
                seen.add(key)
                yield FoundPost(replace(entry, article_id=article_id), post_id)


def build_matches(
    store: Store, zone: ZoneInfo, found: Sequence[FoundPost], weights: Mapping[str, float]
) -> Iterator[RecallMatch]:
    """Describe posts as they are now, each with the passage that has the most of these terms."""
    posts = {post.id: post for post in store.archive.load([f.post_id for f in found if f.post_id])}
    for each in found:
        match = store.search_index.build_match(each.entry)
        if post := posts.get(each.post_id or 0):
            reads = (match.reads, store.archive.find_reads(post))
            passages = find_best_passages(post.text, weights) if weights else []
            match = replace(
                match,
                post=post.id,
                title=post.title,
                day=post.published.astimezone(zone).date() if post.published else match.day,
                reads=max((count for count in reads if count is not None), default=None),
                url=post.addresses[0].url if post.addresses else None,
                passage=passages[0][0] if passages else None,
            )
        titles = (each.entry.title, *(post.other_titles if post else ()))
        others = (title for title in titles if title_key(title) != title_key(match.title))
        yield replace(match, other_title=next(others, None))
