"""Starts an article's edition in the other language, and finds the pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, delete, select, update

from publisher.domain.articles import Article, Event, Origin
from publisher.domain.editions import LEFT_UNCHANGED, LEFT_UP, TRANSLATE, get_other_language
from publisher.domain.journal import JsonValue, to_json
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus
from publisher.domain.time import Clock
from publisher.storage.articles import insert_article
from publisher.storage.database import Database, from_row
from publisher.storage.runs import UNFINISHED, Runs
from publisher.storage.tables import articles, events, runs

_CHANGES = ("edited", ArticleStatus.WITHDRAWN, ArticleStatus.REJECTED)


@dataclass(frozen=True)
class Editions:
    """Keeps each article to one edition, which has one run at a time."""

    db: Database
    clock: Clock

    def take_back_dismissal(self, article_id: int, event: Event) -> None:
        """Delete the record that an article is to stay as it is, so that it is asked again."""
        named = {"article_id": article_id, "at": event.at, "action": event.action}
        dismissals = events.c.action.in_((LEFT_UNCHANGED, LEFT_UP))
        self.db.change(delete(events).filter_by(**named).where(dismissals))

    def find_other(self, article: Article) -> Article | None:
        """Return an edition's original, or an original's edition if it has one."""
        if article.original_id:
            return self.db.first(Article, select(articles).filter_by(id=article.original_id))
        return self.db.first(Article, select(articles).filter_by(original_id=article.id))

    def start(self, original: Article, take_snapshot: Callable[[Article], JsonValue]) -> Article:
        """Create the original's edition unless it has one, and queue its run unless one goes on."""
        with self.db.write() as connection:
            found = connection.execute(select(articles).filter_by(original_id=original.id)).first()
            edition = from_row(Article, found) if found else self._insert(connection, original)
            if connection.scalar(select(runs.c.id).filter_by(id=edition.run_id).where(UNFINISHED)):
                return edition
            if not edition.revision:
                edition = replace(edition, status=ArticleStatus.WRITING, reason=None)
            run = Runs(self.db, self.clock).insert(
                connection,
                original.workflow,
                take_snapshot(edition),
                dry_run=False,
                follow_up=TRANSLATE,
                article_id=edition.id,
            )
            change = update(articles).filter_by(id=edition.id)
            connection.execute(
                change.values(run_id=run.id, status=edition.status, reason=edition.reason)
            )
            return replace(edition, run_id=run.id)

    def _insert(self, connection: Connection, original: Article) -> Article:
        """Insert an unwritten edition. It has its original's topic, but covers no story itself."""
        language = get_other_language(original.language)
        topic = original.topic and replace(
            original.topic, language=language, covers=(), forecast=None, predicted=None
        )
        return insert_article(
            connection,
            self.clock,
            original.workflow,
            Origin.MODEL,
            language,
            original.title,
            topic=to_json(topic),
            original_id=original.id,
        )

    def save_credits(self, edition: Article, credits: Sequence[tuple[str, str]]) -> None:
        """Store how an edition words each credit of the publication's own material."""
        if edition.topic and credits:
            topic = to_json(replace(edition.topic, credits=tuple(credits)))
            self.db.change(update(articles).filter_by(id=edition.id).values(topic=topic))

    def revive(self, run: Run) -> None:
        """Set the edition that this run failed to write to be written again."""
        failed = update(articles).filter_by(run_id=run.id, status=ArticleStatus.FAILED)
        self.db.change(failed.values(status=ArticleStatus.WRITING, reason=None))

    def list_changed_since(self, moment: datetime, limit: int) -> list[Article]:
        """List the editions that were edited or given up since then, or whose originals were."""
        changed = select(events.c.id).where(
            events.c.article_id.in_([articles.c.id, articles.c.original_id]),
            events.c.action.in_(_CHANGES),
            events.c.at >= moment,
        )
        query = select(articles).where(articles.c.original_id > 0, changed.exists())
        return self.db.all(Article, query.order_by(articles.c.original_id.desc()).limit(limit))

    def list_translated_since(self, moment: datetime, limit: int) -> list[Article]:
        """List the editions whose latest translation ended since then."""
        query = select(articles).join(runs, runs.c.id == articles.c.run_id)
        recent = query.where(runs.c.follow_up == TRANSLATE, runs.c.finished_at >= moment)
        return self.db.all(Article, recent.order_by(articles.c.id.desc()).limit(limit))
