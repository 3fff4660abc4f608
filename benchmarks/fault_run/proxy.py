"""A loopback relay that spoils requests and replies, holds writes back, and caches reads."""

import random
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import requests

from benchmarks.fault_run.clock import ScaledClock
from benchmarks.fault_run.exchanges import (
    POST_WRITES,
    READ,
    UPLOAD,
    Exchange,
    call_of,
    revision_in,
    story_in,
)
from tests.support.web import DROP, Reply, Request, Site

EXCHANGE = "X-Exchange"  # a request's number, by which a server's record names it
GATE = "X-Gate"  # a file: PHP does not save the post while it is there
# The share of each kind of request that is spoilt: more of the rare ones, which can do most harm.
SPOILT = {
    READ: 0.05,
    UPLOAD: 0.25,
    "create": 0.35,
    "update": 0.35,
    "publish": 0.55,
    "unpublish": 0.55,
    "trash": 0.55,
}
LATEST_SECONDS = 300
LATE_IN_RELAY, LATE_IN_PHP = LATE = ("late in relay", "late in PHP")
CACHED = "cached"
_WEIGHTS = {
    "dropped before": 1,
    "dropped after": 1,
    "500 before": 1,
    "500 after": 1,
    "garbled": 1,
    "slow": 1,
    "silent before": 0.5,
    "silent after": 0.5,
    LATE_IN_RELAY: 4,
    LATE_IN_PHP: 4,
}
FAULTS = (*_WEIGHTS, CACHED)
_SILENT_SECONDS = 90  # The product waits for 60.
_PAGE = b"<html><body><h1>Something went wrong</h1></body></html>"
_CRASH = {"code": "internal_server_error", "message": "Critical error.", "data": {"status": 500}}


class Gates:
    """Each shut gate ties up one of PHP's workers, so there are only so many."""

    def __init__(self, folder: Path, count: int) -> None:
        self._folder = folder
        self._free = threading.Semaphore(count)

    @contextmanager
    def shut(self, name: str) -> Iterator[Path | None]:
        """None if there is no gate to spare."""
        if not self._free.acquire(blocking=False):
            yield None
            return
        gate = self._folder / f"{name}.gate"
        gate.touch()
        try:
            yield gate
        finally:
            gate.unlink(missing_ok=True)
            self._free.release()


class FaultyProxy(Site):
    """All lengths of time are the scaled clock's. Only WordPress has `gates`."""

    def __init__(
        self, name: str, upstream: str, clock: ScaledClock, seed: int, gates: Gates | None
    ) -> None:
        super().__init__()
        self.faults: Collection[str] = ()
        self.exchanges: list[Exchange] = []
        self.cache: dict[object, Reply] = {}  # never purged, whatever a request's headers say
        self._name, self._upstream, self._clock, self._gates = name, upstream, clock, gates
        self._random = random.Random(f"{seed} {name}")
        self._lock = threading.Lock()

    def answer(self, request: Request) -> Reply:
        exchange, dice = self._admit(request)
        if exchange.fault in LATE:
            return self._answer_late(request, exchange, dice)
        try:
            unsent = exchange.fault.endswith("before")
            reply = DROP if unsent else self._fetch(request, exchange)
        finally:
            exchange.over = True
        return self._spoil(reply, exchange.fault, dice)

    def _admit(self, request: Request) -> tuple[Exchange, random.Random]:
        call, text = call_of(request), request.body.decode(errors="replace")
        impossible = {*LATE} if call.kind == READ else set()
        if not (self._gates and call.kind in POST_WRITES):
            impossible.add(LATE_IN_PHP)
        kinds = [each for each in _WEIGHTS if each in self.faults and each not in impossible]
        with self._lock:
            dice = random.Random(self._random.random())
            exchange = Exchange(
                self._name,
                len(self.exchanges),
                call,
                time.time(),
                story_in(text),
                revision_in(text),
            )
            self.exchanges.append(exchange)
        if kinds and dice.random() < SPOILT[call.kind]:
            [exchange.fault] = dice.choices(kinds, [_WEIGHTS[each] for each in kinds])
        return exchange, dice

    def _fetch(self, request: Request, exchange: Exchange) -> Reply:
        if CACHED not in self.faults or request.method != "GET" or not self._gates:
            return self._forward(request, exchange)
        address = request.path, *request.query.items()
        if address in self.cache:
            exchange.fault = CACHED
            return self.cache[address]
        reply = self._forward(request, exchange)
        if reply.status == 200:
            self.cache[address] = reply
        return reply

    def _spoil(self, reply: Reply, fault: str, dice: random.Random) -> Reply:
        if fault == "slow":
            self._clock.sleep_until(self._clock.elapsed() + dice.uniform(0.2, 20))
        if fault.startswith("silent"):
            self._clock.sleep_until(self._clock.elapsed() + _SILENT_SECONDS)
        if fault.startswith(("dropped", "silent")):
            return DROP
        if fault.startswith("500"):
            return Reply(dice.choice([_PAGE, _CRASH]), 500)
        return _garbled(reply.body, dice) if fault == "garbled" else reply

    def _answer_late(self, request: Request, exchange: Exchange, dice: random.Random) -> Reply:
        """The client is cut off, gets a gateway's error, or is left to wait for its timeout."""
        exchange.held_until = self._clock.elapsed() + dice.uniform(1, LATEST_SECONDS)
        early = dice.choice([DROP, Reply(_PAGE, 504), None])
        if early is None:
            return self._land(request, exchange)
        threading.Thread(target=self._land, args=(request, exchange), daemon=True).start()
        return early

    def _land(self, request: Request, exchange: Exchange) -> Reply:
        try:
            if exchange.fault == LATE_IN_PHP:
                with self._gates.shut(f"{self._name}-{exchange.number}") as gate:
                    if gate:
                        threading.Thread(target=self._open, args=(gate, exchange)).start()
                        return self._forward(request, exchange, {GATE: str(gate)})
                exchange.fault = LATE_IN_RELAY
            self._clock.sleep_until(exchange.held_until)
            return self._forward(request, exchange)
        finally:
            exchange.over = True

    def _open(self, gate: Path, exchange: Exchange) -> None:
        self._clock.sleep_until(exchange.held_until)
        gate.unlink(missing_ok=True)

    def _forward(
        self, request: Request, exchange: Exchange, more: dict[str, str] | None = None
    ) -> Reply:
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        reply = requests.request(
            request.method,
            self._upstream + request.path,
            params=request.query,
            data=request.body,
            headers=headers | {EXCHANGE: f"{self._name} {exchange.number}"} | (more or {}),
            timeout=2 * LATEST_SECONDS,
            allow_redirects=False,
        )
        exchange.status = reply.status_code
        passed = {n: reply.headers[n] for n in ("Content-Type", "X-WP-Total") if n in reply.headers}
        return Reply(reply.content, reply.status_code, passed)


def _garbled(body: bytes, dice: random.Random) -> Reply:
    cut = body[: dice.randrange(len(body) or 1)]
    return dice.choice(
        [
            Reply(b"<b>Warning</b>: Undefined array key in <b>plugin.php</b><br />\n" + body),
            Reply(cut),
            Reply(cut, headers={"Content-Length": len(body)}),
            Reply(cut + dice.randbytes(40)),
            Reply(_PAGE),
            Reply(b""),
        ]
    )
