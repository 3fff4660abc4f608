"""Puts a yes-or-no question to a person: about a step, its result, or a tool's call."""

from dataclasses import dataclass
from typing import Literal

from publisher.agent.effects import Confirm, Proposal
from publisher.domain.journal import JsonValue, from_json
from publisher.engine.graph import Task, Wait
from publisher.pipeline.confirm import OPEN_FOR
from publisher.pipeline.context import StepContext
from publisher.storage.confirmations import Confirmation


@dataclass(frozen=True)
class Question:
    """A yes-or-no question for a person, about a step or a tool call."""

    # Before a step, after it, before a call, or before repeating a call that was cut short.
    about: Literal["before", "after", "call", "again"]
    name: str  # of the step or the tool
    shown: JsonValue  # what the step works on, its result, or the call's arguments


def parse_question(asked: Confirmation) -> Question | None:
    """Return a stored confirmation's yes-or-no question, or None if it offers topics instead."""
    return from_json(Question, asked.question) if isinstance(asked.question, dict) else None


def ask_yes_or_no(context: StepContext, task: Task, key: str, question: Question) -> bool:
    """Ask a person the question, and return whether they said yes.

    Raises `Wait` while it is open. With no answer in time, it is no.
    """
    run, now, journal = context.run, context.services.clock(), task.journal
    path = journal.within(key).path
    asked = context.store.confirmations.ask(run.id, path, question, now + OPEN_FOR)
    if asked.answered_by is not None:
        who, what = asked.answered_by, question.name
        said = f"{who} said yes to {what}." if asked.answer else f"{who} said no to {what}."
        journal.note(f"{key} answered", said)
        return bool(asked.answer)
    if now < asked.expires_at:
        raise Wait(asked.expires_at, f"A question waits for `publisher runs confirm {run.id}`.")
    journal.note(f"{key} answered", f"Nobody confirmed {question.name} within a day.")
    return False


def tool_confirmer(context: StepContext, task: Task) -> Confirm:
    """Return the callback by which an agent asks a person to confirm a tool call."""

    def confirm(proposal: Proposal) -> bool:
        question = Question(
            "again" if proposal.cut_short else "call", proposal.tool, proposal.arguments
        )
        return ask_yes_or_no(context, task, f"{proposal.request_id} {proposal.cut_short}", question)

    return confirm
