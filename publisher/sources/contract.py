"""What a kind of source provides. Fetching is shared, so a kind only describes and parses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from publisher.domain.errors import PermanentError
from publisher.domain.stories import Listing

MAX_TITLE_LENGTH = 500  # of an item or a listing
HTML_SUFFIXES = (".html", ".htm")
DOCUMENT_SUFFIXES = (".md", ".markdown", ".txt", *HTML_SUFFIXES)


@dataclass(frozen=True)
class Payload:
    """The bytes of a source, and what is needed to make sense of them."""

    body: bytes
    origin: str  # the web address after any redirects, or the file's path
    content_type: str = ""
    read_at: datetime | None = None  # None for a file


@dataclass(frozen=True)
class Kind:
    """Describes how to request and parse one type of source, such as a feed or a hot list."""

    # A module-level function with no I/O, so that it can run in another process. The zone is
    # that of dates which name none. It raises `WrongShape` for what it does not recognise.
    parse: Callable[[Payload, ZoneInfo], Listing]
    default_url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    advice: Mapping[int, str] = field(default_factory=dict)  # by HTTP status
    post: Callable[[datetime], object] | None = None  # makes the JSON body, if it is asked by POST
    # The address to ask, from the source's `url` and `list`, if that is not the `url` itself.
    address: Callable[[str, str | None], str] | None = None


class WrongShape(PermanentError):
    """The reply is not in the format that this type of source gives."""

    kind = "wrong_shape"
