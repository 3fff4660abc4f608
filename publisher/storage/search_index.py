"""The search index of a workflow's memory: searchable entries (memos) and their terms."""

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
from publisher.domain.memories import RecallMatch, SearchEntry
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus
from publisher.storage.articles import IS_LATEST
from publisher.storage.database import Database, as_value
from publisher.storage.tables import articles, memo_terms, memos, notes, readings, revisions

_FIELDS = [memos.c[each.name] for each in fields(SearchEntry)]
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
    """A stored memo with its id and search terms."""

    id: int
    memo: SearchEntry
    terms: frozenset[str]


@dataclass(frozen=True)
class SearchIndex:
    """An inverted index over a workflow's articles, imported titles and notes."""

    db: Database

    def articles_behind(self, workflow: str) -> list[int]:
        """Return the ids of the articles whose latest revision is not indexed yet."""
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
        """Return each of these articles with the content of its latest revision."""
        query = select(articles, revisions.c.content).join(revisions, IS_LATEST)
        rows = self.db.rows(query.where(articles.c.id.in_(article_ids)).order_by(articles.c.id))
        return [(as_value(Article, row), from_json(Content, row.content)) for row in rows]

    def history_behind(self, workflow: str) -> list[SearchEntry]:
        """Return memos for the imported past posts that are not indexed, or have changed since."""
        current = select(memos.c.id).where(
            memos.c.reading_id == readings.c.id,
            memos.c.title == readings.c.title,
            memos.c.day.is_not_distinct_from(readings.c.published),
        )
        query = select(*readings.c["id", "title", "published"]).where(
            readings.c.workflow == workflow, readings.c.article_id.is_(None), ~current.exists()
        )
        return [SearchEntry(r.title, day=r.published, reading_id=r.id) for r in self.db.rows(query)]

    def notes_behind(self, workflow: str) -> list[SearchEntry] | None:
        """Return memos for all of the notes if any differs from the index; otherwise None."""
        now = select(notes.c.key, notes.c.value).filter_by(workflow=workflow)
        indexed = select(memos.c.title, memos.c.lead).filter_by(workflow=workflow).where(IS_NOTE)
        indexed = indexed.filter_by(day=None)  # true of every note, and lets an index find them
        wanted, held = (set(map(tuple, self.db.rows(query))) for query in (now, indexed))
        return (
            None
            if wanted == held
            else [SearchEntry(key, lead=text) for key, text in sorted(wanted)]
        )

    def replace(self, workflow: str, fresh: Mapping[SearchEntry, Collection[str]]) -> None:
        """Index these memos with their terms, replacing those of the same articles and readings."""
        article_ids = {memo.article_id for memo in fresh} - {None}
        reading_ids = {memo.reading_id for memo in fresh} - {None}
        old = memos.c.article_id.in_(article_ids) | memos.c.reading_id.in_(reading_ids)
        self._replace(workflow, old, fresh)

    def replace_notes(self, workflow: str, fresh: Mapping[SearchEntry, Collection[str]]) -> None:
        """Replace all of a workflow's indexed notes with these memos and their terms."""
        self._replace(workflow, (memos.c.workflow == workflow) & IS_NOTE, fresh)

    def count(self, workflow: str) -> int:
        """Count a workflow's indexed memos."""
        return int(self.db.values(select(func.count()).where(memos.c.workflow == workflow))[0])

    def frequencies(self, workflow: str, terms: Sequence[str], most: int) -> dict[str, int]:
        """Count the memos that hold each term, counting no further than `most`."""
        size, bound = _bind_terms(terms)
        row = self.db.rows(_frequency_query(size), bound | {"workflow": workflow, "most": most})[0]
        return dict(zip(terms, row, strict=False))

    def holding(self, workflow: str, terms: Sequence[str], most: int, limit: int) -> list[int]:
        """Return the ids of the memos with most of the terms, among the latest `most` for each."""
        size, bound = _bind_terms(terms)
        bound |= {"workflow": workflow, "most": most, "limit": limit}
        return [row[0] for row in self.db.rows(_ranking_query(size), bound)]

    def containing(self, workflow: str, text: str, limit: int) -> list[int]:
        """Return the ids of the memos whose title or note text contains `text`, newest first.

        It reads every title, so it is for what is no term, such as one Chinese character.
        """
        own = select(memos.c.id).filter_by(workflow=workflow)
        titled = own.where(memos.c.title.icontains(text, autoescape=True))
        noted = own.filter_by(day=None).where(
            IS_NOTE, memos.c.lead.icontains(text, autoescape=True)
        )
        found = self.db.values(titled.order_by(memos.c.id.desc()).limit(limit))
        return sorted({*found, *self.db.values(noted)}, reverse=True)[:limit]

    def get(self, ids: Collection[int]) -> list[Indexed]:
        """Return the memos with these ids, with their terms."""
        return self._read_memos(_memos_query().where(memos.c.id.in_(ids)))

    def without_terms(self, ids: Collection[int]) -> dict[int, SearchEntry]:
        """Return these memos by id, without loading their terms."""
        return {n: SearchEntry(*values) for n, *values in self.db.rows(_PLAIN, {"ids": list(ids)})}

    def since(self, workflow: str, day: date, limit: int) -> list[Indexed]:
        """List a workflow's memos dated on or after `day`, newest first."""
        query = _memos_query().where(memos.c.workflow == workflow, memos.c.day >= day)
        return self._read_memos(query.order_by(memos.c.day.desc(), memos.c.id.desc()).limit(limit))

    def of_articles(self, article_ids: Collection[int]) -> list[Indexed]:
        """List the memos of these articles, with their terms."""
        return self._read_memos(_memos_query().where(memos.c.article_id.in_(article_ids)))

    def match(self, memo: SearchEntry) -> RecallMatch:
        """Build the search result for a memo, with its article's present status and reads."""
        status = reason = None
        own = {"article": memo.article_id, "reading": memo.reading_id}
        if memo.article_id:
            status, reason = self.db.rows(_STATE, own)[0]
        return RecallMatch(
            memo.article_id,
            memo.title,
            memo.story if memo.document_id else None,
            memo.day,
            ArticleStatus(status) if status else None,
            self.db.rows(_READS, own)[0][0],
            (reason or "") if status == ArticleStatus.REJECTED else None,
        )

    def _read_memos(self, query: Any) -> list[Indexed]:
        """Run a query for memos, and return each with its id and terms."""
        return [
            Indexed(memo_id, SearchEntry(*values), frozenset(terms.split()))
            for memo_id, terms, *values in self.db.rows(query)
        ]

    def _replace(
        self, workflow: str, old: ColumnElement[bool], fresh: Mapping[SearchEntry, Collection[str]]
    ) -> None:
        """Delete the memos that match `old` and insert `fresh`, with their terms, all at once."""

        def postings(rows: Any) -> list[dict[str, Any]]:
            """Return a row of the terms table for each term of each of these memos."""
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


def _memos_query() -> Any:
    """Build the query for memos and their terms, less failed articles and superseded imports."""
    return select(memos.c.id, memos.c.terms, *_FIELDS).where(_STILL_COUNTS, ~_FAILED)


def _bind_terms(terms: Sequence[str]) -> tuple[int, dict[str, Any]]:
    """Return a number of placeholders, rounded up, and the parameters that bind the terms to them.

    Building a query takes longer than running it, so a few sizes serve, with blanks to spare.
    """
    size = math.ceil(len(terms) / _SLOTS) * _SLOTS
    return size, {f"term{n}": term for n, term in zip_longest(range(size), terms)}


def _term_query(slot: int) -> Any:
    """Build the query for the ids of the memos that hold the term bound to one placeholder."""
    own: dict[str, Any] = {"workflow": bindparam("workflow"), "term": bindparam(f"term{slot}")}
    return select(memo_terms.c.memo_id).filter_by(**own).limit(bindparam("most"))


@lru_cache(maxsize=4)
def _frequency_query(size: int) -> Any:
    """Build the query that counts the memos holding each of `size` terms."""
    counts = (select(func.count()).select_from(_term_query(n).subquery()) for n in range(size))
    return select(*(count.scalar_subquery() for count in counts))


@lru_cache(maxsize=1)
def _ranking_query(size: int) -> Any:
    """Build the query that ranks memos by how many of `size` terms they hold."""
    parts = (_term_query(n).order_by(memo_terms.c.memo_id.desc()).subquery() for n in range(size))
    memo_id = union_all(*map(select, parts)).subquery().c.memo_id
    query = select(memo_id).group_by(memo_id).order_by(func.count().desc(), memo_id.desc())
    return query.limit(bindparam("limit"))
