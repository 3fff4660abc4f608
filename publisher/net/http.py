"""HTTP with a total deadline, a size cap, an address guard, and no retries."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from string import punctuation
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import requests
import urllib3
from requests.structures import CaseInsensitiveDict
from requests_hardened.ip_filter import InvalidIPAddress

from publisher.domain.errors import PermanentError, UnknownOutcome, Unreachable
from publisher.net.deadline import Deadline, GuardedAdapter, OpenAdapter

USER_AGENT = "Mozilla/5.0 (compatible; publisher/0.1)"
MAX_BYTES = 20_000_000
MAX_REDIRECTS = 8
_REDIRECTS = (301, 302, 303, 307, 308)
_PRIVATE_HEADERS = ("authorization", "cookie")
_UNSENDABLE = re.compile(r"[^\t -~\x80-\xff]|^\s")

# It logs each refusal, which the caller is told of anyway.
logging.getLogger("requests_hardened").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Response:
    status: int
    url: str  # after any redirects
    headers: Mapping[str, str]  # names are case-blind
    body: bytes

    def json(self) -> Any:
        """Raises `ValueError` unless the body is JSON."""
        return json.loads(self.body, strict=False)


@dataclass(frozen=True)
class Http:
    """Any status is returned. Raised instead:

    - `Unreachable` when the request never left;
    - `UnknownOutcome` when it left and no whole reply came back;
    - `PermanentError` for a bad or forbidden address, and for too large a reply.
    """

    trusted: frozenset[str] = frozenset()  # "host" for any port, or as `place_of` gives it

    def trusting(self, addresses: Iterable[str]) -> "Http":
        return Http(self.trusted | {place_of(address) for address in addresses})

    def get(
        self,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        seconds: float = 30,
        max_bytes: int = MAX_BYTES,
    ) -> Response:
        """Read from the web, following redirects. Private addresses must be trusted."""
        sent = dict(headers or {})
        with Deadline(seconds) as deadline:
            for _ in range(MAX_REDIRECTS + 1):
                place = place_of(url)
                guarded = not {place, place.rpartition(":")[0]} & self.trusted
                request = requests.Request("GET", url, headers=sent)
                response = _exchange(request, deadline, max_bytes, guarded=guarded)
                if response.status not in _REDIRECTS or "location" not in response.headers:
                    return response
                url = _redirected(url, response.headers["location"])
                if place_of(url) != place:
                    sent = {k: v for k, v in sent.items() if k.lower() not in _PRIVATE_HEADERS}
        raise PermanentError(f"{url} redirects more than {MAX_REDIRECTS} times.", kind="redirect")

    def send(self, method: str, url: str, *, seconds: float = 60, **request: Any) -> Response:
        """Call a service that the operator configured. `request` is as for `requests.Request`.

        Never follows a redirect, which would turn a write into a read that looks like success.
        """
        place_of(url)
        with Deadline(seconds) as deadline:
            asked = requests.Request(method, url, **request)
            return _exchange(asked, deadline, MAX_BYTES, guarded=False)


def place_of(url: str) -> str:
    """The address's "host:port", with "web" for the usual ports."""
    try:
        parts = urlsplit(url)
        port = "web" if parts.port in (None, 80, 443) else parts.port
        if parts.scheme in ("http", "https") and parts.hostname:
            return f"{parts.hostname}:{port}"
    except ValueError:
        pass
    raise PermanentError(f"{url} is not an http or https address.", kind="address")


def _redirected(url: str, location: str) -> str:
    # Headers arrive as Latin-1, but sites write paths in raw UTF-8 or GBK: keep their bytes.
    location = quote(location, safe=punctuation, encoding="latin-1")
    try:
        return urljoin(url, location)
    except ValueError:
        return location  # for `place_of` to refuse


def _check_headers(headers: Mapping[str, Any], host: str) -> None:
    """The errors of `requests` would quote the value, which may be a secret."""
    for name, value in headers.items():
        if isinstance(value, str) and _UNSENDABLE.search(value):
            raise PermanentError(
                f"The {name} header for {host} holds a character that cannot be sent. "
                "Look for a stray space, line break or Chinese character in its setting.",
                kind="header",
            )


def _exchange(
    request: requests.Request, deadline: Deadline, max_bytes: int, *, guarded: bool
) -> Response:
    url = str(request.url)
    host = urlsplit(url).netloc.rpartition("@")[2]
    _check_headers(request.headers, host)
    adapter = GuardedAdapter(deadline, url) if guarded else OpenAdapter(deadline)
    request.headers = {**requests.utils.default_headers(), "User-Agent": USER_AGENT} | dict(
        request.headers
    )
    try:
        prepared = request.prepare()
        # A session is asked only for the proxies and certificates that the environment names.
        with requests.Session() as session:
            found: Any = session.merge_environment_settings(url, {}, True, None, None)
        with adapter.send(prepared, timeout=deadline.left, **found) as reply:
            body = _read(reply, max_bytes, host)
    except InvalidIPAddress:
        raise PermanentError(
            f"{host} is a private address. To allow it, add it to trusted_hosts in publisher.yaml.",
            kind="private_address",
        ) from None
    except (OSError, urllib3.exceptions.HTTPError) as error:
        if isinstance(error, ValueError) and not adapter.connected:
            raise PermanentError(f"Cannot request {url}: {error}", kind="address") from None
        raise _failure(host, deadline, adapter.connected, error) from None
    finally:
        adapter.close()
    if deadline.passed:  # A reply with no stated length looks whole when the deadline cuts it.
        raise _failure(host, deadline, True, TimeoutError())
    return Response(reply.status_code, url, CaseInsensitiveDict(reply.headers), body)


def _read(reply: requests.Response, max_bytes: int, host: str) -> bytes:
    body = bytearray()
    for chunk in reply.iter_content(65_536):
        body += chunk
        if len(body) > max_bytes:
            raise PermanentError(
                f"{host} sent more than the limit of {max_bytes / 1e6:g} MB.", kind="too_large"
            )
    return bytes(body)


def _failure(host: str, deadline: Deadline, connected: bool, error: BaseException) -> Exception:
    while cause := error.__cause__ or error.__context__:
        error = cause
    if deadline.passed or isinstance(error, TimeoutError):
        why = f"no answer within {deadline.seconds:g} seconds"
    else:
        why = getattr(error, "strerror", None) or str(error)
    if connected:
        return UnknownOutcome(f"{host} did not finish its reply: {why}.")
    return Unreachable(f"Cannot connect to {host}: {why}.")
