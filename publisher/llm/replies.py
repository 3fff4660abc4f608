"""Reads a chat completion from the wire."""

import json
import re
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from publisher.config.models import ModelSettings
from publisher.domain.errors import TransientError
from publisher.domain.text import HAN, one_line, shorten
from publisher.llm.contract import ChatRequest, Completion, Usage
from publisher.llm.failures import failure_of, filtered
from publisher.llm.prices import cost_of

_FILTERED = ("content_filter", "sensitive")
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


def completion_of(settings: ModelSettings, request: ChatRequest, body: str) -> Completion:
    try:
        reply = _Reply.model_validate_json(body)
    except ValidationError:
        raise failure_of(settings, 200, body) from None
    message = reply.choices[0].message.model_dump(exclude_unset=True)
    reason = reply.choices[0].finish_reason
    if reason in _FILTERED or message.get("refusal"):
        raise filtered(settings, shorten(one_line(str(message.get("refusal") or reason)), 300))
    if reason in _ABANDONED:
        raise TransientError(
            f"The model at {settings.base_url} broke off its answer ({reason}). Try again later."
        )
    sent = _count(reply.usage, "prompt_tokens")
    # Gemini counts thinking in the total only.
    beyond_prompt = _count(reply.usage, "total_tokens") - sent if sent else 0
    received = max(_count(reply.usage, "completion_tokens"), beyond_prompt)
    cached = _count(reply.usage, "prompt_tokens_details", "cached_tokens")
    usage = Usage(
        sent or _estimate([request.messages, request.tools]),
        received or _estimate(message),
        min(cached or _count(reply.usage, "prompt_cache_hit_tokens"), sent),
    )
    usage = replace(usage, cost=cost_of(usage, settings.model, settings.base_url))
    return Completion(settings.model, message, reason, usage)


def _count(usage: Any, *path: str) -> int:
    """A paid answer is not thrown away over an odd usage block."""
    for key in path:
        usage = usage.get(key) if isinstance(usage, dict) else None
    return max(usage, 0) if isinstance(usage, int) else 0


def _estimate(value: object) -> int:
    """About a token for each Chinese character, and for four of any other."""
    others, han = re.subn(f"[{HAN}]", "", json.dumps(value, ensure_ascii=False))
    return han + len(others) // 4 + 1
