"""Defines readership figures: the reads, shares and likes of published posts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum


@dataclass(frozen=True)
class ReadsRow:
    """One article's running totals, as a table or a provider gives them. Unknown is None, not 0.

    It has a title, an address, or both.
    """

    title: str | None
    url: str | None
    published: date | None
    reads: int | None
    shares: int | None = None
    likes: int | None = None
    comments: int | None = None
    follows: int | None = None
    finish_rate: float | None = None  # 0 to 1
    counted_on: date | None = None  # the last day that the totals include
    year_guessed: bool = False  # `published` had no year, and may be that day of an earlier one


@dataclass(frozen=True)
class PostResult:
    """How one published article did at one destination."""

    id: int
    article_id: int | None  # None for one from the account's imported past
    destination: str  # empty if an imported table did not say
    title: str
    published: date | None
    reads: int
    follows: int | None
    # The natural logarithm of its reads over those usual at its destination, at the same age.
    score: float | None  # None while there is too little to compare it with
    shares: int | None = None
    likes: int | None = None
    comments: int | None = None
    finish_rate: float | None = None

    @property
    def article_key(self) -> object:
        """What one article's results share at every destination."""
        return self.article_id or (self.title, self.published)


class QuestionKind(StrEnum):
    """What an editor is asked about a post."""

    DESTINATION = "destination"  # whose readers are these?
    MATCH = "match"  # is it one of these articles?
    SAME_POST = "same_post"  # is it that other post, counted again?
    LOWER = "lower"  # is a file's lower figure a correction?


@dataclass(frozen=True)
class Reading:
    """All that is known of one published post's readers, for one workflow. It is derived."""

    subject: str  # a hash of its article or its key, which no other post there has
    workflow: str
    destination: str
    title: str
    published: date | None
    # What recognises the post. Reads that were only typed in have none of these.
    post_id: str | None = None
    url_key: str | None = None
    title_key: str | None = None
    dated: bool = False  # otherwise `published` is our own guess, or None
    url: str | None = None
    totals: Mapping[date, int] = field(default_factory=dict)  # reads up to each day counted
    shares: int | None = None
    likes: int | None = None
    comments: int | None = None
    follows: int | None = None
    finish_rate: float | None = None
    article_id: int | None = None
    offered: tuple[int, ...] = ()  # articles that it may be; the editor is asked
    contested: bool = False  # it counts nowhere: a question is open, or it is ignored
    question: QuestionKind | None = None
    asked_by: int | None = None  # the import whose destination or lower figures are in question
    twins: tuple[str, ...] | None = None  # the subjects of the posts that it may be
    lower: int | None = None  # the reads that are offered as a correction
    id: int | None = None  # None until it is stored

    @property
    def name(self) -> tuple[str, str, str]:
        """Its workflow, destination and subject, which no other reading has."""
        return self.workflow, self.destination, self.subject

    @property
    def reads(self) -> int | None:
        """The highest running total of reads, or None if none is known."""
        return max(self.totals.values(), default=None)

    @property
    def counted_reads(self) -> int | None:
        """The reads that it adds to totals and prompts: None if unknown, or held back."""
        return None if self.contested else self.reads

    @property
    def asks(self) -> bool:
        """Whether it has a question that its own workflow's editors can answer."""
        return bool(self.offered) or self.question not in (None, QuestionKind.MATCH)

    @property
    def ignored(self) -> bool:
        """Whether an editor has said that this post is never to be counted."""
        return self.contested and self.question is None

    @property
    def only_typed(self) -> bool:
        """Whether the figures were only typed in, with no post id, URL or title to match by."""
        return not (self.post_id or self.url_key or self.title_key)
