"""What a page works with: the daemon behind the desk, and the editor's request in front of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, TypeVar, cast

from flask import current_app, g, request, session

from publisher.app import Services
from publisher.config.home import Home
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import NotFound
from publisher.domain.text import one_line
from publisher.i18n import msg

MAX_ID = 2**31 - 1
PAGE_SIZE = 30

T = TypeVar("T")

_MAX_SEARCH_LENGTH = 100


@dataclass(frozen=True)
class DaemonAccess:
    """The functions through which pages reach the daemon's services, workflows and health."""

    services: Callable[[], Services]
    workflows: Callable[[], list[LoadedWorkflow]]  # the last good version of each
    health_problems: Callable[[], list[str]]  # empty while the daemon is healthy
    mistakes: Callable[[], list[str]]  # in settings files, which the daemon is ignoring
    welcome_token: str | None = field(default=None, repr=False)  # it claims a new desk


def get_daemon() -> DaemonAccess:
    """Return the current app's access to the daemon."""
    return cast(DaemonAccess, current_app.extensions["daemon"])


def get_services() -> Services:
    """Return the services, the same throughout one request even if the settings change."""
    if "services" not in g:
        g.services = get_daemon().services()
    return cast(Services, g.services)


def get_home() -> Home:
    """Return the home's settings, the same throughout one request."""
    return get_services().home


def get_editor() -> str:
    """Return the logged-in editor's name."""
    return cast(str, g.editor)


def get_workflow() -> LoadedWorkflow:
    """Return the workflow that the request names; else the one last named, or the first."""
    known = {each.name: each for each in get_daemon().workflows()}
    if (named := request.values.get("workflow")) in known:
        session["workflow"] = named
    elif named:
        raise NotFound(msg("There is no workflow {name}.", name=named))
    elif not known:
        raise NotFound(msg("There is no workflow that can be read."))
    return known.get(session.get("workflow", "")) or next(iter(known.values()))


def read_number(name: str) -> int | None:
    """Return a positive whole number from the query or form, or None if it could be no id."""
    return parse_id(request.values.get(name))


def parse_id(value: object) -> int | None:
    """Return a field's value as a positive whole number, or None if it could be no id."""
    try:
        number = int(str(value))
    except ValueError:
        return None
    return number if 0 < number <= MAX_ID else None


def is_background_refresh() -> bool:
    """Return whether the request is an open page's background refresh."""
    return "X-Poll" in request.headers


@dataclass(frozen=True)
class ListPage(Generic[T]):
    """One page of a list, with the offsets of itself and of the next page."""

    rows: Sequence[T]
    start: int | None  # None on the first page
    next: int | None


def read_search_text() -> str:
    """Return the search text in the query's `q`, on one line and cut to length."""
    return one_line(request.args.get("q", ""))[:_MAX_SEARCH_LENGTH]


def read_list_filters(statuses: type[StrEnum]) -> dict[str, Any]:
    """Return the query's search text, status and workflow, with None for each that is not set."""
    return {
        "q": read_search_text() or None,
        "status": request.args.get("status", type=statuses),
        "workflow": one_line(request.args.get("workflow", "")) or None,
    }


def read_page_slice() -> slice:
    """Return the slice for the requested page, with one more row to tell if another follows."""
    start = read_number("start") or 0
    return slice(start, start + PAGE_SIZE + 1)


def paginate(rows: Sequence[T]) -> ListPage[T]:
    """Make a page from the rows that `read_page_slice` selected."""
    start = read_page_slice().start
    following = start + PAGE_SIZE if len(rows) > PAGE_SIZE else None
    return ListPage(rows[:PAGE_SIZE], start or None, following)
