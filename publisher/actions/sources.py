"""Tries, adds, lists, pauses, removes and polls a workflow's sources."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from publisher.app import Services
from publisher.config.home import Home
from publisher.config.sources import (
    HOT_LISTS,
    SourceSettings,
    is_web_address,
    normalize_source_type,
)
from publisher.config.validation import describe_pydantic_error
from publisher.config.workflow import LoadedWorkflow
from publisher.config.workflow_edit import (
    SourceEntry,
    add_sources,
    escape_url_variables,
    escape_variables,
    parse_source_entry,
    remove_source,
    restore_source,
    source_identity,
)
from publisher.domain.errors import NotFound, TransientError, UsageError
from publisher.domain.secrets import redact
from publisher.domain.sources import PollResult, SourceHealth
from publisher.domain.stories import Listing
from publisher.domain.text import join_with_or
from publisher.i18n import advice, join, msg
from publisher.net.http import Http
from publisher.pipeline.polling import poll_sources
from publisher.sources.contract import UnexpectedFormat
from publisher.sources.discovery import check_for_hot_list, find_feed
from publisher.sources.reading import get_location, read_source

T = TypeVar("T")

_BARE_ADDRESS = re.compile(r"(localhost|(?:[\w-]+\.)+[\w-]+)(?::\d+)?(?:[/?].*)?", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(?:xml|rss|atom|rdf|json|opml|html?|md|txt|ya?ml)$", re.IGNORECASE)
_MAX_TYPED_LENGTH = 2000

NEEDS_NO_SOURCES = msg("This workflow has no collect step, so it needs no sources.")


@dataclass(frozen=True)
class FollowedSource:
    """A workflow's source, with the record of how polling it has gone."""

    source: SourceSettings
    health: SourceHealth


@dataclass(frozen=True)
class AddedSource:
    """The outcome of adding a source: whether it was new, and what it lists."""

    source: SourceSettings
    is_new: bool
    listing: Listing | None = None  # None if it was not read, being there already


@dataclass(frozen=True)
class RemovedSource:
    """All that is needed to put a source back."""

    workflow: str
    source: SourceSettings
    typed: list[object]  # its entries as they stood in the file, with no variable expanded
    was_paused: bool


def display_address(source: SourceSettings) -> str:
    """Return the URL or path that the source is read from, with any secret hidden."""
    return redact(get_location(source)) or source.key


def try_source(home: Home, typed: str, options: SourceEntry) -> Listing:
    """Read a typed source once and return all that it lists, storing nothing.

    `options` are further settings of the source.
    """

    def read(entry: SourceEntry) -> Listing:
        return _read_listing(_validate_entry(entry, home), home)

    return _try_in_turn(_candidate_entries(home, typed, options), read)


def add_source(home: Home, workflow: str | None, typed: str, options: SourceEntry) -> AddedSource:
    """Add a typed source to the workflow's settings, once it has been read successfully."""
    return _add_first_readable(home, workflow, _candidate_entries(home, typed, options))


def add_web_source(
    home: Home, workflow: str, typed: str, name: str = "", *, as_page: bool = False
) -> AddedSource:
    """Add a web address or a hot list as a source, refusing local files and variables.

    This is for the desk, from which neither may be named. `as_page` follows a list's links.
    """
    typed, options = typed.strip(), _drop_empty_values({"name": escape_variables(name)})
    if max(len(typed), len(name)) > _MAX_TYPED_LENGTH:
        raise UsageError(
            msg("An address or a name may have {limit:,} characters.", limit=_MAX_TYPED_LENGTH)
        )
    if "${" in typed:
        raise UsageError(
            msg("An address with a variable can only be added by `publisher sources add`.")
        )
    if typed in HOT_LISTS:
        return _add_first_readable(home, workflow, [{"type": typed, **options}])
    if not (urls := [typed] if is_web_address(typed) else _urls_for_bare_address(typed)):
        raise UsageError(msg("That is not a web address. Give one that starts with https://."))
    options |= {"type": "page"} if as_page else {}
    return _add_first_readable(home, workflow, [{"url": url, **options} for url in urls])


def _add_first_readable(
    home: Home, workflow: str | None, entries: list[SourceEntry]
) -> AddedSource:
    """Add to the workflow the first of the candidate entries that can be read.

    A site's address is replaced with its feed's. A source already followed is not read again.
    """
    loaded = home.workflow(workflow)
    followed = {source_identity(source): source for source in loaded.settings.sources}

    def add(entry: SourceEntry) -> AddedSource:
        source = _validate_entry(entry, home)
        if source_identity(source) in followed:
            return AddedSource(followed[source_identity(source)], is_new=False)
        as_page = source_identity(source.model_copy(update={"type": "page"}))
        if "type" not in entry and as_page in followed:
            return AddedSource(followed[as_page], is_new=False)
        # An address with a variable is kept as typed, so that its secret stays out of the file.
        is_site = source.url == entry.get("url") and is_web_address(source.url or "")
        if source.type == "feed" and source.url and is_site:
            found = find_feed(
                source.url, build_source_client(home, source), _source_timezone(home, source)
            )
            target = source_identity(source.model_copy(update={"url": found.final_url}))
            if target in followed:
                return AddedSource(followed[target], is_new=False)
            entry, listing = {**entry, "url": escape_url_variables(found.url)}, found.listing
        else:
            entry, listing = _relativize_path(entry, home), _read_listing(source, home)
        is_new = bool(add_sources(home, loaded.name, [entry]))
        return AddedSource(parse_source_entry(entry, home), is_new, listing)

    return _try_in_turn(entries, add)


def list_sources(services: Services, workflow: LoadedWorkflow) -> list[FollowedSource]:
    """Return the workflow's sources, each with its polling health."""
    health = services.store.sources.health(workflow.name)
    keyed = ((source.key, source) for source in workflow.settings.sources)
    return [FollowedSource(source, health.get(key) or SourceHealth(key)) for key, source in keyed]


def find_source(services: Services, workflow: LoadedWorkflow, typed: str) -> SourceSettings:
    """Return the workflow's source with the typed address or path, or else with that name.

    Raises if none matches, or several do.
    """
    followed, wanted = list_sources(services, workflow), _normalize_for_lookup(typed)
    if exact := [each.source for each in followed if each.health.source == typed]:
        return exact[0]
    paths = {os.path.normpath(start / typed) for start in (Path.cwd(), services.home.path)}
    found = [
        each
        for each in followed
        if wanted in map(_normalize_for_lookup, _lookup_addresses(each)) or each.source.url in paths
    ] or [each for each in followed if wanted in map(_normalize_for_lookup, _lookup_names(each))]
    if len(keys := {each.health.source: each.source for each in found}) == 1:
        return found[0].source
    if keys:
        choices = join_with_or(list(keys)[:5])
        raise UsageError(
            msg("{typed} may be {choices}. Name one of those.", typed=repr(typed), choices=choices)
        )
    problem = msg("{name} has no source {typed}.", name=workflow.name, typed=repr(typed))
    hint = advice(msg("`publisher sources list` shows them."))
    raise NotFound(join(" ", [problem, hint]))


def _normalize_for_lookup(typed: str) -> str:
    """Normalize a source's address or name for comparison, dropping the scheme and last slash."""
    return re.sub("^https?://", "", normalize_source_type(typed)).rstrip("/")


def _lookup_addresses(followed: FollowedSource) -> list[str]:
    """Return the forms of a source's address by which a person may refer to it."""
    return [followed.health.source, get_location(followed.source), display_address(followed.source)]


def _lookup_names(followed: FollowedSource) -> list[str]:
    """Return the names by which a person may refer to a source."""
    source = followed.source
    hot_list = source.type if source.type in HOT_LISTS else None
    return list(filter(None, (source.name, followed.health.name, hot_list)))


def set_paused(services: Services, workflow: str, source: SourceSettings, paused: bool) -> None:
    """Pause or resume a source. A paused source is not polled, and its items are not offered."""
    stored = services.store.sources
    (stored.pause if paused else stored.resume)(workflow, source.key)


def stop_following(services: Services, workflow: str, source: SourceSettings) -> RemovedSource:
    """Remove the source from the workflow's settings, so that its items are no longer offered.

    Its pause is cleared too, or it would come back paused.
    """
    was_paused = source.key in services.store.sources.paused(workflow)
    typed = remove_source(services.home, workflow, source.key)
    services.store.sources.resume(workflow, source.key)
    return RemovedSource(workflow, source, typed, was_paused)


def follow_again(services: Services, removed: RemovedSource) -> None:
    """Put a removed source back at the end of the list, with its settings and any pause."""
    restore_source(services.home, removed.workflow, removed.source.key, removed.typed)
    set_paused(services, removed.workflow, removed.source, removed.was_paused)


def poll_now(
    services: Services, workflow: str | None, *, force: bool = False
) -> list[tuple[SourceSettings, PollResult]]:
    """Poll the workflow's unpaused sources, and return each with its result.

    With `force`, a source that is backing off is polled too.
    """
    loaded = services.home.workflow(workflow)
    sources = {source.key: source for source in loaded.settings.sources}
    if not sources and not loaded.settings.reads_sources:
        raise UsageError(NEEDS_NO_SOURCES)
    if not sources:
        problem = msg("{name} has no sources.", name=loaded.name)
        hint = advice(msg("Add one with `publisher sources add`."), msg("Add one under Sources."))
        raise UsageError(join(" ", [problem, hint]))
    paused = services.store.sources.paused(loaded.name)
    if not (active := [each for each in loaded.settings.sources if each.key not in paused]):
        problem = msg("Every source of {name} is paused.", name=loaded.name)
        hint = advice(msg("Use `publisher sources resume`."), msg("Resume one under Sources."))
        raise UsageError(join(" ", [problem, hint]))
    polled = poll_sources(services, loaded.name, active, force=force)
    return [(sources[each.health.source], each) for each in polled]


def _drop_empty_values(settings: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in settings.items() if value not in (None, "", [])}


def _candidate_entries(home: Home, typed: str, options: SourceEntry) -> list[SourceEntry]:
    """Turn a typed address, path or type name into source settings to try in turn.

    A bare host gives two, for https and http. Anything else gives one.
    """
    if not (typed := typed.strip()):
        raise UsageError(msg("Give an address, a file, a folder or the name of a hot list."))
    options = _drop_empty_values(options)
    if normalize_source_type(typed) in home.extensions.names("source"):
        return [{**options, "type": normalize_source_type(typed)}]
    if "://" in typed or typed.startswith("${"):
        return [{"url": typed, **options}]
    try:
        named = SourceSettings.model_validate(typed, context={"extensions": home.extensions})
        path = Path(named.url or typed)
        exists, is_folder = path.exists(), path.is_dir()
    except ValidationError as invalid:
        raise UsageError(
            join(": ", [typed, describe_pydantic_error(invalid.errors()[0])])
        ) from None
    except (OSError, ValueError):
        raise UsageError(
            msg("{typed} is neither an address nor a path that can be read.", typed=typed)
        ) from None
    if not named.url and not (exists and "type" in options):
        return [{**options, "type": named.type}]
    if not exists and (urls := _urls_for_bare_address(typed)):
        return [{"url": url, **options} for url in urls]
    whole = os.path.normpath(path.absolute())  # One spelling, or `../notes` is followed twice.
    return [{**({"type": "folder"} if is_folder else {}), "url": whole, **options}]


def _urls_for_bare_address(typed: str) -> list[str]:
    """Return the https and http URLs for an address with no scheme, or [] for other text."""
    bare = _BARE_ADDRESS.fullmatch(typed)
    is_host = bare and not _FILE_NAME.search(bare[1])
    return [f"{scheme}://{typed}" for scheme in ("https", "http")] if is_host else []


def _try_in_turn(entries: list[SourceEntry], attempt: Callable[[SourceEntry], T]) -> T:
    """Return `attempt`'s result for the first entry that can be reached.

    Only a transient error with no HTTP status moves on to the next entry.
    """
    for entry in entries[:-1]:
        try:
            return attempt(entry)
        except TransientError as error:
            if error.kind == "http_status":
                raise
    return attempt(entries[-1])


def _validate_entry(entry: SourceEntry, home: Home) -> SourceSettings:
    """Parse an entry as source settings, raising UsageError if it is invalid."""
    try:
        return parse_source_entry(entry, home)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        where = msg("The address") if error["loc"][:1] in ((), ("url",)) else f"--{error['loc'][0]}"
        raise UsageError(join(": ", [where, describe_pydantic_error(error)])) from None


def _relativize_path(entry: SourceEntry, home: Home) -> SourceEntry:
    """Make the entry's path relative to the home if it is inside it, so the home can be moved."""
    path = Path(str(entry.get("url", "")))
    if path.is_absolute() and (path := path.resolve()).is_relative_to(home.path.resolve()):
        return {**entry, "url": f"./{path.relative_to(home.path.resolve()).as_posix()}"}
    return entry


def _source_timezone(home: Home, source: SourceSettings) -> ZoneInfo:
    """Return the source's time zone, or else the home's."""
    return source.timezone or home.settings.timezone


def build_source_client(home: Home, *sources: SourceSettings) -> Http:
    """Return an HTTP client that trusts the configured hosts and these sources' addresses.

    It trusts nothing that their replies point to.
    """
    http = Http(frozenset(host.lower() for host in home.settings.trusted_hosts))
    return http.trusting(filter(is_web_address, map(get_location, sources)))


def _read_listing(source: SourceSettings, home: Home) -> Listing:
    """Read what the source lists. If its type was assumed wrongly, raise an error that says so."""
    http, zone = build_source_client(home, source), _source_timezone(home, source)
    try:
        return read_source(source, http, zone)
    except UnexpectedFormat as error:
        if source.url and "type" not in source.model_fields_set:
            raise check_for_hot_list(source.url, http, zone) or error from None
        raise
