"""Classifies a provider's error responses, in messages that say which setting to look at."""

import json
import re
from urllib.parse import urlsplit

from publisher.config.models import ModelSettings
from publisher.domain.errors import CredentialsError, OutsideError, PermanentError, TransientError
from publisher.domain.secrets import MASK, redact
from publisher.domain.text import one_line, shorten, strip_controls
from publisher.llm.contract import Usage

# Providers disagree on statuses and on the shape of the body, so the whole body is searched.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](?:balance|user_quota)|credit_balance_exhausted|spend_limit_exceeded"
    r'|exceeded_current_quota|arrearage|"code": "?1113\b|余额不足'
    r"|credit balance is too low|credits are depleted|freetieronly|accountoverdue"
)
_CONTENT_FILTER = re.compile(
    r'content exists risk|data_?inspection_?failed|content_(?:filter|policy)|"code": "?1301\b'
    r"|sensitivecontentdetected|requires moderation|input was flagged"
)
_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|prompt is too long|range of input length"
    r"|input token count|exceeded model token limit|exceeds max length"
    r'|"code": "?1261\b'
)
# OpenAI says this with a 429, though no wait would let the request through.
_OVER_THE_RATE_LIMIT = re.compile(r"request too large")
_WRONG_KEY = re.compile(r"api[_ ]key[_ ](?:is )?(?:not valid|invalid|expired)|valid[_ ]api[_ ]key")
_WRONG_MODEL = re.compile(
    r'model_not_found|\bmodels?\b(?:(?!": ).){0,100}?not (?:found|exist)|(?:invalid|unknown) model'
    r"|supported api model names|模型不存在|not a valid model|no models loaded"
)
_NO_TOOLS = re.compile(
    r"(?:not support|unsupported|no endpoints found that support|unrecognized request argument)"
    r"[^.,]{0,30}?\b(?:tool|function[_ ]call)"
    r"|\b(?:tools?|function[_ ]?call(?:s|ing)?)\b[^.,]{0,40}?"
    r"(?:not (?:supported|enabled)|unsupported)"
    r"|enable-auto-tool-choice|requires --jinja|不支持.{0,6}(?:工具|函数|tool|function)"
)
_MIN_KEY_LENGTH = 8  # A shorter one is a placeholder, such as "ollama".


class BadRequest(PermanentError):
    """The provider refused the request's form, so another form may pass."""

    def __init__(self, message: str, said: str, words: str, *, kind: str | None = None) -> None:
        super().__init__(message, kind=kind)
        self.said = said  # for people
        self.words = words  # for matching


class ContentFiltered(PermanentError):
    """The provider's content filter refused the request or withheld the answer.

    `usage` is set if the provider wrote, and so billed, the answer that it then withheld.
    """

    kind = "content_filter"
    usage: Usage | None = None


def api_key_error(settings: ModelSettings, said: str) -> CredentialsError:
    """Build the error for an API key that is missing or wrong."""
    problem = "is wrong" if settings.api_key else "is missing"
    return CredentialsError(
        f"The API key for the model at {settings.base_url} {problem} ({said}). "
        f"Set {settings.locate_setting('api_key')} to a key from that provider."
    )


def base_url_error(settings: ModelSettings, symptom: str) -> PermanentError:
    """Build the error for a `base_url` that is not a model's API, with advice on correcting it."""
    address = settings.base_url
    if address.endswith("/chat/completions"):
        advice = f"try {address.removesuffix('/chat/completions')}"
    elif not re.search(r"/v\d", urlsplit(address).path):
        advice = "it usually ends in /v1"
    else:
        advice = "copy the OpenAI-compatible address from the provider's documentation"
    return PermanentError(
        f"{address} is not the address of a model's API ({symptom}). "
        f"Check {settings.locate_setting('base_url')}: {advice}.",
        kind="model_address",
    )


def content_filter_error(settings: ModelSettings, said: str) -> ContentFiltered:
    """Build the error for material that the provider's content filter refused."""
    return ContentFiltered(
        f"The content filter at {settings.base_url} refused this material ({said}). "
        "Choose another topic or another provider."
    )


def prompt_too_long_error(settings: ModelSettings, said: str) -> PermanentError:
    """Build the error for a prompt that exceeds the model's context."""
    return PermanentError(
        f"The prompt is too long for {settings.model} ({said}). "
        "Use a model with a larger context, or fewer sources.",
        kind="context",
    )


def interrupted_reply_error(settings: ModelSettings, why: str) -> TransientError:
    """Build the transient error for a reply that ended before it was complete."""
    return TransientError(
        f"The model at {settings.base_url} broke off its answer ({why}). Try again later."
    )


def classify_failure(
    settings: ModelSettings, status: int, body: str, retry_after: float | None = None
) -> OutsideError:
    """Return the error that fits a provider's failed response, going by its status and body."""
    words, said = _parse_error_body(body)
    said = shorten(_mask_api_key(settings, said), 300) or "an empty reply"
    where = f"The model's provider at {settings.base_url}"
    busy = status in (408, 409, 429) or status >= 500
    if not busy and body.lstrip().startswith("<"):
        return base_url_error(settings, f"it answered HTTP {status} with a web page")
    if status == 401 or _WRONG_KEY.search(words):
        return api_key_error(settings, said)
    if named := _recognize_refusal(settings, status, words, said, busy):
        return named
    if status in (404, 405) or 300 <= status < 400:
        return base_url_error(settings, f"it answered HTTP {status}: {said}")
    if busy or status < 300:
        problem = "is limiting the rate of requests" if status == 429 else "gave no answer"
        return TransientError(
            f"{where} {problem} (HTTP {status}: {said}). Try again later.",
            kind="rate_limit" if status == 429 else None,
            retry_after=retry_after,
        )
    if status == 403:
        return CredentialsError(
            f"{where} refused access ({said}). Check that the key in "
            f"{settings.locate_setting('api_key')} may use {settings.model} from here."
        )
    return BadRequest(f"{where} refused the request (HTTP {status}: {said}).", said, words)


def _recognize_refusal(
    settings: ModelSettings, status: int, words: str, said: str, busy: bool
) -> PermanentError | None:
    """Return the error for a refusal of a well-known kind, or None.

    The kinds are a content filter, no credit, no tool calls, an unknown model and a prompt that is
    too long.
    """
    where = f"The model's provider at {settings.base_url}"
    if _CONTENT_FILTER.search(
        words
    ):  # First, since a filter may quote the material, whatever it says.
        return content_filter_error(settings, said)
    if status == 402 or _is_out_of_credit(settings, words):
        return PermanentError(
            f"{where} says that the account has no credit left ({said}). Top it up.",
            kind="no_credit",
        )
    if _NO_TOOLS.search(words):  # Whatever the status: llama.cpp says so with a 500.
        return BadRequest(
            f"{settings.model} takes no tool calls ({said}). "
            f"Set {settings.locate_setting('protocol')} to text.",
            said,
            words,
            kind="no_tools",
        )
    names_a_model = re.search(rf"\bmodel|{re.escape(settings.model.lower())}", words)
    about_the_model = "model_not_found" in words or (status == 404 and names_a_model)
    if about_the_model or (not busy and _WRONG_MODEL.search(words)):
        return PermanentError(
            f"{where} has no model named {settings.model!r} ({said}). "
            f"Check {settings.locate_setting('model')}.",
            kind="model_name",
        )
    overflows = not busy and (status == 413 or _TOO_LONG.search(words))
    if overflows or _OVER_THE_RATE_LIMIT.search(words):
        return prompt_too_long_error(settings, said)
    return None


def _is_out_of_credit(settings: ModelSettings, words: str) -> bool:
    # DashScope says insufficient_quota when it is merely throttling.
    dashscope = settings.detected_provider == "qwen"
    return bool(_NO_CREDIT.search(words)) or ("insufficient_quota" in words and not dashscope)


def _parse_error_body(body: str) -> tuple[str, str]:
    """Return an error's body in lower case, for matching, and its message, for people."""
    try:
        said = json.loads(body)
        body = json.dumps(said, ensure_ascii=False)
    except (ValueError, RecursionError):
        said = "a web page" if body.lstrip().startswith("<") else body
    if isinstance(said, list) and said:
        said = said[0]
    if isinstance(said, dict):
        said = said.get("error") or said
    if isinstance(said, dict):
        # OpenRouter passes on the words of the provider behind it.
        metadata = said.get("metadata")
        upstream = metadata.get("raw") if isinstance(metadata, dict) else None
        said = f"{said.get('message') or said} {upstream or ''}"
    return body[:5000].lower(), one_line(strip_controls(redact(str(said))[:5000]))


def _mask_api_key(settings: ModelSettings, said: str) -> str:
    """Mask the API key wherever a provider's message quotes it.

    Providers quote a key whole, or its two ends around asterisks.
    """
    key = settings.api_key.get_secret_value() if settings.api_key else ""
    if len(key) < _MIN_KEY_LENGTH:
        return said

    def masked(word: re.Match[str]) -> str:
        quotes_it = "**" in word[0] or key[:6] in word[0] or word[0].endswith(key[-4:])
        return MASK if quotes_it else word[0]

    return re.sub(r"[\w*-]+(?:\.+[\w*-]+)*", masked, said.replace(key, MASK), flags=re.ASCII)
