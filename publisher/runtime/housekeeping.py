"""The daemon's backups and pruning, on a thread of its own."""

from collections.abc import Callable
from datetime import datetime, timedelta
from threading import Thread

import structlog

from publisher.domain.errors import PublisherError
from publisher.steps.services import Services
from publisher.storage.backups import keep_daily_backups

_BETWEEN_ROUNDS = timedelta(hours=1)

log = structlog.get_logger()


class Housekeeping:
    def __init__(self, services: Callable[[], Services]) -> None:
        self._services = services
        self._thread: Thread | None = None
        self._began: datetime | None = None

    def tick(self) -> None:
        """Returns at once."""
        services = self._services()
        now, busy = services.clock(), self._thread and self._thread.is_alive()
        if busy or (self._began and abs(now - self._began) < _BETWEEN_ROUNDS):
            return
        self._began = now
        # Stopping does not wait for it: a backup gets its name only once it is whole.
        self._thread = Thread(target=keep_house, args=[services], name="housekeeping", daemon=True)
        self._thread.start()


def keep_house(services: Services) -> None:
    for name, chore in (("backup", _back_up), ("pruning", _prune)):
        try:
            chore(services)
        except PublisherError as error:
            log.error(f"{name}.failed", error=str(error))
        except Exception:  # The next round starts afresh.
            log.exception(f"{name}.crashed")


def _back_up(services: Services) -> None:
    path, count = services.store.database.path, services.home.settings.backups
    if path and count and (made := keep_daily_backups(path, count, services.clock())):
        log.info("backup.made", file=str(made))


def _prune(services: Services) -> None:
    if pruned := services.store.retention.prune(services.home.settings.retention):
        log.info("pruning.done", runs=pruned)
