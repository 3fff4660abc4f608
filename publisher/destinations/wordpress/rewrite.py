"""Works out what to send, so that what a person changed in WordPress outlasts our next write.

For each field, `Remote.details` holds what we meant it to be and what WordPress then held. Only a
write that was answered is recorded, so repeating one that crashed halfway sends all of it again.
"""

import hashlib
import html
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from publisher.destinations.wordpress.endpoint import Rejection
from publisher.destinations.wordpress.media import MediaLibrary, packed
from publisher.destinations.wordpress.stamps import add_stamp, marker_block
from publisher.destinations.wordpress.transport import PostChanges, StoredPost, Taxonomy, Transport
from publisher.domain.images import Placed
from publisher.domain.posts import Post
from publisher.domain.text import one_line
from publisher.render.cover import cover_of
from publisher.render.images import body_images
from publisher.render.wordpress import wordpress_html, wordpress_text

PLACED = "images"  # the detail that says where the body's pictures were
_FIELDS = ("content", "excerpt", "slug", "tags", "categories", "featured_media")
_SINGULAR = {"tags": "tag", "categories": "category"}


class _Sent(NamedTuple):
    meant: str  # a hash, as is `left`
    left: str
    notes: list[str]  # on what had to be left out


def hash_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def left_as_sent(details: Mapping[str, str], stored: StoredPost, name: str) -> bool:
    sent = _sent(details, name)
    return sent is not None and sent.left == hash_of(getattr(stored, name))


def standing_notes(details: Mapping[str, str], stored: StoredPost) -> tuple[str, ...]:
    """A note on a field stands until someone changes that field."""
    return tuple(
        note
        for name in _FIELDS
        if (sent := _sent(details, name)) and left_as_sent(details, stored, name)
        for note in sent.notes
    )


def _sent(details: Mapping[str, str], name: str) -> _Sent | None:
    return _Sent(*json.loads(details[name])) if name in details else None


@dataclass
class Rewrite:
    """One write of a post's text. Working it out uploads pictures and creates terms."""

    site: Transport
    library: MediaLibrary
    post: Post
    stored: StoredPost | None  # None before the post is made
    details: Mapping[str, str]
    _values: dict[str, Any] = field(default_factory=dict)
    _meant: dict[str, tuple[str, list[str]]] = field(default_factory=dict)
    _placed: dict[str, Placed] = field(default_factory=dict)

    def changes(self, *, featured_image: bool) -> PostChanges:
        content = self.post.content
        self._body()
        self._plain("excerpt", wordpress_text(one_line(content.digest)))
        if not (self.stored and self.stored.status == "publish"):  # It keeps its address.
            self._plain("slug", one_line(content.slug))
        self._terms("tags", content.tags)
        self._terms("categories", (content.category or "",))
        if featured_image:
            self._cover()
        # The excerpt is always sent, so that a late write leaves one revision's text, whole.
        self._values.setdefault("excerpt", self.stored and self.stored.excerpt)
        return PostChanges(title=html.escape(one_line(content.title), quote=False), **self._values)

    def details_after(self, saved: StoredPost) -> dict[str, str]:
        sent = {
            name: json.dumps(_Sent(meant, hash_of(getattr(saved, name)), notes))
            for name, (meant, notes) in self._meant.items()
        }
        return {**self.details, **sent, PLACED: packed(self._placed)}

    def _send(self, name: str, meant: object, value: object, notes: list[str]) -> None:
        self._values[name] = value
        self._meant[name] = (hash_of(meant), notes)

    def _is_due(self, name: str, meant: object) -> bool:
        """Ours is new, or part of it was left out and nobody has seen to that there."""
        sent = _sent(self.details, name)
        if sent is None or sent.meant != hash_of(meant):
            return True
        return bool(sent.notes) and not self._is_theirs(name)

    def _is_theirs(self, name: str) -> bool:
        sent = _sent(self.details, name)
        return bool(sent and self.stored and sent.left != hash_of(getattr(self.stored, name)))

    def _plain(self, name: str, text: str) -> None:
        if self._is_due(name, text):
            self._send(name, text, text, [])

    def _body(self) -> None:
        notes = []
        for image, alt in body_images(self.post):
            try:
                self._placed[image.id] = self.library.place(image, alt)
            except Rejection as rejection:
                notes.append(f'The picture "{alt or image.id}" was left out. {rejection}')
        body = f"{wordpress_html(self.post, self._placed)}\n\n{marker_block(self.post.key)}"
        self._send("content", body, add_stamp(body, self.post.key, self.post.write_id), notes)

    def _terms(self, taxonomy: Taxonomy, names: tuple[str, ...]) -> None:
        wanted = list(dict.fromkeys(filter(None, map(one_line, names))))
        if not self._is_due(taxonomy, sorted(wanted)):
            return
        ids = {name: self.site.term_id(taxonomy, html.escape(name, quote=False)) for name in wanted}
        notes = [
            f'The {_SINGULAR[taxonomy]} "{name}" was left out: it does not exist, and WordPress '
            "would not let this user create it. Ask an editor of the site to add it."
            for name, term_id in ids.items()
            if term_id is None
        ]
        found = tuple(filter(None, ids.values()))
        # An empty list would drop the site's default category too.
        keep_default = taxonomy == "categories" and not found
        self._send(taxonomy, sorted(wanted), None if keep_default else found, notes)

    def _cover(self) -> None:
        name, title = "featured_media", one_line(self.post.content.title)
        own = self.post.images.get(self.post.content.cover or "")
        meant = own.id if own else ["card", title]
        # A new title is no reason to replace a picture that a person chose.
        if not self._is_due(name, meant) or (own is None and self._is_theirs(name)):
            return
        try:
            placed = self.library.place(cover_of(self.post), title)
        except Rejection as rejection:
            self._send(name, meant, None, [f"The featured image was left out. {rejection}"])
        else:
            self._send(name, meant, int(placed.remote_id or 0), [])
