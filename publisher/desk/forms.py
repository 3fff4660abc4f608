"""How a form is acted on: once, however often it is tapped, and losing nothing if it is refused."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from hashlib import sha256
from threading import Lock
from typing import Any

from flask import current_app, flash, g, make_response, redirect, request
from flask.typing import ResponseReturnValue

from publisher.desk.site import editor
from publisher.domain.errors import Fault, NotFound, PublisherError, Refused, UsageError

PLUMBING = ("csrf_token", "page")  # the fields that every form has
_SECONDS_REMEMBERED = 120

View = Callable[..., ResponseReturnValue]


@dataclass(frozen=True)
class Done:
    """The result of a form: where to redirect, and what to tell the editor there."""

    url: str
    message: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass
class _Submission:
    """One recent submission of a form, with its result once it has one."""

    at: float = field(default_factory=time.monotonic)
    lock: Lock = field(default_factory=Lock)
    done: Done | None = None


class RecentSubmissions:
    """Remembers the last minutes' form submissions, so that a double tap acts only once."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._recent: dict[str, _Submission] = {}

    def once(self, key: str, act: Callable[[], Done]) -> Done:
        """Run `act` unless a submission with this key has just succeeded, and return the result.

        A repeat waits for the first, and is given its result.
        """
        with self._lock:
            since = time.monotonic() - _SECONDS_REMEMBERED
            self._recent = {k: each for k, each in self._recent.items() if each.at > since}
            submission = self._recent.setdefault(key, _Submission())
        with submission.lock:
            submission.done = submission.done or act()
            return submission.done


def acts(back: View) -> Callable[[Callable[..., Done]], View]:
    """Decorate a form's handler so that it runs once, flashes its messages and redirects.

    If the action is refused, the page `back` is shown with the reason and all that was typed.
    `back` is called with the route's arguments.
    """

    def decorate(action: Callable[..., Done]) -> View:
        @wraps(action)
        def view(**arguments: Any) -> ResponseReturnValue:
            submissions: RecentSubmissions = current_app.extensions["submissions"]
            try:
                done = submissions.once(_submission_key(), lambda: action(**arguments))
            except PublisherError as error:
                g.refusal = Fault.of(error)
                return make_response(back(**arguments), status_of(error))
            if done.message:
                flash(done.message)
            for warning in done.warnings[:5]:  # They travel in a cookie.
                flash(warning[:300], "warning")
            return redirect(done.url, 303)

        return view

    return decorate


def status_of(error: PublisherError) -> int:
    """Return the HTTP status for one of our errors: 404, 400, 409, or else 503."""
    kinds = ((NotFound, 404), (UsageError, 400), (Refused, 409))
    return next((status for kind, status in kinds if isinstance(error, kind)), 503)


def typed(name: str, default: str = "", endpoint: str | None = None) -> str:
    """What a refused form held in that field. `endpoint` tells one form from its neighbours."""
    ours = "refusal" in g and endpoint in (None, request.endpoint)
    return request.form.get(name, default) if ours else default


def wants_json() -> bool:
    """Return whether the request prefers a JSON answer."""
    return request.accept_mimetypes.best == "application/json"


def _submission_key() -> str:
    """Hash the editor, URL, fields and file names of this request, to recognize a repeat.

    The `page` field differs each time a page is shown, so a form sent anew is no repeat.
    """
    files = [(name, file.filename) for name, file in request.files.items(multi=True)]
    sent = editor(), request.full_path, list(request.form.items(multi=True)), files
    return sha256(repr(sent).encode()).hexdigest()
