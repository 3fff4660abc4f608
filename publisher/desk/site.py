"""What a page works with: the daemon behind the desk, and the editor in front of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from flask import current_app, g, request, session

from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.desk.words import _
from publisher.domain.errors import NotFound

MAX_ID = 2**31 - 1
PAGE_SIZE = 30


@dataclass(frozen=True)
class Site:
    services: Callable[[], Services]
    workflows: Callable[[], list[Workflow]]  # the last good version of each
    health_problems: Callable[[], list[str]]  # empty while the daemon is healthy
    mistakes: Callable[[], list[str]]  # in settings files, which the daemon is ignoring


def site() -> Site:
    return cast(Site, current_app.extensions["site"])


def services() -> Services:
    """The same throughout one request, even if the settings change meanwhile."""
    if "services" not in g:
        g.services = site().services()
    return cast(Services, g.services)


def editor() -> str:
    return cast(str, g.editor)


def chosen_workflow() -> Workflow:
    """The one that the request names; else the one last named, or the first."""
    known = {each.name: each for each in site().workflows()}
    if (named := request.values.get("workflow")) in known:
        session["workflow"] = named
    elif named:
        raise NotFound(_("There is no workflow %(name)s.") % {"name": named})
    elif not known:
        raise NotFound(_("There is no workflow that can be read."))
    return known.get(session.get("workflow", "")) or next(iter(known.values()))


def number_asked(name: str) -> int | None:
    """From the query or the form; None unless it could be an id."""
    number = request.values.get(name, type=int)
    return number if number and 0 < number <= MAX_ID else None


def is_poll() -> bool:
    """An open page is keeping itself up to date."""
    return "X-Poll" in request.headers
