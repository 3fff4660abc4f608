"""The schema of `publisher.yaml`."""

import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)
from tzlocal import get_localzone

from publisher.config.destinations import Destinations
from publisher.config.fields import (
    Duration,
    HomePath,
    Secret,
    Section,
    TextList,
    TimeZone,
    WebAddress,
    normalize_keyword,
    validate_url,
)
from publisher.config.models import CoverSettings, DailyCap, EmbeddingSettings, ModelSettings, Tiers
from publisher.config.pictures import PictureSettings
from publisher.config.workflow import Audience, SampleFiles, Voice
from publisher.domain.errors import SettingsError
from publisher.domain.secrets import register_secret
from publisher.i18n import msg

MAX_NOTIFY_ADDRESSES = 20
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]{0,30}://"
# A comma alone does not part them: one address may list its recipients.
_ADDRESS_SEPARATOR = re.compile(rf"[\s,，、;；]{{1,20}}(?={_SCHEME})")
_TOKEN = re.compile(r"(?<![\w.-])[\w-]{16,}(?![\w.-])", re.ASCII)


class DeskSettings(Section):
    """The settings of the review desk."""

    public_url: WebAddress | None = None  # as an editor's phone reaches the desk

    @field_validator("public_url")
    @classmethod
    def _require_plain_url(cls, given: str | None) -> str | None:
        """Refuse a URL that has a query, a fragment or a login."""
        parts = urlsplit(given or "")
        if parts.query or parts.fragment or parts.username:
            raise ValueError(
                msg("give only the desk's own address, as in https://desk.example.com.")
            )
        return given


class SearchSettings(Section):
    """The web search service that agents may use."""

    type: Annotated[Literal["searxng", "tavily", "bocha"], BeforeValidator(normalize_keyword)]
    url: WebAddress | None = None
    api_key: Secret | None = None

    @model_validator(mode="after")
    def _require_url_or_key(self) -> Self:
        if self.type == "searxng" and not self.url:
            raise ValueError(msg("searxng needs a url: the address of your instance."))
        if self.type != "searxng" and not self.api_key:
            raise ValueError(msg("{type} needs an api_key.", type=self.type))
        return self


def _split_addresses(value: Any) -> Any:
    """Split a text of several addresses into a list, before each URL scheme."""
    return (
        list(filter(None, _ADDRESS_SEPARATOR.split(value.strip())))
        if isinstance(value, str)
        else value
    )


def _validate_address(value: SecretStr) -> SecretStr:
    """Check that a notification address is a URL, and register its tokens as secrets."""
    url = value.get_secret_value()
    if not re.match(_SCHEME, url):
        raise ValueError(
            msg(
                "it is not an address for messages. Paste a group bot's whole webhook address, or "
                "write an apprise URL such as wecombot://KEY."
            )
        )
    for token in _TOKEN.findall(url):  # A service's error may repeat one without the rest.
        register_secret(token)
    return value


NotifyAddresses = Annotated[
    tuple[Annotated[Secret, AfterValidator(_validate_address)], ...],
    BeforeValidator(_split_addresses),
    Field(max_length=MAX_NOTIFY_ADDRESSES),
]


def _validate_secret_url(value: SecretStr) -> SecretStr:
    """Refuse a secret that is not an http(s) URL."""
    validate_url(value.get_secret_value())
    return value


HeartbeatUrl = Annotated[Secret, AfterValidator(_validate_secret_url)]
BackupCount = Annotated[int, Field(ge=0, le=365)]


def _local_zone() -> ZoneInfo:
    """Return this machine's time zone, or raise `SettingsError` if it has no standard name."""
    try:
        return get_localzone()
    except (KeyError, ValueError, OSError):
        raise SettingsError(
            msg(
                "publisher.yaml: timezone: this machine's zone (TZ) has no standard name. "
                "Add a line such as timezone: Asia/Shanghai."
            )
        ) from None


class Settings(Section):
    """Everything in `publisher.yaml`."""

    timezone: TimeZone = Field(default_factory=_local_zone)
    # Each workflow has these four, unless it sets its own.
    audience: Audience = ""
    voice: Voice = ""
    voice_samples: SampleFiles = ()
    glossary: HomePath | None = None  # by default glossary.yaml, if there is one
    models: dict[str, ModelSettings] = Field(default_factory=dict)
    tiers: Tiers = Field(default_factory=Tiers)
    daily_cap: DailyCap = Field(default_factory=DailyCap)
    destinations: Destinations = Field(default_factory=dict)
    desk: DeskSettings = Field(default_factory=DeskSettings)
    notify: NotifyAddresses = ()
    weekly_summary: bool = True  # whether those addresses are sent one
    covers: CoverSettings | None = None
    pictures: PictureSettings = Field(default_factory=PictureSettings)
    embeddings: EmbeddingSettings | None = None
    search: SearchSettings | None = None
    plugins: dict[str, dict[str, Any] | None] = Field(default_factory=dict, repr=False)
    trusted_hosts: TextList = ()  # private hosts that links in feeds may point to
    log_file: HomePath | None = None
    heartbeat: HeartbeatUrl | None = None
    backups: BackupCount = 3
    retention: Duration = timedelta(days=90)
