"""The four destinations: what their servers hold, and every change that they have made."""

import json
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.fault_run.clock import ScaledClock
from benchmarks.fault_run.exchanges import POST_WRITES, Exchange, call_of, revision_in, story_in
from benchmarks.fault_run.proxy import EXCHANGE, LATEST_SECONDS, FaultyProxy, Gates
from benchmarks.fault_run.stories import text_of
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
class Copy:
    """One post, draft or publication."""

    destination: str
    story: int
    id: str
    state: str  # draft, scheduled, live or gone
    revision: int | None  # of its body; None if it has no text
    mixed: bool = False  # its title or digest is another revision's


@dataclass(frozen=True)
class Landing:
    """One write that a server has carried out."""

    at: float
    before: Copy | None
    after: Copy
    exchange: Exchange | None  # None if a person did it

    @property
    def went_public(self) -> bool:
        return self.after.state in PUBLIC and not (self.before and self.before.state in PUBLIC)


Note = tuple[float, str | None, Copy]  # when, the `EXCHANGE` header, and the result


class Account(WeChatStandIn):
    """Notes what each write changes."""

    def __init__(self, name: str, clock: ScaledClock) -> None:
        super().__init__(clock)
        self.name = name
        self.app_id = f"wx{DESTINATIONS.index(name):016x}"
        self.verified = name == BY_API
        self.quotas.clear()  # The run does weeks of work in an hour.
        self.notes: list[Note] = []
        self._noted: dict[str, Copy] = {}
        self._writing = threading.RLock()

    def answer(self, request: Request) -> Reply:
        if call_of(request).kind not in POST_WRITES:
            return super().answer(request)
        with self._writing:
            reply = super().answer(request)
            self.note_changes(request.headers[EXCHANGE])
        return reply

    def send_story(self, story: int) -> bool:
        """As a person on the website. False if it has no draft."""
        with self._writing:
            drafts = [
                each for each in self.copies() if (each.story, each.state) == (story, "draft")
            ]
            if drafts:
                self.send(drafts[0].id)
                self.note_changes()
        return bool(drafts)

    def note_changes(self, exchange: str | None = None) -> None:
        with self._writing:
            gone = {id: replace(copy, state="gone") for id, copy in self._noted.items()}
            now = gone | {copy.id: copy for copy in self.copies()}
            changed = [copy for id, copy in now.items() if copy != self._noted.get(id)]
            self.notes += [(time.time(), exchange, copy) for copy in changed]
            self._noted = now

    def copies(self) -> list[Copy]:
        held = [(id, "draft", articles) for id, articles in list(self.drafts.items())] + [
            (each.article_id, "live" if each.status == DONE else "gone", each.articles)
            for each in self.publications.all
        ]
        return [
            _copy(self.name, id, state, article["title"], article["content"], article["digest"])
            for id, state, articles in held
            for article in articles
        ]


class Servers:
    def __init__(self, wordpress: WordPressSite, folder: Path, clock: ScaledClock) -> None:
        self.clock = clock
        self.wordpress = wordpress
        self.accounts = {name: Account(name, clock) for name in (BY_HAND, BY_API)}
        self.proxies: dict[str, FaultyProxy] = {}
        self._gates = Gates(folder, wordpress.workers - _FREE_PHP_WORKERS)
        self._record = folder / "saves.jsonl"
        self._record.touch()
        wordpress.plugin(_RECORDER.read_text().replace("'RECORD'", f"'{self._record}'"))

    @contextmanager
    def behind_proxies(self, seed: int) -> Iterator[None]:
        with ExitStack() as started:
            for name in DESTINATIONS:
                account = self.accounts.get(name)
                server = started.enter_context(account) if account else self.wordpress
                gates = None if account else self._gates
                proxy = FaultyProxy(name, server.url, self.clock, seed, gates)
                self.proxies[name] = started.enter_context(proxy)
            started.callback(self.wait_for_landings)
            started.callback(self.clock.skip, LATEST_SECONDS)  # An error leaves no gate shut.
            yield

    def inject(self, faults: Collection[str]) -> None:
        for proxy in self.proxies.values():
            proxy.faults = faults

    def settings(self) -> dict[str, dict[str, object]]:
        sites = {
            name: self.wordpress.settings(role) | {"url": self.proxies[name].url, "transport": name}
            for name, role in _ROLES.items()
        }
        return sites | {
            name: each.settings() | {"api_url": self.proxies[name].url, "publish": name == BY_API}
            for name, each in self.accounts.items()
        }

    def requests(self) -> int:
        return sum(len(proxy.exchanges) for proxy in self.proxies.values())

    def exchanges(self) -> list[Exchange]:
        return [each for proxy in self.proxies.values() for each in proxy.exchanges]

    def in_flight(self) -> list[Exchange]:
        return [each for each in self.exchanges() if not each.over]

    def wait_for_landings(self) -> None:
        """Of those whose time has come, so that a jump of the clock cannot make them later."""
        while any(each.held_until <= self.clock.elapsed() for each in self.in_flight()):
            time.sleep(0.02)

    def copies(self) -> list[Copy]:
        """As they stand now."""
        texts = ("title", "content", "excerpt")
        posts = [
            _post(post["author"], post["id"], post["status"], *(post[t]["raw"] for t in texts))
            for post in self.wordpress.posts()
        ]
        return posts + [copy for account in self.accounts.values() for copy in account.copies()]

    def landings(self) -> list[Landing]:
        """Oldest first."""
        lines = map(json.loads, self._record.read_text().splitlines())
        notes = [(at, exchange, _post(*post)) for at, exchange, *post in lines]
        for account in self.accounts.values():
            account.note_changes()
            notes += account.notes
        exchanges = {f"{each.destination} {each.number}": each for each in self.exchanges()}
        found, latest = [], {}
        for at, exchange, copy in sorted(notes, key=lambda note: note[0]):
            found.append(Landing(at, latest.get(copy.id), copy, exchanges.get(exchange)))
            latest[copy.id] = copy
        return found


def _post(author: object, id: object, status: str, title: str, body: str, digest: str) -> Copy:
    name = XMLRPC if str(author) == str(_ADMIN_ID) else REST
    return _copy(name, str(id), _STATES.get(status, "draft"), title, body, digest)


def _copy(name: str, id: str, state: str, title: str, body: str, digest: str) -> Copy:
    story, revision = story_in(title), revision_in(body)
    whole = revision and text_of(story, revision)
    mixed = bool(whole) and (title, digest) != (whole.title, whole.digest)
    return Copy(name, story, id, state, revision, mixed)
