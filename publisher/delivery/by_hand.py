"""The states of a delivery that a person copies and sends themselves."""

from dataclasses import replace

from publisher.delivery.attempt import DeliveryAttempt
from publisher.domain.articles import Article
from publisher.domain.deliveries import Copy, Delivery, Hold
from publisher.domain.errors import NeedsAPerson
from publisher.domain.posts import Remote
from publisher.domain.states import DeliveryStatus
from publisher.i18n import msg


def infer_sent_revision(article: Article, delivery: Delivery) -> int:
    """Return the revision that a person has most likely sent, if they do not say."""
    if delivery.copied:
        return delivery.copied.revision
    if delivery.is_held(Hold.EXPORTED):
        return article.revision
    return delivery.staged_revision or article.revision


def switch_to_paste(attempt: DeliveryAttempt) -> Delivery:
    """Return the delivery as one by copy and paste, so that no retry can duplicate it."""
    old = attempt.delivery
    # With no id, this stands for the draft that an unanswered request may have made.
    unknown = Remote("", DeliveryStatus.DRAFT) if old.intent or old.pending_writes else None
    known = old.remote and replace(old.remote, status=DeliveryStatus.DRAFT, notes=())
    return replace(
        attempt.without_post(DeliveryStatus.PENDING),
        by_paste=True,
        site=attempt.services.home.sites.get(old.destination),
        remote=known or unknown,
        leftovers=(),
        unconfirmed=(),
    )


def reopen_as_unsent(attempt: DeliveryAttempt) -> Delivery:
    """Take back a person's word that it is live. That never leads to publishing it."""
    known = attempt.delivery.remote
    draft = replace(known, status=DeliveryStatus.DRAFT, url=None) if known and known.id else None
    attempt.delivery = replace(
        attempt.delivery,
        closed=False,
        inferred=None,
        remote=draft,
        released_revision=None,
        released_for=None,
    )
    if attempt.destination.publishes or not (draft or attempt.delivery.by_paste):
        return attempt.with_hold(NeedsAPerson.kind, msg("Nothing more is sent until you say."))
    return attempt.with_post(draft) if draft else attempt.without_post(DeliveryStatus.PENDING)


def hold_unwanted_copy(attempt: DeliveryAttempt, copied: Copy) -> Delivery:
    """Hold an unwanted article that a person may already have pasted, or even sent."""
    why = msg(
        "It is not to go out, but {name} had copied revision {number} to paste it there. If it "
        "was pasted, delete it there. If it was sent, say so.",
        name=copied.by,
        number=copied.revision,
    )
    return attempt.with_hold(Hold.COPIED, why)
