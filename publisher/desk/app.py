"""Puts the desk together. Each module in `pages` has a Flask `blueprint`."""

from functools import cache, partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from secrets import token_hex

import structlog
from flask import Flask, g, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_wtf import CSRFProtect
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException
from werkzeug.routing import IntegerConverter, Map

from publisher.actions.editors import LOGIN_LIFETIME
from publisher.agent.thought_log_views import STYLE, Html, format_html
from publisher.articles.omissions import describe_omissions
from publisher.desk import localization, login, monitoring, pages
from publisher.desk.access import NO_LOGIN, may_post, may_use, needs
from publisher.desk.context import MAX_ID, DaemonAccess, get_services
from publisher.desk.forms import (
    RecentSubmissions,
    http_status,
    remember_answered_page,
    submitted_value,
    take_answered_page,
    wants_json,
)
from publisher.desk.localization import _, translate_html
from publisher.desk.pages.article import get_display_status
from publisher.desk.security import (
    ProxyAwareSessions,
    add_security_headers,
    mount_at_public_path,
    safe_url,
)
from publisher.desk.seen import format_seen
from publisher.desk.undo import UndoOffers, take_undo_offer
from publisher.domain.errors import PublisherError
from publisher.domain.labels import format_label

MAX_UPLOAD_MEGABYTES = 32
_MAX_FORM_MEGABYTES = 4
_STATIC = Path(__file__).parent / "static"

log = structlog.get_logger()


class _App(Flask):
    """The Flask app, with crashes sent to our own log."""

    def log_exception(self, exc_info: object) -> None:
        log.error("desk.crashed", path=request.path, exc_info=exc_info)


class _IdConverter(IntegerConverter):
    """The URL converter for a database id: a whole number from 1 to `MAX_ID`."""

    regex = r"[0-9]{1,10}"

    def __init__(self, routes: Map) -> None:
        super().__init__(routes, min=1, max=MAX_ID)


def make_app(daemon: DaemonAccess) -> Flask:
    """Create the desk's Flask app, with its sessions, security, templates and pages."""
    app = _App(__name__)
    app.config.update(
        SECRET_KEY=daemon.services().store.editors.signing_key(),
        SESSION_COOKIE_NAME="publisher",
        SESSION_COOKIE_SAMESITE="Lax",  # Not Strict: a link in a message must find the login.
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=LOGIN_LIFETIME,
        MAX_CONTENT_LENGTH=MAX_UPLOAD_MEGABYTES * 1_000_000,
        MAX_FORM_MEMORY_SIZE=_MAX_FORM_MEGABYTES * 1_000_000,
        SEND_FILE_MAX_AGE_DEFAULT=365 * 24 * 3600,
        WTF_CSRF_CHECK_DEFAULT=False,  # `login` checks, so that a stale form is not lost.
        WTF_CSRF_TIME_LIMIT=None,
    )
    app.extensions.update(daemon=daemon, submissions=RecentSubmissions(), undo=UndoOffers())
    app.session_interface = ProxyAwareSessions()
    app.url_map.converters["id"] = _IdConverter
    CSRFProtect(app)
    _set_up_templates(app)
    app.before_request(_remember_language)
    app.after_request(add_security_headers)
    app.after_request(remember_answered_page)
    app.register_error_handler(PublisherError, _error_response)
    app.register_error_handler(HTTPException, _error_response)
    needs(NO_LOGIN)(app.view_functions["static"])
    app.register_blueprint(login.blueprint)
    app.register_blueprint(monitoring.blueprint)
    for module in iter_modules(pages.__path__, f"{pages.__name__}."):
        app.register_blueprint(import_module(module.name).blueprint)
    app.wsgi_app = mount_at_public_path(  # type: ignore[assignment, method-assign]
        app.wsgi_app, lambda: daemon.services().home.settings.desk.public_url
    )
    return app


def _set_up_templates(app: Flask) -> None:
    """Configure Jinja with translation, and the desk's filters and globals."""
    jinja = app.jinja_env
    jinja.undefined, jinja.trim_blocks, jinja.lstrip_blocks = StrictUndefined, True, True
    jinja.add_extension("jinja2.ext.i18n")
    jinja.install_gettext_callables(localization.gettext, localization.ngettext, newstyle=True)  # type: ignore[attr-defined]
    jinja.filters.update(localization.FILTERS, safe_url=safe_url)
    jinja.globals.update(
        language=localization.get_language,
        may_use=may_use,
        may_post=may_post,
        read_clock=lambda: get_services().clock(),
        submitted=submitted_value,
        format_seen=format_seen,
        take_answered_page=take_answered_page,
        take_undo_offer=take_undo_offer,
        display_status=get_display_status,
        shown_status=lambda run: get_services().store.runs.find_shown_status(run),
        describe_omissions=describe_omissions,
        check_label=_get_check_label,
        format_label=format_label,
        thought_log=partial(format_html, show=translate_html),
        thought_log_style=Html(f"<style>{STYLE}</style>"),
        asset=lambda name: url_for("static", filename=name, v=_asset_hash(name)),
        page_id=lambda: g.setdefault("page_id", token_hex(8)),
    )


def _get_check_label(kind: str) -> str:
    """Return the label of the built-in check that yields this kind of flag, or else the kind."""
    from publisher.checks.report import CHECKS  # Its patterns are slow to compile.

    return next((each.label for each in CHECKS if each.kind == kind), kind)


@cache
def _asset_hash(name: str) -> str:
    """Return a short hash of a static file, so that its URL changes when it does."""
    return sha256((_STATIC / name).read_bytes()).hexdigest()[:8]


def _remember_language() -> None:
    """Store in the session the language that the query asks for, if any."""
    if request.args.get("language") in ("zh", "en"):
        session["language"] = request.args["language"]


def _error_response(error: PublisherError | HTTPException) -> ResponseReturnValue:
    """Answer an error with a page or JSON, and the HTTP status that suits it."""
    if isinstance(error, PublisherError):
        message, status = str(error), http_status(error)
    else:
        message, status = _http_error_message(error.code), error.code or 400
    if wants_json():
        return {"error": str(translate_html(message).striptags())}, status
    g.problem = message
    return render_template("problem.html", message=message), status


def _http_error_message(status: int | None) -> str:
    """Return the message that an editor is shown for an HTTP error status."""
    too_large = _("That is too large. A file may have 30 MB, and a text 200,000 characters.")
    return {
        403: _("That came from another site, so nothing was done."),
        404: _("There is no such page."),
        405: _("This address only takes a form, so nothing was done."),
        413: too_large,
        500: _("Something went wrong on our side. The daemon's log has more."),
    }.get(status or 0) or _("The request was incomplete, so nothing was done.")
