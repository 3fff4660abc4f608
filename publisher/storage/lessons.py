"""Style lessons, and how far the editor's decisions have been studied for them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, Select, delete, insert, select, update

from publisher.domain.memories import Lesson, LessonUpdate
from publisher.domain.states import ArticleStatus
from publisher.domain.time import Clock
from publisher.storage.database import Database, as_value, upsert
from publisher.storage.tables import articles, events, lessons, studied

MAX_LEARNT = 8  # beside those that are pinned
_ARTICLES_KEPT = 50
_DECISIONS = (ArticleStatus.APPROVED, ArticleStatus.REJECTED, "published")


@dataclass(frozen=True)
class Decision:
    """An editor's approval, rejection or publication of an article, to draw lessons from."""

    id: int  # of its event
    article_id: int
    action: str
    detail: dict[str, str]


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

    def add(self, workflow: str, text: str) -> None:
        """Add a lesson that the editor wrote, pinned so that no model changes it."""
        own = insert(lessons).values(workflow=workflow, text=text, pinned=True, articles=[])
        self.db.change(own.values(updated_at=self.clock()))

    def reword(self, workflow: str, lesson_id: int, was: str, text: str) -> bool:
        """Replace a lesson's text and pin it. Return False if its text is no longer `was`."""
        own = update(lessons).filter_by(workflow=workflow, id=lesson_id, deleted=False, text=was)
        return bool(self.db.change(own.values(text=text, pinned=True, updated_at=self.clock())))

    def unstudied(self, workflow: str, limit: int) -> list[Decision]:
        """List the editor's decisions that no lessons have been drawn from yet, oldest first."""
        done = next(iter(self.db.values(_last_studied_query(workflow))), 0)
        query = select(events).join(articles).order_by(events.c.id).limit(limit)
        ours = articles.c.workflow == workflow, events.c.action.in_(_DECISIONS)
        return self.db.all(Decision, query.where(events.c.id > done, *ours))

    def revision_studied(self, decision: Decision) -> int:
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
            upsert(connection, studied, [{"workflow": workflow, "event_id": up_to}])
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
            before = as_value(Lesson, row)
            values["articles"] = sorted({*before.articles, *taught.articles})[-_ARTICLES_KEPT:]
            values["text"] = before.text if before.pinned else taught.text
            connection.execute(update(lessons).filter_by(id=taught.id).values(**values))


def _active_lessons_query(workflow: str) -> Select:  # type: ignore[type-arg]
    """Build the query for a workflow's undeleted lessons: pinned first, then the newest."""
    order = lessons.c.pinned.desc(), lessons.c.updated_at.desc(), lessons.c.id.desc()
    return select(lessons).filter_by(workflow=workflow, deleted=False).order_by(*order)


def _last_studied_query(workflow: str) -> Select:  # type: ignore[type-arg]
    """Build the query for the id of the last event that lessons were drawn from."""
    return select(studied.c.event_id).filter_by(workflow=workflow)
