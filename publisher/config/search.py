"""The settings of a web search service."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, model_validator

from publisher.config.fields import Secret, Section, WebAddress, lower


class SearchSettings(Section):
    type: Annotated[Literal["searxng", "tavily", "bocha"], BeforeValidator(lower)]
    url: WebAddress | None = None
    api_key: Secret | None = None

    @model_validator(mode="after")
    def _require_url_or_key(self) -> Self:
        if self.type == "searxng" and not self.url:
            raise ValueError("searxng needs a url: the address of your instance.")
        if self.type != "searxng" and not self.api_key:
            raise ValueError(f"{self.type} needs an api_key.")
        return self
