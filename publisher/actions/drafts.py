"""Review: adding, editing, approving and rejecting articles. The executor delivers the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from publisher.actions.runs import as_view
from publisher.config.workflow import Workflow
from publisher.domain.articles import Article, Origin
from publisher.domain.errors import Refused
from publisher.domain.flags import Report
from publisher.domain.journal import to_json
from publisher.domain.posts import Content
from publisher.domain.runs import Run
from publisher.domain.states import ArticleStatus, DeliveryStatus
from publisher.domain.text import language_of, one_line
from publisher.steps.metadata import completed, tightest_limits
from publisher.steps.notices import hands_on, notice_of
from publisher.steps.posts import post_of
from publisher.steps.reports import Examiner, examiner_of, examiner_of_own_work
from publisher.steps.services import Services
from publisher.steps.snapshot import Errand, snapshot_of
from publisher.storage.review import Draft

_OPEN = (ArticleStatus.REVIEW, ArticleStatus.APPROVED)


@dataclass(frozen=True)
class Added:
    article_id: int
    same_body_as: Sequence[int]


@dataclass(frozen=True)
class Edited:
    changed: bool
    checking: Run | None = None  # has a model judge the changed sentences


def add(services: Services, name: str | None, content: Content, editor: str) -> Added:
    workflow = services.home.workflow(name)
    destinations = workflow.settings.destinations
    twins = services.store.review.with_the_same_body(workflow.name, content.markdown)
    content = completed(content, tightest_limits(services, destinations))
    report = examiner_of_own_work(workflow.settings).report(content, Report())
    draft = Draft(content, editor, Origin.EDITOR, report)
    language = language_of(content.markdown)
    return Added(services.store.review.add(workflow.name, language, draft, destinations), twins)


def editable(services: Services, article_id: int) -> Article:
    article = services.store.articles.get(article_id)
    _require(article, _OPEN, "edited")
    return article


def edit(services: Services, article: Article, content: Content, editor: str) -> Edited:
    """An edit voids any approval. It is saved before any model is asked about it."""
    _require(article, _OPEN, "edited")
    earlier = services.store.articles.revisions(article.id)[: article.revision]
    content = completed(content, tightest_limits(services, _destinations(services, article)))
    if content == earlier[-1].content:
        return Edited(changed=False)
    workflow = services.home.workflow(article.workflow)
    examiner = _examiner(services, article, workflow)
    report = examiner.report(content, earlier[-1].report)
    hands = hands_on(earlier, content.markdown, Origin.EDITOR)
    directed = any(each.view for each in earlier)
    notice = notice_of(workflow.settings, article.language, hands, directed)
    services.store.review.revise(article, Draft(content, editor, Origin.EDITOR, report, notice))
    if not examiner.unjudged(content, report):
        return Edited(changed=True)
    edited = services.store.articles.get(article.id)
    return Edited(True, _send_on(services, workflow, "check", Errand(edited, editor)))


def check_again(services: Services, article_id: int, editor: str) -> Run:
    """For when the check by model could not be made."""
    article = services.store.articles.get(article_id)
    _require(article, [ArticleStatus.REVIEW], "checked again")
    workflow = services.home.workflow(article.workflow)
    return _send_on(services, workflow, "check", Errand(article, editor))


def revise(services: Services, article_id: int, view: str, editor: str) -> Run:
    """Has the writer rework the article. The result needs approving, as any edit does."""
    article = editable(services, article_id)
    by_hand = f"`publisher drafts edit {article.id}` changes it by hand."
    if services.home.model is None:
        raise Refused(f"Revising needs a model, and none is configured. {by_hand}")
    if article.origin is Origin.DIGEST:
        raise Refused(f"Article {article.id} is a digest, which no model may reword. {by_hand}")
    workflow = services.home.workflow(article.workflow)
    return _send_on(services, workflow, "revise", Errand(article, editor, as_view(view)))


def _send_on(services: Services, workflow: Workflow, kind: str, errand: Errand) -> Run:
    snapshot = replace(snapshot_of(services, workflow), errand=errand)
    return services.store.runs.add(workflow.name, to_json(snapshot), errand=kind)


def _examiner(services: Services, article: Article, workflow: Workflow) -> Examiner:
    has_model = services.home.model is not None
    return examiner_of(services.store, article, workflow.settings, has_model)


def problems_of(services: Services, article: Article) -> list[str]:
    """Why a destination would refuse the latest revision."""
    post = post_of(services, article, article.revision)
    return [
        f"{name}: {problem}"
        for name in _destinations(services, article)
        for problem in services.destination(name).problems(post)
    ]


def approve(
    services: Services,
    article_id: int,
    editor: str,
    revision: int | None = None,
    *,
    accept_flags: bool = False,
) -> None:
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
    report = services.store.articles.revision(article.id, article.revision).report
    services.store.review.approve(article, editor, report.open_flags if accept_flags else ())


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
