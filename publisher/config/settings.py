"""The schema of `publisher.yaml`."""

from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field
from tzlocal import get_localzone

from publisher.config.covers import CoverSettings
from publisher.config.desk import DeskSettings
from publisher.config.destinations import AnyDestination
from publisher.config.embeddings import EmbeddingSettings
from publisher.config.fields import Duration, HomePath, Section, Words, Zone
from publisher.config.models import DailyCap, ModelSettings, Tiers
from publisher.config.notify import Addresses
from publisher.config.operations import BackupCount, Heartbeat
from publisher.config.search import SearchSettings
from publisher.domain.errors import SettingsError


def _local_zone() -> ZoneInfo:
    """Return this machine's time zone, or raise `SettingsError` if it has no standard name."""
    try:
        return get_localzone()
    except (KeyError, ValueError, OSError):
        raise SettingsError(
            "publisher.yaml: timezone: this machine's zone (TZ) has no standard name. "
            "Add a line such as timezone: Asia/Shanghai."
        ) from None


class Settings(Section):
    timezone: Zone = Field(default_factory=_local_zone)
    models: dict[str, ModelSettings] = Field(default_factory=dict)
    tiers: Tiers = Field(default_factory=Tiers)
    daily_cap: DailyCap = Field(default_factory=DailyCap)
    destinations: dict[str, AnyDestination] = Field(default_factory=dict)
    desk: DeskSettings = Field(default_factory=DeskSettings)
    notify: Addresses = ()
    covers: CoverSettings | None = None
    embeddings: EmbeddingSettings | None = None
    search: SearchSettings | None = None
    plugins: dict[str, dict[str, Any] | None] = Field(default_factory=dict, repr=False)
    trusted_hosts: Words = ()  # private hosts that links in feeds may point to
    log_file: HomePath | None = None
    heartbeat: Heartbeat | None = None
    backups: BackupCount = 3
    retention: Duration = timedelta(days=90)
