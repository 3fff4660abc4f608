"""The daemon's web server, and what it serves while the settings keep the daemon from starting."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Thread
from typing import Any

import structlog
from flask import Flask, Response
from waitress.server import create_server
from waitress.trigger import trigger as Trigger
from waitress.wasyncore import close_all

from publisher.desk.localization import get_language
from publisher.desk.monitoring import make_health_app
from publisher.desk.security import add_security_headers, is_from_private_network
from publisher.domain.errors import UsageError, describe_os_error
from publisher.i18n import join, msg, translate

_THREADS = 8
_CLOSING_SECONDS = 5

log = structlog.get_logger()


@contextmanager
def serve_in_background(app: Flask, host: str, port: int, name: str = "desk") -> Iterator[int]:
    """Serve a Flask app on a thread while the block lasts, and yield the port it listens on."""
    sockets: dict[int, Any] = {}
    try:
        server = create_server(
            app,
            map=sockets,
            host=host,
            port=port,
            ident="publisher",
            threads=_THREADS,
            # Twice the desk's own limit, so that a near miss gets a page and not a dropped line.
            max_request_body_size=2 * app.config["MAX_CONTENT_LENGTH"],
            clear_untrusted_proxy_headers=False,  # `security` decides what to believe of them.
        )
    except (OSError, ValueError) as error:
        why = describe_os_error(error) if isinstance(error, OSError) else error
        problem = msg(
            "Cannot listen on {host}:{port}: {reason}.",
            host=host,
            port=port,
            reason=str(why).rstrip("."),
        )
        remedy = (
            msg("Choose another --port.")
            if host == "127.0.0.1"
            else msg("Choose another --port or --host.")
        )
        raise UsageError(join(" ", (problem, remedy))) from None
    port = int(getattr(server, "effective_port", port))
    log.info(f"{name}.listening", host=host, port=port)
    trigger = next(each for each in sockets.values() if isinstance(each, Trigger))
    (thread := Thread(target=server.run, name=name, daemon=True)).start()
    try:
        yield port
    finally:
        server.task_dispatcher.shutdown()
        trigger.pull_trigger(partial(close_all, sockets))  # Only its own thread may close them.
        thread.join(_CLOSING_SECONDS)


def make_standby_app(mistake: Callable[[], str]) -> Flask:
    """Create the Flask app that answers every page with 503 until the settings are corrected."""
    app = make_health_app(lambda: ["the settings have a mistake"])
    app.after_request(add_security_headers)

    @app.errorhandler(404)
    def explain(_: Exception) -> Response:
        notice = msg(
            "publisher is waiting for its settings to be corrected, and will then start by itself."
        )
        # Nobody can log in yet, and the mistake may quote the settings.
        detail = mistake() if is_from_private_network() else msg("The log names the mistake.")
        # The notice is in both languages, since this page has no switch between them.
        lines = (notice, translate(notice, "zh"), "", translate(detail, get_language()), "")
        return Response("\n".join(lines), 503, {"Refresh": "5"}, mimetype="text/plain")

    return app
