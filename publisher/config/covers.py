"""The settings of the image model that paints covers."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from publisher.config.fields import Duration, Secret, Section, WebAddress, lower
from publisher.config.models import DEFAULT_BASE_URL, Dollars, ModelSettings


def _parse_size(typed: Any) -> str:
    """Normalize a typed picture size to the form 1536x864, or raise `ValueError`."""
    if not (sides := re.fullmatch(r"([1-9]\d{1,3}) *[x×*] *([1-9]\d{1,3})", str(lower(typed)))):
        raise ValueError(f"{typed!r} is not a size. Write the width and height as 1536x864.")
    return f"{sides[1]}x{sides[2]}"


class _CoverModel(ModelSettings):
    """The image model's connection, whose messages point to `covers` in the settings."""

    timeout: Duration = timedelta(minutes=3)

    def place_of(self, key: str) -> str:
        """Return where a person changes this setting, for messages."""
        return f"covers.{key} in publisher.yaml"


class CoverSettings(Section):
    model: str
    base_url: WebAddress = DEFAULT_BASE_URL
    api_key: Secret | None = None
    style: str = Field("a calm editorial illustration in a few flat colours", max_length=1000)
    size: Annotated[str, BeforeValidator(_parse_size)] = "1536x864"
    price: Dollars | None = None  # of one picture

    @property
    def connection(self) -> ModelSettings:
        """The image model's name, URL and key, as `ModelSettings`."""
        return _CoverModel(model=self.model, base_url=self.base_url, api_key=self.api_key)
