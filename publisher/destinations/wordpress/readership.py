"""Counts a WordPress site's readers: comments from core, and views from whatever counts them."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from publisher.destinations.contract import DestinationContext
from publisher.destinations.wordpress.rest_responses import RestReader
from publisher.destinations.wordpress.settings import (
    JetpackSettings,
    UmamiSettings,
    WordPressSettings,
)
from publisher.destinations.wordpress.umami import UmamiViewCounter
from publisher.domain.errors import OutsideError, PermanentError
from publisher.domain.posts import Remote
from publisher.domain.readings import ReadsRow
from publisher.domain.time import Clock
from publisher.i18n import msg
from publisher.readership.contract import (
    PostCounts,
    ReadershipProvider,
    ReadsUnavailable,
    parse_reported_count,
)

_PAGE_SIZE, _MAX_POSTS = 100, 2000
_FIELDS = "id,link,title.rendered,date_gmt,excerpt.protected,views"


@dataclass(frozen=True)
class PublishedPost:
    """A public post, as WordPress's REST API lists it."""

    id: int
    link: str
    title: str
    published_at: datetime
    protected: bool  # by a password, as are its comments
    views: int | None  # the field that WP-PostViews adds


# Yields each post's id and its views so far, and leaves out those that it does not know.
ViewCounter = Callable[[Sequence[PublishedPost]], Iterator[tuple[int, int | None]]]


@dataclass(frozen=True)
class WordPressStatistics:
    """Reports the views and comments of a WordPress site's posts."""

    rest: RestReader
    views: ViewCounter
    zone: ZoneInfo
    clock: Clock

    def count(self, since: date, live: Sequence[Remote]) -> Iterator[PostCounts]:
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
            day = post.published_at.astimezone(self.zone).date()
            # Counters also answer 0 for a post from before their time, or behind a page cache.
            reads = views.get(post.id) or None
            row = ReadsRow(
                post.title, post.link, day, reads, comments=comments.get(post.id), counted_on=today
            )
            yield PostCounts(row, str(post.id))
        if failures:
            raise failures[-1]

    def _fetch_posts(self, since: date) -> list[PublishedPost]:
        """Fetch the posts published since that day, up to `_MAX_POSTS`."""
        query = {"after": f"{since}T00:00:00", "per_page": _PAGE_SIZE, "_fields": _FIELDS}
        posts: list[PublishedPost] = []
        for offset in range(0, _MAX_POSTS, _PAGE_SIZE):
            answer = self.rest.get("wp/v2/posts", {**query, "offset": offset}, _parse_posts)
            if answer is None:
                raise PermanentError(
                    msg("The site's REST API lists no posts. A plugin may block it.")
                )
            posts += answer[0]
            if len(answer[0]) < _PAGE_SIZE:
                break
        return posts

    def _count_comments(self, posts: Sequence[PublishedPost]) -> Iterator[tuple[int, int | None]]:
        """Yield the id and the number of comments of each post that has no password."""
        ids = [post.id for post in posts if not post.protected]
        for start in range(0, len(ids), _PAGE_SIZE):
            yield from self._count_comments_in_batch(ids[start : start + _PAGE_SIZE])

    def _count_comments_in_batch(self, ids: Sequence[int]) -> Iterator[tuple[int, int | None]]:
        """Yield each post's id and comment count, halving the batch if its comments fill a page."""
        query = {"post": ",".join(map(str, ids)), "per_page": _PAGE_SIZE, "_fields": "id,post"}
        answer = self.rest.get("wp/v2/comments", query, lambda got: Counter(c["post"] for c in got))
        if answer is None:  # Comments are switched off.
            return
        listed, total = answer
        if listed.total() < _PAGE_SIZE:
            yield from ((post_id, listed[post_id]) for post_id in ids)
        elif len(ids) == 1:
            yield ids[0], total
        else:
            yield from self._count_comments_in_batch(ids[: len(ids) // 2])
            yield from self._count_comments_in_batch(ids[len(ids) // 2 :])


def _parse_posts(listed: Any) -> list[PublishedPost]:
    """Convert the REST API's list of posts; raise if the reply has another shape."""
    if not isinstance(listed, list):
        raise TypeError("not a list")
    return [
        PublishedPost(
            int(post["id"]),
            str(post["link"]),
            html.unescape(re.sub("<[^<>]*>", "", post["title"]["rendered"])),
            datetime.fromisoformat(post["date_gmt"]).replace(tzinfo=UTC),
            bool(post.get("excerpt", {}).get("protected")),
            parse_reported_count(post.get("views")),
        )
        for post in listed
    ]


Views = Iterator[tuple[int, int | None]]


def read_views_from_any_plugin(rest: RestReader, posts: Sequence[PublishedPost]) -> Views:
    """Yield each post's id and views from WP-PostViews, or else from Post Views Counter."""
    try:
        yield from read_wp_postviews(posts)
    except ReadsUnavailable:
        try:
            yield from fetch_post_views_counter(rest, posts)
        except ReadsUnavailable:
            raise ReadsUnavailable(
                msg(
                    "WordPress itself counts no views. Install WP-PostViews or Post Views "
                    "Counter, or set `views` in publisher.yaml to Jetpack or Umami."
                )
            ) from None


def read_wp_postviews(posts: Sequence[PublishedPost]) -> Views:
    """Yield each post's id and the views that the WP-PostViews plugin added to it."""
    if all(post.views is None for post in posts):
        raise ReadsUnavailable(
            msg("The site's posts have no views. Activate WP-PostViews 1.77 or later.")
        )
    yield from ((post.id, post.views) for post in posts)


def fetch_post_views_counter(rest: RestReader, posts: Sequence[PublishedPost]) -> Views:
    """Yield each post's id and its views, fetched from the Post Views Counter plugin."""
    for post in posts:  # Asked about several, it answers with their sum.
        answer = rest.get(f"post-views-counter/get-post-views/{post.id}", {}, _require_count)
        if answer is None:
            raise ReadsUnavailable(
                msg("Post Views Counter does not answer on the site. Activate it.")
            )
        yield post.id, answer[0]


def fetch_jetpack_views(rest: RestReader, site_id: int, posts: Sequence[PublishedPost]) -> Views:
    """Yield each post's id and its views, fetched from Jetpack Stats."""
    for post in posts:
        route = f"jetpack/v4/stats-app/sites/{site_id}/stats/post/{post.id}"
        try:
            answer = rest.get(route, {}, lambda found: _require_count(found["views"]))
        except PermanentError as error:
            if error.kind != "forbidden":
                raise
            raise PermanentError(
                msg(
                    "Jetpack does not show this user its statistics. Allow the user's role to "
                    "view them, under Jetpack > Settings > Traffic."
                ),
                kind="forbidden",
            ) from None
        if answer is None:
            raise ReadsUnavailable(
                msg(
                    "Jetpack has no statistics for site {site_id}. Connect it, turn Stats on, and"
                    " check `views.site_id` in publisher.yaml.",
                    site_id=site_id,
                )
            )
        yield post.id, answer[0]


def _require_count(found: Any) -> int:
    """Return a reply's value as a whole number, or raise `ValueError`."""
    if (number := parse_reported_count(found)) is None:
        raise ValueError("not a count")
    return number


def build_statistics(
    settings: WordPressSettings, context: DestinationContext, zone: ZoneInfo
) -> ReadershipProvider:
    """Create the readership provider for a site, using the view counter that its settings name."""
    rest, views = RestReader(settings, context.http), settings.views
    counter: ViewCounter
    if isinstance(views, UmamiSettings):
        counter = UmamiViewCounter(views, context.http, context.clock)
    elif isinstance(views, JetpackSettings):
        counter = partial(fetch_jetpack_views, rest, views.site_id)
    elif views.type == "wp-postviews":
        counter = read_wp_postviews
    elif views.type == "post-views-counter":
        counter = partial(fetch_post_views_counter, rest)
    else:
        counter = partial(read_views_from_any_plugin, rest)
    return WordPressStatistics(rest, counter, zone, context.clock)
