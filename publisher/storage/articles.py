"""Creates and lists articles, and reads their revisions, sources, pictures and history."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from publisher.domain.articles import Article, Event, Origin, Revision, Topic
from publisher.domain.errors import NotFound
from publisher.domain.flags import Report
from publisher.domain.journal import Interrupted, from_json, to_json
from publisher.domain.posts import Content, Image
from publisher.domain.runs import Run
from publisher.domain.states import OPEN, ArticleStatus, DeliveryStatus, RunStatus
from publisher.domain.stories import Document
from publisher.domain.text import Language
from publisher.domain.time import Clock
from publisher.i18n import advice, msg
from publisher.storage.database import Database, from_row, log_article_change, upsert
from publisher.storage.tables import (
    article_sources,
    articles,
    covered,
    deliveries,
    documents,
    events,
    images,
    revisions,
    runs,
)

IS_LATEST = (revisions.c.article_id == articles.c.id) & (revisions.c.number == articles.c.revision)
STUCK = DeliveryStatus.HELD, DeliveryStatus.FAILED, DeliveryStatus.MANUAL
IS_ORIGINAL = articles.c.original_id.is_(None)  # Memory has each story once, in its first language.
IS_OPEN_ARTICLE = articles.c.status.in_(OPEN)
NEEDS_A_PERSON = deliveries.c.status.in_(STUCK) & (
    (deliveries.c.status == DeliveryStatus.HELD) | (IS_OPEN_ARTICLE & ~deliveries.c.closed)
)


@dataclass(frozen=True)
class ListedArticle:
    """An article with its latest text and check report, for the desk's lists."""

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
    is_inferred: bool  # from its readers, so only its day is known


@dataclass(frozen=True)
class Articles:
    """Creates articles, tracks which stories they cover, and reads and lists them."""

    db: Database
    clock: Clock

    def start(self, run: Run, topic: Topic) -> Article | None:
        """Create the run's article on a topic and mark its story covered, or return the one made.

        Returns None if another run has covered the story.
        """
        ours = (articles.c.run_id == run.id) & (articles.c.run_key == topic.key)
        with self.db.write() as connection:
            _stop_if_cancelled(connection, run)
            if row := connection.execute(select(articles).where(ours)).first():
                return from_row(Article, row)
            fresh = set(topic.covers) - _covered_identities(connection, run, topic).keys()
            if not fresh and not topic.ordered:
                return None
            article = insert_article(
                connection,
                self.clock,
                run.workflow,
                topic.origin,
                topic.language,
                topic.title,
                run_id=run.id,
                run_key=topic.key,
                topic=to_json(topic),
                dry_run=run.dry_run,
            )
            own = {"article_id": article.id}
            numbered = enumerate(topic.documents, 1)
            sources = [own | {"number": n, "document_id": found} for n, found in numbered]
            upsert(connection, article_sources, sources)
            _mark_covered(connection, run, article.id, fresh)
            return article

    def revive(self, run: Run, article_id: int, topic: Topic) -> bool:
        """Set a failed article to be written again. Return False if its story is now covered."""
        change = update(articles).filter_by(id=article_id)
        with self.db.write() as connection:
            _stop_if_cancelled(connection, run)
            taken = _covered_identities(connection, run, topic)
            fresh = set(topic.covers) - taken.keys()
            if any(other > article_id for other in taken.values()) or not (fresh or topic.ordered):
                connection.execute(change.values(reason=msg("Another run has covered its story.")))
                return False
            connection.execute(change.values(status=ArticleStatus.WRITING, reason=None))
            log_article_change(connection, "article.writing", article_id)
            _mark_covered(connection, run, article_id, fresh)
            return True

    def add_source(self, article_id: int, document_id: int) -> int:
        """Add a document to an article's sources unless it is there, and return its number."""
        own = article_sources.c.article_id == article_id
        query = select(article_sources.c.document_id).where(own).order_by(article_sources.c.number)
        with self.db.write() as connection:
            listed = list(connection.scalars(query))
            if document_id in listed:
                return listed.index(document_id) + 1
            row = {"article_id": article_id, "number": len(listed) + 1, "document_id": document_id}
            upsert(connection, article_sources, [row])
            return len(listed) + 1

    def fail(self, article_id: int, reason: str) -> None:
        """Give up on an unwritten article, and offer its story again."""
        with self.db.write() as connection:
            fail_article(connection, article_id, reason)

    def covered(self, workflow: str) -> dict[str, int]:
        """Map the identity of each item that the workflow has covered to the article's id."""
        query = select(covered.c.identity, covered.c.article_id)
        return dict(map(tuple, self.db.rows(query.where(covered.c.workflow == workflow))))

    def get(self, article_id: int) -> Article:
        """Return an article, or raise `NotFound`."""
        if article := self.db.first(Article, select(articles).where(articles.c.id == article_id)):
            return article
        raise NotFound(
            msg("There is no article {number}.", number=article_id)
            + " "
            + advice(msg("`publisher drafts list` shows them."))
        )

    def topics(self, ids: Collection[int]) -> dict[int, Topic]:
        """Return these articles' topics by article id, leaving out those with none."""
        rows = self.db.rows(select(articles.c.id, articles.c.topic).where(articles.c.id.in_(ids)))
        return {article_id: from_json(Topic, topic) for article_id, topic in rows if topic}

    def of_run(self, run_id: int) -> list[Article]:
        """List the articles that a run started, oldest first."""
        query = select(articles).where(articles.c.run_id == run_id).order_by(articles.c.id)
        return self.db.all(Article, query)

    def latest(
        self, workflow: str | None, statuses: Sequence[ArticleStatus], limit: int
    ) -> list[Article]:
        """List the newest articles, of one workflow and of these statuses if given. No dry runs."""
        query = select(articles).where(~articles.c.dry_run)
        if statuses:
            query = query.where(articles.c.status.in_(statuses))
        if workflow:
            query = query.where(articles.c.workflow == workflow)
        return self.db.all(Article, query.order_by(articles.c.id.desc()).limit(limit))

    def revision(self, article_id: int, number: int) -> Revision:
        """Return one revision of an article, or raise `NotFound`."""
        query = select(revisions).where(
            revisions.c.article_id == article_id, revisions.c.number == number
        )
        if revision := self.db.first(Revision, query):
            return revision
        raise NotFound(
            msg("Article {number} has no revision {revision}.", number=article_id, revision=number)
        )

    def revisions(self, article_id: int) -> list[Revision]:
        """List all of an article's revisions, oldest first."""
        query = select(revisions).filter_by(article_id=article_id).order_by(revisions.c.number)
        return self.db.all(Revision, query)

    def sources(self, article_id: int) -> list[Document]:
        """Return an article's source documents, in the order that citations number them."""
        query = select(documents).join(article_sources).order_by(article_sources.c.number)
        return self.db.all(Document, query.where(article_sources.c.article_id == article_id))

    def list_source_ids(self, article_id: int) -> list[int]:
        """Return the ids of an article's source documents, in the same order."""
        query = select(article_sources.c.document_id).filter_by(article_id=article_id)
        return self.db.values(query.order_by(article_sources.c.number))

    def history(self, article_id: int) -> list[Event]:
        """Return the events recorded for an article, oldest first."""
        query = select(events).where(events.c.article_id == article_id).order_by(events.c.id)
        return self.db.all(Event, query)

    def search(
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

    def list_live_deliveries(self, moment: datetime, limit: int) -> list[ListedDelivery]:
        """List the live deliveries that went live at or after `moment`."""
        live = deliveries.c.status == DeliveryStatus.LIVE
        recent = select(deliveries.c.id).where(deliveries.c.live_at >= moment)
        return self._list_deliveries(limit, deliveries.c.id.in_(recent), live.is_(True))

    def list_stuck_deliveries(self, limit: int) -> list[ListedDelivery]:
        """List held deliveries, and open articles' deliveries that failed or are sent by hand."""
        return self._list_deliveries(limit, NEEDS_A_PERSON)

    def save_image(self, image: Image) -> None:
        """Store a picture under its id, replacing any that has the same."""
        with self.db.write() as connection:
            upsert(connection, images, [asdict(image)])

    def get_images(self, ids: Iterable[str]) -> dict[str, Image]:
        """Return the stored images among these ids, by id."""
        rows = self.db.rows(select(images).where(images.c.id.in_(list(ids))))
        return {row.id: Image(**row._mapping) for row in rows}

    def _list_deliveries(self, limit: int, *only: ColumnElement[bool]) -> list[ListedDelivery]:
        """List the deliveries that meet the conditions, newest first."""
        columns = deliveries.c["article_id", "destination", "status", "url", "live_at"]
        inferred = deliveries.c.inferred.is_not(None).label("is_inferred")
        query = select(*columns, inferred, deliveries.c.release_at, articles.c.title).join(articles)
        return self.db.all(
            ListedDelivery, query.where(*only).order_by(deliveries.c.id.desc()).limit(limit)
        )


def _stop_if_cancelled(connection: Connection, run: Run) -> None:
    """Raise `Interrupted` if the run has been cancelled.

    A story taken after the cancelling would never be freed.
    """
    if connection.scalar(select(runs.c.status).filter_by(id=run.id)) == RunStatus.CANCELLED:
        raise Interrupted


def _covered_identities(connection: Connection, run: Run, topic: Topic) -> dict[str, int]:
    """Map each of the topic's items that is already covered to the article that covers it."""
    query = select(covered.c.identity, covered.c.article_id).filter_by(workflow=run.workflow)
    rows = connection.execute(query.where(covered.c.identity.in_(topic.covers)))
    return {row.identity: row.article_id for row in rows}


def _mark_covered(connection: Connection, run: Run, article_id: int, identities: set[str]) -> None:
    """Record that an article covers these items, unless this is a dry run."""
    if not run.dry_run:
        own = {"article_id": article_id, "workflow": run.workflow}
        upsert(connection, covered, [own | {"identity": each} for each in identities])


def fail_article(connection: Connection, article_id: int, reason: str) -> None:
    """Mark an article failed and free its stories, within the caller's transaction."""
    failing = update(articles).filter_by(id=article_id)
    connection.execute(failing.values(status=ArticleStatus.FAILED, reason=reason))
    log_article_change(connection, "article.failed", article_id, error=reason)
    connection.execute(delete(covered).where(covered.c.article_id == article_id))


def insert_article(
    connection: Connection,
    clock: Clock,
    workflow: str,
    origin: Origin,
    language: Language,
    title: str,
    **more: object,
) -> Article:
    """Insert and return a new article with the status `writing`."""
    statement = insert(articles).values(
        workflow=workflow,
        status=ArticleStatus.WRITING,
        origin=origin,
        language=language,
        title=title,
        created_at=clock(),
        **more,
    )
    article = from_row(Article, connection.execute(statement.returning(articles)).one())
    log_article_change(connection, "article.writing", article.id)
    return article
