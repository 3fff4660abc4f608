"""Reads one configured source, of any kind."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from publisher.config.sources import SourceSettings, is_web_address
from publisher.domain.clock import Clock, system_clock
from publisher.domain.errors import PermanentError
from publisher.domain.secrets import keep_secret
from publisher.domain.stories import Listing
from publisher.net.http import Http
from publisher.sources.contract import DOCUMENT_SUFFIXES, Kind, Payload
from publisher.sources.dates import unless_future
from publisher.sources.fetching import download_if_changed, load
from publisher.sources.kinds import KINDS

_SECRET_HEADER = re.compile("auth|cookie|key|pass|secret|token", re.IGNORECASE)


def read_source(
    source: SourceSettings, http: Http, zone: ZoneInfo, clock: Clock = system_clock
) -> Listing:
    """Everything that the source lists now. A broken source raises a `PublisherError`."""
    zone = source.timezone or zone
    if reads_itself(source):
        listing = kind_of(source).parse(Payload(b"", ""), zone)
    elif holds_documents(source):
        from publisher.sources.folder import read_folder

        listing = read_folder(Path(location_of(source)), zone)
    else:
        payload = fetch(source, http, clock(), {})[0]
        assert payload  # It was asked for unconditionally.
        listing = kind_of(source).parse(payload, zone)
    return without_future_dates(named(listing, source), clock())


def without_future_dates(listing: Listing, now: datetime) -> Listing:
    items = (replace(item, published=unless_future(item.published, now)) for item in listing.items)
    return replace(listing, items=tuple(items))


def kind_of(source: SourceSettings) -> Kind:
    """Raises for a plugin that is broken."""
    return Kind(source.plugin.make()) if source.plugin else KINDS[source.type]


def reads_itself(source: SourceSettings) -> bool:
    return source.plugin is not None and not source.plugin.part.needs_url


def named(listing: Listing, source: SourceSettings) -> Listing:
    return replace(listing, name=source.name or listing.name)


def location_of(source: SourceSettings) -> str:
    return source.url or ("" if source.plugin else KINDS[source.type].default_url)


def with_fallbacks(source: SourceSettings) -> Iterator[SourceSettings]:
    yield source
    if source.fallback:
        yield from with_fallbacks(source.fallback)


def holds_documents(source: SourceSettings) -> bool:
    location = location_of(source)
    if source.plugin:
        return False
    if is_web_address(location):
        if source.type == "folder":
            raise PermanentError(f"{location} is no folder. Change the source's type.", kind="file")
        return False
    is_document = source.type in ("feed", "link") and location.lower().endswith(DOCUMENT_SUFFIXES)
    is_folder = os.path.isdir(location)  # noqa: PTH112  (`Path.is_dir` raises if access is denied)
    return source.type == "folder" or is_document or is_folder


def fetch(
    source: SourceSettings, http: Http, now: datetime, conditions: Mapping[str, str]
) -> tuple[Payload | None, Mapping[str, str]]:
    """As `download_if_changed`, from wherever and however the source says."""
    kind, location = kind_of(source), location_of(source)
    if not is_web_address(location):
        return load(Path(location)), {}
    return download_if_changed(
        kind.address(location, source.list) if kind.address else location,
        replace(http, proxy=source.proxy or http.proxy),
        now,
        {} if kind.post else conditions,
        kind.advice,
        headers={**kind.headers, **_own_headers(source)},
        post=kind.post(now) if kind.post else None,
    )


def _own_headers(source: SourceSettings) -> dict[str, str]:
    for name, value in source.headers.items():
        if _SECRET_HEADER.search(name):
            keep_secret(value)
            keep_secret(value.rpartition(" ")[2])  # without "Bearer"
    cookie = {"Cookie": source.cookie.get_secret_value()} if source.cookie else {}
    return source.headers | cookie
