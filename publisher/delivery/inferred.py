"""Marks a hand-sent draft live because it has readers, and takes that back. Nothing is sent."""

from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time

from publisher.delivery.attempt import DeliveryAttempt
from publisher.delivery.by_hand import infer_sent_revision
from publisher.delivery.exports import remove_export, write_export
from publisher.delivery.remote_changes import close_as_sent_by_hand
from publisher.domain.deliveries import (
    READERSHIP,
    Delivery,
    Hold,
    Inference,
    Resolution,
    Settlement,
)
from publisher.domain.errors import NeedsAPerson, Refused
from publisher.domain.states import OPEN, ArticleStatus, DeliveryStatus
from publisher.i18n import msg

_IN_DOUBT_AGAIN = msg(
    "The reads that showed it was sent have been taken back. Nothing more is sent until you say."
)


def mark_live(attempt: DeliveryAttempt, day: date | None, url: str | None) -> None:
    """Save the delivery as live on the post's own day, or bring its day and link up to date."""
    delivery = attempt.delivery
    if delivery.inferred and delivery.remote:
        live_at = _estimate_live_at(attempt, delivery.inferred.before, day)
        inferred = replace(delivery.inferred, day=day, live_at=live_at)
        attempt.claim.save(
            replace(delivery, inferred=inferred, remote=replace(delivery.remote, url=url))
        )
    elif Settlement.LIVE in delivery.allowed_settlements and not delivery.public:
        with suppress(Refused):  # The article has just changed, and a later call marks it.
            _close_as_live(attempt, day, url)


def _close_as_live(attempt: DeliveryAttempt, day: date | None, url: str | None) -> None:
    """Save the delivery as sent, with all that is needed to put it and its article back."""
    store, before, article = attempt.services.store, attempt.delivery, attempt.article
    last_event = store.sent_drafts.find_last_event(article.id)
    inferred = Inference(before, day, _estimate_live_at(attempt, before, day))
    after = close_as_sent_by_hand(attempt, Resolution(Settlement.LIVE, READERSHIP, url))
    status = store.articles.get(article.id).status
    if status is not article.status:
        inferred = replace(
            inferred,
            article_status=article.status,
            article_reason=article.reason,
            last_event=last_event,
        )
    elif first := _find_approving_mark(attempt):  # Whichever is taken back last restores it.
        inferred = replace(first, before=before, day=day, live_at=inferred.live_at)
    # A withdrawn article's next pass asks a person to take the post down.
    due_at = attempt.now if status is ArticleStatus.WITHDRAWN else None
    after = replace(after, inferred=inferred, changed_at=before.changed_at, due_at=due_at)
    attempt.claim.save(replace(after, bundle=None, leftovers=(), watch_at=None))
    remove_export(attempt)


def _find_approving_mark(attempt: DeliveryAttempt) -> Inference | None:
    """Return the mark at another destination that approved the article, if one did."""
    others = attempt.services.store.deliveries.of_article(attempt.article.id)
    return next((d.inferred for d in others if d.inferred and d.inferred.article_status), None)


def _estimate_live_at(attempt: DeliveryAttempt, before: Delivery, day: date | None) -> datetime:
    """Return the start of the post's day, or else the first moment at which it could be sent.

    When its draft was seen to be gone is no guide: with no daemon, that is at the import.
    """
    if day:
        return datetime.combine(day, time(), attempt.services.zone)
    articles, number = attempt.services.store.articles, infer_sent_revision(attempt.article, before)
    approvals = [
        event.at
        for event in articles.history(attempt.article.id)
        if event.action == ArticleStatus.APPROVED and event.detail.get("revision") == str(number)
    ]
    moments = (
        articles.revision(attempt.article.id, number).created_at,
        min(approvals, default=None),
        before.release_at,
        before.copied.at if before.copied else None,
    )
    return max((each for each in moments if each and each <= attempt.now), default=attempt.now)


def take_back_mark(attempt: DeliveryAttempt) -> None:
    """Save the delivery, and its article, as they stood before readership marked it live.

    If that would now lead to a write, as after an edit or a withdrawal, a person is asked first.
    """
    store, now = attempt.services.store, attempt.delivery
    if not now.inferred:
        return
    store.sent_drafts.forget_publication(now, now.inferred)
    attempt.article = store.articles.get(now.article_id)
    attempt.delivery = back = replace(
        now.inferred.before,
        destination=now.destination,
        site=now.site,
        approved_revision=now.approved_revision,
        release_at=now.release_at,
        asked=now.asked,
        due_at=None,
    )
    has_failed = back.status is DeliveryStatus.FAILED and not now.inferred.before.due_at
    is_idle = back.closed or back.status is DeliveryStatus.HELD or has_failed
    if not is_idle and (attempt.needed_move or back.intent or back.bundle or back.leftovers):
        back = attempt.with_hold(NeedsAPerson.kind, _IN_DOUBT_AGAIN)
    attempt.claim.save(back)
    if back.is_held(Hold.EXPORTED) and attempt.article.status in OPEN:
        write_export(attempt)
