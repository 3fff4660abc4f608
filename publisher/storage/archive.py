"""Reads and searches the archive.

Our own live articles are brought in before each read, so nothing that releases need know of it.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, func, select, union_all, update

from publisher.domain.archive import (
    Address,
    ArchivedPost,
    ArchiveMatch,
    PostCopy,
    Route,
    merge_copies,
    pick_addresses,
    strip_to_prose,
)
from publisher.domain.articles import Origin
from publisher.domain.journal import from_json
from publisher.domain.memories import ARCHIVE, SearchEntry
from publisher.domain.posts import Content
from publisher.domain.questions import find_subject
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.domain.terms import extract_terms, find_best_passages
from publisher.domain.text import Language, one_line, title_key
from publisher.domain.urls import make_url_key
from publisher.storage.archive_posts import PostWriter, load_copies
from publisher.storage.database import Database
from publisher.storage.marks import clear_mark
from publisher.storage.readings import IS_COUNTED
from publisher.storage.tables import (
    archive_copies,
    articles,
    deliveries,
    readings,
    revisions,
    search_entries,
)
from publisher.storage.tables import archive_posts as posts
from publisher.storage.word_search import match_words

MIN_SCORE = 0.3
_BATCH_SIZE = 200
_MAX_QUERY_LENGTH = 600
_MAX_CANDIDATES = 400
_SPARE_CANDIDATES = 14  # whose texts are read, beyond the number asked for
_STUCK = deliveries.c.status.in_([DeliveryStatus.HELD, DeliveryStatus.FAILED])
# The `is_` keeps SQLite from going through every live delivery to find one article's.
_IS_LIVE = deliveries.c.remote["locked"].as_boolean().is_not(True) & (
    (deliveries.c.status == DeliveryStatus.LIVE)
    | (_STUCK & (deliveries.c.remote["status"].as_string() == DeliveryStatus.LIVE.value))
).is_(True)
_SHOWN_REVISION = func.coalesce(
    deliveries.c.staged_revision, deliveries.c.released_revision, articles.c.revision
)
_LIVE_ARTICLES = (
    select(deliveries.c.article_id, func.max(_SHOWN_REVISION).label("revision"))
    .join(articles)
    .where(_IS_LIVE, articles.c.status != ArticleStatus.WITHDRAWN)
    .group_by(deliveries.c.article_id)
)
_HELD_ARTICLES = select(*posts.c["article_id", "revision"])
_CHANGED_ARTICLES = union_all(
    select(articles.c.id).where(articles.c.to_archive),
    select(deliveries.c.article_id).where(deliveries.c.to_archive),
).limit(_BATCH_SIZE)
_COUNT = select(func.count()).select_from(posts)
_POSTS = select(*posts.c["id", "article_id", "title_key", "published"]).where(
    posts.c.id.in_(bindparam("posts"))
    | posts.c.article_id.in_(bindparam("articles"))
    | posts.c.title_key.in_(bindparam("titles"))
)
_OF_READINGS = (
    select(readings.c.id, archive_copies.c.post_id)
    .join(archive_copies, readings.c.url_key == archive_copies.c.url_key)
    .where(readings.c.id.in_(bindparam("readings")))
)
_READINGS = select(*readings.c["url_key", "published", "reads"]).where(
    readings.c.url_key.in_(bindparam("keys")) | (readings.c.title_key == bindparam("title")),
    IS_COUNTED,
)


@dataclass(frozen=True)
class Archive:
    """The publication's posts: those that were imported, and our own articles that are live."""

    db: Database

    def get(self, post_id: int) -> ArchivedPost | None:
        """Return a post, or None if it has left the archive."""
        return next(iter(self.get_many([post_id])), None)

    def get_many(self, post_ids: Sequence[int]) -> list[ArchivedPost]:
        """Return those of these posts that are in the archive, in this order."""
        self.catch_up()
        return self.load(post_ids)

    def of_article(self, article_id: int) -> ArchivedPost | None:
        """Return the post of one of our articles, or None unless it is live."""
        self.catch_up()
        ids = self.db.values(select(posts.c.id).filter_by(article_id=article_id))
        return next(iter(self.load(ids)), None)

    def count(self) -> int:
        """Count the posts."""
        self.catch_up()
        return int(self.db.values(_COUNT)[0])

    def list_recent(
        self,
        limit: int,
        *,
        since: datetime | None = None,
        language: Language | None = None,
        by_model: bool | None = None,
    ) -> list[ArchivedPost]:
        """List the latest posts, newest first and undated ones last."""
        self.catch_up()
        query = _narrow(select(posts.c.id), since, language, by_model)
        latest = query.order_by(posts.c.published.desc().nulls_last(), posts.c.id.desc())
        return self.load(self.db.values(latest.limit(limit)))

    def search(
        self,
        query: str,
        limit: int = 6,
        *,
        since: datetime | None = None,
        language: Language | None = None,
        by_model: bool | None = None,
        min_score: float = MIN_SCORE,
    ) -> list[ArchiveMatch]:
        """Return the posts whose whole texts best match the query, with their best passages.

        The query may be a few words, a question, or a headline with its lead.
        """
        self.catch_up()
        if not (query := find_subject(one_line(query)[:_MAX_QUERY_LENGTH])):
            return []
        with self.db.connect() as connection:
            words = match_words(connection, ARCHIVE, query)
        scores = ((share + words.in_title.get(n, 0), n) for n, share in words.anywhere.items())
        ranked = [entry_id for _, entry_id in heapq.nlargest(_MAX_CANDIDATES, scores)]
        of_entries = select(search_entries.c.id, search_entries.c.post_id).join(
            posts, posts.c.id == search_entries.c.post_id
        )
        wanted = _narrow(of_entries, since, language, by_model)
        post_ids = dict(map(tuple, self.db.rows(wanted.where(search_entries.c.id.in_(ranked)))))
        best = [post_ids[each] for each in ranked if each in post_ids][: limit + _SPARE_CANDIDATES]
        matches = [_match(post, words.weights) for post in self.load(best)]
        matches.sort(key=lambda each: (-each.score, -_timestamp(each.post)))
        return [each for each in matches if each.score >= min_score][:limit]

    def find_posts(
        self, entries: Sequence[SearchEntry]
    ) -> dict[SearchEntry, tuple[int, int | None]]:
        """Return the post that each entry is, if any: its id, and that of our article, if any."""
        imported = [each for each in entries if not (each.post_id or each.article_id)]
        linked = self.db.rows(_OF_READINGS, {"readings": [each.reading_id for each in imported]})
        by_url = dict(map(tuple, linked))
        titles = {each: title_key(each.title) for each in imported}
        sought = {
            "posts": [*by_url.values(), *(each.post_id for each in entries if each.post_id)],
            "articles": [each.article_id for each in entries if each.article_id],
            "titles": list(titles.values()),
        }
        named = defaultdict(list)
        for row in self.db.rows(_POSTS, sought):
            for name in (("post", row.id), ("article", row.article_id), ("title", row.title_key)):
                named[name].append(row)
        found = {}
        for entry in entries:
            if post_id := entry.post_id or by_url.get(entry.reading_id):
                rows = named["post", post_id]
            elif entry.article_id:
                rows = named["article", entry.article_id]
            else:
                rows = [
                    r for r in named["title", titles[entry]] if _could_be_on(r.published, entry.day)
                ]
            if len(rows) == 1:
                found[entry] = rows[0].id, rows[0].article_id
        return found

    def find_quoting(self, entry_ids: Sequence[int], phrase: str) -> set[int]:
        """Return those of these entries whose posts hold a phrase word for word."""
        query = select(search_entries.c.id).where(
            search_entries.c.id.in_(entry_ids),
            archive_copies.c.post_id == search_entries.c.post_id,
            archive_copies.c.text.icontains(phrase, autoescape=True),
        )
        return set(self.db.values(query))

    def find_reads(self, post: ArchivedPost) -> int | None:
        """Return the most reads that any imported row of readership gives a post."""
        keys = [make_url_key(each.url) for each in post.addresses]
        rows = self.db.rows(_READINGS, {"keys": keys, "title": title_key(post.title)})
        own = (r for r in rows if r.url_key in keys or _could_be_on(post.published, r.published))
        return max((row.reads for row in own), default=None)

    def find_missing_titles(self, workflow: str) -> dict[int, str | None]:
        """Return the archive's title, if any, for each imported reading that has none, by id."""
        query = (
            select(readings.c.id, func.min(archive_copies.c.title))
            .outerjoin(archive_copies, readings.c.url_key == archive_copies.c.url_key)
            .where(readings.c.workflow == workflow, readings.c.article_id.is_(None))
            .where(readings.c.title_key.is_(None))
        )
        return dict(map(tuple, self.db.rows(query.group_by(readings.c.id))))

    def add(self, *copies: PostCopy) -> list[ArchivedPost]:
        """Add posts that belong to no import."""
        with self.db.write() as connection:
            writer = PostWriter(connection)
            added = [writer.add(copy, *writer.find(copy), None) for copy in copies]
            writer.finish()
        return added

    def catch_up(self) -> None:
        """Add our articles that have gone live or changed, and drop those no longer live."""
        while self.db.rows(_CHANGED_ARTICLES):
            with self.db.as_writer(None).write() as connection:  # It only mirrors what is live.
                changed = set(connection.scalars(_CHANGED_ARTICLES))
                live, held = (
                    set(map(tuple, connection.execute(q.where(q.selected_columns[0].in_(changed)))))
                    for q in (_LIVE_ARTICLES, _HELD_ARTICLES)
                )
                if behind := {article_id for article_id, _ in live ^ held}:
                    _update_own_posts(connection, behind)
                clear_mark(connection, articles.c.to_archive, articles.c.id.in_(changed))
                clear_mark(
                    connection, deliveries.c.to_archive, deliveries.c.article_id.in_(changed)
                )

    def load(self, post_ids: Sequence[int]) -> list[ArchivedPost]:
        """Load posts in this order without catching up, for ids that were found just now."""
        if not post_ids:
            return []
        with self.db.connect() as connection:
            held = load_copies(connection, post_ids)
            own = select(posts).where(posts.c.id.in_(post_ids), posts.c.article_id > 0)
            ours = {row.id: row for row in connection.execute(own)}
            live = _list_live(connection, [row.article_id for row in ours.values()])
        found = [merge_copies(each, held[each]) for each in post_ids if each in held]
        return [
            _as_article(post, ours[post.id], live) if post.id in ours else post for post in found
        ]


def _narrow(
    query: Any, since: datetime | None, language: Language | None, by_model: bool | None
) -> Any:
    """Add the conditions that are given to a query of posts."""
    if since:
        query = query.where(posts.c.published >= since)
    if language:
        query = query.where(posts.c.language == language)
    return query if by_model is None else query.where(posts.c.by_model == by_model)


def _match(post: ArchivedPost, weights: Mapping[str, float]) -> ArchiveMatch:
    """Score a post on the share of the query that its text, best passage and titles hold."""
    if not weights:  # Its title holds the whole query.
        return ArchiveMatch(post, 1, ())

    def share(terms: Iterable[str]) -> float:
        return sum(weights[term] for term in weights.keys() & terms)

    passages = find_best_passages(post.text, weights)
    title = extract_terms("\n".join([post.title, *post.other_titles]))
    whole = title.union(extract_terms("\n".join(post.tags)), *(terms for _, terms in passages))
    together = max((share(terms | title) for _, terms in passages), default=share(title))
    score = 0.5 * share(whole) + 0.3 * together + 0.2 * share(title)
    return ArchiveMatch(post, score, tuple(passage for passage, _ in passages[:3]))


def _could_be_on(published: datetime | None, day: date | None) -> bool:
    """Tell whether a time may be on a day in some time zone, or either is unknown."""
    return not (published and day) or abs((published.date() - day).days) <= 1


def _timestamp(post: ArchivedPost) -> float:
    return post.published.timestamp() if post.published else 0


def _list_live(connection: Connection, article_ids: Collection[int]) -> dict[int, list[Any]]:
    """Return the live deliveries of these articles, by article."""
    columns = deliveries.c["article_id", "destination", "url", "live_at", "changed_at"]
    query = select(*columns)
    found = defaultdict(list)
    mine = query.where(deliveries.c.article_id.in_(article_ids), _IS_LIVE)
    for row in connection.execute(mine.order_by(deliveries.c.id)) if article_ids else ():
        found[row.article_id].append(row)
    return found


def _as_article(post: ArchivedPost, row: Any, live: Mapping[int, list[Any]]) -> ArchivedPost:
    """Mark a post as our article, with the addresses at which readers can open it."""
    own = [
        Address(each.url, each.destination)
        for each in live[row.article_id]
        if (each.url or "").startswith(("http://", "https://"))
    ]
    addresses = pick_addresses(post.addresses, own)
    return replace(post, addresses=addresses, article_id=row.article_id, by_model=row.by_model)


def _update_own_posts(connection: Connection, article_ids: Collection[int]) -> None:
    """Bring the posts of these articles into line with what is live."""
    writer, live = PostWriter(connection), _list_live(connection, article_ids)
    shown = _LIVE_ARTICLES.where(deliveries.c.article_id.in_(article_ids)).subquery()
    texts = (
        select(articles, revisions.c.content, revisions.c.number)
        .join(revisions, revisions.c.article_id == articles.c.id)
        .join(
            shown, (shown.c.article_id == articles.c.id) & (shown.c.revision == revisions.c.number)
        )
    )
    rows = connection.execute(texts.order_by(articles.c.id)).all()
    left = set(article_ids) - {row.id for row in rows}
    writer.remove_posts(
        connection.scalars(select(posts.c.id).where(posts.c.article_id.in_(left))).all()
    )
    for row in rows:
        content = from_json(Content, row.content)
        copy = PostCopy(
            f"article {row.id}",
            Route.ARTICLE,
            one_line(content.title),
            strip_to_prose(content.markdown),
            min(each.live_at or each.changed_at or row.created_at for each in live[row.id]),
            categories=(content.category,) if content.category else (),
            tags=content.tags,
        )
        keys = [make_url_key(each.url) for each in live[row.id] if each.url]
        post = writer.add(copy, *writer.find(copy, keys), None)
        own = {
            "article_id": row.id,
            "revision": row.number,
            "by_model": row.origin != Origin.EDITOR,
        }
        connection.execute(update(posts).filter_by(id=post.id).values(own))
    writer.finish()
