"""Lets an editor accept or decline uncertain matches between readership rows and articles."""

from dataclasses import dataclass, replace

from publisher.actions.intake import index_other_workflows
from publisher.actions.reading_changes import ReadingChanges
from publisher.actions.sent_drafts import resolve_sent_drafts
from publisher.app import Services
from publisher.domain.articles import Article
from publisher.domain.errors import NotFound, UsageError
from publisher.domain.readings import Reading
from publisher.storage.readings import Book


@dataclass(frozen=True)
class DoubtfulMatch:
    """A post's readership record, and the articles that it may belong to."""

    reading: Reading  # its id is the match's
    articles: tuple[Article, ...]  # it is at most one of these


def list_doubtful_matches(
    services: Services, workflow: str | None = None, most: int | None = None
) -> list[DoubtfulMatch]:
    """Return up to `most` uncertain readership matches, latest first, of one workflow or all."""
    store = services.store
    return [
        DoubtfulMatch(reading, tuple(map(store.articles.get, reading.offered)))
        for reading in store.readings.doubtful(workflow)[:most]
    ]


def accept(
    services: Services, match_id: int, editor: str, article_id: int | None = None
) -> Reading:
    """Link an uncertainly matched readership record to an article, and return the linked record.

    The article need be named only if several were offered, or it is none of those.
    """
    store = services.store
    with store.readings.editing() as book:
        reading = _get_doubtful_reading(book, match_id)
        if article_id is None and len(reading.offered) > 1:
            choices = " or ".join(map(str, reading.offered))
            raise UsageError(f"Match {match_id} may be article {choices}. Name one with --article.")
    article = store.articles.get(article_id or reading.offered[0])
    if article.workflow != reading.workflow or article.dry_run or not article.revision:
        raise UsageError(f"Article {article.id} is not a finished article of {reading.workflow}.")
    out = store.readership_queries.out_at(article.id, reading.destination) or article.created_at
    with store.readings.editing() as book:
        reading, changes = _get_doubtful_reading(book, match_id), ReadingChanges(book)
        held = book.of_articles([article.id], reading.destination).get(article.id)
        if held and held.post_id and reading.post_id:
            raise UsageError(f"Article {article.id} is already matched, with {held.title!r}.")
        day = out.astimezone(services.zone).date()
        linked = changes.link(reading, article.id, held, article.title, day)
        stored = book.resembling([reading])
        for shelf in index_other_workflows(stored, reading.workflow, reading.destination):
            if (twin := shelf.find(reading)) and twin.article_id is None:
                changes.drop(twin)
        changes.save()
    store.review.record(article, editor, "matched", title=reading.title)
    resolve_sent_drafts(services)
    return linked


def decline(services: Services, match_id: int) -> Reading:
    """Record that a readership record belongs to none of the articles offered for it.

    It stays as the account's history, and is not offered for those articles again.
    """
    with services.store.readings.editing() as book:
        reading = _get_doubtful_reading(book, match_id)
        book.put([replace(reading, offered=(), declined=reading.declined + reading.offered)])
    return reading


def _get_doubtful_reading(book: Book, match_id: int) -> Reading:
    """Return the reading with this id. Raise NotFound unless its match is still in doubt."""
    reading = book.get(match_id)
    if reading is None or not reading.offered:
        raise NotFound(f"No match {match_id} is in doubt. `publisher metrics matches` lists them.")
    return reading
