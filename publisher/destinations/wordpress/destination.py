"""Delivers to WordPress once, though it has no idempotency key.

A create whose reply is lost can land late, so it only ever makes a placeholder draft that carries
the delivery's key. The text, and publishing, are edits by id, which are safe to repeat.
"""

import html
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from publisher.config.destinations import WordPressSettings
from publisher.destinations.contract import Destination, Surroundings
from publisher.destinations.wordpress.endpoint import Rejection
from publisher.destinations.wordpress.examination import findings
from publisher.destinations.wordpress.media import MediaLibrary, unpacked
from publisher.destinations.wordpress.rest import RestTransport
from publisher.destinations.wordpress.rewrite import (
    PLACED,
    Rewrite,
    hash_of,
    marker,
    marker_block,
    standing_notes,
)
from publisher.destinations.wordpress.transport import Changes, StoredPost, Transport
from publisher.destinations.wordpress.xml_rpc import XmlRpcTransport
from publisher.domain.errors import NeedsAPerson, OutsideError, PermanentError, UnknownOutcome
from publisher.domain.findings import Finding
from publisher.domain.images import Placed
from publisher.domain.posts import Content, Post, Release, Remote
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import one_line
from publisher.render.reading_back import markdown_from_html
from publisher.render.wordpress import wordpress_html

# Any other status (pending, private, a plugin's own) is not public, and is someone else's doing.
_STATUSES = {
    "draft": DeliveryStatus.DRAFT,
    "publish": DeliveryStatus.LIVE,
    "future": DeliveryStatus.SCHEDULED,
    "trash": DeliveryStatus.WITHDRAWN,
}
_PUBLIC = ("publish", "future")
_CRON_GRACE, _LONGEST_WAIT = timedelta(minutes=2), timedelta(hours=1)
_MISSED = (
    "Its time has passed, but WordPress's cron has not published it. Publish it there, and see "
    "that wp-cron.php is run every minute."
)


class WordPress(Destination):
    keeps_time = True

    def __init__(self, settings: WordPressSettings, surroundings: Surroundings) -> None:
        self._settings = settings
        self._url = settings.url
        self._http = surroundings.http
        self._clock = surroundings.clock
        protocol = RestTransport if settings.transport == "rest" else XmlRpcTransport
        self._site: Transport = protocol(settings, surroundings.http)
        self._library = MediaLibrary(self._site, settings.url, surroundings.keepsakes)

    def problems(self, post: Post) -> list[str]:
        return [] if one_line(post.content.title) else ["The article has no title."]

    def check(self) -> None:
        self._site.check()

    def examine(self) -> list[Finding]:
        return findings(self._site, self._settings, self._http)

    def create(self, post: Post) -> Remote:
        # Reading first also shows a wrong address or password while nothing is in doubt.
        if earlier := self.find(post):
            return self.update(earlier, post)
        rewrite = Rewrite(self._site, self._library, post, None, {})
        changes = rewrite.changes(featured_image=self._settings.featured_image)
        # With all but the text in the placeholder, a draft that has its text lacks nothing.
        placeholder = self._site.add(
            replace(changes, content=marker_block(post), slug=post.key, status="draft")
        )
        try:
            saved = self._site.edit(placeholder, changes)
        except OutsideError as error:
            raise UnknownOutcome(
                f"Draft {placeholder.id} was made, but may still lack its text. {error}"
            ) from error
        return self._remote(saved, rewrite.details_after(saved))

    def find(self, post: Post) -> Remote | None:
        ours = [
            stored
            for stored in self._site.search(f"pub:{post.key}", slug=post.key)
            if marker(post) in stored.content or _slug_of(stored) == post.key
        ]
        return self._remote(min(ours, key=lambda stored: stored.id), {}) if ours else None

    def read(self, remote: Remote) -> Remote | None:
        stored = self._stored(remote)
        if stored is None:
            return None
        now = self._remote(stored, remote.details)
        return _left_to_a_person(now, stored) if remote.status is DeliveryStatus.MANUAL else now

    def their_text(self, remote: Remote, post: Post) -> Content | None:
        stored = self._stored(remote)
        if stored is None:
            return None
        ours, body = post.content, _without_marker(stored.content, post)
        placed = self._placed_in(body, remote, post)
        return replace(
            ours,
            title=_theirs_or(ours.title, stored.title),
            digest=_theirs_or(ours.digest, stored.excerpt),
            markdown=body and markdown_from_html(body, wordpress_html(post, placed), post, placed),
        )

    def update(self, remote: Remote, post: Post) -> Remote:
        stored = self._ours_to_change(remote)
        if stored.status in (*_PUBLIC, "trash"):
            unchanged = self._remote(stored, remote.details)
            note = "The post is no longer a draft, so it was not changed."
            return replace(unchanged, notes=(*unchanged.notes, note))
        return self._remote(*self._rewritten(stored, remote, post, Changes()))

    def release(self, remote: Remote, post: Post, how: Release) -> Remote:
        stored, details = self._ours_to_change(remote), remote.details
        if stored.status == "trash":
            raise PermanentError(
                f"Post {remote.id} is in the trash at {self._url}, so it was not published. "
                "To publish it, restore it there first.",
                kind="gone",
            )
        going = self._going_public(how) if stored.status in ("draft", "future") else Changes()
        if how.rewrite:
            stored, details = self._rewritten(stored, remote, post, going)
        elif going.status:
            stored = self._site.edit(stored, going)
        return _left_to_a_person(self._remote(stored, details), stored)

    def take_down(self, remote: Remote) -> Remote:
        stored = self._stored(remote)
        if stored is None:
            return Remote(remote.id, DeliveryStatus.WITHDRAWN, details=remote.details)
        if stored.status in _PUBLIC:
            stored = self._site.edit(stored, Changes(status="draft"))
        if stored.status in _PUBLIC:
            raise NeedsAPerson(f"{self._url} kept post {remote.id} public. Take it down there.")
        return self._remote(stored, remote.details)

    def remove(self, remote: Remote) -> None:
        stored = self._stored(remote)
        if stored is None or stored.status == "trash":
            return
        if stored.status != "draft":
            raise NeedsAPerson(
                f"Post {remote.id} at {self._url} is no longer a draft (its status is "
                f"{stored.status}), so it was not removed."
            )
        self._site.trash(stored.id)

    def _going_public(self, how: Release) -> Changes:
        if how.at and how.at > self._clock():
            return Changes(status="future", date=how.at)
        return Changes(status="publish", date="now")

    def _rewritten(
        self, stored: StoredPost, remote: Remote, post: Post, going: Changes
    ) -> tuple[StoredPost, Mapping[str, str]]:
        rewrite = Rewrite(self._site, self._library, post, stored, remote.details)
        changes = rewrite.changes(featured_image=self._settings.featured_image)
        saved = self._site.edit(stored, replace(changes, status=going.status, date=going.date))
        return saved, rewrite.details_after(saved)

    def _stored(self, remote: Remote) -> StoredPost | None:
        try:
            return self._site.get(int(remote.id))
        except Rejection as rejection:
            if rejection.kind != "forbidden":
                raise
            raise NeedsAPerson(
                f"{self._settings.user} may no longer edit post {remote.id} at {self._url}. Make "
                "that user its author again, with the Author role or higher, or finish it there."
            ) from rejection

    def _ours_to_change(self, remote: Remote) -> StoredPost:
        stored = self._stored(remote)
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
        return stored

    def _placed_in(self, body: str, remote: Remote, post: Post) -> dict[str, Placed]:
        """A draft that was adopted, or whose last reply was lost, has pictures not on record."""
        seen = {image_id: self._library.last_seen(image_id) for image_id in post.images}
        shown = {image_id: place for image_id, place in seen.items() if place and place.url in body}
        return unpacked(remote.details.get(PLACED, "")) | shown

    def _remote(self, stored: StoredPost, details: Mapping[str, str]) -> Remote:
        status = _STATUSES.get(stored.status, DeliveryStatus.DRAFT)
        edit_link = f"{self._url}/wp-admin/post.php?post={stored.id}&action=edit"
        url = {"publish": stored.link, "trash": None}.get(stored.status, edit_link)
        notes, settles_at = standing_notes(details, stored), None
        if stored.status not in _STATUSES:
            notes += (f"Its status in WordPress is {stored.status}, which is left as it is.",)
        if stored.status == "future":
            now = self._clock()
            late = now - stored.date
            wait = min(max(late, _CRON_GRACE), _LONGEST_WAIT)
            settles_at = stored.date if stored.date > now else now + wait
            notes += (_MISSED,) if late >= _CRON_GRACE else ()
        at = stored.date if stored.status == "future" else None
        fingerprint = _fingerprint(stored)
        return Remote(str(stored.id), status, url, fingerprint, notes, details, settles_at, at)


def _left_to_a_person(remote: Remote, stored: StoredPost) -> Remote:
    """For a post that was released: if it is still not public, it waits for the site's editors."""
    if remote.status is not DeliveryStatus.DRAFT:
        return remote
    note = f"WordPress holds the post as {stored.status}. Publish it there."
    notes = (*standing_notes(remote.details, stored), note)
    return replace(remote, status=DeliveryStatus.MANUAL, notes=notes)


def _without_marker(content: str, post: Post) -> str:
    block = rf"<!-- wp:html -->\s*{re.escape(marker(post))}\s*<!-- /wp:html -->"
    return re.sub(block, "", content).replace(marker(post), "").strip()


def _theirs_or(ours: str, stored: str) -> str:
    theirs = one_line(html.unescape(stored))
    return ours if theirs == one_line(ours) else theirs


def _slug_of(stored: StoredPost) -> str:
    return stored.slug.partition("__trashed")[0]


def _fingerprint(stored: StoredPost) -> str:
    text = [stored.title, stored.content, stored.excerpt, _slug_of(stored)]
    held_as = None if stored.status in _STATUSES else stored.status
    return hash_of([text, stored.tags, stored.categories, stored.featured_media, held_as])
