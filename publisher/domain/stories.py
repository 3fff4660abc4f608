"""What sources yield, and the evidence read from them."""

from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo
from enum import StrEnum
from typing import Literal

from publisher.domain.own_links import OWN_LINK
from publisher.domain.pictures import SourcePicture


@dataclass(frozen=True)
class Link:
    """A link from a report to a page that it may rest on."""

    url: str
    is_credited: bool = False  # the report names it as a source, or it is a paper or the like


class Provenance(StrEnum):
    """Where a source's text came from."""

    WEB = "web"
    FILE = "file"  # a folder's, which may be anybody's text but may well be private
    OWN = "own"  # an editor gave it as the publication's own reporting


@dataclass(frozen=True)
class Landmark:
    """The place in a file's text at which a page, or a run of a sheet's rows, starts."""

    start: int
    unit: Literal["page", "row"]
    number: int


@dataclass(frozen=True)
class Omission:
    """A stretch of a document that was left out as off the record. Its words are not kept."""

    words: int
    after: str  # the last words kept before it; empty at the start
    is_guess: bool = False  # its mark was unclear, so all that it might cover went


@dataclass(frozen=True)
class SourceItem:
    """One entry of a feed or one row of a hot list. All of its text is plain text."""

    key: str  # stable within its source
    title: str
    url: str | None = None
    published: datetime | None = None
    heat: float | None = None
    text: str = ""  # the entry's own body or summary, with a blank line between paragraphs
    has_page: bool = True  # false when `url` is a search page, which is no evidence
    markup: str = ""  # its HTML, kept for its links and pictures and never shown
    omissions: tuple[Omission, ...] | None = None  # of a file


@dataclass(frozen=True)
class Listing:
    """Everything that one reading of a source gave."""

    name: str
    items: tuple[SourceItem, ...]


@dataclass(frozen=True)
class StoredItem:
    """A stored item, without its body."""

    id: int
    source: str  # the key of its source
    source_name: str
    identity: str  # equal for two items that point at the same page
    title: str
    lead: str  # the start of its text
    url: str | None
    published: datetime | None
    collected_at: datetime
    heat: float | None = None
    standing: float | None = None  # its place in its own hot list, from 0 (last) to 1 (first)
    has_page: bool = True

    @property
    def effective_time(self) -> datetime:
        """When the item was published, or collected if that is earlier or there is no date.

        So a date in the future does not keep an item fresh.
        """
        return min(self.published or self.collected_at, self.collected_at)


@dataclass(frozen=True)
class Story:
    """The items about one event, the most useful one first."""

    items: tuple[StoredItem, ...]

    @property
    def id(self) -> int:
        """The lowest id among the story's items."""
        return min(item.id for item in self.items)

    @property
    def title(self) -> str:
        """The title of the story's most useful item."""
        return self.items[0].title

    @property
    def lead(self) -> str:
        """The first opening text that any of the story's items has."""
        return next((item.lead for item in self.items if item.lead), "")

    @property
    def source_names(self) -> list[str]:
        """The distinct names of the sources that carried the story."""
        return list(dict.fromkeys(item.source_name for item in self.items))


@dataclass(frozen=True)
class Document:
    """A source's text as it was read, cut into passages that an article can cite."""

    title: str
    url: str | None
    site: str
    published: datetime | None
    read_at: datetime
    passages: tuple[str, ...]
    links: tuple[Link, ...] = field(default=(), kw_only=True)  # the likeliest first
    pictures: tuple[SourcePicture, ...] = field(default=(), kw_only=True)
    from_page: bool = field(default=False, kw_only=True)  # and not from a feed's text or a file
    provenance: Provenance = field(default=Provenance.WEB, kw_only=True)
    omissions: tuple[Omission, ...] = field(default=(), kw_only=True)

    @property
    def is_private(self) -> bool:
        """Whether it is not known to be published, so that no search may be made from it."""
        return self.provenance is not Provenance.WEB

    @property
    def is_background(self) -> bool:
        """Whether it is an earlier article of our own, whose `url` is the link that names it."""
        return bool(OWN_LINK.match(self.url or ""))

    def published_on(self, zone: tzinfo) -> date | None:
        """Return the day of publication in that time zone, or None if it is unknown."""
        return self.published.astimezone(zone).date() if self.published else None

    def in_zone(self, zone: tzinfo) -> "Document":
        """Return a copy whose time of publication is in that time zone."""
        return replace(self, published=self.published and self.published.astimezone(zone))
