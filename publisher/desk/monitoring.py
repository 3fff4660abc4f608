"""`/healthz` and `/metrics`. They need no login, so they show no title, address or error text."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Lock

from flask import Blueprint, Flask, Response, current_app
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from publisher.desk.gauges import Gauges, measured
from publisher.desk.safety import is_from_private_network
from publisher.desk.site import services, site
from publisher.domain.errors import StorageError

# It needs no login, so asking often must not keep the database busy.
FRESH_FOR = timedelta(seconds=5)

page = Blueprint("monitoring", __name__)


@dataclass
class _MetricsCache:
    """The latest metrics text, and when it was made."""

    lock: Lock = field(default_factory=Lock)
    at: datetime | None = None
    text: bytes = b""


@page.get("/healthz")
def health() -> ResponseReturnValue:
    return _health_response(site().health_problems())


def health_app(health_problems: Callable[[], list[str]]) -> Flask:
    """Create a Flask app that serves only `/healthz`, for a worker, which has no desk."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = 1000
    app.add_url_rule("/healthz", "health", lambda: _health_response(health_problems()))
    return app


def _health_response(found: list[str]) -> ResponseReturnValue:
    """Return the JSON and status for `/healthz`: 503 if there are problems, else 200."""
    return {"status": "failing" if found else "ok", "problems": found}, 503 if found else 200


@page.get("/metrics")
def metrics() -> Response:
    if not is_from_private_network():  # They give names, and what is spent.
        refusal = "Metrics are served only to a private network, and not through a proxy.\n"
        return Response(refusal, 403, mimetype="text/plain")
    latest, clock = current_app.extensions.setdefault("metrics", _MetricsCache()), services().clock
    with latest.lock:
        if latest.at is None or abs(clock() - latest.at) > FRESH_FOR:
            latest.text, latest.at = _render_metrics(), clock()
        return Response(latest.text, content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _render_metrics() -> bytes:
    """Return the metrics in Prometheus's text format; only `healthy` if the database fails."""
    try:
        gauges, healthy = measured(services(), site().workflows()), not site().health_problems()
    except StorageError:  # The daemon logs the cause.
        gauges, healthy = Gauges(), False
    gauges.set("healthy", healthy)
    return generate_latest(gauges.registry)
