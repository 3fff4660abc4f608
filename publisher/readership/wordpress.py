"""Counts a WordPress site's readers: comments from core, and views from whatever counts them."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any, Protocol, TypeVar
from zoneinfo import ZoneInfo

from publisher.domain.errors import OutsideError, PermanentError
from publisher.domain.posts import Remote
from publisher.domain.readings import ReadsRow
from publisher.domain.time import Clock
from publisher.readership.contract import Counted, whole_number

T = TypeVar("T")

_PAGE, _MAX_POSTS = 100, 2000
_FIELDS = "id,link,title.rendered,date_gmt,excerpt.protected,views"


class Rest(Protocol):
    """A read-only client of a site's WordPress REST API."""

    def get(
        self, route: str, query: Mapping[str, object], read: Callable[[Any], T]
    ) -> tuple[T, int | None] | None:
        """GET a route, and return the reply parsed by `read` and the count across all pages.

        Returns None for an unknown route.
        """


@dataclass(frozen=True)
class Published:
    id: int
    link: str
    title: str
    at: datetime
    protected: bool  # by a password, as are its comments
    views: int | None  # the field that WP-PostViews adds


# Yields each post's id and its views so far, and leaves out those that it does not know.
ViewCounter = Callable[[Sequence[Published]], Iterator[tuple[int, int | None]]]


@dataclass(frozen=True)
class WordPressStatistics:
    """Reports the views and comments of a WordPress site's posts."""

    rest: Rest
    views: ViewCounter
    zone: ZoneInfo
    clock: Clock

    def count(self, since: date, live: Sequence[Remote]) -> Iterator[Counted]:
        """Yield each post's views and comments since that day, then raise if either failed."""
        if not (posts := self._fetch_posts(since)):
            return
        views: dict[int, int | None] = {}
        comments: dict[int, int | None] = {}
        failures = []
        for found, counter in ((views, self.views), (comments, self._count_comments)):
            try:
                found.update(counter(posts))
            except OutsideError as error:
                failures.append(error)
        today = self.clock().astimezone(self.zone).date()
        for post in posts:
            day = post.at.astimezone(self.zone).date()
            # Counters also answer 0 for a post from before their time, or behind a page cache.
            reads = views.get(post.id) or None
            row = ReadsRow(
                post.title, post.link, day, reads, comments=comments.get(post.id), counted_on=today
            )
            yield Counted(row, str(post.id))
        if failures:
            raise failures[-1]

    def _fetch_posts(self, since: date) -> list[Published]:
        """Fetch the posts published since that day, up to `_MAX_POSTS`."""
        query = {"after": f"{since}T00:00:00", "per_page": _PAGE, "_fields": _FIELDS}
        posts: list[Published] = []
        for offset in range(0, _MAX_POSTS, _PAGE):
            answer = self.rest.get("wp/v2/posts", {**query, "offset": offset}, _parse_posts)
            if answer is None:
                raise PermanentError("The site's REST API lists no posts. A plugin may block it.")
            posts += answer[0]
            if len(answer[0]) < _PAGE:
                break
        return posts

    def _count_comments(self, posts: Sequence[Published]) -> Iterator[tuple[int, int | None]]:
        """Yield the id and the number of comments of each post that has no password."""
        ids = [post.id for post in posts if not post.protected]
        for start in range(0, len(ids), _PAGE):
            yield from self._count_comments_in_batch(ids[start : start + _PAGE])

    def _count_comments_in_batch(self, ids: Sequence[int]) -> Iterator[tuple[int, int | None]]:
        """Yield each post's id and comment count, halving the batch if its comments fill a page."""
        query = {"post": ",".join(map(str, ids)), "per_page": _PAGE, "_fields": "id,post"}
        answer = self.rest.get("wp/v2/comments", query, lambda got: Counter(c["post"] for c in got))
        if answer is None:  # Comments are switched off.
            return
        listed, total = answer
        if listed.total() < _PAGE:
            yield from ((post_id, listed[post_id]) for post_id in ids)
        elif len(ids) == 1:
            yield ids[0], total
        else:
            yield from self._count_comments_in_batch(ids[: len(ids) // 2])
            yield from self._count_comments_in_batch(ids[len(ids) // 2 :])


def _parse_posts(listed: Any) -> list[Published]:
    if not isinstance(listed, list):
        raise TypeError("not a list")
    return [
        Published(
            int(post["id"]),
            str(post["link"]),
            html.unescape(re.sub("<[^<>]*>", "", post["title"]["rendered"])),
            datetime.fromisoformat(post["date_gmt"]).replace(tzinfo=UTC),
            bool(post.get("excerpt", {}).get("protected")),
            whole_number(post.get("views")),
        )
        for post in listed
    ]
