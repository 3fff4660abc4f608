"""What has happened to a remote post since we last saw it. A person's work is never undone."""

from dataclasses import replace

from publisher.domain.deliveries import Conflict, Delivery, Hold, Move
from publisher.domain.posts import Content, Remote
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.steps.delivery.case import Case
from publisher.steps.delivery.moves import UNWANTED, in_transit
from publisher.steps.editing import save_edit
from publisher.steps.images import with_images_stored

_SENT_OR_DELETED = (
    "Its draft is gone, so someone has sent or deleted it. A row of readership settles which."
)


def noticed(case: Case, known: Remote, found: Remote | None) -> Delivery | None:
    """The delivery with one change taken in; None if there is none."""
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


def _was_ours(case: Case, *moves: Move) -> bool:
    return case.delivery.intent is not None and case.delivery.intent.move in moves


def _gone(case: Case, known: Remote, found: Remote | None) -> Delivery | None:
    given_up = case.article.status in (ArticleStatus.REJECTED, ArticleStatus.WITHDRAWN)
    if _was_ours(case, Move.REMOVE, Move.TAKE_DOWN):
        return case.forgotten()
    if found is None and case.destination.sent_by_hand and not known.status.public:
        if case.article.status is ArticleStatus.REJECTED:
            return case.forgotten()
        vanished = replace(known, status=DeliveryStatus.MANUAL, notes=(_SENT_OR_DELETED,))
        return case.moved(vanished, closed=True, look_at=None)
    if given_up or case.article.status in UNWANTED:
        return replace(case.forgotten(), touched=True)
    if known.status is DeliveryStatus.WITHDRAWN:
        return None
    notes = (found.notes if found else ()) or ("Someone deleted it there, so it is left alone.",)
    gone = replace(known, status=DeliveryStatus.WITHDRAWN, url=None, notes=notes, settles_at=None)
    return _unreleased(case.moved(gone)) if known.status.public else case.moved(gone)


def _unreleased(delivery: Delivery) -> Delivery:
    """It goes out again only on a new approval."""
    return replace(
        delivery, approved_revision=None, release_at=None, released_revision=None, released_for=None
    )


def _status_changed(case: Case, known: Remote, found: Remote) -> Delivery:
    delivery, intent = case.delivery, case.delivery.intent
    if found.status is DeliveryStatus.DRAFT and in_transit(delivery, case.destination.keeps_time):
        # Our request never arrived, so an approval that still stands is still owed.
        return case.moved(found, released_revision=None, released_for=None)
    if found.status is DeliveryStatus.FAILED or (known.status.public and not found.status.public):
        touched = found.status is DeliveryStatus.DRAFT and not _was_ours(case, Move.TAKE_DOWN)
        after = case.moved(found, touched=delivery.touched or touched)
        if _was_ours(case, Move.TAKE_DOWN):  # A newer approval than the one that it undid stands.
            return replace(after, released_revision=None, released_for=None)
        return _unreleased(after)
    if not found.status.public or known.status.public:
        return case.seen(found)
    if intent and intent.move is Move.RELEASE:
        # It is sent once more, as the first may have stopped half-way.
        return case.seen(found, attempts=0)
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
    exported = case.delivery.fault is not None and case.delivery.fault.kind == Hold.EXPORTED
    revision = case.article.revision if exported else case.delivery.staged_revision
    _record_publication(case, actor, current=revision == case.article.revision)
    url = url or (known.url if known.status is DeliveryStatus.LIVE else None)
    live = replace(known, status=DeliveryStatus.LIVE, url=url, notes=(), settles_at=None)
    return case.moved(live, closed=True, look_at=None, released_revision=revision)


def _text_changed(case: Case, known: Remote, found: Remote) -> Delivery | None:
    """Takes in the text alone. A change of status is noticed on the next pass."""
    delivery, intent = case.delivery, case.delivery.intent
    same_status = replace(known, fingerprint=found.fingerprint, details=found.details)
    written = intent.revision if intent and intent.writes_text else None
    bases = [number for number in dict.fromkeys((written, delivery.staged_revision)) if number]
    theirs = None
    for number in bases:
        post = case.post(number)
        theirs = case.destination.their_text(found, post)
        if theirs is None and intent:
            return case.seen(same_status, staged_revision=number)
        if theirs and _words(theirs) == _words(post.content):
            touched = delivery.touched or intent is None  # Perhaps only its layout, or its tags.
            return case.seen(same_status, staged_revision=number, touched=touched)
    if not bases or (theirs and not theirs.markdown.strip() and not delivery.staged_revision):
        return case.seen(same_status)  # It has yet to get its text.
    if case.article.status is ArticleStatus.REJECTED and not found.status.public:
        return case.seen(same_status, touched=True)
    return _edited_there(case, found, same_status, theirs, bases[-1])


def _edited_there(
    case: Case, found: Remote, same_status: Remote, theirs: Content | None, base: int
) -> Delivery | None:
    latest = case.post(case.article.revision).content
    if theirs:
        own_site = getattr(case.services.home.destinations[case.delivery.destination], "url", None)
        theirs, _ = with_images_stored(
            case.services, theirs, None, trusting=filter(None, [own_site])
        )
    if theirs and _words(theirs) == _words(latest):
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


def adopted(case: Case, found: Remote, theirs: Content, author: str) -> Delivery:
    """Their text becomes the article's next revision."""
    delivery = case.delivery
    out = found.status.public or found.status is DeliveryStatus.MANUAL
    latest = case.post(case.article.revision).content
    content = replace(latest, title=theirs.title, digest=theirs.digest, markdown=theirs.markdown)
    # Working on a shelved draft does not bring the article back; approving it does.
    shelved = case.article.status in (ArticleStatus.EXPIRED, ArticleStatus.WITHDRAWN)
    save_edit(case.services, case.article, content, author, already_out=out or shelved)
    case.article = case.services.store.articles.get(delivery.article_id)
    number = case.article.revision
    if found.status.public and delivery.released_revision is None:
        _record_publication(case, case.someone_there, current=True)
    after = case.moved(found, staged_revision=number, touched=True, conflict=None)
    if not out:
        return after
    return replace(after, approved_revision=None, release_at=None, released_revision=number)


def _words(content: Content) -> tuple[str, str, str]:
    return content.title, content.digest, content.markdown.strip()
