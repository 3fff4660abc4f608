"""Security headers and cookies, and what to believe of a request's origin behind a proxy."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from hashlib import sha256
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask.sessions import SecureCookieSessionInterface

from publisher.agent.thought_log_views import STYLE
from publisher.desk.context import get_services
from publisher.render.markdown import WEB_ADDRESS

# The thought log brings its own style, so that it looks the same here and in a program's pages.
_LOG_STYLE = f"'sha256-{b64encode(sha256(STYLE.encode()).digest()).decode()}'"
_POLICY = (
    f"default-src 'none'; style-src 'self' {_LOG_STYLE}; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
# With no script allowed, the same origin only lets the desk measure the preview and copy from it.
PREVIEW_POLICY = (
    "sandbox allow-same-origin; default-src 'none'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
}
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via")


def add_security_headers(response: Response) -> Response:
    """Add the security and no-cache headers that a response does not set itself."""
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


class ProxyAwareSessions(SecureCookieSessionInterface):
    """Session cookies that suit how the desk is reached: by HTTPS or not, and at which path."""

    def get_cookie_secure(self, app: Flask) -> bool:
        """Mark the cookie `Secure` if the request came by HTTPS, through a proxy or public URL.

        One desk may be reached both ways. A forged header only makes the cookie stricter.
        """
        proxied = request.headers.get("X-Forwarded-Proto", "").lower().startswith("https")
        return proxied or (_public_url().startswith("https:") and request.host == _public_host())

    def get_cookie_path(self, app: Flask) -> str:
        """Limit the cookie to the path that the desk is served under."""
        return request.script_root or "/"


def mount_at_public_path(
    app: WSGIApplication, public_url: Callable[[], str | None]
) -> WSGIApplication:
    """Wrap a WSGI app so that it is served under the path of the desk's public URL.

    For a desk at `https://example.com/desk`, whether or not the proxy strips that part.
    """

    def mounted(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        """Move the public URL's path into `SCRIPT_NAME`, and call the app."""
        prefix = unquote(urlsplit(public_url() or "").path, "latin-1")
        if f"{environ['PATH_INFO']}/".startswith(f"{prefix}/"):
            environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix) or "/"
        environ["SCRIPT_NAME"] = prefix
        return app(environ, start)

    return mounted


def is_same_origin() -> bool:
    """Return whether a request came from the desk's own pages, by the browser's headers."""
    if told := request.headers.get("Sec-Fetch-Site"):  # Browsers send it only over HTTPS.
        return told in ("same-origin", "none")
    origin = request.headers.get("Origin")
    hosts = request.host, _public_host(), request.headers.get("X-Forwarded-Host")
    return origin is None or origin.partition("://")[2] in filter(None, hosts)


def is_from_private_network() -> bool:
    """Return whether a request came straight from a private address.

    One through a proxy does not count, as that may pass on anyone's request.
    """
    peer, proxied = request.remote_addr, any(name in request.headers for name in _PROXY_HEADERS)
    return bool(peer and not proxied and not ip_address(peer).is_global)


def client_address() -> str:
    """Return the client's IP address, from `X-Forwarded-For` if the proxy can be trusted.

    It is trusted only if the desk has a public HTTPS URL, and the proxy has a private address.
    """
    peer = request.remote_addr or ""
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    proxied = _public_url().startswith("https:") and peer and not ip_address(peer).is_global
    return forwarded[:64] if proxied and forwarded else peer


def _public_url() -> str:
    return get_services().home.settings.desk.public_url or ""


def _public_host() -> str:
    return urlsplit(_public_url()).netloc


def safe_url(url: str | None) -> str | None:
    """Return the URL if it is http(s), and so safe as a link's target, or else None."""
    return url if url and WEB_ADDRESS.match(url) else None
