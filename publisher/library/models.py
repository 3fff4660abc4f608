"""The models that a program's agents use, with their timeouts and fallbacks."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from pydantic import ValidationError

from publisher.agent.errors import describe_validation_error
from publisher.config.models import MODEL_VARIABLES, ModelSettings
from publisher.domain.errors import SettingsError
from publisher.i18n import msg
from publisher.library.arguments import require_list, require_text, wrong_type
from publisher.llm.adaptive import AdaptiveModel, InMemoryCache
from publisher.llm.contract import ChatModel, ChatRequest, Completion
from publisher.llm.fallback import BreakersInMemory, ChainLink, FallbackChain
from publisher.llm.openai_chat import OpenAIChat


class Model:
    """An OpenAI-compatible model. A name, address or key left out is read from the LLM_ variables.

    `timeout` is the longest silence, in seconds or as in "2m". `fallbacks` are tried in order when
    it fails; a bare name is another model at the same address, with the same key and timeout.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float | str | timedelta | None = None,
        fallbacks: Sequence["Model | str"] = (),
    ) -> None:
        for argument, value in {"name": name, "base_url": base_url, "api_key": api_key}.items():
            require_text(argument, "" if value is None else value)
        require_list("fallbacks", fallbacks, '["other-model", Model(…)]')
        settings = _read_settings(name, base_url, api_key, timeout)
        models = [_connect(settings)]
        for other in fallbacks:
            if isinstance(other, Model):
                models += other._chat.models
            elif not isinstance(other, str):
                raise wrong_type("Each fallback", "a Model or a model's name", other)
            elif not other.strip():
                raise ValueError("A fallback's name is empty.")
            else:
                renamed = settings.model_copy(update={"model": other.strip()})
                models.append(_connect(renamed.with_arguments("fallbacks")))
        self._chat: _Chain = _Chain(models)


@dataclass(frozen=True)
class _Chain:
    """A model and its fallbacks. What is learned of their health and needs lasts as long as it."""

    models: Sequence[AdaptiveModel]
    breakers: BreakersInMemory = field(default_factory=BreakersInMemory)

    @property
    def name(self) -> str:
        return self.models[0].name

    def start_run(self, note: Callable[[str, str], None]) -> ChatModel:
        """Return the chain for one run, which stays with the model that it has moved to."""
        links = [
            ChainLink(str(place), model.settings, replace(model, note=note))
            for place, model in enumerate(self.models, 1)
        ]
        return FallbackChain(links, self.breakers, note)

    def complete(self, request: ChatRequest) -> Completion:
        """Send one request that belongs to no run."""
        return self.start_run(lambda name, message: None).complete(request)


def _connect(settings: ModelSettings) -> AdaptiveModel:
    return AdaptiveModel(OpenAIChat(settings), settings, InMemoryCache())


def _read_settings(
    name: str | None, base_url: str | None, api_key: str | None, timeout: object
) -> ModelSettings:
    """Validate a model's arguments, taking those that are missing from the environment."""
    found = {key: os.environ.get(variable, "").strip() for key, variable in MODEL_VARIABLES.items()}
    own_address = base_url and base_url.rstrip("/") != found["base_url"].rstrip("/")
    if own_address:
        found["api_key"] = ""  # One provider's key is never sent to another.
    given = {"model": (name or "").strip(), "base_url": base_url, "api_key": api_key}
    fields = {key: given[key] or found[key] or None for key in given}
    if not fields["model"]:
        raise SettingsError(msg("No model is named. Set LLM_MODEL, or pass model=Model(…)."))
    try:
        settings = ModelSettings.model_validate(fields | {"timeout": _parse_timeout(timeout)})
    except ValidationError as error:
        raise SettingsError(
            msg("The model's {problem}", problem=describe_validation_error(error))
        ) from None
    passed = {"name": name, "base_url": base_url, "api_key": api_key or own_address}
    return settings.with_arguments("timeout", *(each for each in passed if passed[each]))


def _parse_timeout(timeout: object) -> str | None:
    """Return a timeout as a settings file would have it, so that the same rules check it."""
    if isinstance(timeout, timedelta):
        timeout = timeout.total_seconds()
    if timeout is None or isinstance(timeout, str):
        return timeout
    if isinstance(timeout, bool) or not isinstance(timeout, int | float):
        raise wrong_type("timeout", 'seconds, a timedelta or text such as "2m"', timeout)
    if not 0 < timeout < math.inf:
        raise ValueError("timeout must be a finite number of seconds above 0.")
    return f"{timeout:f}s"
