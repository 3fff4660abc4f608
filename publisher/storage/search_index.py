"""The search index of a workflow's memory: its entries, their terms and their embeddings."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, func, select

from publisher.domain.memories import ARCHIVE, RecallMatch, SearchEntry
from publisher.domain.states import ArticleStatus
from publisher.storage.database import Database, upsert
from publisher.storage.tables import articles, readings, search_entries, search_vectors
from publisher.storage.word_search import WordMatches, match_words

# A reading that waits for an editor's answer is found by no search, and covers no story.
IS_SETTLED = ~readings.c.contested
# No note has a day, and saying so lets an index find them.
IS_NOTE = and_(
    *(each.is_(None) for each in search_entries.c["day", "article_id", "reading_id", "post_id"])
)
_FIELDS = [search_entries.c[each.name] for each in fields(SearchEntry)]
_AMONG = search_entries.c.id.in_(bindparam("ids"))
_PLAIN = select(search_entries.c.id, *_FIELDS).where(_AMONG)
_WITH_TERMS = select(search_entries.c.id, search_entries.c.terms, *_FIELDS)
# The title under which an article was sent finds it, but tells no story of its own.
_STORIES = _WITH_TERMS.where(
    (search_entries.c.article_id.is_(None) | search_entries.c.reading_id.is_(None)).is_(True)
)
_DAYS = select(*search_entries.c["id", "day"]).where(_AMONG)
_OF_WORKFLOW = search_entries.c.workflow == bindparam("workflow")
_NOTES = select(search_entries.c.id, *_FIELDS).where(_OF_WORKFLOW, IS_NOTE)
_LATEST = (
    select(search_entries.c.id)
    .where(_OF_WORKFLOW, search_entries.c.day.is_not(None))
    .order_by(search_entries.c.day.desc())
    .limit(bindparam("limit"))
)
_STATE = select(*articles.c["status", "reason", "title"]).filter_by(id=bindparam("article"))
_READS = select(func.max(readings.c.reads)).where(
    (readings.c.article_id == bindparam("article")) | (readings.c.id == bindparam("reading")),
    IS_SETTLED,
)
Sketches = tuple[Sequence[int], bytes]


@dataclass(frozen=True)
class IndexedEntry:
    """A stored entry with its id and search terms."""

    id: int
    entry: SearchEntry
    terms: frozenset[str]


@dataclass(frozen=True)
class SearchIndex:
    """Reads the inverted index over a workflow's articles, imported titles and notes."""

    db: Database

    def count(self, workflow: str) -> int:
        """Count a workflow's indexed entries, with the archive's."""
        query = select(func.count()).where(search_entries.c.workflow.in_([workflow, ARCHIVE]))
        return int(self.db.values(query)[0])

    def match_words(self, workflow: str, query: str) -> WordMatches:
        """Find how much of a query each entry of a workflow, or of `ARCHIVE`, holds."""
        with self.db.connect() as connection:
            return match_words(connection, workflow, query)

    def list_notes(self, workflow: str) -> dict[int, SearchEntry]:
        """Return the entries of a workflow's notes, by id."""
        rows = self.db.rows(_NOTES, {"workflow": workflow})
        return {entry_id: SearchEntry(*values) for entry_id, *values in rows}

    def list_latest(self, workflow: str, limit: int) -> list[int]:
        """List the ids of a workflow's latest entries, going by their days."""
        return self.db.values(_LATEST, {"workflow": workflow, "limit": limit})

    def find_days(self, ids: Collection[int]) -> dict[int, date | None]:
        """Return the day of each of these entries that is still there, by id."""
        return dict(map(tuple, self.db.rows(_DAYS, {"ids": list(ids)})))

    def get(self, ids: Collection[int]) -> list[IndexedEntry]:
        """Return the entries with these ids, with their terms."""
        return self._read_entries(_WITH_TERMS.where(search_entries.c.id.in_(ids)))

    def load(self, ids: Sequence[int]) -> list[SearchEntry]:
        """Load entries in this order, without their terms."""
        found = {n: SearchEntry(*values) for n, *values in self.db.rows(_PLAIN, {"ids": ids})}
        return [found[each] for each in ids if each in found]

    def since(self, workflow: str, day: date, limit: int) -> list[IndexedEntry]:
        """List the entries of a workflow's stories dated on or after `day`, newest first."""
        query = _STORIES.where(search_entries.c.workflow == workflow, search_entries.c.day >= day)
        return self._read_entries(
            query.order_by(search_entries.c.day.desc(), search_entries.c.id.desc()).limit(limit)
        )

    def of_articles(self, article_ids: Collection[int]) -> list[IndexedEntry]:
        """List the entries of these articles' stories, with their terms."""
        return self._read_entries(_STORIES.where(search_entries.c.article_id.in_(article_ids)))

    def build_match(self, entry: SearchEntry) -> RecallMatch:
        """Build the search result for an entry, with its article's present status and reads."""
        status, reason, title = None, None, entry.title
        own = {"article": entry.article_id, "reading": entry.reading_id}
        if entry.article_id:
            status, reason, ours = self.db.rows(_STATE, own)[0]
            title = ours if entry.reading_id else title
        return RecallMatch(
            entry.article_id,
            title,
            entry.story if entry.document_id else None,
            entry.day,
            ArticleStatus(status) if status else None,
            self.db.rows(_READS, own)[0][0],
            (reason or "") if status == ArticleStatus.REJECTED else None,
        )

    def _read_entries(self, query: Any) -> list[IndexedEntry]:
        """Run a query for entries, and return each with its id and terms."""
        return [
            IndexedEntry(entry_id, SearchEntry(*values), frozenset(terms.split()))
            for entry_id, terms, *values in self.db.rows(query)
        ]


@dataclass(frozen=True)
class Vectors:
    """Stores entries' embeddings, each with a compact sketch for a fast first scan.

    A workflow's entries here include the archive's.
    """

    db: Database
    _kept: dict[str, tuple[object, Sketches]] = field(default_factory=dict, repr=False)

    def count(self, workflow: str, model: str) -> int:
        """Count a workflow's entries that have a vector from this model."""
        query = (
            select(func.count()).select_from(search_vectors).where(_is_vector_of(workflow, model))
        )
        return int(self.db.values(query)[0])

    def missing(self, workflow: str, model: str, limit: int) -> list[int]:
        """Return the ids of the entries with no vector from this model: notes, then the newest."""
        made = select(search_vectors.c.entry_id).where(_is_vector_of(workflow, model))
        query = (
            select(search_entries.c.id)
            .where(search_entries.c.workflow.in_([workflow, ARCHIVE]))
            .where(search_entries.c.id.not_in(made))
        )
        order = (
            IS_NOTE.desc(),
            search_entries.c.day.desc().nulls_last(),
            search_entries.c.id.desc(),
        )
        return self.db.values(query.order_by(*order).limit(limit))

    def save(self, model: str, made: Mapping[int, tuple[bytes, bytes]]) -> None:
        """Store a sketch and a vector for each entry that has not been replaced meanwhile."""
        kept = select(*search_entries.c["id", "workflow"]).where(search_entries.c.id.in_(made))
        with self.db.write() as connection:
            rows = [
                {
                    "entry_id": n,
                    "workflow": owner,
                    "model": model,
                    "sketch": made[n][0],
                    "vector": made[n][1],
                }
                for n, owner in connection.execute(kept).all()
            ]
            upsert(connection, search_vectors, rows)

    def sketches(self, workflow: str, model: str) -> Sketches:
        """Return the ids of the entries with a sketch, newest first, and the sketches end to end.

        The result is cached until the stored vectors change.
        """
        # An entry's text never changes and its id is never reused, so the ids tell of any change.
        ids = search_vectors.c.entry_id
        summary = select(func.count(), func.sum(ids), func.max(ids)).select_from(search_vectors)
        stamp = model, *self.db.rows(summary.where(_is_vector_of(workflow, model)))[0]
        kept = self._kept.get(workflow)
        if kept is None or kept[0] != stamp:
            kept = self._kept[workflow] = stamp, self._read_sketches(workflow, model)
        return kept[1]

    def _read_sketches(self, workflow: str, model: str) -> Sketches:
        """Load the entry ids and joined sketches from the database, bypassing the cache."""
        query = select(search_vectors.c.entry_id, search_vectors.c.sketch).where(
            search_vectors.c.sketch != b""
        )
        own = query.where(_is_vector_of(workflow, model)).order_by(search_vectors.c.entry_id.desc())
        found = dict(map(tuple, self.db.scan(own)))
        return array("q", found), b"".join(found.values())

    def get(self, model: str, entry_ids: Collection[int]) -> dict[int, bytes]:
        """Return these entries' vectors from this model, by entry id."""
        query = select(search_vectors.c.entry_id, search_vectors.c.vector).filter_by(model=model)
        return dict(map(tuple, self.db.rows(query.where(search_vectors.c.entry_id.in_(entry_ids)))))


def _is_vector_of(workflow: str, model: str) -> ColumnElement[bool]:
    """Return the SQL condition for a model's vectors of a workflow's and the archive's entries."""
    return search_vectors.c.workflow.in_([workflow, ARCHIVE]) & (search_vectors.c.model == model)
