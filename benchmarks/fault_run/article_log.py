"""The editor's own record of an article: its texts, their instructions, and what commands said."""

import math
from dataclasses import dataclass, field

from publisher.domain.posts import Content

EDITOR = "mei"


@dataclass
class GivenApproval:
    """An approval of one revision, with when it was given and when it became void."""

    revision: int
    given: float
    timed: bool = False
    voided: float = math.inf


@dataclass(frozen=True)
class Instruction:
    """One step that the editor took, and when."""

    step: str  # edit, approve, schedule, send, reject or withdraw
    revision: int = 1
    at: float = 0


@dataclass(frozen=True)
class CommandResult:
    """How a `drafts withdraw` or `drafts reject` command ended."""

    at: float
    exit_code: int
    down: frozenset[str]  # the destinations where it said that the article is not out


@dataclass
class ArticleLog:
    """All that the editor did to one article. Its `number` is in its title, as "Story 7"."""

    number: int
    article_id: int = 0
    revision: int = 1
    approvals: list[GivenApproval] = field(default_factory=list)
    instructions: list[Instruction] = field(default_factory=list)
    reports: list[CommandResult] = field(default_factory=list)

    @property
    def steps(self) -> list[str]:
        return [each.step for each in self.instructions]

    @property
    def decision(self) -> str | None:
        """The last of approve, schedule, reject and withdraw."""
        return next((step for step in reversed(self.steps) if step not in ("edit", "send")), None)

    @property
    def approved(self) -> bool:
        return bool(self.approvals) and self.approvals[-1].voided == math.inf


def make_content(number: int, revision: int) -> Content:
    """Make a revision's content, from which a server's copy shows its article and revision."""
    return Content(
        f"Story {number}" + ("：渡轮起飞" if revision > 2 else ""),
        f"This is version {revision} of story {number}.\n\n**渡轮（水翼）**开航了。\n",
        digest=f"Version {revision} in brief.",
        tags=("ferries",) if number % 3 == 0 else (),
    )
