"""Makes the post that a destination receives from one revision of an article."""

from publisher.domain.articles import Article, Origin
from publisher.domain.posts import Post, Reference
from publisher.steps.services import Services

_NOTICES = {
    "zh": ("本文由 AI 根据所列来源撰写。", "本文由 AI 根据所列来源起草，并经编辑修改。"),
    "en": (
        "This article was written by AI from the sources listed.",
        "This article was drafted by AI from the sources listed, and revised by an editor.",
    ),
}


def post_of(services: Services, article: Article, revision: int, key: str = "") -> Post:
    articles = services.store.articles
    content = articles.revision(article.id, revision).content
    date = article.created_at.astimezone(services.zone)
    if article.origin is not Origin.MODEL:  # A digest names its sources, and says what it is.
        return Post(key, content, article.language, date)
    references = tuple(
        Reference(number, document.title, document.url, document.site)
        for number, document in enumerate(articles.sources(article.id), 1)
    )
    revised = content.markdown != articles.revision(article.id, 1).content.markdown
    return Post(
        key, content, article.language, date, references, _NOTICES[article.language][revised]
    )
