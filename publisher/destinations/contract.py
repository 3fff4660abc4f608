"""What every destination can do.

A destination makes single attempts and keeps no state of its own: the caller records intent,
retries, and decides what an unknown outcome means. Each method raises `TransientError` or
`PermanentError` only if the post is surely unchanged, and `UnknownOutcome` otherwise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from publisher.domain.clock import Clock
from publisher.domain.posts import Post, Remote
from publisher.net.http import Http


@dataclass(frozen=True)
class FieldLimits:
    """The longest that each field may be, in characters."""

    title: int = 200
    digest: int = 300


class Keepsakes(Protocol):
    """Small values that one destination shares across processes: tokens, uploaded images."""

    def get(self, key: str) -> str | None:
        """None if it was never kept, or has expired."""

    def put(self, key: str, value: str, expires_at: datetime | None = None) -> None: ...

    def drop(self, key: str) -> None: ...


@dataclass(frozen=True)
class Surroundings:
    """What a destination is built with, beside its settings."""

    http: Http
    keepsakes: Keepsakes
    clock: Clock


class Destination(Protocol):
    limits: FieldLimits

    def problems(self, post: Post) -> list[str]:
        """Why this destination would refuse the post, in words for the editor. Sends nothing."""

    def create(self, post: Post) -> Remote:
        """Make a private draft that `find` can recognise."""

    def find(self, post: Post) -> Remote | None:
        """What an earlier `create` of this same post made, if it can be seen yet."""

    def read(self, remote: Remote) -> Remote | None:
        """The post as it stands now; None if it is gone."""

    def update(self, remote: Remote, post: Post) -> Remote:
        """Replace the text of a private draft. Safe to repeat."""

    def release(self, remote: Remote, post: Post) -> Remote:
        """Set the text and go public, or report `manual` and the steps left. Safe to repeat."""

    def remove(self, remote: Remote) -> None:
        """Take the post away. Safe to repeat."""


# Called with the destination's settings and its `Surroundings`. Makes no request.
DestinationKind = Callable[..., Destination]
