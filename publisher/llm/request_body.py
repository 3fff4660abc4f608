"""Builds a chat request's body, with each provider's quirks and the workarounds for refusals."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from publisher.config.models import ModelSettings
from publisher.domain.secrets import redact
from publisher.i18n import msg
from publisher.llm.contract import ORIGIN, ChatMessage, ChatRequest, Completion

# These refuse `max_tokens`, and a temperature while they reason.
_OPENAI_REASONER = re.compile(r"o\d|gpt-(?:[5-9]|[12]\d)\b")
# These refuse tools on this endpoint unless reasoning is off.
_TOOLS_WITHOUT_REASONING = re.compile(r"gpt-(?:5\.[6-9]|6)\b")
# These cannot turn it off, so they take no tools here at all.
_ALWAYS_REASONING = re.compile(r"gpt-[\d.]+-astra|gpt-6\.[1-9]-sol")
# What Google accepts in place of a signature, on a call that another model made.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}

# Workarounds are stored as these words.
TOOLS_AS_TEXT = "tools as text"
_OTHER_CAP = "the other name for max_tokens"
_BLANK_REASONING = "reasoning_content on every turn"
_NO_REASONING = "no reasoning_content"
_OMIT = "no {}"
_RENAME = "another name for the tool {}"
# Each field that a request can do without, and what a refusal may call it.
_OPTIONAL_FIELDS = {
    "response_format": r"response.format|json.(?:object|schema|mode)",
    "temperature": r"temperature",
    "enable_thinking": r"thinking",
    "thinking": r"thinking",
    "reasoning_effort": r"reasoning.effort",
    "stream_options": r"\bstream|include_usage",
    "stream": r"\bstream",
}
_OTHER_CAP_NAME = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_UNKNOWN = re.compile(r"unsupported|not supported|unknown|unrecognized|not permitted|不支持")
_ABOUT_A_NAME = re.compile(r"(?:tool|function)[ _.]?name|reserved|工具名|函数名")
_ALIAS = "-tool"  # No tool's own name has a hyphen.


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
    provider, sampling = settings.detected_provider, request.sampling
    reasoner = _OPENAI_REASONER.match(settings.model)
    effort = "none" if request.tools and _TOOLS_WITHOUT_REASONING.match(settings.model) else None
    # JSON mode keeps many servers from calling tools.
    json_mode = request.wants_json and not request.tools
    cap = "max_completion_tokens" if reasoner or provider == "openai" else "max_tokens"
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
    if provider == "qwen":
        body["enable_thinking"] = False  # Thinking is billed as output, and is slow.
    if provider == "deepseek" and (sampling.temperature is not None or sampling.max_tokens):
        # While it thinks it ignores the temperature, and may spend the whole cap on thoughts.
        body["thinking"] = {"type": "disabled"}
    body = apply_workarounds(body, request.workarounds) | settings.extra_body
    return {key: value for key, value in body.items() if value is not None}


def _prepare_messages(
    settings: ModelSettings, messages: Sequence[ChatMessage]
) -> list[ChatMessage]:
    """Adapt a conversation's messages for the model that is about to receive them.

    A model gets its own turns back whole, and another model's in the plainest form.
    """
    history: list[ChatMessage] = []
    ids: dict[str, str] = {}
    for place, original in enumerate(messages):
        message = {key: value for key, value in original.items() if key != ORIGIN}
        if message["role"] == "assistant":
            ids = {}
            if original.get(ORIGIN, model_identity(settings)) != model_identity(settings):
                message, ids = _convert_foreign_turn(settings, message, place)
            if settings.detected_provider == "deepseek":
                message.setdefault("reasoning_content", "")
        elif message.get("tool_call_id") in ids:
            message["tool_call_id"] = ids[message["tool_call_id"]]
        history.append(message)
    return history


def _convert_foreign_turn(
    settings: ModelSettings, turn: ChatMessage, place: int
) -> tuple[ChatMessage, dict[str, str]]:
    """Strip another model's turn to its text and tool calls, and give the calls new ids.

    Returns the message, and the new ids by the old. Providers differ in the length and characters
    that they allow in an id.
    """
    message = {"role": "assistant", "content": turn["content"]}
    ids = {}
    for number, call in enumerate(turn.get("tool_calls", ())):
        ids[call["id"]] = f"c{place:04}{number:04}"
        plain = {"id": ids[call["id"]], "type": "function", "function": call["function"]}
        signed = {"extra_content": _UNSIGNED} if settings.detected_provider == "gemini" else {}
        message.setdefault("tool_calls", []).append(plain | signed)
    return message, ids


def describe_workaround(workaround: str) -> str:
    """Return a workaround's stored name as a translatable message."""
    known = {
        TOOLS_AS_TEXT: msg("tools as text"),
        _OTHER_CAP: msg("the other name for max_tokens"),
        _BLANK_REASONING: msg("reasoning_content on every turn"),
    }
    if workaround in known:
        return known[workaround]
    name = workaround.rpartition(" ")[2]
    if workaround == _RENAME.format(name):
        return msg("another name for the tool {name}", name=name)
    return msg("no {field}", field=name)


def suggest_workarounds(words: str, settings: ModelSettings, body: dict[str, Any]) -> list[str]:
    """List the workarounds that a refusal's lower-cased `words` point to, the likeliest first."""
    found = []
    if _ABOUT_A_NAME.search(words):
        names = (tool["function"]["name"] for tool in body.get("tools", ()))
        said = set(re.findall(r"\w+", words, re.ASCII))
        found += [_RENAME.format(name) for name in names if name.lower() in said]
    if "reasoning_content" in words:
        found.append(_NO_REASONING if _UNKNOWN.search(words) else _BLANK_REASONING)
    ours = _changeable_fields(settings, body)
    if _UNKNOWN.search(words) and any(cap in ours and cap in words for cap in _OTHER_CAP_NAME):
        found.append(_OTHER_CAP)
    named = (name for name, called in _OPTIONAL_FIELDS.items() if re.search(called, words))
    return found + [_OMIT.format(name) for name in named if name in ours]


def guess_workarounds(settings: ModelSettings, body: dict[str, Any]) -> list[str]:
    """List workarounds that each drop an optional field, for a refusal that names no cause.

    Streaming is too widely supported to be suspected.
    """
    ours = _changeable_fields(settings, body)
    return [
        _OMIT.format(name) for name in _OPTIONAL_FIELDS if name in ours and "stream" not in name
    ]


def _changeable_fields(settings: ModelSettings, body: dict[str, Any]) -> set[str]:
    """Return the fields that a workaround may change: all but the operator's `extra_body`."""
    return body.keys() - settings.extra_body.keys()


def apply_workarounds(body: dict[str, Any], workarounds: frozenset[str]) -> dict[str, Any]:
    """Return the request body with fields dropped or renamed, as these workarounds require."""
    body = {name: value for name, value in body.items() if _OMIT.format(name) not in workarounds}
    if "stream" not in body:
        body.pop("stream_options", None)
    if _OTHER_CAP in workarounds:
        body = {_OTHER_CAP_NAME.get(name, name): value for name, value in body.items()}
    if body.get("tools"):
        body["tools"] = [_with_alias(tool, workarounds) for tool in body["tools"]]
    return body | {"messages": [_adapt_turn(each, workarounds) for each in body["messages"]]}


def _adapt_turn(message: ChatMessage, workarounds: frozenset[str]) -> ChatMessage:
    """Apply the workarounds for tool names and `reasoning_content` to an assistant's message."""
    if message["role"] != "assistant":
        return message
    message = dict(message)
    if calls := message.get("tool_calls"):
        message["tool_calls"] = [_with_alias(call, workarounds) for call in calls]
    if _NO_REASONING in workarounds:
        message.pop("reasoning_content", None)
    elif _BLANK_REASONING in workarounds:  # Kimi refuses an empty one too.
        message["reasoning_content"] = message.get("reasoning_content") or " "
    return message


def _with_alias(tool_or_call: dict[str, Any], workarounds: frozenset[str]) -> dict[str, Any]:
    """Return the tool or call under its alias, if the provider has refused its real name."""
    name = tool_or_call.get("function", {}).get("name")
    if _RENAME.format(name) not in workarounds:
        return tool_or_call
    return _with_function_name(tool_or_call, name + _ALIAS)


def restore_tool_names(completion: Completion, request: ChatRequest) -> Completion:
    """Change aliased tool names in a reply back to the real ones.

    Agents, the journal and other models then know each tool by its own name only.
    """
    calls = []
    for call in completion.message.get("tool_calls") or ():
        name = str(call["function"].get("name")).removesuffix(_ALIAS)
        calls.append(
            _with_function_name(call, name) if _RENAME.format(name) in request.workarounds else call
        )
    if not calls:
        return completion
    return replace(completion, message=completion.message | {"tool_calls": calls})


def _with_function_name(tool_or_call: dict[str, Any], name: str) -> dict[str, Any]:
    """Return a copy of a tool's definition or call, with its function's name replaced."""
    return tool_or_call | {"function": tool_or_call["function"] | {"name": name}}
