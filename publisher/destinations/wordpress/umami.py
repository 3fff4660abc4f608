"""Fetches page views from Umami 3, self-hosted or in its cloud."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urlsplit

from publisher.destinations.wordpress.settings import UmamiSettings
from publisher.domain.errors import CredentialsError, PermanentError, TransientError, UnknownOutcome
from publisher.domain.secrets import register_secret
from publisher.domain.time import Clock
from publisher.i18n import msg
from publisher.net.http import Http
from publisher.readership.contract import ReadsUnavailable, parse_reported_count

if TYPE_CHECKING:
    from publisher.destinations.wordpress.readership import PublishedPost

_PAGE_SIZE, _MAX_PATHS = 500, 50_000
_ADVICE = msg("Check `views` in publisher.yaml, and that it is Umami 3.")


@dataclass(frozen=True)
class UmamiViewCounter:
    """Counts the views of WordPress posts by asking Umami about their paths."""

    settings: UmamiSettings
    http: Http
    clock: Clock

    def __call__(self, posts: Sequence["PublishedPost"]) -> Iterator[tuple[int, int | None]]:
        """Yield each post's id and its views, or None where Umami does not list its path."""
        paths = {post.id: _normalize_path(urlsplit(post.link).path) for post in posts}
        if any(urlsplit(post.link).query.startswith("p=") for post in posts):
            raise ReadsUnavailable(
                msg(
                    "Umami counts by path, and with plain permalinks (?p=7) all posts share one. "
                    "Choose another style under Settings > Permalinks in WordPress."
                )
            )
        start = min(post.published_at for post in posts) - timedelta(days=1)
        views = self._fetch_views_by_path(
            int(start.timestamp() * 1000), int(self.clock().timestamp() * 1000)
        )
        yield from ((post_id, views.get(path)) for post_id, path in paths.items())

    def _fetch_views_by_path(self, start: int, end: int) -> Counter[str]:
        """Fetch the page views of every path between two times, given in epoch milliseconds."""
        # Plain /metrics counts visitors, not views.
        route = f"websites/{quote(self.settings.website_id, safe='')}/metrics/expanded"
        query = {"type": "path", "startAt": start, "endAt": end, "limit": _PAGE_SIZE}
        headers, views = self._auth_headers(), Counter[str]()
        for offset in range(0, _MAX_PATHS, _PAGE_SIZE):
            rows = self._request_json(
                "GET", route, params={**query, "offset": offset}, headers=headers
            )
            try:
                for row in rows:
                    views[_normalize_path(row["name"] or "")] += (
                        parse_reported_count(row["pageviews"]) or 0
                    )
            except (LookupError, TypeError, AttributeError):
                raise PermanentError(
                    msg("{url} sent no page views.", url=self.settings.url) + " " + _ADVICE
                ) from None
            if len(rows) < _PAGE_SIZE:
                break
        return views

    def _auth_headers(self) -> dict[str, str]:
        """Return the header with the API key, or else log in and return one with the token."""
        settings = self.settings
        if settings.api_key:
            return {"x-umami-api-key": settings.api_key.get_secret_value()}
        password = settings.password.get_secret_value() if settings.password else ""
        login = {"username": settings.user, "password": password}
        answer = self._request_json("POST", "auth/login", json=login)
        if not isinstance(answer, dict) or not answer.get("token"):
            raise PermanentError(
                msg("{url} gave no token on logging in.", url=settings.url) + " " + _ADVICE
            )
        return {"Authorization": f"Bearer {register_secret(str(answer['token']))}"}

    def _request_json(self, method: str, route: str, **request: Any) -> Any:
        """Call Umami's API and return its JSON, or raise the error that fits the failure."""
        root = self.settings.url
        url = f"{root}/{route}" if root.endswith(("/api", "/v1")) else f"{root}/api/{route}"
        try:
            response = self.http.send(method, url, **request)
        except UnknownOutcome as error:
            raise TransientError(str(error)) from None
        answered = msg("Umami answered {url} with HTTP {status}.", url=url, status=response.status)
        if response.status in (401, 403):
            raise CredentialsError(
                answered + " " + msg("Check its login or key, and `website_id`.")
            )
        if response.status in (408, 429) or response.status >= 500:
            raise TransientError(answered)
        if response.status != 200:
            raise PermanentError(answered + " " + _ADVICE)
        try:
            return response.json()
        except ValueError:
            raise PermanentError(
                msg("{url} did not answer as Umami does.", url=url) + " " + _ADVICE
            ) from None


def _normalize_path(path: str) -> str:
    """Decode a URL's path, and drop its fragment and final slash."""
    return unquote(path.partition("#")[0]).rstrip("/")
