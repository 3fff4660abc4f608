"""What a destination is built with, without a database."""

from publisher.destinations.contract import DestinationContext
from publisher.domain.time import system_clock
from publisher.net.http import Http


class InMemoryKeyValueStore:
    def __init__(self, clock=system_clock):
        self.clock = clock
        self.kept = {}  # key -> (value, expiry)

    def get(self, key):
        value, expires_at = self.kept.get(key, (None, None))
        return None if expires_at and expires_at <= self.clock() else value

    def put(self, key, value, expires_at=None):
        self.kept[key] = (value, expires_at)

    def drop(self, key):
        self.kept.pop(key, None)


def destination_context(clock=system_clock):
    """Build a destination's context with real HTTP and a store in memory."""
    return DestinationContext(Http(), InMemoryKeyValueStore(clock), clock)
