"""Delivers to WordPress once, though it has no idempotency key.

A create whose reply is lost can land late, so it only ever makes a placeholder draft that carries
the delivery's key. The text, and publishing, are edits by id, which are safe to repeat.
"""

import hashlib
import html
import json
from dataclasses import replace

from publisher.config.destinations import WordPressSettings
from publisher.destinations.contract import Destination, Surroundings
from publisher.destinations.wordpress.rest import RestTransport
from publisher.destinations.wordpress.transport import Changes, StoredPost, Taxonomy, Transport
from publisher.domain.errors import OutsideError, PermanentError, UnknownOutcome
from publisher.domain.posts import Post, Release, Remote
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import one_line
from publisher.render.wordpress import block, wordpress_html, wordpress_text

# Any other status (pending, private, a plugin's own) is not public, so it counts as a draft.
_STATUSES = {
    "publish": DeliveryStatus.LIVE,
    "future": DeliveryStatus.SCHEDULED,
    "trash": DeliveryStatus.WITHDRAWN,
}


class WordPress(Destination):
    keeps_time = True

    def __init__(self, settings: WordPressSettings, surroundings: Surroundings) -> None:
        self._url = settings.url
        self._clock = surroundings.clock
        self._site: Transport = RestTransport(settings, surroundings.http)

    def problems(self, post: Post) -> list[str]:
        return [] if one_line(post.content.title) else ["The article has no title."]

    def create(self, post: Post) -> Remote:
        # Reading first also shows a wrong address or password while nothing is in doubt.
        if earlier := self.find(post):
            return self.update(earlier, post)
        changes, notes = self._changes(post)
        placeholder = self._site.add(
            Changes(changes.title, _marker_block(post), slug=post.key, status="draft")
        )
        try:
            return self._remote(self._site.edit(placeholder.id, changes), notes)
        except OutsideError as error:
            raise UnknownOutcome(
                f"Draft {placeholder.id} was made, but may still lack its text. {error}"
            ) from error

    def find(self, post: Post) -> Remote | None:
        ours = [
            stored
            for stored in self._site.search(f"pub:{post.key}", slug=post.key)
            if _marker(post) in stored.content or _slug_of(stored) == post.key
        ]
        return self._remote(min(ours, key=lambda stored: stored.id)) if ours else None

    def read(self, remote: Remote) -> Remote | None:
        stored = self._site.get(int(remote.id))
        return self._remote(stored) if stored else None

    def update(self, remote: Remote, post: Post) -> Remote:
        changes, notes = self._changes(post)
        current = self._existing(remote)
        if current.status is not DeliveryStatus.DRAFT:
            return replace(
                current, notes=("The post is no longer a draft, so it was not changed.",)
            )
        return self._remote(self._site.edit(int(remote.id), changes), notes)

    def release(self, remote: Remote, post: Post, how: Release) -> Remote:
        changes, notes = self._changes(post) if how.rewrite else (Changes(), ())
        current = self._existing(remote)  # Last before the write: REST has no conditional edit.
        if current.status is DeliveryStatus.WITHDRAWN:
            raise PermanentError(
                f"Post {remote.id} is in the trash at {self._url}, so it was not published. "
                "To publish it, restore it there first.",
                kind="gone",
            )
        if current.status is not DeliveryStatus.LIVE:
            status = "future" if how.at else "publish"
            changes = replace(changes, status=status, date=how.at or self._clock())
        else:  # An empty slug would be made anew from the title, and move a public post.
            changes = replace(changes, slug=changes.slug or None)
        stored = self._site.edit(int(remote.id), changes)
        if stored.status not in _STATUSES:
            notes += (f"WordPress kept the post as {stored.status}. Publish it there.",)
        return self._remote(stored, notes)

    def take_down(self, remote: Remote) -> Remote:
        current = self._existing(remote)
        if current.status not in (DeliveryStatus.LIVE, DeliveryStatus.SCHEDULED):
            return current
        return self._remote(self._site.edit(int(remote.id), Changes(status="draft")))

    def remove(self, remote: Remote) -> None:
        current = self.read(remote)
        if current and current.status is not DeliveryStatus.WITHDRAWN:
            self._site.trash(int(remote.id))

    def _existing(self, remote: Remote) -> Remote:
        if current := self.read(remote):
            return current
        raise PermanentError(
            f"Post {remote.id} was deleted at {self._url}, and is not made again. "
            "To publish the article after all, add it as a new draft.",
            kind="gone",
        )

    def _changes(self, post: Post) -> tuple[Changes, tuple[str, ...]]:
        """The post's fields, and a note on each term that had to be left out."""
        content = post.content
        tags, tag_notes = self._terms("tag", content.tags)
        categories, category_notes = self._terms("category", (content.category or "",))
        changes = Changes(
            title=html.escape(one_line(content.title), quote=False),
            content=f"{wordpress_html(post)}\n\n{_marker_block(post)}",
            excerpt=wordpress_text(one_line(content.digest)),
            slug=one_line(content.slug),
            tags=tags,
            categories=categories or None,  # An empty list would drop the site's default too.
        )
        return changes, tag_notes + category_notes

    def _terms(
        self, taxonomy: Taxonomy, names: tuple[str, ...]
    ) -> tuple[tuple[int, ...], tuple[str, ...]]:
        wanted = dict.fromkeys(filter(None, map(one_line, names)))
        ids = {
            name: self._site.term_id(taxonomy, html.escape(name, quote=False)) for name in wanted
        }
        notes = tuple(
            f'The {taxonomy} "{name}" was left out: it does not exist, and WordPress would not '
            "let this user create it. Ask an editor of the site to add it."
            for name, term_id in ids.items()
            if term_id is None
        )
        return tuple(filter(None, ids.values())), notes

    def _remote(self, stored: StoredPost, notes: tuple[str, ...] = ()) -> Remote:
        status = _STATUSES.get(stored.status, DeliveryStatus.DRAFT)
        edit_link = f"{self._url}/wp-admin/post.php?post={stored.id}&action=edit"
        links = {DeliveryStatus.LIVE: stored.link, DeliveryStatus.WITHDRAWN: None}
        due = stored.date if status is DeliveryStatus.SCHEDULED else None
        url = links.get(status, edit_link)
        return Remote(str(stored.id), status, url, _fingerprint(stored), notes, settles_at=due)


def _marker(post: Post) -> str:
    return f"<!-- pub:{post.key} -->"


def _marker_block(post: Post) -> str:
    """Outside a block, the editor would show the marker as an empty Classic block."""
    return block("html", _marker(post))


def _slug_of(stored: StoredPost) -> str:
    return stored.slug.removesuffix("__trashed")


def _fingerprint(stored: StoredPost) -> str:
    text = [stored.title, stored.content, stored.excerpt, _slug_of(stored)]
    terms = [sorted(stored.tags), sorted(stored.categories)]
    return hashlib.sha256(json.dumps([text, terms]).encode()).hexdigest()
