"""Defines what is stored of readership: what was observed, and what an editor decided about it.

Nothing here is ever merged or corrected in place. `Reading`s are derived from it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum
from typing import NamedTuple


class Origin(StrEnum):
    """Where an entry in the log of readership came from."""

    SYNC = "sync"
    FILE = "file"
    TYPED = "typed"
    UPGRADE = "upgrade"  # the figures of a database from before there was a log
    DECISION = "decision"


class Verdict(StrEnum):
    """What an editor decided about one or more posts."""

    MATCH = "match"  # it is that article
    NO_MATCH = "no_match"
    SAME_POST = "same_post"
    TWO_POSTS = "two_posts"
    DESTINATION = "destination"  # these rows are that destination's
    WRONG_READS = "wrong_reads"
    LOWER_READS = "lower_reads"  # the first of its figures corrects the others
    KEEP_READS = "keep_reads"  # a lower figure is no correction
    IGNORE = "ignore"  # never count this post


@dataclass(frozen=True)
class ReadsEntry:
    """An import or a decision: one line in the log of readership, which can be undone whole."""

    id: int
    origin: Origin
    workflow: str
    destination: str  # empty if it names none, or several
    name: str  # of the file, or else the title of the post that it is about
    editor: str
    made_at: datetime
    posts: int = 0
    decision: Verdict | None = None
    undone: bool = False
    folded: bool = False  # an old sync, whose rows are stored with those of the other old ones

    @property
    def can_undo(self) -> bool:
        """Whether it stands, and can still be taken back."""
        return not (self.undone or self.folded or self.origin == Origin.UPGRADE)


class PostKey(NamedTuple):
    """All that one row says about which post it counts."""

    destination: str  # empty if the row does not say
    post_id: str | None = None
    url_key: str | None = None
    title_key: str | None = None
    published: date | None = None
    article_id: int | None = None  # in place of the rest, for reads typed in for an article


class Link(NamedTuple):
    """One thing that rows, decisions and articles can have in common, such as an address."""

    field: str  # of `PostKey`, or "entry_id" for the parts of one decision
    value: str | int


class Figure(NamedTuple):
    """A post's reads up to a day, and the entry that first gave them."""

    day: date
    reads: int
    entry_id: int


@dataclass(frozen=True, slots=True)
class Observation:
    """One row of a sync or a file, or one typed figure, as it came."""

    entry_id: int
    origin: Origin
    workflow: str
    key: PostKey
    title: str
    url: str | None
    seen_on: date
    figures: tuple[Figure, ...] = ()
    day_known: bool = False  # otherwise the figure's day is only that of the import
    shares: int | None = None
    likes: int | None = None
    comments: int | None = None
    follows: int | None = None
    finish_rate: float | None = None
    year_guessed: bool = False  # the date had no year

    @property
    def reads(self) -> int | None:
        """Its highest figure, or None if it gives no reads."""
        return max((each.reads for each in self.figures), default=None)


@dataclass(frozen=True, slots=True)
class Decision:
    """A verdict on the post that has a row with this key, whichever import the row came in.

    One entry holds a decision for each key of each post that it is about.
    """

    entry_id: int
    verdict: Verdict
    key: PostKey
    target_id: int | None = None  # the article that it is, or is not
    reads: tuple[int, ...] = ()  # the figures that it is about
    destination: str = ""  # that the rows belong to; empty for somewhere else


@dataclass(frozen=True, slots=True)
class ArticleCopy:
    """What is known of an article at one destination, apart from what its readership shows."""

    destination: str
    url: str | None = None
    post_id: str | None = None
    out_on: date | None = None  # when it was seen to be live, or its draft to be gone
    released: bool = False  # it is live, or has been handed to a person to send
    sendable: bool = False  # a person may send it any day


@dataclass(frozen=True, slots=True)
class OurArticle:
    """A finished article, with all that a post could be recognised as it by."""

    id: int
    workflow: str
    titles: tuple[str, ...]  # of every revision, short ones too; the latest full one last
    made: date
    copies: tuple[ArticleCopy, ...] = ()
    rejected: bool = False


# By workflow, its destinations that have readers, each with the host of its posts if known.
Sites = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Evidence:
    """Everything that readings are derived from."""

    observations: Sequence[Observation]
    decisions: Sequence[Decision]
    articles: Sequence[OurArticle]
    sites: Sites
    today: date
