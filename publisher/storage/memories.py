"""Notes, episodes, and the latest articles as memory recalls them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from publisher.domain.memories import Note
from publisher.domain.runs import Episode
from publisher.domain.states import ArticleStatus
from publisher.domain.time import Clock
from publisher.storage.database import Database, upsert
from publisher.storage.tables import articles, episodes, notes, readings


@dataclass(frozen=True)
class RememberedArticle:
    """One of our articles, with its reads where known."""

    id: int
    title: str
    created_at: datetime
    reason: str | None
    reads: int | None


@dataclass(frozen=True)
class Memories:
    """Stores a workflow's notes and run summaries, and recalls its latest articles."""

    db: Database
    clock: Clock

    def set_note(self, workflow: str, key: str, value: str) -> None:
        """Store a note, replacing the text of any with the same key."""
        row = {"workflow": workflow, "key": key, "value": value, "updated_at": self.clock()}
        with self.db.write() as connection:
            upsert(connection, notes, [row])

    def add_note(self, workflow: str, key: str, value: str) -> bool:
        """Store a new note. Return False if the key is taken."""
        row = {"workflow": workflow, "key": key, "value": value, "updated_at": self.clock()}
        try:
            return bool(self.db.change(insert(notes).values(row)))
        except IntegrityError:
            return False

    def reword_note(self, workflow: str, key: str, was: str, value: str) -> bool:
        """Replace a note's text. Return False if its text is no longer `was`."""
        unchanged = update(notes).filter_by(workflow=workflow, key=key, value=was)
        return bool(self.db.change(unchanged.values(value=value, updated_at=self.clock())))

    def forget_note(self, workflow: str, key: str) -> bool:
        """Delete a note. Return False if there is none."""
        named = (notes.c.workflow == workflow) & (notes.c.key == key)
        return bool(self.db.change(delete(notes).where(named)))

    def pin_note(self, workflow: str, key: str, pinned: bool) -> bool:
        """Pin or unpin a note. Return False if there is none."""
        named = update(notes).filter_by(workflow=workflow, key=key)
        return bool(self.db.change(named.values(pinned=pinned)))

    def notes(self, workflow: str) -> list[Note]:
        """List a workflow's notes: the pinned first, then the newest."""
        order = notes.c.pinned.desc(), notes.c.updated_at.desc()
        return self.db.all(Note, select(notes).filter_by(workflow=workflow).order_by(*order))

    def save_episode(self, workflow: str, episode: Episode) -> None:
        """Store the summary of a run, replacing any earlier one for that run."""
        with self.db.write() as connection:
            upsert(connection, episodes, [vars(episode) | {"workflow": workflow}])

    def episodes(self, workflow: str, limit: int) -> list[Episode]:
        """List the summaries of a workflow's latest runs, newest first."""
        query = select(episodes).where(episodes.c.workflow == workflow)
        return self.db.all(Episode, query.order_by(episodes.c.run_id.desc()).limit(limit))

    def titles(self, article_ids: Collection[int]) -> dict[int, str]:
        """Return these articles' titles, by id."""
        query = select(articles.c.id, articles.c.title).where(articles.c.id.in_(article_ids))
        return {row.id: row.title for row in self.db.rows(query)}

    def written(self, workflow: str, limit: int) -> list[RememberedArticle]:
        """List a workflow's latest written articles, newest first."""
        return self._latest_articles(workflow, limit)

    def rejected(self, workflow: str, limit: int) -> list[RememberedArticle]:
        """List the latest articles that the editor rejected with a reason, newest first."""
        rejected = articles.c.status == ArticleStatus.REJECTED
        return self._latest_articles(workflow, limit, rejected, articles.c.reason.is_not(None))

    def _latest_articles(
        self, workflow: str, limit: int, *only: ColumnElement[bool]
    ) -> list[RememberedArticle]:
        """List the newest written articles that meet the conditions, with their reads."""
        reads = select(func.max(readings.c.reads)).where(readings.c.article_id == articles.c.id)
        columns = articles.c["id", "title", "created_at", "reason"]
        query = select(*columns, reads.scalar_subquery().label("reads")).where(
            articles.c.workflow == workflow, articles.c.revision > 0, ~articles.c.dry_run, *only
        )
        return self.db.all(RememberedArticle, query.order_by(articles.c.id.desc()).limit(limit))
