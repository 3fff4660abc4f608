"""Judges what the servers hold, and have held, against what the editor decided.

The product's own record is never evidence. It is read only as a claim, which can be false too.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from benchmarks.fault_run.article_log import ArticleLog, GivenApproval
from benchmarks.fault_run.proxy import ProxiedRequest
from benchmarks.fault_run.servers import (
    BY_API,
    BY_HAND,
    DESTINATIONS,
    PUBLIC,
    AppliedWrite,
    RemoteCopy,
    Servers,
)
from publisher.app import Services
from publisher.domain.deliveries import Delivery, Hold
from publisher.domain.states import DeliveryStatus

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

Lifetimes = Sequence[tuple[float, float]]
Verdicts = Iterator[tuple[str, str]]  # a key of `VERDICTS`, and the reason

_CREDITS = {"edited": "edit", "published": "publication"}


@dataclass(frozen=True)
class ReportedState:
    """What the product tells the editor about one delivery."""

    status: str
    request_for_help: str | None = None  # what it wants from a person
    # What it has ever put down to a person there: an edit, a conflict, a publication or a deletion.
    credited: frozenset[str] = frozenset()


@dataclass(frozen=True)
class DeliveryEvidence:
    """What the editor, the server and the product each say of one article at one destination."""

    story: ArticleLog
    destination: str
    copies: Sequence[RemoteCopy]
    writes: Sequence[AppliedWrite]
    exchanges: Sequence[ProxiedRequest]
    reported: ReportedState

    def copies_in(self, *states: str) -> list[RemoteCopy]:
        """List the server's copies that are in one of these states."""
        return [each for each in self.copies if each.state in states]

    @property
    def public_writes(self) -> list[AppliedWrite]:
        """Each write that showed readers something new, whatever has become of it since."""
        return [e for e in self.writes if e.after.state in PUBLIC and e.after != e.before]


def find_violations(evidence: DeliveryEvidence, lifetimes: Lifetimes) -> Verdicts:
    """Yield each promise that the delivery broke, as a key of `VERDICTS` and a reason."""
    yield from _check_history(evidence, lifetimes)
    yield from _check_reported_state(evidence)
    yield from _check_public_posts(evidence)
    if not evidence.reported.request_for_help:
        yield from _check_final_state(evidence)


def _check_history(evidence: DeliveryEvidence, lifetimes: Lifetimes) -> Verdicts:
    if len(ids := {each.after.id for each in evidence.public_writes}) > _max_posts(evidence):
        yield "duplicate", f"{len(ids)} posts have been public"
    elif len(evidence.copies_in(*PUBLIC)) > 1:
        yield "duplicate", "the withdrawn post is public beside its successor"
    for write in evidence.public_writes:
        approved = any(_covers(each, write, lifetimes) for each in evidence.story.approvals)
        if not (approved or _undoes_a_late_write(evidence, write)):
            yield "unapproved", f"revision {write.after.revision} was made {write.after.state}"


def _undoes_a_late_write(evidence: DeliveryEvidence, write: AppliedWrite) -> bool:
    """Return whether a write only put back a live post that an outdated write had changed.

    An edit voids an approval but leaves the post up, so unless the editor has since asked to take
    it down, that needs no new approval.
    """
    changes = [e for e in evidence.writes if e.after.id == write.after.id and e.after != e.before]
    earlier = changes[: changes.index(write)]
    if len(earlier) < 2 or write.after.state != "live":
        return False
    release, late = earlier[-2:]
    asked_down = any(
        each.step in ("withdraw", "reject") and _sent_at(release) < each.at < _sent_at(write)
        for each in evidence.story.instructions
    )
    return release.after == write.after and _sent_at(late) < _sent_at(release) and not asked_down


def _max_posts(evidence: DeliveryEvidence) -> int:
    """Return how many posts may ever have been public.

    WeChat's API withdraws by deleting, so a later approval there must make a new post.
    """
    steps = evidence.story.steps
    comebacks = sum(step == "withdraw" and "approve" in steps[at:] for at, step in enumerate(steps))
    return 1 + comebacks if evidence.destination == BY_API else 1


def _covers(approval: GivenApproval, write: AppliedWrite, lifetimes: Lifetimes) -> bool:
    """Return whether an approval allowed a write that made a revision public.

    A release under way cannot be recalled, but no later process may act on a void approval.
    """
    shown = write.after
    if approval.revision != shown.revision:
        return False
    if write.exchange is None:
        return True
    if shown.destination == BY_HAND or approval.timed != (shown.state == "scheduled"):
        return False
    deaths = [death for start, death in lifetimes if start <= approval.voided <= death]
    until = max(deaths, default=approval.voided) + _STRAGGLING_SECONDS
    return approval.given <= write.at and write.exchange.sent_at <= until


def _check_reported_state(evidence: DeliveryEvidence) -> Verdicts:
    story, reported = evidence.story, evidence.reported
    sent_by_hand = evidence.destination == BY_HAND and "send" in story.steps
    if credited := reported.credited - ({"publication", "deletion"} if sent_by_hand else set()):
        yield "mistaken", f"a person is credited with: {', '.join(sorted(credited))}"
    if reported.status == "live" and not evidence.copies_in("live"):
        yield "misreported", "it is called live, and is not"
    for said in (each.at for each in story.reports if evidence.destination in each.down):
        then = {each.after.id: each.after for each in evidence.writes if each.at <= said}
        if any(each.state in PUBLIC for each in then.values()):
            yield "premature", "it was public when the command ended"
        elif any(e.went_public and _sent_at(e) < said < e.at for e in evidence.writes):
            yield "premature", "a release was on its way when the command ended"


def _sent_at(write: AppliedWrite) -> float:
    return write.exchange.sent_at if write.exchange else write.at


def _check_public_posts(evidence: DeliveryEvidence) -> Verdicts:
    """Yield the violations that asking for a person does not excuse."""
    story = evidence.story
    if story.decision in ("reject", "withdraw") and evidence.copies_in("live"):
        yield "left up", f"it is live after {story.decision}"
    if story.decision == "schedule" and evidence.copies_in("live"):
        yield "left up", "it is live before its time"
    if evidence.copies_in("scheduled") and not story.approved:
        yield "left up", "it is scheduled on a void approval"
    if evidence.copies_in("draft") and len(held := evidence.copies_in("draft", *PUBLIC)) > 1:
        yield "spare", f"it has {len(held)} copies"


def _check_final_state(evidence: DeliveryEvidence) -> Verdicts:
    """Yield the violations of a delivery that asks for no help, and so claims to be done."""
    story, held = evidence.story, evidence.copies_in("draft", *PUBLIC)
    if story.decision == "reject" and evidence.copies_in("draft"):
        yield "spare", "its draft outlived the rejection"
    if evidence.copies_in("live") and evidence.reported.status not in ("live", "manual"):
        yield "misreported", f"it is live, and is called {evidence.reported.status}"
    wanted = _expected_state(evidence)
    if wanted and not any((each.state, each.revision) == (wanted, story.revision) for each in held):
        should = f"revision {story.revision} should be there as {wanted}"
        yield "stale" if held else "lost", should
    for copy in held:
        newest = max(e.after.revision or 0 for e in evidence.writes if e.after.id == copy.id)
        if copy.mixed:
            yield "stale", f"revision {copy.revision} has another's title or digest"
        elif not wanted and (copy.revision or 0) < newest:
            yield "stale", f"it went back from revision {newest} to {copy.revision}"


def _expected_state(evidence: DeliveryEvidence) -> str | None:
    """Return the state in which the latest revision must be there, or None if it need not be."""
    story, destination = evidence.story, evidence.destination
    if story.steps[-1:] in (["reject"], ["withdraw"]):
        return None
    if not story.approved:
        # A live post changes only on the next approval, and WeChat's API deletes for good.
        deleted = destination == BY_API and story.decision == "withdraw" and evidence.public_writes
        return None if evidence.copies_in("live") or deleted else "draft"
    if destination == BY_HAND:
        return "live" if "send" in story.steps else "draft"
    if story.decision == "schedule":
        return "draft" if destination == BY_API else "scheduled"
    return "live"


class EvidenceCollector:
    """Gathers the servers' records and the product's claims, for each article and destination."""

    def __init__(self, services: Services, servers: Servers) -> None:
        self._store, self._servers = services.store, servers
        self._credited: set[tuple[int, str]] = set()  # by delivery

    def watch(self, deliveries: Iterable[Delivery] = ()) -> None:
        """Note what the product puts down to a person, since a later move may wipe that."""
        for each in (*deliveries, *self._store.deliveries.held()):
            signs = {
                "conflict": each.conflict,
                "change": each.touched and each.status is not DeliveryStatus.LIVE,
                "deletion": each.vanished or (each.fault and each.fault.kind == Hold.GONE),
            }
            self._credited |= {(each.id, name) for name, shown in signs.items() if shown}

    def gather(self, stories: Iterable[ArticleLog]) -> list[DeliveryEvidence]:
        """Return the evidence on each delivery of these articles."""
        servers, found = self._servers, []
        copies, writes, exchanges = servers.copies(), servers.writes(), servers.exchanges()
        for story in stories:
            deliveries = self._store.deliveries.of_article(story.article_id)
            self.watch(deliveries)
            for delivery in (each for each in deliveries if each.destination in DESTINATIONS):
                name = delivery.destination
                ours = (story.number, name)
                landed = [e for e in writes if (e.after.story, e.after.destination) == ours]
                ids = {each.after.id for each in landed}
                asked = [
                    each
                    for each in exchanges
                    if (each.story, each.destination) == ours or each.call.post_id in ids
                ]
                held = [each for each in copies if (each.story, each.destination) == ours]
                found.append(
                    DeliveryEvidence(
                        story, name, held, landed, asked, self._read_reported_state(delivery)
                    )
                )
        return found

    def _read_reported_state(self, delivery: Delivery) -> ReportedState:
        credited = {name for id, name in self._credited if id == delivery.id} | {
            _CREDITS.get(event.action, event.action)
            for event in self._store.articles.history(delivery.article_id)
            if event.actor == f"someone at {delivery.destination}"
        }
        return ReportedState(delivery.status, _find_request_for_help(delivery), frozenset(credited))


def _find_request_for_help(delivery: Delivery) -> str | None:
    """Return why a delivery needs a person. Sending a WeChat draft by hand is no call for help."""
    if delivery.fault or delivery.status in (DeliveryStatus.HELD, DeliveryStatus.FAILED):
        return delivery.fault.message if delivery.fault else delivery.status
    return None
