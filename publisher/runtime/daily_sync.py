"""The daemon's daily sync of readership, on a thread of its own."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from threading import Thread

import structlog

from publisher.actions.readership_sync import Synced, counting, sync_if_due
from publisher.actions.sent_drafts import settle_sent
from publisher.config.workflow import Workflow
from publisher.runtime.settings_watch import SettingsWatch
from publisher.steps.services import Services

_BETWEEN_LOOKS = timedelta(minutes=1)

log = structlog.get_logger()


class DailySync:
    def __init__(self, watch: SettingsWatch) -> None:
        self._watch = watch
        self._thread: Thread | None = None
        self._looked: datetime | None = None

    @property
    def busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def tick(self) -> None:
        """Returns at once."""
        services = self._watch.services()
        now = services.clock()
        if self.busy or (self._looked and abs(now - self._looked) < _BETWEEN_LOOKS):
            return
        self._looked = now
        # Stopping does not wait for it: a sync is one transaction, and its claim lapses.
        arguments = services, self._watch.workflows()
        self._thread = Thread(target=_sync_all, args=arguments, name="readership", daemon=True)
        self._thread.start()


def _sync_all(services: Services, workflows: Sequence[Workflow]) -> None:
    for workflow in workflows:
        for destination in counting(services, workflow):
            try:
                if synced := sync_if_due(services, workflow, destination):
                    _report(synced)
                settle_sent(services)  # A draft may be missed only after its row has come in.
            except Exception:  # One provider's fault must not stop the others.
                log.exception("readership.crashed", workflow=workflow.name, destination=destination)


def _report(synced: Synced) -> None:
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
