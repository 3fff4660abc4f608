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
    """A topic that the editor kept, by its number, with any direction for the writer."""

    number: int
    view: str | None = None


def topics_asked_about(asked: Confirmation) -> list[Topic]:
    """Return the topics that a confirmation offers. A yes-or-no question has none."""
    return from_json(list[Topic], asked.question) if isinstance(asked.question, list) else []


def find_topic_confirmation(among: Sequence[Confirmation]) -> Confirmation | None:
    """Return the first of these confirmations that offers topics, or None."""
    return next((each for each in among if isinstance(each.question, list)), None)


def choices_made(asked: Confirmation) -> list[Choice]:
    """Return the editor's choices among the topics that a confirmation offered."""
    return from_json(list[Choice], asked.answer or [])


def confirm_topics(context: StepContext, task: Task, topics: Sequence[Topic]) -> list[Topic]:
    """Ask the editor which topics to write, and return those that they kept.

    Raises `Wait` while the question is open. With no answer in time, none are kept.
    """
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
