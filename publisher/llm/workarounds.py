"""Chooses and applies the changes to a request that get it past a provider's refusal."""

import re
from dataclasses import replace
from typing import Any

from publisher.config.models import ModelSettings
from publisher.llm.contract import ChatRequest, Completion, Message

# Workarounds are stored, and shown to people, as these words.
TOOLS_AS_TEXT = "tools as text"
_OTHER_CAP = "the other name for max_tokens"
_BLANK_REASONING = "reasoning_content on every turn"
_NO_REASONING = "no reasoning_content"
_OMIT = "no {}"
_RENAME = "another name for the tool {}"

# Each field that a request can do without, and what a refusal may call it.
_OPTIONAL = {
    "response_format": r"response.format|json.(?:object|schema|mode)",
    "temperature": r"temperature",
    "enable_thinking": r"thinking",
    "thinking": r"thinking",
    "reasoning_effort": r"reasoning.effort",
    "stream_options": r"\bstream|include_usage",
    "stream": r"\bstream",
}
_CAPS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_UNKNOWN = re.compile(r"unsupported|not supported|unknown|unrecognized|not permitted|不支持")
_ABOUT_A_NAME = re.compile(r"(?:tool|function)[ _.]?name|reserved|工具名|函数名")
_ALIAS = "-tool"  # No tool's own name has a hyphen.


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
    if _UNKNOWN.search(words) and any(cap in ours and cap in words for cap in _CAPS):
        found.append(_OTHER_CAP)
    named = (name for name, called in _OPTIONAL.items() if re.search(called, words))
    return found + [_OMIT.format(name) for name in named if name in ours]


def guess_workarounds(settings: ModelSettings, body: dict[str, Any]) -> list[str]:
    """List workarounds that each drop an optional field, for a refusal that names no cause.

    Streaming is too widely supported to be suspected.
    """
    ours = _changeable_fields(settings, body)
    return [_OMIT.format(name) for name in _OPTIONAL if name in ours and "stream" not in name]


def _changeable_fields(settings: ModelSettings, body: dict[str, Any]) -> set[str]:
    """Return the fields that a workaround may change: all but the operator's `extra_body`."""
    return body.keys() - settings.extra_body.keys()


def apply_workarounds(body: dict[str, Any], workarounds: frozenset[str]) -> dict[str, Any]:
    """Return the request body with fields dropped or renamed, as these workarounds require."""
    body = {name: value for name, value in body.items() if _OMIT.format(name) not in workarounds}
    if "stream" not in body:
        body.pop("stream_options", None)
    if _OTHER_CAP in workarounds:
        body = {_CAPS.get(name, name): value for name, value in body.items()}
    if body.get("tools"):
        body["tools"] = [_with_alias(tool, workarounds) for tool in body["tools"]]
    return body | {"messages": [_adapt_turn(each, workarounds) for each in body["messages"]]}


def _adapt_turn(message: Message, workarounds: frozenset[str]) -> Message:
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
