"""Gets the bytes of a source or a page, and says in plain words why when it cannot."""

from collections.abc import Mapping
from pathlib import Path

from publisher.domain.errors import OutsideError, PermanentError, TransientError, UnknownOutcome
from publisher.net.http import MAX_BYTES, Http
from publisher.sources.contract import Payload

_GONE = "Nothing is at that address. Check it in a browser."
_ADVICE = {
    401: "It needs a login.",
    403: "The site refuses this program, or needs a login.",
    404: _GONE,
    410: _GONE,
    429: "The site asks for fewer requests. Try again later.",
}


def download(
    url: str,
    http: Http,
    *,
    headers: Mapping[str, str] | None = None,
    advice: Mapping[int, str] | None = None,
) -> Payload:
    try:
        response = http.get(url, headers=headers)
    except UnknownOutcome as error:  # A read changes nothing, so it is safe to repeat.
        raise TransientError(str(error)) from None
    if not 200 <= response.status < 300:
        raise _status_error(url, response.status, {**_ADVICE, **(advice or {})})
    return Payload(response.body, response.url, response.headers.get("content-type", ""))


def _status_error(url: str, status: int, advice: Mapping[int, str]) -> OutsideError:
    failed = f"{url} answered HTTP {status}."
    if status in (408, 429) or status >= 500:
        what_to_do = advice.get(status, "The site is having trouble. Try again later.")
        return TransientError(f"{failed} {what_to_do}", kind="http_status")
    what_to_do = advice.get(status, "Check the address in a browser.")
    return PermanentError(f"{failed} {what_to_do}", kind="http_status")


def load(path: Path) -> Payload:
    try:
        with path.open("rb") as file:
            body = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise PermanentError(
            f"There is no file {path}. Check the path; a web address starts with https://.",
            kind="file",
        ) from None
    except OSError as error:
        raise PermanentError(f"Cannot read {path}: {error.strerror}.", kind="file") from None
    if len(body) > MAX_BYTES:
        raise PermanentError(
            f"{path} is over the limit of {MAX_BYTES / 1e6:g} MB.", kind="too_large"
        )
    return Payload(body, str(path))
