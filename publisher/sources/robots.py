"""Obeys robots.txt, as RFC 9309 defines it."""

from collections import defaultdict
from threading import Lock
from urllib.parse import urljoin

from protego import Protego

from publisher.domain.errors import OutsideError, PermanentError
from publisher.net.http import Http

AGENT = "publisher"
_MAX_BYTES = 1_000_000
_SECONDS = 10


class Robots:
    """Checks URLs against robots.txt, which it fetches once for each site and caches."""

    def __init__(self, http: Http) -> None:
        self._http = http
        self._rules: dict[str, Protego | OutsideError] = {}
        self._asking: defaultdict[str, Lock] = defaultdict(Lock)

    def permit(self, url: str) -> None:
        """Raise unless the site's robots.txt allows reading this page."""
        address = urljoin(url, "/robots.txt")
        with self._asking[address]:
            if address not in self._rules:
                self._rules[address] = self._fetch_rules(address)
        rules = self._rules[address]
        if isinstance(rules, OutsideError):
            raise PermanentError(str(rules), kind=rules.kind)
        if not rules.can_fetch(url, AGENT):
            raise PermanentError(f"The site's robots.txt forbids reading {url}.", kind="robots")

    def _fetch_rules(self, address: str) -> Protego | OutsideError:
        """Download and parse a robots.txt, or return the error that prevented it.

        A missing file allows everything. A server error or an unreachable site allows nothing.
        """
        try:
            reply = self._http.get(address, seconds=_SECONDS, max_bytes=_MAX_BYTES)
        except OutsideError as error:
            return Protego.parse("") if error.kind in ("redirect", "too_large") else error
        if reply.status >= 500:
            return PermanentError(f"{address} answered HTTP {reply.status}.", kind="robots")
        return Protego.parse(
            reply.body.decode("utf-8-sig", "replace") if reply.status == 200 else ""
        )
