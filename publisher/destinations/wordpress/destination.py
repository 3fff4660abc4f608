"""Delivers to WordPress once, though it has no idempotency key.

A create whose reply is lost can land late, so it only ever makes a placeholder draft that carries
the delivery's key. The text, and publishing, are edits by id, which are safe to repeat.
Every edit sends the whole text with its stamp, so a post always tells which write it holds.
"""

import html
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise, takewhile

from publisher.destinations.contract import Destination, DestinationContext, SiteTerms
from publisher.destinations.wordpress.description import SearchDescription
from publisher.destinations.wordpress.permissions import check_permissions
from publisher.destinations.wordpress.rest import RestTransport
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.destinations.wordpress.site_facts import SiteFacts
from publisher.destinations.wordpress.stored_post import (
    StoredPost,
    StoredText,
    add_stamp,
    describe_post,
    find_keys,
    get_slug,
    hash_text,
    is_same_post,
    load_last_seen,
    make_marker_block,
    mark_manual_if_private,
    remove_marker,
)
from publisher.destinations.wordpress.transport import (
    PostChanges,
    RequestRejected,
    Transport,
    make_conflict_error,
)
from publisher.destinations.wordpress.writing import (
    IMAGES_DETAIL,
    MediaLibrary,
    PostWrite,
    load_uploads,
)
from publisher.destinations.wordpress.xml_rpc import XmlRpcTransport
from publisher.domain.deliveries import Hold
from publisher.domain.errors import NeedsAPerson, OutsideError, PermanentError, UnknownOutcome
from publisher.domain.findings import Finding
from publisher.domain.posts import Content, OutgoingPost, Release, Remote, UploadedImage
from publisher.domain.states import DeliveryStatus
from publisher.domain.text import one_line
from publisher.i18n import msg
from publisher.render.reading_back import markdown_from_html
from publisher.render.wordpress import escape_wordpress_text, render_wordpress_html

_PUBLIC = ("publish", "future")
_RESTORED = ("excerpt", "slug", "tags", "categories", "featured_media")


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
        self._facts = SiteFacts(self._site, settings, context)
        self._description = SearchDescription(self._site, self._facts)

    def list_problems(self, post: OutgoingPost) -> list[str]:
        """List why WordPress would refuse the post, which is only for lack of a title."""
        return [] if one_line(post.content.title) else [msg("The article has no title.")]

    def check(self) -> None:
        """Test that the site answers and that this user may write posts."""
        self._site.check()

    def diagnose(self) -> list[Finding]:
        """Report the user's role and permissions, and the site's time zone."""
        return check_permissions(self._site, self._settings, self._http)

    def fetch_terms(self) -> SiteTerms:
        """Return the site's categories and its most used tags."""
        return self._facts.fetch_terms()

    def get_default_category(self) -> str | None:
        """Return the site's default category, as it was when its terms were last fetched."""
        return self._facts.get_default_category()

    def create(self, post: OutgoingPost) -> Remote:
        """Add a placeholder draft and then write its text, or update the draft made earlier."""
        # Reading first also shows a wrong address or password while nothing is in doubt.
        if earlier := self.find(post):
            return self.update(earlier, post)
        rewrite = PostWrite(self._site, self._library, post, None, {"key": post.key})
        changes = replace(
            rewrite.build_changes(featured_image=self._settings.featured_image), status="draft"
        )
        # With all but the text in the placeholder, a draft that has its text lacks nothing.
        empty = add_stamp(make_marker_block(post.key), post.key, "")
        placeholder = self._site.add(replace(changes, content=empty, slug=post.key))
        try:
            saved = self._site.edit(placeholder, changes)
        except OutsideError as error:
            raise UnknownOutcome(
                msg(
                    "Draft {id} was made, but may still lack its text. {error}",
                    id=placeholder.id,
                    error=error,
                )
            ) from error
        details = rewrite.record_sent_fields(saved)
        return self._to_remote(saved, self._description.fill(saved.id, post, details, is_new=True))

    def find(self, post: OutgoingPost) -> Remote | None:
        """Find the oldest post that carries this delivery's key."""
        return next(iter(self.find_copies(post, None)), None)

    def find_copies(self, post: OutgoingPost, known: Remote | None) -> list[Remote]:
        """Find the posts other than `known` that carry this delivery's key, oldest first."""
        ours = {
            stored.id: stored
            for stored in self._site.search(f"pub:{post.key}", slug=post.key)
            if post.key in (*find_keys(stored.content, stored.stamp), get_slug(stored))
            if not (known and known.id == str(stored.id))
        }
        return [self._to_remote(ours[post_id], {"key": post.key}) for post_id in sorted(ours)]

    def owns(self, remote: Remote, post: OutgoingPost) -> bool:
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
        return (
            mark_manual_if_private(now, stored) if remote.status is DeliveryStatus.MANUAL else now
        )

    def read_content(self, remote: Remote, post: OutgoingPost) -> Content | None:
        """Read the post's title, digest and body back as content. None if it was deleted."""
        stored = self._fetch_our_post(remote)
        return self._to_content(stored, remote, post) if stored else None

    def recover_overwritten_edit(
        self, before: Remote, post: OutgoingPost, write_ids: Collection[str]
    ) -> Content | None:
        """Recover from the post's revisions a person's edit that one of our writes replaced.

        WordPress has no conditional write, but keeps what a write replaced as a revision.
        """
        if not (seen := load_last_seen(before.details)):
            return None

        def is_newer(each: StoredText) -> bool:
            """Return whether a revision is one of those writes, or was saved since our reading."""
            ours = each.stamp.write_id in write_ids  # A slow write is dated by when it began.
            return ours or (each.modified >= seen.modified and hash_text(each) != seen.text)

        for newer, replaced in pairwise(
            takewhile(is_newer, self._site.list_revisions(int(before.id)))
        ):
            # A person saves with the stamp that they opened.
            by_a_person = replaced.stamp.write_id in ("", before.write_id)
            if newer.stamp.write_id in write_ids and by_a_person:
                return self._to_content(replaced, before, post)
        return None

    def update(self, remote: Remote, post: OutgoingPost) -> Remote:
        """Rewrite the draft, unless it has been published, scheduled or trashed."""
        stored = self._fetch_editable_post(remote)
        if stored.status in (*_PUBLIC, "trash"):
            unchanged = self._to_remote(stored, remote.details)
            note = msg("The post is no longer a draft, so it was not changed.")
            return replace(unchanged, notes=(*unchanged.notes, note))
        # With its status, so that a late write cannot put this text before readers.
        private = stored.status if stored.status in ("draft", "pending") else None
        saved, details = self._rewrite_post(stored, remote, post, PostChanges(status=private))
        return self._to_remote(saved, self._description.fill(saved.id, post, details))

    def release(self, remote: Remote, post: OutgoingPost, how: Release) -> Remote:
        """Publish or schedule the post. It is `manual` if WordPress keeps it private."""
        stored, details = self._fetch_editable_post(remote), remote.details
        if stored.status == "trash":
            raise PermanentError(
                msg(
                    "Post {id} is in the trash at {url}, so it was not published. To publish it, "
                    "restore it there first.",
                    id=remote.id,
                    url=self._url,
                ),
                kind="gone",
            )
        status_change = (
            self._build_publish_changes(how)
            if stored.status in ("draft", "future")
            else PostChanges()
        )
        if how.rewrite:
            stored, details = self._rewrite_post(stored, remote, post, status_change)
        elif _read_text_field(digest := post.content.digest, stored.excerpt) != digest:
            changes = replace(status_change, excerpt=escape_wordpress_text(one_line(digest)))
            stored = self._edit_keeping_text(stored, remote, changes, post.write_id)
        elif status_change.status:
            stored = self._edit_keeping_text(stored, remote, status_change, post.write_id)
        details = self._description.fill(stored.id, post, details)
        return mark_manual_if_private(self._to_remote(stored, details), stored)

    def take_down(self, remote: Remote, write_id: str = "") -> Remote:
        """Turn a published or scheduled post back into a draft."""
        stored = self._fetch_our_post(remote)
        if stored is None:
            return Remote(remote.id, DeliveryStatus.WITHDRAWN, details=remote.details)
        _require_same_write(stored, remote)
        if stored.status in _PUBLIC:
            stored = self._edit_keeping_text(stored, remote, PostChanges(status="draft"), write_id)
        if stored.status in _PUBLIC:
            raise NeedsAPerson(
                msg("{url} kept post {id} public. Take it down there.", url=self._url, id=remote.id)
            )
        return self._to_remote(stored, remote.details)

    def remove(self, remote: Remote, *, erase: bool = False) -> None:
        """Move a draft to the trash, or with `erase` delete it for good."""
        stored = self._fetch_our_post(remote)
        if stored is None:
            return
        _require_same_write(stored, remote)
        if stored.status not in ("draft", "trash"):
            raise NeedsAPerson(
                msg(
                    "Post {id} at {url} is no longer a draft (its status is {status}), so it was "
                    "not removed.",
                    id=remote.id,
                    url=self._url,
                    status=stored.status,
                )
            )
        if erase:
            self._site.erase(stored.id)
        elif stored.status == "draft":
            self._site.trash(stored.id)

    def _build_publish_changes(self, how: Release) -> PostChanges:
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
        self, stored: StoredPost, remote: Remote, post: OutgoingPost, status_change: PostChanges
    ) -> tuple[StoredPost, Mapping[str, str]]:
        """Write the post's text and any change of status, and return the result and details.

        Fields that a stale write has changed are put back as `post.restores` has them.
        """
        before, should_hold = load_last_seen(post.restores), stored
        put_back = {name: getattr(before, name) for name in _RESTORED} if before else {}
        if before and before.published and status_change.status != "future":
            status_change = replace(status_change, date=before.published)
            should_hold = replace(should_hold, status="publish")
        should_hold = replace(should_hold, **put_back)
        rewrite = PostWrite(self._site, self._library, post, should_hold, remote.details)
        changes = rewrite.build_changes(featured_image=self._settings.featured_image)
        undone = {
            name: value
            for name, value in put_back.items()
            if getattr(changes, name) is None and value != getattr(stored, name)
        }
        saved = self._site.edit(
            stored, replace(changes, status=status_change.status, date=status_change.date, **undone)
        )
        return saved, rewrite.record_sent_fields(saved)

    def _fetch_our_post(self, remote: Remote) -> StoredPost | None:
        """Fetch the post with the remote's id, or None. Raise `NeedsAPerson` if it is not ours."""
        try:
            stored = self._site.get(int(remote.id))
        except RequestRejected as rejection:
            if rejection.kind != "forbidden":
                raise
            raise NeedsAPerson(
                msg(
                    "{user} may no longer edit post {id} at {url}. Make that user its author "
                    "again, with the Author role or higher, or finish it there.",
                    user=self._settings.user,
                    id=remote.id,
                    url=self._url,
                )
            ) from rejection
        if stored and not (is_same_post(stored, remote) or self._once_had_key(stored, remote)):
            raise NeedsAPerson(
                msg(
                    "Post {id} at {url} is not the one that was made for this article, so it was "
                    "left alone.",
                    id=remote.id,
                    url=self._url,
                ),
                kind=Hold.OTHER_SITE,
            )
        return stored

    def _once_had_key(self, stored: StoredPost, remote: Remote) -> bool:
        """Return whether a post that has no key now had this delivery's in a revision.

        A person may have rewritten every field at once.
        """
        return not find_keys(stored.content, stored.stamp) and any(
            remote.details["key"] in find_keys(each.content, each.stamp)
            for each in self._site.list_revisions(stored.id)
        )

    def _fetch_editable_post(self, remote: Remote) -> StoredPost:
        """Fetch our post, raising if it is deleted, made private or changed by a late write."""
        stored = self._fetch_our_post(remote)
        if stored is None:
            raise PermanentError(
                msg(
                    "Post {id} was deleted at {url}, and is not made again. To publish the "
                    "article after all, add it as a new draft.",
                    id=remote.id,
                    url=self._url,
                ),
                kind="gone",
            )
        if stored.status == "private":
            raise NeedsAPerson(
                msg(
                    "Someone made post {id} private at {url}, so it was left alone. Publish it "
                    "there, or make it a draft again.",
                    id=remote.id,
                    url=self._url,
                )
            )
        _require_same_write(stored, remote)
        return stored

    def _to_content(self, stored: StoredText, remote: Remote, post: OutgoingPost) -> Content:
        """Convert a stored post or revision into content, keeping our text where it is the same."""
        ours, body = post.content, remove_marker(stored.content, post.key)
        placed = self._locate_images(body, remote, post)
        return replace(
            ours,
            title=_read_text_field(ours.title, stored.title),
            digest=_read_text_field(ours.digest, stored.excerpt),
            markdown=body
            and markdown_from_html(body, render_wordpress_html(post, placed), post, placed),
        )

    def _locate_images(
        self, body: str, remote: Remote, post: OutgoingPost
    ) -> dict[str, UploadedImage]:
        """Return where the post's images are on the site: those on record, and those in `body`.

        A draft that was adopted, or whose last reply was lost, has pictures not on record.
        """
        seen = {image_id: self._library.get_known_location(image_id) for image_id in post.images}
        shown = {image_id: place for image_id, place in seen.items() if place and place.url in body}
        return load_uploads(remote.details.get(IMAGES_DETAIL, "")) | shown

    def _to_remote(self, stored: StoredPost, details: Mapping[str, str]) -> Remote:
        """Describe a post of this site as a `Remote`, as it stands now."""
        return describe_post(stored, details, self._url, self._clock())


def _require_same_write(stored: StoredPost, remote: Remote) -> None:
    """Raise `TransientError` if a write of ours has landed since `remote` was read.

    The caller must see that late write before it makes the next.
    """
    if stored.stamp.write_id not in ("", remote.write_id):
        raise make_conflict_error(stored.id)


def _read_text_field(ours: str, stored: str) -> str:
    """Return a stored field as plain text, or `ours` if only spacing or escapes differ."""
    theirs = one_line(html.unescape(stored))
    return ours if theirs == one_line(ours) else theirs
