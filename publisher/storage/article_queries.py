"""Lists of articles, as the desk shows them."""

from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import ColumnElement, select

from publisher.domain.flags import Report
from publisher.domain.posts import Content
from publisher.domain.readings import Reading
from publisher.domain.states import OPEN, ArticleStatus, DeliveryStatus
from publisher.domain.text import Language
from publisher.storage.articles import IS_LATEST
from publisher.storage.database import Database
from publisher.storage.tables import articles, deliveries, readings, revisions

STUCK = DeliveryStatus.HELD, DeliveryStatus.FAILED, DeliveryStatus.MANUAL
WANTED = articles.c.status.in_(OPEN)
NEEDS_A_PERSON = deliveries.c.status.in_(STUCK) & (
    (deliveries.c.status == DeliveryStatus.HELD) | (WANTED & ~deliveries.c.closed)
)


@dataclass(frozen=True)
class ListedArticle:
    id: int
    workflow: str
    status: ArticleStatus
    language: Language
    title: str
    created_at: datetime
    content: Content | None  # None until it is written
    report: Report | None


@dataclass(frozen=True)
class ListedDelivery:
    """A delivery with its article's title, for the desk's lists."""

    article_id: int
    title: str
    destination: str
    status: DeliveryStatus
    url: str | None
    live_at: datetime | None
    release_at: datetime | None


@dataclass(frozen=True)
class ArticleQueries:
    """Read-only queries for the desk's lists of articles and deliveries."""

    db: Database

    def articles(
        self,
        limit: int,
        *,
        workflow: str | None = None,
        status: ArticleStatus | None = None,
        words: str = "",
        before: int | None = None,
    ) -> list[ListedArticle]:
        """List the articles that pass the filters, newest first. A title must hold all `words`."""
        only = [articles.c.title.icontains(word, autoescape=True) for word in words.split()]
        only += [articles.c.workflow == workflow] if workflow else []
        only += [articles.c.status == status] if status else []
        only += [articles.c.id < before] if before else []
        columns = articles.c["id", "workflow", "status", "language", "title", "created_at"]
        query = select(*columns, revisions.c.content, revisions.c.report)
        query = query.outerjoin(revisions, IS_LATEST).where(~articles.c.dry_run, *only)
        return self.db.all(ListedArticle, query.order_by(articles.c.id.desc()).limit(limit))

    def out_since(self, moment: datetime, limit: int) -> list[ListedDelivery]:
        """List the live deliveries that went live at or after `moment`."""
        live = deliveries.c.status == DeliveryStatus.LIVE
        recent = select(deliveries.c.id).where(deliveries.c.live_at >= moment)
        return self._list_deliveries(limit, deliveries.c.id.in_(recent), live.is_(True))

    def timed_after(self, moment: datetime, limit: int) -> list[ListedDelivery]:
        """List the deliveries that are set to be released after `moment`."""
        coming = deliveries.c.status.in_((DeliveryStatus.SCHEDULED, DeliveryStatus.DRAFT))
        return self._list_deliveries(limit, coming, deliveries.c.release_at > moment)

    def needing_a_person(self, limit: int) -> list[ListedDelivery]:
        """List held deliveries, and open articles' deliveries that failed or are sent by hand."""
        return self._list_deliveries(limit, NEEDS_A_PERSON)

    def set_back(self, limit: int) -> list[ListedDelivery]:
        """List deliveries whose release, update or withdrawal hit an error and is still owed.

        Those whose status is held or failed are left out.
        """
        public = deliveries.c.status.in_((DeliveryStatus.LIVE, DeliveryStatus.SCHEDULED))
        private = deliveries.c.status.in_((DeliveryStatus.PENDING, DeliveryStatus.DRAFT))
        owed = private & deliveries.c.approved_revision.is_not(None)
        faulty = select(deliveries.c.id).where(deliveries.c.fault.is_not(None)).correlate(None)
        return self._list_deliveries(limit, deliveries.c.id.in_(faulty), public | owed)

    def readings_of(self, article_id: int) -> list[Reading]:
        """Return an article's readership figures at every destination."""
        return self.db.all(Reading, select(readings).filter_by(article_id=article_id))

    def read_since(self, day: date, workflows: list[str]) -> list[Reading]:
        """Return the readings of posts published since `day` whose read counts are known."""
        query = select(readings).where(readings.c.workflow.in_(workflows), ~readings.c.contested)
        known = readings.c.published >= day, readings.c.reads.is_not(None)
        return self.db.all(Reading, query.where(*known))

    def _list_deliveries(self, limit: int, *only: ColumnElement[bool]) -> list[ListedDelivery]:
        """List the deliveries that meet the conditions, newest first."""
        columns = deliveries.c["article_id", "destination", "status", "url", "live_at"]
        query = select(*columns, deliveries.c.release_at, articles.c.title).join(articles)
        return self.db.all(
            ListedDelivery, query.where(*only).order_by(deliveries.c.id.desc()).limit(limit)
        )
