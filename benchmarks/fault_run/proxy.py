"""A loopback proxy that breaks requests and replies, holds writes back, and caches reads."""

import random
import re
import threading
import time
import xmlrpc.client
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from benchmarks.fault_run.clock import ScaledClock
from tests.support.web import DROP, Reply, Request, Site

POST_WRITES = ("create", "update", "publish", "unpublish", "trash")
READ, UPLOAD = "read", "upload"  # An upload is of a picture or a tag.
_KINDS = {
    "wp.newPost": "create",
    "wp.editPost": "update",
    "wp.deletePost": "trash",
    "wp.uploadFile": UPLOAD,
    "wp.newTerm": UPLOAD,
    "/cgi-bin/draft/add": "create",
    "/cgi-bin/draft/update": "update",
    "/cgi-bin/draft/delete": "trash",
    "/cgi-bin/freepublish/submit": "publish",
    "/cgi-bin/freepublish/delete": "unpublish",
    "/cgi-bin/material/add_material": UPLOAD,
    "/cgi-bin/media/uploadimg": UPLOAD,
}

REQUEST_HEADER = "X-Exchange"  # a request's number, by which a server's record names it
GATE_HEADER = "X-Gate"  # a file: PHP does not save the post while it is there
# The share of each kind of request given a fault: more of the rare ones, which can do most harm.
FAULT_RATES = {
    READ: 0.05,
    UPLOAD: 0.25,
    "create": 0.35,
    "update": 0.35,
    "publish": 0.55,
    "unpublish": 0.55,
    "trash": 0.55,
}
MAX_DELAY_SECONDS = 300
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


@dataclass(frozen=True)
class ApiCall:
    """What a request asks WordPress or WeChat to do."""

    kind: str  # one of `POST_WRITES`, `READ` or `UPLOAD`
    name: str
    post_id: str | None = None
    status: str | None = None  # that it gives a WordPress post


@dataclass
class ProxiedRequest:
    """The proxy's record of one request: what it asked for, and which fault it was given."""

    destination: str
    number: int
    call: ApiCall
    sent_at: float
    story: int | None = None  # if its text names one, and so for `revision`
    revision: int | None = None
    fault: str = ""
    held_until: float = 0  # in the scaled clock's seconds
    status: int | None = None  # of the server's own reply, if the request reached it
    over: bool = False  # it can have no further effect


def classify_request(request: Request) -> ApiCall:
    """Work out which call a request to WordPress or WeChat makes, and on which post."""
    if request.path == "/xmlrpc.php":
        return _classify_xml_rpc(request)
    if route := request.query.get("rest_route"):
        return _classify_rest(request, route)
    named = re.search(rb'"(?:media_id|article_id)": ?"([^"]+)"', request.body)
    return ApiCall(_KINDS.get(request.path, READ), request.path, named and named[1].decode())


def _classify_xml_rpc(request: Request) -> ApiCall:
    arguments, method = xmlrpc.client.loads(request.body)
    by_id = method in ("wp.getPost", "wp.editPost", "wp.deletePost")
    kind = _KINDS.get(method, READ)
    status = arguments[-1].get("post_status") if kind in ("create", "update") else None
    return ApiCall(_by_status(kind, status), method, str(arguments[3]) if by_id else None, status)


def _classify_rest(request: Request, route: str) -> ApiCall:
    method = request.query.get("_method", request.method)
    name, post = f"{method} {route}", re.match(r"/wp/v2/posts(?:/(\d+))?", route)
    post_id = post and post[1]
    if method == "GET":
        return ApiCall(READ, name, post_id)
    if not post:
        return ApiCall(UPLOAD, name)
    if method == "DELETE":
        return ApiCall("trash", name, post_id)
    status = request.json().get("status")
    return ApiCall(_by_status("update" if post_id else "create", status), name, post_id, status)


def _by_status(kind: str, status: str | None) -> str:
    """Call a write that makes a post public "publish".

    An update to "draft" stays an update: whether it unpublishes depends on the post.
    """
    return "publish" if status in ("publish", "future") else kind


def find_story_number(text: str) -> int | None:
    """Return the article's number if the text holds its title, or else None."""
    return (found := re.search(r"Story (\d+)", text)) and int(found[1])


def find_revision_number(text: str) -> int | None:
    """Return the revision's number if the text holds its body, or else None."""
    return (found := re.search(r"This is version (\d+)", text)) and int(found[1])


class Gates:
    """Files that hold a write inside PHP. Each ties up one of PHP's workers, so they are few."""

    def __init__(self, folder: Path, count: int) -> None:
        self._folder = folder
        self._free = threading.Semaphore(count)

    @contextmanager
    def shut(self, name: str) -> Iterator[Path | None]:
        """Yield a file that holds a write back while it exists, or None if no worker is free."""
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
    """Stands before one destination, and gives a share of its requests a fault.

    All lengths of time are the scaled clock's. Only WordPress has `gates`.
    """

    def __init__(
        self, name: str, upstream: str, clock: ScaledClock, seed: int, gates: Gates | None
    ) -> None:
        super().__init__()
        self.faults: Collection[str] = ()
        self.exchanges: list[ProxiedRequest] = []
        self.cache: dict[object, Reply] = {}  # never purged, whatever a request's headers say
        self._name, self._upstream, self._clock, self._gates = name, upstream, clock, gates
        self._random = random.Random(f"{seed} {name}")
        self._lock = threading.Lock()

    def answer(self, request: Request) -> Reply:
        exchange, rng = self._admit(request)
        if exchange.fault in LATE:
            return self._answer_late(request, exchange, rng)
        try:
            unsent = exchange.fault.endswith("before")
            reply = DROP if unsent else self._fetch(request, exchange)
        finally:
            exchange.over = True
        return self._apply_fault(reply, exchange.fault, rng)

    def _admit(self, request: Request) -> tuple[ProxiedRequest, random.Random]:
        call, text = classify_request(request), request.body.decode(errors="replace")
        impossible = {*LATE} if call.kind == READ else set()
        if not (self._gates and call.kind in POST_WRITES):
            impossible.add(LATE_IN_PHP)
        kinds = [each for each in _WEIGHTS if each in self.faults and each not in impossible]
        with self._lock:
            rng = random.Random(self._random.random())
            exchange = ProxiedRequest(
                self._name,
                len(self.exchanges),
                call,
                time.time(),
                find_story_number(text),
                find_revision_number(text),
            )
            self.exchanges.append(exchange)
        if kinds and rng.random() < FAULT_RATES[call.kind]:
            [exchange.fault] = rng.choices(kinds, [_WEIGHTS[each] for each in kinds])
        return exchange, rng

    def _fetch(self, request: Request, exchange: ProxiedRequest) -> Reply:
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

    def _apply_fault(self, reply: Reply, fault: str, rng: random.Random) -> Reply:
        if fault == "slow":
            self._clock.sleep_until(self._clock.elapsed() + rng.uniform(0.2, 20))
        if fault.startswith("silent"):
            self._clock.sleep_until(self._clock.elapsed() + _SILENT_SECONDS)
        if fault.startswith(("dropped", "silent")):
            return DROP
        if fault.startswith("500"):
            return Reply(rng.choice([_PAGE, _CRASH]), 500)
        return _garble(reply.body, rng) if fault == "garbled" else reply

    def _answer_late(self, request: Request, exchange: ProxiedRequest, rng: random.Random) -> Reply:
        """Hold a write back. The client is cut off, gets a gateway's error, or waits in vain."""
        exchange.held_until = self._clock.elapsed() + rng.uniform(1, MAX_DELAY_SECONDS)
        early = rng.choice([DROP, Reply(_PAGE, 504), None])
        if early is None:
            return self._land(request, exchange)
        threading.Thread(target=self._land, args=(request, exchange), daemon=True).start()
        return early

    def _land(self, request: Request, exchange: ProxiedRequest) -> Reply:
        try:
            if exchange.fault == LATE_IN_PHP:
                with self._gates.shut(f"{self._name}-{exchange.number}") as gate:
                    if gate:
                        threading.Thread(target=self._open, args=(gate, exchange)).start()
                        return self._forward(request, exchange, {GATE_HEADER: str(gate)})
                exchange.fault = LATE_IN_RELAY
            self._clock.sleep_until(exchange.held_until)
            return self._forward(request, exchange)
        finally:
            exchange.over = True

    def _open(self, gate: Path, exchange: ProxiedRequest) -> None:
        self._clock.sleep_until(exchange.held_until)
        gate.unlink(missing_ok=True)

    def _forward(
        self, request: Request, exchange: ProxiedRequest, more: dict[str, str] | None = None
    ) -> Reply:
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type")}
        reply = requests.request(
            request.method,
            self._upstream + request.path,
            params=request.query,
            data=request.body,
            headers=headers | {REQUEST_HEADER: f"{self._name} {exchange.number}"} | (more or {}),
            timeout=2 * MAX_DELAY_SECONDS,
            allow_redirects=False,
        )
        exchange.status = reply.status_code
        passed = {n: reply.headers[n] for n in ("Content-Type", "X-WP-Total") if n in reply.headers}
        return Reply(reply.content, reply.status_code, passed)


def _garble(body: bytes, rng: random.Random) -> Reply:
    cut = body[: rng.randrange(len(body) or 1)]
    return rng.choice(
        [
            Reply(b"<b>Warning</b>: Undefined array key in <b>plugin.php</b><br />\n" + body),
            Reply(cut),
            Reply(cut, headers={"Content-Length": len(body)}),
            Reply(cut + rng.randbytes(40)),
            Reply(_PAGE),
            Reply(b""),
        ]
    )
