"""Makes the post that a destination receives from one revision of an article."""

from publisher.domain.articles import Article, Origin
from publisher.domain.posts import Post, Reference
from publisher.steps.services import Services


def post_of(services: Services, article: Article, number: int, key: str = "") -> Post:
    articles = services.store.articles
    revision = articles.revision(article.id, number)
    # A digest names its sources as it goes.
    sources = [] if article.origin is Origin.DIGEST else articles.sources(article.id)
    references = tuple(
        Reference(place, document.title, document.url, document.site)
        for place, document in enumerate(sources, 1)
    )
    date = article.created_at.astimezone(services.zone)
    return Post(key, revision.content, article.language, date, references, revision.notice)
