"""Review: adding, editing, approving and rejecting articles. The executor delivers the result."""

from collections.abc import Sequence
from dataclasses import dataclass

from publisher.domain.articles import Article
from publisher.domain.errors import Refused
from publisher.domain.posts import Content
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.domain.text import language_of, one_line
from publisher.steps.metadata import completed, tightest_limits
from publisher.steps.posts import post_of
from publisher.steps.services import Services
from publisher.storage.review import Draft

_OPEN = (ArticleStatus.REVIEW, ArticleStatus.APPROVED)


@dataclass(frozen=True)
class Added:
    article_id: int
    same_body_as: Sequence[int]


def add(services: Services, name: str | None, content: Content, editor: str) -> Added:
    workflow = services.home.workflow(name)
    destinations = workflow.settings.destinations
    twins = services.store.review.with_the_same_body(workflow.name, content.markdown)
    draft = Draft(completed(content, tightest_limits(services, destinations)), editor)
    language = language_of(content.markdown)
    return Added(services.store.review.add(workflow.name, language, draft, destinations), twins)


def editable(services: Services, article_id: int) -> Article:
    article = services.store.articles.get(article_id)
    _require(article, _OPEN, "edited")
    return article


def edit(services: Services, article: Article, content: Content, editor: str) -> bool:
    """False if nothing changed. An edit voids any approval."""
    _require(article, _OPEN, "edited")
    current = services.store.articles.revision(article.id, article.revision).content
    content = completed(content, tightest_limits(services, _destinations(services, article)))
    if content == current:
        return False
    services.store.review.revise(article, Draft(content, editor))
    return True


def problems_of(services: Services, article: Article) -> list[str]:
    """Why a destination would refuse the latest revision."""
    post = post_of(services, article, article.revision)
    return [
        f"{name}: {problem}"
        for name in _destinations(services, article)
        for problem in services.destination(name).problems(post)
    ]


def approve(services: Services, article_id: int, editor: str, revision: int | None = None) -> None:
    """Approving again repeats nothing, but retries a release that failed."""
    article = services.store.articles.get(article_id)
    _require(article, _OPEN, "approved")
    if revision not in (None, article.revision):
        raise Refused(
            f"Article {article.id} is now at revision {article.revision}, not {revision}. "
            "Read it again first.",
            kind="changed",
        )
    if problems := problems_of(services, article):
        fix = f"Fix it with `publisher drafts edit {article.id}`."
        raise Refused(" ".join([*problems, fix]), kind="limits")
    services.store.review.decide(article, ArticleStatus.APPROVED, editor)


def reject(services: Services, article_id: int, editor: str, reason: str) -> None:
    article = services.store.articles.get(article_id)
    _require(article, (*_OPEN, ArticleStatus.REJECTED), "rejected")
    deliveries = services.store.deliveries.of_article(article.id)
    if live := [each.destination for each in deliveries if each.status is DeliveryStatus.LIVE]:
        raise Refused(
            f"Article {article.id} is live at {', '.join(live)}, so it cannot be rejected."
        )
    services.store.review.decide(article, ArticleStatus.REJECTED, editor, one_line(reason) or None)


def _destinations(services: Services, article: Article) -> list[str]:
    names = [each.destination for each in services.store.deliveries.of_article(article.id)]
    known = services.home.destinations
    return [name for name in names if name in known] or [services.home.markdown_folder]


def _require(article: Article, allowed: Sequence[ArticleStatus], done: str) -> None:
    if article.status not in allowed:
        why = f" ({article.reason.rstrip('.')})" if article.reason else ""
        raise Refused(
            f"Article {article.id} cannot be {done}: its status is {article.status}{why}."
        )
