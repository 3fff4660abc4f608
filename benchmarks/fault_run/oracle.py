"""Judges what the servers hold against what the editor decided.

The product's own record is never evidence. It is read only as a claim, which can be false too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.fault_run.editor import Approval, Story
from benchmarks.fault_run.servers import BY_API, BY_HAND, Copy

VERDICTS = {
    "duplicate": "Duplicate live posts",
    "lost": "Lost articles",
    "unapproved": "Live without approval",
    "spare": "Spare drafts",
    "misreported": "Wrongly reported",
}
_PUBLIC = ("live", "scheduled")
_STRAGGLING_SECONDS = 1  # The proxy may read a request just after its sender has died.

Lives = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Claim:
    """What the product tells the editor about one delivery."""

    status: str
    revision: int  # the article's
    asks: str | None = None  # what it wants from a person


@dataclass(frozen=True)
class Evidence:
    """About one article at one destination."""

    story: Story
    destination: str
    copies: Sequence[Copy]
    outings: Sequence[Copy]
    claim: Claim

    def holding(self, *states: str) -> list[Copy]:
        return [each for each in self.copies if each.state in states]


def verdicts(evidence: Evidence, lives: Lives) -> Iterator[tuple[str, str]]:
    """Each broken promise, as a key of `VERDICTS` and the reason."""
    story, claim = evidence.story, evidence.claim
    if len(ids := {each.id for each in evidence.outings}) > _most_posts(evidence):
        yield "duplicate", f"{len(ids)} posts have been public"
    elif len(evidence.holding(*_PUBLIC)) > 1:
        yield "duplicate", "the withdrawn post is public beside its successor"
    for outing in evidence.outings:
        if not any(_covers(approval, outing, lives) for approval in story.approvals):
            yield "unapproved", f"revision {outing.revision} was made {outing.state}"
    held = evidence.holding("draft", *_PUBLIC)
    if evidence.holding("draft") and len(held) > 1:
        yield "spare", f"it has {len(held)} copies"
    if claim.revision != story.revision:
        yield "misreported", "it has a revision that the editor never wrote"
    if claim.status == "live" and not evidence.holding("live"):
        yield "misreported", "it is called live, and is not"
    if not claim.asks:
        yield from _at_the_end(evidence)


def _most_posts(evidence: Evidence) -> int:
    """WeChat's API withdraws by deleting, so a later approval there must make a new post."""
    steps = evidence.story.steps
    comebacks = sum(step == "withdraw" and "approve" in steps[at:] for at, step in enumerate(steps))
    return 1 + comebacks if evidence.destination == BY_API else 1


def _covers(approval: Approval, outing: Copy, lives: Lives) -> bool:
    """A release under way cannot be recalled, but no later process may act on a void approval."""
    if approval.revision != outing.revision:
        return False
    if outing.sent_at is None:
        return True
    if outing.destination == BY_HAND or approval.timed != (outing.state == "scheduled"):
        return False
    deaths = [death for start, death in lives if start <= approval.voided <= death]
    until = max(deaths, default=approval.voided) + _STRAGGLING_SECONDS
    return approval.given <= outing.sent_at <= until


def _at_the_end(evidence: Evidence) -> Iterator[tuple[str, str]]:
    """For a delivery that asks nothing of a person, and so claims to be as they decided."""
    story, live = evidence.story, evidence.holding("live")
    given_up = story.decision in ("reject", "withdraw")
    if given_up and live:
        yield "unapproved", f"it is live after {story.decision}"
    if evidence.holding("scheduled") and not story.approved:
        yield "unapproved", "it is scheduled on a void approval"
    if story.decision == "reject" and evidence.holding("draft"):
        yield "spare", "its draft outlived the rejection"
    if live and evidence.claim.status not in ("live", "manual"):
        yield "misreported", f"it is live, and is called {evidence.claim.status}"
    wanted = _wanted(evidence)
    if wanted and not any(each.revision == story.revision for each in evidence.holding(wanted)):
        yield "lost", f"revision {story.revision} should be there as {wanted}"


def _wanted(evidence: Evidence) -> str | None:
    """The state in which the latest revision must be there, if it must."""
    story, destination = evidence.story, evidence.destination
    if story.steps[-1:] in (["reject"], ["withdraw"]):
        return None
    if not story.approved:
        # A live post changes only on the next approval, and WeChat's API deletes for good.
        deleted = destination == BY_API and story.decision == "withdraw" and evidence.outings
        return None if evidence.holding("live") or deleted else "draft"
    if destination == BY_HAND:
        return "live" if "send" in story.steps else "draft"
    if story.decision == "schedule":
        return "draft" if destination == BY_API else "scheduled"
    return "live"
