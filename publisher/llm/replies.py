"""Parses the body of a chat completion response."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from publisher.config.models import ModelSettings
from publisher.domain.text import one_line, shorten
from publisher.llm.contract import ChatRequest, Completion, Usage
from publisher.llm.failures import (
    classify_failure,
    content_filter_error,
    interrupted_reply_error,
    prompt_too_long_error,
)
from publisher.llm.presets import model_identity
from publisher.llm.prices import cost_of
from publisher.llm.tokens import estimate_tokens

_FILTERED = ("content_filter", "sensitive")
_OVERFLOWED = "model_context_window_exceeded"
_ABANDONED = ("aborted", "error", "insufficient_system_resource", "network_error")


class _Call(BaseModel, extra="allow"):
    function: dict[str, Any]


class _Message(BaseModel, extra="allow"):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Reply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None


def parse_completion(settings: ModelSettings, request: ChatRequest, body: str) -> Completion:
    """Parse a response's body into a `Completion`, with its usage and cost.

    Raises if the body is an error, or if the reply was abandoned, filtered or out of context.
    """
    try:
        reply = _Reply.model_validate_json(body)
    except ValidationError:
        raise classify_failure(settings, 200, body) from None
    message = reply.choices[0].message.model_dump(exclude_unset=True)
    reason = reply.choices[0].finish_reason
    if reason in _ABANDONED:
        raise interrupted_reply_error(settings, reason)
    if reason == _OVERFLOWED:
        raise prompt_too_long_error(settings, reason)
    expected = estimate_tokens([request.messages, request.tools])
    usage = _parse_usage(reply.usage, expected, message)
    usage = replace(usage, cost=cost_of(usage, settings))
    # Gemini adds its reason: "content_filter: PROHIBITED_CONTENT".
    if str(reason).lower().startswith(_FILTERED) or message.get("refusal"):
        error = content_filter_error(
            settings, shorten(one_line(str(message.get("refusal") or reason)), 300)
        )
        error.usage = usage
        raise error
    return Completion(settings.model, message, reason, usage, model_identity(settings))


def _parse_usage(reported: Any, expected: int, message: dict[str, Any]) -> Usage:
    """Read the token counts that the provider reported, and estimate any that are missing."""
    sent = _token_count(reported, "prompt_tokens")
    # Gemini counts thinking in the total only.
    beyond_prompt = _token_count(reported, "total_tokens") - sent if sent else 0
    received = max(_token_count(reported, "completion_tokens"), beyond_prompt)
    cached = _token_count(reported, "prompt_tokens_details", "cached_tokens")
    return Usage(
        sent or expected,
        received or estimate_tokens(message),
        min(cached or _token_count(reported, "prompt_cache_hit_tokens"), sent),
    )


def _token_count(usage: Any, *path: str) -> int:
    """Return the count at `path` in a usage block, or 0 if it is missing or malformed.

    A paid answer is not thrown away over an odd usage block.
    """
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return max(usage, 0) if isinstance(usage, int) else 0
