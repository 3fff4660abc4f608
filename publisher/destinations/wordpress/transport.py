"""What the WordPress destination needs from a protocol. Text here is HTML, as WordPress has it."""

import html
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from publisher.destinations.wordpress.stamps import Stamp
from publisher.domain.posts import Image, UploadedImage
from publisher.domain.text import fold

Taxonomy = Literal["tags", "categories"]
EVERY_STATUS = "publish,future,draft,pending,private,trash"  # "any" leaves out the trash.
PAGE = 100


@dataclass(frozen=True)
class PostChanges:
    """The fields to write to a post. A field that is None is left as it stands."""

    title: str | None = None
    content: str | None = None
    excerpt: str | None = None
    slug: str | None = None
    tags: tuple[int, ...] | None = None
    categories: tuple[int, ...] | None = None
    featured_media: int | None = None
    status: str | None = None
    # "now" is by the site's clock. Ours, if a minute ahead, would schedule the post.
    date: datetime | Literal["now"] | None = None


@dataclass(frozen=True)
class StoredText:
    """What a post holds, or one of its revisions."""

    title: str
    content: str  # without its stamp
    excerpt: str
    stamp: Stamp
    modified: datetime


@dataclass(frozen=True)
class StoredPost(StoredText):
    """A post as WordPress has it."""

    id: int
    status: str  # WordPress's own word
    link: str
    slug: str
    tags: tuple[int, ...]  # in rising order, as are the categories
    categories: tuple[int, ...]
    featured_media: int  # 0 for none
    date: datetime


@dataclass(frozen=True)
class Account:
    """The logged-in user's roles and permissions, and the site's time zone."""

    roles: tuple[str, ...]
    may_publish: bool | None  # None if the protocol does not tell
    may_upload: bool
    may_create: frozenset[Taxonomy]
    time_zone: str


class Transport(Protocol):
    """The calls that both of WordPress's APIs provide, each a single attempt.

    Only a call that changes a post may raise `UnknownOutcome`.
    """

    def get(self, post_id: int) -> StoredPost | None:
        """Fetch a post, or return None if there is none with that id."""

    def search(self, text: str, slug: str) -> list[StoredPost]:
        """Find the posts of any status, trash included, that hold the text or have the slug."""

    def add(self, changes: PostChanges) -> StoredPost:
        """Create a post, and return it as saved."""

    def edit(self, seen: StoredPost, changes: PostChanges) -> StoredPost:
        """Change a post. Raises `TransientError` if it has been saved since it was `seen`."""

    def revisions(self, post_id: int) -> list[StoredText]:
        """Fetch at least a post's latest few revisions, newest first, without autosaves."""

    def trash(self, post_id: int) -> None: ...

    def erase(self, post_id: int) -> None:
        """Delete a post for good, whether it is in the trash or not."""

    def term_id(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Return the id of a tag or category, creating it if missing. None if that is refused."""

    def media(self, media_id: int) -> UploadedImage | None:
        """Fetch an upload's URL and id, or return None if it cannot be read."""

    def find_media(self, name: str) -> UploadedImage | None:
        """Find the oldest upload whose title holds the name."""

    def upload(self, image: Image, file_name: str, alt: str) -> UploadedImage:
        """Upload an image, titled with the file's name. Raises `Rejection` if it is refused."""

    def check(self) -> None:
        """Raise unless the site is there and this user may write posts."""

    def account(self) -> Account:
        """Fetch the user's roles and permissions, and the site's time zone."""


def term_key(name: str) -> str:
    """Normalize the name of a tag or category for comparison."""
    return fold(html.unescape(name))


def utc_offset(hours: object) -> str:
    """Format an offset in hours as a zone's name, such as "UTC+8"."""
    return f"UTC{float(str(hours or 0)):+g}"
