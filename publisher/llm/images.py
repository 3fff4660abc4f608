"""Any image model behind OpenAI's images API."""

import time
from base64 import b64decode
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from publisher.config.covers import CoverSettings
from publisher.domain.errors import PermanentError, TransientError
from publisher.llm.failures import failure_of
from publisher.llm.openai_chat import OpenAIChat, loading
from publisher.net.http import Http, host_of
from publisher.render.images import MOST_BYTES


class _Picture(BaseModel):
    b64_json: str | None = None
    url: str | None = None


class _Tokens(BaseModel):
    input_tokens: int | None = Field(None, ge=0, lt=2**31)
    output_tokens: int | None = Field(None, ge=0, lt=2**31)


class _Reply(BaseModel):
    data: list[_Picture] = Field(min_length=1)
    usage: _Tokens | None = None


@dataclass(frozen=True)
class Painting:
    """Paid for, whether or not its picture can then be had."""

    input_tokens: int
    output_tokens: int
    url: str | None
    base64: str | None = field(repr=False)

    def picture(self, http: Http) -> bytes:
        if self.base64 or not self.url:
            try:
                return b64decode((self.base64 or "").rpartition(",")[2])  # It may be a data: URI.
            except ValueError:
                raise PermanentError("The image model sent a garbled picture.") from None
        response = http.get(self.url, seconds=60, max_bytes=MOST_BYTES)
        if response.status != 200:
            host = host_of(self.url)
            raise PermanentError(f"{host} did not hand over the picture (HTTP {response.status}).")
        return response.body


def paint(settings: CoverSettings, prompt: str) -> Painting:
    """One attempt, since a second could be billed too."""
    connection = settings.connection
    with loading:
        client = OpenAIChat(connection).client()
        endpoint = client.images.with_streaming_response
    with client:
        body = _ask(endpoint, settings, prompt)
    try:
        reply = _Reply.model_validate_json(body)
    except ValidationError:
        raise failure_of(connection, 200, body[:5000].decode(errors="replace")) from None
    usage, first = reply.usage or _Tokens(), reply.data[0]
    return Painting(usage.input_tokens or 0, usage.output_tokens or 0, first.url, first.b64_json)


def _ask(endpoint: Any, settings: CoverSettings, prompt: str) -> bytearray:
    import httpx2
    import openai

    where = f"The image model at {settings.base_url}"
    ends = time.monotonic() + settings.connection.timeout.total_seconds()
    body = bytearray()
    try:
        with endpoint.generate(model=settings.model, prompt=prompt, size=settings.size) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > ends or len(body) > MOST_BYTES * 1.5:
                    raise TransientError(f"{where} sent a reply that is too slow or too large.")
    except openai.APIStatusError as error:
        raise failure_of(settings.connection, error.status_code, error.response.text) from None
    except (openai.APIConnectionError, httpx2.HTTPError) as error:
        raise TransientError(
            f"{where} gave no answer ({error.__cause__ or error}). "
            "Check covers.base_url in publisher.yaml."
        ) from None
    return body
