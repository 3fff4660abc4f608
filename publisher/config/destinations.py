"""The settings of each kind of destination."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from publisher.config.fields import HomePath, Secret, Section, WebAddress, lower
from publisher.config.suggest import did_you_mean
from publisher.config.views import AnyViews, ViewsSettings

Theme = Literal["plain", "ink", "warm"]


class DestinationSettings(Section):
    type: str
    release: Annotated[Literal["review", "auto"], BeforeValidator(lower)] = "review"


class MarkdownSettings(DestinationSettings):
    type: str = "markdown"
    folder: HomePath = Field(Path("out"), validate_default=True)


class WordPressSettings(DestinationSettings):
    type: str = "wordpress"
    url: WebAddress
    user: str
    password: Secret
    transport: Annotated[Literal["rest", "xmlrpc"], BeforeValidator(lower)] = "rest"
    featured_image: bool = True
    views: AnyViews = Field(default_factory=ViewsSettings)

    @field_validator("url")
    @classmethod
    def _without_the_dashboard(cls, given: str) -> str:
        """People copy the address of the page on which they made the password."""
        return re.sub(r"(?<!/)/wp-(?:admin|login\.php)(?:[/?#].*)?$", "", given)


class WeChatSettings(DestinationSettings):
    type: str = "wechat"
    app_id: str
    secret: Secret
    author: str = Field("", max_length=8)
    api_url: WebAddress = "https://api.weixin.qq.com"
    publish: bool = False  # by API, once a person approves
    theme: Annotated[Theme, BeforeValidator(lower)] = "plain"
    css: HomePath | None = None  # laid over the theme

    @field_validator("release")
    @classmethod
    def _never_by_itself(cls, given: str) -> str:
        if given == "auto":
            raise ValueError(
                "WeChat's rules forbid publishing without a person, so it cannot be auto. "
                "Remove the line."
            )
        return given


DESTINATION_SETTINGS: dict[str, type[DestinationSettings]] = {
    "markdown": MarkdownSettings,
    "wordpress": WordPressSettings,
    "wechat": WeChatSettings,
}


def _of_its_type(given: Any, info: ValidationInfo) -> Any:
    if not isinstance(given, dict):
        return given
    rest = {key: value for key, value in given.items() if lower(key) != "type"}
    typed = next((lower(value) for key, value in given.items() if key not in rest), None)
    if not isinstance(typed, str):
        raise ValueError(f"it needs a type: one of {', '.join(DESTINATION_SETTINGS)}.")
    if typed not in DESTINATION_SETTINGS:
        raise ValueError(f"{typed!r} is not a type. {did_you_mean(typed, DESTINATION_SETTINGS)}")
    return DESTINATION_SETTINGS[typed].model_validate(rest, context=info.context)


AnyDestination = Annotated[DestinationSettings, BeforeValidator(_of_its_type)]
