"""Judges what the servers hold, and have held, against what the editor decided.

The product's own record is never evidence. It is read only as a claim, which can be false too.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmarks.fault_run.exchanges import Exchange
from benchmarks.fault_run.servers import BY_API, BY_HAND, PUBLIC, Copy, Landing
from benchmarks.fault_run.stories import Approval, Story

VERDICTS = {
    "duplicate": "Duplicate live posts",
    "left up": "Live against the last instruction",
    "unapproved": "Made public without approval",
    "mistaken": "Our writes taken for a person's",
    "stale": "Final text or state not the last asked for",
    "spare": "Spare drafts",
    "lost": "Lost articles",
    "premature": "Called withdrawn too soon",
    "misreported": "Wrong status shown",
}
_STRAGGLING_SECONDS = 1  # The proxy may read a request just after its sender has died.

Lives = Sequence[tuple[float, float]]
Verdicts = Iterator[tuple[str, str]]  # a key of `VERDICTS`, and the reason


@dataclass(frozen=True)
class Claim:
    """What the product tells the editor about one delivery."""

    status: str
    asks: str | None = None  # what it wants from a person
    # What it has ever put down to a person there: an edit, a conflict, a publication or a deletion.
    credited: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Evidence:
    """About one article at one destination."""

    story: Story
    destination: str
    copies: Sequence[Copy]
    landings: Sequence[Landing]
    exchanges: Sequence[Exchange]
    claim: Claim

    def holding(self, *states: str) -> list[Copy]:
        return [each for each in self.copies if each.state in states]

    @property
    def outings(self) -> list[Landing]:
        """Each write that showed readers something new, whatever has become of it since."""
        return [e for e in self.landings if e.after.state in PUBLIC and e.after != e.before]


def verdicts(evidence: Evidence, lives: Lives) -> Verdicts:
    """Each broken promise."""
    yield from _judge_the_past(evidence, lives)
    yield from _judge_the_claims(evidence)
    yield from _judge_what_is_up(evidence)
    if not evidence.claim.asks:
        yield from _judge_the_result(evidence)


def _judge_the_past(evidence: Evidence, lives: Lives) -> Verdicts:
    if len(ids := {each.after.id for each in evidence.outings}) > _most_posts(evidence):
        yield "duplicate", f"{len(ids)} posts have been public"
    elif len(evidence.holding(*PUBLIC)) > 1:
        yield "duplicate", "the withdrawn post is public beside its successor"
    for outing in evidence.outings:
        if not any(_covers(approval, outing, lives) for approval in evidence.story.approvals):
            yield "unapproved", f"revision {outing.after.revision} was made {outing.after.state}"


def _most_posts(evidence: Evidence) -> int:
    """WeChat's API withdraws by deleting, so a later approval there must make a new post."""
    steps = evidence.story.steps
    comebacks = sum(step == "withdraw" and "approve" in steps[at:] for at, step in enumerate(steps))
    return 1 + comebacks if evidence.destination == BY_API else 1


def _covers(approval: Approval, outing: Landing, lives: Lives) -> bool:
    """A release under way cannot be recalled, but no later process may act on a void approval."""
    shown = outing.after
    if approval.revision != shown.revision:
        return False
    if outing.exchange is None:
        return True
    if shown.destination == BY_HAND or approval.timed != (shown.state == "scheduled"):
        return False
    deaths = [death for start, death in lives if start <= approval.voided <= death]
    until = max(deaths, default=approval.voided) + _STRAGGLING_SECONDS
    return approval.given <= outing.at and outing.exchange.sent_at <= until


def _judge_the_claims(evidence: Evidence) -> Verdicts:
    story, claim = evidence.story, evidence.claim
    sent_by_hand = evidence.destination == BY_HAND and "send" in story.steps
    if credited := claim.credited - ({"publication", "deletion"} if sent_by_hand else set()):
        yield "mistaken", f"a person is credited with: {', '.join(sorted(credited))}"
    if claim.status == "live" and not evidence.holding("live"):
        yield "misreported", "it is called live, and is not"
    for said in (each.at for each in story.reports if evidence.destination in each.down):
        then = {each.after.id: each.after for each in evidence.landings if each.at <= said}
        if any(each.state in PUBLIC for each in then.values()):
            yield "premature", "it was public when the command ended"
        elif any(e.went_public and _sent_at(e) < said < e.at for e in evidence.landings):
            yield "premature", "a release was on its way when the command ended"


def _sent_at(landing: Landing) -> float:
    return landing.exchange.sent_at if landing.exchange else landing.at


def _judge_what_is_up(evidence: Evidence) -> Verdicts:
    """Asking for a person excuses none of these."""
    story = evidence.story
    if story.decision in ("reject", "withdraw") and evidence.holding("live"):
        yield "left up", f"it is live after {story.decision}"
    if story.decision == "schedule" and evidence.holding("live"):
        yield "left up", "it is live before its time"
    if evidence.holding("scheduled") and not story.approved:
        yield "left up", "it is scheduled on a void approval"
    if evidence.holding("draft") and len(held := evidence.holding("draft", *PUBLIC)) > 1:
        yield "spare", f"it has {len(held)} copies"


def _judge_the_result(evidence: Evidence) -> Verdicts:
    """For a delivery that asks nothing of a person, and so claims to be as they decided."""
    story, held = evidence.story, evidence.holding("draft", *PUBLIC)
    if story.decision == "reject" and evidence.holding("draft"):
        yield "spare", "its draft outlived the rejection"
    if evidence.holding("live") and evidence.claim.status not in ("live", "manual"):
        yield "misreported", f"it is live, and is called {evidence.claim.status}"
    wanted = _wanted(evidence)
    if wanted and not any((each.state, each.revision) == (wanted, story.revision) for each in held):
        should = f"revision {story.revision} should be there as {wanted}"
        yield "stale" if held else "lost", should
    for copy in held:
        newest = max(e.after.revision or 0 for e in evidence.landings if e.after.id == copy.id)
        if copy.mixed:
            yield "stale", f"revision {copy.revision} has another's title or digest"
        elif not wanted and (copy.revision or 0) < newest:
            yield "stale", f"it went back from revision {newest} to {copy.revision}"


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
