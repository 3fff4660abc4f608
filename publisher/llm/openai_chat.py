"""Any model behind an OpenAI-compatible chat endpoint."""

import os
import re
import time
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any

from publisher.config.models import ModelSettings
from publisher.domain.errors import TransientError, Unreachable
from publisher.llm.contract import ChatRequest, Completion
from publisher.llm.failures import failure_of, wrong_address, wrong_key
from publisher.llm.replies import completion_of

_CONNECT_SECONDS = 10
_LONGEST_PAUSE = 20  # A longer wait is the caller's to schedule.
_LARGEST_REPLY = 8_000_000
# These refuse `max_tokens`, and a temperature while they reason.
_OPENAI_REASONER = re.compile(r"o\d|gpt-(?:[5-9]|[12]\d)\b")
# These refuse tools on this endpoint unless reasoning is off.
_TOOLS_WITHOUT_REASONING = re.compile(r"gpt-(?:5\.[6-9]|6)\b")

_loading = Lock()  # The SDK imports its parts lazily, which threads must not do at once.


class _TimedOut(TransientError):
    """Not tried again at once: it would keep the caller waiting as long again."""


class OpenAIChat:
    def __init__(
        self,
        settings: ModelSettings,
        *,
        pauses: Sequence[float] = (0.5, 2.0),
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        """`pauses` holds the seconds to wait before each retry."""
        self.name = settings.model
        self._settings = settings
        self._pauses = pauses
        self._sleep = sleep
        self._seconds = settings.timeout.total_seconds()
        self._endpoint: Any = None

    def complete(self, request: ChatRequest) -> Completion:
        for pause in self._pauses:
            try:
                return self._attempt(request)
            except (Unreachable, _TimedOut):
                raise
            except TransientError as error:
                if (error.retry_after or 0) > _LONGEST_PAUSE:
                    raise
                self._sleep(max(pause, error.retry_after or 0))
        return self._attempt(request)

    def _attempt(self, request: ChatRequest) -> Completion:
        endpoint = self._load()
        import httpx2
        import openai

        ends = time.monotonic() + self._seconds
        body = bytearray()
        try:
            with endpoint.create(**self._parameters(request)) as response:
                # A busy provider drips blank lines, so the timeout of one read never fires.
                for chunk in response.iter_bytes():
                    body += chunk
                    if time.monotonic() > ends:
                        raise self._timed_out()
                    if len(body) > _LARGEST_REPLY:
                        raise wrong_address(self._settings, "its reply is over 8 MB")
        except openai.APIStatusError as error:
            wait = error.response.headers.get("Retry-After", "")
            seconds = float(wait) if re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", wait) else None
            text = error.response.text
            raise failure_of(self._settings, error.status_code, text, seconds) from None
        except openai.APIConnectionError as error:
            raise self._broken(error.__cause__ or error) from None
        except httpx2.HTTPError as error:
            raise self._broken(error) from None
        return completion_of(self._settings, request, body.decode("utf-8-sig", "replace"))

    def _parameters(self, request: ChatRequest) -> dict[str, Any]:
        reasoner = _OPENAI_REASONER.match(self.name)
        effort = "none" if request.tools and _TOOLS_WITHOUT_REASONING.match(self.name) else None
        # JSON mode keeps many servers from calling tools.
        json_mode = request.wants_json and not request.tools
        parameters = {
            "model": self.name,
            "messages": list(request.messages),
            "tools": list(request.tools) or None,
            "response_format": {"type": "json_object"} if json_mode else None,
            "reasoning_effort": effort,
            "temperature": None if reasoner and not effort else request.sampling.temperature,
            "max_completion_tokens" if reasoner else "max_tokens": request.sampling.max_tokens,
        }
        return {name: value for name, value in parameters.items() if value is not None}

    def _load(self) -> Any:
        with _loading:
            if self._endpoint is None:
                self._endpoint = self._client().chat.completions.with_streaming_response
            return self._endpoint

    def _client(self) -> Any:
        import openai

        secret = self._settings.api_key
        key = secret.get_secret_value() if secret else "none"
        if not (key.isascii() and key.isprintable()):
            raise wrong_key(self._settings)
        # The SDK fills these from OPENAI_* variables, which were not meant for this provider.
        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
        ambient = [line.partition(":")[0].strip() for line in custom]
        headers: dict[str, Any] = dict.fromkeys(
            ["OpenAI-Organization", "OpenAI-Project", *ambient], openai.omit
        )
        return openai.OpenAI(
            api_key=key,
            base_url=self._settings.base_url,
            default_headers=headers | {"Authorization": f"Bearer {key}"},
            max_retries=0,
            timeout=openai.Timeout(self._seconds, connect=min(self._seconds, _CONNECT_SECONDS)),
        )

    def _broken(self, cause: BaseException) -> TransientError:
        import httpx2

        address = self._settings.base_url
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return Unreachable(
                f"Cannot connect to the model at {address} ({cause}). "
                "Check the address in LLM_BASE_URL, and that the server is running."
            )
        if isinstance(cause, httpx2.TimeoutException):
            return self._timed_out()
        return TransientError(
            f"The connection to the model at {address} broke ({cause}). Try again later."
        )

    def _timed_out(self) -> TransientError:
        return _TimedOut(
            f"The model at {self._settings.base_url} did not answer in {self._seconds:g} seconds. "
            "Try again later, or raise the model's timeout setting."
        )
