"""Reads a model's HTTP reply, within limits on time and size."""

import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from publisher.config.models import ModelSettings
from publisher.domain.errors import TransientError
from publisher.llm.failures import base_url_error, classify_failure

T = TypeVar("T", bound=BaseModel)


def read_chunks(
    settings: ModelSettings,
    response: Any,
    deadline: float,
    max_bytes: int,
    too_slow: TransientError,
) -> Iterator[bytes]:
    """Yield a response's bytes, and raise once it passes the deadline or `max_bytes`.

    `response` is from one of the SDK's streaming endpoints. Its errors are the caller's.
    """
    size = 0
    # A busy provider drips blank lines, so the timeout of one read never fires.
    for chunk in response.iter_bytes():
        if time.monotonic() > deadline:
            raise too_slow
        if (size := size + len(chunk)) > max_bytes:
            raise base_url_error(settings, f"its reply is over {max_bytes / 1e6:.0f} MB")
        yield chunk


def read_reply(
    settings: ModelSettings, send: Callable[[], Any], shape: type[T], most_bytes: int
) -> T:
    """Send a request to an embedding or image model, and parse the JSON reply as `shape`.

    Chat does not use this, since it tells more kinds of failure apart.
    """
    import httpx2
    import openai

    deadline = time.monotonic() + settings.timeout.total_seconds()
    too_slow = _no_answer_error(settings, "it is too slow")
    try:
        with send() as response:
            body = b"".join(read_chunks(settings, response, deadline, most_bytes, too_slow))
    except openai.APIStatusError as error:
        raise classify_failure(settings, error.status_code, error.response.text) from None
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        raise _no_answer_error(settings, error.__cause__ or error) from None
    try:
        return shape.model_validate_json(body)
    except ValidationError:
        raise classify_failure(settings, 200, body[:5000].decode(errors="replace")) from None


def _no_answer_error(settings: ModelSettings, why: object) -> TransientError:
    """Build the transient error for a model that was too slow or could not be reached."""
    return TransientError(
        f"{settings.model} at {settings.base_url} gave no answer ({why}). "
        f"Check {settings.place_of('base_url')}."
    )
