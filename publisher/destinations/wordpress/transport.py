"""What both of WordPress's APIs provide, and how a request to either can fail.

Text here is HTML, as WordPress has it.
"""

import html
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol
from urllib.parse import urljoin

from publisher.destinations.wordpress.stored_post import (
    StoredPost,
    StoredText,
)
from publisher.domain.errors import OutsideError, PermanentError, TransientError, UnknownOutcome
from publisher.domain.posts import Image, UploadedImage
from publisher.domain.text import fold, one_line, shorten
from publisher.i18n import advice, join, msg
from publisher.net.http import Http, Response

Taxonomy = Literal["tags", "categories"]
FIRST_CATEGORY = 1  # the id of the default one, whatever its name, until an admin picks another
EVERY_STATUS = "publish,future,draft,pending,private,trash"  # "any" leaves out the trash.
PAGE_SIZE = 100
MAX_TERMS = 500


@dataclass(frozen=True)
class PostChanges:
    """The fields to write to a post. A field that is None is left as it stands."""

    title: str | None = None
    content: str | None = None
    excerpt: str | None = None
    slug: str | None = None
    tags: tuple[int, ...] | None = None
    categories: tuple[int, ...] | None = None
    featured_media: int | None = None
    status: str | None = None
    # "now" is by the site's clock. Ours, if a minute ahead, would schedule the post.
    date: datetime | Literal["now"] | None = None


@dataclass(frozen=True)
class UserPermissions:
    """The logged-in user's roles and permissions, and the site's time zone."""

    roles: tuple[str, ...]
    may_publish: bool | None  # None if the protocol does not tell
    may_upload: bool
    may_create: frozenset[Taxonomy]
    time_zone: str


class Transport(Protocol):
    """The calls that both of WordPress's APIs provide, each a single attempt.

    Only a call that changes a post may raise `UnknownOutcome`.
    """

    def get(self, post_id: int) -> StoredPost | None:
        """Fetch a post, or return None if there is none with that id."""

    def search(self, text: str, slug: str) -> list[StoredPost]:
        """Find the posts of any status, trash included, that hold the text or have the slug."""

    def add(self, changes: PostChanges) -> StoredPost:
        """Create a post, and return it as saved."""

    def edit(self, seen: StoredPost, changes: PostChanges) -> StoredPost:
        """Change a post. Raises `TransientError` if it has been saved since it was `seen`."""

    def list_revisions(self, post_id: int) -> list[StoredText]:
        """Fetch at least a post's latest few revisions, newest first, without autosaves."""

    def trash(self, post_id: int) -> None:
        """Move a post to the trash."""

    def erase(self, post_id: int) -> None:
        """Delete a post for good, whether it is in the trash or not."""

    def list_terms(self, taxonomy: Taxonomy) -> list[str]:
        """Fetch the names of up to `MAX_TERMS` tags or categories, the most used first."""

    def find_default_category(self) -> str:
        """Fetch the name of the category that a post with none is given."""

    def find_term(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Return the id of the tag or category with this name, whatever its case, or None."""

    def create_term(self, taxonomy: Taxonomy, name: str) -> int | None:
        """Create a tag or category, and return its id. None if that is refused."""

    def read_meta(self, post_id: int, key: str) -> str | None:
        """Fetch a post's custom field, or return None if the site is known to hide it."""

    def write_meta(self, post_id: int, key: str, value: str) -> None:
        """Set a post's custom field. A site that does not allow it may say nothing."""

    def get_media(self, media_id: int) -> UploadedImage | None:
        """Fetch an upload's URL and id, or return None if it cannot be read."""

    def find_media(self, name: str) -> UploadedImage | None:
        """Find the oldest upload whose title holds the name."""

    def upload(self, image: Image, file_name: str, alt: str) -> UploadedImage:
        """Upload an image, titled with the file's name. Raises `RequestRejected` if refused."""

    def check(self) -> None:
        """Raise unless the site is there and this user may write posts."""

    def fetch_permissions(self) -> UserPermissions:
        """Fetch the user's roles and permissions, and the site's time zone."""


def normalize_term(name: str) -> str:
    """Normalize the name of a tag or category for comparison."""
    return fold(html.unescape(name))


def format_utc_offset(hours: object) -> str:
    """Format an offset in hours as a zone's name, such as "UTC+8"."""
    return f"UTC{float(str(hours or 0)):+g}"


# What reading a reply raises when it has another shape than was asked for.
SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError)


class RequestRejected(PermanentError):
    """The site understood the request and said no."""

    def __init__(
        self,
        message: str,
        kind: str | None = None,
        code: str = "",
        data: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(message, kind=kind)
        self.code = code
        self.data = data or {}


@dataclass(frozen=True)
class Endpoint:
    """One URL of the site, with the rules for turning its failures into errors."""

    url: str
    advice: str  # for when something other than WordPress answers
    changes_post: bool = False

    def send(self, http: Http, method: str, **request: Any) -> Response:
        """Send one request, raising for a lost reply, a redirect or a Cloudflare challenge."""
        try:
            response = http.send(method, self.url, **request)
        except UnknownOutcome as error:
            raise self.make_uncertain_error(str(error)) from error
        except PermanentError as error:
            if self.changes_post and error.kind == "too_large":
                raise UnknownOutcome(str(error)) from error
            raise
        if response.headers.get("cf-mitigated") == "challenge":
            raise PermanentError(
                msg(
                    "Cloudflare answered {url} with a challenge meant for browsers. Add a rule in "
                    "Cloudflare that lets this machine's IP address skip it.",
                    url=self.url,
                ),
                kind="forbidden",
            )
        if 300 <= response.status < 400:
            raise self._redirect_error(response)
        return response

    def explain_bad_reply(self, response: Response) -> OutsideError:
        """Return the error for a reply that has neither the value nor an error of WordPress's."""
        if response.status >= 400:
            said = msg("{url} answered HTTP {status}.", url=self.url, status=response.status)
            return self.explain_status(response, response.status, said)
        if b"<html" in response.body.lower():
            said = msg("{url} sent an HTML page, not WordPress's answer.", url=self.url)
        else:
            said = msg("{url} sent something unreadable, not WordPress's answer.", url=self.url)
        return self.make_uncertain_error(join(" ", [said, self.advice]))

    def explain_status(self, response: Response, status: int, said: str) -> OutsideError:
        """Return the error for an HTTP status: transient, permanent or of unknown outcome.

        Its message starts with `said`, which tells what the site answered.
        """
        if status in (408, 429):
            wait = response.headers.get("Retry-After", "")
            seconds = float(wait) if wait.isdecimal() else None
            return TransientError(msg("{said} The site is busy.", said=said), retry_after=seconds)
        if status == 413:
            return RequestRejected(
                msg("{said} Raise the web server's limit on the size of a request.", said=said)
            )
        if 400 <= status < 500:
            return PermanentError(join(" ", [said, self.advice]), kind="address")
        return self.make_uncertain_error(
            msg("{said} If it lasts, look in the site's error log.", said=said)
        )

    def make_uncertain_error(self, message: str) -> OutsideError:
        """Return an `UnknownOutcome` if the request changes a post, else a `TransientError`."""
        return UnknownOutcome(message) if self.changes_post else TransientError(message)

    def _redirect_error(self, response: Response) -> OutsideError:
        """Return the error for a redirect, which tells the user to correct `url`."""
        target = response.headers.get("location") or msg("another address")
        with suppress(KeyError, ValueError):
            target = urljoin(self.url, response.headers["location"]).partition("?")[0]
        message = advice(
            msg(
                "{url} redirects to {target}. Set `url` in publisher.yaml to the site's final "
                "address: check https and www.",
                url=self.url,
                target=target,
            ),
            msg(
                "{url} redirects to {target}. Use the address that your browser ends at: "
                "check https and www.",
                url=self.url,
                target=target,
            ),
        )
        # Reads pass first, so a write that alone redirects may be a plugin's doing, after saving.
        if self.changes_post:
            return UnknownOutcome(message)
        return PermanentError(message, kind="redirect")


def clean_site_message(message: object) -> str:
    """Strip the HTML from a site's error message, and cut it to one short line."""
    return shorten(one_line(re.sub("<[^<>]*>", " ", str(message))), 200)


def advise_on_role(user: str) -> str:
    """Return the advice for a user whose role does not allow a request."""
    return msg("Give {user} the Author role or higher, and check who owns the post.", user=user)


def make_conflict_error(post_id: int) -> TransientError:
    """Return the error for a post that someone else saved since it was read."""
    return TransientError(
        msg("Someone saved post {id} just now, so it was not changed.", id=post_id)
    )
