"""What steps, actions and the executor work with."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import cast
from zoneinfo import ZoneInfo

from publisher.config.destinations import PluginDestinationSettings, SiteSettings
from publisher.config.home import Home
from publisher.config.models import ModelSettings
from publisher.config.sources import SourceSettings
from publisher.destinations.contract import Destination, DestinationKind, OutOfOrder, Surroundings
from publisher.domain.clock import Clock
from publisher.domain.errors import PermanentError, SettingsError
from publisher.llm.contract import Model
from publisher.net.http import Http
from publisher.readership.contract import Provider, ProviderKind
from publisher.sources.reading import location_of, with_fallbacks
from publisher.storage.keepsakes import StoredKeepsakes
from publisher.storage.store import Store


@dataclass(frozen=True)
class Services:
    home: Home
    store: Store
    clock: Clock
    destination_kinds: Mapping[str, DestinationKind]
    connect_model: Callable[[ModelSettings], Model]
    readership_kinds: Mapping[str, ProviderKind]  # by the type of destination

    @property
    def zone(self) -> ZoneInfo:
        return self.home.settings.timezone

    @property
    def today(self) -> date:
        return self.clock().astimezone(self.zone).date()

    @property
    def http(self) -> Http:
        return Http(frozenset(host.lower() for host in self.home.settings.trusted_hosts))

    def http_for(self, sources: Iterable[SourceSettings]) -> Http:
        """Also trusts the hosts of these sources and their fallbacks, which the operator chose."""
        chosen = (each for source in sources for each in with_fallbacks(source))
        return self.http.trusting(map(location_of, chosen))

    def destination(self, name: str) -> Destination:
        settings = self.home.destinations.get(name)
        if settings is None:
            raise SettingsError(f"publisher.yaml no longer has the destination {name}.")
        if isinstance(settings, PluginDestinationSettings):
            try:
                return cast(Destination, settings.make())
            except PermanentError as broken:
                return OutOfOrder(broken)
        return self.destination_kinds[settings.type](settings, self._surroundings(settings.type))

    def has_readership(self, destination: str) -> bool:
        settings = self.home.destinations[destination]
        own = isinstance(settings, SiteSettings) and settings.readership
        return bool(own) or settings.type in self.readership_kinds

    def readership(self, destination: str) -> Provider:
        settings = self.home.destinations[destination]
        if isinstance(settings, SiteSettings) and settings.readership:
            return cast(Provider, settings.readership.make())
        kind = self.readership_kinds[settings.type]
        return kind(settings, self._surroundings(settings.type), self.zone)

    def _surroundings(self, owner: str) -> Surroundings:
        keepsakes = StoredKeepsakes(self.store.database, self.clock, owner)
        http = replace(self.http, last_check=self.store.database.check_lease)
        return Surroundings(http, keepsakes, self.clock)
