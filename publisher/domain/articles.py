"""Defines articles, their topics, revisions and history."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from publisher.domain.flags import Report
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus
from publisher.domain.text import Language
from publisher.i18n import Text, msg


class Origin(StrEnum):
    """Who wrote a revision. An article's is that of its first."""

    MODEL = "model"
    DIGEST = "digest"  # code, from excerpts, when no model is configured
    EDITOR = "editor"


class Format(StrEnum):
    """The kind of article that the writer is asked for."""

    ANALYSIS = "analysis"
    TUTORIAL = "tutorial"
    ROUNDUP = "roundup"
    RETELLING = "retelling"
    INTERVIEW = "interview"  # only from an editor's own transcript


NEWS_FORMATS = tuple(each for each in Format if each is not Format.INTERVIEW)


@dataclass(frozen=True)
class Sequel:
    """What sets a topic apart from our earlier article on its story."""

    article_id: int | None  # None for one from the account's imported past
    title: str
    day: date
    said: str  # its opening
    new: tuple[str, ...]
    post_id: int | None = None  # set if it was found in the archive


@dataclass(frozen=True)
class PredictedReads:
    """The reads predicted for a story when it was picked. It is never worked out again."""

    times_usual: float
    steered: bool  # whether predictions had a part in the pick
    spread: float = 0  # the standard deviation of the logarithms predicted for that run's stories


@dataclass(frozen=True)
class Topic:
    """A story chosen to be written about, with its angle and source documents."""

    key: str  # the id of its story
    title: str
    angle: str
    reason: Text
    language: Language
    covers: tuple[str, ...]  # the identities of its items
    documents: tuple[int, ...]  # in the order that citations number them
    origin: Origin = Origin.MODEL
    ordered: bool = False  # by the editor, so it is written even if its sources are covered
    format: Format = Format.ANALYSIS
    view: str | None = None  # the editor's, which becomes the article's argument
    follows: Sequel | None = None
    sources: tuple[str, ...] = ()  # the names of those that carried its story
    forecast: Text | None = None  # what past reads say of it, put in words by code
    originals: tuple[int, ...] = ()  # those of its documents that the others rest on
    unread_links: tuple[str, ...] = ()  # that its reports credit, but that could not be read
    ours: tuple[int, ...] = ()  # the posts of the archive that a roundup of our week retells
    has_own_material: bool = False
    credits: tuple[tuple[str, str], ...] = ()  # of that material, each with an edition's wording
    allows_search: bool = False  # on the web and in picture libraries, despite private sources
    predicted: PredictedReads | None = None


@dataclass(frozen=True)
class Manuscript:
    """An article on its way through a run's steps."""

    article: int
    content: Content
    report: Report = field(default_factory=Report)


@dataclass(frozen=True)
class Revision:
    """One stored version of an article's text, with its check report."""

    number: int
    content: Content
    author: str
    created_at: datetime
    origin: Origin
    report: Report
    notice: str  # the closing statement of how it was made
    view: str | None  # what the editor asked the writer for


@dataclass(frozen=True)
class Article:
    """An article's status and details. Its text is in its revisions."""

    id: int
    workflow: str
    status: ArticleStatus
    origin: Origin
    language: Language
    title: str
    created_at: datetime
    revision: int  # the latest; 0 while it is being written
    run_id: int | None
    topic: Topic | None
    reason: Text | None  # why it was rejected, or failed
    dry_run: bool
    original_id: int | None = None  # of the article that this is the other language's edition of

    @property
    def view(self) -> str | None:
        """The opinion that the editor gave when confirming the article's topic, if any."""
        return self.topic.view if self.topic else None

    @property
    def original_numbers(self) -> list[int]:
        """The numbers of the sources that its other sources rest on."""
        if not self.topic:
            return []
        return [n for n, each in enumerate(self.topic.documents, 1) if each in self.topic.originals]


@dataclass(frozen=True)
class Event:
    """Who did what to an article."""

    at: datetime
    actor: str
    action: str
    detail: Mapping[str, str]


def describe_author(author: str) -> str:
    """Return a revision's author for display, translatable if it is one of our own descriptions."""
    if author == "writer agent":
        return msg("writer agent")
    if (editor := author.removeprefix("writer agent, for ")) != author:
        return msg("writer agent, for {editor}", editor=editor)
    if (destination := author.removeprefix("someone at ")) != author:
        return msg("someone at {destination}", destination=destination)
    return author
