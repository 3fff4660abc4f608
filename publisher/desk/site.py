"""What a page works with: the daemon behind the desk, and the editor in front of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from flask import current_app, g, request, session

from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.desk.words import _
from publisher.domain.errors import NotFound

MAX_ID = 2**31 - 1
PAGE_SIZE = 30


@dataclass(frozen=True)
class Site:
    """The functions through which pages reach the daemon's services, workflows and health."""

    services: Callable[[], Services]
    workflows: Callable[[], list[LoadedWorkflow]]  # the last good version of each
    health_problems: Callable[[], list[str]]  # empty while the daemon is healthy
    mistakes: Callable[[], list[str]]  # in settings files, which the daemon is ignoring


def site() -> Site:
    """Return the current app's access to the daemon."""
    return cast(Site, current_app.extensions["site"])


def services() -> Services:
    """Return the services, the same throughout one request even if the settings change."""
    if "services" not in g:
        g.services = site().services()
    return cast(Services, g.services)


def editor() -> str:
    """Return the logged-in editor's name."""
    return cast(str, g.editor)


def chosen_workflow() -> LoadedWorkflow:
    """Return the workflow that the request names; else the one last named, or the first."""
    known = {each.name: each for each in site().workflows()}
    if (named := request.values.get("workflow")) in known:
        session["workflow"] = named
    elif named:
        raise NotFound(_("There is no workflow %(name)s.") % {"name": named})
    elif not known:
        raise NotFound(_("There is no workflow that can be read."))
    return known.get(session.get("workflow", "")) or next(iter(known.values()))


def number_asked(name: str) -> int | None:
    """Return a positive whole number from the query or form, or None if it could be no id."""
    number = request.values.get(name, type=int)
    return number if number and 0 < number <= MAX_ID else None


def is_poll() -> bool:
    """Return whether the request is an open page's background refresh."""
    return "X-Poll" in request.headers
