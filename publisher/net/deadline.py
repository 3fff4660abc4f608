"""Limits the time of a whole request. The timeout of `requests` bounds only one read."""

import socket
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread, Timer
from typing import Any, Self, TypeVar

from requests.adapters import HTTPAdapter

T = TypeVar("T")


class Deadline:
    """Shuts the sockets that it watches when time is up, which ends any read blocked on them."""

    def __init__(self, seconds: float, spent: float = 0) -> None:
        self.seconds = seconds
        self.passed = False
        self._ends = time.monotonic() + seconds - spent
        self._sockets: list[socket.socket] = []
        self._timer = Timer(seconds - spent, self._expire)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        for watched in self._sockets:
            watched.close()

    @property
    def seconds_left(self) -> float:
        """Return the seconds that remain, never less than a millisecond."""
        return max(self._ends - time.monotonic(), 0.001)

    def call(self, work: Callable[[], T], discard: Callable[[T], None] = lambda _: None) -> T:
        """Run work that nothing can interrupt, such as a DNS lookup, on a thread of its own.

        Raises `TimeoutError` when time is up. A result that comes later is passed to `discard`.
        """
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:  # noqa: BLE001  (It is raised again below.)
                outcome.set_exception(error)

        def discard_late(late: Future[T]) -> None:
            if not late.exception():
                discard(late.result())

        Thread(target=run, name="connect", daemon=True).start()
        try:
            return outcome.result(self.seconds_left)
        except TimeoutError:
            outcome.add_done_callback(discard_late)
            raise

    def watch(self, connected: socket.socket) -> None:
        """Register a socket to be shut down when time is up."""
        # A duplicate, because TLS takes over the original's descriptor.
        self._sockets.append(connected.dup())
        if self.passed:
            self._expire()

    def _expire(self) -> None:
        """Mark the deadline as passed, and shut down every watched socket."""
        self.passed = True
        for watched in self._sockets:
            with suppress(OSError):
                watched.shutdown(socket.SHUT_RDWR)


class DeadlineAdapter(HTTPAdapter):
    """Serves one request under a deadline, and knows whether the request could have left."""

    def __init__(
        self,
        deadline: Deadline,
        resolve: Callable[[str], str] | None,
        last_check: Callable[[], None] | None = None,
    ) -> None:
        """Set up for one request.

        `resolve` chooses the address to connect to, and may refuse. `last_check` runs once
        connected, and may raise to stop the request from being sent.
        """
        super().__init__()
        self.resolve = resolve
        self.last_check = last_check
        self.deadline = deadline
        self.connected = False

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        """Return a pool whose connections obey the deadline, `resolve` and `last_check`."""
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        adapter = self

        class Watched(pool.ConnectionCls):  # type: ignore[misc]
            _dns_host: str

            def _new_conn(self) -> socket.socket:
                """Open the socket within the deadline, and have the deadline watch it."""
                opened = adapter.deadline.call(self._open_socket, socket.socket.close)
                adapter.deadline.watch(opened)
                return opened

            def _open_socket(self) -> socket.socket:
                """Connect to the address that `resolve` chose for the host."""
                name = self._dns_host
                if adapter.resolve:
                    self._dns_host = adapter.resolve(name)
                try:
                    opened: socket.socket = super()._new_conn()
                finally:
                    self._dns_host = name  # The Host header and TLS go by the name.
                return opened

            def connect(self) -> None:
                super().connect()
                if adapter.last_check:
                    adapter.last_check()
                adapter.connected = True

        pool.ConnectionCls = Watched
        return pool
