"""Answers in place of the desk while a mistake in the settings keeps the daemon from starting."""

from collections.abc import Callable

from flask import Flask, Response

from publisher.desk.monitoring import health_app
from publisher.desk.safety import is_from_private_network, with_headers

# In both languages, since the desk's own are not set up yet.
_NOTICE = (
    "publisher is waiting for its settings to be corrected, and will then start by itself.\n"
    "publisher 的设置有误，改正后会自动启动。\n\n"
)
_SEE_THE_LOG = "The log names the mistake. 详见日志。"


def standby_app(mistake: Callable[[], str]) -> Flask:
    """Create the Flask app that answers every page with 503 until the settings are corrected."""
    app = health_app(lambda: ["the settings have a mistake"])
    app.after_request(with_headers)

    @app.errorhandler(404)
    def explain(_: Exception) -> Response:
        # Nobody can log in yet, and the mistake may quote the settings.
        detail = mistake() if is_from_private_network() else _SEE_THE_LOG
        return Response(f"{_NOTICE}{detail}\n", 503, {"Refresh": "5"}, mimetype="text/plain")

    return app
