"""The daemon's web server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread

import structlog
from flask import Flask
from flask.typing import ResponseReturnValue
from waitress.server import create_server

from publisher.domain.errors import UsageError

log = structlog.get_logger()


def make_app(ailments: Callable[[], list[str]]) -> Flask:
    app = Flask(__name__, static_folder=None)

    @app.get("/healthz")
    def health() -> ResponseReturnValue:
        found = ailments()
        return {"status": "failing" if found else "ok", "problems": found}, 503 if found else 200

    return app


@contextmanager
def serving(app: Flask, host: str, port: int) -> Iterator[None]:
    try:
        server = create_server(app, host=host, port=port, ident="publisher")
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(
            f"Cannot listen on {host}:{port}: {str(why).rstrip('.')}. "
            "Choose another --port or --host."
        ) from None
    log.info("desk.listening", host=host, port=int(getattr(server, "effective_port", port)))
    Thread(target=server.run, name="desk", daemon=True).start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
