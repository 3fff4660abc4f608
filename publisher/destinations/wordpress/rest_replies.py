"""Reads a REST reply: its value, or what went wrong and whether the post may have changed."""

import json
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from publisher.destinations.wordpress.endpoint import (
    MISSHAPEN,
    Endpoint,
    Rejection,
    plain_words,
    role_fix,
)
from publisher.domain.errors import CredentialsError, OutsideError, PermanentError
from publisher.net.http import Response

T = TypeVar("T")

FRESH_JSON = {"Accept": "application/json", "Cache-Control": "no-cache"}
HEADER_FIX = (
    'On Apache, add `SetEnvIf Authorization "(.*)" HTTP_AUTHORIZATION=$1` to .htaccess; '
    "or set `transport: xmlrpc`."
)
_JSON_START = re.compile(r'(?:\[\s*)?\{\s*"(?:id|code|name)"')
_EMPTY_LIST_LAST = re.compile(r"\[\](?:\s*<!--(?:(?!-->).){0,2000}-->)*\s*\Z", re.DOTALL)


def uncached(query: Mapping[str, object]) -> dict[str, object]:
    """Add a random parameter to a query, since some caches keep REST replies despite `no-cache`."""
    return {**query, "fresh": secrets.token_hex(6)}


@dataclass(frozen=True)
class Reply:
    """A REST response, with what is needed to explain its failure."""

    response: Response
    endpoint: Endpoint
    user: str

    def value(self, read: Callable[[Any], T]) -> T:
        """Return what `read` makes of the reply's JSON, or raise the error that the reply means.

        `read` raises if the JSON has another shape than was asked for.
        """
        status, found = self.response.status, _extract_json(self.response)
        if isinstance(found, dict) and "code" in found and "message" in found:
            raise self._to_error(found)
        if status == 401:
            raise self._credentials_error(f"{self.endpoint.url} answered HTTP 401.")
        if status < 400:
            with suppress(*MISSHAPEN):
                return read(found)
        raise self.endpoint.unusable(self.response)

    def _to_error(self, error: Mapping[str, Any]) -> OutsideError:
        """Convert one of WordPress's JSON errors into the right kind of exception."""
        code = plain_words(error["code"])
        data = error["data"] if isinstance(error.get("data"), dict) else {}
        # Once PHP has printed a warning, the HTTP status is stuck at 200.
        status = data["status"] if isinstance(data.get("status"), int) else self.response.status
        how = f"answered {code}: {plain_words(error['message'])}"
        said = f"{self.endpoint.url} {how}"
        if code == "rest_no_route":
            return PermanentError(f"{said} {self.endpoint.advice}", kind="address")
        if code == "rest_trash_not_supported":
            return PermanentError(f"{said} Delete the post in WordPress.")
        if status == 401:
            return self._credentials_error(said)
        if status == 403 or "rest_forbidden_status" in str(data):
            return Rejection(f"{said} {role_fix(self.user)}", "forbidden", code, data)
        # A file that the site will not take is reported with status 500.
        if status in (400, 404, 409, 410) or code.startswith("rest_upload_"):
            return Rejection(said, None, code, data)
        return self.endpoint.failed(self.response, status, how)

    def _credentials_error(self, said: str) -> CredentialsError:
        """Return the error for a refused login, with advice on the usual causes."""
        return CredentialsError(
            f"{said} The site did not accept the user {self.user} with that password. Use an "
            "application password (Users > Profile in WordPress), not the login password, "
            "and an https address. If both are right, the web server may be dropping the "
            f"Authorization header. {HEADER_FIX}"
        )


def _extract_json(response: Response) -> Any:
    """Parse the JSON in a response, ignoring text around it. None if it is unreadable.

    PHP warnings come before the JSON, and cache plugins' comments after.
    """
    with suppress(ValueError, RecursionError):
        return response.json()
    text = response.body.decode(errors="replace")
    # Only the first start is tried: in a reply cut short, a later one would be a mere part.
    if start := _JSON_START.search(text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
        return None
    return [] if _EMPTY_LIST_LAST.search(text) else None
