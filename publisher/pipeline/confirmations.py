"""Asks a person to confirm the day's topics, a step, its result, or a tool's call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from publisher.agent.effects import Confirm, Proposal
from publisher.domain.articles import Topic
from publisher.domain.journal import JsonValue, from_json
from publisher.engine.graph import Halt, Task, Wait
from publisher.i18n import advice, msg
from publisher.pipeline.context import StepContext
from publisher.storage.journals import Confirmation

MAX_WAIT_FOR_ANSWER = timedelta(hours=24)
MAX_NOTES = 20  # for one task; each stays in its prompt


@dataclass(frozen=True)
class TopicChoice:
    """A topic that the editor kept, by its number, with any direction for the writer."""

    number: int
    view: str | None = None


def parse_offered_topics(confirmation: Confirmation) -> list[Topic]:
    """Return the topics that a confirmation offers. A yes-or-no question has none."""
    return (
        from_json(list[Topic], confirmation.question)
        if isinstance(confirmation.question, list)
        else []
    )


def find_topic_confirmation(confirmations: Sequence[Confirmation]) -> Confirmation | None:
    """Return the first of these confirmations that offers topics, or None."""
    return next((each for each in confirmations if isinstance(each.question, list)), None)


def parse_topic_choices(confirmation: Confirmation) -> list[TopicChoice]:
    """Return the editor's choices among the topics that a confirmation offered."""
    return from_json(list[TopicChoice], confirmation.answer or [])


def confirm_topics(context: StepContext, task: Task, topics: Sequence[Topic]) -> list[Topic]:
    """Ask the editor which topics to write, and return those that they kept.

    Raises `Wait` while the question is open. With no answer in time, none are kept.
    """
    run, now = context.run, context.services.clock()
    confirmation = context.store.confirmations.ask(
        run.id, task.journal.path, topics, now + MAX_WAIT_FOR_ANSWER
    )
    if confirmation.answered_by is None:
        if now < confirmation.expires_at:
            reason = advice(
                msg("Its topics wait for `publisher runs confirm {run}`.", run=run.id),
                msg("Its topics wait for your choice."),
            )
            raise Wait(confirmation.expires_at, reason)
        task.journal.note("nothing", msg("No topics today: nobody confirmed them within a day."))
        return []
    offered, choices = parse_offered_topics(confirmation), parse_topic_choices(confirmation)
    task.journal.note(
        "confirmed",
        msg(
            "{editor} kept {kept} of {count} topic(s).",
            editor=confirmation.answered_by,
            kept=len(choices),
            count=len(offered),
        ),
    )
    return [replace(offered[each.number - 1], view=each.view) for each in choices]


@dataclass(frozen=True)
class Question:
    """A yes-or-no question for a person, about a step or a tool call."""

    # Before a step, after it, before a call, or before repeating a call that was cut short.
    about: Literal["before", "after", "call", "again"]
    name: str  # of the step or the tool
    shown: JsonValue  # what the step works on, its result, or the call's arguments
    round: int = 1
    takes_note: bool = False  # the answer may be a note, with which the step is done again
    note: str | None = None  # the last such note
    unmet: bool = False  # the step's rounds ran out
    critique: JsonValue = None


def parse_question(confirmation: Confirmation) -> Question | None:
    """Return a stored confirmation's yes-or-no question, or None if it offers topics instead."""
    return (
        from_json(Question, confirmation.question)
        if isinstance(confirmation.question, dict)
        else None
    )


def ask_yes_or_no(context: StepContext, task: Task, key: str, question: Question) -> bool:
    """Ask a person the question, and return whether they said yes."""
    return _ask(context, task, key, question) is True


def ask_about_result(context: StepContext, task: Task, question: Question) -> str | None:
    """Return a person's note for another round, or None if they said yes. Raise `Halt` on a no."""
    if not (answer := _ask(context, task, "confirm", question)):
        raise Halt
    return answer if isinstance(answer, str) else None


def _ask(context: StepContext, task: Task, key: str, question: Question) -> JsonValue:
    """Ask a person the question, and return their answer: True, False or a note.

    Raises `Wait` while it is open. With no answer in time, it is no.
    """
    run, now, journal = context.run, context.services.clock(), task.journal
    path, question = journal.within(key).path, replace(question, round=task.round.number)
    confirmation = context.store.confirmations.ask(
        run.id, path, question, now + MAX_WAIT_FOR_ANSWER
    )
    if confirmation.answered_by is not None:
        editor, name = confirmation.answered_by, question.name
        yes = msg("{editor} said yes to {name}.", editor=editor, name=name)
        no = msg("{editor} said no to {name}.", editor=editor, name=name)
        said = yes if confirmation.answer else no
        if isinstance(note := confirmation.answer, str):
            said = msg(
                "{editor} asked for {name} again: {note}", editor=editor, name=name, note=note
            )
        journal.note(f"{key} answered", said)
        return confirmation.answer
    if now < confirmation.expires_at:
        reason = advice(
            msg("A question waits for `publisher runs confirm {run}`.", run=run.id),
            msg("A question waits for your answer."),
        )
        raise Wait(confirmation.expires_at, reason)
    journal.note(
        f"{key} answered", msg("Nobody confirmed {name} within a day.", name=question.name)
    )
    return False


def build_tool_confirmer(context: StepContext, task: Task) -> Confirm:
    """Return the callback by which an agent asks a person to confirm a tool call."""

    def confirm(proposal: Proposal) -> bool:
        question = Question(
            "again" if proposal.cut_short else "call", proposal.tool, proposal.arguments
        )
        return ask_yes_or_no(context, task, f"{proposal.request_id} {proposal.cut_short}", question)

    return confirm
