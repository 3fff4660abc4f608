"""Reads one configured source, of any kind."""

from dataclasses import replace
from pathlib import Path
from zoneinfo import ZoneInfo

from publisher.config.sources import SourceSettings, is_web_address
from publisher.domain.stories import Listing
from publisher.net.http import Http
from publisher.sources.fetching import download, load
from publisher.sources.kinds import KINDS


def read_source(source: SourceSettings, http: Http, zone: ZoneInfo) -> Listing:
    """Everything that the source lists now. A broken source raises a `PublisherError`."""
    kind = KINDS[source.type]
    location = source.url or kind.default_url
    if is_web_address(location):
        payload = download(location, http, headers=kind.headers, advice=kind.advice)
    else:
        payload = load(Path(location))
    listing = kind.parse(payload, source.timezone or zone)
    return replace(listing, name=source.name or listing.name)
