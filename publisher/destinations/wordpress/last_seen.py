"""What is kept of a post at each reading, to know it again and to put it back."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import datetime

from publisher.destinations.wordpress.rewrite import hash_of, left_as_sent
from publisher.destinations.wordpress.stamps import keys_in
from publisher.destinations.wordpress.transport import StoredPost, StoredText
from publisher.domain.journal import from_json
from publisher.domain.posts import Remote

_DETAIL = "seen"


@dataclass(frozen=True)
class LastSeen:
    """A post's fields as they were when it was last read."""

    title: str
    text: str  # `hash_text`
    modified: datetime
    excerpt: str
    slug: str
    tags: tuple[int, ...]
    categories: tuple[int, ...]
    featured_media: int
    published: datetime | None


def hash_text(stored: StoredText) -> str:
    """Hash the title, content and excerpt of a post or revision."""
    return hash_of([stored.title, stored.content, stored.excerpt])


def slug_of(stored: StoredPost) -> str:
    """Return a post's slug, without the suffix that WordPress adds in the trash."""
    return stored.slug.partition("__trashed")[0]


def record_seen(details: Mapping[str, str], stored: StoredPost) -> dict[str, str]:
    """Return a remote's details with a snapshot of the post as it is now."""
    seen = LastSeen(
        stored.title,
        hash_text(stored),
        stored.modified,
        stored.excerpt,
        slug_of(stored),
        stored.tags,
        stored.categories,
        stored.featured_media,
        stored.date if stored.status == "publish" else None,
    )
    return {**details, _DETAIL: json.dumps(asdict(seen), default=str)}


def last_seen(details: Mapping[str, str]) -> LastSeen | None:
    """Return the snapshot that `record_seen` put in a remote's details, or None."""
    return from_json(LastSeen, json.loads(details[_DETAIL])) if _DETAIL in details else None


def is_same_post(stored: StoredPost, remote: Remote) -> bool:
    """Return whether a stored post is the one that this remote stands for.

    It is told by its key; or, where that was taken out, by a field that no other post would share.
    """
    key = remote.details["key"]
    if keys := keys_in(stored.content, stored.stamp):
        return key in keys
    seen, slug = last_seen(remote.details), slug_of(stored)
    if seen and (stored.title == seen.title or (slug and slug == seen.slug)):
        return True
    return slug == key or any(
        getattr(stored, name) and left_as_sent(remote.details, stored, name)
        for name in ("content", "excerpt", "slug")
    )
