"""Imports a workflow's feeds from a feed reader's OPML file, and exports them to one."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from publisher.actions.sources import build_source_client, list_sources
from publisher.app import Services
from publisher.config.home import Home
from publisher.config.sources import is_web_address
from publisher.config.workflow_edit import (
    add_sources,
    escape_url_variables,
    escape_variables,
    read_raw_source_values,
)
from publisher.domain.errors import UsageError
from publisher.domain.parallel import map_in_threads
from publisher.domain.secrets import redact
from publisher.i18n import join, msg
from publisher.net.hosts import MAX_CONCURRENT
from publisher.sources.opml import Subscription, parse_opml, write_opml

# Beyond what `redact` hides: a login with no password, and names that are only sometimes a token's.
_MAY_BE_SECRET = re.compile(r"^\w+://[^/?#]*@|[?&][\w-]*(?:auth|code|pass|pwd|session|sig)=", re.I)
_IN_OPML = ("type", "url", "name")


@dataclass(frozen=True)
class ImportedFeeds:
    """How many feeds an OPML import added, and why it left others out."""

    added: int
    duplicates: int  # repeated in the file, or followed already
    unusable: tuple[str, ...]


@dataclass(frozen=True)
class ExportedFeeds:
    """An OPML export: its text, its number of feeds, and notes on what was left out."""

    opml: str
    feeds: int
    left_out: tuple[str, ...]


def import_opml(home: Home, workflow: str | None, text: str, file: str) -> ImportedFeeds:
    """Add an OPML file's feeds to the workflow without fetching them, skipping private hosts.

    `file` is the file's name, for messages.
    """
    name = home.resolve_workflow_name(workflow)
    outline = parse_opml(text, file)
    if not outline.feeds:
        why = outline.unusable[0] if outline.unusable else msg("Each needs an xmlUrl")
        raise UsageError(
            msg("{file} lists no feed that can be followed. {why}.", file=file, why=why)
        )
    # A followed host is trusted, so a stranger's file must not bring a private one.
    http = build_source_client(home, *home.workflow(name).settings.sources)
    private = map_in_threads(lambda feed: http.is_private(feed.url), outline.feeds, MAX_CONCURRENT)
    entries, skipped = [], list(outline.unusable)
    for feed, is_private in zip(outline.feeds, private, strict=True):
        if is_private:
            host = urlsplit(feed.url).hostname
            skipped.append(
                msg(
                    "{host} is a private address. To allow it, add it to trusted_hosts in "
                    "publisher.yaml",
                    host=host,
                )
            )
        else:
            url, title = escape_url_variables(feed.url), escape_variables(feed.name)
            entries.append({"url": url, "name": title} if title else {"url": url})
    added = len(add_sources(home, name, entries))
    unusable = tuple(map(redact, skipped))
    return ImportedFeeds(added, outline.repeated + len(entries) - added, unusable)


def export_opml(services: Services, workflow: str | None) -> ExportedFeeds:
    """Export the workflow's web feeds as OPML, leaving out any whose address may hold a secret."""
    name = services.home.resolve_workflow_name(workflow)
    followed = list_sources(services, services.home.workflow(name))
    spelt_out = read_raw_source_values(services.home, name)
    feeds, left_out = [], list[str]()
    settings: set[str] = set()
    for each in followed:
        source, url = each.source, each.source.url or ""
        if source.type != "feed" or not is_web_address(url):
            left_out.append(msg("{key}: it is not a feed on the web", key=source.key))
        elif url not in spelt_out or redact(url) != url or _MAY_BE_SECRET.search(url):
            host = urlsplit(url).hostname
            left_out.append(
                redact(msg("A feed at {host}: its address has a secret or a variable", host=host))
            )
        else:
            title = source.name or each.health.name or ""
            is_variable = source.name and source.name not in spelt_out
            feeds.append(Subscription(url, "" if is_variable else redact(title)))
            settings |= source.model_fields_set
    if lost := join(", ", sorted(settings.difference(_IN_OPML))):
        left_out.append(msg("These settings, which OPML has no place for: {lost}", lost=lost))
    return ExportedFeeds(write_opml(name, feeds), len(feeds), tuple(left_out))
