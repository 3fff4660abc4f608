"""Takes in what a person has done: to the remote post, or in answer to a held delivery.

Their work is never undone.
"""

from dataclasses import replace

from publisher.articles.editions.starting import start_edition_if_wanted
from publisher.articles.images import drop_doubled_images, store_images
from publisher.articles.review import save_edit
from publisher.articles.short_forms import take_their_fields
from publisher.delivery import writes
from publisher.delivery.attempt import DeliveryAttempt
from publisher.delivery.by_hand import infer_sent_revision, reopen_as_unsent, switch_to_paste
from publisher.delivery.exports import remove_export
from publisher.delivery.late_writes import apply_landed_write
from publisher.delivery.moves import UNWANTED, is_being_published
from publisher.domain.deliveries import Conflict, Delivery, Hold, Move, Resolution, Settlement
from publisher.domain.posts import Content, Remote, has_same_text
from publisher.domain.states import OPEN, ArticleStatus, DeliveryStatus
from publisher.i18n import msg

_DELETED = msg("Someone deleted it there, so it is left alone.")
_SENT_OR_DELETED = msg(
    "Its draft is gone, so someone has sent or deleted it. A row of readership settles which."
)


def apply_remote_change(
    attempt: DeliveryAttempt, known: Remote, found: Remote | None
) -> Delivery | None:
    """Compare a post as just read with how we knew it, and record one change in the delivery.

    Returns None if nothing has changed.
    """
    if landed := apply_landed_write(attempt, known, found):
        return landed
    after = _apply_persons_change(attempt, known, found)
    if after and after.staged_revision:  # Not a placeholder that has only just been found.
        return replace(writes.set_flags(after, lambda _: True, stale=True), undone=None)
    return after


def _apply_persons_change(
    attempt: DeliveryAttempt, known: Remote, found: Remote | None
) -> Delivery | None:
    """Apply a deletion, an edit or a change of status that is none of our writes."""
    if found is None or found.status is DeliveryStatus.WITHDRAWN:
        return _apply_deletion(attempt, known, found)
    if found.fingerprint != known.fingerprint:
        after = _apply_text_change(attempt, known, found)
        if after and after.remote and after.remote.status is not found.status and not after.fault:
            return replace(after, look_at=attempt.now)  # Its status has changed too.
        return after
    if found.status is not known.status:
        return _apply_status_change(attempt, known, found)
    return None


def _apply_deletion(
    attempt: DeliveryAttempt, known: Remote, found: Remote | None
) -> Delivery | None:
    """Record that the post is deleted or in the trash, by our doing or by a person's."""
    delivery, by_hand = attempt.delivery, attempt.destination.sent_by_hand
    sent = {write.move for write in delivery.unconfirmed if write.pending or not write.stale}
    # A write that is still on its way would bring a post back from the trash.
    revivable = found is not None and not by_hand and writes.may_revive(delivery)
    if Move.REMOVE in sent or (Move.TAKE_DOWN in sent and by_hand):
        return None if revivable and attempt.needed_move is Move.REMOVE else attempt.without_post()
    if found is None and by_hand and not known.status.public:
        if attempt.article.status is ArticleStatus.REJECTED:
            return attempt.without_post()
        vanished = replace(known, status=DeliveryStatus.MANUAL, notes=(_SENT_OR_DELETED,))
        return attempt.with_move_done(vanished, closed=True, look_at=None)
    if attempt.article.status in (*UNWANTED, ArticleStatus.WITHDRAWN) and not revivable:
        return replace(attempt.without_post(), touched=True)
    if known.status is DeliveryStatus.WITHDRAWN:
        return None
    notes = (found.notes if found else ()) or (_DELETED,)
    gone = replace(known, status=DeliveryStatus.WITHDRAWN, url=None, notes=notes, settles_at=None)
    after = attempt.with_move_done(
        replace(gone, in_doubt=False), touched=delivery.touched or revivable
    )
    return _void_approval(after) if known.status.public else after


def _void_approval(delivery: Delivery) -> Delivery:
    """Clear the approval and the release, so that it goes out again only on a new approval."""
    return replace(
        delivery, approved_revision=None, release_at=None, released_revision=None, released_for=None
    )


def _apply_status_change(attempt: DeliveryAttempt, known: Remote, found: Remote) -> Delivery:
    """Record that the post was published, unpublished or refused there."""
    delivery = attempt.delivery
    if found.status is DeliveryStatus.DRAFT and is_being_published(
        delivery, attempt.destination.supports_scheduling
    ):
        # Our request never arrived, so an approval that still stands is still owed.
        return attempt.with_move_done(found, released_revision=None, released_for=None)
    if found.status is DeliveryStatus.FAILED or (known.status.public and not found.status.public):
        touched = delivery.touched or found.status is DeliveryStatus.DRAFT
        return _void_approval(attempt.with_move_done(found, touched=touched))
    if not found.status.public or known.status.public:
        return attempt.with_post(found)
    _record_publication(attempt, attempt.remote_actor)
    return attempt.with_move_done(found, touched=True, released_revision=delivery.staged_revision)


def _record_publication(
    attempt: DeliveryAttempt, actor: str, *, current: bool | None = None
) -> None:
    """Note in the article's history that a person published it, which may count as approval."""
    article, delivery = attempt.article, attempt.delivery
    if current is None:
        current = delivery.staged_revision == article.revision
    # A withdrawal that has yet to reach this destination still stands.
    withdrawing = (
        article.status is ArticleStatus.WITHDRAWN
        and delivery.status is not DeliveryStatus.WITHDRAWN
    )
    approves = (current or article.status is not ArticleStatus.REVIEW) and not withdrawing
    attempt.services.store.review.record_publication(
        article, actor, delivery.destination, approves=approves
    )
    start_edition_if_wanted(attempt.services, article.id)


def close_as_sent_by_hand(attempt: DeliveryAttempt, resolution: Resolution) -> Delivery:
    """Record that a person has published it themselves, and stop following it."""
    known = attempt.delivery.remote or Remote("", DeliveryStatus.LIVE)
    revision = resolution.revision or infer_sent_revision(attempt.article, attempt.delivery)
    _record_publication(attempt, resolution.by, current=revision == attempt.article.revision)
    url = resolution.url or (known.url if known.status is DeliveryStatus.LIVE else None)
    live = replace(known, status=DeliveryStatus.LIVE, url=url, notes=(), settles_at=None)
    after = attempt.with_move_done(live, closed=True, look_at=None, released_revision=revision)
    return replace(after, staged_revision=revision, unconfirmed=(), undone=None)


def _apply_text_change(attempt: DeliveryAttempt, known: Remote, found: Remote) -> Delivery | None:
    """Take in a change of text or layout. A change of status is noticed on the next pass."""
    delivery = attempt.delivery
    same_status = replace(
        known, fingerprint=found.fingerprint, details=found.details, write_id=found.write_id
    )
    if not (base := delivery.staged_revision or (delivery.intent and delivery.intent.revision)):
        return attempt.with_post(same_status)
    post = attempt.build_post(base)
    theirs = attempt.destination.read_content(found, post)
    if not delivery.staged_revision and not (theirs and theirs.markdown.strip()):
        return attempt.with_post(same_status)  # It has yet to get its text.
    if theirs and has_same_text(theirs, post.content):  # Only its layout, or its tags.
        touched = delivery.touched or bool(known.fingerprint)
        return attempt.with_post(same_status, staged_revision=base, touched=touched)
    if attempt.article.status is ArticleStatus.REJECTED and not found.status.public:
        return attempt.with_post(same_status, touched=True)
    return _adopt_or_hold(attempt, found, same_status, theirs, base)


def _adopt_or_hold(
    attempt: DeliveryAttempt, found: Remote, same_status: Remote, theirs: Content | None, base: int
) -> Delivery | None:
    """Adopt a person's new words, or hold the delivery if the article has changed here too."""
    latest = attempt.build_post(attempt.article.revision).content
    if theirs:
        theirs = store_their_images(attempt, theirs)
    if theirs and has_same_text(theirs, latest):
        return attempt.with_move_done(
            same_status, staged_revision=attempt.article.revision, touched=True
        )
    if theirs and theirs.markdown.strip() and base == attempt.article.revision:
        return adopt_their_text(attempt, found, theirs, attempt.remote_actor)
    if found.status.public and attempt.needed_move is Move.TAKE_DOWN:
        return None  # That changes no text, and cannot wait for a person to choose one.
    if theirs:
        why = msg(
            "Someone edited it there, and it has changed here too. Neither text was overwritten."
        )
    else:
        why = msg("Someone edited it there. Neither text was overwritten.")
    shown = attempt.delivery.remote
    if shown and (shown.status.public or found.status.public):
        shown = replace(shown, status=found.status, url=found.url)
    return attempt.with_hold(
        Hold.BOTH_CHANGED,
        why,
        conflict=Conflict(found, theirs if theirs and theirs.markdown.strip() else None),
        touched=True,
        intent=None,
        remote=shown,
    )


def store_their_images(attempt: DeliveryAttempt, theirs: Content) -> Content:
    """Store the pictures in a text that was edited at the destination, and point it at them."""
    own_site = getattr(
        attempt.services.home.destinations[attempt.delivery.destination], "url", None
    )
    trusted = [own_site] if own_site else []
    stored = store_images(attempt.services, theirs, None, trusting=trusted)[0]
    # A picture that they added earlier comes back twice: at its address there, and as our copy,
    # which we never sent and so could not miss. Theirs has the present place and caption.
    single = replace(theirs, markdown=drop_doubled_images(theirs.markdown, stored.markdown))
    if single == theirs:
        return stored
    return store_images(attempt.services, single, None, trusting=trusted)[0]


def save_their_text(
    attempt: DeliveryAttempt, theirs: Content, author: str, *, already_out: bool
) -> None:
    """Save a title, digest and body edited at the destination as the article's next revision."""
    revisions = attempt.services.store.articles.revisions(attempt.article.id)
    ours = [each.content for each in revisions[: attempt.article.revision]]
    content = take_their_fields(ours, theirs, attempt.destination.limits)
    content = replace(content, markdown=theirs.markdown)
    save_edit(attempt.services, attempt.article, content, author, already_out=already_out)
    attempt.article = attempt.services.store.articles.get(attempt.article.id)


def adopt_their_text(
    attempt: DeliveryAttempt, found: Remote, theirs: Content, author: str
) -> Delivery:
    """Make a text edited at the destination the next revision, which the post then holds."""
    delivery = attempt.delivery
    out = found.status.public or found.status is DeliveryStatus.MANUAL
    # Working on a shelved draft does not bring the article back; approving it does.
    shelved = attempt.article.status in (ArticleStatus.EXPIRED, ArticleStatus.WITHDRAWN)
    save_their_text(attempt, theirs, author, already_out=out or shelved)
    number = attempt.article.revision
    if found.status.public and delivery.released_revision is None:
        _record_publication(attempt, attempt.remote_actor, current=True)
    after = attempt.with_move_done(found, staged_revision=number, touched=True, conflict=None)
    if not out:
        return after
    # A digest that has followed their edit reaches readers on the next approval.
    released = number if attempt.build_post(number).content.digest == theirs.digest else number - 1
    return replace(after, approved_revision=None, release_at=None, released_revision=released)


def apply_resolution(attempt: DeliveryAttempt, resolution: Resolution) -> Delivery:
    """Carry out a person's answer to a stuck delivery, and note it in the article's history."""
    if not attempt.delivery.accepts(resolution.answer):  # It moved on before its turn came.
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
    is_held_anew = resolution.answer is Settlement.UNSENT and after.status is DeliveryStatus.HELD
    return replace(
        after, resolution=None, conflict=None, fault=after.fault if is_held_anew else None
    )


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
        # Its text is stale, so the next move overwrites it.
        return attempt.with_move_done(conflict.remote)
    if resolution.answer is Settlement.PASTE:
        return switch_to_paste(attempt)
    if resolution.answer is Settlement.UNSENT:
        return reopen_as_unsent(attempt)
    if resolution.answer is Settlement.LIVE and known and delivery.is_marked_sent:
        remote = replace(known, url=resolution.url or known.url)
        return attempt.with_changes(status=status, remote=remote, inferred=None)
    if resolution.answer is Settlement.LIVE:
        return replace(close_as_sent_by_hand(attempt, resolution), bundle=None, leftovers=())
    if resolution.answer is Settlement.GONE:
        return replace(
            attempt.without_post(), closed=True, copied=None, leftovers=(), unconfirmed=()
        )
    # A post that has yet to come down at its own site is not given up by trying again.
    afresh = delivery.is_held(Hold.OTHER_SITE) and attempt.article.status in OPEN
    if delivery.closed or status is DeliveryStatus.WITHDRAWN or afresh:
        return replace(attempt.without_post(DeliveryStatus.PENDING), copied=None)
    return attempt.with_changes(status=status, insist=True, attempts=0)
