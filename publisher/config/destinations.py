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


class PluginSettings(Section):
    """The settings of something that a plugin adds: its type, and its own options."""

    type: Annotated[str, BeforeValidator(lower)]
    options: dict[str, Any] = Field(default_factory=dict, repr=False)
    _plugin: Configured

    def make(self) -> Any:
        """Build what the plugin provides, with these options."""
        return self._plugin.make()

    def _bind_plugin(self, role: Role, info: ValidationInfo) -> Self:
        """Look up the plugin that adds this type in that role, or raise `ValueError`."""
        extensions = extensions_in(info)
        if not (found := extensions.find(role, self.type, self.options, info.context)):
            hint = did_you_mean(self.type, extensions.names(role), CHECK_THE_NAME)
            raise ValueError(f"no plugin adds the {role} {self.type!r}. {hint}")
        self._plugin = found
        return self


class ReadershipSettings(PluginSettings):
    """Names the plugin that provides a destination's readership figures."""

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, given: Any) -> Any:
        """Read a bare word as the `type`."""
        return {"type": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _require_plugin(self, info: ValidationInfo) -> Self:
        return self._bind_plugin("readership provider", info)


class DestinationSettings(Section):
    """The settings that every type of destination has."""

    type: str
    release: Annotated[Literal["review", "auto"], BeforeValidator(lower)] = "review"

    def identity(self, home: Path) -> str:
        """Return a text that tells its site, account or folder from every other of its type."""
        return ""


class SiteSettings(DestinationSettings):
    """The settings of a destination that has readers of its own."""

    readership: ReadershipSettings | None = None  # in place of its built-in provider


class PluginDestinationSettings(PluginSettings, SiteSettings):
    @model_validator(mode="after")
    def _require_plugin(self, info: ValidationInfo) -> Self:
        return self._bind_plugin("destination", info)

    def identity(self, home: Path) -> str:
        """Return the hosts in its options, without any login or path that could be a secret."""
        addresses = (each for each in self.options.values() if isinstance(each, str))
        return " ".join(sorted({host for each in addresses for host in _HOST.findall(each)}))


class MarkdownSettings(DestinationSettings):
    type: str = "markdown"
    folder: HomePath = Field(Path("out"), validate_default=True)

    def identity(self, home: Path) -> str:
        """Return the folder's path, relative to the home if it is inside it."""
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
    def _strip_admin_path(cls, given: str) -> str:
        """Cut `/wp-admin` or `/wp-login.php` and what follows from the site's URL.

        People copy the address of the page on which they made the password.
        """
        return re.sub(r"(?<!/)/wp-(?:admin|login\.php)(?:[/?#].*)?$", "", given)

    def identity(self, home: Path) -> str:
        """Return the site's host and path, without its scheme or login."""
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
    def _refuse_auto_release(cls, given: str) -> str:
        if given == "auto":
            raise ValueError(
                "WeChat's rules forbid publishing without a person, so it cannot be auto. "
                "Remove the line."
            )
        return given

    def identity(self, home: Path) -> str:
        """Return the account's app id."""
        return self.app_id


DESTINATION_SETTINGS: dict[str, type[DestinationSettings]] = {
    "markdown": MarkdownSettings,
    "wordpress": WordPressSettings,
    "wechat": WeChatSettings,
}


def _parse_destination(given: Any, info: ValidationInfo) -> Any:
    """Validate a destination's settings with the class for its `type`, built in or a plugin's."""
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


AnyDestination = Annotated[DestinationSettings, BeforeValidator(_parse_destination)]
