"""The settings of the model that lets memory be searched by meaning."""

from datetime import timedelta
from typing import Self

from pydantic import Field, model_validator

from publisher.config.fields import Duration, Secret, Section, WebAddress
from publisher.config.models import DEFAULT_BASE_URL, Dollars, ModelSettings, Prices


class _EmbeddingModel(ModelSettings):
    """The embedding model's connection, whose messages point to `embeddings` in the settings."""

    def place_of(self, key: str) -> str:
        """Return where a person changes this setting, for messages."""
        return f"embeddings.{key} in publisher.yaml"


class EmbeddingSettings(Section):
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
            raise ValueError(f"a local model has no {min(remote)}. Remove it, or local.")
        if not self.local and not remote:
            raise ValueError("add the provider's base_url and api_key, or local: true.")
        return self

    @property
    def connection(self) -> ModelSettings:
        """The embedding model's name, URL, key, timeout and price, as `ModelSettings`."""
        prices = None if self.price is None else Prices(input=self.price, output=0)
        return _EmbeddingModel(
            model=self.model, base_url=self.base_url, api_key=self.api_key, prices=prices
        ).model_copy(update={"timeout": self.timeout})
