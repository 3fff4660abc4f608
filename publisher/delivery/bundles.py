"""Joins several drafts into one. The old drafts go only once the new one is recorded."""

import random
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

from publisher.delivery import writes
from publisher.delivery.attempt import DeliveryAttempt
from publisher.destinations.contract import Bundling
from publisher.domain.deliveries import Bundle, Delivery, Move
from publisher.domain.errors import NeedsAPerson
from publisher.domain.posts import Remote
from publisher.domain.states import DeliveryStatus

BUNDLED = (DeliveryStatus.DRAFT, DeliveryStatus.MANUAL, DeliveryStatus.SCHEDULED)


def can_be_bundled(delivery: Delivery) -> bool:
    """Tell whether its post is a private draft that is still ours to change."""
    return delivery.status in BUNDLED and not (delivery.public or delivery.closed)


def make_bundle(attempt: DeliveryAttempt, bundle: Bundle) -> Delivery:
    """Claim every delivery that the bundle touches, and join their drafts."""
    with ExitStack() as claims:
        attempts = {attempt.delivery.id: attempt}
        for other in sorted({*bundle.members, *bundle.dropped} - attempts.keys()):
            if not (claim := claims.enter_context(attempt.services.store.deliveries.claim(other))):
                # At random, as the other may be waiting for this one.
                return attempt.with_changes(
                    due_at=attempt.now + timedelta(seconds=random.uniform(0.2, 1))
                )
            attempts[other] = DeliveryAttempt.load(attempt.services, claim)
        members, dropped = ([attempts[n] for n in ids] for ids in (bundle.members, bundle.dropped))
        return _join_drafts(attempt, bundle, members, dropped)


def _join_drafts(
    attempt: DeliveryAttempt,
    bundle: Bundle,
    members: list[DeliveryAttempt],
    dropped: list[DeliveryAttempt],
) -> Delivery:
    """Make the joint draft, or find it after a lost reply, and point each member at it."""
    destination, intent = attempt.destination, attempt.delivery.intent
    olds, leaving = _require_drafts(members), _require_drafts(dropped)
    if not isinstance(destination, Bundling):
        raise NeedsAPerson("This destination no longer takes bundles.")
    # An edit that we have not seen is copied too, and must be noticed in its new place.
    edited = [(destination.read(old) or old).fingerprint != old.fingerprint for old in olds]
    if intent and intent.move is Move.BUNDLE:
        if (joined := destination.find_joined(olds)) is None:
            return attempt.with_changes(intent=None)
    else:
        bundle = replace(bundle, staged=tuple(each.delivery.staged_revision for each in members))
        if not (write := attempt.intend(Move.BUNDLE, attempt.article.revision, bundle=bundle)):
            return attempt.with_changes()
        joined = destination.join(olds, leaving)
        attempt.delivery = writes.confirm(attempt.delivery, write)
    after = {each.delivery.id: (each.claim, each.without_post()) for each in dropped}
    for each, old, new, staged, unseen in zip(
        members, olds, joined, bundle.staged, edited, strict=True
    ):
        # So too a late write. Those still on their way are aimed at a draft that is about to go.
        remote = replace(new, write_id=old.write_id, fingerprint="" if unseen else new.fingerprint)
        moved = each.with_move_done(remote, staged_revision=staged)
        moved = writes.mark(moved, lambda write: not writes.makes_a_draft(write), pending=False)
        after[each.delivery.id] = each.claim, moved
    leftovers = tuple({old.id: old for old in (*olds, *leaving)}.values())
    own = replace(after.pop(attempt.delivery.id)[1], bundle=None, leftovers=leftovers)
    attempt.claim.save(own, *after.values())
    return own


def _require_drafts(attempts: Sequence[DeliveryAttempt]) -> list[Remote]:
    """Return each delivery's draft. Raise if one can no longer be bundled."""
    for each in attempts:
        if not (each.delivery.remote and can_be_bundled(each.delivery)):
            raise NeedsAPerson(
                f"The bundle was not made, as article {each.article.id} is "
                f"{each.delivery.status} there. Settle that first."
            )
    return [each.delivery.remote for each in attempts if each.delivery.remote]
