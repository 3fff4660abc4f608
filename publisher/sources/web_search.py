"""Searches the web through SearXNG, Tavily or Bocha."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from publisher.config.settings import SearchSettings
from publisher.domain.errors import CredentialsError, PermanentError, TransientError, UnknownOutcome
from publisher.domain.stories import SourceItem
from publisher.domain.text import one_line
from publisher.i18n import msg
from publisher.net.http import Http, Response
from publisher.sources.dates import parse_date
from publisher.sources.html_text import tidy_text
from publisher.sources.urls import resolve_web_url

MAX_HITS = 6
_SECONDS = 30


@dataclass(frozen=True)
class SearchHit:
    """One result of a web search."""

    item: SourceItem  # its text is the page's own, where the service relays that
    snippet: str  # fragments chosen by the service, which are no evidence


@dataclass(frozen=True)
class _SearchService:
    """Describes how to query one search service and read its reply."""

    name: str
    default_url: str
    path: str
    request: Callable[[str], dict[str, Any]]
    rows: Callable[[Any], Any]
    fields: tuple[str, str, str, str]  # title, snippet, text, date
    forbidden_advice: str  # what its HTTP 403 means


_SERVICES = {
    "searxng": _SearchService(
        "SearXNG",
        "",
        "/search",
        lambda query: {"params": {"q": query, "format": "json"}},
        lambda reply: reply["results"],
        ("title", "content", "", "publishedDate"),
        msg("Add json to search.formats in its settings.yml."),
    ),
    "tavily": _SearchService(
        "Tavily",
        "https://api.tavily.com",
        "/search",
        lambda query: {
            "json": {"query": query, "max_results": MAX_HITS, "include_raw_content": "text"}
        },
        lambda reply: reply["results"],
        ("title", "content", "raw_content", "published_date"),
        msg("Check the key's plan and credit."),
    ),
    "bocha": _SearchService(
        "Bocha",
        "https://api.bochaai.com",
        "/v1/web-search",
        lambda query: {"json": {"query": query, "summary": True, "count": MAX_HITS}},
        lambda reply: (reply["data"].get("webPages") or {"value": []})["value"],
        ("name", "snippet", "summary", "datePublished"),
        msg("The account is probably out of credit."),
    ),
}


def search_web(settings: SearchSettings, query: str, http: Http, zone: ZoneInfo) -> list[SearchHit]:
    """Query the configured search service and return up to `MAX_HITS` results."""
    service = _SERVICES[settings.type]
    url = (settings.url or service.default_url).removesuffix(service.path) + service.path
    request = service.request(query)
    if settings.api_key:
        request["headers"] = {"Authorization": f"Bearer {settings.api_key.get_secret_value()}"}
    try:
        reply = http.send("POST" if "json" in request else "GET", url, seconds=_SECONDS, **request)
    except UnknownOutcome as error:  # A search changes nothing, so it is safe to repeat.
        raise TransientError(str(error)) from None
    _raise_for_status(service, reply)
    try:
        return list(_parse_hits(service, reply.json(), zone))[:MAX_HITS]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise PermanentError(
            msg(
                "{url} did not answer as {service} does. Check search.url in publisher.yaml.",
                url=url,
                service=service.name,
            ),
            kind="wrong_shape",
        ) from None


def _raise_for_status(service: _SearchService, reply: Response) -> None:
    """Raise the matching error, with advice, unless the search service answered HTTP 200."""
    failed = msg("{service} answered HTTP {status}.", service=service.name, status=reply.status)
    if reply.status == 401:
        raise CredentialsError(failed + " " + msg("Check search.api_key in publisher.yaml."))
    if reply.status in (403, 432, 433):
        raise PermanentError(failed + " " + service.forbidden_advice, kind="search")
    if reply.status == 429 or reply.status >= 500:
        raise TransientError(failed + " " + msg("Try again later."), kind="search")
    if reply.status != 200:
        raise PermanentError(
            failed + " " + msg("Check search.url in publisher.yaml."), kind="search"
        )


def _parse_hits(service: _SearchService, reply: Any, zone: ZoneInfo) -> Iterator[SearchHit]:
    """Yield a hit for each result in the service's reply that has a valid URL."""
    for row in service.rows(reply):
        title, snippet, text, date = (str(row.get(name) or "") for name in service.fields)
        if url := resolve_web_url(str(row["url"] or "")):
            published = parse_date(date, zone) if date else None
            item = SourceItem(url, one_line(title) or url, url, published, text=tidy_text(text))
            yield SearchHit(item, one_line(snippet))
