"""A loopback proxy that spoils requests and replies."""

import random
import re
import threading
import time
from collections import Counter

import requests

from tests.support.web import DROP, Reply, Request, Site

SENT_AT = "X-Sent-At"  # when a request reached the proxy, which may be before it lands
# A late write has landed by then. The product promises to wait for one for 3 seconds.
LATEST_SECONDS = 2.5
SPOILT_WRITES, SPOILT_READS = 0.35, 0.05
FAULTS = ("dropped before", "dropped after", "500 before", "500 after", "garbled", "slow", "late")
_WRITE = re.compile(
    rb"wp\.(newPost|editPost|deletePost|uploadFile|newTerm)<|^POST / "
    rb"|/(add|update|delete|submit|add_material|uploadimg) "
)
_PAGE = b"<html><body><h1>Something went wrong</h1></body></html>"
_CRASH = {"code": "internal_server_error", "message": "Critical error.", "data": {"status": 500}}


class FaultyProxy(Site):
    def __init__(self, upstream: str, seed: str) -> None:
        super().__init__()
        self.spoiling = True
        self.injected: Counter[str] = Counter()
        self._upstream = upstream
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._late: list[tuple[float, threading.Timer]] = []

    def answer(self, request: Request) -> Reply:
        sent_at = time.time()
        fault, dice = self._draw(request)
        self.let_late_writes_land(sent_at - LATEST_SECONDS)
        if fault == "late":
            delay = dice.uniform(0.1, LATEST_SECONDS)
            landing = threading.Timer(delay, self._forward, (request, sent_at))
            landing.start()
            self._late.append((sent_at, landing))
            return dice.choice([DROP, Reply(_PAGE, 504)])
        if fault.endswith("before"):
            return _failure(fault, dice)
        reply = self._forward(request, sent_at)
        if fault == "slow":
            time.sleep(dice.uniform(0.2, 2))
        if fault == "garbled":
            return _garbled(reply.body, dice)
        return _failure(fault, dice) if fault.endswith("after") else reply

    def let_late_writes_land(self, sent_before: float) -> None:
        """So that a busy machine cannot make one later than `LATEST_SECONDS`."""
        for sent_at, landing in list(self._late):
            if sent_at < sent_before:
                landing.join()

    def _draw(self, request: Request) -> tuple[str, random.Random]:
        writes = _WRITE.search(f"{request.method} {request.path} ".encode() + request.body[:200])
        share, kinds = (SPOILT_WRITES, FAULTS) if writes else (SPOILT_READS, FAULTS[:-1])
        with self._lock:
            dice = random.Random(self._random.random())
            if not self.spoiling or dice.random() >= share:
                return "", dice
            fault = dice.choice(kinds)
            self.injected[fault] += 1
        return fault, dice

    def _forward(self, request: Request, sent_at: float) -> Reply:
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        reply = requests.request(
            request.method,
            self._upstream + request.path,
            params=request.query,
            data=request.body,
            headers=headers | {SENT_AT: str(sent_at)},
            timeout=60,
            allow_redirects=False,
        )
        passed = {n: reply.headers[n] for n in ("Content-Type", "X-WP-Total") if n in reply.headers}
        return Reply(reply.content, reply.status_code, passed)


def _failure(fault: str, dice: random.Random) -> Reply:
    return DROP if fault.startswith("dropped") else Reply(dice.choice([_PAGE, _CRASH]), 500)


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
