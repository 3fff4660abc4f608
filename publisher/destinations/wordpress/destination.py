"""Delivers to WordPress once, though it has no idempotency key.

A create whose reply is lost can land late, so it only ever makes a placeholder draft that carries
the delivery's key. The text, and publishing, are edits by id, which are safe to repeat.
Every edit sends the whole text with its stamp, so a post always tells which write it holds.
"""

import html
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise, takewhile

from publisher.destinations.contract import Destination, DestinationContext
from publisher.destinations.wordpress.endpoint import Rejection, saved_meanwhile
from publisher.destinations.wordpress.examination import findings
from publisher.destinations.wordpress.last_seen import (
    hash_text,
    is_same_post,
    last_seen,
    record_seen,
    slug_of,
)
from publisher.destinations.wordpress.media import MediaLibrary, unpacked
from publisher.destinations.wordpress.rest import RestTransport
from publisher.destinations.wordpress.rewrite import PLACED, Rewrite, hash_of, standing_notes
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.destinations.wordpress.stamps import add_stamp, keys_in, marker_block, remove_marker
from publisher.destinations.wordpress.transport import (
    PostChanges,
    StoredPost,
    StoredText,
    Transport,
)
from publisher.destinations.wordpress.xml_rpc import XmlRpcTransport
from publisher.domain.deliveries import Hold
from publisher.domain.errors import NeedsAPerson, OutsideError, PermanentError, UnknownOutcome
from publisher.domain.findings import Finding
from publisher.domain.posts import Content, Post, Release, Remote, UploadedImage
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import one_line
from publisher.render.reading_back import markdown_from_html
from publisher.render.wordpress import escape_wordpress_text, render_wordpress_html

# Any other status (pending, private, a plugin's own) is not public, and is someone else's doing.
_STATUSES = {
    "draft": DeliveryStatus.DRAFT,
    "publish": DeliveryStatus.LIVE,
    "future": DeliveryStatus.SCHEDULED,
    "trash": DeliveryStatus.WITHDRAWN,
}
_PUBLIC = ("publish", "future")
_RESTORED = ("excerpt", "slug", "tags", "categories", "featured_media")
_CRON_GRACE, _MAX_WAIT = timedelta(minutes=2), timedelta(hours=1)
_MISSED = (
    "Its time has passed, but WordPress's cron has not published it. Publish it there, and see "
    "that wp-cron.php is run every minute."
)


class WordPress(Destination):
    """The destination for a WordPress site, over REST or XML-RPC."""

    supports_scheduling = True

    def __init__(self, settings: WordPressSettings, context: DestinationContext) -> None:
        self._settings = settings
        self._url = settings.url
        self._http = context.http
        self._clock = context.clock
        protocol = RestTransport if settings.transport == "rest" else XmlRpcTransport
        self._site: Transport = protocol(settings, context.http)
        self._library = MediaLibrary(self._site, settings.url, context.key_values)

    def list_problems(self, post: Post) -> list[str]:
        return [] if one_line(post.content.title) else ["The article has no title."]

    def check(self) -> None:
        self._site.check()

    def diagnose(self) -> list[Finding]:
        return findings(self._site, self._settings, self._http)

    def create(self, post: Post) -> Remote:
        """Add a placeholder draft and then write its text, or update the draft made earlier."""
        # Reading first also shows a wrong address or password while nothing is in doubt.
        if earlier := self.find(post):
            return self.update(earlier, post)
        rewrite = Rewrite(self._site, self._library, post, None, {"key": post.key})
        changes = replace(
            rewrite.changes(featured_image=self._settings.featured_image), status="draft"
        )
        # With all but the text in the placeholder, a draft that has its text lacks nothing.
        empty = add_stamp(marker_block(post.key), post.key, "")
        placeholder = self._site.add(replace(changes, content=empty, slug=post.key))
        try:
            saved = self._site.edit(placeholder, changes)
        except OutsideError as error:
            raise UnknownOutcome(
                f"Draft {placeholder.id} was made, but may still lack its text. {error}"
            ) from error
        return self._to_remote(saved, rewrite.details_after(saved))

    def find(self, post: Post) -> Remote | None:
        """Find the oldest post that carries this delivery's key."""
        return next(iter(self.find_copies(post, None)), None)

    def find_copies(self, post: Post, known: Remote | None) -> list[Remote]:
        """Find the posts other than `known` that carry this delivery's key, oldest first."""
        ours = {
            stored.id: stored
            for stored in self._site.search(f"pub:{post.key}", slug=post.key)
            if post.key in (*keys_in(stored.content, stored.stamp), slug_of(stored))
            if not (known and known.id == str(stored.id))
        }
        return [self._to_remote(ours[post_id], {"key": post.key}) for post_id in sorted(ours)]

    def owns(self, remote: Remote, post: Post) -> bool:
        """Return whether this site has a post with that id, and it is this delivery's."""
        try:
            return remote.id.isdecimal() and self._fetch_our_post(remote) is not None
        except NeedsAPerson:
            return False

    def read(self, remote: Remote) -> Remote | None:
        """Fetch the post's present state, or return None if it was deleted."""
        stored = self._fetch_our_post(remote)
        if stored is None:
            return None
        now = self._to_remote(stored, remote.details)
        return _manual_if_private(now, stored) if remote.status is DeliveryStatus.MANUAL else now

    def read_content(self, remote: Remote, post: Post) -> Content | None:
        """Read the post's title, digest and body back as content. None if it was deleted."""
        stored = self._fetch_our_post(remote)
        return self._to_content(stored, remote, post) if stored else None

    def recover_overwritten_edit(
        self, before: Remote, post: Post, write_ids: Collection[str]
    ) -> Content | None:
        """Recover from the post's revisions a person's edit that one of our writes replaced.

        WordPress has no conditional write, but keeps what a write replaced as a revision.
        """
        if not (seen := last_seen(before.details)):
            return None

        def is_newer(each: StoredText) -> bool:
            """Return whether a revision is one of those writes, or was saved since our reading."""
            ours = each.stamp.write_id in write_ids  # A slow write is dated by when it began.
            return ours or (each.modified >= seen.modified and hash_text(each) != seen.text)

        for newer, replaced in pairwise(takewhile(is_newer, self._site.revisions(int(before.id)))):
            # A person saves with the stamp that they opened.
            by_a_person = replaced.stamp.write_id in ("", before.write_id)
            if newer.stamp.write_id in write_ids and by_a_person:
                return self._to_content(replaced, before, post)
        return None

    def update(self, remote: Remote, post: Post) -> Remote:
        """Rewrite the draft, unless it has been published, scheduled or trashed."""
        stored = self._fetch_editable_post(remote)
        if stored.status in (*_PUBLIC, "trash"):
            unchanged = self._to_remote(stored, remote.details)
            note = "The post is no longer a draft, so it was not changed."
            return replace(unchanged, notes=(*unchanged.notes, note))
        # With its status, so that a late write cannot put this text before readers.
        private = stored.status if stored.status in ("draft", "pending") else None
        return self._to_remote(
            *self._rewrite_post(stored, remote, post, PostChanges(status=private))
        )

    def release(self, remote: Remote, post: Post, how: Release) -> Remote:
        """Publish or schedule the post. It is `manual` if WordPress keeps it private."""
        stored, details = self._fetch_editable_post(remote), remote.details
        if stored.status == "trash":
            raise PermanentError(
                f"Post {remote.id} is in the trash at {self._url}, so it was not published. "
                "To publish it, restore it there first.",
                kind="gone",
            )
        going = (
            self._publish_changes(how) if stored.status in ("draft", "future") else PostChanges()
        )
        if how.rewrite:
            stored, details = self._rewrite_post(stored, remote, post, going)
        elif _stored_or_ours(digest := post.content.digest, stored.excerpt) != digest:
            changes = replace(going, excerpt=escape_wordpress_text(one_line(digest)))
            stored = self._edit_keeping_text(stored, remote, changes, post.write_id)
        elif going.status:
            stored = self._edit_keeping_text(stored, remote, going, post.write_id)
        return _manual_if_private(self._to_remote(stored, details), stored)

    def take_down(self, remote: Remote, write_id: str = "") -> Remote:
        """Turn a published or scheduled post back into a draft."""
        stored = self._fetch_our_post(remote)
        if stored is None:
            return Remote(remote.id, DeliveryStatus.WITHDRAWN, details=remote.details)
        _require_same_write(stored, remote)
        if stored.status in _PUBLIC:
            stored = self._edit_keeping_text(stored, remote, PostChanges(status="draft"), write_id)
        if stored.status in _PUBLIC:
            raise NeedsAPerson(f"{self._url} kept post {remote.id} public. Take it down there.")
        return self._to_remote(stored, remote.details)

    def remove(self, remote: Remote, *, erase: bool = False) -> None:
        """Move a draft to the trash, or with `erase` delete it for good."""
        stored = self._fetch_our_post(remote)
        if stored is None:
            return
        _require_same_write(stored, remote)
        if stored.status not in ("draft", "trash"):
            raise NeedsAPerson(
                f"Post {remote.id} at {self._url} is no longer a draft (its status is "
                f"{stored.status}), so it was not removed."
            )
        if erase:
            self._site.erase(stored.id)
        elif stored.status == "draft":
            self._site.trash(stored.id)

    def _publish_changes(self, how: Release) -> PostChanges:
        """Return the status and date that publish a post now, or schedule it for `how.at`."""
        if how.at and how.at > self._clock():
            return PostChanges(status="future", date=how.at)
        return PostChanges(status="publish", date="now")

    def _edit_keeping_text(
        self, stored: StoredPost, remote: Remote, changes: PostChanges, write_id: str
    ) -> StoredPost:
        """Make these changes, and send the post's own text back with a new stamp."""
        content = add_stamp(stored.content, remote.details["key"], write_id)
        excerpt = stored.excerpt if changes.excerpt is None else changes.excerpt
        whole = replace(changes, title=stored.title, content=content, excerpt=excerpt)
        return self._site.edit(stored, whole)

    def _rewrite_post(
        self, stored: StoredPost, remote: Remote, post: Post, going: PostChanges
    ) -> tuple[StoredPost, Mapping[str, str]]:
        """Write the post's text with the status in `going`, and return the result and details.

        Fields that a stale write has changed are put back as `post.restores` has them.
        """
        before, should_hold = last_seen(post.restores), stored
        put_back = {name: getattr(before, name) for name in _RESTORED} if before else {}
        if before and before.published and going.status != "future":
            going = replace(going, date=before.published)
            should_hold = replace(should_hold, status="publish")
        should_hold = replace(should_hold, **put_back)
        rewrite = Rewrite(self._site, self._library, post, should_hold, remote.details)
        changes = rewrite.changes(featured_image=self._settings.featured_image)
        undone = {
            name: value
            for name, value in put_back.items()
            if getattr(changes, name) is None and value != getattr(stored, name)
        }
        saved = self._site.edit(
            stored, replace(changes, status=going.status, date=going.date, **undone)
        )
        return saved, rewrite.details_after(saved)

    def _fetch_our_post(self, remote: Remote) -> StoredPost | None:
        """Fetch the post with the remote's id, or None. Raise `NeedsAPerson` if it is not ours."""
        try:
            stored = self._site.get(int(remote.id))
        except Rejection as rejection:
            if rejection.kind != "forbidden":
                raise
            raise NeedsAPerson(
                f"{self._settings.user} may no longer edit post {remote.id} at {self._url}. Make "
                "that user its author again, with the Author role or higher, or finish it there."
            ) from rejection
        if stored and not (is_same_post(stored, remote) or self._once_had_key(stored, remote)):
            raise NeedsAPerson(
                f"Post {remote.id} at {self._url} is not the one that was made for this article, "
                "so it was left alone.",
                kind=Hold.OTHER_SITE,
            )
        return stored

    def _once_had_key(self, stored: StoredPost, remote: Remote) -> bool:
        """Return whether a post that has no key now had this delivery's in a revision.

        A person may have rewritten every field at once.
        """
        return not keys_in(stored.content, stored.stamp) and any(
            remote.details["key"] in keys_in(each.content, each.stamp)
            for each in self._site.revisions(stored.id)
        )

    def _fetch_editable_post(self, remote: Remote) -> StoredPost:
        """Fetch our post, raising if it is deleted, made private or changed by a late write."""
        stored = self._fetch_our_post(remote)
        if stored is None:
            raise PermanentError(
                f"Post {remote.id} was deleted at {self._url}, and is not made again. "
                "To publish the article after all, add it as a new draft.",
                kind="gone",
            )
        if stored.status == "private":
            raise NeedsAPerson(
                f"Someone made post {remote.id} private at {self._url}, so it was left alone. "
                "Publish it there, or make it a draft again."
            )
        _require_same_write(stored, remote)
        return stored

    def _to_content(self, stored: StoredText, remote: Remote, post: Post) -> Content:
        """Convert a stored post or revision into content, keeping our text where it is the same."""
        ours, body = post.content, remove_marker(stored.content, post.key)
        placed = self._images_in(body, remote, post)
        return replace(
            ours,
            title=_stored_or_ours(ours.title, stored.title),
            digest=_stored_or_ours(ours.digest, stored.excerpt),
            markdown=body
            and markdown_from_html(body, render_wordpress_html(post, placed), post, placed),
        )

    def _images_in(self, body: str, remote: Remote, post: Post) -> dict[str, UploadedImage]:
        """Return where the post's images are on the site: those on record, and those in `body`.

        A draft that was adopted, or whose last reply was lost, has pictures not on record.
        """
        seen = {image_id: self._library.last_seen(image_id) for image_id in post.images}
        shown = {image_id: place for image_id, place in seen.items() if place and place.url in body}
        return unpacked(remote.details.get(PLACED, "")) | shown

    def _to_remote(self, stored: StoredPost, details: Mapping[str, str]) -> Remote:
        """Describe a stored post as a `Remote`, with its status, link, notes and fingerprint."""
        status = _STATUSES.get(stored.status, DeliveryStatus.DRAFT)
        edit_link = f"{self._url}/wp-admin/post.php?post={stored.id}&action=edit"
        url = {"publish": stored.link, "trash": None}.get(stored.status, edit_link)
        notes, settles_at = standing_notes(details, stored), None
        if stored.status not in _STATUSES:
            notes += (f"Its status in WordPress is {stored.status}, which is left as it is.",)
        if stored.status == "future":
            now = self._clock()
            late = now - stored.date
            wait = min(max(late, _CRON_GRACE), _MAX_WAIT)
            settles_at = stored.date if stored.date > now else now + wait
            notes += (_MISSED,) if late >= _CRON_GRACE else ()
        return Remote(
            str(stored.id),
            status,
            url,
            _fingerprint(stored),
            notes,
            record_seen(details, stored),
            settles_at,
            goes_live_at=stored.date if stored.status == "future" else None,
            write_id=stored.stamp.write_id,
        )


def _require_same_write(stored: StoredPost, remote: Remote) -> None:
    """Raise `TransientError` if a write of ours has landed since `remote` was read.

    The caller must see that late write before it makes the next.
    """
    if stored.stamp.write_id not in ("", remote.write_id):
        raise saved_meanwhile(stored.id)


def _manual_if_private(remote: Remote, stored: StoredPost) -> Remote:
    """Mark a released post as `manual` if it is still not public, as it awaits the site's staff."""
    if remote.status is not DeliveryStatus.DRAFT:
        return remote
    note = f"WordPress holds the post as {stored.status}. Publish it there."
    notes = (*standing_notes(remote.details, stored), note)
    return replace(remote, status=DeliveryStatus.MANUAL, notes=notes)


def _stored_or_ours(ours: str, stored: str) -> str:
    """Return a stored field as plain text, or `ours` if only spacing or escapes differ."""
    theirs = one_line(html.unescape(stored))
    return ours if theirs == one_line(ours) else theirs


def _fingerprint(stored: StoredPost) -> str:
    """Hash the fields of a post that a person can edit, to tell when they have."""
    text = [stored.title, stored.content, stored.excerpt, slug_of(stored)]
    held_as = None if stored.status in _STATUSES else stored.status
    return hash_of([text, stored.tags, stored.categories, stored.featured_media, held_as])
