"""The daemon's view of its home: reread when a file changes, and kept when the edit is broken."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from threading import RLock

import structlog

from publisher.app import Services
from publisher.config.extensions import PLUGIN
from publisher.config.home import Home
from publisher.config.workflow import Workflow
from publisher.domain.errors import UsageError
from publisher.runs.renamed_workflows import describe_rename, possible_renames

log = structlog.get_logger()

_OF_THE_HOME = (".env", "publisher.y*ml", "plugins/*.py")


class SettingsWatch:
    def __init__(self, services: Services, read_home: Callable[[], Home]) -> None:
        """Raises if no workflow can be read, unless a plugin is to blame."""
        self._read_home = read_home
        self._lock = RLock()
        self._mistakes: dict[str | None, str] = {}  # by workflow; None for the home's own files
        self._workflows: dict[str, Workflow] = {}  # shared with each home, as its `last_good`
        home = replace(services.home, last_good=self._workflows)
        self._services = replace(services, home=home)
        # None, so that an edit made while the daemon was starting is not missed.
        self._home_stamp: object = None
        self._workflows_stamp: object = None
        errors = []
        for name in services.home.workflow_names():
            try:
                self._workflows[name] = services.home.read_workflow(name)
            except UsageError as error:
                errors.append(error)
                self._mistakes[name] = str(error)
        if not self._workflows and (own := [each for each in errors if each.kind != PLUGIN]):
            raise own[0]

    def services(self) -> Services:
        with self._lock:
            stamp = self._stamp(*_OF_THE_HOME)
            if stamp != self._home_stamp:
                self._home_stamp = stamp
                try:
                    self._use(self._read_home())
                    self._mistakes.pop(None, None)
                except UsageError as error:
                    log.error("settings.broken", error=str(error))
                    self._mistakes[None] = str(error)
            return self._services

    def workflows(self) -> list[Workflow]:
        with self._lock:
            home, stamp = self.services().home, self._stamp_of_workflows()
            if stamp != self._workflows_stamp:
                self._workflows_stamp = stamp
                self._mistakes = {k: text for k, text in self._mistakes.items() if k is None}
                found = (self._reread(home, name) for name in self._names(home))
                good = {workflow.name: workflow for workflow in found if workflow}
                self._workflows.update(good)
                for gone in self._workflows.keys() - good.keys():
                    del self._workflows[gone]
            return [self._workflows[name] for name in sorted(self._workflows)]

    def mistakes(self) -> list[str]:
        """In the files as they stand, in place of which the last good versions are used."""
        with self._lock:
            self.workflows()
            faults = self._services.home.extensions.faults()
            renames = starmap(describe_rename, possible_renames(self._services, self._workflows))
            return [*self._mistakes.values(), *(each.message for each in faults), *renames]

    def _use(self, home: Home) -> None:
        for broken in home.extensions.broken:
            log.error("plugin.broken", error=broken.message)
        self._services.store.sites.follow_settings(home.sites)
        self._services = replace(self._services, home=replace(home, last_good=self._workflows))

    def _names(self, home: Home) -> list[str]:
        try:
            return home.workflow_names()
        except UsageError as error:
            log.error("workflow.broken", error=str(error))
            return list(self._workflows)

    def _reread(self, home: Home, name: str) -> Workflow | None:
        try:
            return home.read_workflow(name)
        except UsageError as error:
            log.error("workflow.broken", workflow=name, error=str(error))
            self._mistakes[name] = str(error)
            kept, kinds = self._workflows.get(name), home.extensions.step_shapes
            return kept if kept and all(s.kind in kinds for s in kept.settings.steps) else None

    def _stamp_of_workflows(self) -> object:
        return self._home_stamp, self._stamp("workflows/*/workflow.y*ml", "workflows/*/prompts/*")

    def _stamp(self, *patterns: str) -> dict[Path, tuple[int, int]]:
        paths = (path for pattern in patterns for path in self._services.home.path.glob(pattern))
        stamps = {}
        for path in paths:
            with suppress(OSError):  # An editor may replace the file just now.
                status = path.stat()
                # With the size, as emptying and filling a file can fall in one tick of the clock.
                stamps[path] = status.st_mtime_ns, status.st_size
        return stamps
