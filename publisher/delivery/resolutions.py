"""Carries out a person's answer to a held or manual delivery."""

from dataclasses import replace

from publisher.delivery.attempt import Case
from publisher.delivery.exports import remove_export
from publisher.delivery.remote_changes import (
    adopted,
    save_their_text,
    sent_by_hand,
    store_their_images,
)
from publisher.domain.deliveries import Answer, Delivery, Hold, Resolution
from publisher.domain.states import OPEN, DeliveryStatus


def resolved(case: Case, resolution: Resolution) -> Delivery:
    if resolution.answer not in case.delivery.answers:  # It moved on before its turn came.
        return case.again(resolution=None)
    after = _after(case, resolution)
    remove_export(case)
    case.services.store.review.record(
        case.article,
        resolution.by,
        "resolved",
        destination=after.destination,
        answer=resolution.answer,
    )
    return replace(after, resolution=None, conflict=None, fault=None)


def _after(case: Case, resolution: Resolution) -> Delivery:
    delivery, known = case.delivery, case.delivery.remote
    status = known.status if known else DeliveryStatus.PENDING
    if (conflict := delivery.conflict) and conflict.overwritten:
        if resolution.answer is Answer.THEIRS and conflict.content:
            theirs = store_their_images(case, conflict.content)
            save_their_text(case, theirs, case.someone_there, already_out=False)
        return case.again(status=status)
    if conflict:
        if resolution.answer is Answer.THEIRS and conflict.content:
            return adopted(case, conflict.remote, conflict.content, case.someone_there)
        return case.moved(conflict.remote)  # Its text is stale, so the next move overwrites it.
    if resolution.answer is Answer.LIVE:
        return replace(sent_by_hand(case, resolution.by, resolution.url), bundle=None, leftovers=())
    if resolution.answer is Answer.GONE:
        return replace(case.forgotten(), closed=True, leftovers=(), unconfirmed=())
    # A post that has yet to come down at its own site is not given up by trying again.
    afresh = delivery.is_held(Hold.OTHER_SITE) and case.article.status in OPEN
    if delivery.closed or status is DeliveryStatus.WITHDRAWN or afresh:
        return case.forgotten(DeliveryStatus.PENDING)
    return case.again(status=status, insist=True, attempts=0)
