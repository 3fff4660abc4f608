"""Pictures. An article's Markdown shows a stored one as `![alt](image:ID)`."""

import re
from dataclasses import dataclass, field

SCHEME = "image:"
STORED_IMAGE = re.compile(rf"{SCHEME}([0-9a-f]{{24}})")


@dataclass(frozen=True)
class Image:
    id: str  # 24 hex digits of the SHA-256 of its bytes
    media_type: str  # by its bytes, whatever its file was called
    width: int
    height: int
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Placed:
    """Where a destination keeps an image."""

    url: str
    remote_id: str | None = None
