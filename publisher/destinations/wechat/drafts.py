"""The draft box, and our articles in it.

A remote's `details` hold its delivery's `key`, its article's `Marks` and `index` as last seen,
and how many `articles` the draft had. A bundle adds the keys of all its `members`, and the ids
of the `former` drafts that the article was in.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice

from publisher.destinations.wechat import articles, notes
from publisher.destinations.wechat.api import Api
from publisher.destinations.wechat.articles import Article
from publisher.destinations.wechat.covers import Covers
from publisher.destinations.wechat.identity import Marks, place_of
from publisher.destinations.wechat.ledger import Ledger
from publisher.destinations.wechat.refusals import LONG_DIGEST, UNKNOWN_MEDIA
from publisher.domain.errors import NeedsAPerson, OutsideError, PermanentError
from publisher.domain.posts import Post, Remote
from publisher.domain.states import DeliveryStatus

PAGE = 20
# Drafts are listed newest first, and each page costs one of a day's 1,000 calls.
_DRAFTS_SEARCHED = 1000


class DraftBox:
    """Creates, finds, updates and deletes drafts in one account's draft box."""

    def __init__(self, api: Api, ledger: Ledger) -> None:
        self._api = api
        self._ledger = ledger
        self._covers = Covers(api, ledger)

    def get(self, media_id: str) -> list[Article] | None:
        """Fetch a draft's articles. None once it was sent or deleted; WeChat doesn't say which."""
        try:
            answer = self._api.read("draft/get", {"media_id": media_id}, ("news_item", list))
        except PermanentError as error:
            if error.kind == UNKNOWN_MEDIA:
                return None
            raise
        return list(answer["news_item"]) or None

    def require(self, remote: Remote) -> list[Article]:
        """Fetch a draft's articles, or raise `PermanentError` if the draft is gone."""
        if held := self.get(remote.id):
            return held
        raise PermanentError(
            f"{notes.named(remote)} is no longer in WeChat's draft box (草稿箱): "
            "someone sent or deleted it.",
            kind="gone",
        )

    def read(self, remote: Remote) -> Remote | None:
        """Fetch the present state of our article in its draft. None if the draft is gone."""
        held = self.get(remote.id)
        return seen(remote, held, self.locate(remote, held)) if held else None

    def listed(self) -> Iterator[tuple[str, list[Article]]]:
        """Yield each draft's id and its articles without their bodies, newest first."""
        for offset in range(0, _DRAFTS_SEARCHED, PAGE):
            asked = {"offset": offset, "count": PAGE, "no_content": 1}
            page = self._api.read("draft/batchget", asked, ("total_count", int))
            for draft in page.get("item") or ():
                yield draft["media_id"], draft["content"]["news_item"]
            if offset + PAGE >= page["total_count"]:
                return

    def place(self, remote: Remote, held: Sequence[Article]) -> int | None:
        """Return the index of our article among a draft's, or None if it cannot be told."""
        key = key_of(remote)
        # What was last sent counts too, since its reply may have been lost.
        known = [Marks.kept_in(remote.details), self._sent_marks(key)]
        was_alone = remote.details.get("articles", "1") == "1"
        return place_of(held, known, self._covers.uploaded(key), was_alone)

    def locate(self, remote: Remote, held: Sequence[Article]) -> int:
        """Return the index of our article among a draft's, or raise `NeedsAPerson` if unsure."""
        if (index := self.place(remote, held)) is None:
            raise NeedsAPerson(
                f"{notes.named(remote)} cannot be told for sure among the articles of its WeChat "
                f"draft ({notes.titles(held)}), so the draft was left alone. Someone may have "
                "rewritten it or taken it out. Look at it in the draft box (草稿箱)."
            )
        return index

    def remember(self, key: str, held: Sequence[Article], index: int) -> None:
        """Store the cover, title and sentences by which a delivery's article is recognized."""
        self._ledger.put("marks", key, asdict(Marks.of(held, index)))

    def add(self, sent: Sequence[Article]) -> str:
        """Create a draft of these articles, and return its media id."""
        return str(self._api.write("draft/add", {"articles": sent}, ("media_id", str))["media_id"])

    def copy_article(self, held: Article) -> Article:
        """Return an article that was read back, ready to be sent in another draft."""
        return {**articles.copy_of(held), "thumb_media_id": self._covers.media_id_of(held)}

    def create(self, post: Post, article: Article) -> Remote:
        """Create a draft of one article with its cover, and return it as it reads back."""

        def add(article: Article) -> str:
            """Store the article's identifying marks, then create its draft."""
            self.remember(post.key, [article], 0)
            return self.add([article])

        media_id, sent = self._send(add, post, article)
        made = Remote(media_id, DeliveryStatus.DRAFT, details={"key": post.key})
        return self._remote_after_write(made, [sent], 0)

    def find(self, post: Post) -> Remote | None:
        """Find the post's draft by its cover, or return None.

        Raises `NeedsAPerson` if a draft has its title and a cover that is not ours.
        """
        covers, title = self._covers.uploaded(post.key), self._sent_marks(post.key).title
        if not covers:  # No draft is sent before its cover is kept.
            return None
        namesakes = []
        for media_id, held in self.listed():
            found = Remote(media_id, DeliveryStatus.DRAFT, details={"key": post.key})
            if any(article.get("thumb_media_id") in covers for article in held):
                return self.read(found) or found  # Sent a moment ago is still made.
            namesakes += [a for a in held if a.get("title") == title]
        if any(not self._covers.is_ours(a.get("thumb_media_id") or "") for a in namesakes):
            raise NeedsAPerson(
                f"WeChat's draft box (草稿箱) has “{title}” with another cover. It may be the "
                "draft whose reply was lost, so no second one was made. Look at it there."
            )
        return None

    def find_copies(self, key: str, known: Remote | None) -> list[Remote]:
        """Find a delivery's drafts other than `known`, among the newest page of drafts."""
        covers, details = self._covers.uploaded(key), known.details if known else {"key": key}
        copies = (
            self.read(Remote(media_id, DeliveryStatus.DRAFT, details=details))
            for media_id, held in islice(self.listed(), PAGE)
            if not (known and known.id == media_id)
            if any(article.get("thumb_media_id") in covers for article in held)
        )
        return list(filter(None, copies))

    def update(self, remote: Remote, post: Post, article: Article) -> Remote:
        """Replace our article in its draft, keeping the cover and fields that a person set."""
        held = self.require(remote)
        index = self.locate(remote, held)
        cover, kept = held[index].get("thumb_media_id"), self._covers.kept(post)
        # A cover chosen there gives way only to an image chosen here since.
        newly_chosen = post.content.cover and not kept
        theirs = cover not in self._covers.uploaded(post.key) and not newly_chosen
        if theirs and not cover:
            cover = self._covers.media_id_of(held[index])
            held = self.require(remote)  # The copy leaves time to reorder.
            index = self.locate(remote, held)
        same_cover = theirs or (kept is not None and cover == kept)
        article = {**article, **articles.set_there(held[index], same_cover)}
        if theirs:
            article = {**article, "thumb_media_id": cover}

        def put(article: Article) -> str:
            """Locate our article in the draft again, store its marks, and send the update."""
            # Only the index aims an update, and a cover's upload leaves time to reorder.
            if self._covers.kept(post) != kept:
                held[:] = self.require(remote)
            at = self.locate(remote, held)
            self.remember(post.key, [*held[:at], article, *held[at + 1 :]], at)
            self._api.write(
                "draft/update", {"media_id": remote.id, "index": at, "articles": article}
            )
            held[at] = article
            return remote.id

        _, sent = self._send(put, post, article)
        return self._remote_after_write(remote, held, held.index(sent))

    def delete(self, remote: Remote) -> None:
        """Delete a draft, or raise `NeedsAPerson` if it holds an article that is not ours."""
        if not (held := self.get(remote.id)):
            return
        fellows = set(remote.details.get("members", "").split()) - {key_of(remote)}
        ours = {self.place(remote, held)} | {
            place_of(held, [self._sent_marks(key)], self._covers.uploaded(key), was_alone=False)
            for key in fellows
        }
        if strangers := [article for at, article in enumerate(held) if at not in ours]:
            raise NeedsAPerson(
                f"Its WeChat draft holds {notes.titles(strangers)}, which someone added or rewrote "
                "there, so it was not deleted. Tidy it in the draft box (草稿箱)."
            )
        try:
            self._api.write("draft/delete", {"media_id": remote.id})
        except PermanentError as error:
            if error.kind != UNKNOWN_MEDIA:
                raise

    def read_back(self, media_id: str) -> list[Article] | None:
        """Fetch a draft just written, or return None on any error.

        An error would say that the write had failed, when it has succeeded.
        """
        try:
            return self.get(media_id)
        except OutsideError:
            return None

    def _sent_marks(self, key: str) -> Marks:
        """Return the identifying marks of what was last sent for a delivery."""
        return Marks.kept_in(self._ledger.get("marks", key) or {})

    def _send(
        self, write: Callable[[Article], str], post: Post, article: Article
    ) -> tuple[str, Article]:
        """Add the cover and call `write`, returning its result and the article as sent.

        An overlong digest and a deleted cover are each corrected once, and the write is retried.
        """
        mendable = {LONG_DIGEST}
        if "thumb_media_id" not in article:
            if cover := self._covers.kept(post):
                mendable.add(UNKNOWN_MEDIA)  # Someone may have tidied the library since.
            article = {**article, "thumb_media_id": cover or self._covers.upload(post)}
        while True:
            try:
                return write(article), article
            except PermanentError as error:
                if error.kind not in mendable:
                    raise
                mendable.remove(error.kind)
                if error.kind == LONG_DIGEST:
                    article = articles.with_short_digest(article)
                else:
                    article = {**article, "thumb_media_id": self._covers.upload(post)}

    def _remote_after_write(self, remote: Remote, sent: Sequence[Article], index: int) -> Remote:
        """Return the remote of a draft just written, from reading it back if that works.

        WeChat rewrites what it stores, so the fingerprint comes from reading it back.
        """
        cautions = articles.cautions(sent[index])
        draft = replace(remote, status=DeliveryStatus.DRAFT, notes=cautions, settles_at=None)
        written = seen(draft, sent, index)
        held = self.read_back(remote.id) or []
        place = self.place(written, held)
        return written if place is None else seen(written, held, place)


def key_of(remote: Remote) -> str:
    """Return the key of the delivery that a remote belongs to, or else the draft's id."""
    return remote.details.get("key", remote.id)


def seen(remote: Remote, held: Sequence[Article], index: int) -> Remote:
    """Return the remote with the fingerprint, marks and position of the article at `index`."""
    place = {"index": str(index), "articles": str(len(held))}
    details = {**remote.details, **asdict(Marks.of(held, index)), **place}
    fingerprint, write_id = articles.fingerprint(held[index]), articles.write_id_of(held[index])
    return replace(remote, fingerprint=fingerprint, details=details, write_id=write_id)
