"""The settings of models: chat models with their tiers and daily cap, covers and embeddings."""

import json
import re
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, PrivateAttr, field_validator, model_validator

from publisher.config.fields import (
    Duration,
    Secret,
    Section,
    TextList,
    WebAddress,
    normalize_keyword,
)
from publisher.i18n import advice, msg

Provider = Literal["openai", "deepseek", "qwen", "gemini", "ollama", "other"]

DEFAULT_BASE_URL = "https://api.openai.com/v1"
MODEL_VARIABLES = {"model": "LLM_MODEL", "base_url": "LLM_BASE_URL", "api_key": "LLM_API_KEY"}
_NAMES_ON_DESK = {
    "model": msg("the model’s name"),
    "base_url": msg("the provider’s address"),
    "api_key": msg("the model’s settings"),
    "timeout": msg("the time allowed in the model’s settings"),
}
_DOMAINS: dict[str, Provider] = {
    ".openai.com": "openai",
    ".deepseek.com": "deepseek",
    ".aliyuncs.com": "qwen",
    ".googleapis.com": "gemini",
    ".ollama": "ollama",  # a container's name
}
_OLLAMA_PORT = 11434
_IMAGE_TIMEOUT = timedelta(minutes=3)
_MULTIPLES = {"": 1, "k": 1000, "万": 10_000, "m": 1_000_000}
_RESERVED_FIELDS = ("model", "messages", "tools", "stream")


def _parse_count(value: Any) -> Any:
    """Parse a count written as `128k`, `50万` or `1,000,000`. Anything else is left alone."""
    typed = re.fullmatch(
        r"((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?) ?([km万]?)", str(normalize_keyword(value))
    )
    return round(float(typed[1].replace(",", "")) * _MULTIPLES[typed[2]], 6) if typed else value


def _strip_dollar_sign(value: Any) -> Any:
    return normalize_keyword(value).removeprefix("$") if isinstance(value, str) else value


def _parse_json_scalars(value: Any) -> Any:
    """Turn texts such as `false` and `0.9` into JSON's booleans and numbers, at any depth.

    YAML files are read as text, but a provider wants them as JSON has them.
    """
    if isinstance(value, dict):
        return {key: _parse_json_scalars(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_parse_json_scalars(part) for part in value]
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value.lower() if value.lower() in ("true", "false") else value)
    return value


Tokens = Annotated[int, BeforeValidator(_parse_count), Field(ge=0)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_strip_dollar_sign)]


class Prices(Section):
    """US dollars for a million tokens."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None  # by default, as `input`


class ModelSettings(Section):
    """How to reach one language model, and what it costs."""

    model: str
    base_url: WebAddress = DEFAULT_BASE_URL
    api_key: Secret | None = None  # local servers need none
    timeout: Duration = timedelta(minutes=10)  # of silence; some models think without a sign
    provider: Annotated[Provider | None, BeforeValidator(normalize_keyword)] = None
    protocol: Annotated[Literal["tools", "text"] | None, BeforeValidator(normalize_keyword)] = None
    context: Annotated[Tokens, Field(ge=1000)] = 64_000
    prices: Prices | None = None
    extra_body: Annotated[dict[str, Any], BeforeValidator(_parse_json_scalars)] = Field(
        default_factory=dict
    )
    _section: str | None = PrivateAttr(None)  # in publisher.yaml; None if set by variables
    _arguments: tuple[str, ...] = PrivateAttr(())  # of the library's `Model`, that set it

    @field_validator("extra_body")
    @classmethod
    def _refuse_reserved_fields(cls, body: dict[str, Any]) -> dict[str, Any]:
        """Refuse an `extra_body` that sets a request field which we set ourselves."""
        if taken := [name for name in _RESERVED_FIELDS if name in body]:
            raise ValueError(msg("{name} cannot be set here. Remove it.", name=taken[0]))
        return body

    def with_section(self, section: str) -> Self:
        """Return a copy that knows its section of `publisher.yaml`, such as `models.main`."""
        copy = self.model_copy()
        copy._section = section
        return copy

    def with_arguments(self, *names: str) -> Self:
        """Return a copy that knows that these arguments of the library's `Model` set it, too."""
        copy = self.model_copy()
        copy._arguments = (*names, *self._arguments)
        return copy

    def locate_setting(self, key: str) -> str:
        """Name the variable, argument or key in `publisher.yaml` that changes a setting."""
        names = ("fallbacks", "name") if key == "model" else (key,)
        if argument := next((name for name in names if name in self._arguments), None):
            return msg("{argument} in Model(…)", argument=argument)
        if self._section:
            place: str = msg("{key} in publisher.yaml", key=f"{self._section}.{key}")
        else:
            place = MODEL_VARIABLES.get(key) or msg(
                "{key} for this model, under models in publisher.yaml", key=key
            )
        return advice(place, _NAMES_ON_DESK.get(key, place))

    @property
    def max_reply_time(self) -> timedelta:
        """The longest that one reply may take in all, even while its text keeps arriving."""
        return 3 * self.timeout

    @property
    def detected_provider(self) -> Provider:
        """The model's provider: as configured, or else guessed from its URL."""
        address = urlsplit(self.base_url)
        known = (name for end, name in _DOMAINS.items() if f".{address.hostname}".endswith(end))
        return self.provider or next(known, "ollama" if address.port == _OLLAMA_PORT else "other")


class Tiers(Section):
    """Names of models, in the order in which they are tried."""

    strong: TextList = ()
    fast: TextList = ()


class DailyCap(Section):
    """The most that models may cost in a day, in dollars or tokens."""

    usd: Dollars | None = None
    tokens: Tokens | None = None


def _parse_size(typed: Any) -> str:
    """Normalize a typed picture size to the form 1536x864, or raise `ValueError`."""
    if not (
        sides := re.fullmatch(
            r"([1-9]\d{1,3}) *[x×*] *([1-9]\d{1,3})", str(normalize_keyword(typed))
        )
    ):
        raise ValueError(
            msg("{value} is not a size. Write the width and height as 1536x864.", value=repr(typed))
        )
    return f"{sides[1]}x{sides[2]}"


class CoverSettings(Section):
    """The image model that paints covers, and the style and size that it is asked for."""

    model: str
    base_url: WebAddress = DEFAULT_BASE_URL
    api_key: Secret | None = None
    style: str = Field("a calm editorial illustration in a few flat colours", max_length=1000)
    size: Annotated[str, BeforeValidator(_parse_size)] = "1536x864"
    price: Dollars | None = None  # of one picture

    @property
    def connection(self) -> ModelSettings:
        """The image model's name, URL and key, as `ModelSettings`."""
        return ModelSettings(
            model=self.model, base_url=self.base_url, api_key=self.api_key, timeout=_IMAGE_TIMEOUT
        ).with_section("covers")


class EmbeddingSettings(Section):
    """The model, local or at a provider, that lets memory be searched by meaning."""

    model: str = Field(min_length=1)
    local: bool = False  # run here by sentence-transformers
    base_url: WebAddress = DEFAULT_BASE_URL
    api_key: Secret | None = None
    timeout: Duration = timedelta(seconds=20)
    price: Dollars | None = None  # of a million tokens

    @model_validator(mode="after")
    def _require_local_or_remote(self) -> Self:
        """Require either `local` or a provider's URL or key, and not both."""
        remote = self.model_fields_set & {"base_url", "api_key"}
        if self.local and remote:
            raise ValueError(
                msg("a local model has no {key}. Remove it, or local.", key=min(remote))
            )
        if not self.local and not remote:
            raise ValueError(msg("add the provider's base_url and api_key, or local: true."))
        return self

    @property
    def connection(self) -> ModelSettings:
        """The embedding model's name, URL, key, timeout and price, as `ModelSettings`."""
        prices = None if self.price is None else Prices(input=self.price, output=0)
        return ModelSettings(
            model=self.model,
            base_url=self.base_url,
            api_key=self.api_key,
            prices=prices,
            timeout=self.timeout,
        ).with_section("embeddings")
