"""A simulated editor, who keeps their own record of what they decided and when."""

import math
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta

from benchmarks.fault_run.servers import BY_HAND, Servers
from publisher.actions import drafts
from publisher.domain.errors import Refused
from publisher.domain.posts import Content
from publisher.domain.states import DeliveryStatus
from publisher.steps.services import Services

# What follows adding an article, and how many in a hundred go that way.
PLOTS = {
    "approve": 12,
    "approve send": 10,
    "edit approve": 10,
    "edit edit approve send": 10,
    "edit": 4,
    "reject": 5,
    "edit reject": 5,
    "approve edit": 7,
    "approve edit approve": 7,
    "approve reject": 5,
    "approve withdraw": 6,
    "approve withdraw edit": 4,
    "approve withdraw approve": 3,
    "approve edit approve withdraw": 3,
    "schedule": 2,
    "schedule edit": 3,
    "schedule approve": 2,
    "schedule reject": 2,
}
_HASTY = 0.5  # the share of steps that do not wait for the last one to be delivered
_NAME = "mei"


@dataclass
class Approval:
    revision: int
    given: float
    timed: bool = False
    voided: float = math.inf


@dataclass
class Story:
    number: int
    article_id: int = 0
    revision: int = 1
    approvals: list[Approval] = field(default_factory=list)
    decision: str | None = None  # the last of approve, schedule, reject and withdraw
    steps: list[str] = field(default_factory=list)  # those taken

    @property
    def approved(self) -> bool:
        return bool(self.approvals) and self.approvals[-1].voided == math.inf


@dataclass
class _Plan:
    story: Story
    steps: list[str]
    dice: random.Random
    not_before: float = 0
    hasty: bool = False


class Editor:
    def __init__(self, services: Services, servers: Servers, seed: int, pause: float = 0) -> None:
        """Before each step they wait for up to `pause` seconds."""
        self.stories: list[Story] = []
        self.done: Counter[str] = Counter()
        self.plans: list[_Plan] = []
        self._services, self._servers, self._seed = services, servers, seed
        self._pause = pause

    def add(self) -> None:
        story = Story(len(self.stories) + 1)
        story.article_id = drafts.add(self._services, None, text_of(story), _NAME).article_id
        dice = random.Random(f"{self._seed} {story.number}")
        [plot] = dice.choices(list(PLOTS), list(PLOTS.values()))
        self.stories.append(story)
        self.plans.append(self._paused(_Plan(story, plot.split(), dice)))
        self.done["add"] += 1

    def work(self, busy: set[int]) -> None:
        """`busy` holds the articles that are still being delivered."""
        for plan in list(self.plans):
            waits = plan.story.article_id in busy and (not plan.hasty or plan.steps[0] == "send")
            if time.time() >= plan.not_before and not waits:
                if step := self._take(plan.steps.pop(0), plan.story):
                    plan.story.steps.append(step)
                    self.done[step] += 1
                if not self._paused(plan).steps:
                    self.plans.remove(plan)

    def _take(self, step: str, story: Story) -> str | None:
        """Returns the step that was taken."""
        services, article_id = self._services, story.article_id
        if step == "send":
            return self._send(story)
        if step in ("approve", "schedule"):
            approval = Approval(story.revision, time.time(), timed=step == "schedule")
            at = services.clock() + timedelta(days=60) if approval.timed else None
            drafts.approve(services, article_id, _NAME, accept_flags=True, at=at)
            _void(story)
            story.approvals.append(approval)
            story.decision = step
            return step
        if step == "edit":
            story.revision += 1
            drafts.edit(services, drafts.editable(services, article_id), text_of(story), _NAME)
        else:
            story.decision = step = self._give_up(step, article_id)
        _void(story)
        return step

    def _give_up(self, step: str, article_id: int) -> str:
        if step == "reject":
            try:
                drafts.reject(self._services, article_id, _NAME, "")
                return step
            except Refused:  # It is live, and the refusal says to withdraw it.
                pass
        drafts.withdraw(self._services, article_id, _NAME)
        return "withdraw"

    def _send(self, story: Story) -> str | None:
        """Only if `drafts show` would say that it is ready."""
        for each in self._services.store.deliveries.of_article(story.article_id):
            ready = each.status is DeliveryStatus.MANUAL and not each.fault
            if each.destination == BY_HAND and ready:
                self._servers.send_by_hand(story.number)
                self._services.store.deliveries.look_at(story.article_id)
                return "send"
        return None

    def _paused(self, plan: _Plan) -> _Plan:
        plan.not_before = time.time() + plan.dice.uniform(0, self._pause)
        plan.hasty = plan.dice.random() < _HASTY
        return plan


def _void(story: Story) -> None:
    if story.approved:
        story.approvals[-1].voided = time.time()


def text_of(story: Story) -> Content:
    title = f"Story {story.number}" + ("：渡轮起飞" if story.revision > 2 else "")
    body = (
        f"This is version {story.revision} of story {story.number}.\n\n**渡轮（水翼）**开航了。\n"
    )
    return Content(title, body, tags=("ferries",) if story.number % 3 == 0 else ())
