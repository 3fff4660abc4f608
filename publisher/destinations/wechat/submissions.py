"""The record of a request to publish. It is written before the request is sent."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256

from publisher.destinations.wechat import notes
from publisher.destinations.wechat.drafts import key_of
from publisher.destinations.wechat.ledger import Ledger
from publisher.domain.posts import Post, Remote
from publisher.domain.states import DeliveryStatus


@dataclass(frozen=True)
class Submission:
    """One request to publish a draft, and what is known of its outcome."""

    media_id: str
    sent_at: float  # times are in seconds since 1970
    next_look: float
    wording: str  # `wording_of` the post
    fingerprint: str
    cover: str
    title: str
    reminders: str
    insisted: bool
    status: str = DeliveryStatus.SCHEDULED
    note: str = notes.IN_DOUBT
    publish_id: str = ""  # empty if the reply was lost
    looks: int = 0
    empty_looks: int = 0  # those that found no trace of a request whose reply was lost
    needs_a_person: bool = False
    msg_data_id: str = ""
    article_id: str = ""
    url: str = ""
    maybe_deleted: bool = False  # a request to delete it has had no answer
    delete_sent_at: float = 0  # the latest such request
    write_id: str = ""

    @property
    def under_way(self) -> bool:
        """Whether WeChat has yet to report an outcome."""
        return self.status == DeliveryStatus.SCHEDULED

    @property
    def in_doubt(self) -> bool:
        """Whether the request's reply was lost and its outcome is still unknown."""
        return self.under_way and not self.publish_id

    def shown_on(self, remote: Remote) -> Remote:
        """Return the remote with this submission's status, URL and notes."""
        live = self.status == DeliveryStatus.LIVE
        said: tuple[str, ...] = notes.PUBLISHED if live else (self.note,)
        if self.reminders and (live or self.under_way):
            said += (self.reminders,)
        details = {**remote.details, "publish_id": self.publish_id}
        if self.status == DeliveryStatus.FAILED:
            details["refused"] = self.publish_id
        if live and self.msg_data_id:
            details["msgid"] = f"{self.msg_data_id}_1"  # A bundle is never published from here.
        return replace(
            remote,
            id=self.media_id,
            status=DeliveryStatus(self.status),
            url=(self.url or None) if live else None,
            fingerprint=self.fingerprint,
            notes=said,
            details=details,
            settles_at=datetime.fromtimestamp(self.next_look, UTC) if self.under_way else None,
            write_id=self.write_id or remote.write_id,
            in_doubt=self.in_doubt,
        )


class Submissions:
    """Stores each delivery's latest request to publish."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def of(self, remote: Remote) -> Submission | None:
        """Return the stored submission of a remote's delivery, or None."""
        kept = self._ledger.get("submission", key_of(remote))
        return Submission(**kept) if kept else None

    def keep(self, remote: Remote, submission: Submission) -> Submission:
        """Store a delivery's submission, and return it."""
        self._ledger.put("submission", key_of(remote), asdict(submission))
        return submission

    def forget(self, remote: Remote) -> None:
        """Delete a delivery's submission."""
        self._ledger.drop("submission", key_of(remote))


def wording_of(post: Post) -> str:
    """Hash a post's title, digest, body and cover: all that WeChat would show."""
    content = post.content
    shown = [content.title, content.digest, content.markdown, content.cover]
    return sha256(json.dumps(shown).encode()).hexdigest()
