"""The settings of each kind of destination."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from publisher.config.extensions import CHECK_THE_NAME, Configured, Role, extensions_in
from publisher.config.fields import HomePath, Secret, Section, WebAddress, lower, type_and_rest
from publisher.config.suggest import did_you_mean
from publisher.config.views import AnyViews, ViewsSettings

Theme = Literal["plain", "ink", "warm"]
_HOST = re.compile(r"^https?://(?:[^/@]*@)?([^/?#]+)")


class FromAPlugin(Section):
    type: Annotated[str, BeforeValidator(lower)]
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    _plugin: Configured

    def make(self) -> Any:
        return self._plugin.make()

    def _found(self, role: Role, info: ValidationInfo) -> Self:
        extensions = extensions_in(info)
        if not (found := extensions.find(role, self.type, self.options, info.context)):
            hint = did_you_mean(self.type, extensions.names(role), CHECK_THE_NAME)
            raise ValueError(f"no plugin adds the {role} {self.type!r}. {hint}")
        self._plugin = found
        return self


class ReadershipSettings(FromAPlugin):
    @model_validator(mode="before")
    @classmethod
    def _from_one_word(cls, given: Any) -> Any:
        return {"type": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _has_a_plugin(self, info: ValidationInfo) -> Self:
        return self._found("readership provider", info)


class DestinationSettings(Section):
    type: str
    release: Annotated[Literal["review", "auto"], BeforeValidator(lower)] = "review"

    def identity(self, home: Path) -> str:
        """What tells its site, account or folder from every other of its type."""
        return ""


class SiteSettings(DestinationSettings):
    """Of a destination with readers of its own."""

    readership: ReadershipSettings | None = None  # in place of its built-in provider


class PluginDestinationSettings(FromAPlugin, SiteSettings):
    @model_validator(mode="after")
    def _has_a_plugin(self, info: ValidationInfo) -> Self:
        return self._found("destination", info)

    def identity(self, home: Path) -> str:
        """The hosts in its options, without any login or path that could be a secret."""
        addresses = (each for each in self.options.values() if isinstance(each, str))
        return " ".join(sorted({host for each in addresses for host in _HOST.findall(each)}))


class MarkdownSettings(DestinationSettings):
    type: str = "markdown"
    folder: HomePath = Field(Path("out"), validate_default=True)

    def identity(self, home: Path) -> str:
        inside = self.folder.is_relative_to(home)  # so that a home can be moved whole
        return (self.folder.relative_to(home) if inside else self.folder).as_posix()


class WordPressSettings(SiteSettings):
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

    def identity(self, home: Path) -> str:
        return "".join(_HOST.findall(self.url)) + urlsplit(self.url).path


class WeChatSettings(SiteSettings):
    type: str = "wechat"
    app_id: str
    secret: Secret
    author: str = Field("", max_length=16)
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

    def identity(self, home: Path) -> str:
        return self.app_id


DESTINATION_SETTINGS: dict[str, type[DestinationSettings]] = {
    "markdown": MarkdownSettings,
    "wordpress": WordPressSettings,
    "wechat": WeChatSettings,
}


def _destination(given: Any, info: ValidationInfo) -> Any:
    if not isinstance(given, dict):
        return given
    typed, rest = type_and_rest(given, DESTINATION_SETTINGS)
    if typed not in DESTINATION_SETTINGS:
        extensions = extensions_in(info)
        known = [*DESTINATION_SETTINGS, *extensions.names("destination")]
        if typed not in known and not extensions.to_blame_for(typed):
            raise ValueError(f"{typed!r} is not a type. {did_you_mean(typed, known)}")
        return PluginDestinationSettings.model_validate(given, context=info.context)
    return DESTINATION_SETTINGS[typed].model_validate(rest, context=info.context)


AnyDestination = Annotated[DestinationSettings, BeforeValidator(_destination)]
