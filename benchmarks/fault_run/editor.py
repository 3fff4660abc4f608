"""A simulated editor, who keeps their own record of what they decided and when."""

import json
import random
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Self

from benchmarks.fault_run.article_log import (
    EDITOR,
    ArticleLog,
    CommandResult,
    GivenApproval,
    Instruction,
    make_content,
)
from benchmarks.fault_run.proxy import LATE
from benchmarks.fault_run.servers import BY_HAND, Servers
from publisher.actions import drafts
from publisher.app import Services
from publisher.domain.errors import Refused
from publisher.domain.states import DeliveryStatus
from tests.support.forked import ForkedProcess

Launch = Callable[..., ForkedProcess]  # as `TestHome.launch`, on the run's clock

# What follows adding an article, and how many in a hundred go that way.
SCRIPTS = {
    "approve": 5,
    "approve send": 5,
    "edit approve": 8,
    "edit edit approve send": 8,
    "edit": 2,
    "reject": 3,
    "edit reject": 4,
    "approve edit": 6,
    "approve edit approve": 9,
    "approve reject": 6,
    "approve withdraw": 14,
    "approve withdraw edit": 5,
    "approve withdraw approve": 8,
    "approve edit approve withdraw": 6,
    "schedule": 1,
    "schedule edit": 4,
    "schedule approve": 3,
    "schedule reject": 3,
}
# How a step is timed, and how many in a hundred are. Hasty ones do not wait for the last to be
# delivered. Unlucky ones do, unless one of its writes is held up: then they overtake it.
_PACES = {"patient": 15, "hasty": 20, "unlucky": 65}
_AGAIN = "run the command again"


@dataclass
class _Plan:
    story: ArticleLog
    steps: list[str]
    rng: random.Random
    not_before: float = 0
    pace: str = "patient"
    command: ForkedProcess | None = None  # that they are waiting for


class SimulatedEditor:
    """Adds articles, and takes each through a random script of edits and decisions.

    Instructions are given in this process, so that the moment of each is known. A withdrawal or
    rejection is then repeated with the real command, to record what that says.
    """

    def __init__(
        self, services: Services, servers: Servers, launch: Launch, seed: int, pause: float
    ) -> None:
        """Before each step they wait for up to `pause` seconds of the scaled clock."""
        self.stories: list[ArticleLog] = []
        self.done: Counter[str] = Counter()
        self.plans: list[_Plan] = []
        self.command_lifetimes: list[tuple[float, float]] = []
        self._services, self._servers, self._launch = services, servers, launch
        self._seed, self._pause = seed, pause

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill_commands()

    def kill_commands(self) -> None:
        """Kill the commands that are running. Each is run again a little later."""
        for plan in self.plans:
            if plan.command:
                self._end_command(plan)
                plan.steps.insert(0, _AGAIN)
                plan.pace = "hasty"

    def add(self) -> ArticleLog:
        """Add an article, and draw the script that it will follow."""
        story = ArticleLog(len(self.stories) + 1)
        text = make_content(story.number, 1)
        story.article_id = drafts.add(self._services, None, text, EDITOR).article_id
        rng = random.Random(f"{self._seed} {story.number}")
        [script] = rng.choices(list(SCRIPTS), list(SCRIPTS.values()))
        self.stories.append(story)
        self.plans.append(plan := _Plan(story, script.split(), rng))
        self._pause_plan(plan)
        self.done["add"] += 1
        return story

    def work(self, busy: set[int]) -> None:
        """Take each step that is due. `busy` holds the articles that are still being delivered."""
        for plan in self.plans:
            if plan.command:
                if plan.command.poll() is not None:
                    self._record_command_result(plan)
            elif self._is_due(plan, plan.story.article_id in busy):
                self._advance(plan)
        self.plans = [plan for plan in self.plans if plan.steps or plan.command]

    def _is_due(self, plan: _Plan, busy: bool) -> bool:
        pace = "patient" if plan.steps[0] == "send" else plan.pace
        if pace == "unlucky" and self._is_held_up(plan.story):
            return True
        return self._servers.clock.elapsed() >= plan.not_before and (pace == "hasty" or not busy)

    def _is_held_up(self, story: ArticleLog) -> bool:
        """Whether a change to one of its posts, sent since the last instruction, is yet to land."""
        since = story.instructions[-1].at if story.instructions else 0
        deliveries = self._services.store.deliveries.of_article(story.article_id)
        posts = {each.remote.id for each in deliveries if each.remote}
        return any(
            each.fault in LATE and each.sent_at > since and each.call.post_id in posts
            for each in self._servers.in_flight()
        )

    def _advance(self, plan: _Plan) -> None:
        step = plan.steps.pop(0)
        if step == _AGAIN or self._instruct(step, plan.story) in ("reject", "withdraw"):
            plan.command = self._launch(
                "drafts", plan.story.decision, plan.story.article_id, "--json"
            )
        self._pause_plan(plan)

    def _instruct(self, step: str, story: ArticleLog) -> str | None:
        """Take a step and record it. Return the step that was taken."""
        began = time.time()
        try:
            step = self._take_step(step, story)
        except Refused:  # The product has changed the article by itself, which the oracle sees.
            self.done["refused"] += 1
            return None
        if step is None:
            return None
        if step != "send" and story.approved:
            story.approvals[-1].voided = time.time()
        if step in ("approve", "schedule"):
            story.approvals.append(GivenApproval(story.revision, began, timed=step == "schedule"))
        story.instructions.append(Instruction(step, story.revision, began))
        self.done[step] += 1
        return step

    def _take_step(self, step: str, story: ArticleLog) -> str | None:
        services, article_id = self._services, story.article_id
        if step == "send":
            return self._send(story)
        if step in ("approve", "schedule"):
            at = services.clock() + timedelta(days=60) if step == "schedule" else None
            drafts.approve(services, article_id, EDITOR, accept_flags=True, at=at)
            return step
        if step == "edit":
            text = make_content(story.number, story.revision + 1)
            drafts.edit(services, drafts.get_editable_article(services, article_id), text, EDITOR)
            story.revision += 1
            return step
        return self._reject_or_withdraw(step, article_id)

    def _reject_or_withdraw(self, step: str, article_id: int) -> str:
        if step == "reject":
            try:
                drafts.reject(self._services, article_id, EDITOR, "")
                return step
            except Refused:  # It is live, and the refusal says to withdraw it.
                pass
        drafts.withdraw(self._services, article_id, EDITOR)
        return "withdraw"

    def _send(self, story: ArticleLog) -> str | None:
        """Send the WeChat draft by hand, but only if `drafts show` would say that it is ready."""
        deliveries = self._services.store.deliveries
        [ours] = (d for d in deliveries.of_article(story.article_id) if d.destination == BY_HAND)
        ready = ours.status is DeliveryStatus.MANUAL and not ours.fault
        if not (ready and self._servers.accounts[BY_HAND].send_story(story.number)):
            return None
        deliveries.queue_article_checks(story.article_id)
        return "send"

    def _record_command_result(self, plan: _Plan) -> None:
        out, err = plan.command.communicate()
        exit_code = plan.command.returncode
        if "Traceback" in err:
            raise RuntimeError(f"A command crashed:\n{err}")
        down = frozenset(
            each["destination"]
            for each in json.loads(out).get("deliveries", ())
            if exit_code == 0
            or (each["status"] == DeliveryStatus.WITHDRAWN and not each.get("may_be_live"))
        )
        plan.story.reports.append(CommandResult(time.time(), exit_code, down))
        self._end_command(plan)

    def _end_command(self, plan: _Plan) -> None:
        plan.command.close()
        self.command_lifetimes.append((plan.story.instructions[-1].at, time.time()))
        plan.command = None
        self._pause_plan(plan)

    def _pause_plan(self, plan: _Plan) -> None:
        plan.not_before = self._servers.clock.elapsed() + plan.rng.uniform(0, self._pause)
        [plan.pace] = plan.rng.choices(list(_PACES), list(_PACES.values()))
