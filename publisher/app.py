"""Puts the application together for one home: its settings, store, destinations and models."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pkgutil import resolve_name
from threading import Lock
from typing import Any, cast
from zoneinfo import ZoneInfo

from publisher.config.destinations import PluginDestinationSettings, SiteSettings
from publisher.config.home import Home
from publisher.config.models import ModelSettings
from publisher.config.sources import SourceSettings
from publisher.destinations.contract import (
    Destination,
    DestinationContext,
    DestinationKind,
    OutOfOrder,
)
from publisher.domain.errors import PermanentError, SettingsError
from publisher.domain.time import Clock, system_clock
from publisher.llm.contract import Model
from publisher.llm.openai_chat import OpenAIChat
from publisher.net.http import Http
from publisher.readership.contract import Provider, ProviderKind
from publisher.sources.reading import location_of, with_fallbacks
from publisher.storage.key_values import DatabaseKeyValueStore
from publisher.storage.store import Store

_importing = Lock()


def _lazy_factory(name: str) -> Callable[..., Any]:
    """Return a factory that imports `module:attribute` only when called, and then calls it.

    Most commands reach no destination, and each brings libraries that are slow to import.
    """

    def make(*arguments: object) -> Any:
        with _importing:
            kind = resolve_name(name)
        return kind(*arguments)

    return make


DESTINATION_KINDS: dict[str, DestinationKind] = {
    "markdown": _lazy_factory("publisher.destinations.markdown:MarkdownFolder"),
    "wordpress": _lazy_factory("publisher.destinations.wordpress:WordPress"),
    "wechat": _lazy_factory("publisher.destinations.wechat:WeChat"),
}
READERSHIP_KINDS: dict[str, ProviderKind] = {
    "wordpress": _lazy_factory("publisher.destinations.wordpress.readership:wordpress_readership"),
    "wechat": _lazy_factory("publisher.destinations.wechat.readership:wechat_readership"),
}


@dataclass(frozen=True)
class Services:
    """The settings, database, clock and factories that steps, actions and jobs share."""

    home: Home
    store: Store
    clock: Clock
    destination_kinds: Mapping[str, DestinationKind]
    connect_model: Callable[[ModelSettings], Model]
    readership_kinds: Mapping[str, ProviderKind]  # by the type of destination

    @property
    def zone(self) -> ZoneInfo:
        """Return the time zone set in publisher.yaml."""
        return self.home.settings.timezone

    @property
    def today(self) -> date:
        """Return today's date in the home's time zone."""
        return self.clock().astimezone(self.zone).date()

    @property
    def http(self) -> Http:
        """Return an HTTP client that may also reach the hosts in `trusted_hosts`."""
        return Http(frozenset(host.lower() for host in self.home.settings.trusted_hosts))

    def http_for(self, sources: Iterable[SourceSettings]) -> Http:
        """Return an HTTP client that also trusts the hosts of these sources and their fallbacks.

        The operator chose those hosts.
        """
        chosen = (each for source in sources for each in with_fallbacks(source))
        return self.http.trusting(map(location_of, chosen))

    def destination(self, name: str) -> Destination:
        """Build the destination of this name from its settings.

        A plugin that fails to build gives a stand-in that reports the error when it is used.
        """
        settings = self.home.destinations.get(name)
        if settings is None:
            raise SettingsError(f"publisher.yaml no longer has the destination {name}.")
        if isinstance(settings, PluginDestinationSettings):
            try:
                return cast(Destination, settings.make())
            except PermanentError as broken:
                return OutOfOrder(broken)
        return self.destination_kinds[settings.type](
            settings, self._destination_context(settings.type)
        )

    def has_readership(self, destination: str) -> bool:
        """Tell whether the destination has a provider of read counts."""
        settings = self.home.destinations[destination]
        own = isinstance(settings, SiteSettings) and settings.readership
        return bool(own) or settings.type in self.readership_kinds

    def readership(self, destination: str) -> Provider:
        """Build the provider that fetches this destination's read counts."""
        settings = self.home.destinations[destination]
        if isinstance(settings, SiteSettings) and settings.readership:
            return cast(Provider, settings.readership.make())
        kind = self.readership_kinds[settings.type]
        return kind(settings, self._destination_context(settings.type), self.zone)

    def _destination_context(self, owner: str) -> DestinationContext:
        """Build the HTTP client, key-value store and clock for one type of destination."""
        key_values = DatabaseKeyValueStore(self.store.database, self.clock, owner)
        http = replace(self.http, last_check=self.store.database.check_lease)
        return DestinationContext(http, key_values, self.clock)


def open_services(home: Home, clock: Clock = system_clock, *, create: bool = True) -> Services:
    """Open the home's database and return its `Services`.

    Without `create`, a home that has no database reads as empty.
    """
    store = Store.open(home.data, clock, create=create, url=home.variables.get("DATABASE_URL"))
    store.sites.follow_settings(home.sites)
    return Services(home, store, clock, DESTINATION_KINDS, OpenAIChat, READERSHIP_KINDS)
