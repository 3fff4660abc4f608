"""The daemon's sending of messages, on a thread of its own."""

import time
from threading import Thread

import structlog

from publisher.actions.messages.sending import send_news
from publisher.runtime.settings_watch import SettingsWatch

_BETWEEN_LOOKS_SECONDS = 10

log = structlog.get_logger()


class Messenger:
    def __init__(self, watch: SettingsWatch) -> None:
        self._watch = watch
        self._thread: Thread | None = None
        self._due = 0.0

    def tick(self) -> None:
        """Returns at once."""
        if time.monotonic() < self._due or (self._thread and self._thread.is_alive()):
            return
        self._due = time.monotonic() + _BETWEEN_LOOKS_SECONDS
        if self._watch.services().home.settings.notify:
            self._thread = Thread(target=self._send, name="messages")
            self._thread.start()

    def finish(self) -> None:
        """A message in flight is recorded before the daemon stops, or it would be sent again."""
        if self._thread:
            self._thread.join()

    def _send(self) -> None:
        try:
            for failure in send_news(self._watch.services(), self._watch.workflows()):
                log.error("message.failed", error=failure)
        except Exception:  # The next look starts afresh.
            log.exception("messages.crashed")
