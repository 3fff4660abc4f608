"""Stores a workflow's memory: its notes, the summaries of its runs, and its style lessons."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select, update
from sqlalchemy.exc import IntegrityError

from publisher.domain.memories import Lesson, LessonUpdate, Note
from publisher.domain.runs import Episode
from publisher.domain.states import ArticleStatus
from publisher.domain.time import Clock
from publisher.storage.articles import IS_ORIGINAL
from publisher.storage.database import Database, from_row, upsert
from publisher.storage.readings import IS_COUNTED
from publisher.storage.tables import (
    articles,
    episodes,
    events,
    lesson_progress,
    lessons,
    notes,
    readings,
)

MAX_LEARNT = 8  # beside those that are pinned
_MAX_ARTICLES_PER_LESSON = 50
_DECISIONS = (ArticleStatus.APPROVED, ArticleStatus.REJECTED, "published")


@dataclass(frozen=True)
class RememberedArticle:
    """One of our articles, with its reads where known."""

    id: int
    title: str
    created_at: datetime
    reason: str | None
    reads: int | None


@dataclass(frozen=True)
class EditorDecision:
    """An editor's approval, rejection or publication of an article, to draw lessons from."""

    id: int  # of its event
    article_id: int
    action: str
    detail: dict[str, str]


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
        own = readings.c.article_id == articles.c.id
        reads = select(func.max(readings.c.reads)).where(own, IS_COUNTED)
        columns = articles.c["id", "title", "created_at", "reason"]
        query = select(*columns, reads.scalar_subquery().label("reads")).where(
            articles.c.workflow == workflow, articles.c.revision > 0, ~articles.c.dry_run, *only
        )
        newest = query.where(IS_ORIGINAL).order_by(articles.c.id.desc())
        return self.db.all(RememberedArticle, newest.limit(limit))


@dataclass(frozen=True)
class Lessons:
    """Stores each workflow's style lessons."""

    db: Database
    clock: Clock

    def active(self, workflow: str) -> list[Lesson]:
        """List the lessons in force: the pinned first, then those most lately confirmed."""
        return self.db.all(Lesson, _active_lessons_query(workflow))

    def deleted(self, workflow: str) -> list[str]:
        """Return the texts of the lessons that the editor deleted, newest first."""
        query = select(lessons.c.text).filter_by(workflow=workflow, deleted=True)
        return self.db.values(query.order_by(lessons.c.updated_at.desc()))

    def change(self, workflow: str, lesson_id: int, **values: object) -> bool:
        """Set columns of a lesson. Return False if it is missing or deleted."""
        own = update(lessons).filter_by(workflow=workflow, id=lesson_id, deleted=False)
        return bool(self.db.change(own.values(updated_at=self.clock(), **values)))

    def undelete(self, workflow: str, lesson: Lesson) -> None:
        """Put a deleted lesson back in force, in its old place."""
        own = update(lessons).filter_by(workflow=workflow, id=lesson.id, deleted=True)
        self.db.change(own.values(deleted=False, updated_at=lesson.updated_at))

    def add(self, workflow: str, text: str) -> None:
        """Add a lesson that the editor wrote, pinned so that no model changes it."""
        own = insert(lessons).values(workflow=workflow, text=text, pinned=True, articles=[])
        self.db.change(own.values(updated_at=self.clock()))

    def reword(self, workflow: str, lesson_id: int, was: str, text: str) -> bool:
        """Replace a lesson's text and pin it. Return False if its text is no longer `was`."""
        own = update(lessons).filter_by(workflow=workflow, id=lesson_id, deleted=False, text=was)
        return bool(self.db.change(own.values(text=text, pinned=True, updated_at=self.clock())))

    def list_new_decisions(self, workflow: str, limit: int) -> list[EditorDecision]:
        """List the editor's decisions that no lessons have been drawn from yet, oldest first."""
        done = next(iter(self.db.values(_last_studied_query(workflow))), 0)
        query = select(events).join(articles).order_by(events.c.id).limit(limit)
        ours = articles.c.workflow == workflow, IS_ORIGINAL, events.c.action.in_(_DECISIONS)
        return self.db.all(EditorDecision, query.where(events.c.id > done, *ours))

    def last_approved_revision(self, decision: EditorDecision) -> int:
        """Return the article's latest revision approved before this decision, or 0."""
        query = select(events.c.detail).filter_by(
            article_id=decision.article_id, action=ArticleStatus.APPROVED
        )
        earlier = self.db.values(query.where(events.c.id < decision.id))
        return max((int(detail["revision"]) for detail in earlier), default=0)

    def learn(
        self,
        workflow: str,
        up_to: int,
        taught: Sequence[LessonUpdate] = (),
        drop: Collection[int] = (),
    ) -> None:
        """Save the `taught` lessons, delete those in `drop`, and mark events studied to `up_to`.

        Only the latest `MAX_LEARNT` unpinned lessons are kept. What the editor has pinned or
        deleted meanwhile stays so.
        """
        with self.db.write() as connection:
            up_to = max(up_to, connection.scalar(_last_studied_query(workflow)) or 0)
            upsert(connection, lesson_progress, [{"workflow": workflow, "event_id": up_to}])
            learnt = {"workflow": workflow, "pinned": False, "deleted": False}
            connection.execute(delete(lessons).filter_by(**learnt).where(lessons.c.id.in_(drop)))
            for each in taught:
                self._save_taught(connection, workflow, each)
            kept = list(connection.scalars(_active_lessons_query(workflow).filter_by(pinned=False)))
            connection.execute(delete(lessons).where(lessons.c.id.in_(kept[MAX_LEARNT:])))

    def _save_taught(self, connection: Connection, workflow: str, taught: LessonUpdate) -> None:
        """Insert a new lesson, or update a confirmed one. A pinned lesson keeps its text."""
        values = {"text": taught.text, "articles": taught.articles, "updated_at": self.clock()}
        if taught.id is None:
            connection.execute(insert(lessons).values(workflow=workflow, **values))
        elif row := connection.execute(
            _active_lessons_query(workflow).filter_by(id=taught.id)
        ).first():
            before = from_row(Lesson, row)
            values["articles"] = sorted({*before.articles, *taught.articles})[
                -_MAX_ARTICLES_PER_LESSON:
            ]
            values["text"] = before.text if before.pinned else taught.text
            connection.execute(update(lessons).filter_by(id=taught.id).values(**values))


def _active_lessons_query(workflow: str) -> Select:  # type: ignore[type-arg]
    """Build the query for a workflow's undeleted lessons: pinned first, then the newest."""
    order = lessons.c.pinned.desc(), lessons.c.updated_at.desc(), lessons.c.id.desc()
    return select(lessons).filter_by(workflow=workflow, deleted=False).order_by(*order)


def _last_studied_query(workflow: str) -> Select:  # type: ignore[type-arg]
    """Build the query for the id of the last event that lessons were drawn from."""
    return select(lesson_progress.c.event_id).filter_by(workflow=workflow)
