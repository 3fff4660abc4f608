"""What memory holds, what a search of it finds, and what it tells the prompts."""

from dataclasses import dataclass, field
from datetime import date, datetime

from publisher.domain.states import ArticleStatus
from publisher.i18n import Text

ARCHIVE = ""  # in the search index, in place of a workflow's name: the archive belongs to all


@dataclass(frozen=True)
class PastArticle:
    """An article of ours, or one from the account's imported past."""

    title: str
    day: date | None
    reads: int | None = None  # None is unknown, not zero
    rejected_for: str | None = None
    follows: int | None = None


@dataclass(frozen=True)
class HeadlineChoice:
    """The headline that an editor gave an article, in place of the one that it came with."""

    chosen: str
    replaced: str
    by: str
    offered: tuple[str, ...] = ()  # If the chosen one is not among them, the editor typed it.


@dataclass(frozen=True)
class Retitling:
    """A choice of headline, as short as a prompt is told it."""

    chosen: str
    replaced: str
    typed: bool


@dataclass(frozen=True)
class MemoryDigest:
    """The bounded summary of a workflow's memory that goes into its prompts."""

    recent: tuple[PastArticle, ...] = ()
    best: tuple[PastArticle, ...] = ()
    worst: tuple[PastArticle, ...] = ()
    followed: tuple[PastArticle, ...] = ()  # those that won the most follows per read
    rejected: tuple[PastArticle, ...] = ()
    notes: dict[str, str] = field(default_factory=dict)
    lessons: tuple[str, ...] = ()
    retitled: tuple[Retitling, ...] = ()


@dataclass(frozen=True)
class Note:
    """A fact or instruction kept in a workflow's memory under a key."""

    key: str
    value: str
    pinned: bool  # the first to be told when there is no room for all


@dataclass(frozen=True)
class Lesson:
    """A rule of style, drawn from what the editor changed or rejected."""

    id: int
    text: str
    pinned: bool  # no model may change or drop it
    articles: tuple[int, ...]  # that it was drawn from
    updated_at: datetime

    @property
    def key(self) -> str:
        """The name by which an editor refers to the lesson, such as "lesson-3"."""
        return f"lesson-{self.id}"


@dataclass(frozen=True)
class LessonUpdate:
    """A new lesson, or with an id one that is confirmed and perhaps reworded."""

    id: int | None
    text: str
    articles: tuple[int, ...]


@dataclass(frozen=True)
class SearchEntry:
    """One searchable thing: a story that an article told, an imported title, or a note."""

    title: str  # of a note, its key
    story: str = ""  # the source's headline
    lead: str = ""  # of a note, its text
    day: date | None = None
    article_id: int | None = None
    revision: int | None = None
    document_id: int | None = None  # set for one story among those of a digest or a roundup
    reading_id: int | None = None  # with `article_id`, the title that the article was sent under
    post_id: int | None = None  # of the archive

    @property
    def is_note(self) -> bool:
        """Whether the entry is an editor's note, rather than an article or an imported post."""
        return self.article_id is None and self.reading_id is None and self.post_id is None

    @property
    def lines(self) -> list[str]:
        """The entry's distinct texts to search: its title, story and lead.

        A digest's own title is left out, as it says nothing about any one of its stories.
        """
        title = "" if self.document_id else self.title
        return list(dict.fromkeys(filter(None, (title, self.story, self.lead))))

    @property
    def text(self) -> str:
        """The entry's searchable lines, joined by newlines."""
        return "\n".join(self.lines)


@dataclass(frozen=True)
class RecallMatch:
    """An earlier article that a search of memory found."""

    id: int | None  # of our article; None for one from the account's imported past
    title: str
    story: str | None  # which of its stories matched, if it tells several
    day: date | None
    status: ArticleStatus | None
    reads: int | None  # None is unknown, not zero
    rejected_for: str | None
    url: str | None = None  # where it is live
    passage: str | None = None  # the one that best matches, if the archive has its text
    post: int | None = None  # its id in the archive
    other_title: str | None = None  # such as the one that it was sent under


@dataclass(frozen=True)
class RecallResult:
    """One page of the articles and notes that a search of memory found."""

    articles: tuple[RecallMatch, ...]
    notes: dict[str, str]
    by_meaning: bool = False
    waiting: int = 0  # entries with no vector yet, which only their words can find
    problem: Text | None = None  # why the embedding model was not used
    more: bool = False  # another page follows


@dataclass(frozen=True)
class Coverage:
    """What we wrote lately that a collected story resembles."""

    article_id: int | None
    title: str
    day: date
    said: str  # its opening
    new: tuple[str, ...]  # the story's sentences that neither it nor its sources hold
    certain: bool  # otherwise it may be another event about the same thing
    unpublished: bool  # rejected, expired or withdrawn
    post_id: int | None = None  # set if it was found in the archive
