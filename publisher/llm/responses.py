"""Parses a chat model's reply, whether it came whole or as a stream of events."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from publisher.config.models import ModelSettings
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg
from publisher.llm.contract import (
    ChatMessage,
    ChatRequest,
    Completion,
    Usage,
    content_text,
    estimate_tokens,
)
from publisher.llm.errors import (
    classify_failure,
    content_filter_error,
    interrupted_reply_error,
    prompt_too_long_error,
)
from publisher.llm.prices import calculate_cost
from publisher.llm.request_body import model_identity

_FILTERED_REASONS = ("content_filter", "sensitive")
_OVERFLOW_REASON = "model_context_window_exceeded"
_ABANDONED_REASONS = ("aborted", "error", "insufficient_system_resource", "network_error")
# These arrive in pieces. Any other field that comes again, such as `role`, is a repeat.
_PIECEWISE = (
    "content",
    "reasoning",
    "reasoning_content",
    "refusal",
    "arguments",
    "text",
    "summary",
)


class _Call(BaseModel, extra="allow"):
    function: dict[str, Any]


class _Message(BaseModel, extra="allow"):
    content: str | list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _ChatReply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: Any = None


def parse_completion(settings: ModelSettings, request: ChatRequest, body: str) -> Completion:
    """Parse a response's body into a `Completion`, with its usage and cost.

    Raises if the body is an error, or if the reply was abandoned, filtered or out of context.
    """
    try:
        reply = _ChatReply.model_validate_json(body)
    except ValidationError:
        raise classify_failure(settings, 200, body) from None
    message = reply.choices[0].message.model_dump(exclude_unset=True)
    reason = reply.choices[0].finish_reason
    if reason in _ABANDONED_REASONS:
        raise interrupted_reply_error(settings, reason)
    if reason == _OVERFLOW_REASON:
        raise prompt_too_long_error(settings, reason)
    expected = estimate_tokens([request.messages, request.tools])
    usage = _parse_usage(reply.usage, expected, message)
    usage = replace(usage, cost=calculate_cost(usage, settings))
    # Gemini adds its reason: "content_filter: PROHIBITED_CONTENT".
    if str(reason).lower().startswith(_FILTERED_REASONS) or message.get("refusal"):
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


class _StreamChoice(BaseModel):
    delta: ChatMessage | None = None
    finish_reason: str | None = None
    usage: Any = None  # Kimi puts it here.


class _StreamChunk(BaseModel):
    choices: list[_StreamChoice] | None = None
    usage: Any = None
    error: Any = None


def join_events(settings: ModelSettings, events: Iterable[str]) -> str:
    """Join a streamed reply's events into the JSON body of an unstreamed one.

    The OpenAI SDK's accumulator needs an index on each tool call, which Gemini leaves out.
    """
    message: ChatMessage = {}
    reason, usage, ended = None, None, False
    for event in filter(None, events):
        if event.strip() == "[DONE]":
            ended = True
            continue
        try:
            chunk = _StreamChunk.model_validate_json(event)
        except ValidationError:
            raise classify_failure(settings, 200, event) from None
        if chunk.error:
            raise classify_failure(settings, 200, event)
        usage = chunk.usage or usage
        for choice in (chunk.choices or [])[:1]:
            delta = choice.delta or {}
            if isinstance(delta.get("content"), list):
                delta["content"] = content_text(delta["content"])
            _merge_delta(message, delta)
            reason, usage = choice.finish_reason or reason, choice.usage or usage
    if not (reason or ended):
        raise interrupted_reply_error(settings, msg("the stream ended early"))
    for call in message.get("tool_calls") or ():
        if isinstance(call, dict):
            call.pop("index", None)
    return json.dumps({"choices": [{"message": message, "finish_reason": reason}], "usage": usage})


def _merge_delta(whole: dict[str, Any], delta: dict[str, Any]) -> None:
    """Merge one streamed delta into the message so far, in place."""
    for key, new in delta.items():
        old = whole.get(key)
        if isinstance(new, list) and isinstance(old, list | None):
            parts = whole[key] = old or []
            for part in new:
                _add_part(parts, part)
        elif isinstance(new, dict) and isinstance(old, dict):
            _merge_delta(old, new)
        elif key in _PIECEWISE and isinstance(new, str) and isinstance(old, str):
            whole[key] = old + new
        elif new or old is None:
            whole[key] = new


def _add_part(parts: list[Any], part: Any) -> None:
    """Append a streamed part to the list, or merge it into the earlier part that it continues.

    A part is a tool call or a block of reasoning.
    """
    if isinstance(part, dict):
        index = part.get("index")
        same = (p for p in parts[::-1] if isinstance(p, dict) and p.get("index") == index)
        if (earlier := next(same, None)) is not None and not _starts_new_part(earlier, part):
            _merge_delta(earlier, part)
            return
    parts.append(part)


def _starts_new_part(earlier: dict[str, Any], part: dict[str, Any]) -> bool:
    """Tell whether a streamed part begins a new call or block, rather than continuing `earlier`.

    Some servers give every call the index 0, and some give none.
    """

    def differs(key: str) -> bool:
        """Tell whether both parts have this key, with different values."""
        return bool(part.get(key) and earlier.get(key) and part[key] != earlier[key])

    function = part.get("function")
    if not isinstance(function, dict):
        return differs("type") or differs("id")
    return bool(function.get("name")) and (differs("id") or part.get("index") is None)
