"""Opens the home that a command was given."""

import getpass
import logging
import os

from publisher.app import Services, open_services
from publisher.cli.invocation import Invocation
from publisher.cli.locating import home_path, is_set_up, read_plugins, require_no_source_folder
from publisher.config.home import Home
from publisher.jobs.logs import log_to_console, log_to_file


def read_settings(invocation: Invocation) -> Home:
    """Load the home's settings and plugins, in any folder, for a command that needs no home."""
    return Home.at(home_path(invocation), os.environ, read_plugins(invocation))


def read_home(invocation: Invocation) -> Home:
    """Load the home's settings and plugins, refusing a folder that holds this project's source."""
    require_no_source_folder(home_path(invocation))
    return read_settings(invocation)


def start_logging(home: Home) -> None:
    """Log errors to the console, and log to the home's log file if it has one."""
    log_to_console(logging.ERROR)
    if home.settings.log_file:
        log_to_file(home.settings.log_file)


def open_home(invocation: Invocation, *, create: bool = False, quietly: bool = False) -> Services:
    """Load the home, start logging, open its database and return its services.

    Without `create`, a command in the wrong folder leaves nothing behind. `quietly` omits the
    warning that nothing has run there yet.
    """
    home = read_home(invocation)
    start_logging(home)
    if create and not (
        home.data.exists() or is_set_up(home.path) or "DATABASE_URL" in home.variables
    ):
        invocation.tell(f"Starting a new home in {home.path}. For one that you have, use --home.")
    services = open_services(home, create=create)
    if not (quietly or services.store.database.url or services.home.data.exists()):
        invocation.tell(f"Nothing has run in {services.home.path} yet. Is --home right?")
    return services


def editor_name() -> str:
    """Return the system user's name, under which a command's actions are recorded."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "editor"
