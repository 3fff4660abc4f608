"""The daemon's view of its home: reread when a file changes, and kept when the edit is broken."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import starmap
from pathlib import Path
from threading import RLock

import structlog

from publisher.app import Services
from publisher.config.extensions import PLUGIN_ERROR_KIND
from publisher.config.home import Home
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import UsageError
from publisher.runs.renamed_workflows import describe_rename, find_possible_renames

log = structlog.get_logger()

_HOME_FILES = (".env", "publisher.y*ml", "plugins/*.py")
_WORKFLOW_FILES = ("workflows/*/*.*", "workflows/*/prompts/*", "style-guide.*.md", "glossary.y*ml")


class SettingsWatch:
    """Reloads settings and workflows when their files change, keeping the last good versions."""

    def __init__(self, services: Services, read_home: Callable[[], Home]) -> None:
        """Read the home's workflows. Raise if none can be read, unless a plugin is to blame."""
        self._read_home = read_home
        self._lock = RLock()
        self._errors: dict[str | None, str] = {}  # by workflow; None for the home's own files
        self._workflows: dict[str, LoadedWorkflow] = {}  # shared with each home, as its `last_good`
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
                self._errors[name] = str(error)
        own = [each for each in errors if each.kind != PLUGIN_ERROR_KIND]
        if own and not self._workflows:
            raise own[0]

    def services(self) -> Services:
        """Return the services, first reloading the home's settings if their files have changed."""
        with self._lock:
            stamp = self._file_stamps(_HOME_FILES)
            if stamp != self._home_stamp:
                self._home_stamp = stamp
                try:
                    self._switch_to_home(self._read_home())
                    self._errors.pop(None, None)
                except UsageError as error:
                    log.error("settings.broken", error=str(error))
                    self._errors[None] = str(error)
            return self._services

    def workflows(self) -> list[LoadedWorkflow]:
        """Return the workflows in order of name, first rereading them if any file has changed."""
        with self._lock:
            home, stamp = self.services().home, self._workflow_file_stamps()
            if stamp != self._workflows_stamp:
                self._workflows_stamp = stamp
                self._errors = {k: text for k, text in self._errors.items() if k is None}
                found = (self._reread_workflow(home, name) for name in self._workflow_names(home))
                good = {workflow.name: workflow for workflow in found if workflow}
                self._workflows.update(good)
                for gone in self._workflows.keys() - good.keys():
                    del self._workflows[gone]
            return [self._workflows[name] for name in sorted(self._workflows)]

    def list_errors(self) -> list[str]:
        """List the errors in the present settings, workflows and plugins, and any open renames.

        Meanwhile the last good versions of broken files are used.
        """
        with self._lock:
            self.workflows()
            faults = self._services.home.extensions.list_failures()
            renames = starmap(
                describe_rename, find_possible_renames(self._services, self._workflows)
            )
            return [*self._errors.values(), *(each.message for each in faults), *renames]

    def _switch_to_home(self, home: Home) -> None:
        """Start using a newly read home, logging its broken plugins and recording its sites."""
        for broken in home.extensions.broken:
            log.error("plugin.broken", error=broken.message)
        self._services.store.deliveries.record_sites(home.sites)
        self._services = replace(self._services, home=replace(home, last_good=self._workflows))

    def _workflow_names(self, home: Home) -> list[str]:
        """Return the home's workflow names, or the last known ones if they cannot be listed."""
        try:
            return home.workflow_names()
        except UsageError as error:
            log.error("workflow.broken", error=str(error))
            return list(self._workflows)

    def _reread_workflow(self, home: Home, name: str) -> LoadedWorkflow | None:
        """Read a workflow. If it is broken, log that and return any usable last good version."""
        try:
            return home.read_workflow(name)
        except UsageError as error:
            log.error("workflow.broken", workflow=name, error=str(error))
            self._errors[name] = str(error)
            kept, kinds = self._workflows.get(name), home.extensions.step_specs
            return kept if kept and all(s.kind in kinds for s in kept.settings.steps) else None

    def _workflow_file_stamps(self) -> object:
        """Return a value that changes whenever a file that a workflow is loaded from does."""
        home = self._services.home
        named = {path for each in self._workflows.values() for path in each.named_files}
        named.update(home.settings.voice_samples)
        if home.settings.glossary:
            named.add(home.settings.glossary)
        return self._home_stamp, self._file_stamps(_WORKFLOW_FILES, named)

    def _file_stamps(
        self, patterns: Iterable[str], named: Iterable[Path] = ()
    ) -> dict[Path, tuple[int, int]]:
        """Return the modification time and size of each file that matches a pattern or is named."""
        home = self._services.home.path
        paths = [*named, *(path for pattern in patterns for path in home.glob(pattern))]
        stamps = {}
        for path in paths:
            with suppress(OSError):  # An editor may replace the file just now.
                status = path.stat()
                # With the size, as emptying and filling a file can fall in one tick of the clock.
                stamps[path] = status.st_mtime_ns, status.st_size
        return stamps
