"""Reads a REST reply: its value, or what went wrong and whether the post may have changed."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urljoin

from publisher.domain.errors import (
    CredentialsError,
    OutsideError,
    PermanentError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.text import one_line, shorten
from publisher.net.http import Response

T = TypeVar("T")

_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"(?:id|code)"')
_EMPTY_LIST_LAST = re.compile(r"\[\](?:\s*<!--(?:(?!-->).){0,2000}-->)*\s*\Z", re.DOTALL)
_CHECK_ADDRESS = (
    "Check that `url` in publisher.yaml is the site's home address, and that no firewall, "
    "security plugin or maintenance page blocks the REST API."
)


class Rejection(PermanentError):
    """WordPress understood the request and said no."""

    def __init__(self, message: str, kind: str, code: str, data: Mapping[str, Any]) -> None:
        super().__init__(message, kind=kind)
        self.code = code
        self.data = data


@dataclass(frozen=True)
class Reply:
    response: Response
    url: str
    user: str
    changes_post: bool

    def value(self, read: Callable[[Any], T]) -> T:
        """`read` raises if the JSON has another shape than was asked for."""
        status, found = self.response.status, _json_in(self.response)
        if 300 <= status < 400:
            raise self._redirected()
        if isinstance(found, dict) and "code" in found and "message" in found:
            raise self._reported(found)
        if status >= 400:
            raise self._failed(status, f"{self.url} answered HTTP {status}.")
        with suppress(LookupError, TypeError, ValueError, AttributeError):
            return read(found)
        page = self.response.body.lstrip().startswith(b"<")
        what = "an HTML page" if page else "something unreadable"
        raise self._in_doubt(f"{self.url} sent {what}, not WordPress's JSON. {_CHECK_ADDRESS}")

    def _redirected(self) -> OutsideError:
        target = self.response.headers.get("location", "another address")
        with suppress(ValueError):
            target = urljoin(self.url, target).partition("?")[0]
        message = (
            f"{self.url} redirects to {target}. Set `url` in publisher.yaml to the site's final "
            "address: check https and www."
        )
        # Reads pass first, so a write that alone redirects may be a plugin's doing, after saving.
        failure = UnknownOutcome if self.changes_post else PermanentError
        return failure(message, kind=None if self.changes_post else "redirect")

    def _reported(self, error: Mapping[str, Any]) -> OutsideError:
        code = shorten(one_line(str(error["code"])), 60)
        data = error["data"] if isinstance(error.get("data"), dict) else {}
        # Once PHP has printed a warning, the HTTP status is stuck at 200.
        status = data["status"] if isinstance(data.get("status"), int) else self.response.status
        words = shorten(one_line(re.sub("<[^<>]*>", " ", str(error["message"]))), 200)
        said = f"{self.url} answered {code}: {words}"
        if code == "rest_no_route":
            return PermanentError(f"{said} {_CHECK_ADDRESS}", kind="address")
        if code == "rest_trash_not_supported":
            return PermanentError(f"{said} Delete the post in WordPress.")
        if status == 403 or "rest_forbidden_status" in str(data):
            fix = f"Give {self.user} the Author role or higher, and check who owns the post."
            return Rejection(f"{said} {fix}", "forbidden", code, data)
        if status in (400, 404, 409, 410):
            return Rejection(said, PermanentError.kind, code, data)
        return self._failed(status, said)

    def _failed(self, status: int, said: str) -> OutsideError:
        if status == 401:
            return CredentialsError(
                f"{said} The site did not accept the user {self.user} with that password. Use an "
                "application password (Users > Profile in WordPress), not the login password, "
                "and an https address. If both are right, the web server may be dropping the "
                "Authorization header."
            )
        if status in (408, 429):
            wait = self.response.headers.get("Retry-After", "")
            seconds = float(wait) if wait.isdecimal() else None
            return TransientError(f"{said} The site is busy.", retry_after=seconds)
        if 400 <= status < 500:
            return PermanentError(f"{said} {_CHECK_ADDRESS}", kind="address")
        return self._in_doubt(f"{said} If it lasts, look in the site's error log.")

    def _in_doubt(self, message: str) -> OutsideError:
        return UnknownOutcome(message) if self.changes_post else TransientError(message)


def _json_in(response: Response) -> Any:
    """PHP warnings come before the JSON, and cache plugins' comments after. None if unreadable."""
    with suppress(ValueError, RecursionError):
        return response.json()
    text = response.body.decode(errors="replace")
    # Only the first start is tried: in a reply cut short, a later one would be a mere part.
    if start := _JSON_START.search(text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
        return None
    return [] if _EMPTY_LIST_LAST.search(text) else None
