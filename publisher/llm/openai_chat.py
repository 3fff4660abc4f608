"""Calls any model behind an OpenAI-compatible chat endpoint."""

import os
import re
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from threading import Lock
from typing import Any

from publisher.config.models import ModelSettings
from publisher.domain.errors import TransientError, Unreachable
from publisher.llm.contract import ChatRequest, Completion
from publisher.llm.failures import api_key_error, classify_failure
from publisher.llm.ollama import require_untruncated_prompt
from publisher.llm.presets import build_request_body
from publisher.llm.reading import read_chunks
from publisher.llm.replies import parse_completion
from publisher.llm.streaming import join_events

_CONNECT_SECONDS = 10
_MAX_PAUSE = 20  # A longer wait is the caller's to schedule.
_MAX_REPLY_BYTES = 8_000_000
_MAX_STREAM_BYTES = 100_000_000  # Each token comes in an envelope of some 300 bytes.
_OLLAMA_ELSEWHERE = (
    " From a container, Ollama is at host.docker.internal, if OLLAMA_HOST lets it listen there."
)

sdk_import_lock = Lock()  # The SDK imports its parts lazily, which threads must not do at once.


class _TimedOut(TransientError):
    """The model did not answer in time.

    It is not retried at once, which would keep the caller waiting as long again.
    """


class OpenAIChat:
    """A chat model reached through the OpenAI SDK, with quick retries of transient errors."""

    def __init__(
        self,
        settings: ModelSettings,
        *,
        pauses: Sequence[float] = (0.5, 2.0),
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        """Set up the model. `pauses` holds the seconds to wait before each retry."""
        self.name = settings.model
        self._settings = settings
        self._pauses = pauses
        self._sleep = sleep
        self._seconds = settings.timeout.total_seconds()

    def complete(self, request: ChatRequest) -> Completion:
        """Send the request, and retry after a short pause if the error is transient.

        A timeout, an unreachable server and a long Retry-After are left to the caller.
        """
        for pause in self._pauses:
            try:
                return self._send_once(request)
            except (Unreachable, _TimedOut):
                raise
            except TransientError as error:
                if (error.retry_after or 0) > _MAX_PAUSE:
                    raise
                self._sleep(max(pause, error.retry_after or 0))
        return self._send_once(request)

    def _send_once(self, request: ChatRequest) -> Completion:
        """Send the request once and parse the reply, turning the SDK's errors into ours."""
        endpoint = self._endpoint()
        import httpx2
        import openai

        fields = build_request_body(self._settings, request)
        required = {name: fields.pop(name) for name in ("model", "messages")}
        deadline = time.monotonic() + self._settings.longest_reply.total_seconds()
        try:
            with endpoint.create(**required, extra_body=fields) as response:
                body = self._read_body(response, deadline)
        except openai.APIStatusError as error:
            wait = error.response.headers.get("Retry-After", "")
            seconds = float(wait) if re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", wait) else None
            text = error.response.text
            raise classify_failure(self._settings, error.status_code, text, seconds) from None
        except openai.APIConnectionError as error:
            raise self._connection_error(error.__cause__ or error) from None
        except httpx2.HTTPError as error:
            raise self._connection_error(error) from None
        completion = parse_completion(self._settings, request, body)
        if self._settings.preset == "ollama":
            require_untruncated_prompt(self._settings, self.client(), request, completion.usage)
        return completion

    def _read_body(self, response: Any, deadline: float) -> str:
        """Read the reply as one JSON body, within the deadline and the size limit.

        A server may answer in one piece, though it was asked to stream.
        """
        import httpx2

        kind = response.headers.get("Content-Type", "")
        streams = kind.lower().startswith("text/event-stream")
        max_bytes = _MAX_STREAM_BYTES if streams else _MAX_REPLY_BYTES
        too_slow = self._timeout_error(self._settings.longest_reply.total_seconds())
        chunks = read_chunks(self._settings, response, deadline, max_bytes, too_slow)
        if not streams:
            return b"".join(chunks).decode("utf-8-sig", "replace")
        bounded = httpx2.Response(
            200, headers={"Content-Type": kind}, content=chunks, request=response.http_request
        )
        return join_events(self._settings, (event.data for event in httpx2.EventSource(bounded)))

    def _endpoint(self) -> Any:
        """Return the SDK's chat completions endpoint, in its streaming form."""
        with sdk_import_lock:
            return self.client().chat.completions.with_streaming_response

    def client(self) -> Any:
        """Return the shared SDK client for this model's address and key."""
        secret = self._settings.api_key
        key = secret.get_secret_value() if secret else "none"
        if not (key.isascii() and key.isprintable()):
            raise api_key_error(self._settings, "it has characters that no key has")
        return _cached_client(self._settings.base_url, key, self._seconds)

    def _connection_error(self, cause: BaseException) -> TransientError:
        """Build the error for a connection that could not be made, timed out or broke."""
        import httpx2

        address = self._settings.base_url
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Unreachable(
                f"Cannot connect to the model at {address} ({cause}). "
                f"Check {self._settings.place_of('base_url')}, and that the server is running."
                + (_OLLAMA_ELSEWHERE if self._settings.preset == "ollama" else "")
            )
        if isinstance(cause, httpx2.TimeoutException):
            return self._timeout_error(self._seconds)
        return TransientError(
            f"The connection to the model at {address} broke ({cause}). Try again later."
        )

    def _timeout_error(self, seconds: float) -> TransientError:
        """Build the error for a model that did not answer within `seconds`."""
        return _TimedOut(
            f"The model at {self._settings.base_url} did not answer in {seconds:g} seconds. "
            f"Try again later, or raise {self._settings.place_of('timeout')}."
        )


@lru_cache(maxsize=32)
def _cached_client(address: str, key: str, seconds: float) -> Any:
    """Create an OpenAI SDK client, cached by address, key and timeout.

    A new one loads every certificate and opens a new connection.
    """
    import openai

    # The SDK fills these from OPENAI_* variables, which were not meant for this provider.
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    ambient = [line.partition(":")[0].strip() for line in custom]
    headers: dict[str, Any] = dict.fromkeys(
        ["OpenAI-Organization", "OpenAI-Project", *ambient], openai.omit
    )
    return openai.OpenAI(
        api_key=key,
        base_url=address,
        default_headers=headers | {"Authorization": f"Bearer {key}"},
        max_retries=0,
        timeout=openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
    )
