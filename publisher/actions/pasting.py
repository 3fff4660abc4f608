"""Sending by copy and paste: what may be copied, what was, and a person's word that it is sent."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from publisher.actions.bundles import list_bundle
from publisher.actions.deliveries import parse_address
from publisher.app import Services
from publisher.articles.house_style import build_styled_post
from publisher.delivery.by_hand import infer_sent_revision
from publisher.destinations.contract import PasteGuide, PasteRoute
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery, Resolution, Settlement
from publisher.domain.errors import NotFound, Refused, UsageError
from publisher.domain.posts import Image, OutgoingPost
from publisher.domain.states import OPEN, ArticleStatus, DeliveryStatus
from publisher.domain.text import join_with_and
from publisher.i18n import advice, join, msg
from publisher.render.images import GIF, JPEG, PNG, fit_image, list_body_images

_MAX_PICTURE_BYTES, _MAX_PICTURE_WIDTH = 5_000_000, 1600


class Stage(StrEnum):
    """How far a delivery is on the way by copy and paste."""

    BUSY = "busy"  # the daemon is about to act on it
    UNAPPROVED = "unapproved"
    OFFERED = "offered"  # its API has failed or is off, and a person may paste it instead
    READY = "ready"
    SENT = "sent"
    OTHER = "other"  # it is going by API, or needs another answer


@dataclass(frozen=True)
class PasteSheet:
    """An approved revision, with all that a person needs to paste it."""

    revision: int
    post: OutgoingPost
    guide: PasteGuide


@dataclass(frozen=True)
class Sent:
    """What a person says of an article that they have sent. Either part may be left out."""

    revision: int | None = None
    url: str | None = None


def find_route(services: Services, destination: str) -> PasteRoute | None:
    """Return the way to paste into a destination, if it has one."""
    known = destination in services.home.destinations
    return services.destination(destination).paste_route if known else None


def get_route(services: Services, delivery: Delivery) -> PasteRoute:
    """Return the way to paste into the destination of a delivery from `find_delivery`."""
    route = find_route(services, delivery.destination)
    assert route, f"{delivery.destination} takes no pasting"
    return route


def find_delivery(services: Services, article_id: int, destination: str | None) -> Delivery:
    """Return the article's delivery that can be pasted. Name its destination if several can."""
    article = services.store.articles.get(article_id)
    found = [
        each
        for each in services.store.deliveries.of_article(article.id)
        if each.destination.lower() == (destination or each.destination).lower()
        and find_route(services, each.destination)
    ]
    if not found:
        raise NotFound(
            msg("Article {article} goes to no such account to paste it into.", article=article.id)
        )
    if len(found) > 1:
        names = join_with_and(each.destination for each in found)
        problem = msg("Article {article} goes to {names}.", article=article.id, names=names)
        raise UsageError(join(" ", [problem, advice(msg("Name one with --destination."))]))
    return found[0]


def add_delivery(services: Services, article_id: int, destination: str) -> None:
    """Let an article go to an account that was set up after it was written."""
    article = services.store.articles.get(article_id)
    is_edition = article.original_id is not None
    fits = find_route(services, destination) and services.home.choose_destinations(
        [destination], article.language, is_edition=is_edition
    )
    if not fits or article.status not in OPEN or article.dry_run:
        raise Refused(
            msg("Article {article} cannot go to {name}.", article=article.id, name=destination)
        )
    services.store.deliveries.add(article.id, destination)


def find_stage(services: Services, article: Article, delivery: Delivery) -> Stage:
    """Work out how far a delivery is on the way by copy and paste."""
    if delivery.resolution or delivery.bundle:
        return Stage.BUSY
    if delivery.is_marked_sent:
        return Stage.SENT
    if _is_ready(article, delivery):
        return Stage.READY
    has_api = services.home.destinations[delivery.destination].has_api
    if delivery.accepts(Settlement.PASTE) and article.status in OPEN and delivery.fault:
        return Stage.OFFERED
    if delivery.due_at and delivery.due_at <= services.clock():
        return Stage.BUSY
    if delivery.accepts(Settlement.PASTE) and delivery.remote and not has_api:
        return Stage.OFFERED
    waits = not (delivery.closed or delivery.public or delivery.fault)
    return Stage.UNAPPROVED if waits and not _is_approved(article, delivery) else Stage.OTHER


def _is_approved(article: Article, delivery: Delivery) -> bool:
    approved = article.status is ArticleStatus.APPROVED
    return approved and delivery.approved_revision == article.revision


def _is_ready(article: Article, delivery: Delivery) -> bool:
    to_send = delivery.by_paste and delivery.status is DeliveryStatus.MANUAL and not delivery.closed
    is_latest = delivery.released_revision == article.revision
    return to_send and is_latest and _is_approved(article, delivery)


def require_ready(services: Services, delivery: Delivery, revision: int) -> Article:
    """Return the article. Refuse any revision but the one that is approved and waiting now."""
    article = services.store.articles.get(delivery.article_id)
    if not (_is_ready(article, delivery) and revision == article.revision):
        raise Refused(
            msg(
                "Revision {number} of article {article} is not approved and waiting to be pasted, "
                "so don't paste it.",
                number=revision,
                article=article.id,
            ),
            kind="changed",
        )
    return article


def load_sheet(services: Services, delivery: Delivery, revision: int) -> PasteSheet:
    """Return the approved revision ready to paste, or refuse."""
    article = require_ready(services, delivery, revision)
    assert delivery.remote, "a delivery that is ready has a remote"
    post = build_styled_post(services, article, revision, delivery.destination)
    at = delivery.goes_out_at
    at = at if at and at > services.clock() else None
    guide = get_route(services, delivery).build_guide(delivery.remote, post, at)
    return PasteSheet(revision, post, guide)


def list_pictures(post: OutgoingPost) -> list[Image]:
    """List the body's pictures and charts in order, as they are stored."""
    return [image for image, _ in list_body_images(post)]


def fit_for_upload(image: Image) -> Image:
    """Return a picture in a size and type that an editor on the web takes as a file."""
    return fit_image(
        image,
        max_bytes=_MAX_PICTURE_BYTES,
        max_width=_MAX_PICTURE_WIDTH,
        media_types=(JPEG, PNG, GIF),
    )


def switch_to_paste(services: Services, delivery: Delivery, editor: str) -> None:
    """Take a delivery from its API, so that nothing is sent there but what a person pastes."""
    if not delivery.accepts(Settlement.PASTE):
        raise Refused(
            msg("That choice no longer applies at {destination}.", destination=delivery.destination)
        )
    asked = Resolution(Settlement.PASTE, editor)
    services.store.deliveries.store_request(delivery, resolution=asked)


def record_copy(services: Services, delivery: Delivery, revision: int, editor: str) -> None:
    """Note that an editor has copied a revision, even if its approval has just been taken back."""
    _require_once_approved(services, delivery, revision)
    if delivery.closed or not delivery.by_paste:
        return
    services.store.deliveries.record_copy(delivery, revision, editor)
    if not delivery.copied or (delivery.copied.revision, delivery.copied.by) != (revision, editor):
        article = services.store.articles.get(delivery.article_id)
        detail = {"destination": delivery.destination, "revision": str(revision)}
        services.store.review.record(article, editor, "copied", **detail)


def _require_once_approved(services: Services, delivery: Delivery, revision: int) -> None:
    """Refuse a revision that has never been approved for this destination."""
    approvals = (
        event.detail
        for event in services.store.articles.history(delivery.article_id)
        if event.action == ArticleStatus.APPROVED
        and event.detail.get("destination") in (None, delivery.destination)
    )
    if revision != delivery.approved_revision and not any(
        each.get("revision") == str(revision) for each in approvals
    ):
        raise Refused(
            msg(
                "Revision {number} of article {article} was never approved.",
                number=revision,
                article=delivery.article_id,
            )
        )


def mark_sent(
    services: Services, delivery: Delivery, editor: str, said: Mapping[int, Sent]
) -> list[int]:
    """Record that an editor has sent a delivery, with the rest of its bundle; return the articles.

    `said` is by article. A revision that is not named is taken to be the one last copied.
    """
    answers = []
    for each in list_bundle(services, delivery):
        sent = said.get(each.article_id, Sent())
        if each.is_marked_sent or not each.accepts(Settlement.LIVE):
            raise Refused(
                msg(
                    "Article {article} is not waiting to be sent at {destination}.",
                    article=each.article_id,
                    destination=each.destination,
                ),
                kind="changed",
            )
        article = services.store.articles.get(each.article_id)
        revision = sent.revision or infer_sent_revision(article, each)
        _require_once_approved(services, each, revision)
        answers.append(
            (each, Resolution(Settlement.LIVE, editor, parse_address(sent.url), revision))
        )
    for each, answer in answers:
        services.store.deliveries.store_request(each, resolution=answer)
    return [each.article_id for each, _ in answers]


def set_address(services: Services, delivery: Delivery, editor: str, typed: str) -> None:
    """Give an article that is marked as sent its address, or a better one."""
    _require_marked_sent(delivery)
    if not (url := parse_address(typed)):
        raise UsageError(msg("That is not a web address."))
    asked = Resolution(Settlement.LIVE, editor, url)
    services.store.deliveries.store_request(delivery, resolution=asked)


def mark_unsent(services: Services, delivery: Delivery, editor: str) -> list[int]:
    """Take back the word that a delivery and its bundle were sent; return the articles."""
    store = services.store.deliveries
    members = list_bundle(services, delivery)
    if not _is_being_marked_sent(delivery):
        _require_marked_sent(delivery)
    if all(each.inferred for each in members):  # They would only be marked again.
        raise Refused(
            msg(
                "Article {article} has reads at {destination}, which show that it was sent. If "
                "they are not its own, undo that import or match under Readership.",
                article=delivery.article_id,
                destination=delivery.destination,
            )
        )
    for each in members:
        if _is_being_marked_sent(each):
            store.withdraw_resolution(each)
        elif each.is_marked_sent:
            store.store_request(each, resolution=Resolution(Settlement.UNSENT, editor))
    return [each.article_id for each in members]


def _is_being_marked_sent(delivery: Delivery) -> bool:
    """Tell whether a person's word that it was sent has yet to be carried out."""
    answer = delivery.resolution and delivery.resolution.answer
    return answer is Settlement.LIVE and not delivery.is_marked_sent


def _require_marked_sent(delivery: Delivery) -> None:
    if not delivery.is_marked_sent:
        raise Refused(
            msg(
                "Article {article} is not marked as sent at {destination}.",
                article=delivery.article_id,
                destination=delivery.destination,
            ),
            kind="changed",
        )
