"""Notices a prompt that Ollama cut. It does so without a word, and the model then invents."""

from typing import Any

from pydantic import BaseModel, ValidationError

from publisher.config.models import ModelSettings
from publisher.domain.errors import PermanentError
from publisher.llm.contract import ChatRequest, Usage
from publisher.llm.tokens import estimate_tokens

_SECONDS = 10
_SLACK = 4  # tokens by which a full context may fall short of its size


class _Loaded(BaseModel):
    name: str
    context_length: int = 0


class _Running(BaseModel):
    models: list[_Loaded]


def require_untruncated_prompt(
    settings: ModelSettings, client: Any, request: ChatRequest, usage: Usage
) -> None:
    """Raise `PermanentError` if the token counts suggest that Ollama truncated the prompt.

    Ollama drops a conversation's oldest messages, or part of a lone one, until the rest fits.
    """
    read, expected = usage.input_tokens, estimate_tokens([request.messages, request.tools])
    # The count just fills a context of a usual size, or is less than any tokenizer would give.
    usual = any(abs(read - 2**power) <= _SLACK for power in range(11, 18))
    cut = (usual and read < expected) or 1000 < read < 0.4 * expected
    if context := _context_length(settings, client):
        # Dropped messages leave no trace in the count, so the estimate needs a wide margin.
        may_drop = len(request.messages) > 2 and expected > 0.75 * context
        cut = cut or may_drop or usage.tokens >= context - _SLACK
    if cut:
        raise PermanentError(
            f"Ollama has too little room for a prompt of about {expected:,} tokens and its reply. "
            "Restart it with OLLAMA_CONTEXT_LENGTH=32768 or more.",
            kind="context",
        )


def _context_length(settings: ModelSettings, client: Any) -> int:
    """Ask Ollama for the loaded model's context size. Return 0 if it does not say.

    It may not, behind a proxy.
    """
    import openai

    address = f"{settings.base_url.rstrip('/').removesuffix('/v1')}/api/ps"
    try:
        body = client.get(address, cast_to=bytes, options={"timeout": _SECONDS})
        loaded = _Running.model_validate_json(body).models
    except (openai.APIError, ValidationError):
        return 0
    names = (settings.model.lower(), f"{settings.model.lower()}:latest")
    return next((each.context_length for each in loaded if each.name.lower() in names), 0)
