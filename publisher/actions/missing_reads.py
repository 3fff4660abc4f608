"""Lists the articles that have no reads yet, for every page, command and message that asks."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from publisher.app import Services
from publisher.storage.missing_reads import UncountedPost

_MIN_AGE_TO_ASK, _MAX_AGE_TO_ASK = timedelta(days=7), timedelta(days=60)


@dataclass(frozen=True)
class UncountedArticle:
    """An article, with each of its posts whose reads are unknown."""

    id: int
    workflow: str
    title: str
    posts: tuple[UncountedPost, ...]


def list_articles_without_reads(
    services: Services, workflow: str | None = None, *, with_this_week: bool = False
) -> list[UncountedArticle]:
    """List the articles that went out 7 to 60 days ago and lack a read count, oldest first.

    An article is listed once, however many destinations lack one. With no workflow, all are
    covered.
    """
    now = services.clock()
    between = now - _MAX_AGE_TO_ASK, now if with_this_week else now - _MIN_AGE_TO_ASK
    by_article = defaultdict(list)
    for post in _list_posts(services, workflow, between):
        by_article[post.article_id].append(post)
    return [
        UncountedArticle(article_id, posts[0].workflow, posts[0].title, tuple(posts))
        for article_id, posts in by_article.items()
    ]


def find_uncounted_ids(services: Services, workflow: str, since: datetime | None) -> set[int]:
    """Return the ids of the articles that went out since then, or ever, and lack a read count."""
    between = since or datetime.min.replace(tzinfo=UTC), services.clock()
    return {post.article_id for post in _list_posts(services, workflow, between)}


def list_folders(services: Services) -> list[str]:
    """List the destinations that are folders, and so have no readers."""
    return [name for name, each in services.home.destinations.items() if each.is_folder]


def _list_posts(
    services: Services, workflow: str | None, between: tuple[datetime, datetime]
) -> list[UncountedPost]:
    return services.store.missing_reads.list_posts(workflow, between, list_folders(services))
