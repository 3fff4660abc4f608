"""Checks that this user may use a home's files, which another user may have made."""

import os
from pathlib import Path

from publisher.domain.errors import SettingsError

_READ = (".env", "publisher.y*ml", "workflows", "workflows/*", "workflows/*/*", "plugins")
_WRITTEN = ("data", "data/*.db*", "data/*.lock", "data/backups", "out")


def require_access(home: Path) -> None:
    """Raise `SettingsError` unless this user may read the home's settings and write its data.

    Unchecked, a `workflows` folder that cannot be listed would pass for an empty one.
    """
    _require_permission(home, home, os.R_OK if _exists(home / "data") else os.R_OK | os.W_OK)
    for patterns, mode in ((_READ, os.R_OK), (_WRITTEN, os.R_OK | os.W_OK)):
        for path in (path for pattern in patterns for path in home.glob(pattern)):
            _require_permission(home, path, mode)


def _require_permission(home: Path, path: Path, mode: int) -> None:
    """Raise `SettingsError` if a path exists and this user lacks the access in `mode`."""
    if _exists(path) and not os.access(path, mode | (os.X_OK if path.is_dir() else 0)):
        user, verb = os.getuid(), "write to" if mode & os.W_OK else "read"
        raise SettingsError(
            f"User {user} may not {verb} {path}. Give it the whole home: sudo chown -R {user} "
            f"{home}. In Docker, run that on the host, on the folder in HOME_FOLDER."
        )


def _exists(path: Path) -> bool:
    return os.access(path, os.F_OK)  # `Path.exists` raises inside a folder that is closed to us.
