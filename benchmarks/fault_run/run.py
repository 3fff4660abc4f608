"""One fault run: the editor works while faults are injected, all calms down, and it is judged."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.fault_run.clock import ScaledClock, install_clock
from benchmarks.fault_run.daemon import Daemon
from benchmarks.fault_run.editor import Editor
from benchmarks.fault_run.evidence import Witness
from benchmarks.fault_run.exchanges import Exchange
from benchmarks.fault_run.oracle import Evidence, Lives, verdicts
from benchmarks.fault_run.proxy import CACHED, FAULTS
from benchmarks.fault_run.servers import DESTINATIONS, REST, Servers
from publisher.actions.runs import reset_breakers
from publisher.app import Services
from publisher.delivery.advance import advance_delivery
from publisher.delivery.retries import SHORT_WAIT
from publisher.domain.states import DeliveryStatus
from tests.support.home import TestHome
from tests.support.wordpress import WordPressSite

SERVE = ("serve", "--port", "0")
WORKER = ("worker",)
_ARTICLES_AT_ONCE = 12
_STALLED_SECONDS = 120
# The clock's jumps in the calm: short while a write is on its way, and then long.
_SHORT_JUMP_SECONDS, _LONG_JUMP_SECONDS = 30, 1200
_CALM_SECONDS = 36 * 3600  # Longer than any wait of the product's; two are within a draft's life.


@dataclass(frozen=True)
class Size:
    articles: int
    most_requests: int  # in one life of a process
    longest_pause: float = 60  # scaled seconds between two of the editor's steps
    speed: float = 12  # of the scaled clock
    faults: Collection[str] = FAULTS


@dataclass(frozen=True)
class Violation:
    verdict: str
    reason: str
    evidence: Evidence

    def __repr__(self) -> str:
        story, name = self.evidence.story, self.evidence.destination
        return f"Story {story.number} ({' '.join(story.steps)}), {name}: {self.reason}"


@dataclass(frozen=True)
class Outcome:
    clock: ScaledClock
    exchanges: list[Exchange]
    cached: int  # replies that the cache kept
    timeouts: int
    kills: int
    steps: Counter[str]
    at_rest: list[Evidence]  # once the product had nothing more to do
    evidence: list[Evidence]  # once it had then looked at every post again
    lives: Lives

    def violations(self) -> list[Violation]:
        """At most one of each kind for a delivery."""
        found = {
            (verdict, each.story.number, each.destination): Violation(verdict, reason, each)
            for each in self.at_rest + self.evidence
            for verdict, reason in verdicts(each, self.lives)
        }
        return list(found.values())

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
    clock, timeouts = ScaledClock(size.speed), folder / "timeouts"
    timeouts.touch()
    servers = Servers(wordpress, folder, clock)
    home = TestHome(folder / "home", forks=True, database_url=database_url)
    launch = partial(home.launch, prepare=partial(install_clock, clock, timeouts))
    with closing(home), servers.behind_proxies(seed):
        home.settings(destinations=servers.settings())
        home.workflow(language="en", destinations=DESTINATIONS)
        services = home.services(clock)
        editor = Editor(services, servers, launch, seed, size.longest_pause)
        witness = Witness(services, servers)
        daemons = [
            Daemon(launch, each, folder / f"{seed}-{at}.log", servers.requests, size.most_requests)
            for at, each in enumerate(commands)
        ]
        servers.inject(size.faults)
        with ExitStack() as running:
            for each in (*daemons, editor):
                running.enter_context(each)
            _storm(services, servers, editor, witness, daemons, size, tell)

        tell("calming down")
        servers.inject({CACHED}.intersection(size.faults))
        services.store.deliveries.revoke_leases()
        _calm(services, servers, witness)
        at_rest = witness.gather(editor.stories)
        for story in editor.stories:
            services.store.deliveries.look_at(story.article_id)
        _calm(services, servers, witness)
        return Outcome(
            clock,
            servers.exchanges(),
            len(servers.proxies[REST].cache),
            timeouts.stat().st_size,
            sum(daemon.kills for daemon in daemons),
            editor.done,
            at_rest,
            witness.gather(editor.stories),
            [life for daemon in daemons for life in daemon.lives] + editor.command_lives,
        )


def _storm(
    services: Services,
    servers: Servers,
    editor: Editor,
    witness: Witness,
    daemons: list[Daemon],
    size: Size,
    tell: Callable[[str], None],
) -> None:
    last_requests, moved_at, in_hand = 0, time.monotonic(), set()
    while len(editor.stories) < size.articles or in_hand:
        for _ in range(10):
            time.sleep(0.03)
            for daemon in filter(Daemon.is_due_to_die, daemons):
                editor.kill_commands()  # One would take over the work, and so escape every kill.
                daemon.restart()
        witness.watch()
        busy = _hurry(services)
        editor.work(busy)
        in_hand = busy | {plan.story.article_id for plan in editor.plans}
        if len(editor.stories) < size.articles and len(in_hand) < _ARTICLES_AT_ONCE:
            in_hand.add(editor.add().article_id)
            tell(f"{len(editor.stories)} articles, {servers.requests()} requests")
        if servers.requests() > last_requests:
            last_requests, moved_at = servers.requests(), time.monotonic()
        elif time.monotonic() - moved_at > _STALLED_SECONDS:
            waiting = services.store.deliveries.unfinished()
            raise RuntimeError(f"Nothing is being delivered, and these wait: {waiting}")


def _hurry(services: Services) -> set[int]:
    """Skips long back-offs, as `resume` does. Returns the articles that are being delivered."""
    soon = services.clock() + SHORT_WAIT
    unfinished = [each for each in services.store.deliveries.unfinished() if each.due_at]
    # A held delivery cannot be hurried, and waits for the calm.
    retrying = [d for d in unfinished if d.attempts and d.status is not DeliveryStatus.HELD]
    if any(each.due_at > soon for each in retrying):
        reset_breakers(services)
        services.store.deliveries.hurry()
    return {each.article_id for each in unfinished if each.due_at <= soon or each in retrying}


def _calm(services: Services, servers: Servers, witness: Witness) -> None:
    """In this process and with no new faults, so that waits of an hour or a day can be jumped."""
    clock = servers.clock
    end = clock.elapsed() + _CALM_SECONDS
    with ThreadPoolExecutor(4) as threads:
        while clock.elapsed() < end:
            servers.wait_for_landings()
            due = [each.id for each in services.store.deliveries.due()]
            list(threads.map(partial(advance_delivery, services), due))
            witness.watch()
            clock.skip(_SHORT_JUMP_SECONDS if servers.in_flight() else _LONG_JUMP_SECONDS)
