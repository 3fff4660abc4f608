"""The daemon's periodic tasks: readership syncs, rereading, messages, backups and pruning."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Thread

import structlog

from publisher.actions.archive import follow_sites
from publisher.actions.backups import back_up_if_due
from publisher.actions.derived_readings import refresh_readings
from publisher.actions.notifications import send_news
from publisher.actions.read_syncs import SyncResult, sync_if_due, syncable_destinations
from publisher.actions.rereading import reread_sources
from publisher.actions.sent_drafts import follow_readings, mark_drafts_with_readers
from publisher.actions.style_guides import draw_due_guides
from publisher.app import Services
from publisher.config.workflow import LoadedWorkflow
from publisher.domain.errors import PublisherError
from publisher.jobs.settings_watch import SettingsWatch

log = structlog.get_logger()


@dataclass
class PeriodicTask:
    """A task that the daemon repeats at an interval, on a thread of its own."""

    name: str  # of its events in the log
    work: Callable[[Services, Sequence[LoadedWorkflow]], None]
    every: timedelta
    awaited: bool = False  # by a daemon that is stopping
    _thread: Thread | None = field(default=None, init=False)
    _began: datetime | None = field(default=None, init=False)

    def start_if_due(self, watch: SettingsWatch) -> None:
        """Start the task on a thread, unless it is still running or began within its interval."""
        services = watch.services()
        now, busy = services.clock(), self._thread and self._thread.is_alive()
        if busy or (self._began and abs(now - self._began) < self.every):
            return
        self._began = now
        self._thread = Thread(
            target=self._run, args=(services, watch.workflows()), name=self.name, daemon=True
        )
        self._thread.start()

    def finish(self) -> None:
        """Wait for the running task to end, if it is one that must not be cut off."""
        if self.awaited and self._thread:
            self._thread.join()

    def _run(self, services: Services, workflows: Sequence[LoadedWorkflow]) -> None:
        """Run the task, logging any error instead of raising it."""
        with _log_failures(self.name):
            self.work(services, workflows)


def create_periodic_tasks() -> list[PeriodicTask]:
    """Create the daemon's periodic tasks: readership syncs, messages and housekeeping.

    Most may be cut off: a sync's lease lapses, and a backup is named only once it is whole.
    """
    return [
        PeriodicTask("readership", _sync_readership, timedelta(minutes=1)),
        # For a delivery that was busy, or a process that died, just as the readings changed.
        PeriodicTask("sent", lambda services, _: follow_readings(services), timedelta(hours=1)),
        # A message in flight must be recorded, or it would be sent again.
        PeriodicTask("message", _send_messages, timedelta(seconds=10), awaited=True),
        PeriodicTask("archive", lambda services, _: follow_sites(services), timedelta(minutes=5)),
        PeriodicTask("rereading", _reread_sources, timedelta(minutes=30)),
        PeriodicTask("style_guide", _draw_style_guides, timedelta(hours=1)),
        PeriodicTask(
            "housekeeping", lambda services, _: back_up_and_prune(services), timedelta(hours=1)
        ),
    ]


def back_up_and_prune(services: Services) -> None:
    """Make the daily backup if due, then prune old runs and free memory even if that fails."""
    with _log_failures("backup"):
        if made := back_up_if_due(services):
            log.info("backup.made", file=str(made))
    with _log_failures("pruning"):
        if pruned := services.store.retention.prune(services.home.settings.retention):
            log.info("pruning.done", runs=pruned)
        services.store.source_alerts.prune()
    gc.collect()  # At the threshold in `tuning`, Python would leave old garbage for months.


@contextmanager
def _log_failures(name: str, **facts: str) -> Iterator[None]:
    """Log any exception from the block under `name`, and suppress it."""
    try:
        yield
    except PublisherError as error:
        log.error(f"{name}.failed", **facts, error=str(error))
    except Exception:
        log.exception(f"{name}.crashed", **facts)


def _draw_style_guides(services: Services, workflows: Sequence[LoadedWorkflow]) -> None:
    """Draw the style guides that the archive now has enough posts for, unless all is paused."""
    paused = services.store.pauses.list_current()
    if paused and all(each.name in paused for each in workflows):
        return
    for drawing in draw_due_guides(services):
        log.info("style_guide.drawn", file=str(drawing.guide.path), problem=drawing.problem)


def _send_messages(services: Services, workflows: Sequence[LoadedWorkflow]) -> None:
    """Send the notifications that are owed, and log those that fail."""
    for failure in send_news(services, workflows):
        log.error("message.failed", error=failure)


def _reread_sources(services: Services, _: Sequence[LoadedWorkflow]) -> None:
    """Reread the cited pages that are due."""
    reread_sources(services)


def _sync_readership(services: Services, workflows: Sequence[LoadedWorkflow]) -> None:
    """Fetch readership wherever a sync is due, and mark as live the posts that have readers."""
    for workflow in workflows:
        for destination in syncable_destinations(services, workflow):
            with _log_failures("readership", workflow=workflow.name, destination=destination):
                if synced := sync_if_due(services, workflow, destination):
                    _log_sync(synced)
    refresh_readings(services)
    mark_drafts_with_readers(services)


def _log_sync(synced: SyncResult) -> None:
    """Log the outcome of one readership sync."""
    facts = {
        "workflow": synced.workflow,
        "destination": synced.destination,
        "posts": len(synced.readings),
        "in_doubt": sum(1 for each in synced.readings if each.offered),
    }
    if synced.fault is None:
        log.info("readership.synced", **facts)
    elif synced.failed:
        log.error("readership.failed", **facts, error=synced.fault.message)
    else:
        log.info("readership.unavailable", **facts, reason=synced.fault.message)
