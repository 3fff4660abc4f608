"""Turns a step's `until`, `critic` and `confirm: after` into the engine's rounds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from publisher.config.step_rounds import find_judged_step
from publisher.config.templates import evaluate_condition
from publisher.domain.journal import JsonValue
from publisher.engine.graph import Task
from publisher.engine.rounds import FinishedRound, Repetition
from publisher.i18n import msg
from publisher.pipeline.confirmations import MAX_NOTES, Question, ask_about_result
from publisher.pipeline.context import StepContext
from publisher.pipeline.custom.variables import (
    build_task_variables,
    find_step,
    find_step_shape,
    to_public_item,
    to_public_output,
)


def build_repetition(
    context: StepContext, run_step: Callable[[StepContext, Task], object], *, asks: bool
) -> Repetition:
    """Return what decides the step's rounds. With `asks`, a person is shown the result."""
    step, review = context.step, partial(_review_result, context) if asks else None
    judged = find_judged_step(step, context.settings.steps)
    if judged is None:
        return Repetition(review=review)

    def criticize(task: Task, result: JsonValue) -> object:
        critic = replace(context, step=find_step(context, step.critic or ""))
        return run_step(critic, replace(task, inputs={**task.inputs, judged.name: result}))

    def is_met(task: Task, result: JsonValue, critique: JsonValue) -> bool:
        values = build_task_variables(context, task) | {judged.name: result}
        values |= {step.critic: critique} if step.critic else {}
        where = msg("The {key} of step {name}", key="until", name=judged.name)
        return evaluate_condition(step.until or "", values, where)

    return Repetition(step.rounds or 1, criticize if step.critic else None, is_met, review)


def _review_result(context: StepContext, task: Task, finished: FinishedRound) -> str | None:
    """Ask a person whether to go on with a round's result, and return any note for another."""
    step = context.step
    if finished.result is None:
        return None
    if step.for_each is None:
        shown = to_public_output(context, step.name, finished.result)
    else:
        shown = to_public_item(context, find_step_shape(context).gives, finished.result)
    notes = task.round.notes
    question = Question(
        "after",
        step.name,
        shown,
        takes_note=step.kind == "agent" and len(notes) < MAX_NOTES,
        note=notes[-1] if notes else None,
        unmet=finished.met is False,
        critique=finished.critique,
    )
    return ask_about_result(context, task, question)
