"""Handles a form: acts once however often it is tapped, and loses nothing if it is refused."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from hashlib import sha256
from threading import Lock
from typing import Any

from flask import Response, current_app, flash, g, make_response, redirect, request, session
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from publisher.desk.context import get_editor, is_background_refresh
from publisher.desk.localization import translate_html
from publisher.desk.seen import NO_STATE, Watch, require_unchanged
from publisher.desk.undo import UndoOffer, get_undo_offers
from publisher.domain.errors import Fault, NotFound, PublisherError, Refused, UsageError
from publisher.domain.parallel import KeyedLocks
from publisher.domain.roles import NotAllowed
from publisher.domain.text import one_line, shorten
from publisher.i18n import msg

COMMON_FIELDS = ("csrf_token", "page")  # the fields that every form has
SECRET_PREFIX = "secret."  # starts the name of a field that is never sent back to a page
_SECONDS_REMEMBERED = 120
_PAGE_ID_LENGTH = 16
_MAX_WARNINGS, _MAX_WARNING_LENGTH = 5, 300  # They travel in a cookie.

View = Callable[..., ResponseReturnValue]


@dataclass(frozen=True)
class FormResult:
    """The result of a form: where to redirect, and what to tell the editor there.

    A form that removes something names it in `message`, and gives `undo`, which puts it back. That
    is called in a later request, and raises Refused if it is too late.
    """

    url: str
    message: str | None = None
    warnings: tuple[str, ...] = ()
    undo: Callable[[], object] | None = None


@dataclass
class _Submission:
    """One recent submission of a form, with its result once it has one."""

    at: float = field(default_factory=time.monotonic)
    lock: Lock = field(default_factory=Lock)
    result: FormResult | None = None


class RecentSubmissions:
    """Remembers the last minutes' form submissions, so that a double tap acts only once."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._recent: dict[str, _Submission] = {}
        self.subject_locks = KeyedLocks()  # Forms about one thing take turns.

    def run_once(self, key: str, act: Callable[[], FormResult]) -> FormResult:
        """Run `act` unless a submission with this key has just succeeded, and return the result.

        A repeat waits for the first, and is given its result.
        """
        with self._lock:
            since = time.monotonic() - _SECONDS_REMEMBERED
            self._recent = {k: each for k, each in self._recent.items() if each.at > since}
            submission = self._recent.setdefault(key, _Submission())
        with submission.lock:
            submission.result = submission.result or act()
            return submission.result


def form_action(
    back: View, watch: Watch | None = None
) -> Callable[[Callable[..., FormResult]], View]:
    """Decorate a form's handler so that it runs once, flashes its messages and redirects.

    If the action is refused, the page `back` is shown with the reason and all that was typed.
    `back` is called with the route's arguments. `watch` is the state that the action depends on.
    """

    def decorate(action: Callable[..., FormResult]) -> View:
        def act(arguments: dict[str, Any]) -> FormResult:
            if not watch or watch is NO_STATE:
                return action(**arguments)
            # Or two editors could both find the state unchanged, and then both act.
            locks = current_app.extensions["submissions"].subject_locks
            with locks[repr(arguments or request.blueprint)]:
                require_unchanged(watch, arguments)
                return action(**arguments)

        @wraps(action)
        def view(**arguments: Any) -> ResponseReturnValue:
            submissions: RecentSubmissions = current_app.extensions["submissions"]
            try:
                result = submissions.run_once(_submission_key(), lambda: act(arguments))
            except PublisherError as error:
                g.refusal = Fault.from_error(error)
                return make_response(back(**arguments), http_status(error))
            _announce(result)
            return redirect(result.url, 303)

        view.watch = watch  # type: ignore[attr-defined]
        return view

    return decorate


def _announce(result: FormResult) -> None:
    """Leave a result's messages, and its Undo button, for the next page to show."""
    if result.undo:
        endpoint, message = request.endpoint or "", result.message or ""
        offer = UndoOffer(get_editor(), endpoint, result.url, message, result.undo)
        get_undo_offers().add(offer)
        session["undo"] = offer.token
    elif result.message:
        flash(translate_html(result.message))
    for warning in result.warnings[:_MAX_WARNINGS]:
        flash(translate_html(warning, _MAX_WARNING_LENGTH), "warning")


def remember_answered_page(response: Response) -> Response:
    """After a form has been carried out, note the id of its page for `take_answered_page`."""
    if request.method == "POST" and response.location and not is_background_refresh():
        session["answered"] = request.form.get("page", "")[:_PAGE_ID_LENGTH]
    return response


def take_answered_page() -> str:
    """Return the id of the page whose form this one answers. `typing.js` keeps it until then."""
    if "problem" in g or is_background_refresh():  # An error page does not show what was typed.
        return ""
    if request.method == "POST":
        return request.form.get("page", "")
    return str(session.pop("answered")) if "answered" in session else ""


def http_status(error: PublisherError) -> int:
    """Return the HTTP status for one of our errors: 404, 403, 400, 409, or else 503."""
    kinds = ((NotFound, 404), (NotAllowed, 403), (UsageError, 400), (Refused, 409))
    return next((status for kind, status in kinds if isinstance(error, kind)), 503)


def submitted_value(name: str, default: str = "", endpoint: str | None = None) -> str:
    """Return what a refused form held in a field, or else the default.

    Give `endpoint` to tell one form from others on its page that have a field of that name.
    """
    applies = "refusal" in g and endpoint in (None, request.endpoint)
    return request.form.get(name, default) if applies else default


def wants_json() -> bool:
    """Return whether the request prefers a JSON answer."""
    return request.accept_mimetypes.best == "application/json"


def _submission_key() -> str:
    """Hash the editor, URL, fields and files of this request, to recognize a repeat.

    The `page` field differs each time a page is shown, so a form sent anew is no repeat.
    """
    files = [
        (name, file.filename, _hash_file(file)) for name, file in request.files.items(multi=True)
    ]
    sent = get_editor(), request.full_path, list(request.form.items(multi=True)), files
    return sha256(repr(sent).encode()).hexdigest()


def _hash_file(file: FileStorage) -> str:
    """Hash an upload's content: a file that was mended and sent again has the same name."""
    digest = sha256()
    while block := file.stream.read(1 << 20):
        digest.update(block)
    file.stream.seek(0)
    return digest.hexdigest()


def read_uploaded_file() -> tuple[bytes, str]:
    """Return the uploaded file's content, and its name for messages. Raises if there is none."""
    file = request.files.get("file")
    if not (file and file.filename):
        raise UsageError(msg("Choose a file first."))
    return file.read(), shorten(one_line(file.filename), 100)
