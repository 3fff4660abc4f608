"""What is worth knowing about a site but never worth failing for: its terms and its plugins.

Each answer is cached. While the site is down, the last one is used however old it is.
"""

import html
import json
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

import structlog

from publisher.destinations.contract import DestinationContext, SiteTerms
from publisher.destinations.wordpress.rest import RestTransport
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.destinations.wordpress.transport import Transport
from publisher.domain.categories import is_placeholder_category
from publisher.domain.errors import OutsideError
from publisher.domain.text import one_line

T = TypeVar("T")

_FRESH_FOR, _RETRY_AFTER = timedelta(hours=1), timedelta(minutes=10)

log = structlog.get_logger()


class SiteFacts:
    """Asks one site for its categories, tags and plugins, at most once an hour."""

    def __init__(
        self, site: Transport, settings: WordPressSettings, context: DestinationContext
    ) -> None:
        self._site = site
        self._settings = settings
        self._context = context

    def fetch_terms(self) -> SiteTerms:
        """Return the site's categories and its most used tags, as plain text."""
        found = self._fetch_cached(
            "terms", lambda: [self._site.list_terms("categories"), self._site.list_terms("tags")]
        )
        categories, tags = (
            [one_line(html.unescape(n)) for n in each] for each in found or [[], []]
        )
        if found:  # For the report, which cannot wait for the site.
            self._fetch_cached("default category", lambda: [self._site.find_default_category()])
        real = (name for name in categories if not is_placeholder_category(name))
        return SiteTerms(tuple(dict.fromkeys(real)), tuple(tags))

    def get_default_category(self) -> str | None:
        """Return the site's default category as it was last fetched, without asking the site."""
        known = self._context.key_values.get(f"default category:{self._settings.url}")
        return one_line(html.unescape(json.loads(known)[0])) if known else None

    def fetch_namespaces(self) -> list[str]:
        """Return the parts of the site's REST API, which name its plugins.

        They are public, so they are asked for even where posts go by XML-RPC.
        """
        rest = RestTransport(self._settings, self._context.http)
        return self._fetch_cached("namespaces", rest.list_namespaces)

    def _fetch_cached(self, name: str, fetch: Callable[[], list[T]]) -> list[T]:
        """Return a fresh cached list, or else fetch it; if that fails, the last one or none."""
        store, key = self._context.key_values, f"{name}:{self._settings.url}"
        if not store.get(f"fresh {key}"):
            try:
                store.put(key, json.dumps(fetch()))
                wait = _FRESH_FOR
            except OutsideError as error:
                log.info("wordpress.not_asked", about=name, error=str(error))
                wait = _RETRY_AFTER
            store.put(f"fresh {key}", "yes", self._context.clock() + wait)
        return list(json.loads(store.get(key) or "[]"))
