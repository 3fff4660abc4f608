"""A limit on a whole exchange. The timeout of `requests` bounds one read, not a slow drip."""

import socket
import time
from contextlib import suppress
from threading import Timer
from typing import Any, Self

from requests.adapters import HTTPAdapter
from requests_hardened.ip_filter_adapter import IPFilterAdapter


class Deadline:
    """Shuts the sockets that it watches when time is up, which ends any read blocked on them."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.passed = False
        self._ends = time.monotonic() + seconds
        self._sockets: list[socket.socket] = []
        self._timer = Timer(seconds, self._cut)
        self._timer.daemon = True

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        for watched in self._sockets:
            watched.close()

    @property
    def left(self) -> float:
        return max(self._ends - time.monotonic(), 0.001)

    def watch(self, connected: socket.socket) -> None:
        # A duplicate, because TLS takes over the original's descriptor.
        self._sockets.append(connected.dup())
        if self.passed:
            self._cut()

    def _cut(self) -> None:
        self.passed = True
        for watched in self._sockets:
            with suppress(OSError):
                watched.shutdown(socket.SHUT_RDWR)


class OpenAdapter(HTTPAdapter):
    """Serves one request under a deadline, and knows whether the request could have left."""

    def __init__(self, deadline: Deadline, **adapter: Any) -> None:
        super().__init__(**adapter)
        self.deadline = deadline
        self.connected = False

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        adapter = self

        class Watched(pool.ConnectionCls):  # type: ignore[misc]
            def _new_conn(self) -> socket.socket:
                opened: socket.socket = super()._new_conn()
                adapter.deadline.watch(opened)
                return opened

            def connect(self) -> None:
                super().connect()
                adapter.connected = True

        pool.ConnectionCls = Watched
        return pool


class GuardedAdapter(OpenAdapter, IPFilterAdapter):  # type: ignore[misc]
    """Also refuses private addresses, and connects to the very address that it checked."""

    def __init__(self, deadline: Deadline, url: str) -> None:
        super().__init__(deadline, is_https_proto=url.lower().startswith("https:"))
