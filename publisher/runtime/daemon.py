"""The daemon: the schedule and the executor, until it is told to stop."""

import time
from threading import Event

import structlog

from publisher.domain.errors import PublisherError
from publisher.runtime.executor import Executor
from publisher.runtime.schedule import Alarms
from publisher.runtime.settings_watch import SettingsWatch

POLL_SECONDS = 0.5
_STALLED_SECONDS = 60

log = structlog.get_logger()


class Daemon:
    def __init__(self, watch: SettingsWatch) -> None:
        self._watch = watch
        self._alarms = Alarms(watch.services, watch.workflows)
        self._dispatched = time.monotonic()

    def serve(self, stop: Event) -> None:
        with Executor(self._watch.services) as executor, self._alarms:
            log.info("daemon.started", home=str(self._watch.services().home.path))
            while not stop.is_set():
                self._dispatch(executor)
                # Not stop.wait(): the signal handler that sets it could find its lock held.
                time.sleep(POLL_SECONDS)
            log.info("daemon.draining")
        log.info("daemon.stopped")

    def ailments(self) -> list[str]:
        """Empty when it is healthy."""
        stalled = time.monotonic() - self._dispatched > _STALLED_SECONDS
        checks = {"the scheduler has stopped": not self._alarms.running, "no work starts": stalled}
        return [ailment for ailment, present in checks.items() if present]

    def _dispatch(self, executor: Executor) -> None:
        try:
            self._alarms.follow_edits()
            executor.dispatch()
            self._dispatched = time.monotonic()
        except PublisherError as error:
            log.error("executor.failed", error=str(error))
        except Exception:  # The daemon outlives any one piece of work.
            log.exception("executor.crashed")
