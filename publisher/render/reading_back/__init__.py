"""Turns a post that someone edited at its destination back into the article's Markdown.

Rendering loses things: passage numbers, the way Markdown was typed, and in WeChat whole
structures. So the remote text is compared with what we rendered, and only what differs is taken.

`conversion` turns both into Markdown, `leaves` cuts that into blocks, `alignment` and `merge` pair
those with the typed ones, and `wording` and `writing` put the result together.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from publisher.domain.errors import NeedsAPerson
from publisher.domain.posts import SCHEME, Post, UploadedImage
from publisher.render.published import render_markdown
from publisher.render.reading_back.conversion import image_addresses, to_markdown
from publisher.render.reading_back.merge import merged


def markdown_from_html(
    theirs: str, ours: str, post: Post, placed: Mapping[str, UploadedImage]
) -> str:
    """Return the article's Markdown with the edits that were made to its HTML at a destination.

    `theirs` is the body as the destination holds it, and `ours` what we render for `post`.
    """
    # WeChat's editor rewrites tags of its own accord, so there only a change of words counts.
    markup_matters = "<!-- wp:" in ours or "style=" not in ours
    addresses: dict[str, str | None] = {}
    if not markup_matters:  # It also drops every image that was not uploaded to it.
        addresses = dict.fromkeys(image_addresses(ours))
    addresses |= {place.url: SCHEME + image for image, place in placed.items()}
    with _recursion_as_user_error():
        before, after = (to_markdown(html, addresses, markup_matters) for html in (ours, theirs))
        return merged(post, before, after, markup_matters)


def markdown_from_published(theirs: str, post: Post, placed: Mapping[str, UploadedImage]) -> str:
    """Return the article's Markdown with the edits that were made to its published file.

    `theirs` is the body of a Markdown file, without its front matter.
    """
    stored = {place.url: SCHEME + image for image, place in placed.items()}

    def with_stored_images(markdown: str) -> str:
        """Replace the published addresses of our images with their stored ones."""
        return re.sub(r"(?<=\]\()[^\s)]+", lambda found: stored.get(found[0], found[0]), markdown)

    before, after = map(with_stored_images, (render_markdown(post, placed), theirs))
    with _recursion_as_user_error():
        return merged(post, before, after, markup_matters=True)


@contextmanager
def _recursion_as_user_error() -> Iterator[None]:
    """Turn a `RecursionError` into an error that asks a person to simplify the text."""
    try:
        yield
    except RecursionError:
        raise NeedsAPerson("Its text is nested too deeply to read. Simplify it there.") from None
