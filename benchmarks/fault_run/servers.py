"""The four destinations, and what their servers hold and have ever shown to readers."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks.fault_run.proxy import SENT_AT, FaultyProxy
from publisher.domain.clock import system_clock
from tests.support.wechat import WeChatStandIn
from tests.support.wechat_publishing import DONE
from tests.support.wordpress import WordPressSite

REST, XMLRPC, BY_HAND, BY_API = DESTINATIONS = ("rest", "xmlrpc", "by-hand", "by-api")
_ROLES = {REST: "author", XMLRPC: "admin"}
_ADMIN_ID = 1
_STATES = {"publish": "live", "future": "scheduled", "trash": "gone"}
_RECORDER = """
add_action('transition_post_status', function ($status, $old, $post) {
    if ($post->post_type != 'post' || !in_array($status, ['publish', 'future'])) return;
    $seen = [$post->post_author, $post->ID, $status, $post->post_title, $post->post_content,
             $_SERVER['HTTP_X_SENT_AT'] ?? microtime(true)];
    file_put_contents('%s', json_encode($seen) . "\\n", FILE_APPEND | LOCK_EX);
}, 0, 3);
"""


@dataclass(frozen=True)
class Copy:
    """One post, draft or publication."""

    destination: str
    story: int
    id: str
    state: str  # draft, scheduled, live or gone
    revision: int | None  # None if it has no text
    sent_at: float | None = None  # of the request that made it public; None if sent by hand


class Servers:
    def __init__(self, wordpress: WordPressSite, folder: Path) -> None:
        self.ahead = timedelta()
        self.wordpress = wordpress
        self.accounts = {name: WeChatStandIn(self.clock) for name in (BY_HAND, BY_API)}
        self.accounts[BY_API].verified = True
        for account in self.accounts.values():
            account.quotas.clear()  # The run does weeks of work in minutes.
        self.proxies: dict[str, FaultyProxy] = {}
        self._record = folder / "went-public.jsonl"
        self._record.touch()
        wordpress.plugin(_RECORDER % self._record)

    def clock(self) -> datetime:
        return system_clock() + self.ahead

    @contextmanager
    def behind_proxies(self, seed: int) -> Iterator[None]:
        with ExitStack() as started:
            for name in DESTINATIONS:
                account = self.accounts.get(name)
                server = started.enter_context(account) if account else self.wordpress
                proxy = FaultyProxy(server.url, f"{seed} {name}")
                self.proxies[name] = started.enter_context(proxy)
            yield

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
        return sum(len(proxy.requests) for proxy in self.proxies.values())

    def send_by_hand(self, story: int) -> None:
        [draft, *_] = (each for each in self._drafts(BY_HAND) if each.story == story)
        self.accounts[BY_HAND].send(draft.id)

    def copies(self) -> list[Copy]:
        """As they stand now."""
        posts = [
            _post(p["author"], p["id"], p["status"], p["title"]["raw"], p["content"]["raw"])
            for p in self.wordpress.posts()
        ]
        return posts + [c for n in self.accounts for c in self._drafts(n) + self._publications(n)]

    def outings(self) -> list[Copy]:
        """Every write that left a post public, whatever has become of it since."""
        posts = [_post(*json.loads(line)) for line in self._record.read_text().splitlines()]
        return posts + [c for name in self.accounts for c in self._publications(name, ever=True)]

    def _drafts(self, name: str) -> list[Copy]:
        return [
            _copy(name, media_id, "draft", article["title"], article["content"])
            for media_id, articles in list(self.accounts[name].drafts.items())
            for article in articles
        ]

    def _publications(self, name: str, ever: bool = False) -> list[Copy]:
        account = self.accounts[name]
        submitted = {
            call.json()["media_id"]: float(call.headers[SENT_AT])
            for call in account.calls("freepublish/submit")
        }
        return [
            _copy(
                name,
                each.article_id,
                "live" if ever or each.status == DONE else "gone",
                article["title"],
                article["content"],
                None if each.by_hand else submitted[each.media_id],
            )
            for each in account.publications.all
            for article in each.articles
        ]


def _post(author: object, id: object, status: str, title: str, body: str, sent: str = "") -> Copy:
    name = XMLRPC if str(author) == str(_ADMIN_ID) else REST
    state = _STATES.get(status, "draft")
    return _copy(name, str(id), state, title, body, float(sent) if sent else None)


def _copy(name: str, id: str, state: str, title: str, body: str, sent: float | None = None) -> Copy:
    story, revision = re.search(r"Story (\d+)", title), re.search(r"This is version (\d+)", body)
    return Copy(name, int(story[1]), id, state, revision and int(revision[1]), sent)
