"""Reads view counts from the WordPress plugins that keep them."""

from collections.abc import Iterator, Sequence
from typing import Any

from publisher.domain.errors import PermanentError
from publisher.readership.contract import Unavailable, whole_number
from publisher.readership.wordpress import Published, Rest

Views = Iterator[tuple[int, int | None]]


def whichever_is_installed(rest: Rest, posts: Sequence[Published]) -> Views:
    """Yield each post's id and views from WP-PostViews, or else from Post Views Counter."""
    try:
        yield from wp_postviews(posts)
    except Unavailable:
        try:
            yield from post_views_counter(rest, posts)
        except Unavailable:
            raise Unavailable(
                "WordPress itself counts no views. Install WP-PostViews or Post Views Counter, or "
                "set `views` in publisher.yaml to Jetpack or Umami."
            ) from None


def wp_postviews(posts: Sequence[Published]) -> Views:
    """Yield each post's id and the views that the WP-PostViews plugin added to it."""
    if all(post.views is None for post in posts):
        raise Unavailable("The site's posts have no views. Activate WP-PostViews 1.77 or later.")
    yield from ((post.id, post.views) for post in posts)


def post_views_counter(rest: Rest, posts: Sequence[Published]) -> Views:
    """Yield each post's id and its views, fetched from the Post Views Counter plugin."""
    for post in posts:  # Asked about several, it answers with their sum.
        answer = rest.get(f"post-views-counter/get-post-views/{post.id}", {}, _require_count)
        if answer is None:
            raise Unavailable("Post Views Counter does not answer on the site. Activate it.")
        yield post.id, answer[0]


def jetpack(rest: Rest, site_id: int, posts: Sequence[Published]) -> Views:
    """Yield each post's id and its views, fetched from Jetpack Stats."""
    for post in posts:
        route = f"jetpack/v4/stats-app/sites/{site_id}/stats/post/{post.id}"
        try:
            answer = rest.get(route, {}, lambda found: _require_count(found["views"]))
        except PermanentError as error:
            if error.kind != "forbidden":
                raise
            raise PermanentError(
                "Jetpack does not show this user its statistics. Allow the user's role to view "
                "them, under Jetpack > Settings > Traffic.",
                kind="forbidden",
            ) from None
        if answer is None:
            raise Unavailable(
                f"Jetpack has no statistics for site {site_id}. Connect it, turn Stats on, and "
                "check `views.site_id` in publisher.yaml."
            )
        yield post.id, answer[0]


def _require_count(found: Any) -> int:
    """Return a reply's value as a whole number, or raise `ValueError`."""
    if (number := whole_number(found)) is None:
        raise ValueError("not a count")
    return number
