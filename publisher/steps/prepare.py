"""The prepare step: the publisher agent chooses title, digest, tags, category and slug."""

from dataclasses import replace

from pydantic import BaseModel, Field

from publisher.agent.errors import AgentFailed
from publisher.destinations.contract import FieldLimits
from publisher.domain.articles import Manuscript, Origin
from publisher.domain.citations import CITATION_GROUP
from publisher.domain.errors import PermanentError
from publisher.domain.journal import from_json
from publisher.domain.posts import Content
from publisher.domain.text import Language, fold, one_line, shorten
from publisher.engine.graph import Task
from publisher.render.markdown import plain_text
from publisher.steps.context import StepContext
from publisher.steps.metadata import tightest_limits

MOST_TAGS = 5
_NAME_CHARACTERS = 40
_OPENING_CHARACTERS = {"zh": 450, "en": 1300}


class Packaging(BaseModel):
    title: str = Field(min_length=2)
    digest: str = Field(min_length=2)
    tags: list[str]
    category: str | None = None
    slug: str


def prepare(context: StepContext, task: Task) -> Manuscript:
    manuscript = from_json(Manuscript, task.item)
    article = context.store.articles.get(manuscript.article)
    limits = tightest_limits(context.services, context.settings.destinations)
    content = manuscript.content
    if article.origin is Origin.MODEL:
        try:
            content = _packaged(context, task, content, article.language, limits)
        except (AgentFailed, PermanentError) as error:
            # The article is written and paid for, and an editor can retitle it in seconds.
            task.journal.note("unprepared", f"“{content.title}” keeps the writer's title. {error}")
    return replace(
        manuscript, content=replace(content, digest=shorten(content.digest, limits.digest))
    )


def _packaged(
    context: StepContext, task: Task, content: Content, language: Language, limits: FieldLimits
) -> Content:
    categories = {fold(name): name for name in context.settings.categories}

    def check(answer: Packaging) -> None:
        for name, limit in vars(limits).items():
            if (length := len(_plain(getattr(answer, name)))) > limit:
                raise ValueError(f"The {name} has {length} characters; the most is {limit}.")
        if categories and answer.category and fold(answer.category) not in categories:
            raise ValueError(f"The category must be one of: {', '.join(categories.values())}.")

    opening = shorten(plain_text(content.markdown), _OPENING_CHARACTERS[language])
    instructions = context.prompt("prepare", language, limits=limits)
    request = context.prompt("prepare.task", language, title=content.title, opening=opening)
    agent = context.agent(task, "publisher", instructions, Packaging)
    answer = agent.run(request, journal=task.journal, check=check).value
    tags = {fold(tag): tag for tag in map(_name, answer.tags) if tag}
    category = _name(answer.category or "")
    return replace(
        content,
        title=_plain(answer.title) or content.title,
        digest=_plain(answer.digest),
        tags=tuple(tags.values())[:MOST_TAGS],
        category=categories.get(fold(category), category) or None,
        slug=answer.slug,
    )


def _plain(text: str) -> str:
    return one_line(CITATION_GROUP.sub("", text))


def _name(text: str) -> str:
    return shorten(_plain(text).lstrip("#"), _NAME_CHARACTERS)
