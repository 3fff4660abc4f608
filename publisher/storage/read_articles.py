"""Finds our articles for the derivation of readings: by their links, or as having changed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, delete, func, insert, select, true

from publisher.domain.observations import ArticleCopy, Link, OurArticle
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.storage.database import in_batches
from publisher.storage.sent_drafts import LEFT_TO_A_PERSON, own_deliveries
from publisher.storage.tables import articles, deliveries, events, read_links, revisions


@dataclass(frozen=True)
class ReadArticles:
    """Loads finished articles, and keeps the index that finds them by id, address and title."""

    connection: Connection

    def get_last_event(self) -> int:
        """Return the id of the latest event of any article, or 0."""
        return self.connection.scalar(select(func.max(events.c.id))) or 0

    def list_changed(self, since: datetime, after_event: int) -> set[int]:
        """Return the ids of the articles made or delivered since then, or with a later event."""
        queries = (
            select(articles.c.id).where(articles.c.created_at >= since),
            select(deliveries.c.article_id).where(deliveries.c.live_at >= since),
            select(deliveries.c.article_id).where(deliveries.c.changed_at >= since),
            select(events.c.article_id).where(events.c.id > after_event),
        )
        return {each for query in queries for each in self.connection.scalars(query)}

    def find_ids(self, links: Collection[Link]) -> set[int]:
        """Return the ids of the articles that had any of these links when they were indexed."""
        named = {int(link.value) for link in links if link.field == "article_id"}
        return named | {
            each
            for among in in_batches(read_links.c.link, set(map(_to_text, links)))
            for each in self.connection.scalars(select(read_links.c.article_id).where(among))
        }

    def index(self, links: Mapping[int, Iterable[Link]]) -> None:
        """Store each article's links in place of its earlier ones, where they differ."""
        stored = defaultdict(set)
        for among in in_batches(read_links.c.article_id, links):
            for row in self.connection.execute(select(read_links).where(among)):
                stored[row.article_id].add(row.link)
        wanted = {article_id: set(map(_to_text, each)) for article_id, each in links.items()}
        changed = [article_id for article_id in wanted if wanted[article_id] != stored[article_id]]
        for among in in_batches(read_links.c.article_id, changed):
            self.connection.execute(delete(read_links).where(among))
        if rows := [{"article_id": n, "link": link} for n in changed for link in wanted[n]]:
            self.connection.execute(insert(read_links), rows)

    def load(self, ids: Collection[int] | None, zone: ZoneInfo) -> list[OurArticle]:
        """Load those of these articles that are finished; with None, all that are."""
        conditions = [true()] if ids is None else in_batches(articles.c.id, ids)
        finished = (articles.c.revision > 0) & ~articles.c.dry_run
        return [article for each in conditions for article in self._load(each & finished, zone)]

    def _load(self, which: Any, zone: ZoneInfo) -> list[OurArticle]:
        run = self.connection.execute
        titles: dict[int, list[str]] = defaultdict(list)
        forms = (revisions.c.content[name].as_string() for name in ("short_title", "title"))
        query = select(revisions.c.article_id, *forms).join(articles).where(which)
        for article_id, *texts in run(query.order_by(revisions.c.number)):
            titles[article_id].extend(filter(None, texts))
        own = own_deliveries.c
        shown = (column for column in own if column.name != "remote")
        query = select(*shown, own.remote[("details", "msgid")].as_string().label("msgid"))
        copies, statuses = defaultdict(list), {}
        for row in run(query.join(articles, articles.c.id == own.article_id).where(which)):
            copies[row.article_id].append(_to_copy(row, zone))
            if row.article_status:
                statuses[row.article_id] = row.article_status
        query = select(*articles.c["id", "workflow", "created_at", "status"]).where(which)
        return [
            OurArticle(
                row.id,
                row.workflow,
                tuple(titles[row.id]),
                row.created_at.astimezone(zone).date(),
                tuple(sorted(copies[row.id], key=lambda copy: copy.destination)),
                rejected=statuses.get(row.id, row.status) == ArticleStatus.REJECTED,
            )
            for row in run(query)
            if titles[row.id]  # else it was finished between two of these queries
        ]


def _to_text(link: Link) -> str:
    return f"{link.field} {link.value}"


def _to_copy(row: Any, zone: ZoneInfo) -> ArticleCopy:
    """Convert a row of `own_deliveries`."""
    vanished = row.closed and row.status == DeliveryStatus.MANUAL
    out_at = max(filter(None, [row.live_at, vanished and row.changed_at]), default=None)
    # A draft's id is not a message's. Only sites that number their posts report them by that id.
    number = row.remote_id if (row.remote_id or "").isdecimal() else None
    return ArticleCopy(
        row.destination,
        row.url,
        row.msgid or number,
        out_on=out_at.astimezone(zone).date() if out_at else None,
        released=bool(out_at) or row.status in (DeliveryStatus.LIVE, *LEFT_TO_A_PERSON),
        sendable=row.status in LEFT_TO_A_PERSON and not row.closed,
    )
