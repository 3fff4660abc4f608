"""The four destinations: what their servers hold, and every change that they have made."""

import json
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.fault_run.article_log import make_content
from benchmarks.fault_run.clock import ScaledClock
from benchmarks.fault_run.proxy import (
    MAX_DELAY_SECONDS,
    POST_WRITES,
    REQUEST_HEADER,
    FaultyProxy,
    Gates,
    ProxiedRequest,
    classify_request,
    find_revision_number,
    find_story_number,
)
from tests.support.web import Reply, Request
from tests.support.wechat import WeChatStandIn
from tests.support.wechat_publishing import DONE
from tests.support.wordpress import WordPressSite

REST, XMLRPC, BY_HAND, BY_API = DESTINATIONS = ("rest", "xmlrpc", "by-hand", "by-api")
PUBLIC = ("live", "scheduled")
_ROLES = {REST: "author", XMLRPC: "admin"}
_ADMIN_ID = 1
_STATES = {"publish": "live", "future": "scheduled", "trash": "gone"}
_RECORDER = Path(__file__).with_name("recorder.php")
_FREE_PHP_WORKERS = 2


@dataclass(frozen=True)
class RemoteCopy:
    """One post, draft or publication that a server holds."""

    destination: str
    story: int
    id: str
    state: str  # draft, scheduled, live or gone
    revision: int | None  # of its body; None if it has no text
    mixed: bool = False  # its title or digest is another revision's


@dataclass(frozen=True)
class AppliedWrite:
    """One write that a server has carried out."""

    at: float
    before: RemoteCopy | None
    after: RemoteCopy
    exchange: ProxiedRequest | None  # None if a person did it

    @property
    def went_public(self) -> bool:
        return self.after.state in PUBLIC and not (self.before and self.before.state in PUBLIC)


Note = tuple[float, str | None, RemoteCopy]  # when, the `REQUEST_HEADER` header, and the result


class RecordingWeChat(WeChatStandIn):
    """The WeChat stand-in, recording what each write changes."""

    def __init__(self, name: str, clock: ScaledClock) -> None:
        super().__init__(clock)
        self.name = name
        self.app_id = f"wx{DESTINATIONS.index(name):016x}"
        self.verified = name == BY_API
        self.quotas.clear()  # The run does weeks of work in an hour.
        self.notes: list[Note] = []
        self._noted: dict[str, RemoteCopy] = {}
        self._writing = threading.RLock()

    def answer(self, request: Request) -> Reply:
        if classify_request(request).kind not in POST_WRITES:
            return super().answer(request)
        with self._writing:
            reply = super().answer(request)
            self.note_changes(request.headers[REQUEST_HEADER])
        return reply

    def send_story(self, story: int) -> bool:
        """Send an article's draft as a person on the website would. Return False if it has none."""
        with self._writing:
            drafts = [
                each for each in self.copies() if (each.story, each.state) == (story, "draft")
            ]
            if drafts:
                self.send(drafts[0].id)
                self.note_changes()
        return bool(drafts)

    def note_changes(self, exchange: str | None = None) -> None:
        """Record each copy that has changed since the last call, as the work of this request."""
        with self._writing:
            gone = {id: replace(copy, state="gone") for id, copy in self._noted.items()}
            now = gone | {copy.id: copy for copy in self.copies()}
            changed = [copy for id, copy in now.items() if copy != self._noted.get(id)]
            self.notes += [(time.time(), exchange, copy) for copy in changed]
            self._noted = now

    def copies(self) -> list[RemoteCopy]:
        """List the account's drafts and publications."""
        held = [(id, "draft", articles) for id, articles in list(self.drafts.items())] + [
            (each.article_id, "live" if each.status == DONE else "gone", each.articles)
            for each in self.publications.all
        ]
        return [
            _make_copy(
                self.name, id, state, article["title"], article["content"], article["digest"]
            )
            for id, state, articles in held
            for article in articles
        ]


class Servers:
    """Two WordPress destinations and two WeChat accounts, each behind a faulty proxy."""

    def __init__(self, wordpress: WordPressSite, folder: Path, clock: ScaledClock) -> None:
        self.clock = clock
        self.wordpress = wordpress
        self.accounts = {name: RecordingWeChat(name, clock) for name in (BY_HAND, BY_API)}
        self.proxies: dict[str, FaultyProxy] = {}
        self._gates = Gates(folder, wordpress.workers - _FREE_PHP_WORKERS)
        self._record = folder / "saves.jsonl"
        self._record.touch()
        wordpress.plugin(_RECORDER.read_text().replace("'RECORD'", f"'{self._record}'"))

    @contextmanager
    def behind_proxies(self, seed: int) -> Iterator[None]:
        """Run the WeChat stand-ins and all four proxies while the block lasts."""
        with ExitStack() as started:
            for name in DESTINATIONS:
                account = self.accounts.get(name)
                server = started.enter_context(account) if account else self.wordpress
                gates = None if account else self._gates
                proxy = FaultyProxy(name, server.url, self.clock, seed, gates)
                self.proxies[name] = started.enter_context(proxy)
            started.callback(self.wait_for_writes)
            started.callback(self.clock.skip, MAX_DELAY_SECONDS)  # An error leaves no gate shut.
            yield

    def inject(self, faults: Collection[str]) -> None:
        """Set which faults the proxies may give from now on."""
        for proxy in self.proxies.values():
            proxy.faults = faults

    def settings(self) -> dict[str, dict[str, object]]:
        """Return the four destinations' settings for publisher.yaml."""
        sites = {
            name: self.wordpress.settings(role) | {"url": self.proxies[name].url, "transport": name}
            for name, role in _ROLES.items()
        }
        return sites | {
            name: each.settings() | {"api_url": self.proxies[name].url, "publish": name == BY_API}
            for name, each in self.accounts.items()
        }

    def requests(self) -> int:
        """Count the requests that have reached the proxies."""
        return sum(len(proxy.exchanges) for proxy in self.proxies.values())

    def exchanges(self) -> list[ProxiedRequest]:
        """List the proxies' records of every request."""
        return [each for proxy in self.proxies.values() for each in proxy.exchanges]

    def in_flight(self) -> list[ProxiedRequest]:
        """List the requests that can still take effect."""
        return [each for each in self.exchanges() if not each.over]

    def wait_for_writes(self) -> None:
        """Wait for the held writes that are due, so that a jump of the clock cannot delay them."""
        while any(each.held_until <= self.clock.elapsed() for each in self.in_flight()):
            time.sleep(0.02)

    def copies(self) -> list[RemoteCopy]:
        """List every post, draft and publication as it stands now."""
        texts = ("title", "content", "excerpt")
        posts = [
            _parse_wordpress_post(
                post["author"], post["id"], post["status"], *(post[t]["raw"] for t in texts)
            )
            for post in self.wordpress.posts()
        ]
        return posts + [copy for account in self.accounts.values() for copy in account.copies()]

    def writes(self) -> list[AppliedWrite]:
        """List every write that a server has carried out, the oldest first."""
        lines = map(json.loads, self._record.read_text().splitlines())
        notes = [(at, exchange, _parse_wordpress_post(*post)) for at, exchange, *post in lines]
        for account in self.accounts.values():
            account.note_changes()
            notes += account.notes
        exchanges = {f"{each.destination} {each.number}": each for each in self.exchanges()}
        found, latest = [], {}
        for at, exchange, copy in sorted(notes, key=lambda note: note[0]):
            found.append(AppliedWrite(at, latest.get(copy.id), copy, exchanges.get(exchange)))
            latest[copy.id] = copy
        return found


def _parse_wordpress_post(
    author: object, id: object, status: str, title: str, body: str, digest: str
) -> RemoteCopy:
    name = XMLRPC if str(author) == str(_ADMIN_ID) else REST
    return _make_copy(name, str(id), _STATES.get(status, "draft"), title, body, digest)


def _make_copy(name: str, id: str, state: str, title: str, body: str, digest: str) -> RemoteCopy:
    story, revision = find_story_number(title), find_revision_number(body)
    whole = revision and make_content(story, revision)
    mixed = bool(whole) and (title, digest) != (whole.title, whole.digest)
    return RemoteCopy(name, story, id, state, revision, mixed)
