"""Which move a delivery needs, case by case."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from publisher.delivery.moves import Situation, decide_move
from publisher.domain.deliveries import Delivery, Move, Undone, Write
from publisher.domain.posts import Remote
from publisher.domain.states import ArticleStatus, DeliveryStatus

NOW = datetime(2026, 1, 1, tzinfo=UTC)
LATER = NOW + timedelta(days=1)
LATEST = 2  # the article's revision


def post(status, revision=LATEST, **fields):
    """A delivery whose post has this status and holds this revision."""
    status = DeliveryStatus(status)
    if status.public or status is DeliveryStatus.MANUAL:
        fields = {"released_revision": revision} | fields
    remote = Remote("7", status, fingerprint=f"text {revision}")
    return Delivery(1, 1, "blog", "key", status, remote=remote, staged_revision=revision, **fields)


def no_post(status="pending", **fields):
    return Delivery(1, 1, "blog", "key", DeliveryStatus(status), **fields)


def unanswered(move, writes_text=False):
    write = Write("id", Move(move), LATEST, "key", NOW, LATER, writes_text)
    return {"intent": write, "unconfirmed": (write,)}


def undoing(before, after):
    """The delivery once a stale write has turned `before` into `after`."""
    stood = Undone(before.remote, LATEST, before.released_revision, before.released_for)
    asked = {"approved_revision": before.approved_revision, "release_at": before.release_at}
    return replace(after, undone=stood, **asked)


APPROVED, TIMED = {"approved_revision": LATEST}, {"approved_revision": LATEST, "release_at": LATER}
LIVE, SCHEDULED = post("live", **APPROVED), post("scheduled", released_for=LATER, **TIMED)
CASES = {
    "new": ("review", no_post(), "create"),
    "staged": ("review", post("draft"), None),
    "edited": ("review", post("draft", 1), "update"),
    "half written": ("review", post("draft", **unanswered("update", True)), "update"),
    "approved": ("approved", post("draft", **APPROVED), "release"),
    "approved for elsewhere": ("approved", post("draft"), None),
    "live": ("approved", LIVE, None),
    "half released": ("approved", replace(LIVE, **unanswered("release", True)), "release"),
    "edited while live": ("review", post("live", 1), None),
    "correction approved": ("approved", post("live", 1, **APPROVED), "release"),
    "correction approved for later": ("approved", post("live", 1, **TIMED), None),
    "approved for later": ("approved", post("draft", **TIMED), "release"),
    "scheduled": ("approved", SCHEDULED, None),
    "brought forward": ("approved", replace(SCHEDULED, release_at=None), "release"),
    "edited while scheduled": ("review", post("scheduled", 1, released_for=LATER), "take_down"),
    "ready to send": ("approved", post("manual", 1), None),
    "edited while ready to send": ("review", post("manual", 1), "update"),
    "withdrawn": ("withdrawn", post("live"), "take_down"),
    "withdrawn and down": ("withdrawn", post("draft"), None),
    "withdrawn before it was sent": ("withdrawn", post("manual"), "remove"),
    "rejected": ("rejected", post("draft"), "remove"),
    "rejected, with a person's work in it": ("rejected", post("draft", touched=True), None),
    "expired": ("expired", post("draft"), "remove"),
    "edited after our removal": ("review", no_post("withdrawn"), "create"),
    "edited after their deletion": ("review", no_post("withdrawn", touched=True), None),
    "edited while in the trash": ("review", post("withdrawn", 1), None),
    "approved during a removal": (
        "approved",
        post("draft", **APPROVED, **unanswered("remove")),
        "remove",
    ),
    "a stale write unpublished it": ("approved", undoing(LIVE, post("draft", 1)), "release"),
    "even with an edit in review": ("review", undoing(post("live"), post("draft", 1)), "release"),
    "a stale write published it": ("review", undoing(post("draft"), post("live", 1)), "take_down"),
    "before its time": ("approved", undoing(SCHEDULED, post("live")), "take_down"),
    "a stale write changed it": ("withdrawn", undoing(post("draft"), post("draft", 1)), "update"),
    "a stale write revived it": ("review", undoing(post("withdrawn"), post("draft")), "remove"),
}


def decide(status, delivery, *, withdrawal_stands=False, scheduling=True):
    return decide_move(
        Situation(ArticleStatus(status), LATEST, withdrawal_stands, delivery, scheduling, NOW)
    )


@pytest.mark.parametrize(("status", "delivery", "move"), CASES.values(), ids=CASES)
def test_the_next_move(status, delivery, move):
    assert decide(status, delivery) == move


def test_an_edit_does_not_cancel_a_withdrawal():
    assert decide("review", post("live", 1), withdrawal_stands=True) == "take_down"


@pytest.mark.parametrize("delivery", [post("draft", **TIMED), post("scheduled", 1, **APPROVED)])
def test_without_scheduling_a_release_waits_for_its_time_and_for_the_one_before(delivery):
    assert decide("approved", delivery, scheduling=False) is None
