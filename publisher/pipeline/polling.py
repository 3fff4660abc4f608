"""Brings a workflow's stored items up to date with its sources."""

from collections.abc import Sequence

from publisher.app import Services
from publisher.config.sources import SourceSettings, is_web_address
from publisher.domain.sources import PollResult, SourceState
from publisher.i18n import advice, msg
from publisher.net.hosts import map_across_hosts
from publisher.net.http import parse_host
from publisher.sources.parser_pool import ParserPool
from publisher.sources.reading import get_location
from publisher.sources.refreshing import Refresher
from publisher.storage.sources import PolledSource

UNREADABLE_SOURCES_ADVICE = advice(
    msg("Check the network, set HTTPS_PROXY, or follow others with `publisher sources add`."),
    msg("Have the network checked, or add others under Sources."),
)


def poll_sources(
    services: Services, workflow: str, sources: Sequence[SourceSettings], *, force: bool = False
) -> list[PollResult]:
    """Fetch the sources and store their items. Return one result for each distinct source.

    Results are in order, and a broken source raises nothing. `force`, for a person who asks by
    hand, ignores our breaker but not a server's Retry-After.
    """
    distinct: dict[str, SourceSettings] = {}
    for source in sources:
        distinct.setdefault(source.key, source)
    stored = services.store.sources
    states = stored.states(workflow)
    polled: dict[str, PollResult] = {}
    with ParserPool(expected=len(distinct.keys() - states.keys())) as parsers:
        http = services.make_source_client(sources)
        refresher = Refresher(http, services.zone, services.clock, parsers, force)

        def refresh(key: str) -> PolledSource:
            return refresher.refresh(distinct[key], states.get(key) or SourceState(key))

        for batch in map_across_hosts(refresh, distinct, lambda key: _host(distinct[key])):
            polled |= {each.health.source: each for each in stored.record(workflow, batch)}
    stored.prune()
    return [polled[key] for key in distinct]


def _host(source: SourceSettings) -> str:
    """Return the host of a source's address, or "" if it is not on the web."""
    location = get_location(source)
    return parse_host(location) if is_web_address(location) else ""
