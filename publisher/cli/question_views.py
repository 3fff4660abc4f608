"""Prints the questions that a waiting run asks."""

from collections.abc import Sequence
from textwrap import indent

from publisher.actions.run_journal import format_value
from publisher.actions.runs import OpenQuestion, list_yes_no_questions
from publisher.app import Services
from publisher.cli.invocation import Invocation
from publisher.cli.topic_views import topic_lines, topics_json
from publisher.cli.wiring import editor_name
from publisher.domain.runs import Run
from publisher.pipeline.confirm import find_topic_confirmation


def print_questions(invocation: Invocation, services: Services, run: Run) -> dict[str, object]:
    """Print the run's open questions, record that this editor saw them, and return them as JSON.

    Topics come first and alone, so that a number in `--only` means one thing.
    """
    waiting = services.store.confirmations.open(run.id)
    offer, asked = find_topic_confirmation(waiting), list_yes_no_questions(waiting)
    topics = topics_json(services, offer)
    if offer:
        invocation.say(topic_lines(run, topics))
        if others := len(waiting) - 1:
            invocation.say(f"After that, it has {others} more question(s).")
        asked = []
    elif asked:
        invocation.say(_format_questions(run, asked))
    printed = [offer] if offer else [each.record for each in asked]
    services.store.confirmations.note_printed(printed, editor_name())
    questions = [
        {"number": each.record.number, "task": each.task} | vars(each.question) for each in asked
    ]
    return {"topics": topics, "questions": questions}


def _format_questions(run: Run, asked: Sequence[OpenQuestion]) -> str:
    """Format a run's yes-or-no questions as text, with how to answer them."""
    lines = [f"Run {run.id} waits for your answer:"]
    for each in asked:
        where = "" if each.task == each.question.name else f" (in {each.task})"
        lines += ["", f"{each.record.number}. {each.heading}{where}"]
        if each.question.shown not in (None, {}):
            lines.append(indent(format_value(each.question.shown), "   │ ", lambda _: True))
    command = f"`publisher runs confirm {run.id}`"
    advice = f"{command} says yes. Add --skip to say no."
    if len(asked) > 1:
        some = f"--only {asked[0].record.number} to answer some and leave the rest open"
        advice = f"{command} says yes to all {len(asked)}. Add --skip to say no, or {some}."
    return "\n".join([*lines, "", advice])
