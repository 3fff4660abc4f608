"""Notes, episodes and readership."""

from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import Select, delete, func, select

from publisher.domain.clock import Clock
from publisher.domain.runs import Episode
from publisher.domain.states import ArticleStatus
from publisher.storage.database import Database, upsert
from publisher.storage.tables import articles, episodes, notes, readings


@dataclass(frozen=True)
class Reading:
    subject: str  # tells one published article from another
    article_id: int | None  # None for an article that we did not write
    title: str
    published: date | None
    reads: int


@dataclass(frozen=True)
class Written:
    """One of our articles, with its reads where known."""

    id: int
    title: str
    status: ArticleStatus
    created_at: datetime
    reason: str | None
    reads: int | None


@dataclass(frozen=True)
class Memories:
    db: Database
    clock: Clock

    def set_note(self, workflow: str, key: str, value: str) -> None:
        row = {"workflow": workflow, "key": key, "value": value, "updated_at": self.clock()}
        with self.db.write() as connection:
            upsert(connection, notes, [row])

    def forget_note(self, workflow: str, key: str) -> bool:
        named = (notes.c.workflow == workflow) & (notes.c.key == key)
        return bool(self.db.change(delete(notes).where(named)))

    def notes(self, workflow: str) -> dict[str, str]:
        """The latest first."""
        query = select(notes.c.key, notes.c.value).where(notes.c.workflow == workflow)
        return dict(map(tuple, self.db.rows(query.order_by(notes.c.updated_at.desc()))))

    def save_episode(self, workflow: str, episode: Episode) -> None:
        with self.db.write() as connection:
            upsert(connection, episodes, [vars(episode) | {"workflow": workflow}])

    def episodes(self, workflow: str, limit: int) -> list[Episode]:
        query = select(episodes).where(episodes.c.workflow == workflow)
        return self.db.all(Episode, query.order_by(episodes.c.run_id.desc()).limit(limit))

    def readings(self, workflow: str, limit: int | None = None) -> list[Reading]:
        """The most read first."""
        query = select(readings).filter_by(workflow=workflow).where(readings.c.reads.is_not(None))
        return self.db.all(Reading, query.order_by(readings.c.reads.desc()).limit(limit))

    def written(
        self, workflow: str, limit: int | None = None, status: ArticleStatus | None = None
    ) -> list[Written]:
        """The latest first."""
        reads = select(func.max(readings.c.reads)).where(readings.c.article_id == articles.c.id)
        columns = articles.c["id", "title", "status", "created_at", "reason"]
        query = self._finished(select(*columns, reads.scalar_subquery().label("reads")), workflow)
        if status:
            query = query.where(articles.c.status == status)
        return self.db.all(Written, query.limit(limit))

    @staticmethod
    def _finished(query: Select, workflow: str) -> Select:  # type: ignore[type-arg]
        ours = (articles.c.workflow == workflow) & (articles.c.revision > 0) & ~articles.c.dry_run
        return query.where(ours).order_by(articles.c.id.desc())
