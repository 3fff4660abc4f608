"""Finds a home's plugins. With none, nothing more is imported."""

from importlib.metadata import EntryPoint, distributions
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from publisher.config.extensions import Extensions

if TYPE_CHECKING:
    from publisher.plugins.loading import PluginLoader

ENTRY_POINT_GROUP = "publisher.plugins"


class Plugins:
    """Finds and loads a home's plugins, from installed packages and its `plugins/` folder."""

    def __init__(self, home: Path, *, with_files: bool = True) -> None:
        self._home, self._with_files = home, with_files
        self._entry_points = _find_entry_points()
        self._loader: PluginLoader | None = None
        self._lock = Lock()

    def read(self) -> Extensions:
        """Load the plugins and return what they add.

        Called again, it runs only the files that changed, and keeps the last good version of each.
        """
        found = (self._home / "plugins").glob("[!._]*.py") if self._with_files else ()
        files = sorted(found)
        if not (files or self._entry_points):
            return Extensions()
        from publisher.plugins.loading import PluginLoader

        with self._lock:
            self._loader = self._loader or PluginLoader(self._home / "data" / "plugin-faults")
            return self._loader.load(self._entry_points, files)


def _find_entry_points() -> list[EntryPoint]:
    """Return the plugin entry points of the installed packages.

    Not `entry_points()`, which parses every package's, and fails with any one of them.
    """
    ours = (
        each
        for each in distributions()
        if ENTRY_POINT_GROUP in (each.read_text("entry_points.txt") or "")
    )
    points = {
        p.value: p for each in ours for p in each.entry_points.select(group=ENTRY_POINT_GROUP)
    }
    return [points[value] for value in sorted(points)]
