"""Defines a delivery: the state of one article at one destination."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum

from publisher.domain.articles import Article
from publisher.domain.errors import Fault
from publisher.domain.posts import NO_HOUSE_STYLE, Content, HouseStyle, Remote
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.i18n import Text

READERSHIP = "readership"  # who has said that a post is live, when only its reads show it
_USUAL_ANSWER_TIME = timedelta(seconds=30)


class Move(StrEnum):
    """One change to a remote post."""

    CREATE = "create"
    UPDATE = "update"
    RELEASE = "release"
    TAKE_DOWN = "take_down"
    REMOVE = "remove"
    BUNDLE = "bundle"
    LINK = "link"  # changes only a draft's link to the article's live post elsewhere


@dataclass(frozen=True)
class Write:
    """One attempt at a move, recorded before it is sent."""

    id: str  # stamped in the post, so that what is read back is known to be ours
    move: Move
    revision: int  # whose text the post then holds
    key: str  # the delivery's, which changes once its post is gone
    sent_at: datetime
    deadline: datetime  # it is taken not to land after this
    writes_text: bool = False
    publishes: bool = False
    release_at: datetime | None = None
    pending: bool = True  # false once it was refused, or was not there after its deadline
    stale: bool = False  # a different write was sent since, or a person has changed the post
    house: HouseStyle = NO_HOUSE_STYLE  # which the post then holds

    @property
    def effect(self) -> tuple[bool, int, datetime | None, HouseStyle]:
        """What the write leaves: whether it releases, which revision, for when, and in what style.

        Writes with the same effect can land in any order.
        """
        return self.move is Move.RELEASE, self.revision, self.release_at, self.house


@dataclass(frozen=True)
class Undone:
    """How a post stood until a stale write landed on it."""

    remote: Remote
    staged_revision: int | None
    released_revision: int | None
    released_for: datetime | None
    house: HouseStyle = NO_HOUSE_STYLE


class Hold(StrEnum):
    """The kinds of fault that hold a delivery, besides a destination's own `NeedsAPerson`."""

    BOTH_CHANGED = "both_changed"
    GONE = "gone"
    EXPORTED = "exported"
    COPIED = "copied"  # it is no longer wanted, but a person had copied it to paste there
    OTHER_SITE = "other_site"
    PUBLISHING = "publishing"  # it is to come down, and cannot until it is out


class Settlement(StrEnum):
    """How a person settles a delivery."""

    LIVE = "live"  # they published or sent it themselves
    GONE = "gone"  # it is not there, and need not be
    RETRY = "retry"  # it is not there: send it
    OURS = "ours"
    THEIRS = "theirs"
    PASTE = "paste"  # they will send it by copy and paste, so nothing else is to
    UNSENT = "unsent"  # they were wrong to say that it is live


@dataclass(frozen=True)
class Resolution:
    """A person's answer to a stuck delivery, until it is carried out."""

    answer: Settlement
    by: str
    url: str | None = None
    revision: int | None = None  # the one that they sent, if they have said


@dataclass(frozen=True)
class Copy:
    """An approved revision that a person copied, and so may have pasted or sent."""

    revision: int
    by: str
    at: datetime


@dataclass(frozen=True)
class Conflict:
    """A remote post that someone edited while the article changed here too."""

    remote: Remote
    content: Content | None  # None if its text cannot be read back
    overwritten: bool = False  # a write of ours has replaced their text there


@dataclass(frozen=True)
class Bundle:
    """Deliveries, by id, whose drafts are to become one."""

    members: tuple[int, ...]
    dropped: tuple[int, ...] = ()  # leave the bundle that they are in
    staged: tuple[int | None, ...] = ()  # each member's revision when the request was sent


@dataclass(frozen=True)
class Inference:
    """Says that only its readers show a delivery to be live, and keeps what to go back to."""

    before: "Delivery"
    day: date | None  # that the readings give for the post
    live_at: datetime
    # If that approved the article: how it stood, and the last event of its history until then.
    article_status: ArticleStatus | None = None
    article_reason: Text | None = None
    last_event: int = 0


@dataclass(frozen=True)
class Delivery:
    """One article at one destination: what was asked for, what is there, and what is next."""

    id: int
    article_id: int
    destination: str
    key: str
    status: DeliveryStatus = DeliveryStatus.PENDING
    # What people have asked for.
    approved_revision: int | None = None  # nothing else is ever released
    release_at: datetime | None = None
    resolution: Resolution | None = None
    bundle: Bundle | None = None
    asked: int = 0  # raised by every request, so that none is missed
    by_paste: bool = False  # a person copies it in, whatever the settings have said since
    copied: Copy | None = None  # the latest
    # What is there.
    site: str | None = None  # the site, account or folder that it belongs to
    remote: Remote | None = None
    staged_revision: int | None = None  # the text that the remote post holds
    house: HouseStyle = NO_HOUSE_STYLE  # around that text, whatever the files have said since
    released_revision: int | None = None
    released_for: datetime | None = None  # the `release_at` of that release
    touched: bool = False  # a person has worked on it there
    closed: bool = False  # it is out of our hands: sent, deleted or settled by a person
    inferred: Inference | None = None
    conflict: Conflict | None = None
    leftovers: tuple[Remote, ...] = ()  # drafts that a bundle has replaced
    # What comes next.
    intent: Write | None = None  # the latest write, until its move is known to be complete
    unconfirmed: tuple[Write, ...] = ()  # never answered, and not seen in the post since
    undone: Undone | None = None  # to be put back
    insist: bool = False  # a person has made sure that a request in doubt did not go out
    attempts: int = 0  # failures in a row
    fault: Fault | None = None
    due_at: datetime | None = None  # None when there is nothing to do
    look_at: datetime | None = None  # when to see whether a person has changed it
    watch_at: datetime | None = None  # when to see whether a pending write has landed
    changed_at: datetime | None = None

    @property
    def public(self) -> bool:
        """Whether the post is live or scheduled, whatever has gone wrong since."""
        return self.remote is not None and self.remote.status.public

    @property
    def keeps_house_style(self) -> bool:
        """Whether only new text changes its header and footer: it is out, or a person's."""
        return self.public or self.touched or self.closed or self.released_revision is not None

    def is_held(self, why: Hold) -> bool:
        """Return whether the delivery's fault is this kind of hold."""
        return self.fault is not None and self.fault.kind == why

    @property
    def pending_writes(self) -> list[Write]:
        """The unanswered writes that may still reach the post."""
        return [write for write in self.unconfirmed if write.pending]

    @property
    def may_be_live(self) -> bool:
        """Whether a request to publish had no answer, so that the post may be live unseen."""
        if self.remote is None or self.remote.status is DeliveryStatus.LIVE:
            return False
        return self.remote.in_doubt or any(
            write.publishes and not (self.public and write.release_at)
            for write in self.pending_writes
        )

    def is_being_published(self, now: datetime) -> bool:
        """Tell whether it may be live only because an ordinary request is still on its way."""
        is_sound = (
            self.may_be_live and not self.fault and not (self.remote and self.remote.in_doubt)
        )
        return is_sound and all(
            write == self.intent and now < write.sent_at + _USUAL_ANSWER_TIME
            for write in self.pending_writes
        )

    @property
    def next_at(self) -> datetime | None:
        """When the delivery is next due or has a pending write to check, whichever is sooner."""
        return min(filter(None, (self.due_at, self.watch_at)), default=None)

    @property
    def goes_out_at(self) -> datetime | None:
        """When the post is to go live, if a time is set.

        Once the destination has it scheduled, its time counts: a person can change it there.
        """
        owed = self.approved_revision is not None and (
            (self.released_revision, self.released_for) != (self.approved_revision, self.release_at)
        )
        kept = self.remote.goes_live_at if self.remote and self.public and not owed else None
        return kept or self.release_at

    @property
    def place_in_bundle(self) -> int:
        """The article's index in a multi-article draft, or 0 if it is in none."""
        return int(self.remote.details.get("index", 0)) if self.remote else 0

    @property
    def vanished(self) -> bool:
        """Whether its draft is gone, and nobody has said whether it was sent or deleted."""
        return self.closed and self.status is DeliveryStatus.MANUAL

    @property
    def is_left_out(self) -> bool:
        """Whether a person has said that it is not to be there."""
        return self.closed and self.remote is None

    @property
    def allowed_settlements(self) -> tuple[Settlement, ...]:
        """The ways in which a person can settle the delivery in its present state."""
        if self.conflict:
            return (
                (Settlement.THEIRS, Settlement.OURS)
                if self.conflict.content
                else (Settlement.OURS,)
            )
        if self.closed and self.public:
            return (Settlement.GONE,)
        if self.public and self.is_held(Hold.OTHER_SITE):
            return (Settlement.GONE, Settlement.RETRY)
        if self.is_held(Hold.COPIED):
            return (Settlement.LIVE, Settlement.GONE)
        if self.closed or self.status in (DeliveryStatus.HELD, DeliveryStatus.FAILED):
            return (Settlement.LIVE, Settlement.GONE, Settlement.RETRY)
        may_be_sent = self.status is DeliveryStatus.MANUAL or self.copied
        return (Settlement.LIVE, Settlement.GONE) if may_be_sent else ()

    @property
    def is_marked_sent(self) -> bool:
        """Whether it is live on a person's word, or because it has readers."""
        return self.closed and self.public

    def accepts(self, answer: Settlement) -> bool:
        """Return whether an answer applies: one that settles it, or one that amends its course."""
        if answer is Settlement.PASTE:
            out = self.public or self.may_be_live or self.closed
            return not (out or self.by_paste or self.conflict)
        amends = self.is_marked_sent and answer in (Settlement.LIVE, Settlement.UNSENT)
        return amends or answer in self.allowed_settlements


class Remark(StrEnum):
    """What an editor should know about a delivery, beyond its status."""

    MAY_BE_LIVE = "may_be_live"
    TIMED_THERE = "timed_there"
    TIMED_HERE = "timed_here"
    EARLIER_TEXT = "earlier_text"
    SENT_EARLIER_TEXT = "sent_earlier_text"
    HOLDS_EARLIER_TEXT = "holds_earlier_text"
    NOT_APPROVED_HERE = "not_approved_here"
    LEFT_BEHIND = "left_behind"
    COPIED_EARLIER_TEXT = "copied_earlier_text"


def has_identity(site: str) -> bool:
    """Tell whether a `Delivery.site` names a site or account, beside its type."""
    return bool(site.partition(" ")[2])


def display_status(status: ArticleStatus, deliveries: Iterable[Delivery]) -> str:
    """Return the article's status to display: "withdrawing" while a withdrawn one may be up."""
    up = status is ArticleStatus.WITHDRAWN and any(d.public or d.may_be_live for d in deliveries)
    return "withdrawing" if up else status


def list_remarks(article: Article, delivery: Delivery, now: datetime) -> list[Remark]:
    """List what an editor should be told about a delivery, beyond its status."""
    timed = delivery.goes_out_at is not None and delivery.goes_out_at > now and not delivery.fault
    released = delivery.approved_revision in (None, delivery.released_revision)
    to_send = delivery.status is DeliveryStatus.MANUAL and not delivery.closed
    draft = delivery.status is DeliveryStatus.DRAFT
    stale = (
        delivery.status is DeliveryStatus.LIVE and delivery.released_revision != article.revision
    )
    unwanted = article.status in (ArticleStatus.REJECTED, ArticleStatus.EXPIRED)
    if delivery.may_be_live:
        return [Remark.MAY_BE_LIVE]
    applies = {
        Remark.TIMED_THERE: timed and released and delivery.status is DeliveryStatus.SCHEDULED,
        Remark.TIMED_HERE: timed and not released,
        Remark.EARLIER_TEXT: stale
        and not delivery.closed
        and delivery.approved_revision != article.revision,
        Remark.SENT_EARLIER_TEXT: stale and delivery.closed,
        Remark.HOLDS_EARLIER_TEXT: (to_send or delivery.status is DeliveryStatus.SCHEDULED)
        and article.status is ArticleStatus.APPROVED
        and article.revision not in (delivery.released_revision, delivery.approved_revision),
        Remark.NOT_APPROVED_HERE: draft
        and article.status is ArticleStatus.APPROVED
        and not delivery.approved_revision,
        Remark.COPIED_EARLIER_TEXT: (draft or to_send)
        and delivery.copied is not None
        and delivery.copied.revision != article.revision,
        Remark.LEFT_BEHIND: draft and unwanted and delivery.touched,
    }
    return [remark for remark, is_true in applies.items() if is_true]
