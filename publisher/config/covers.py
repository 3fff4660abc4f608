"""The settings of the image model that paints covers."""

import re
from datetime import timedelta
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from publisher.config.fields import Duration, Secret, Section, WebAddress, lower
from publisher.config.models import DEFAULT_BASE_URL, Dollars, ModelSettings


def _size(typed: Any) -> str:
    if not (sides := re.fullmatch(r"([1-9]\d{1,3}) *[x×*] *([1-9]\d{1,3})", str(lower(typed)))):
        raise ValueError(f"{typed!r} is not a size. Write the width and height as 1536x864.")
    return f"{sides[1]}x{sides[2]}"


class _CoverModel(ModelSettings):
    timeout: Duration = timedelta(minutes=3)

    def place_of(self, key: str) -> str:
        return f"covers.{key} in publisher.yaml"


class CoverSettings(Section):
    model: str
    base_url: WebAddress = DEFAULT_BASE_URL
    api_key: Secret | None = None
    style: str = Field("a calm editorial illustration in a few flat colours", max_length=1000)
    size: Annotated[str, BeforeValidator(_size)] = "1536x864"
    price: Dollars | None = None  # of one picture

    @property
    def connection(self) -> ModelSettings:
        return _CoverModel(model=self.model, base_url=self.base_url, api_key=self.api_key)
