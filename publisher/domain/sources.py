"""A source's state between polls: its health, cache validators and circuit breaker."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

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
class PollResult:
    """The outcome of polling one source."""

    health: SourceHealth
    served: bool  # by the source or its fallback
    new_items: int = 0


TRIPS_AFTER = 3
FIRST_REST = timedelta(minutes=5)
MAX_BACK_OFF = timedelta(hours=6)
MAX_RETRY_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Breaker:
    """A circuit breaker's state: the failures in a row, and until when calls must wait."""

    settings: str = ""  # a hash of those under which it failed
    fault: Fault | None = None
    failures: int = 0
    open_until: datetime | None = None
    asked_until: datetime | None = None  # by the server's Retry-After

    def is_open(self, now: datetime, settings: str, *, force: bool) -> bool:
        """Return whether the breaker is open, so that the service must not be called now.

        `force` or changed settings override our own back-off, but not the server's Retry-After.
        """
        ours = None if force or settings != self.settings else self.open_until
        return any(until and now < until for until in (ours, self.asked_until))

    def after_failure(self, error: Exception, now: datetime, settings: str) -> "Breaker":
        """Return the breaker after one more failure, opened for longer each time it trips."""
        failures = self.failures + 1 if settings == self.settings else 1
        after = Breaker(settings, Fault.from_error(error), failures)
        if failures >= TRIPS_AFTER:
            rest = FIRST_REST * 2 ** min(failures - TRIPS_AFTER, 10)
            after = replace(after, open_until=now + min(rest, MAX_BACK_OFF))
        if asked := getattr(error, "retry_after", None):
            seconds = min(asked, MAX_RETRY_AFTER.total_seconds())
            after = replace(after, asked_until=now + timedelta(seconds=seconds))
        return after


@dataclass(frozen=True)
class CacheValidators:
    """Tells whether a reply is the one whose items are stored."""

    settings: str = ""  # a hash of those under which it was read
    body: str = ""  # a hash
    conditions: dict[str, str] = field(default_factory=dict)  # headers that ask "if changed"


@dataclass(frozen=True)
class SourceState:
    """What is stored about a source between polls."""

    source: str
    name: str | None = None
    last_success: datetime | None = None
    last_served: datetime | None = None  # by it or a fallback
    listed: int = 0
    # Of its last good reply.
    cache_validators: CacheValidators = field(default_factory=CacheValidators)
    breakers: tuple[Breaker, ...] = ()  # its own, then those of its fallbacks

    def health(self, now: datetime) -> SourceHealth:
        """Summarize the source's health from its own breaker, ignoring those of its fallbacks."""
        own = self.breakers[0] if self.breakers else Breaker()
        waits = [until for until in (own.open_until, own.asked_until) if until and until > now]
        return SourceHealth(
            self.source,
            self.name,
            self.last_success,
            self.listed,
            own.fault,
            own.failures,
            max(waits, default=None),
        )
