"""Joins the events of a streamed reply into the body that a plain reply would have had."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError

from publisher.config.models import ModelSettings
from publisher.llm.contract import Message, content_text
from publisher.llm.failures import classify_failure, interrupted_reply_error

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


class _Choice(BaseModel):
    delta: Message | None = None
    finish_reason: str | None = None
    usage: Any = None  # Kimi puts it here.


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: Any = None
    error: Any = None


def join_events(settings: ModelSettings, events: Iterable[str]) -> str:
    """Join a streamed reply's events into the JSON body of an unstreamed one.

    The SDK's own accumulator needs an index on each tool call, which Gemini leaves out.
    """
    message: Message = {}
    reason, usage, ended = None, None, False
    for event in filter(None, events):
        if event.strip() == "[DONE]":
            ended = True
            continue
        try:
            chunk = _Chunk.model_validate_json(event)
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
        raise interrupted_reply_error(settings, "the stream ended early")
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
