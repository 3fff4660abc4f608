"""WordPress's XML-RPC API, for sites where the REST API cannot be used."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from xmlrpc.client import Binary, DateTime

from wordpress_xmlrpc import XmlrpcMethod
from wordpress_xmlrpc.methods import media, options, posts, taxonomies, users

from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.destinations.wordpress.stored_post import (
    StoredPost,
    StoredText,
    split_stamp,
)
from publisher.destinations.wordpress.transport import (
    EVERY_STATUS,
    FIRST_CATEGORY,
    MAX_TERMS,
    PAGE_SIZE,
    PostChanges,
    RequestRejected,
    Taxonomy,
    UserPermissions,
    format_utc_offset,
    make_conflict_error,
    normalize_term,
)
from publisher.destinations.wordpress.xml_rpc_client import XmlRpcClient
from publisher.domain.errors import CredentialsError, OutsideError, UnknownOutcome
from publisher.domain.posts import Image, UploadedImage
from publisher.domain.text import strip_controls
from publisher.i18n import msg
from publisher.net.http import Http

_TAXONOMIES: dict[Taxonomy, str] = {"tags": "post_tag", "categories": "category"}
_PUBLISHING_ROLES = {"administrator", "editor", "author"}
_OTHER_ROLES = {"contributor", "subscriber"}
_MAX_SCHEDULED = 5000


class XmlRpcTransport:
    """The `Transport` that uses XML-RPC."""

    def __init__(self, settings: WordPressSettings, http: Http) -> None:
        self._call = XmlRpcClient(settings, http).call

    def get(self, post_id: int) -> StoredPost | None:
        """Fetch a post, or None, correcting the status of a scheduled one."""
        try:
            stored = self._call(posts.GetPost(post_id, ["post", "terms"]), _parse_post)
        except RequestRejected as rejection:
            if rejection.code == "404":
                return None
            raise
        # A scheduled post is reported as published. Only a live one can have a pretty link.
        if stored.status == "publish" and f"p={post_id}" in stored.link:
            scheduled = self._fetch_slugs(post_status="future", number=_MAX_SCHEDULED)
            return replace(stored, status="future") if post_id in scheduled else stored
        return stored

    def search(self, text: str, slug: str) -> list[StoredPost]:
        """Find the posts of any status that hold the text or have the slug."""
        holding = self._fetch_slugs(post_status=EVERY_STATUS, s=text)
        # There is no search by slug, so only the newest posts are looked through.
        newest = self._fetch_slugs(post_status=EVERY_STATUS, orderby="ID", order="DESC")
        named = {each for each in newest if newest[each] in (slug, f"{slug}__trashed")}
        return list(filter(None, map(self.get, named.union(holding))))

    def add(self, changes: PostChanges) -> StoredPost:
        """Create a post, and return it as saved."""
        return self._read_back(self._call(posts.NewPost(_to_struct(changes)), int))

    def edit(self, seen: StoredPost, changes: PostChanges) -> StoredPost:
        """Change a post unless it has been saved since it was `seen`, and read it back."""
        struct = _to_struct(changes) | {"if_not_modified_since": DateTime(seen.modified)}
        try:
            self._call(posts.EditPost(seen.id, struct), _require_true)
        except RequestRejected as rejection:
            if rejection.code in ("404", "409"):
                raise make_conflict_error(seen.id) from rejection
            raise
        return self._read_back(seen.id)

    def list_revisions(self, post_id: int) -> list[StoredText]:
        """Fetch a post's latest revisions, newest first."""
        asked = posts.GetRevisions(post_id, ["post"])
        by_id = self._call(asked, lambda found: {int(r["post_id"]): _parse_text(r) for r in found})
        return [by_id[each] for each in sorted(by_id, reverse=True)]

    def erase(self, post_id: int) -> None:
        """Delete a post for good, by deleting it twice."""
        for _ in ("into the trash", "out of it"):
            self.trash(post_id)

    def trash(self, post_id: int) -> None:
        """Move a post to the trash. It is no error if it is gone."""
        try:
            self._call(posts.DeletePost(post_id), _require_true)
        except RequestRejected as rejection:
            if rejection.code != "404":
                raise

    def list_terms(self, taxonomy: Taxonomy) -> list[str]:
        """Fetch the names of the most used tags or categories."""
        query = {"orderby": "count", "order": "DESC", "number": MAX_TERMS}
        asked = taxonomies.GetTerms(_TAXONOMIES[taxonomy], query)
        return self._call(asked, lambda terms: [str(term["name"]) for term in terms])

    def find_default_category(self) -> str:
        """Fetch the name of the first category, since XML-RPC does not tell the default one."""
        asked = taxonomies.GetTerm("category", FIRST_CATEGORY)
        return self._call(asked, lambda term: str(term["name"]))

    def find_term(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Return the id of the tag or category with this name, whatever its case, or None."""
        search = taxonomies.GetTerms(_TAXONOMIES[taxonomy], {"search": name})
        return self._call(search, _parse_term_ids).get(normalize_term(name))

    def create_term(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Create a tag or category, and return its id. None if that is refused."""
        term = {"taxonomy": _TAXONOMIES[taxonomy], "name": name}
        try:
            return self._call(taxonomies.NewTerm(term), int)
        except RequestRejected:  # Perhaps because another delivery has just made it.
            return self.find_term(taxonomy, name)

    def read_meta(self, post_id: int, key: str) -> str | None:
        """Fetch a post's custom field. One that this user may not edit reads as empty."""
        return self._fetch_custom_field(post_id, key).get("value", "")

    def write_meta(self, post_id: int, key: str, value: str) -> None:
        """Set a post's custom field. One that this user may not edit is skipped silently."""
        field = self._fetch_custom_field(post_id, key) | {"key": key, "value": value}
        self._call(posts.EditPost(post_id, {"custom_fields": [field]}), _require_true)

    def _fetch_custom_field(self, post_id: int, key: str) -> dict[str, str]:
        """Fetch the id, key and value of a post's custom field, or nothing if it has none."""
        return self._call(
            posts.GetPost(post_id, ["custom_fields"]),
            lambda post: next((dict(f) for f in post["custom_fields"] if f["key"] == key), {}),
        )

    def get_media(self, media_id: int) -> UploadedImage | None:
        """Fetch an upload's URL and id, or return None if it cannot be read."""
        try:
            return self._call(media.GetMediaItem(media_id), _parse_media)
        except (
            RequestRejected,
            CredentialsError,
        ):  # The library takes "may not upload" for the latter.
            return None

    def find_media(self, name: str) -> UploadedImage | None:
        """Find the oldest upload whose title holds the name."""
        found = self._fetch_slugs(post_type="attachment", post_status="inherit", s=name)
        return self.get_media(min(found)) if found else None

    def upload(self, image: Image, file_name: str, alt: str) -> UploadedImage:
        """Upload an image to the media library.

        XML-RPC cannot set the library's alt text. The body's own is not affected.
        """
        file = {"name": file_name, "type": image.media_type, "bits": Binary(image.data)}
        return self._call(media.UploadFile(file), _parse_media)

    def check(self) -> None:
        """Raise unless the site answers and this user may list posts."""
        self._fetch_slugs(number=1)

    def fetch_permissions(self) -> UserPermissions:
        """Fetch the user's roles and the site's time zone, and probe the user's permissions."""
        roles = self._call(users.GetProfile(), lambda me: tuple(map(str, me["roles"])))
        zone = self._call(
            options.GetOptions(["time_zone"]), lambda got: format_utc_offset(got[0].value)
        )
        # No call lists capabilities. A term with no name is refused after the right to add one.
        terms = frozenset(
            taxonomy
            for taxonomy, kind in _TAXONOMIES.items()
            if self._is_allowed(taxonomies.NewTerm({"taxonomy": kind, "name": ""}))
        )
        may_upload = self._is_allowed(media.GetMediaLibrary({"number": 1}))
        publishes = bool(_PUBLISHING_ROLES.intersection(roles))
        is_known = publishes or _OTHER_ROLES.issuperset(roles)
        return UserPermissions(roles, publishes if is_known else None, may_upload, terms, zone)

    def _is_allowed(self, method: XmlrpcMethod) -> bool:
        """Make a call, and return False only if it is refused for lack of permission."""
        try:
            self._call(method, bool)
        except CredentialsError:  # What the library makes of any fault 403.
            return True
        except RequestRejected as rejection:
            return rejection.kind != "forbidden"
        return True

    def _fetch_slugs(self, **query: object) -> dict[int, str]:
        """Fetch the slugs of the matching posts that this user may edit, by id."""
        return self._call(
            posts.GetPosts({"number": PAGE_SIZE, **query}, ["post_name"]),
            lambda found: {int(post["post_id"]): post["post_name"] for post in found},
        )

    def _read_back(self, post_id: int) -> StoredPost:
        """Fetch a post that was just saved, raising `UnknownOutcome` if that fails."""
        try:
            stored = self.get(post_id)
        except OutsideError as error:
            raise UnknownOutcome(
                msg("Post {id} was saved, but not read back. {error}", id=post_id, error=error)
            ) from error
        if stored is None:
            raise UnknownOutcome(msg("Post {id} was saved, but is not there now.", id=post_id))
        return stored


def _to_struct(changes: PostChanges) -> dict[str, object]:
    """Convert changes into XML-RPC's post struct, with only the fields that are set.

    Not the library's `WordPressPost`, which would send a default for what is left out.
    """
    fields: dict[str, object] = {
        "post_title": changes.title,
        "post_content": changes.content and strip_controls(changes.content),
        "post_excerpt": changes.excerpt,
        "post_name": changes.slug,
        "post_status": changes.status,
        "post_thumbnail": changes.featured_media,
    }
    terms = {kind: getattr(changes, taxonomy) for taxonomy, kind in _TAXONOMIES.items()}
    fields["terms"] = {kind: ids for kind, ids in terms.items() if ids is not None} or None
    if isinstance(changes.date, datetime):
        fields["post_date_gmt"] = DateTime(changes.date.astimezone(UTC))
    elif changes.date == "now":
        fields["post_date"] = ""
    return {name: value for name, value in fields.items() if value is not None}


def _parse_text(fields: Any) -> StoredText:
    """Parse the title, content, excerpt and stamp of a post or revision from its struct."""
    content, stamp = split_stamp(fields["post_content"])
    modified = _parse_utc_time(fields["post_modified_gmt"])
    return StoredText(fields["post_title"], content, fields["post_excerpt"], stamp, modified)


def _parse_post(fields: Any) -> StoredPost:
    """Parse a whole post from the site's reply."""

    def terms(kind: str) -> tuple[int, ...]:
        """Return the sorted ids of the post's terms in one taxonomy."""
        return tuple(sorted(int(t["term_id"]) for t in fields["terms"] if t["taxonomy"] == kind))

    return StoredPost(
        **vars(_parse_text(fields)),
        id=int(fields["post_id"]),
        status=fields["post_status"],
        link=fields["link"],
        slug=fields["post_name"],
        date=_parse_utc_time(fields["post_date_gmt"]),
        tags=terms("post_tag"),
        categories=terms("category"),
        featured_media=int((fields["post_thumbnail"] or {}).get("attachment_id") or 0),
        locked=bool(fields.get("post_password")),
    )


def _parse_utc_time(stamp: DateTime) -> datetime:
    """Parse an XML-RPC time, which is in UTC but does not say so."""
    return datetime.strptime(stamp.value[:17], "%Y%m%dT%H:%M:%S").replace(tzinfo=UTC)


def _require_true(answer: Any) -> None:
    """Raise `ValueError` unless a call's answer is `True`."""
    if answer is not True:
        raise ValueError("not a confirmation")


def _parse_media(fields: Any) -> UploadedImage:
    """Parse an upload's URL and id from the site's reply."""
    return UploadedImage(str(fields["link"]), str(int(fields["attachment_id"])))


def _parse_term_ids(terms: Any) -> dict[str, int]:
    """Map the normalized names of tags or categories in a reply to their ids."""
    return {normalize_term(term["name"]): int(term["term_id"]) for term in terms}
