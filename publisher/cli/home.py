"""Finds and opens the home that a command was given.

The settings and the database are imported late, since `check` needs only the plugins.
"""

import getpass
import logging
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from publisher.cli.invocation import Invocation
from publisher.config.extensions import Extensions
from publisher.domain.errors import UsageError
from publisher.i18n import msg
from publisher.plugins.discovery import Plugins

if TYPE_CHECKING:
    from publisher.app import Services
    from publisher.config.home import Home

_plugins = cache(Plugins)  # One for the process, since it keeps the last good versions.


def find_home_path(invocation: Invocation) -> Path:
    """Return the home folder: `--home`, else PUBLISHER_HOME, else the current folder."""
    return invocation.home or Path(os.environ.get("PUBLISHER_HOME") or ".")


def read_plugins(invocation: Invocation) -> Extensions:
    """Load the installed plugins, and those in `plugins/` if the home is named or set up.

    A command typed in another program's folder must not run that program's `plugins/`.
    """
    path = find_home_path(invocation).expanduser().absolute()
    return _plugins(path, with_files=_is_named(invocation) or is_set_up(path)).read()


def _is_named(invocation: Invocation) -> bool:
    return bool(invocation.home or os.environ.get("PUBLISHER_HOME"))


def is_set_up(path: Path) -> bool:
    """Return whether the folder has a publisher.yaml or a workflow file."""
    return any(path.glob("publisher.y*ml")) or any(path.glob("workflows/*/workflow.y*"))


def require_no_source_folder(path: Path) -> None:
    """Refuse a clone of this project, where a home's keys and data could be committed."""
    if (path.expanduser() / "publisher" / "cli" / "invocation.py").exists():
        raise UsageError(
            msg(
                "{path} holds publisher's own source, so it cannot be a home. "
                "Change to another folder, or name one with --home.",
                path=path.absolute(),
            )
        )


def read_settings(invocation: Invocation) -> "Home":
    """Load the home's settings and plugins, in any folder, for a command that needs no home."""
    from publisher.config.home import Home

    return Home.load(find_home_path(invocation), os.environ, read_plugins(invocation))


def read_home(invocation: Invocation) -> "Home":
    """Load the home's settings and plugins, refusing a folder that holds this project's source."""
    require_no_source_folder(find_home_path(invocation))
    return read_settings(invocation)


def start_logging(home: "Home") -> None:
    """Log errors to the console, and log to the home's log file if it has one."""
    from publisher.jobs.logs import log_to_console, log_to_file

    log_to_console(logging.ERROR)
    if home.settings.log_file:
        log_to_file(home.settings.log_file)


def open_home(invocation: Invocation, *, create: bool = False, quietly: bool = False) -> "Services":
    """Load the home, start logging, open its database and return its services.

    Without `create`, a command in the wrong folder leaves nothing behind. `quietly` omits the
    warning that nothing has run there yet.
    """
    from publisher.app import open_services

    home = read_home(invocation)
    start_logging(home)
    if create and not (
        home.data.exists() or is_set_up(home.path) or "DATABASE_URL" in home.variables
    ):
        invocation.tell(
            msg("Starting a new home in {path}. For one that you have, use --home.", path=home.path)
        )
    services = open_services(home, create=create)
    if not (quietly or services.store.database.url or services.home.data.exists()):
        invocation.tell(
            msg("Nothing has run in {path} yet. Is --home right?", path=services.home.path)
        )
    return services


def open_home_if_any(invocation: Invocation) -> "Services":
    """Return the home's services, or outside a home ones whose database is only in memory."""
    from publisher.app import open_services

    home = read_settings(invocation)
    start_logging(home)
    if not (is_set_up(home.path) or _is_named(invocation)):  # It may be another program's.
        variables = {name: text for name, text in home.variables.items() if name != "DATABASE_URL"}
        home = replace(home, variables=variables)
    return open_services(home, create=is_set_up(home.path))


def get_editor_name() -> str:
    """Return the system user's name, under which a command's actions are recorded."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "editor"
