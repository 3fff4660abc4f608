"""A strict stand-in for an OpenAI-compatible chat endpoint."""

import json
import re
from collections import deque
from dataclasses import dataclass, field
from itertools import count

import pytest

from tests.support.web import Reply, Site


@dataclass(frozen=True)
class Calls:
    """Tool calls, as (name, arguments) pairs. Arguments given as text are sent unchanged."""

    wanted: tuple
    extra: dict = field(default_factory=dict)  # more fields of the message


@dataclass(frozen=True)
class Says:
    text: str | None
    finish_reason: str | None = "stop"
    extra: dict = field(default_factory=dict)


def calls(*wanted, **extra):
    return Calls(wanted, extra)


def refusal(status, message, code=None, headers=None):
    error = {"message": message, "type": "invalid_request_error", "code": code}
    return Reply({"error": error}, status, headers or {})


class ModelStandIn(Site):
    """`respond` maps a chat to text, a dict (sent as JSON), `Calls`, `Says`, a `Reply` or DROP."""

    api_key = "sk-stand-in-0123456789"
    model = "stand-in"
    provider = None  # a name in `_RULES` adds that provider's own refusals
    takes_tools = True

    def __init__(self):
        super().__init__()
        self.base_url = f"{self.url}/v1"
        self.chats = []
        self._ids = count(1)
        self.script()

    @property
    def env(self):
        return {"LLM_BASE_URL": self.base_url, "LLM_API_KEY": self.api_key, "LLM_MODEL": self.model}

    @property
    def settings(self):
        """Its entry under `models` in publisher.yaml."""
        given = {"model": self.model, "base_url": self.base_url, "api_key": self.api_key}
        return given | {"provider": self.provider}

    def script(self, *replies):
        """Give these replies in order, and refuse any further request."""
        left = deque(replies)
        self.respond = lambda _: left.popleft() if left else refusal(400, "The script has ended.")

    def answer(self, request):
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return refusal(404, f"Invalid URL ({request.method} {request.path})")
        given = request.headers.get("Authorization", "")
        if given != f"Bearer {self.api_key}":
            return refusal(401, f"Incorrect API key provided: {given[7:]}", "invalid_api_key")
        chat = request.json()
        if chat.get("model") != self.model:
            return refusal(
                404, f"The model `{chat.get('model')}` does not exist", "model_not_found"
            )
        if problem := _wrong_parameter(chat) or _wrong_message(chat["messages"]):
            return refusal(400, problem)
        if not self.takes_tools and ("tools" in chat or _turns(chat, "tool")):
            return refusal(400, f"registry.ollama.ai/library/{self.model} does not support tools")
        if self.provider and (problem := _RULES[self.provider](chat)):
            return refusal(400, problem)
        self.chats.append(chat)
        reply = self.respond(chat)
        return reply if isinstance(reply, Reply) else Reply(self._completion(chat, reply))

    def _completion(self, chat, reply):
        if isinstance(reply, Calls):
            message = {"content": None, "tool_calls": [self._call(*one) for one in reply.wanted]}
            reason = "tool_calls"
        else:
            reply = reply if isinstance(reply, Says) else Says(_as_text(reply))
            message, reason = {"content": reply.text}, reply.finish_reason
        message = {"role": "assistant", **message, **reply.extra}
        if self.provider == "deepseek":
            message.setdefault("reasoning_content", "Let me think.")
        sent, received = _tokens([chat["messages"], chat.get("tools")]), _tokens(message)
        return {
            "id": f"chatcmpl-{next(self._ids)}",
            "object": "chat.completion",
            "model": self.model,
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": sent,
                "completion_tokens": received,
                "total_tokens": sent + received,
            },
        }

    def _call(self, name, arguments):
        function = {"name": name, "arguments": _as_text(arguments)}
        call = {"id": f"call_{next(self._ids)}", "type": "function", "function": function}
        if self.provider == "gemini":
            call["id"] += "_" + "f" * 40
            call["extra_content"] = {"google": {"thought_signature": "signed"}}
        return call


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _tokens(value):
    return len(_as_text(value).encode()) // 4 + 1


def _wrong_parameter(chat):
    if nulls := [name for name, value in chat.items() if value is None]:
        return f"Invalid type for '{nulls[0]}': got null."
    if not chat.get("messages") or chat.get("tools") == []:
        return "'messages' and 'tools' may not be empty."
    if any(tool.get("type") != "function" for tool in chat.get("tools", ())):
        return "Every tool must have the type 'function'."
    if "response_format" in chat and "json" not in _as_text(chat["messages"]).lower():
        return "'messages' must contain the word 'json' to use 'response_format'."
    return None


def _wrong_message(messages):
    awaited = []
    for message in messages:
        if any(name.startswith("_") for name in message):
            return "A message has a field that is not in the protocol."
        if message["role"] == "tool":
            if message.get("tool_call_id") not in awaited:
                return "A message with role 'tool' must answer a preceding tool call."
            awaited.remove(message["tool_call_id"])
        elif awaited:
            break
        else:
            awaited = [call["id"] for call in message.get("tool_calls", ())]
            if not all(awaited) or len(set(awaited)) < len(awaited):
                return "Every tool call needs an id of its own."
        if not message.get("content") and not message.get("tool_calls"):
            return "A message needs content or tool calls."
    return f"These tool calls have no tool message: {awaited}" if awaited else None


def _turns(chat, role):
    return [message for message in chat["messages"] if message["role"] == role]


def _calls_in(chat):
    return [call for turn in _turns(chat, "assistant") for call in turn.get("tool_calls", ())]


def _openai(chat):
    fields = {name for part in (chat, *chat["messages"], *_calls_in(chat)) for name in part}
    foreign = {"max_tokens", "thinking", "enable_thinking", "reasoning_content", "extra_content"}
    if unknown := fields & foreign:
        return f"Unknown parameter: {unknown}"
    if any(len(call["id"]) > 40 for call in _calls_in(chat)):
        return "Invalid 'tool_calls[0].id': string too long."
    if not all(re.fullmatch(r"[\w-]+", c["function"]["name"], re.ASCII) for c in _calls_in(chat)):
        return "Invalid 'tool_calls[0].function.name': string does not match pattern."
    return None


def _deepseek(chat):
    thinks = chat.get("thinking") != {"type": "disabled"}
    unreasoned = any("reasoning_content" not in turn for turn in _turns(chat, "assistant"))
    if thinks and "tools" in chat and unreasoned:
        return "The reasoning_content in the thinking mode must be passed back to the API."
    return None


def _qwen(chat):
    if chat.get("enable_thinking") is not False:
        return "parameter.enable_thinking must be set to false for non-streaming calls"
    return None


def _gemini(chat):
    for call in _calls_in(chat):
        signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
        if signature not in ("signed", "skip_thought_signature_validator"):
            return "Function call is missing a thought_signature."
    return None


_RULES = {
    "openai": _openai,
    "deepseek": _deepseek,
    "qwen": _qwen,
    "gemini": _gemini,
    "ollama": lambda _: None,
}


@pytest.fixture
def model():
    with ModelStandIn() as started:
        yield started
