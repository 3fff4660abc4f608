"""What a person has done to a remote post since we last saw it. Their work is never undone."""

from dataclasses import replace

from publisher.articles.editing import save_edit
from publisher.articles.images import with_images_stored
from publisher.delivery import writes
from publisher.delivery.attempt import Case
from publisher.delivery.late_writes import take_in_write
from publisher.delivery.moves import UNWANTED, in_transit
from publisher.domain.deliveries import Conflict, Delivery, Hold, Move
from publisher.domain.posts import Content, Remote, same_words
from publisher.domain.states import ArticleStatus, DeliveryStatus

_SENT_OR_DELETED = (
    "Its draft is gone, so someone has sent or deleted it. A row of readership settles which."
)


def noticed(case: Case, known: Remote, found: Remote | None) -> Delivery | None:
    """The delivery with one change taken in; None if there is none."""
    if landed := take_in_write(case, known, found):
        return landed
    after = _changed_by_a_person(case, known, found)
    if after and after.staged_revision:  # Not a placeholder that has only just been found.
        return replace(writes.mark(after, lambda _: True, stale=True), undone=None)
    return after


def _changed_by_a_person(case: Case, known: Remote, found: Remote | None) -> Delivery | None:
    if found is None or found.status is DeliveryStatus.WITHDRAWN:
        return _gone(case, known, found)
    if found.fingerprint != known.fingerprint:
        after = _text_changed(case, known, found)
        if after and after.remote and after.remote.status is not found.status and not after.fault:
            return replace(after, look_at=case.now)  # Its status has changed too.
        return after
    if found.status is not known.status:
        return _status_changed(case, known, found)
    return None


def _gone(case: Case, known: Remote, found: Remote | None) -> Delivery | None:
    delivery, by_hand = case.delivery, case.destination.sent_by_hand
    sent = {write.move for write in delivery.unconfirmed if write.pending or not write.stale}
    # A write that is still on its way would bring a post back from the trash.
    revivable = found is not None and not by_hand and writes.may_revive(delivery)
    if Move.REMOVE in sent or (Move.TAKE_DOWN in sent and by_hand):
        return None if revivable and case.move is Move.REMOVE else case.forgotten()
    if found is None and by_hand and not known.status.public:
        if case.article.status is ArticleStatus.REJECTED:
            return case.forgotten()
        vanished = replace(known, status=DeliveryStatus.MANUAL, notes=(_SENT_OR_DELETED,))
        return case.moved(vanished, closed=True, look_at=None)
    if case.article.status in (*UNWANTED, ArticleStatus.WITHDRAWN) and not revivable:
        return replace(case.forgotten(), touched=True)
    if known.status is DeliveryStatus.WITHDRAWN:
        return None
    notes = (found.notes if found else ()) or ("Someone deleted it there, so it is left alone.",)
    gone = replace(known, status=DeliveryStatus.WITHDRAWN, url=None, notes=notes, settles_at=None)
    after = case.moved(replace(gone, in_doubt=False), touched=delivery.touched or revivable)
    return _unreleased(after) if known.status.public else after


def _unreleased(delivery: Delivery) -> Delivery:
    """It goes out again only on a new approval."""
    return replace(
        delivery, approved_revision=None, release_at=None, released_revision=None, released_for=None
    )


def _status_changed(case: Case, known: Remote, found: Remote) -> Delivery:
    delivery = case.delivery
    if found.status is DeliveryStatus.DRAFT and in_transit(delivery, case.destination.keeps_time):
        # Our request never arrived, so an approval that still stands is still owed.
        return case.moved(found, released_revision=None, released_for=None)
    if found.status is DeliveryStatus.FAILED or (known.status.public and not found.status.public):
        touched = delivery.touched or found.status is DeliveryStatus.DRAFT
        return _unreleased(case.moved(found, touched=touched))
    if not found.status.public or known.status.public:
        return case.seen(found)
    _record_publication(case, case.someone_there)
    return case.moved(found, touched=True, released_revision=delivery.staged_revision)


def _record_publication(case: Case, actor: str, *, current: bool | None = None) -> None:
    article, delivery = case.article, case.delivery
    if current is None:
        current = delivery.staged_revision == article.revision
    # A withdrawal that has yet to reach this destination still stands.
    withdrawing = (
        article.status is ArticleStatus.WITHDRAWN
        and delivery.status is not DeliveryStatus.WITHDRAWN
    )
    approves = (current or article.status is not ArticleStatus.REVIEW) and not withdrawing
    case.services.store.review.record_publication(
        article, actor, delivery.destination, approves=approves
    )


def sent_by_hand(case: Case, actor: str, url: str | None) -> Delivery:
    known = case.delivery.remote or Remote("", DeliveryStatus.LIVE)
    exported = case.delivery.is_held(Hold.EXPORTED)
    revision = case.article.revision if exported else case.delivery.staged_revision
    _record_publication(case, actor, current=revision == case.article.revision)
    url = url or (known.url if known.status is DeliveryStatus.LIVE else None)
    live = replace(known, status=DeliveryStatus.LIVE, url=url, notes=(), settles_at=None)
    after = case.moved(live, closed=True, look_at=None, released_revision=revision)
    return replace(after, unconfirmed=(), undone=None)


def _text_changed(case: Case, known: Remote, found: Remote) -> Delivery | None:
    """Takes in the text alone. A change of status is noticed on the next pass."""
    delivery = case.delivery
    same_status = replace(
        known, fingerprint=found.fingerprint, details=found.details, write_id=found.write_id
    )
    if not (base := delivery.staged_revision or (delivery.intent and delivery.intent.revision)):
        return case.seen(same_status)
    post = case.post(base)
    theirs = case.destination.their_text(found, post)
    if not delivery.staged_revision and not (theirs and theirs.markdown.strip()):
        return case.seen(same_status)  # It has yet to get its text.
    if theirs and same_words(theirs, post.content):  # Only its layout, or its tags.
        touched = delivery.touched or bool(known.fingerprint)
        return case.seen(same_status, staged_revision=base, touched=touched)
    if case.article.status is ArticleStatus.REJECTED and not found.status.public:
        return case.seen(same_status, touched=True)
    return _edited_there(case, found, same_status, theirs, base)


def _edited_there(
    case: Case, found: Remote, same_status: Remote, theirs: Content | None, base: int
) -> Delivery | None:
    latest = case.post(case.article.revision).content
    if theirs:
        theirs = store_their_images(case, theirs)
    if theirs and same_words(theirs, latest):
        return case.moved(same_status, staged_revision=case.article.revision, touched=True)
    if theirs and theirs.markdown.strip() and base == case.article.revision:
        return adopted(case, found, theirs, case.someone_there)
    if found.status.public and case.move is Move.TAKE_DOWN:
        return None  # That changes no text, and cannot wait for a person to choose one.
    why = "Someone edited it there" + (", and it has changed here too." if theirs else ".")
    shown = case.delivery.remote
    if shown and (shown.status.public or found.status.public):
        shown = replace(shown, status=found.status, url=found.url)
    return case.held(
        Hold.BOTH_CHANGED,
        f"{why} Neither text was overwritten.",
        conflict=Conflict(found, theirs if theirs and theirs.markdown.strip() else None),
        touched=True,
        intent=None,
        remote=shown,
    )


def store_their_images(case: Case, theirs: Content) -> Content:
    own_site = getattr(case.services.home.destinations[case.delivery.destination], "url", None)
    return with_images_stored(case.services, theirs, None, trusting=filter(None, [own_site]))[0]


def save_their_text(case: Case, theirs: Content, author: str, *, already_out: bool) -> None:
    latest = case.post(case.article.revision).content
    content = replace(latest, title=theirs.title, digest=theirs.digest, markdown=theirs.markdown)
    save_edit(case.services, case.article, content, author, already_out=already_out)
    case.article = case.services.store.articles.get(case.article.id)


def adopted(case: Case, found: Remote, theirs: Content, author: str) -> Delivery:
    """Their text becomes the article's next revision."""
    delivery = case.delivery
    out = found.status.public or found.status is DeliveryStatus.MANUAL
    # Working on a shelved draft does not bring the article back; approving it does.
    shelved = case.article.status in (ArticleStatus.EXPIRED, ArticleStatus.WITHDRAWN)
    save_their_text(case, theirs, author, already_out=out or shelved)
    number = case.article.revision
    if found.status.public and delivery.released_revision is None:
        _record_publication(case, case.someone_there, current=True)
    after = case.moved(found, staged_revision=number, touched=True, conflict=None)
    if not out:
        return after
    # A digest that has followed their edit reaches readers on the next approval.
    released = number if case.post(number).content.digest == theirs.digest else number - 1
    return replace(after, approved_revision=None, release_at=None, released_revision=released)
