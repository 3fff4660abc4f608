"""Puts the day's topics to the editor before any is written."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from publisher.domain.articles import Topic
from publisher.domain.journal import from_json
from publisher.engine.graph import Task, Wait
from publisher.pipeline.context import StepContext
from publisher.storage.confirmations import Confirmation

OPEN_FOR = timedelta(hours=24)


@dataclass(frozen=True)
class Choice:
    number: int
    view: str | None = None


def topics_asked_about(asked: Confirmation) -> list[Topic]:
    """There are none in a yes-or-no question."""
    return from_json(list[Topic], asked.question) if isinstance(asked.question, list) else []


def offering_topics(among: Sequence[Confirmation]) -> Confirmation | None:
    return next((each for each in among if isinstance(each.question, list)), None)


def choices_made(asked: Confirmation) -> list[Choice]:
    return from_json(list[Choice], asked.answer or [])


def confirmed(context: StepContext, task: Task, topics: Sequence[Topic]) -> list[Topic]:
    """Silence never means yes: with no answer in time, nothing is written."""
    run, now = context.run, context.services.clock()
    asked = context.store.confirmations.ask(run.id, task.journal.path, topics, now + OPEN_FOR)
    if asked.answered_by is None:
        if now < asked.expires_at:
            raise Wait(asked.expires_at, f"Its topics wait for `publisher runs confirm {run.id}`.")
        task.journal.note("nothing", "No topics today: nobody confirmed them within a day.")
        return []
    offered, choices = topics_asked_about(asked), choices_made(asked)
    task.journal.note(
        "confirmed", f"{asked.answered_by} kept {len(choices)} of {len(offered)} topic(s)."
    )
    return [replace(offered[each.number - 1], view=each.view) for each in choices]
