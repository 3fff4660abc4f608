"""Builds the body of a chat request, as each provider wants it."""

import re
from collections.abc import Sequence
from typing import Any

from publisher.config.models import ModelSettings
from publisher.domain.secrets import redact
from publisher.llm.contract import ORIGIN, ChatRequest, Message
from publisher.llm.workarounds import apply_workarounds

# These refuse `max_tokens`, and a temperature while they reason.
_OPENAI_REASONER = re.compile(r"o\d|gpt-(?:[5-9]|[12]\d)\b")
# These refuse tools on this endpoint unless reasoning is off.
_TOOLS_WITHOUT_REASONING = re.compile(r"gpt-(?:5\.[6-9]|6)\b")
# These cannot turn it off, so they take no tools here at all.
_ALWAYS_REASONING = re.compile(r"gpt-[\d.]+-astra|gpt-6\.[1-9]-sol")
# What Google accepts in place of a signature, on a call that another model made.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def model_identity(settings: ModelSettings) -> str:
    """Return "model at address", which tells this model from any other."""
    return f"{settings.model} at {redact(settings.base_url)}"


def supports_tool_calls(settings: ModelSettings) -> bool:
    """Tell whether the model is sent native tool calls, going by its settings or its name."""
    if settings.protocol:
        return settings.protocol == "tools"
    return not _ALWAYS_REASONING.match(settings.model)


def build_request_body(settings: ModelSettings, request: ChatRequest) -> dict[str, Any]:
    """Build a chat request's JSON body, with the provider's quirks and workarounds applied."""
    preset, sampling = settings.preset, request.sampling
    reasoner = _OPENAI_REASONER.match(settings.model)
    effort = "none" if request.tools and _TOOLS_WITHOUT_REASONING.match(settings.model) else None
    # JSON mode keeps many servers from calling tools.
    json_mode = request.wants_json and not request.tools
    cap = "max_completion_tokens" if reasoner or preset == "openai" else "max_tokens"
    body: dict[str, Any] = {
        "model": settings.model,
        "messages": _prepare_messages(settings, request.messages),
        "tools": list(request.tools) or None,
        "response_format": {"type": "json_object"} if json_mode else None,
        "reasoning_effort": effort,
        "temperature": None if reasoner and not effort else sampling.temperature,
        cap: sampling.max_tokens,
        # Only a stream shows that a slow reply is still arriving.
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if preset == "qwen":
        body["enable_thinking"] = False  # Thinking is billed as output, and is slow.
    if preset == "deepseek" and (sampling.temperature is not None or sampling.max_tokens):
        # While it thinks it ignores the temperature, and may spend the whole cap on thoughts.
        body["thinking"] = {"type": "disabled"}
    body = apply_workarounds(body, request.workarounds) | settings.extra_body
    return {key: value for key, value in body.items() if value is not None}


def _prepare_messages(settings: ModelSettings, messages: Sequence[Message]) -> list[Message]:
    """Adapt a conversation's messages for the model that is about to receive them.

    A model gets its own turns back whole, and another model's in the plainest form.
    """
    history: list[Message] = []
    ids: dict[str, str] = {}
    for place, original in enumerate(messages):
        message = {key: value for key, value in original.items() if key != ORIGIN}
        if message["role"] == "assistant":
            ids = {}
            if original.get(ORIGIN, model_identity(settings)) != model_identity(settings):
                message, ids = _convert_foreign_turn(settings, message, place)
            if settings.preset == "deepseek":
                message.setdefault("reasoning_content", "")
        elif message.get("tool_call_id") in ids:
            message["tool_call_id"] = ids[message["tool_call_id"]]
        history.append(message)
    return history


def _convert_foreign_turn(
    settings: ModelSettings, turn: Message, place: int
) -> tuple[Message, dict[str, str]]:
    """Strip another model's turn to its text and tool calls, and give the calls new ids.

    Returns the message, and the new ids by the old. Providers differ in the length and characters
    that they allow in an id.
    """
    message = {"role": "assistant", "content": turn["content"]}
    ids = {}
    for number, call in enumerate(turn.get("tool_calls", ())):
        ids[call["id"]] = f"c{place:04}{number:04}"
        plain = {"id": ids[call["id"]], "type": "function", "function": call["function"]}
        signed = {"extra_content": _UNSIGNED} if settings.preset == "gemini" else {}
        message.setdefault("tool_calls", []).append(plain | signed)
    return message, ids
