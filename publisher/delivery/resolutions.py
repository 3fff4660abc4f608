"""Carries out a person's answer to a held or manual delivery."""

from dataclasses import replace

from publisher.delivery.attempt import DeliveryAttempt
from publisher.delivery.exports import remove_export
from publisher.delivery.remote_changes import (
    adopt_their_text,
    close_as_sent_by_hand,
    save_their_text,
    store_their_images,
)
from publisher.domain.deliveries import Delivery, Hold, Resolution, Settlement
from publisher.domain.states import OPEN, DeliveryStatus


def apply_resolution(attempt: DeliveryAttempt, resolution: Resolution) -> Delivery:
    """Carry out a person's answer, and note it in the article's history."""
    if resolution.answer not in attempt.delivery.answers:  # It moved on before its turn came.
        return attempt.with_changes(resolution=None)
    after = _apply_answer(attempt, resolution)
    remove_export(attempt)
    attempt.services.store.review.record(
        attempt.article,
        resolution.by,
        "resolved",
        destination=after.destination,
        answer=resolution.answer,
    )
    return replace(after, resolution=None, conflict=None, fault=None)


def _apply_answer(attempt: DeliveryAttempt, resolution: Resolution) -> Delivery:
    """Return the delivery as the answer leaves it."""
    delivery, known = attempt.delivery, attempt.delivery.remote
    status = known.status if known else DeliveryStatus.PENDING
    if (conflict := delivery.conflict) and conflict.overwritten:
        if resolution.answer is Settlement.THEIRS and conflict.content:
            theirs = store_their_images(attempt, conflict.content)
            save_their_text(attempt, theirs, attempt.remote_actor, already_out=False)
        return attempt.with_changes(status=status)
    if conflict:
        if resolution.answer is Settlement.THEIRS and conflict.content:
            return adopt_their_text(
                attempt, conflict.remote, conflict.content, attempt.remote_actor
            )
        return attempt.with_move_done(
            conflict.remote
        )  # Its text is stale, so the next move overwrites it.
    if resolution.answer is Settlement.LIVE:
        return replace(
            close_as_sent_by_hand(attempt, resolution.by, resolution.url), bundle=None, leftovers=()
        )
    if resolution.answer is Settlement.GONE:
        return replace(attempt.without_post(), closed=True, leftovers=(), unconfirmed=())
    # A post that has yet to come down at its own site is not given up by trying again.
    afresh = delivery.is_held(Hold.OTHER_SITE) and attempt.article.status in OPEN
    if delivery.closed or status is DeliveryStatus.WITHDRAWN or afresh:
        return attempt.without_post(DeliveryStatus.PENDING)
    return attempt.with_changes(status=status, insist=True, attempts=0)
