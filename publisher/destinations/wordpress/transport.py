"""What the WordPress destination needs from a protocol. Text here is HTML, as WordPress has it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

Taxonomy = Literal["tag", "category"]


@dataclass(frozen=True)
class Changes:
    """A field that is None is left as it stands."""

    title: str | None = None
    content: str | None = None
    excerpt: str | None = None
    slug: str | None = None
    tags: tuple[int, ...] | None = None
    categories: tuple[int, ...] | None = None
    status: Literal["draft", "publish", "future"] | None = None
    date: datetime | None = None


@dataclass(frozen=True)
class StoredPost:
    id: int
    status: str  # WordPress's own word
    link: str
    title: str
    content: str
    excerpt: str
    slug: str
    tags: tuple[int, ...]
    categories: tuple[int, ...]
    date: datetime


class Transport(Protocol):
    """Single attempts. Only a call that changes a post may raise `UnknownOutcome`."""

    def get(self, post_id: int) -> StoredPost | None: ...

    def search(self, text: str, slug: str) -> list[StoredPost]:
        """Posts of any status, trash included, that hold the text or have the slug."""

    def add(self, changes: Changes) -> StoredPost: ...

    def edit(self, post_id: int, changes: Changes) -> StoredPost: ...

    def trash(self, post_id: int) -> None: ...

    def term_id(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Creates the term if it is missing; None if WordPress won't let this user."""
