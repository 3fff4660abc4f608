"""Finds a post whose count an editor wants to see or correct, and the articles that it may be."""

import re
from dataclasses import dataclass, fields
from datetime import date, datetime

from sqlalchemy import ColumnElement, and_, or_, select

from publisher.domain.text import fold
from publisher.storage.database import Database
from publisher.storage.tables import articles, readings


@dataclass(frozen=True)
class FoundPost:
    """A post with what is known of its reads, whether or not they count."""

    id: int  # of its reading
    article_id: int | None
    destination: str
    title: str
    published: date | None
    reads: int | None
    score: float | None
    contested: bool  # it counts nowhere, as it is in question or ignored
    question: str | None

    @property
    def ignored(self) -> bool:
        """Whether an editor said never to count it."""
        return self.contested and not self.question


@dataclass(frozen=True)
class ArticleChoice:
    """An article that a post can be matched to."""

    id: int
    title: str
    created_at: datetime


@dataclass(frozen=True)
class PostSearch:
    """Queries behind the lists of posts."""

    db: Database

    def find(self, workflow: str, words: str, only: slice) -> list[FoundPost]:
        """Return one page of the posts whose title, or whose article's, has all the words."""
        typed = re.findall(r"\w+", words) or words.split()
        query = select(readings.c.id).where(readings.c.workflow == workflow)
        if typed:
            ours = select(readings.c.id).where(
                readings.c.article_id.in_(
                    select(articles.c.id).where(*(_has(articles.c.title, each) for each in typed))
                )
            )
            held = and_(*(_has(readings.c.title, each) for each in typed))
            query = query.where(held | readings.c.id.in_(ours))
        order = readings.c.published.desc().nulls_last(), readings.c.id.desc()
        # Ids first, so that the search reads an index and no whole row.
        ids = self.db.values(query.order_by(*order).slice(only.start, only.stop))
        columns = select(*(readings.c[each.name] for each in fields(FoundPost)))
        rows = self.db.rows(columns.where(readings.c.id.in_(ids)).order_by(*order))
        return [FoundPost(*row) for row in rows]

    def list_articles_before(
        self, workflow: str, moment: datetime, limit: int
    ) -> list[ArticleChoice]:
        """Return the workflow's last finished articles from before that moment, latest first."""
        query = (
            select(*articles.c["id", "title", "created_at"])
            .where(articles.c.workflow == workflow, articles.c.created_at < moment)
            .where(~articles.c.dry_run, articles.c.revision > 0)
            .order_by(articles.c.created_at.desc())
        )
        return [ArticleChoice(*row) for row in self.db.rows(query.limit(limit))]


def _has(title: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """Match a title that has the word, as typed or without its full-width forms."""
    return or_(*(title.icontains(each, autoescape=True) for each in sorted({word, fold(word)})))
