"""WordPress's REST API, with an application password."""

import html
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from publisher.config.destinations import WordPressSettings
from publisher.destinations.wordpress.rest_replies import Rejection, Reply
from publisher.destinations.wordpress.transport import Changes, StoredPost, Taxonomy
from publisher.domain.errors import NeedsAPerson, PermanentError, TransientError, UnknownOutcome
from publisher.domain.text import fold
from publisher.net.http import Http

_EVERY_STATUS = "publish,future,draft,pending,private,trash"  # "any" leaves out the trash.
_POST_FIELDS = {
    "context": "edit",
    "_fields": "id,status,date_gmt,link,slug,title.raw,content.raw,excerpt.raw,tags,categories",
}
_PAGE = 100
_TERM_ROUTES = {"tag": "tags", "category": "categories"}


class RestTransport:
    def __init__(self, settings: WordPressSettings, http: Http) -> None:
        self._settings = settings
        self._http = http

    def get(self, post_id: int) -> StoredPost | None:
        try:
            return self._send(f"posts/{post_id}", _POST_FIELDS).value(_post)
        except Rejection as rejection:
            if rejection.code == "rest_post_invalid_id":
                return None
            if rejection.kind == "forbidden":
                raise NeedsAPerson(str(rejection)) from rejection
            raise

    def search(self, text: str, slug: str) -> list[StoredPost]:
        return self._posts({"search": text}) + self._posts({"slug": f"{slug},{slug}__trashed"})

    def add(self, changes: Changes) -> StoredPost:
        return self._write("posts", changes)

    def edit(self, post_id: int, changes: Changes) -> StoredPost:
        return self._write(f"posts/{post_id}", changes)

    def trash(self, post_id: int) -> None:
        query = {**_POST_FIELDS, "_method": "DELETE"}  # Firewalls often allow only GET and POST.
        try:
            self._send(f"posts/{post_id}", query, {}, changes_post=True).value(_post)
        except Rejection as rejection:
            if rejection.code not in ("rest_already_trashed", "rest_post_invalid_id"):
                raise

    def term_id(self, taxonomy: Taxonomy, name: str) -> int | None:
        route = _TERM_ROUTES[taxonomy]
        query = {"search": name, "per_page": str(_PAGE), "_fields": "id,name"}
        if known := self._send(route, query).value(_term_ids).get(_term_key(name)):
            return known
        try:
            return self._send(route, {}, {"name": name}).value(lambda term: int(term["id"]))
        except Rejection as rejection:
            return int(rejection.data["term_id"]) if rejection.code == "term_exists" else None

    def _posts(self, condition: Mapping[str, str]) -> list[StoredPost]:
        query = {**_POST_FIELDS, **condition, "status": _EVERY_STATUS, "per_page": str(_PAGE)}
        reply = self._send("posts", query)
        try:
            posts = reply.value(lambda found: [_post(post) for post in _listed(found)])
        except Rejection:
            # Here a wrong password only looks like a bad `status`. This route tells them apart.
            self._send("users/me", {"_fields": "id"}).value(dict)
            raise
        if not posts and reply.response.headers.get("X-WP-Total", "0") != "0":
            raise PermanentError(
                f"The article is already at {self._settings.url}, but {self._settings.user} may "
                "no longer edit it. Make that user its author again, or finish it in WordPress.",
                kind="forbidden",
            )
        return posts

    def _write(self, route: str, changes: Changes) -> StoredPost:
        fields = {name: value for name, value in asdict(changes).items() if value is not None}
        if date := fields.pop("date", None):
            fields["date_gmt"] = f"{date.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
        return self._send(route, _POST_FIELDS, fields, changes_post=True).value(_post)

    def _send(
        self,
        route: str,
        query: Mapping[str, str],
        body: Mapping[str, object] | None = None,
        *,
        changes_post: bool = False,
    ) -> Reply:
        settings = self._settings
        # Unlike /wp-json/, this form works with every permalink style.
        url = f"{settings.url}/?rest_route=/wp/v2/{route}"
        try:
            response = self._http.send(
                "GET" if body is None else "POST",
                url,
                params=query,
                json=body,
                auth=(settings.user.encode(), settings.password.get_secret_value().encode()),
                headers={"Accept": "application/json", "Cache-Control": "no-cache"},
            )
        except UnknownOutcome as error:
            if changes_post:
                raise
            raise TransientError(str(error)) from error
        except PermanentError as error:
            if changes_post and error.kind == "too_large":
                raise UnknownOutcome(str(error)) from error
            raise
        return Reply(response, url, settings.user, changes_post)


def _listed(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError("not a list")
    return value


def _post(fields: Any) -> StoredPost:
    return StoredPost(
        id=int(fields["id"]),
        status=fields["status"],
        link=fields["link"],
        title=fields["title"]["raw"],
        content=fields["content"]["raw"],
        excerpt=fields.get("excerpt", {}).get("raw", ""),  # A site can switch these three off.
        tags=tuple(fields.get("tags", ())),
        categories=tuple(fields.get("categories", ())),
        slug=fields["slug"],
        date=datetime.fromisoformat(fields["date_gmt"]).replace(tzinfo=UTC),
    )


def _term_ids(terms: Any) -> dict[str, int]:
    return {_term_key(term["name"]): int(term["id"]) for term in _listed(terms)}


def _term_key(name: str) -> str:
    return fold(html.unescape(name))
