"""One fault run: the editor works while faults are injected, then all settles and is judged."""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from benchmarks.fault_run.clock import ScaledClock, install_clock
from benchmarks.fault_run.editor import Launch, SimulatedEditor
from benchmarks.fault_run.oracle import (
    DeliveryEvidence,
    EvidenceCollector,
    Lifetimes,
    find_violations,
)
from benchmarks.fault_run.proxy import CACHED, FAULTS, ProxiedRequest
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
# The clock's jumps while settling: short while a write is on its way, and then long.
_SHORT_JUMP_SECONDS, _LONG_JUMP_SECONDS = 30, 1200
_SETTLING_SECONDS = (
    36 * 3600
)  # Longer than any wait of the product's; two are within a draft's life.


@dataclass(frozen=True)
class FaultRunSettings:
    """How large and how fast a fault run is, and which faults it injects."""

    articles: int
    max_requests: int  # in one life of a process
    max_pause: float = 60  # scaled seconds between two of the editor's steps
    speed: float = 12  # of the scaled clock
    faults: Collection[str] = FAULTS


@dataclass(frozen=True)
class Violation:
    """One broken promise, with its evidence."""

    verdict: str
    reason: str
    evidence: DeliveryEvidence

    def __repr__(self) -> str:
        story, name = self.evidence.story, self.evidence.destination
        return f"Story {story.number} ({' '.join(story.steps)}), {name}: {self.reason}"


@dataclass(frozen=True)
class FaultRunResult:
    """All that a fault run recorded."""

    clock: ScaledClock
    exchanges: list[ProxiedRequest]
    cached: int  # replies that the cache kept
    timeouts: int
    kills: int
    steps: Counter[str]
    at_rest: list[DeliveryEvidence]  # once the product had nothing more to do
    evidence: list[DeliveryEvidence]  # once it had then looked at every post again
    lifetimes: Lifetimes

    def violations(self) -> list[Violation]:
        """List the broken promises, with at most one of each kind for a delivery."""
        found = {
            (verdict, each.story.number, each.destination): Violation(verdict, reason, each)
            for each in self.at_rest + self.evidence
            for verdict, reason in find_violations(each, self.lifetimes)
        }
        return list(found.values())

    @property
    def needing_a_person(self) -> list[DeliveryEvidence]:
        return [each for each in self.evidence if each.reported.request_for_help]

    @property
    def settled(self) -> float:
        """The share of deliveries that ended with no need of a person."""
        return 1 - len(self.needing_a_person) / len(self.evidence)


class RestartingDaemon:
    """A real `publisher` process that is killed and started again.

    It is killed after a random number of requests, so that a kill finds it at work.
    """

    def __init__(
        self,
        launch: Launch,
        command: Sequence[str],
        log: Path,
        requests: Callable[[], int],
        max_requests: int,
    ) -> None:
        """The name of its `log` seeds its random choices."""
        self.kills = 0
        self.lifetimes: list[tuple[float, float]] = []  # from its start to its death
        self._launch, self._command, self._log = launch, command, log
        self._random = random.Random(log.stem)
        self._requests, self._most_requests = requests, max_requests

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._kill()

    def is_due_for_kill(self) -> bool:
        """Return whether this process has seen its share of requests. Raise if it has exited."""
        if self._process.poll() is not None:
            raise RuntimeError(f"It stopped by itself:\n{self._log.read_text()[-3000:]}")
        return self._requests() >= self._dies_at

    def restart(self) -> None:
        """Kill the process, and start another."""
        self._kill()
        self.kills += 1
        self._start()

    def _start(self) -> None:
        self._dies_at = self._requests() + self._random.randint(1, self._most_requests)
        self.lifetimes.append((time.time(), math.inf))
        with self._log.open("a") as log:
            self._process = self._launch(*self._command, stderr=log)

    def _kill(self) -> None:
        self._process.close()
        self.lifetimes[-1] = self.lifetimes[-1][0], time.time()


def run_with_faults(
    wordpress: WordPressSite,
    folder: Path,
    seed: int,
    settings: FaultRunSettings,
    commands: Sequence[Sequence[str]] = (SERVE,),
    show_progress: Callable[[str], None] = lambda _: None,
    database_url: str | None = None,
) -> FaultRunResult:
    """Deliver articles under faults and kills, let all settle, and return the evidence.

    Each of `commands` is kept running, and killed again and again. The site must be empty.
    """
    clock, timeouts = ScaledClock(settings.speed), folder / "timeouts"
    timeouts.touch()
    servers = Servers(wordpress, folder, clock)
    home = TestHome(folder / "home", forks=True, database_url=database_url)
    launch = partial(home.launch, prepare=partial(install_clock, clock, timeouts))
    with closing(home), servers.behind_proxies(seed):
        home.settings(destinations=servers.settings())
        home.workflow(language="en", destinations=DESTINATIONS)
        services = home.services(clock)
        editor = SimulatedEditor(services, servers, launch, seed, settings.max_pause)
        collector = EvidenceCollector(services, servers)
        daemons = [
            RestartingDaemon(
                launch, each, folder / f"{seed}-{at}.log", servers.requests, settings.max_requests
            )
            for at, each in enumerate(commands)
        ]
        servers.inject(settings.faults)
        with ExitStack() as running:
            for each in (*daemons, editor):
                running.enter_context(each)
            _run_under_faults(
                services, servers, editor, collector, daemons, settings, show_progress
            )

        show_progress("calming down")
        servers.inject({CACHED}.intersection(settings.faults))
        services.store.deliveries.revoke_leases()
        _settle(services, servers, collector)
        at_rest = collector.gather(editor.stories)
        for story in editor.stories:
            services.store.deliveries.queue_article_checks(story.article_id)
        _settle(services, servers, collector)
        return FaultRunResult(
            clock,
            servers.exchanges(),
            len(servers.proxies[REST].cache),
            timeouts.stat().st_size,
            sum(daemon.kills for daemon in daemons),
            editor.done,
            at_rest,
            collector.gather(editor.stories),
            [life for daemon in daemons for life in daemon.lifetimes] + editor.command_lifetimes,
        )


def _run_under_faults(
    services: Services,
    servers: Servers,
    editor: SimulatedEditor,
    collector: EvidenceCollector,
    daemons: list[RestartingDaemon],
    settings: FaultRunSettings,
    show_progress: Callable[[str], None],
) -> None:
    """Have the editor work through every article, while the daemons are killed and restarted."""
    last_requests, moved_at, in_hand = 0, time.monotonic(), set()
    while len(editor.stories) < settings.articles or in_hand:
        for _ in range(10):
            time.sleep(0.03)
            for daemon in filter(RestartingDaemon.is_due_for_kill, daemons):
                editor.kill_commands()  # One would take over the work, and so escape every kill.
                daemon.restart()
        collector.watch()
        busy = _skip_backoffs(services)
        editor.work(busy)
        in_hand = busy | {plan.story.article_id for plan in editor.plans}
        if len(editor.stories) < settings.articles and len(in_hand) < _ARTICLES_AT_ONCE:
            in_hand.add(editor.add().article_id)
            show_progress(f"{len(editor.stories)} articles, {servers.requests()} requests")
        if servers.requests() > last_requests:
            last_requests, moved_at = servers.requests(), time.monotonic()
        elif time.monotonic() - moved_at > _STALLED_SECONDS:
            waiting = services.store.deliveries.unfinished()
            raise RuntimeError(f"Nothing is being delivered, and these wait: {waiting}")


def _skip_backoffs(services: Services) -> set[int]:
    """Skip long back-offs, as `resume` does. Return the articles that are being delivered."""
    soon = services.clock() + SHORT_WAIT
    unfinished = [each for each in services.store.deliveries.unfinished() if each.due_at]
    # A held delivery cannot be hurried, and waits until faults have stopped.
    retrying = [d for d in unfinished if d.attempts and d.status is not DeliveryStatus.HELD]
    if any(each.due_at > soon for each in retrying):
        reset_breakers(services)
        services.store.deliveries.skip_backoff()
    return {each.article_id for each in unfinished if each.due_at <= soon or each in retrying}


def _settle(services: Services, servers: Servers, collector: EvidenceCollector) -> None:
    """Finish the deliveries in this process, with no new faults, jumping over long waits."""
    clock = servers.clock
    end = clock.elapsed() + _SETTLING_SECONDS
    with ThreadPoolExecutor(4) as threads:
        while clock.elapsed() < end:
            servers.wait_for_writes()
            due = [each.id for each in services.store.deliveries.due()]
            list(threads.map(partial(advance_delivery, services), due))
            collector.watch()
            clock.skip(_SHORT_JUMP_SECONDS if servers.in_flight() else _LONG_JUMP_SECONDS)
