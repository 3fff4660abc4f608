"""The daemon's web server."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from threading import Thread
from typing import Any

import structlog
from flask import Flask
from waitress.server import create_server
from waitress.trigger import trigger as Trigger
from waitress.wasyncore import close_all

from publisher.domain.errors import UsageError

_THREADS = 8
_CLOSING_SECONDS = 5

log = structlog.get_logger()


@contextmanager
def serving(app: Flask, host: str, port: int, name: str = "desk") -> Iterator[int]:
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
            clear_untrusted_proxy_headers=False,  # `safety` decides what to believe of them.
        )
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(
            f"Cannot listen on {host}:{port}: {str(why).rstrip('.')}. "
            f"Choose another --port{'' if host == '127.0.0.1' else ' or --host'}."
        ) from None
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
