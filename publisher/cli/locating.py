"""Finds the home and its plugins, without importing what only some commands need."""

import os
from functools import cache
from pathlib import Path

from publisher.cli.invocation import Invocation
from publisher.config.extensions import Extensions
from publisher.domain.errors import UsageError
from publisher.plugins.finding import Plugins

_plugins = cache(Plugins)  # One for the process, since it keeps the last good versions.


def home_path(invocation: Invocation) -> Path:
    """Return the home folder: `--home`, else PUBLISHER_HOME, else the current folder."""
    return invocation.home or Path(os.environ.get("PUBLISHER_HOME") or ".")


def read_plugins(invocation: Invocation) -> Extensions:
    """Load the installed plugins, and those in `plugins/` if the home is named or set up.

    A command typed in another program's folder must not run that program's `plugins/`.
    """
    path = home_path(invocation).expanduser().absolute()
    named = bool(invocation.home or os.environ.get("PUBLISHER_HOME"))
    return _plugins(path, with_files=named or is_set_up(path)).read()


def is_set_up(path: Path) -> bool:
    """Return whether the folder has a publisher.yaml or a workflow file."""
    return any(path.glob("publisher.y*ml")) or any(path.glob("workflows/*/workflow.y*"))


def require_no_source_folder(path: Path) -> None:
    """Refuse a clone of this project, where a home's keys and data could be committed."""
    if (path.expanduser() / "publisher" / "cli" / "locating.py").exists():
        raise UsageError(
            f"{path.absolute()} holds publisher's own source, so it cannot be a home. "
            "Change to another folder, or name one with --home."
        )
