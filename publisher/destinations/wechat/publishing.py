"""Publishing by API: handing a draft in, following what becomes of it, and deleting it.

Each request to publish is recorded, as a `Submission`, before it is sent.
"""

import json
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from urllib.parse import parse_qs, urlsplit

from publisher.destinations.wechat import articles, notes
from publisher.destinations.wechat.client import AccountStore, ApiReply, DailyQuota, WeChatClient
from publisher.destinations.wechat.drafts import PAGE_SIZE, DraftBox, get_delivery_key
from publisher.domain.errors import NeedsAPerson, PermanentError, TransientError, UnknownOutcome
from publisher.domain.posts import OutgoingPost, Remote
from publisher.domain.states import DeliveryStatus
from publisher.domain.time import Clock
from publisher.i18n import Text, advice, join, msg


@dataclass(frozen=True)
class Submission:
    """One request to publish a draft, and what is known of its outcome."""

    media_id: str
    sent_at: float  # times are in seconds since 1970
    next_look: float
    wording: str  # `hash_wording` the post
    fingerprint: str
    cover: str
    title: str
    reminders: Text
    insisted: bool
    status: str = DeliveryStatus.SCHEDULED
    note: Text = notes.IN_DOUBT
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

    def apply_to(self, remote: Remote) -> Remote:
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


class SubmissionStore:
    """Stores each delivery's latest request to publish."""

    def __init__(self, store: AccountStore) -> None:
        self._store = store

    def get(self, remote: Remote) -> Submission | None:
        """Return the stored submission of a remote's delivery, or None."""
        kept = self._store.get("submission", get_delivery_key(remote))
        return Submission(**kept) if kept else None

    def save(self, remote: Remote, submission: Submission) -> Submission:
        """Store a delivery's submission, and return it."""
        self._store.put("submission", get_delivery_key(remote), asdict(submission))
        return submission

    def forget(self, remote: Remote) -> None:
        """Delete a delivery's submission."""
        self._store.drop("submission", get_delivery_key(remote))


def hash_wording(post: OutgoingPost) -> str:
    """Hash a post's title, digest, body and cover: all that WeChat would show."""
    content = post.content
    shown = [content.title, content.digest, content.markdown, content.cover]
    return sha256(json.dumps(shown).encode()).hexdigest()


_POLL_SECONDS = (10, 30, 120, 300, 900, 2400, 3600, 2 * 3600, 4 * 3600)  # seconds; the last repeats
# A request whose reply was lost is looked for at least this long, and this often.
_SEARCH_SECONDS, _MIN_EMPTY_SEARCHES = 3600, 2
_MAX_PUBLISHED_SEARCHED = 3 * PAGE_SIZE
_STILL_PUBLISHING = join(
    " ",
    [
        msg("WeChat may still be publishing it, and that cannot be called off."),
        advice(
            msg(
                "In a few minutes, `publisher drafts resolve ID --retry` deletes it if it is live."
            ),
            msg("Try again in a few minutes, which deletes it if it is live."),
        ),
        msg("Or delete it under 发表记录 at mp.weixin.qq.com."),
    ],
)
_DONE, _RUNNING = 0, 1
_FINAL_STATUSES = {
    2: (DeliveryStatus.FAILED, msg("WeChat did not publish it: it failed the originality check.")),
    3: (DeliveryStatus.FAILED, msg("WeChat failed to publish it, and gave no reason.")),
    4: (DeliveryStatus.FAILED, msg("WeChat did not publish it: its review refused the article.")),
    5: (DeliveryStatus.WITHDRAWN, msg("It was published, and then deleted in the account.")),
    6: (DeliveryStatus.WITHDRAWN, msg("It was published, and then blocked by WeChat.")),
}


class PublishRequests:
    """Submits drafts for publishing, tracks the outcome, and deletes published articles."""

    def __init__(self, api: WeChatClient, box: DraftBox, store: AccountStore, clock: Clock) -> None:
        self._api = api
        self._box = box
        self._clock = clock
        self._quota = DailyQuota(api, store, clock)
        self._submissions = SubmissionStore(store)

    def submit(self, remote: Remote, post: OutgoingPost, insisted: bool) -> Remote:
        """Record a request to publish a draft, send it, and return the remote as it then stands."""
        now = self._clock().timestamp()
        intent = Submission(
            media_id=remote.id,
            sent_at=now,
            next_look=now + _POLL_SECONDS[0],
            wording=hash_wording(post),
            fingerprint=remote.fingerprint,
            cover=remote.details["cover"],
            title=remote.details["title"],
            reminders=join(" ", notes.list_ai_warnings(post)),
            insisted=insisted,
            write_id=post.write_id,
        )
        self._submissions.save(remote, intent)
        try:
            answer = self._api.write("freepublish/submit", {"media_id": remote.id})
        except UnknownOutcome:
            return intent.apply_to(remote)
        except (TransientError, PermanentError):
            self._submissions.forget(remote)
            raise
        if publish_id := str(answer.get("publish_id") or ""):
            message = str(answer.get("msg_data_id") or "")
            intent = replace(
                intent, publish_id=publish_id, msg_data_id=message, note=notes.NOT_LIVE_YET
            )
        return self._submissions.save(remote, intent).apply_to(remote)

    def poll(self, remote: Remote, at_once: bool = False) -> Submission | None:
        """Return the request to publish an article, first polling WeChat if that is due.

        Returns None if no request took effect. `at_once` polls one under way even if it is not due.
        """
        known, now = self._submissions.get(remote), self._clock().timestamp()
        if known and known.status == DeliveryStatus.LIVE and known.article_id:
            if not known.maybe_deleted and now < known.next_look:
                return known
            # Each check doubles the wait for the next, which keeps them within the quota.
            known = replace(known, next_look=now + max(now - known.sent_at, _SEARCH_SECONDS))
            return self._submissions.save(remote, self._check_deleted(known))
        if not known or not known.under_way or (now < known.next_look and not at_once):
            return known
        pause = _POLL_SECONDS[min(known.looks + 1, len(_POLL_SECONDS) - 1)]
        # Counted first, so that a look that fails is not repeated at once either.
        known = replace(known, looks=known.looks + 1, next_look=now + pause)
        self._submissions.save(remote, known)
        found = self._poll_status(known) if known.publish_id else self._search_published(known)
        if found is None:
            self._submissions.forget(remote)
            return None
        return self._submissions.save(remote, found)

    def forget(self, remote: Remote) -> None:
        """Delete the record of the request to publish an article."""
        self._submissions.forget(remote)

    def take_down(self, remote: Remote) -> Remote:
        """Delete an article that was published by API, or raise `NeedsAPerson` if we cannot."""
        known = self.poll(remote, at_once=True)
        if known and known.under_way:
            raise NeedsAPerson(_STILL_PUBLISHING)
        if known and known.status != DeliveryStatus.LIVE:
            return known.apply_to(remote)
        if not known or not known.article_id:
            raise NeedsAPerson(
                msg(
                    "It was not published from here, so it cannot be taken down from here. If it "
                    "was sent, delete it under 发表记录 at mp.weixin.qq.com."
                )
            )
        # A live article is rarely asked about, so a lost reply would leave it live in our books.
        now = self._clock().timestamp()
        self._submissions.save(remote, replace(known, maybe_deleted=True, delete_sent_at=now))
        try:
            self._api.write("freepublish/delete", {"article_id": known.article_id, "index": 1})
        except PermanentError:
            self._submissions.save(remote, known)
            if self._check_deleted(known).status == DeliveryStatus.LIVE:
                raise
        return self._submissions.save(remote, _mark_deleted(known)).apply_to(remote)

    def _check_deleted(self, known: Submission) -> Submission:
        """Ask WeChat whether a published article is deleted, and return the updated submission."""
        asked = {"article_id": known.article_id}
        answer = self._quota.read("freepublish/getarticle", asked, ("news_item", list))
        if answer is None:
            return known
        if all(item.get("is_deleted") for item in answer["news_item"][:1]):
            return _mark_deleted(known)
        waited = self._clock().timestamp() - known.delete_sent_at
        return replace(known, maybe_deleted=known.maybe_deleted and waited < _SEARCH_SECONDS)

    def _poll_status(self, known: Submission) -> Submission:
        """Ask WeChat for a request's status by its publish id, and return the submission."""
        asked = {"publish_id": known.publish_id}
        answer = self._quota.read("freepublish/get", asked, ("publish_status", int))
        if answer is None:
            return self._wait_for_quota(known, notes.NOT_LIVE_YET)
        code = answer["publish_status"]
        if code == _RUNNING:
            return replace(known, note=notes.NOT_LIVE_YET)
        if code == _DONE:
            items = (answer.get("article_detail") or {}).get("item") or [{}]
            return _mark_live(known, answer, items[0].get("article_url") or "")
        if code not in _FINAL_STATUSES:
            raise NeedsAPerson(
                msg(
                    "WeChat reports publishing status {code}, which it does not document. Look "
                    "under 发表记录 at mp.weixin.qq.com.",
                    code=code,
                )
            )
        status, note = _FINAL_STATUSES[code]
        return replace(known, status=status, note=note)

    def _search_published(self, known: Submission) -> Submission | None:
        """Look among the published articles for the result of a request whose reply was lost.

        Returns the updated submission, or None once it is safe to submit again: publishing takes a
        draft away, and it is still there.
        """
        for offset in range(0, _MAX_PUBLISHED_SEARCHED, PAGE_SIZE):
            asked = {"offset": offset, "count": PAGE_SIZE, "no_content": 1}
            page = self._quota.read("freepublish/batchget", asked, ("total_count", int))
            if page is None:
                return self._wait_for_quota(known, notes.IN_DOUBT)
            for item in page.get("item") or ():
                if found := self._match_published(known, item):
                    return found
            if offset + PAGE_SIZE >= page["total_count"]:
                break
        # Read last, so that it cannot have been published between the two looks.
        items = self._box.get(known.media_id)
        known = replace(known, empty_looks=known.empty_looks + 1, note=notes.IN_DOUBT)
        waited = self._clock().timestamp() - known.sent_at
        if waited < _SEARCH_SECONDS or known.empty_looks < _MIN_EMPTY_SEARCHES:
            return known
        if [articles.hash_article(article) for article in items or ()] == [known.fingerprint]:
            return None
        return replace(known, needs_a_person=True)

    def _match_published(self, known: Submission, item: ApiReply) -> Submission | None:
        """Return the submission as published if this item has its cover and title, else None."""
        for article in item["content"]["news_item"][:1]:
            if (article.get("thumb_media_id"), article.get("title")) == (known.cover, known.title):
                live = _mark_live(known, item, article.get("url") or "")
                status, note = _FINAL_STATUSES[5]
                return (
                    replace(live, status=status, note=note) if article.get("is_deleted") else live
                )
        return None

    def _wait_for_quota(self, known: Submission, note: str) -> Submission:
        """Return the submission with its next poll put off until the daily quota is renewed."""
        renewed = self._quota.next_reset().timestamp()
        return replace(known, next_look=renewed, note=join(" ", [note, notes.QUOTA_USED]))


def _mark_deleted(known: Submission) -> Submission:
    """Return the submission marked as deleted from WeChat."""
    gone = DeliveryStatus.WITHDRAWN
    return replace(known, status=gone, note=notes.TAKEN_DOWN, maybe_deleted=False)


def _mark_live(known: Submission, published: ApiReply, url: str) -> Submission:
    """Return the submission marked as live, with the published article's ids and URL."""
    in_address = parse_qs(urlsplit(url).query).get("mid", [""])[0]  # Only a long address has it.
    return replace(
        known,
        status=DeliveryStatus.LIVE,
        needs_a_person=False,
        next_look=known.next_look + _SEARCH_SECONDS,
        article_id=str(published.get("article_id") or ""),
        msg_data_id=known.msg_data_id or in_address,
        url=url,
    )
