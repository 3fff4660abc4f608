"""The prepare step: the publisher agent chooses title, digest, tags, category and slug."""

from dataclasses import replace
from functools import partial

from pydantic import BaseModel, Field

from publisher.articles.metadata import clean_field, tightest_limits
from publisher.domain.articles import Article, Manuscript, Origin
from publisher.domain.errors import PublisherError
from publisher.domain.journal import from_json
from publisher.domain.posts import Content
from publisher.domain.text import fold, shorten
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.pipeline.context import StepContext
from publisher.pipeline.fallbacks import record_shortfall, with_fallback
from publisher.render.markdown import plain_text

MAX_TAGS = 5
_MAX_LABEL_LENGTH = 40
_MAX_OPENING_LENGTH = {"zh": 450, "en": 1300}


class ArticleMetadata(BaseModel):
    """The publisher agent's answer."""

    title: str = Field(min_length=2)
    digest: str = Field(min_length=2)
    tags: list[str]
    category: str | None = None
    slug: str


def prepare(context: StepContext, task: Task) -> Manuscript:
    """Run the prepare step: have an agent choose the title, digest, tags, category and slug."""
    manuscript = from_json(Manuscript, task.item)
    article = context.store.articles.get(manuscript.article)
    limits = tightest_limits(context.services, context.settings.destinations)
    content = manuscript.content
    if article.origin is Origin.MODEL:
        content = choose_metadata(context, task, article, content)
    return replace(
        manuscript, content=replace(content, digest=shorten(content.digest, limits.digest))
    )


def choose_metadata(
    context: StepContext, task: Task, article: Article, content: Content
) -> Content:
    """Return the content with the title, digest, tags, category and slug that an agent chose.

    If the agent fails, the content is returned as it is, and the shortfall is recorded.
    """

    def keep_as_written(error: PublisherError) -> Content:
        """Record that preparing failed, and return the content unchanged."""
        # The article is written and paid for, and an editor can retitle it in seconds.
        journal, what = (
            task.journal,
            msg("“{title}” keeps the writer's title.", title=content.title),
        )
        journal.note("unprepared", record_shortfall(journal, article.id, "prepare", what, error))
        return content

    return with_fallback(
        task.journal, partial(_ask_for_metadata, context, task, article, content), keep_as_written
    )


def _ask_for_metadata(
    context: StepContext, task: Task, article: Article, content: Content
) -> Content:
    """Ask the publisher agent for the article's metadata, and return the content with it."""
    language = article.language
    limits = tightest_limits(context.services, context.settings.destinations)
    categories = {fold(name): name for name in context.settings.categories}

    def check(answer: ArticleMetadata) -> None:
        """Reject a title or digest that is too long, or a category that is not listed."""
        for name, limit in vars(limits).items():
            if (length := len(clean_field(getattr(answer, name)))) > limit:
                raise ValueError(
                    msg(
                        "The {field} has {length} characters; the most is {limit}.",
                        field=name,
                        length=length,
                        limit=limit,
                    )
                )
        if categories and answer.category and fold(answer.category) not in categories:
            raise ValueError(
                msg(
                    "The category must be one of: {categories}.",
                    categories=", ".join(categories.values()),
                )
            )

    opening = shorten(plain_text(content.markdown), _MAX_OPENING_LENGTH[language])
    instructions = context.prompt("prepare", language, limits=limits)
    request = context.prompt("prepare.task", language, title=content.title, opening=opening)
    agent = context.agent(task, "publisher", instructions, ArticleMetadata, article=article.id)
    answer = agent.run(request, journal=task.journal, check=check).value
    tags = {fold(tag): tag for tag in map(_clean_label, answer.tags) if tag}
    category = _clean_label(answer.category or "")
    return replace(
        content,
        title=clean_field(answer.title) or content.title,
        digest=clean_field(answer.digest),
        tags=tuple(tags.values())[:MAX_TAGS],
        category=categories.get(fold(category), category) or None,
        slug=answer.slug,
    )


def _clean_label(text: str) -> str:
    """Clean up and shorten a tag or category that a model gave."""
    return shorten(clean_field(text).lstrip("#"), _MAX_LABEL_LENGTH)
