"""What each provider is documented or reported to refuse, in its own words, for the stand-in."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.web import Reply


def refusal(status, message, code=None, headers=None):
    """Build an error reply in OpenAI's shape."""
    error = {"message": message, "type": "invalid_request_error", "code": code}
    return Reply({"error": error}, status, headers or {})


def turns(chat, role):
    """List a request's messages that have this role."""
    return [message for message in chat["messages"] if message["role"] == role]


def _calls_in(chat):
    return [call for turn in turns(chat, "assistant") for call in turn.get("tool_calls", ())]


def _asks_for_json(chat):
    return chat.get("response_format") == {"type": "json_object"}


def _openai(chat):
    fields = {name for part in (chat, *chat["messages"], *_calls_in(chat)) for name in part}
    foreign = {"max_tokens", "thinking", "enable_thinking", "reasoning_content", "extra_content"}
    if unknown := fields & foreign:
        yield f"Unknown parameter: {unknown}"
    if any(len(call["id"]) > 40 for call in _calls_in(chat)):
        yield "Invalid 'tool_calls[0].id': string too long."
    if not all(re.fullmatch(r"[\w-]+", c["function"]["name"], re.ASCII) for c in _calls_in(chat)):
        yield "Invalid 'tool_calls[0].function.name': string does not match pattern."
    if chat["model"].startswith("gpt-6") and chat.get("reasoning_effort") != "none":
        if "tools" in chat:
            yield "Function tools with reasoning_effort are not supported on this endpoint."
        if "temperature" in chat:
            yield "Unsupported parameter: 'temperature' is not supported with this model."


def _deepseek(chat):
    thinks = chat.get("thinking") != {"type": "disabled"}
    unreasoned = any("reasoning_content" not in turn for turn in turns(chat, "assistant"))
    if thinks and "tools" in chat and unreasoned:
        yield "The reasoning_content in the thinking mode must be passed back to the API."


def _qwen(chat):
    if any(each["function"]["name"] == "search" for each in chat.get("tools", ())):
        yield "Tool names are not allowed to be [search]"
    if chat.get("enable_thinking") is not False and not chat.get("stream"):
        yield "parameter.enable_thinking must be set to false for non-streaming calls"


def _qwen_thinking(chat):
    yield from _qwen(chat)
    if chat.get("enable_thinking") is False:
        yield "The value of the enable_thinking parameter is restricted to True."


def _gemini(chat):
    for call in _calls_in(chat):
        signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
        if signature not in ("signed", "skip_thought_signature_validator"):
            yield "Function call is missing a thought_signature."


def _kimi(chat):
    if chat.get("temperature", 1) != 1:
        yield "invalid temperature: only 1 is allowed for this model"
    for turn in turns(chat, "assistant"):
        if turn.get("tool_calls") and not turn.get("reasoning_content"):
            yield "thinking is enabled but reasoning_content is missing in a tool call message"


def _anthropic(chat):
    if _asks_for_json(chat):
        yield "response_format.type: Input should be 'json_schema'"


def _lmstudio(chat):
    if _asks_for_json(chat):
        yield "'response_format.type' must be 'json_schema' or 'text'"


@dataclass(frozen=True)
class ProviderQuirks:
    """The requests that one provider refuses, and its own replies for the usual errors."""

    form: Callable = lambda chat: ()  # gives the message of each 400 that a chat earns
    preset: str | None = None  # that its real address would pick
    filtered: Reply | None = None
    too_long: Reply | None = None
    no_credit: Reply | None = None
    no_model: Reply | None = None


_DASHSCOPE = {
    "preset": "qwen",
    "filtered": refusal(400, "Input may contain inappropriate content.", "data_inspection_failed"),
    "no_credit": refusal(403, "The free tier has been exhausted.", "AllocationQuota.FreeTierOnly"),
    "no_model": refusal(404, "Unsupported for OpenAI compatibility mode.", "model_not_supported"),
}
PROVIDERS = {
    "openai": ProviderQuirks(
        _openai,
        "openai",
        too_long=refusal(
            429,
            "Request too large for gpt-6-luna on tokens per min (TPM): Limit 30000, Requested "
            "31538. The input or output tokens must be reduced in order to run successfully.",
            "rate_limit_exceeded",
        ),
        no_credit=refusal(429, "You exceeded your current quota.", "insufficient_quota"),
    ),
    "deepseek": ProviderQuirks(
        _deepseek,
        "deepseek",
        filtered=refusal(400, "Content Exists Risk"),
        no_credit=refusal(402, "Insufficient Balance"),
    ),
    "qwen": ProviderQuirks(_qwen, **_DASHSCOPE),
    "qwen-thinking": ProviderQuirks(_qwen_thinking, **_DASHSCOPE),
    "gemini": ProviderQuirks(
        _gemini,
        "gemini",
        no_credit=refusal(429, "Your prepayment credits are depleted.", 429),
        no_model=refusal(404, "This model is no longer available to new users.", 404),
    ),
    "kimi": ProviderQuirks(
        _kimi,
        no_credit=refusal(429, "Your account is suspended.", "exceeded_current_quota_error"),
        no_model=refusal(404, "Not found the model kimi-k9 or Permission denied"),
    ),
    "glm": ProviderQuirks(
        filtered=refusal(400, "系统检测到输入或生成内容可能包含不安全或敏感内容", "1301"),
        too_long=refusal(400, "Prompt exceeds max length", "1261"),
        no_credit=refusal(429, "请充值。", "1113"),
    ),
    "volcengine": ProviderQuirks(
        filtered=refusal(
            400, "The input may contain sensitive information.", "SensitiveContentDetected"
        ),
    ),
    "openrouter": ProviderQuirks(
        filtered=refusal(403, "This model requires moderation. Your input was flagged.", 403),
        no_credit=refusal(402, "Insufficient credits.", 402),
    ),
    "anthropic": ProviderQuirks(
        _anthropic, no_credit=refusal(400, "Your credit balance is too low to access the API.")
    ),
    "ollama": ProviderQuirks(preset="ollama"),
    "lmstudio": ProviderQuirks(_lmstudio),
}
