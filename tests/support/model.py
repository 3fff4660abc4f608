"""A strict stand-in for an OpenAI-compatible chat endpoint."""

import json
from collections import deque
from dataclasses import dataclass, field
from itertools import count

import pytest

from tests.support.providers import PROVIDERS, refusal, turns
from tests.support.web import Reply, Site

STREAM = {"Content-Type": "text/event-stream; charset=utf-8"}


@dataclass(frozen=True)
class Calls:
    """Tool calls, as (name, arguments) pairs. Arguments given as text are sent unchanged."""

    wanted: tuple
    extra: dict = field(default_factory=dict)  # more fields of the message


@dataclass(frozen=True)
class Says:
    """A text reply, with its finish reason and any more fields of the message."""

    text: str | None
    finish_reason: str | None = "stop"
    extra: dict = field(default_factory=dict)


def calls(*wanted, **extra):
    """Build a reply that calls tools, given as (name, arguments) pairs."""
    return Calls(wanted, extra)


class ModelStandIn(Site):
    """`respond` maps a chat to text, a dict (sent as JSON), `Calls`, `Says`, a `Reply` or DROP."""

    api_key = "sk-stand-in-0123456789"
    model = "stand-in"
    provider = None  # a name in `PROVIDERS` adds that provider's own refusals
    takes_tools = True
    streams = True  # when it is asked to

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
        return given | {"provider": self.provider and PROVIDERS[self.provider].preset}

    def script(self, *replies):
        """Give these replies in order, and refuse any further request."""
        left = deque(replies)
        self.respond = lambda _: left.popleft() if left else refusal(400, "The script has ended.")

    def answer(self, request):
        if request.path in self.pages:
            return super().answer(request)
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
        if not self.takes_tools and ("tools" in chat or turns(chat, "tool")):
            return refusal(400, f"registry.ollama.ai/library/{self.model} does not support tools")
        for problem in PROVIDERS[self.provider].form(chat) if self.provider else ():
            return refusal(400, problem)
        streams, options = chat.pop("stream", False), chat.pop("stream_options", {})
        self.chats.append(chat)
        reply = self.respond(chat)
        if isinstance(reply, Reply):
            return reply
        completion = self._completion(chat, reply)
        if streams and self.streams:
            events = b"".join(map(event, _chunks(completion, options.get("include_usage"))))
            return Reply(events + event("[DONE]"), headers=STREAM)
        return Reply(completion)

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


def event(data):
    """Encode one server-sent event."""
    return f"data: {_as_text(data)}\n\n".encode()


def delta(finish_reason=None, **fields):
    """Build one chunk of a streamed reply."""
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def _chunks(completion, with_usage):
    """The content, and each call's arguments, come in two pieces."""
    [choice] = completion["choices"]
    message = dict(choice["message"])
    wanted, content = message.pop("tool_calls", ()), message.get("content")
    if isinstance(content, str):
        yield delta(**message | {"content": content[:9]})
        yield delta(content=content[9:])
    else:
        yield delta(**message)
    for index, call in enumerate(wanted):
        arguments = _as_text(call["function"]["arguments"])
        opening = call["function"] | {"arguments": arguments[:5]}
        yield delta(tool_calls=[call | {"index": index, "function": opening}])
        yield delta(tool_calls=[{"index": index, "function": {"arguments": arguments[5:]}}])
    yield delta(choice["finish_reason"])
    if with_usage:
        yield {"choices": [], "usage": completion["usage"]}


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


@pytest.fixture
def model():
    with ModelStandIn() as started:
        yield started


@pytest.fixture
def model_in_environment(model, monkeypatch):
    """Point the LLM_ variables, which the library reads, at the stand-in."""
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
