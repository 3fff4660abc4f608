"""How reading one source has gone."""

from dataclasses import dataclass
from datetime import datetime

from publisher.domain.errors import Fault


@dataclass(frozen=True)
class SourceHealth:
    """How the latest polls of one source have gone."""

    source: str  # its key
    name: str | None = None
    last_success: datetime | None = None
    listed: int = 0  # items in its last good reply
    fault: Fault | None = None  # of the latest attempt
    failures: int = 0  # in a row
    resting_until: datetime | None = None  # it is not asked again before this
    paused: bool = False  # by a person

    @property
    def status(self) -> str:
        """The source's health in one word: paused, resting, broken, ok or new."""
        if self.paused:
            return "paused"
        if self.resting_until:
            return "resting"
        if self.fault:
            return "broken"
        return "ok" if self.last_success else "new"


@dataclass(frozen=True)
class Polled:
    """The outcome of polling one source."""

    health: SourceHealth
    served: bool  # by the source or its fallback
    new_items: int = 0
