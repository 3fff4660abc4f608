"""The archive: what the publication has published, whether imported or made here."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from urllib.parse import urlsplit

from publisher.domain.citations import CITATION_GROUP
from publisher.domain.text import Language, detect_language, title_key

_BLOCKS = re.compile(r"^```chart\b.*?^```|^:::[^\n]*$", re.MULTILINE | re.DOTALL)
_PICTURE = re.compile(r"!\[[^\]\n]{0,1000}\]\([^)\n]{0,2000}\)")
_LINK = re.compile(r"\[([^\[\]\n]{0,1000})\]\([^)\n]{0,2000}\)")
_CITATIONS = re.compile(f" ?{CITATION_GROUP.pattern}", re.IGNORECASE)


@dataclass(frozen=True)
class Address:
    """Where a post is live."""

    url: str
    destination: str | None = None  # None if no destination in publisher.yaml is that site

    @property
    def host(self) -> str:
        """The site's host and any port, without `www.`."""
        return urlsplit(self.url).netloc.lower().removeprefix("www.")


@dataclass(frozen=True)
class ArchivedPost:
    """One published post, however many places it is live in and however it came in."""

    id: int
    title: str
    text: str = ""  # Markdown paragraphs and headings, with no pictures, links or citation marks
    published: datetime | None = None
    language: Language = "en"
    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    addresses: tuple[Address, ...] = ()  # one for each site; empty if none is known
    article_id: int | None = None  # set if it is one of our articles
    by_model: bool = False  # known only of our own articles
    other_titles: tuple[str, ...] = ()  # that it has in other places


@dataclass(frozen=True)
class ArchiveMatch:
    """A post that a search found."""

    post: ArchivedPost
    score: float  # 0 to 1: how much of the query it holds, with rare words counting for more
    passages: tuple[str, ...]  # those that best match, best first


class Route(StrEnum):
    """How a copy of a post came in. Where copies differ, a later member's is believed."""

    TABLE = "table"
    FILE = "file"
    WORDPRESS = "wordpress"
    ARTICLE = "article"


@dataclass(frozen=True)
class PostCopy:
    """A post as one route gave it. A post of the archive is all of its copies, merged."""

    key: str  # names the post along that route, whatever else changes
    route: Route
    title: str
    text: str = field(default="", repr=False)
    published: datetime | None = None
    url: str | None = None
    destination: str | None = None
    categories: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    modified: datetime | None = None  # by its site's clock

    @property
    def digest(self) -> str:
        """A hash of all that the copy says of its post."""
        day = self.published and self.published.timestamp()
        said = self.title, self.text, day, self.url, self.destination, self.categories, self.tags
        return hash_text(repr(said))


def hash_text(text: str) -> str:
    """Return a short hash of a text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def merge_copies(post_id: int, copies: Sequence[PostCopy]) -> ArchivedPost:
    """Merge a post's copies, given oldest first. Each field comes from the best that has it."""
    current = {copy.key: copy for copy in copies}
    latest_first = [copy for copy in reversed(copies) if current[copy.key] is copy]
    best = sorted(latest_first, key=lambda copy: -list(Route).index(copy.route))
    text = next((copy.text for copy in best if copy.text), "")
    titles = {title_key(copy.title): copy.title for copy in best}
    return ArchivedPost(
        post_id,
        best[0].title,
        text,
        next((copy.published for copy in best if copy.published), None),
        detect_language(f"{best[0].title} {text[:300]}"),
        next((copy.categories for copy in best if copy.categories), ()),
        next((copy.tags for copy in best if copy.tags), ()),
        pick_addresses([Address(copy.url, copy.destination) for copy in best if copy.url]),
        other_titles=tuple(titles.values())[1:],
    )


def pick_addresses(
    addresses: Sequence[Address], taken: Sequence[Address] = ()
) -> tuple[Address, ...]:
    """Return `taken`, then the first of `addresses` for each other site."""
    picked = list(taken)
    for address in addresses:
        if all(address.host != each.host for each in picked):
            picked.append(address)
    return tuple(picked)


def strip_to_prose(markdown: str) -> str:
    """Remove the citation marks, charts, pictures and links' addresses from Markdown."""
    text = _PICTURE.sub("", _CITATIONS.sub("", _BLOCKS.sub("", markdown)))
    return re.sub(r"\n\s*\n", "\n\n", _LINK.sub(r"\1", text)).strip()
