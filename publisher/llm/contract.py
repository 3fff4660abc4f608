"""Defines the requests that an agent sends to a language model, and the replies."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from publisher.domain.text import HAN

ChatMessage = dict[str, Any]
ORIGIN = "_origin"  # a key of each turn in a history, which is never sent

# Some servers leave thoughts in the content, at times with only one of the two tags.
_THOUGHTS = re.compile(
    r"\A\s*<think>(?P<opened>.*?)(?:</think>|\Z)"
    r"|\A(?P<unopened>(?:(?!<think>).)*?)(?<!`)</think>",
    re.DOTALL,
)


@dataclass(frozen=True)
class Sampling:
    """A request's temperature and limit on reply length. None leaves it to the provider."""

    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class ChatRequest:
    """The messages, tools and options of one call to a chat model."""

    messages: Sequence[ChatMessage]
    tools: Sequence[dict[str, Any]] = ()  # each as `Tool.schema` gives it
    sampling: Sampling = field(default_factory=Sampling)
    wants_json: bool = False
    workarounds: frozenset[str] = frozenset()  # for what the provider has refused before


@dataclass(frozen=True)
class Usage:
    """The tokens and cost of one or more model calls."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0  # a part of `input_tokens`
    cost: float | None = None  # in US dollars; None when the price is unknown

    @property
    def tokens(self) -> int:
        """Return the input and output tokens together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        """Add up tokens and costs.

        One unpriced call makes the total unknown: a partial sum would pass for the bill.
        """
        costs = [part.cost for part in (self, other) if part.tokens or part.cost is not None]
        known = [cost for cost in costs if cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            sum(known) if known and known == costs else None,
        )


@dataclass(frozen=True)
class ToolCall:
    """A model's request to call one tool."""

    id: str
    name: str
    arguments: str  # as the model wrote them, so not always JSON


@dataclass(frozen=True)
class Completion:
    """A model's reply to one request."""

    model: str
    message: ChatMessage  # the assistant's message as it came
    finish_reason: str | None
    usage: Usage
    origin: str = ""  # the one model and address that can read the message's extra fields

    @property
    def text(self) -> str:
        """Return the reply's text, without any `<think>` block."""
        return _THOUGHTS.sub("", self._content).strip()

    @property
    def reasoning(self) -> str:
        """Return the model's reasoning, from its own field or from a `<think>` block."""
        if apart := self.message.get("reasoning_content") or self.message.get("reasoning"):
            return str(apart).strip()
        found = _THOUGHTS.match(self._content)
        return (found["opened"] or found["unopened"] or "").strip() if found else ""

    @property
    def calls(self) -> tuple[ToolCall, ...]:
        """Return the reply's tool calls, each with a unique id and its arguments as a string."""
        calls: list[ToolCall] = []
        for place, raw in enumerate(self.message.get("tool_calls") or (), 1):
            function = raw.get("function") or {}
            arguments = function.get("arguments") or "{}"
            if not isinstance(arguments, str):
                arguments = json.dumps(arguments, ensure_ascii=False)
            call_id = str(raw.get("id") or "")
            if not call_id or any(call.id == call_id for call in calls):
                call_id = f"{call_id or 'call'}_{place}"
            calls.append(ToolCall(call_id, str(function.get("name") or "unnamed"), arguments))
        return tuple(calls)

    def to_history_message(self) -> ChatMessage:
        """Return the reply as a message that can be sent back in later requests.

        DeepSeek and Gemini insist on their own extra fields; others refuse nulls, empty turns and
        arguments that are not JSON.
        """
        message = {key: value for key, value in self.message.items() if value not in (None, [])}
        message.update(role="assistant", content=self._content)
        message[ORIGIN] = self.origin
        if self.calls:
            message["tool_calls"] = [
                {key: value for key, value in raw.items() if value is not None}
                | {"id": call.id, "type": "function", "function": _sanitize_call(call)}
                for raw, call in zip(self.message["tool_calls"], self.calls, strict=True)
            ]
        elif not self._content.strip():
            message["content"] = "(no answer)"
        return message

    @property
    def _content(self) -> str:
        return content_text(self.message.get("content"))


def content_text(content: object) -> str:
    """Return the text of a message's content, which is a string or a list of parts."""
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    return str(content or "")


def _sanitize_call(call: ToolCall) -> dict[str, str]:
    """Return a tool call's name and arguments in a form that every provider accepts."""
    try:
        usable = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        usable = False
    name = re.sub(r"[^\w-]", "_", call.name, flags=re.ASCII)[:64]
    return {"name": name, "arguments": call.arguments if usable else "{}"}


class ChatModel(Protocol):
    """A chat model, or a wrapper around one."""

    @property
    def name(self) -> str:
        """The name by which its provider knows the model."""

    def complete(self, request: ChatRequest) -> Completion:
        """Send one request and return the reply.

        It is safe to call from many threads. Failures are `OutsideError`s.
        """


@runtime_checkable
class SharedModel(Protocol):
    """A chat model that many runs share, though each must keep its own place among fallbacks."""

    def start_run(self, note: Callable[[str, str], None]) -> ChatModel:
        """Return the model for one run. `note` is as `Journal.note`."""


def estimate_tokens(value: object) -> int:
    """Estimate the tokens in a value's JSON: one for each Chinese character or four others."""
    others, han = re.subn(f"[{HAN}]", "", json.dumps(value, ensure_ascii=False))
    return han + len(others) // 4 + 1
