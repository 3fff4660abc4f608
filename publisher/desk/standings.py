"""Where one delivery stands, with all that a page says about it."""

from dataclasses import dataclass

from publisher.app import Services
from publisher.desk.site import services
from publisher.domain.articles import Article
from publisher.domain.deliveries import Delivery, Remark, Settlement, display_status, list_remarks
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.storage.article_queries import ListedArticle

_UNSETTLED = (DeliveryStatus.HELD, DeliveryStatus.MANUAL, DeliveryStatus.FAILED)


@dataclass(frozen=True)
class DeliveryView:
    """A delivery, with all that a page shows about it."""

    delivery: Delivery
    kind: str | None  # of its destination; None if that is no longer configured
    remarks: list[Remark]
    bundled_with: list[int]
    busy: bool  # the daemon is about to act on it, so what is shown may not last
    timed: bool  # it is to go out at a time that has not come
    still_up: bool  # the article is withdrawn, and taking it down here has failed

    @property
    def answers(self) -> tuple[Settlement, ...]:
        """The ways to settle the delivery that the page offers, if it awaits a person."""
        open_ = self.delivery.status in _UNSETTLED and not self.delivery.resolution
        return self.delivery.answers if open_ else ()


def standing_of(ours: Services, article: Article, delivery: Delivery) -> DeliveryView:
    """Gather what a page shows about a delivery: its type, remarks, bundle and timing."""
    now, settings = ours.clock(), ours.home.destinations.get(delivery.destination)
    return DeliveryView(
        delivery,
        settings.type if settings else None,
        list_remarks(article, delivery, now),
        [each.article_id for each in ours.store.deliveries.sharing_a_draft(delivery)],
        delivery.due_at is not None and delivery.due_at <= now,
        delivery.goes_out_at is not None and delivery.goes_out_at > now,
        article.status is ArticleStatus.WITHDRAWN and delivery.public and bool(delivery.fault),
    )


def status_shown(article: Article | ListedArticle) -> str:
    """For a template. Only a withdrawn article's deliveries are read."""
    if article.status is not ArticleStatus.WITHDRAWN:
        return article.status
    return display_status(article.status, services().store.deliveries.of_article(article.id))
