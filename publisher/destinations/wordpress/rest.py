"""WordPress's REST API, with an application password."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from publisher.destinations.wordpress.rest_responses import (
    FRESH_JSON,
    RestResponse,
    add_cache_buster,
)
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
    Endpoint,
    PostChanges,
    RequestRejected,
    Taxonomy,
    UserPermissions,
    format_utc_offset,
    make_conflict_error,
    normalize_term,
)
from publisher.domain.errors import NeedsAPerson
from publisher.domain.posts import Image, UploadedImage
from publisher.i18n import advice, msg
from publisher.net.http import Http

_POST_FIELDS = {
    "context": "edit",
    "_fields": "id,status,link,slug,title.raw,content.raw,excerpt.raw,tags,categories,"
    "featured_media,date_gmt,modified_gmt,password",
}
_REVISION_FIELDS = {
    "context": "edit",
    "per_page": 6,
    "orderby": "id",
    "_fields": "id,slug,title,content,excerpt,modified_gmt",  # This route takes no `title.raw`.
}
_MEDIA_FIELDS = {"_fields": "id,source_url"}
_TO_CREATE: dict[Taxonomy, str] = {"tags": "edit_posts", "categories": "manage_categories"}
_ADVICE = advice(
    msg(
        "Check that `url` in publisher.yaml is the site's home address, and that no firewall, "
        "security plugin or maintenance page blocks the REST API."
    ),
    msg(
        "Check that the address is that of the site’s home page, and that no "
        "firewall, security plugin or maintenance page is in the way."
    ),
)


class RestTransport:
    """The `Transport` that uses the REST API."""

    def __init__(self, settings: WordPressSettings, http: Http) -> None:
        self._settings = settings
        self._http = http

    def get(self, post_id: int) -> StoredPost | None:
        """Fetch a post, or return None if there is none with that id."""
        try:
            return self._get(f"posts/{post_id}", _POST_FIELDS).parse(_parse_post)
        except RequestRejected as rejection:
            if rejection.code == "rest_post_invalid_id":
                return None
            raise

    def search(self, text: str, slug: str) -> list[StoredPost]:
        """Find the posts of any status that hold the text or have the slug."""
        return self._search_posts({"search": text}) + self._search_posts(
            {"slug": f"{slug},{slug}__trashed"}
        )

    def add(self, changes: PostChanges) -> StoredPost:
        """Create a post, and return it as saved."""
        return self._write("posts", changes)

    def edit(self, seen: StoredPost, changes: PostChanges) -> StoredPost:
        """Change a post, after reading it again to check that nobody has saved it meanwhile."""
        if self.get(seen.id) != seen:  # REST has no conditional write, so a short race remains.
            raise make_conflict_error(seen.id)
        return self._write(f"posts/{seen.id}", changes)

    def list_revisions(self, post_id: int) -> list[StoredText]:
        """Fetch a post's latest revisions, newest first."""
        found = self._get(f"posts/{post_id}/revisions", _REVISION_FIELDS)
        return found.parse(
            lambda all: [_parse_text(r) for r in require_list(all) if "autosave" not in r["slug"]]
        )

    def trash(self, post_id: int) -> None:
        """Move a post to the trash. It is no error if it is gone."""
        self._delete(post_id, {})

    def erase(self, post_id: int) -> None:
        """Delete a post for good, whether it is in the trash or not."""
        self._delete(post_id, {"force": "true"})

    def list_terms(self, taxonomy: Taxonomy) -> list[str]:
        """Fetch the names of the most used tags or categories."""
        query = {"orderby": "count", "order": "desc", "per_page": PAGE_SIZE, "_fields": "id,name"}
        names: list[str] = []
        for page in range(1, MAX_TERMS // PAGE_SIZE + 1):
            reply = self._get(taxonomy, {**query, "page": page})
            names += reply.parse(lambda terms: [str(t["name"]) for t in require_list(terms)])
            if len(names) < page * PAGE_SIZE:
                break
        return names

    def find_default_category(self) -> str:
        """Fetch the name of the category that a post with none is given."""
        try:
            settings = self._get("settings", {"_fields": "default_category"})
            term_id = settings.parse(lambda found: int(found["default_category"]))
        except RequestRejected:  # Only an admin may read the settings.
            term_id = FIRST_CATEGORY
        term = self._get(f"categories/{term_id}", {"_fields": "name"})
        return term.parse(lambda found: str(found["name"]))

    def find_term(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Return the id of the tag or category with this name, whatever its case, or None."""
        query = {"search": name, "per_page": PAGE_SIZE, "_fields": "id,name"}
        return self._get(taxonomy, query).parse(_parse_term_ids).get(normalize_term(name))

    def create_term(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Create a tag or category, and return its id. None if that is refused."""
        try:
            return self._send("POST", taxonomy, json={"name": name}).parse(lambda t: int(t["id"]))
        except RequestRejected as rejection:
            return int(rejection.data["term_id"]) if rejection.code == "term_exists" else None

    def read_meta(self, post_id: int, key: str) -> str | None:
        """Fetch a post's custom field, or return None if its plugin has not opened it to REST."""
        reply = self._get(f"posts/{post_id}", {"context": "edit", "_fields": "id,meta"})
        value = reply.parse(lambda post: dict(post.get("meta") or {}).get(key))
        return None if value is None else str(value)

    def write_meta(self, post_id: int, key: str, value: str) -> None:
        """Set a post's custom field. Rank Math's go by its own route, which every version has."""
        meta = {"meta": {key: value}}
        if key.startswith("rank_math_"):
            body = {"objectType": "post", "objectID": post_id, **meta}
            reply = self._send("POST", "updateMeta", namespace="rankmath/v1", json=body)
        else:
            reply = self._send("POST", f"posts/{post_id}", params={"_fields": "id"}, json=meta)
        reply.parse(lambda answer: answer is True or dict(answer))

    def list_namespaces(self) -> list[str]:
        """Ask the site which parts its API has, which tells what plugins are active."""
        return self._get_index("name,namespaces").parse(
            lambda site: require_list(site["namespaces"])
        )

    def get_media(self, media_id: int) -> UploadedImage | None:
        """Fetch an upload's URL and id, or return None if it cannot be read."""
        try:
            return self._get(f"media/{media_id}", _MEDIA_FIELDS).parse(_parse_media)
        except RequestRejected:
            return None

    def find_media(self, name: str) -> UploadedImage | None:
        """Find the oldest upload whose title holds the name."""
        query = {**_MEDIA_FIELDS, "search": name, "orderby": "id", "order": "asc"}
        return self._get("media", query).parse(
            lambda all: next(map(_parse_media, require_list(all)), None)
        )

    def upload(self, image: Image, file_name: str, alt: str) -> UploadedImage:
        """Upload an image to the media library, and return its URL and id."""
        return self._send(
            "POST",
            "media",
            params=_MEDIA_FIELDS,
            data={"title": file_name, "alt_text": alt},
            files={"file": (file_name, image.data, image.media_type)},
        ).parse(_parse_media)

    def check(self) -> None:
        """Raise unless the site answers and this user may edit posts."""
        self._get("posts", {"context": "edit", "per_page": 1, "_fields": "id"}).parse(require_list)

    def fetch_permissions(self) -> UserPermissions:
        """Fetch the user's roles and permissions, and the site's time zone."""
        query = {"context": "edit", "_fields": "id,roles,capabilities"}
        roles, may = self._get("users/me", query).parse(
            lambda me: (tuple(me["roles"]), {name for name, on in me["capabilities"].items() if on})
        )
        zone = self._get_index().parse(
            lambda site: str(site["timezone_string"] or format_utc_offset(site["gmt_offset"]))
        )
        terms = frozenset(taxonomy for taxonomy, needed in _TO_CREATE.items() if needed in may)
        return UserPermissions(roles, "publish_posts" in may, "upload_files" in may, terms, zone)

    def offers_application_passwords(self) -> bool:
        """Ask the site whether application passwords are switched on."""
        return self._get_index().parse(
            lambda site: "application-passwords" in site["authentication"]
        )

    def _get_index(
        self, fields: str = "name,gmt_offset,timezone_string,authentication"
    ) -> RestResponse:
        """Fetch the API's index, without credentials so that it answers when they are wrong."""
        endpoint = Endpoint(f"{self._settings.url}/?rest_route=/", _ADVICE)
        query = {"_fields": fields}
        response = endpoint.send(
            self._http, "GET", params=add_cache_buster(query), headers=FRESH_JSON
        )
        return RestResponse(response, endpoint, self._settings.user)

    def _search_posts(self, condition: Mapping[str, str]) -> list[StoredPost]:
        """Fetch matching posts of any status. Raise if the user may not edit any that match."""
        query = {**_POST_FIELDS, **condition, "status": EVERY_STATUS, "per_page": PAGE_SIZE}
        reply = self._get("posts", query)
        try:
            posts = reply.parse(lambda found: [_parse_post(post) for post in require_list(found)])
        except RequestRejected:
            self.check()  # Here a wrong password only looks like a bad `status`.
            raise
        if not posts and reply.response.headers.get("X-WP-Total", "0") != "0":
            raise NeedsAPerson(
                msg(
                    "The article is already at {url}, but {user} may no longer edit it. Make that "
                    "user its author again, or finish it in WordPress.",
                    url=self._settings.url,
                    user=self._settings.user,
                )
            )
        return posts

    def _write(self, route: str, changes: PostChanges) -> StoredPost:
        """Send changes to a post's route, and return the post as saved."""
        fields = {name: value for name, value in asdict(changes).items() if value is not None}
        if date := fields.pop("date", None):
            fields["date_gmt"] = None if date == "now" else f"{date.astimezone(UTC):%FT%T}"
        return self._send("POST", route, True, params=_POST_FIELDS, json=fields).parse(_parse_post)

    def _delete(self, post_id: int, query: Mapping[str, str]) -> None:
        """Trash or delete a post. It is no error if that is already so."""
        query = {**query, "_method": "DELETE"}  # Firewalls often allow only GET and POST.
        try:
            reply = self._send("POST", f"posts/{post_id}", True, params=query, json={})
            reply.parse(lambda gone: int(gone.get("previous", gone)["id"]))
        except RequestRejected as rejection:
            if rejection.code not in ("rest_already_trashed", "rest_post_invalid_id"):
                raise

    def _get(self, route: str, query: Mapping[str, object]) -> RestResponse:
        """Send an authenticated GET that bypasses caches."""
        return self._send("GET", route, params=add_cache_buster(query))

    def _send(
        self,
        method: str,
        route: str,
        changes_post: bool = False,
        namespace: str = "wp/v2",
        **request: Any,
    ) -> RestResponse:
        """Send an authenticated request to a route."""
        settings = self._settings
        # Unlike /wp-json/, this form works with every permalink style.
        endpoint = Endpoint(
            f"{settings.url}/?rest_route=/{namespace}/{route}", _ADVICE, changes_post
        )
        auth = (settings.user.encode(), settings.password.get_secret_value().encode())
        response = endpoint.send(self._http, method, auth=auth, headers=FRESH_JSON, **request)
        return RestResponse(response, endpoint, settings.user)


def require_list(value: Any) -> list[Any]:
    """Return a reply's value, or raise `TypeError` if it is not a list."""
    if not isinstance(value, list):
        raise TypeError("not a list")
    return value


def _parse_text(fields: Any) -> StoredText:
    """Parse the title, content, excerpt and stamp of a post or revision from its JSON."""
    content, stamp = split_stamp(fields["content"]["raw"])
    return StoredText(
        title=fields["title"]["raw"],
        content=content,
        excerpt=fields.get("excerpt", {}).get("raw", ""),  # A site can switch it off.
        stamp=stamp,
        modified=datetime.fromisoformat(fields["modified_gmt"]).replace(tzinfo=UTC),
    )


def _parse_post(fields: Any) -> StoredPost:
    """Parse a whole post from the site's reply."""
    return StoredPost(
        **vars(_parse_text(fields)),
        id=int(fields["id"]),
        status=fields["status"],
        link=fields["link"],
        slug=fields["slug"],
        date=datetime.fromisoformat(fields["date_gmt"]).replace(tzinfo=UTC),
        tags=tuple(sorted(fields.get("tags", ()))),  # A site can switch these three off.
        categories=tuple(sorted(fields.get("categories", ()))),
        featured_media=int(fields.get("featured_media", 0)),
        locked=bool(fields.get("password")),
    )


def _parse_media(fields: Any) -> UploadedImage:
    """Parse an upload's URL and id from the site's reply."""
    return UploadedImage(str(fields["source_url"]), str(int(fields["id"])))


def _parse_term_ids(terms: Any) -> dict[str, int]:
    """Map the normalized names of tags or categories in a reply to their ids."""
    return {normalize_term(term["name"]): int(term["id"]) for term in require_list(terms)}
