"""Sends requests to a model's provider over HTTP, and reads the replies within limits."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from publisher.config.models import ModelSettings
from publisher.domain.errors import TransientError
from publisher.i18n import msg
from publisher.llm.errors import api_key_error, base_url_error, classify_failure

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T", bound=BaseModel)

_CONNECT_SECONDS = 10


def get_client(settings: ModelSettings) -> "httpx2.Client":
    """Return the shared HTTP client that has this model's key and timeout."""
    key = settings.api_key.get_secret_value() if settings.api_key else "none"
    if not (key.isascii() and key.isprintable()):
        raise api_key_error(settings, msg("it has characters that no key has"))
    return _create_client(key, settings.timeout.total_seconds())


@lru_cache(maxsize=32)  # A new client loads every certificate, and opens a new connection.
def _create_client(key: str, seconds: float) -> "httpx2.Client":
    import httpx2

    return httpx2.Client(
        headers={
            "Authorization": f"Bearer {key}",
            "Accept": "application/json",
            "User-Agent": "publisher",
        },
        timeout=httpx2.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
        limits=httpx2.Limits(max_connections=None),
        follow_redirects=True,
    )


@contextmanager
def post(
    settings: ModelSettings, path: str, body: Mapping[str, object]
) -> Iterator["httpx2.Response"]:
    """Post JSON to a path under the model's base URL, and yield the response, still unread.

    An error status raises one of our errors. A broken connection raises `httpx2.HTTPError`.
    """
    import httpx2

    base = httpx2.URL(settings.base_url)
    url = base.copy_with(path=f"{base.path.rstrip('/')}/{path}")
    with get_client(settings).stream("POST", url, json=body) as response:
        if not response.is_success:
            response.read()
            wait = response.headers.get("Retry-After", "")
            seconds = float(wait) if re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", wait) else None
            raise classify_failure(settings, response.status_code, response.text, seconds)
        yield response


def read_chunks(
    settings: ModelSettings,
    response: "httpx2.Response",
    deadline: float,
    max_bytes: int,
    too_slow: TransientError,
) -> Iterator[bytes]:
    """Yield a response's bytes, and raise once it passes the deadline or `max_bytes`."""
    size = 0
    # A busy provider drips blank lines, so the timeout of one read never fires.
    for chunk in response.iter_bytes():
        if time.monotonic() > deadline:
            raise too_slow
        if (size := size + len(chunk)) > max_bytes:
            raise base_url_error(
                settings, msg("its reply is over {size:.0f} MB", size=max_bytes / 1000000.0)
            )
        yield chunk


def fetch_json_reply(
    settings: ModelSettings, path: str, body: Mapping[str, object], shape: type[T], max_bytes: int
) -> T:
    """Send a request to an embedding or image model, and parse the JSON reply as `shape`.

    Chat does not use this, since it tells more kinds of failure apart.
    """
    import httpx2

    deadline = time.monotonic() + settings.timeout.total_seconds()
    too_slow = _no_answer_error(settings, msg("it is too slow"))
    try:
        with post(settings, path, body) as response:
            reply = b"".join(read_chunks(settings, response, deadline, max_bytes, too_slow))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise _no_answer_error(settings, error) from None
    try:
        return shape.model_validate_json(reply)
    except ValidationError:
        raise classify_failure(settings, 200, reply[:5000].decode(errors="replace")) from None


def _no_answer_error(settings: ModelSettings, why: object) -> TransientError:
    """Build the transient error for a model that was too slow or could not be reached."""
    return TransientError(
        msg(
            "{model} at {url} gave no answer ({reason}). Check {setting}.",
            model=settings.model,
            url=settings.base_url,
            reason=why,
            setting=settings.locate_setting("base_url"),
        )
    )
