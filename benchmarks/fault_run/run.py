"""One fault run: the editor works while faults are injected, all calms down, and it is judged."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from benchmarks.fault_run.daemon import Daemon
from benchmarks.fault_run.editor import Editor, Story
from benchmarks.fault_run.oracle import Claim, Evidence, Lives, verdicts
from benchmarks.fault_run.servers import DESTINATIONS, Servers
from publisher.actions.runs import wake_destinations
from publisher.domain.deliveries import Delivery
from publisher.domain.states import DeliveryStatus
from publisher.steps.delivery.courier import advance_delivery
from publisher.steps.delivery.setbacks import SHORT_WAIT
from publisher.steps.services import Services
from tests.support.home import TestHome
from tests.support.wordpress import WordPressSite

SERVE = ("serve", "--port", "0")
WORKER = ("worker",)
_ARTICLES_AT_ONCE = 20
_STALLED_SECONDS = 120
_CALM = timedelta(days=3)  # longer than any wait of the product's, shorter than a draft's life


@dataclass(frozen=True)
class Size:
    faults: int  # Articles are added until this many have been injected,
    articles: int  # or there are this many.
    most_requests: int  # in one life of a process
    longest_pause: float = 6  # seconds between two of the editor's steps


@dataclass(frozen=True)
class Outcome:
    faults: dict[str, Counter[str]]  # by destination
    kills: int
    requests: int
    steps: Counter[str]
    evidence: list[Evidence]
    lives: Lives

    def broken(self) -> list[tuple[str, str]]:
        return [
            (verdict, f"Story {e.story.number} ({' '.join(e.story.steps)}), {e.destination}: {why}")
            for e in self.evidence
            for verdict, why in verdicts(e, self.lives)
        ]

    @property
    def asking(self) -> list[Evidence]:
        return [each for each in self.evidence if each.claim.asks]

    @property
    def settled(self) -> float:
        return 1 - len(self.asking) / len(self.evidence)


def fault_run(
    wordpress: WordPressSite,
    folder: Path,
    seed: int,
    size: Size,
    commands: Sequence[Sequence[str]] = (SERVE,),
    tell: Callable[[str], None] = lambda _: None,
    database_url: str | None = None,
) -> Outcome:
    """Each of `commands` is kept running, and killed again and again. The site must be empty."""
    servers = Servers(wordpress, folder)
    home = TestHome(folder / "home", database_url=database_url)
    with servers.behind_proxies(seed):
        home.settings(destinations=servers.settings())
        home.workflow(language="en", destinations=DESTINATIONS)
        services = home.services(servers.clock)
        editor = Editor(services, servers, seed, size.longest_pause)
        daemons = [
            Daemon(home, command, f"{seed}-{number}", servers.requests, size.most_requests)
            for number, command in enumerate(commands)
        ]
        with ExitStack() as running:
            for daemon in daemons:
                running.enter_context(daemon)
            _storm(services, servers, editor, daemons, size, tell)
        _calm(services, servers, editor)
        return Outcome(
            {name: proxy.injected for name, proxy in servers.proxies.items()},
            sum(daemon.kills for daemon in daemons),
            servers.requests(),
            editor.done,
            evidence_of(services, servers, editor.stories),
            [life for daemon in daemons for life in daemon.lives],
        )


def _storm(
    services: Services,
    servers: Servers,
    editor: Editor,
    daemons: list[Daemon],
    size: Size,
    tell: Callable[[str], None],
) -> None:
    last_requests, moved_at = 0, time.monotonic()
    while True:
        for _ in range(10):
            time.sleep(0.03)
            for daemon in daemons:
                daemon.kill_if_due()
        soon = services.clock() + SHORT_WAIT
        unfinished = services.store.deliveries.unfinished()
        # A held delivery cannot be hurried, and waits for the calm.
        retrying = [d for d in unfinished if d.attempts and d.status is not DeliveryStatus.HELD]
        if any(each.due_at > soon for each in retrying):
            wake_destinations(services)
            services.store.deliveries.hurry()
        busy = {each.article_id for each in unfinished if each.due_at <= soon or each in retrying}
        editor.work(busy)
        faults = sum(proxy.injected.total() for proxy in servers.proxies.values())
        in_hand = busy | {plan.story.article_id for plan in editor.plans}
        if faults < size.faults and len(editor.stories) < size.articles:
            if len(in_hand) < _ARTICLES_AT_ONCE:
                editor.add()
                tell(f"{len(editor.stories)} articles, {faults} faults")
        elif not in_hand:
            return
        if servers.requests() > last_requests:
            last_requests, moved_at = servers.requests(), time.monotonic()
        elif time.monotonic() - moved_at > _STALLED_SECONDS:
            raise RuntimeError(f"Nothing is being delivered, and these wait: {unfinished}")


def _calm(services: Services, servers: Servers, editor: Editor) -> None:
    """In this process and with no faults, so that waits of an hour or a day can be jumped."""
    for proxy in servers.proxies.values():
        proxy.spoiling = False
        proxy.let_late_writes_land(time.time())
    store, end = services.store.deliveries, services.clock() + _CALM
    store.release_claims()
    for story in editor.stories:
        store.look_at(story.article_id)
    while (due := min((each.due_at for each in store.unfinished()), default=end)) < end:
        servers.ahead += max(due - services.clock(), timedelta())
        for delivery in store.due():
            advance_delivery(services, delivery.id)


def evidence_of(services: Services, servers: Servers, stories: list[Story]) -> list[Evidence]:
    copies, outings, found = servers.copies(), servers.outings(), []
    for story in stories:
        revision = services.store.articles.get(story.article_id).revision
        said = {d.destination: d for d in services.store.deliveries.of_article(story.article_id)}
        for name in DESTINATIONS:
            now, ever = (
                [copy for copy in each if (copy.story, copy.destination) == (story.number, name)]
                for each in (copies, outings)
            )
            claim = Claim(said[name].status, revision, _asks(said[name]))
            found.append(Evidence(story, name, now, ever, claim))
    return found


def _asks(delivery: Delivery) -> str | None:
    """Sending a WeChat draft by hand is the plan, and not a call for help."""
    if delivery.fault or delivery.status in (DeliveryStatus.HELD, DeliveryStatus.FAILED):
        return delivery.fault.message if delivery.fault else delivery.status
    return None
