"""One request to the site, and what can go wrong with it whichever protocol it speaks."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from publisher.domain.errors import OutsideError, PermanentError, TransientError, UnknownOutcome
from publisher.domain.text import one_line, shorten
from publisher.net.http import Http, Response

# What reading a reply raises when it has another shape than was asked for.
MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError)


class Rejection(PermanentError):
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
            raise self.in_doubt(str(error)) from error
        except PermanentError as error:
            if self.changes_post and error.kind == "too_large":
                raise UnknownOutcome(str(error)) from error
            raise
        if response.headers.get("cf-mitigated") == "challenge":
            raise PermanentError(
                f"Cloudflare answered {self.url} with a challenge meant for browsers. Add a rule "
                "in Cloudflare that lets this machine's IP address skip it.",
                kind="forbidden",
            )
        if 300 <= response.status < 400:
            raise self._redirect_error(response)
        return response

    def unusable(self, response: Response) -> OutsideError:
        """Return the error for a reply that has neither the value nor an error of WordPress's."""
        if response.status >= 400:
            return self.failed(response, response.status, f"answered HTTP {response.status}.")
        what = "an HTML page" if b"<html" in response.body.lower() else "something unreadable"
        return self.in_doubt(f"{self.url} sent {what}, not WordPress's answer. {self.advice}")

    def failed(self, response: Response, status: int, how: str) -> OutsideError:
        """Return the error for an HTTP status: transient, permanent or of unknown outcome."""
        said = f"{self.url} {how}"
        if status in (408, 429):
            wait = response.headers.get("Retry-After", "")
            seconds = float(wait) if wait.isdecimal() else None
            return TransientError(f"{said} The site is busy.", retry_after=seconds)
        if status == 413:
            return Rejection(f"{said} Raise the web server's limit on the size of a request.")
        if 400 <= status < 500:
            return PermanentError(f"{said} {self.advice}", kind="address")
        return self.in_doubt(f"{said} If it lasts, look in the site's error log.")

    def in_doubt(self, message: str) -> OutsideError:
        """Return an `UnknownOutcome` if the request changes a post, else a `TransientError`."""
        return UnknownOutcome(message) if self.changes_post else TransientError(message)

    def _redirect_error(self, response: Response) -> OutsideError:
        """Return the error for a redirect, which tells the user to correct `url`."""
        target = response.headers.get("location", "another address")
        with suppress(ValueError):
            target = urljoin(self.url, target).partition("?")[0]
        message = (
            f"{self.url} redirects to {target}. Set `url` in publisher.yaml to the site's final "
            "address: check https and www."
        )
        # Reads pass first, so a write that alone redirects may be a plugin's doing, after saving.
        if self.changes_post:
            return UnknownOutcome(message)
        return PermanentError(message, kind="redirect")


def plain_words(message: object) -> str:
    """Strip the HTML from a site's error message, and cut it to one short line."""
    return shorten(one_line(re.sub("<[^<>]*>", " ", str(message))), 200)


def role_fix(user: str) -> str:
    """Return the advice for a user whose role does not allow a request."""
    return f"Give {user} the Author role or higher, and check who owns the post."


def saved_meanwhile(post_id: int) -> TransientError:
    """Return the error for a post that someone else saved since it was read."""
    return TransientError(f"Someone saved post {post_id} just now, so it was not changed.")
