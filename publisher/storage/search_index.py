"""The search index of memory: memos, the terms in them, and what they do not reflect yet."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, insert, select, union_all

from publisher.domain.articles import Article
from publisher.domain.journal import from_json
from publisher.domain.posts import Content
from publisher.domain.recall import Match, Memo
from publisher.domain.states import ArticleStatus
from publisher.storage.articles import IS_LATEST
from publisher.storage.database import Database, as_value
from publisher.storage.tables import articles, memo_terms, memos, notes, readings, revisions

_FIELDS = [memos.c[each.name] for each in fields(Memo)]
IS_NOTE = memos.c.article_id.is_(None) & memos.c.reading_id.is_(None)
# An imported row may turn out to be one of our articles, which has a memo of its own.
_STILL_COUNTS = ~(
    select(readings.c.id)
    .where(readings.c.id == memos.c.reading_id, readings.c.article_id.is_not(None))
    .exists()
)
# A failed article's story is offered again, and must not pass for a repeat of it.
_FAILED = exists().where(
    articles.c.id == memos.c.article_id, articles.c.status == ArticleStatus.FAILED
)
_PLAIN = select(memos.c.id, *_FIELDS).where(
    memos.c.id.in_(bindparam("ids")), _STILL_COUNTS, ~_FAILED
)
_STATE = select(articles.c.status, articles.c.reason).filter_by(id=bindparam("article"))
_READS = select(func.max(readings.c.reads)).where(
    (readings.c.article_id == bindparam("article")) | (readings.c.id == bindparam("reading"))
)
_SLOTS = 16


@dataclass(frozen=True)
class Indexed:
    id: int
    memo: Memo
    terms: frozenset[str]


@dataclass(frozen=True)
class SearchIndex:
    db: Database

    def articles_behind(self, workflow: str) -> list[int]:
        """Those whose latest revision has no memo."""
        # Revisions only rise, and each article has one memo of the whole: equal sums mean none.
        made = select(func.sum(articles.c.revision)).filter_by(workflow=workflow, dry_run=False)
        held = select(func.sum(memos.c.revision)).filter_by(workflow=workflow, document_id=None)
        if self.db.values(made) == self.db.values(held):
            return []
        current = select(memos.c.id).where(
            memos.c.article_id == articles.c.id, memos.c.revision == articles.c.revision
        )
        query = select(articles.c.id).filter_by(workflow=workflow)
        written = query.where(articles.c.revision > 0, ~articles.c.dry_run, ~current.exists())
        return sorted(self.db.values(written))

    def texts_of(self, article_ids: Collection[int]) -> list[tuple[Article, Content]]:
        query = select(articles, revisions.c.content).join(revisions, IS_LATEST)
        rows = self.db.rows(query.where(articles.c.id.in_(article_ids)).order_by(articles.c.id))
        return [(as_value(Article, row), from_json(Content, row.content)) for row in rows]

    def history_behind(self, workflow: str) -> list[Memo]:
        current = select(memos.c.id).where(
            memos.c.reading_id == readings.c.id,
            memos.c.title == readings.c.title,
            memos.c.day.is_not_distinct_from(readings.c.published),
        )
        query = select(*readings.c["id", "title", "published"]).where(
            readings.c.workflow == workflow, readings.c.article_id.is_(None), ~current.exists()
        )
        return [Memo(r.title, day=r.published, reading_id=r.id) for r in self.db.rows(query)]

    def notes_behind(self, workflow: str) -> list[Memo] | None:
        """All of the notes, if any has changed."""
        now = select(notes.c.key, notes.c.value).filter_by(workflow=workflow)
        indexed = select(memos.c.title, memos.c.lead).filter_by(workflow=workflow).where(IS_NOTE)
        indexed = indexed.filter_by(day=None)  # true of every note, and lets an index find them
        wanted, held = (set(map(tuple, self.db.rows(query))) for query in (now, indexed))
        return None if wanted == held else [Memo(key, lead=text) for key, text in sorted(wanted)]

    def replace(self, workflow: str, fresh: Mapping[Memo, Collection[str]]) -> None:
        """Each with its terms, in place of the memos of the same articles and imported rows."""
        article_ids = {memo.article_id for memo in fresh} - {None}
        reading_ids = {memo.reading_id for memo in fresh} - {None}
        old = memos.c.article_id.in_(article_ids) | memos.c.reading_id.in_(reading_ids)
        self._replace(workflow, old, fresh)

    def replace_notes(self, workflow: str, fresh: Mapping[Memo, Collection[str]]) -> None:
        self._replace(workflow, (memos.c.workflow == workflow) & IS_NOTE, fresh)

    def count(self, workflow: str) -> int:
        return int(self.db.values(select(func.count()).where(memos.c.workflow == workflow))[0])

    def frequencies(self, workflow: str, terms: Sequence[str], most: int) -> dict[str, int]:
        """How many memos hold each term, counting no further than `most`."""
        size, bound = _slots(terms)
        row = self.db.rows(_counting(size), bound | {"workflow": workflow, "most": most})[0]
        return dict(zip(terms, row, strict=False))

    def holding(self, workflow: str, terms: Sequence[str], most: int, limit: int) -> list[int]:
        """The memos with most of the terms, among the latest `most` that hold each."""
        size, bound = _slots(terms)
        bound |= {"workflow": workflow, "most": most, "limit": limit}
        return [row[0] for row in self.db.rows(_ranking(size), bound)]

    def containing(self, workflow: str, text: str, limit: int) -> list[int]:
        """Reads every title: for what is no term, such as one Chinese character."""
        own = select(memos.c.id).filter_by(workflow=workflow)
        titled = own.where(memos.c.title.icontains(text, autoescape=True))
        noted = own.filter_by(day=None).where(
            IS_NOTE, memos.c.lead.icontains(text, autoescape=True)
        )
        found = self.db.values(titled.order_by(memos.c.id.desc()).limit(limit))
        return sorted({*found, *self.db.values(noted)}, reverse=True)[:limit]

    def get(self, ids: Collection[int]) -> list[Indexed]:
        return self._read(_indexed().where(memos.c.id.in_(ids)))

    def without_terms(self, ids: Collection[int]) -> dict[int, Memo]:
        return {n: Memo(*values) for n, *values in self.db.rows(_PLAIN, {"ids": list(ids)})}

    def since(self, workflow: str, day: date, limit: int) -> list[Indexed]:
        """The latest first."""
        query = _indexed().where(memos.c.workflow == workflow, memos.c.day >= day)
        return self._read(query.order_by(memos.c.day.desc(), memos.c.id.desc()).limit(limit))

    def of_articles(self, article_ids: Collection[int]) -> list[Indexed]:
        return self._read(_indexed().where(memos.c.article_id.in_(article_ids)))

    def match(self, memo: Memo) -> Match:
        """With what may have changed since it was indexed."""
        status = reason = None
        own = {"article": memo.article_id, "reading": memo.reading_id}
        if memo.article_id:
            status, reason = self.db.rows(_STATE, own)[0]
        return Match(
            memo.article_id,
            memo.title,
            memo.story if memo.document_id else None,
            memo.day,
            ArticleStatus(status) if status else None,
            self.db.rows(_READS, own)[0][0],
            (reason or "") if status == ArticleStatus.REJECTED else None,
        )

    def _read(self, query: Any) -> list[Indexed]:
        return [
            Indexed(memo_id, Memo(*values), frozenset(terms.split()))
            for memo_id, terms, *values in self.db.rows(query)
        ]

    def _replace(
        self, workflow: str, old: ColumnElement[bool], fresh: Mapping[Memo, Collection[str]]
    ) -> None:
        def postings(rows: Any) -> list[dict[str, Any]]:
            pairs = sorted((term, row.id) for row in rows for term in row.terms.split())
            return [{"workflow": workflow, "term": term, "memo_id": n} for term, n in pairs]

        written = memos.c.id, memos.c.terms
        rows = [vars(memo) | {"terms": " ".join(terms)} for memo, terms in fresh.items()]
        with self.db.write() as connection:
            if gone := postings(connection.execute(delete(memos).where(old).returning(*written))):
                each = delete(memo_terms).where(*(c == bindparam(c.name) for c in memo_terms.c))
                connection.execute(each, gone)
            adding = insert(memos).values(workflow=workflow).returning(*written)
            if rows and (added := postings(connection.execute(adding, rows))):
                connection.execute(insert(memo_terms), added)


def _indexed() -> Any:
    return select(memos.c.id, memos.c.terms, *_FIELDS).where(_STILL_COUNTS, ~_FAILED)


def _slots(terms: Sequence[str]) -> tuple[int, dict[str, Any]]:
    """Building a query takes longer than running it, so a few sizes serve, with blanks to spare."""
    size = math.ceil(len(terms) / _SLOTS) * _SLOTS
    return size, {f"term{n}": term for n, term in zip_longest(range(size), terms)}


def _holders(slot: int) -> Any:
    own: dict[str, Any] = {"workflow": bindparam("workflow"), "term": bindparam(f"term{slot}")}
    return select(memo_terms.c.memo_id).filter_by(**own).limit(bindparam("most"))


@lru_cache(maxsize=4)
def _counting(size: int) -> Any:
    counts = (select(func.count()).select_from(_holders(n).subquery()) for n in range(size))
    return select(*(count.scalar_subquery() for count in counts))


@lru_cache(maxsize=1)
def _ranking(size: int) -> Any:
    parts = (_holders(n).order_by(memo_terms.c.memo_id.desc()).subquery() for n in range(size))
    memo_id = union_all(*map(select, parts)).subquery().c.memo_id
    query = select(memo_id).group_by(memo_id).order_by(func.count().desc(), memo_id.desc())
    return query.limit(bindparam("limit"))
