"""An article as a destination receives it, and what the destination then holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from publisher.domain.states import DeliveryStatus
from publisher.domain.text import Language


@dataclass(frozen=True)
class Content:
    """Everything about an article that an editor can change."""

    title: str
    markdown: str  # the body, with citation marks and without the title or the list of sources
    digest: str = ""
    tags: tuple[str, ...] = ()
    category: str | None = None
    slug: str = ""


@dataclass(frozen=True)
class Reference:
    """A source that was read. Citation marks name it by `number`."""

    number: int
    title: str
    url: str | None
    site: str


@dataclass(frozen=True)
class Post:
    key: str  # lower-case letters and digits, unique to one delivery; finds a lost remote draft
    content: Content
    language: Language
    date: datetime  # when the article was made, in the home's time zone
    references: tuple[Reference, ...] = ()
    notice: str = ""  # the closing statement of how the article was made; plain text


@dataclass(frozen=True)
class Remote:
    """A post as its destination reported it."""

    id: str
    status: DeliveryStatus  # draft, manual, scheduled, live, or withdrawn when trashed
    url: str | None = None
    fingerprint: str = ""  # changes when anyone edits the post there
    notes: tuple[str, ...] = ()  # what the editor should know, or has left to do by hand
    details: Mapping[str, str] = field(default_factory=dict)  # the destination's own, kept for it
