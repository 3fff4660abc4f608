"""The errand that distils the editor's changes and reasons into style lessons."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from pydantic import BaseModel, ConfigDict, Field

from publisher.agent.errors import AgentFailed
from publisher.app import Services
from publisher.config.workflow import Workflow
from publisher.domain.errors import PermanentError
from publisher.domain.journal import to_json
from publisher.domain.memories import Lesson, Taught
from publisher.domain.runs import Run
from publisher.domain.states import RunStatus
from publisher.domain.text import language_of, one_line, terms
from publisher.engine.graph import Task
from publisher.memory.feedback import Feedback, feedback_in
from publisher.pipeline.context import StepContext
from publisher.pipeline.fallbacks import is_filtered
from publisher.runs.snapshot import snapshot_of
from publisher.storage.store import Store

LEARN = "learn"
LESSON_CHARACTERS = 160
_DECISIONS_A_CALL = 12
_DELETED_SHOWN = 10
_SAME_LESSON = 0.7
_AFTER_A_FAILURE = timedelta(hours=6)
_ADDRESS = re.compile(r"://|www\.|\w\.(?:com|cn|net|org|io)\b", re.IGNORECASE)


class Drawn(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    id: int | None = None
    text: str = Field(min_length=2, max_length=LESSON_CHARACTERS)
    articles: list[int] = Field(min_length=1)


class Conclusions(BaseModel):
    lessons: list[Drawn] = Field(max_length=8)
    drop: list[int] = []


@dataclass(frozen=True)
class Homework:
    up_to: int  # the last event that it covers
    feedback: list[Feedback]
    lessons: list[Lesson]
    deleted: list[str]


def queue_learning(services: Services, workflow: Workflow) -> Run | None:
    """None if there is nothing to learn, or no model to learn it with, or it is under way."""
    store = services.store
    if services.home.model is None:
        return None
    last = store.runs.last(workflow.name, errand=LEARN)
    if last and not last.finished_at:
        return None
    failed_at = last.finished_at if last and last.status is RunStatus.FAILED else None
    if failed_at and services.clock() < failed_at + _AFTER_A_FAILURE:
        return None
    while (homework := _homework(store, workflow.name)).up_to:
        if homework.feedback:
            snapshot = to_json(snapshot_of(services, workflow))
            return store.runs.add(workflow.name, snapshot, errand=LEARN)
        store.lessons.learn(workflow.name, homework.up_to)
    return None


def learn(context: StepContext, task: Task) -> list[Taught]:
    store, workflow = context.store, context.run.workflow
    homework = task.journal.once("feedback", "input", Homework, lambda: _homework(store, workflow))
    if not homework.feedback:
        return []
    try:
        answer = _ask(context, task, homework)
    except (AgentFailed, PermanentError) as error:
        if isinstance(error, AgentFailed) or is_filtered(error):
            # The same texts would fail again, and hold up all that come after them.
            store.lessons.learn(workflow, homework.up_to)
        raise
    # As they are now, so that a run resumed after storing its lessons does not double them.
    known, deleted = store.lessons.active(workflow), store.lessons.deleted(workflow)
    taught = _worth_keeping(answer.lessons, known, deleted)
    store.lessons.learn(workflow, homework.up_to, taught, answer.drop)
    return taught


def _homework(store: Store, workflow: str) -> Homework:
    decisions = store.lessons.unstudied(workflow, _DECISIONS_A_CALL)
    if not decisions:
        return Homework(0, [], [], [])
    deleted = store.lessons.deleted(workflow)[:_DELETED_SHOWN]
    feedback = feedback_in(store, decisions)
    return Homework(decisions[-1].id, feedback, store.lessons.active(workflow), deleted)


def _ask(context: StepContext, task: Task, homework: Homework) -> Conclusions:
    def check(answer: Conclusions) -> None:
        for each in answer.lessons:
            if each.id is not None and each.id not in {known.id for known in homework.lessons}:
                raise ValueError(f"There is no lesson {each.id}. A new lesson has no id.")
            if not set(each.articles) <= {given.article for given in homework.feedback}:
                raise ValueError("Name only the articles that are listed.")
            if _ADDRESS.search(each.text):
                raise ValueError("A lesson is about style, and holds no web address.")

    titles = " ".join(each.title for each in homework.feedback)
    language = context.settings.language or language_of(titles)
    agent = context.agent(task, "tutor", context.prompt("learn", language), Conclusions)
    request = context.prompt("learn.task", language, **vars(homework))
    return agent.run(request, journal=task.journal, check=check).value


def _worth_keeping(
    drawn: Sequence[Drawn], known: Sequence[Lesson], deleted: Sequence[str]
) -> list[Taught]:
    """One that the editor deleted stays out, and one that we have is confirmed, not doubled."""
    kept: list[Taught] = []
    for each in drawn:
        text = one_line(each.text)
        if not any(_alike(text, other) for other in [*deleted, *(k.text for k in kept)]):
            same = each.id or next((other.id for other in known if _alike(text, other.text)), None)
            kept.append(Taught(same, text, tuple(sorted(set(each.articles)))))
    return kept


def _alike(one: str, other: str) -> bool:
    first, second = set(terms(one)), set(terms(other))
    return len(first & second) >= _SAME_LESSON * len(first | second)
