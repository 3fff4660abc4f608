"""The states of runs, articles and deliveries."""

from enum import StrEnum

from publisher.i18n import msg


class RunStatus(StrEnum):
    """How far a run has got, or how it ended."""

    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    DONE = "done"
    PARTIAL = "partial"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        """Whether the run is over: done, partial, failed or cancelled."""
        return self not in (RunStatus.QUEUED, RunStatus.RUNNING, RunStatus.WAITING)


class ArticleStatus(StrEnum):
    """What has been decided about an article, wherever it has been sent."""

    WRITING = "writing"
    REVIEW = "review"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    FAILED = "failed"


OPEN = (ArticleStatus.REVIEW, ArticleStatus.APPROVED)  # still wanted at its destinations


class DeliveryStatus(StrEnum):
    """The state of an article at one destination. Only a delivery says what is public."""

    PENDING = "pending"
    DRAFT = "draft"
    MANUAL = "manual"  # a person must send it
    SCHEDULED = "scheduled"
    LIVE = "live"
    HELD = "held"  # a person must decide
    FAILED = "failed"
    WITHDRAWN = "withdrawn"

    @property
    def public(self) -> bool:
        """Whether the post is live or scheduled to go live."""
        return self in (DeliveryStatus.LIVE, DeliveryStatus.SCHEDULED)


# In English each is the word that commands print and take.
_STATUS_NAMES: dict[str, str] = {
    name: name
    for name in (
        msg("queued"),
        msg("running"),
        msg("waiting"),
        msg("done"),
        msg("partial"),
        msg("failed"),
        msg("cancelled"),
        msg("writing"),
        msg("review"),
        msg("approved"),
        msg("rejected"),
        msg("expired"),
        msg("withdrawn"),
        msg("pending"),
        msg("draft"),
        msg("manual"),
        msg("scheduled"),
        msg("live"),
        msg("held"),
    )
}


def describe_status(status: str) -> str:
    """Return a run's, article's or delivery's status as a word that can be translated."""
    return _STATUS_NAMES.get(status, status)
