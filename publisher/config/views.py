"""The settings of the counter that a WordPress site's views are read from."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from publisher.config.fields import Secret, Section, WebAddress, did_you_mean, split_type
from publisher.i18n import msg


class ViewsSettings(Section):
    type: str = "auto"


class JetpackSettings(ViewsSettings):
    site_id: int = Field(gt=0)  # the site's number at WordPress.com


class UmamiSettings(ViewsSettings):
    url: WebAddress
    website_id: str
    api_key: Secret | None = None  # for Umami's cloud
    user: str | None = None
    password: Secret | None = None

    @model_validator(mode="after")
    def _require_credentials(self) -> Self:
        if not (self.api_key or (self.user and self.password)):
            raise ValueError(
                msg("Umami needs `user` and `password`, or for its cloud an `api_key`.")
            )
        return self


VIEWS_SETTINGS: dict[str, type[Section]] = {
    "auto": ViewsSettings,
    "wp-postviews": ViewsSettings,
    "post-views-counter": ViewsSettings,
    "jetpack": JetpackSettings,
    "umami": UmamiSettings,
}


def _parse_views(given: Any) -> Any:
    """Validate `views` with the settings class for its type, which may be a bare word."""
    given = {"type": given} if isinstance(given, str) else given
    if not isinstance(given, dict):
        return given
    typed, rest = split_type(given, VIEWS_SETTINGS)
    name = "-".join(typed.replace("_", " ").split())
    if name not in VIEWS_SETTINGS:
        raise ValueError(
            msg(
                "{value} is not a counter of views. {hint}",
                value=repr(typed),
                hint=did_you_mean(name, VIEWS_SETTINGS),
            )
        )
    return VIEWS_SETTINGS[name].model_validate(rest | {"type": name})


AnyViews = Annotated[ViewsSettings, BeforeValidator(_parse_views)]
