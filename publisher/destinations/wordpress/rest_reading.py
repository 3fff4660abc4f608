"""Reads any route of the REST API, a plugin's included."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from publisher.destinations.wordpress.endpoint import Endpoint
from publisher.destinations.wordpress.rest_replies import FRESH_JSON, Reply, uncached
from publisher.destinations.wordpress.settings import WordPressSettings
from publisher.net.http import Http

T = TypeVar("T")

_ADVICE = "Readership comes by the REST API, whatever the `transport`. See that nothing blocks it."


@dataclass(frozen=True)
class RestReader:
    settings: WordPressSettings
    http: Http

    def get(
        self, route: str, query: Mapping[str, object], read: Callable[[Any], T]
    ) -> tuple[T, int | None] | None:
        """Fetch a route, and return what `read` makes of it with the item count of all pages.

        Returns None for an unknown route.
        """
        settings = self.settings
        endpoint = Endpoint(f"{settings.url}/?rest_route=/{route}", _ADVICE)
        # XML-RPC may be given the login password, which REST refuses even for what is public.
        anonymous = settings.transport == "xmlrpc" and not route.startswith("jetpack/")
        login = (settings.user.encode(), settings.password.get_secret_value().encode())
        response = endpoint.send(
            self.http,
            "GET",
            params=uncached(query),
            headers=FRESH_JSON,
            auth=None if anonymous else login,
        )
        if b'{"code":"rest_no_route"' in response.body:
            return None
        value = Reply(response, endpoint, settings.user).value(read)
        total = response.headers.get("X-WP-Total", "")
        return value, int(total) if total.isdecimal() else None
