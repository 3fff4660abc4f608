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
from publisher.domain.posts import Post, UploadedImage
from publisher.domain.text import one_line
from publisher.render.cover import make_cover
from publisher.render.images import list_body_images
from publisher.render.wordpress import escape_wordpress_text, render_wordpress_html

PLACED = "images"  # the detail that says where the body's pictures were
_FIELDS = ("content", "excerpt", "slug", "tags", "categories", "featured_media")
_SINGULAR = {"tags": "tag", "categories": "category"}


class _SentField(NamedTuple):
    """What we last meant one field to be, and what WordPress then held."""

    meant: str  # a hash, as is `left`
    left: str
    notes: list[str]  # on what had to be left out


def hash_of(value: object) -> str:
    """Return a short hash of a JSON value."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def left_as_sent(details: Mapping[str, str], stored: StoredPost, name: str) -> bool:
    """Return whether a post's field still holds what it held after our last write."""
    sent = _sent_field(details, name)
    return sent is not None and sent.left == hash_of(getattr(stored, name))


def standing_notes(details: Mapping[str, str], stored: StoredPost) -> tuple[str, ...]:
    """Return the notes on what our writes left out, for fields that nobody has changed since."""
    return tuple(
        note
        for name in _FIELDS
        if (sent := _sent_field(details, name)) and left_as_sent(details, stored, name)
        for note in sent.notes
    )


def _sent_field(details: Mapping[str, str], name: str) -> _SentField | None:
    """Return the record of what was last sent for a field, or None."""
    return _SentField(*json.loads(details[name])) if name in details else None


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
    _placed: dict[str, UploadedImage] = field(default_factory=dict)

    def changes(self, *, featured_image: bool) -> PostChanges:
        """Work out the fields to send, uploading pictures and creating terms as needed."""
        content = self.post.content
        self._set_body()
        self._set_text_field("excerpt", escape_wordpress_text(one_line(content.digest)))
        if not (self.stored and self.stored.status == "publish"):  # It keeps its address.
            self._set_text_field("slug", one_line(content.slug))
        self._set_terms("tags", content.tags)
        self._set_terms("categories", (content.category or "",))
        if featured_image:
            self._set_cover()
        # The excerpt is always sent, so that a late write leaves one revision's text, whole.
        self._values.setdefault("excerpt", self.stored and self.stored.excerpt)
        return PostChanges(title=html.escape(one_line(content.title), quote=False), **self._values)

    def details_after(self, saved: StoredPost) -> dict[str, str]:
        """Return the remote's details with a record of each field sent and what was saved."""
        sent = {
            name: json.dumps(_SentField(meant, hash_of(getattr(saved, name)), notes))
            for name, (meant, notes) in self._meant.items()
        }
        return {**self.details, **sent, PLACED: packed(self._placed)}

    def _set_field(self, name: str, meant: object, value: object, notes: list[str]) -> None:
        """Add a field's value to the changes, noting what was meant and what was left out."""
        self._values[name] = value
        self._meant[name] = (hash_of(meant), notes)

    def _needs_sending(self, name: str, meant: object) -> bool:
        """Return whether a field must be sent: our value is new, or part is still left out."""
        sent = _sent_field(self.details, name)
        if sent is None or sent.meant != hash_of(meant):
            return True
        return bool(sent.notes) and not self._was_edited_there(name)

    def _was_edited_there(self, name: str) -> bool:
        """Return whether someone has changed a field in WordPress since our last write."""
        sent = _sent_field(self.details, name)
        return bool(sent and self.stored and sent.left != hash_of(getattr(self.stored, name)))

    def _set_text_field(self, name: str, text: str) -> None:
        """Add a text field to the changes, if it needs sending."""
        if self._needs_sending(name, text):
            self._set_field(name, text, text, [])

    def _set_body(self) -> None:
        """Upload the body's pictures, and add the rendered, stamped body to the changes."""
        notes = []
        for image, alt in list_body_images(self.post):
            try:
                self._placed[image.id] = self.library.place(image, alt)
            except Rejection as rejection:
                notes.append(f'The picture "{alt or image.id}" was left out. {rejection}')
        body = f"{render_wordpress_html(self.post, self._placed)}\n\n{marker_block(self.post.key)}"
        self._set_field("content", body, add_stamp(body, self.post.key, self.post.write_id), notes)

    def _set_terms(self, taxonomy: Taxonomy, names: tuple[str, ...]) -> None:
        """Find or create the tags or categories, and add their ids to the changes if needed."""
        wanted = list(dict.fromkeys(filter(None, map(one_line, names))))
        if not self._needs_sending(taxonomy, sorted(wanted)):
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
        self._set_field(taxonomy, sorted(wanted), None if keep_default else found, notes)

    def _set_cover(self) -> None:
        """Upload the cover, and add it to the changes as the featured image if needed."""
        name, title = "featured_media", one_line(self.post.content.title)
        own = self.post.images.get(self.post.content.cover or "")
        meant = own.id if own else ["card", title]
        # A new title is no reason to replace a picture that a person chose.
        if not self._needs_sending(name, meant) or (own is None and self._was_edited_there(name)):
            return
        try:
            placed = self.library.place(make_cover(self.post), title)
        except Rejection as rejection:
            self._set_field(name, meant, None, [f"The featured image was left out. {rejection}"])
        else:
            self._set_field(name, meant, int(placed.remote_id or 0), [])
