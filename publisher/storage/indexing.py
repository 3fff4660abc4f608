"""Keeps the search index in step with articles, posts known from readership, and notes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, delete, insert, select, update

from publisher.domain.articles import Article
from publisher.domain.journal import from_json
from publisher.domain.memories import SearchEntry
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus
from publisher.domain.text import title_key
from publisher.storage.articles import IS_LATEST, IS_ORIGINAL
from publisher.storage.database import Database, from_row
from publisher.storage.marks import clear_mark
from publisher.storage.postings import add_postings, remove_postings
from publisher.storage.search_index import IS_NOTE, IS_SETTLED
from publisher.storage.tables import articles, notes, readings, revisions, search_entries
from publisher.storage.word_search import list_title_terms

_BATCH_SIZE = 500  # in one transaction
# A failed article's story is offered again, and must not pass for a repeat of it.
_IS_WRITTEN = IS_ORIGINAL & ~articles.c.dry_run & (articles.c.status != ArticleStatus.FAILED)
# The second `is_` keeps SQLite from going through every entry that has no reading.
_IS_OUR_TEXT = search_entries.c.reading_id.is_(None).is_(True)
EntryTerms = Mapping[SearchEntry, Collection[str]]
Split = Callable[[str], Collection[str]]  # a text into its terms


@dataclass(frozen=True)
class Indexer:
    """Indexes what has changed. With no change, it writes nothing."""

    db: Database

    def update_articles(self, describe: Callable[[Article, Content], EntryTerms]) -> None:
        """Index the articles that are new or revised, in every workflow, and drop the failed."""
        for connection, ids in self._take_marked(articles.c.to_index):
            own = search_entries.c.article_id.in_(ids) & _IS_OUR_TEXT
            indexed = select(*search_entries.c["article_id", "revision"]).where(own)
            written = select(*articles.c["id", "revision"]).join(revisions, IS_LATEST)
            written = written.where(articles.c.id.in_(ids), _IS_WRITTEN.is_(True))
            held, wanted = (set(map(tuple, connection.execute(q))) for q in (indexed, written))
            behind = {article_id for article_id, _ in held ^ wanted}
            texts = written.with_only_columns(articles, revisions.c.content)
            fresh: dict[str, dict[SearchEntry, Collection[str]]] = defaultdict(dict)
            for row in connection.execute(texts.where(articles.c.id.in_(behind))).all():
                content = from_json(Content, row.content)
                fresh[row.workflow] |= describe(from_row(Article, row), content)
            _replace(connection, own & search_entries.c.article_id.in_(behind), fresh)
            # The title under which it was sent may now differ from ours, or no longer.
            sent = update(readings).where(readings.c.article_id.in_(behind))
            connection.execute(sent.values(to_index=True))

    def update_readings(self, split: Split) -> None:
        """Index the posts known from readership, in every workflow, and drop the unsettled.

        A post that is our article is indexed only if it was sent under another title.
        """
        for connection, ids in self._take_marked(readings.c.to_index):
            columns = search_entries.c["workflow", "reading_id", "article_id", "title", "day"]
            indexed = select(*columns).where(search_entries.c.reading_id.in_(ids))
            posts = select(*readings.c["workflow", "id", "article_id", "title", "published"])
            posts = posts.add_columns(articles.c.title).outerjoin_from(readings, articles)
            held = set(map(tuple, connection.execute(indexed)))
            wanted = {
                tuple(row[:-1])
                for row in connection.execute(posts.where(readings.c.id.in_(ids), IS_SETTLED))
                if row[-1] is None or title_key(row[-1]) != title_key(row[3])
            }
            fresh: dict[str, dict[SearchEntry, Collection[str]]] = defaultdict(dict)
            for workflow, reading_id, article_id, title, day in sorted(wanted - held):
                entry = SearchEntry(title, day=day, article_id=article_id, reading_id=reading_id)
                fresh[workflow][entry] = split(title)
            outdated = [reading_id for _, reading_id, *_ in held - wanted]
            _replace(connection, search_entries.c.reading_id.in_(outdated), fresh)

    def update_notes(self, workflow: str, split: Split) -> None:
        """Index a workflow's notes afresh if any differs from the index. They are few."""
        own = (search_entries.c.workflow == workflow) & IS_NOTE
        indexed = select(*search_entries.c["title", "lead"]).where(own)
        now = select(*notes.c["key", "value"]).filter_by(workflow=workflow)
        held, wanted = (set(map(tuple, self.db.rows(query))) for query in (indexed, now))
        if held != wanted:
            fresh = (SearchEntry(key, lead=text) for key, text in sorted(wanted))
            with self.db.write() as connection:
                _replace(connection, own, {workflow: {each: split(each.text) for each in fresh}})

    def _take_marked(self, mark: Column[Any]) -> Iterator[tuple[Connection, list[int]]]:
        """Yield the ids of marked rows in batches, each in a transaction that clears its marks."""
        ids = mark.table.c.id
        marked = select(ids).where(mark).order_by(ids).limit(_BATCH_SIZE)
        while self.db.rows(marked):
            with self.db.as_writer(None).write() as connection:  # It only mirrors what is stored.
                batch = list(connection.scalars(marked))
                yield connection, batch
                clear_mark(connection, mark, ids.in_(batch))


def remove_entries(connection: Connection, which: ColumnElement[bool]) -> None:
    """Delete entries, with their terms and their vectors."""
    removing = delete(search_entries).where(which).returning(*search_entries.c["workflow", "id"])
    gone = defaultdict(list)
    for workflow, entry_id in connection.execute(removing).all():
        gone[workflow].append(entry_id)
    for workflow, entry_ids in gone.items():
        remove_postings(connection, workflow, entry_ids)


def add_entries(
    connection: Connection,
    workflow: str,
    fresh: EntryTerms,
    list_terms: Callable[[SearchEntry], Collection[str]] | None = None,
) -> None:
    """Insert entries with the terms of their own lines. `list_terms` may find each by others."""

    def list_own_terms(entry: SearchEntry) -> Collection[str]:
        return list_title_terms(entry.lines[:1]).union(fresh[entry])

    if rows := [vars(entry) | {"terms": " ".join(terms)} for entry, terms in fresh.items()]:
        adding = insert(search_entries).values(workflow=workflow)
        in_order = adding.returning(search_entries.c.id, sort_by_parameter_order=True)
        entries = dict(zip(connection.scalars(in_order, rows), fresh, strict=True))
        listing = list_terms or list_own_terms
        add_postings(connection, workflow, entries, lambda entry_id: listing(entries[entry_id]))


def _replace(
    connection: Connection, old: ColumnElement[bool], fresh: Mapping[str, EntryTerms]
) -> None:
    """Delete the entries that match `old`, and insert those given for each workflow."""
    remove_entries(connection, old)
    for workflow, entries in fresh.items():
        add_entries(connection, workflow, entries)
