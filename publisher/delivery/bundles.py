"""Joins several drafts into one. The old drafts go only once the new one is recorded."""

import random
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

from publisher.delivery import writes
from publisher.delivery.attempt import Case
from publisher.destinations.contract import Bundling
from publisher.domain.deliveries import Bundle, Delivery, Move
from publisher.domain.errors import NeedsAPerson
from publisher.domain.posts import Remote
from publisher.domain.states import DeliveryStatus

BUNDLED = (DeliveryStatus.DRAFT, DeliveryStatus.MANUAL, DeliveryStatus.SCHEDULED)


def can_be_bundled(delivery: Delivery) -> bool:
    return delivery.status in BUNDLED and not (delivery.public or delivery.closed)


def bundled(case: Case, bundle: Bundle) -> Delivery:
    with ExitStack() as claims:
        cases = {case.delivery.id: case}
        for other in sorted({*bundle.members, *bundle.dropped} - cases.keys()):
            if not (claim := claims.enter_context(case.services.store.deliveries.claim(other))):
                # At random, as the other may be waiting for this one.
                return case.again(due_at=case.now + timedelta(seconds=random.uniform(0.2, 1)))
            cases[other] = Case.of(case.services, claim)
        members, dropped = ([cases[n] for n in ids] for ids in (bundle.members, bundle.dropped))
        return _joined(case, bundle, members, dropped)


def _joined(case: Case, bundle: Bundle, members: list[Case], dropped: list[Case]) -> Delivery:
    destination, intent = case.destination, case.delivery.intent
    olds, leaving = _remotes(members), _remotes(dropped)
    if not isinstance(destination, Bundling):
        raise NeedsAPerson("This destination no longer takes bundles.")
    # An edit that we have not seen is copied too, and must be noticed in its new place.
    edited = [(destination.read(old) or old).fingerprint != old.fingerprint for old in olds]
    if intent and intent.move is Move.BUNDLE:
        if (joined := destination.find_joined(olds)) is None:
            return case.again(intent=None)
    else:
        bundle = replace(bundle, staged=tuple(each.delivery.staged_revision for each in members))
        if not (write := case.intend(Move.BUNDLE, case.article.revision, bundle=bundle)):
            return case.again()
        joined = destination.join(olds, leaving)
        case.delivery = writes.confirm(case.delivery, write)
    after = {each.delivery.id: (each.claim, each.forgotten()) for each in dropped}
    for each, old, new, staged, unseen in zip(
        members, olds, joined, bundle.staged, edited, strict=True
    ):
        # So too a late write. Those still on their way are aimed at a draft that is about to go.
        remote = replace(new, write_id=old.write_id, fingerprint="" if unseen else new.fingerprint)
        moved = each.moved(remote, staged_revision=staged)
        moved = writes.mark(moved, lambda write: not writes.makes_a_draft(write), pending=False)
        after[each.delivery.id] = each.claim, moved
    leftovers = tuple({old.id: old for old in (*olds, *leaving)}.values())
    own = replace(after.pop(case.delivery.id)[1], bundle=None, leftovers=leftovers)
    case.claim.save(own, *after.values())
    return own


def _remotes(cases: Sequence[Case]) -> list[Remote]:
    for each in cases:
        if not (each.delivery.remote and can_be_bundled(each.delivery)):
            raise NeedsAPerson(
                f"The bundle was not made, as article {each.article.id} is "
                f"{each.delivery.status} there. Settle that first."
            )
    return [each.delivery.remote for each in cases if each.delivery.remote]
