"""Reads a WordPress site's posts: all of them, or those that have changed since the last look."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TypeVar
from urllib.parse import urlsplit

from publisher.archive.markup import wordpress_to_prose
from publisher.archive.source import MAX_POSTS, ImportProgress, too_many_error
from publisher.destinations.listing import PostListing, SitePost
from publisher.domain.archive import Address, PostCopy, Route
from publisher.domain.archive_imports import Found, NotPublic, Skipped
from publisher.domain.categories import is_placeholder_category
from publisher.domain.errors import TransientError
from publisher.i18n import msg
from publisher.sources.html_text import html_to_line, unescape_entities
from publisher.sources.urls import resolve_web_url

T = TypeVar("T")

_FETCHED_TOGETHER, _MAX_ASKED_SINGLY = 50, 100
_RETRY_SECONDS, _MAX_RETRY_SECONDS = (1, 5), 60
_NOT_PUBLISHED = {
    "private": msg("It is private."),
    "future": msg("It is not published yet."),
    "trash": msg("It is in the trash."),
}


def make_key(site: str, post: SitePost) -> str:
    """Name a post by its site and id, as its short link does.

    The host is its link's, since the API may be reached under another name.
    """
    host = Address(resolve_web_url(post.link) or site).host
    return f"{host}{urlsplit(site).path.rstrip('/')}?p={post.id}"


def convert_post(site: str, post: SitePost) -> Found:
    """Convert a post to a copy for the archive, unless it is not for everyone to read."""
    key = make_key(site, post)
    if post.protected or post.status != "publish":
        reason = _NOT_PUBLISHED.get(post.status, msg("It is a draft."))
        reason = msg("It has a password.") if post.status == "publish" else reason
        return NotPublic(key, post.modified, Skipped(msg("post {number}", number=post.id), reason))
    categories = (each for each in post.categories if not is_placeholder_category(each))
    return PostCopy(
        key,
        Route.WORDPRESS,
        html_to_line(post.title),
        wordpress_to_prose(post.content),
        post.published,
        resolve_web_url(post.link),
        categories=tuple(sorted(map(unescape_entities, categories))),
        tags=tuple(sorted(map(unescape_entities, post.tags))),
        modified=post.modified,
    )


@dataclass(frozen=True)
class SiteReader:
    """Reads one site, one request at a time."""

    listing: PostListing
    url: str
    held: Mapping[str, tuple[datetime | None, str]]  # see `ArchiveImports.list_site_posts`
    pause: float = 0  # seconds between pages

    def read_all(self, progress: ImportProgress) -> Iterator[Found]:
        """Yield every published post, then those of the archive that are no longer public."""
        seen = set()
        if self.listing.caveat:
            yield Skipped(self.url, self.listing.caveat)
        for post in self._iter_listed(progress, texts=True):
            seen.add(make_key(self.url, post))
            yield convert_post(self.url, post)
        yield from self._read_again(self._list_missing(seen))

    def read_changes(self, progress: ImportProgress) -> Iterator[Found]:
        """Yield the posts that are new, changed or no longer public. Only their texts are read."""
        heads = {
            make_key(self.url, post): post for post in self._iter_listed(progress, texts=False)
        }
        changed = {
            post.id: key
            for key, post in heads.items()
            if self.held.get(key) != (post.modified, resolve_web_url(post.link))
        }
        for found in self._read_again(changed | self._list_missing(heads)):
            # Or each look would list the protected posts as skipped once more.
            yield NotPublic(found.key) if isinstance(found, NotPublic) else found

    def _iter_listed(self, progress: ImportProgress, *, texts: bool) -> Iterator[SitePost]:
        offset: int | None = 0
        while offset is not None:
            if offset > MAX_POSTS:
                raise too_many_error(self.url)
            page = self._ask(partial(self.listing.fetch_page, offset, texts=texts))
            progress.done, progress.total = offset + len(page.posts), page.total
            yield from page.posts
            offset = page.next

    def _list_missing(self, listed: Iterable[str]) -> dict[int, str]:
        """Return the keys, by id, of the archive's posts of this site that it did not list."""
        listed = set(listed)
        own = make_key(self.url, SitePost(0, "", None))
        sites = {key.rpartition("=")[0] for key in (*listed, own)}
        parts = (key.rpartition("=") for key in self.held if key not in listed)
        missing = [(int(number), f"{site}={number}") for site, _, number in parts if site in sites]
        if self.listing.caveat and len(missing) > _MAX_ASKED_SINGLY:
            # They are mostly other authors' posts, and each takes a request.
            missing = random.sample(missing, _MAX_ASKED_SINGLY)
        return dict(missing)

    def _read_again(self, keys: Mapping[int, str]) -> Iterator[Found]:
        """Ask for posts by id, since one can slip between two pages and still be public."""
        ids: Sequence[int] = sorted(keys)
        for start in range(0, len(ids), _FETCHED_TOGETHER):
            part = ids[start : start + _FETCHED_TOGETHER]
            found = {post.id: post for post in self._ask(partial(self.listing.fetch_posts, part))}
            for post_id in part:
                if post_id not in found:
                    yield NotPublic(keys[post_id])
                elif found[post_id].status != "unknown":
                    yield convert_post(self.url, found[post_id])

    def _ask(self, request: Callable[[], T]) -> T:
        """Make a request, and again if the site is busy, after as long as it asks."""
        time.sleep(self.pause)
        for seconds in _RETRY_SECONDS:
            try:
                return request()
            except TransientError as error:
                if (wait := max(error.retry_after or 0, seconds)) > _MAX_RETRY_SECONDS:
                    raise
                time.sleep(wait)
        return request()
