"""The settings of each kind of destination."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from publisher.config.fields import HomePath, Secret, Section, WebAddress, lower


class DestinationSettings(Section):
    type: str


class MarkdownSettings(DestinationSettings):
    type: str = "markdown"
    folder: HomePath = Field(Path("out"), validate_default=True)


class WordPressSettings(DestinationSettings):
    type: str = "wordpress"
    url: WebAddress
    user: str
    password: Secret
    transport: Annotated[Literal["rest"], BeforeValidator(lower)] = "rest"


class WeChatSettings(DestinationSettings):
    type: str = "wechat"
    app_id: str
    secret: Secret
    author: str = Field("", max_length=8)
    api_url: WebAddress = "https://api.weixin.qq.com"


DESTINATION_SETTINGS: dict[str, type[DestinationSettings]] = {
    "markdown": MarkdownSettings,
    "wordpress": WordPressSettings,
    "wechat": WeChatSettings,
}
