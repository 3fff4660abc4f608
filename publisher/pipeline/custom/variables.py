"""Builds the variables for a step's templates and conditions.

Internal values are exposed only through stable fields.
"""

from typing import Any

from jinja2 import ChainableUndefined

from publisher.config.step_kinds import BUILT_IN_STEPS, OUTPUT_FIELDS, PLAIN_DATA, StepSpec
from publisher.config.step_rounds import is_critic
from publisher.config.step_settings import StepSettings
from publisher.config.templates import evaluate_condition, render_template_text
from publisher.domain.errors import SettingsError
from publisher.domain.journal import JsonValue, from_json, to_json
from publisher.engine.graph import Task
from publisher.i18n import advice, join, msg
from publisher.pipeline.collect import Shortlist
from publisher.pipeline.context import StepContext


def find_step_shape(context: StepContext, step: StepSettings | None = None) -> StepSpec:
    """Return what a step's kind takes and gives, by default for the current step."""
    kind = (step or context.step).kind
    if shape := context.services.home.extensions.step_specs.get(kind):
        return shape
    problem = msg("No plugin provides the step {kind} now.", kind=kind)
    raise SettingsError(join(" ", [problem, advice(msg("`publisher doctor` lists them."))]))


def find_step(context: StepContext, name: str) -> StepSettings:
    """Return the settings of the workflow's step of this name."""
    return next(each for each in context.settings.steps if each.name == name)


def build_run_variables(context: StepContext) -> dict[str, Any]:
    """Return the template variables that are the same throughout a run."""
    return {
        "topic": context.snapshot.topic,
        "today": context.today,
        "language": context.settings.language,
        "workflow": context.settings,
        "memory": context.snapshot.memory,
        "scheduled": context.run.slot is not None,
        **context.input_variables,
    }


def build_round_variables(context: StepContext, task: Task) -> dict[str, Any]:
    """Return the round's number, the last result and its critique, and a person's notes."""
    step, now = context.step, task.round
    values = {"round": now.number, "previous": now.previous, "note": "\n\n".join(now.notes) or None}
    critic = step.name if is_critic(step, context.settings.steps) else step.critic
    return values | ({critic: now.critique} if critic else {})


def build_task_variables(context: StepContext, task: Task) -> dict[str, Any]:
    """Return a task's template variables: its inputs, item and failures, and the run's own."""
    outputs = {
        name: to_public_output(context, name, output) for name, output in task.inputs.items()
    }
    failures = [
        {
            "step": each.step,
            "item": _public_task_item(context, each.step, each.item),
            "error": each.error,
        }
        for each in task.failures
    ]
    item = _public_task_item(context, context.step.name, task.item)
    # So that the first round may use `review.problems`, and finds it empty.
    rounds = {
        name: ChainableUndefined() if value is None else value
        for name, value in build_round_variables(context, task).items()
    }
    return rounds | outputs | build_run_variables(context) | {"item": item, "failures": failures}


def render_step_template(context: StepContext, task: Task, template: str, key: str) -> str:
    """Render a template with the task's variables. `key` names the setting in any error."""
    return render_template_text(
        template,
        build_task_variables(context, task),
        msg("The {key} of step {name}", key=key, name=context.step.name),
    )


def is_condition_met(context: StepContext, task: Task) -> bool:
    """Tell whether the step's `when` condition holds for this task, or it has none."""
    when, where = context.step.when, msg("The when of step {name}", name=context.step.name)
    return when is None or evaluate_condition(when, build_task_variables(context, task), where)


def to_public_output(context: StepContext, name: str, output: JsonValue) -> JsonValue:
    """Convert a step's whole output to the stable fields that templates may use."""
    gives = find_step_shape(context, find_step(context, name)).gives
    if gives == PLAIN_DATA or output is None:
        return output
    if gives == "stories":
        stories = (each.story for each in from_json(Shortlist, output).candidates)
        rows = ((s.id, s.title, s.lead, s.items[0].url, s.source_names) for s in stories)
        return to_json([dict(zip(OUTPUT_FIELDS[gives], row, strict=True)) for row in rows])
    return [to_public_item(context, gives, each) for each in from_json(list[JsonValue], output)]


def to_public_item(context: StepContext, gives: str, item: Any) -> JsonValue:
    """Convert one topic, article or draft to the stable fields that templates may use."""
    if gives == PLAIN_DATA or item is None:
        return to_json(item)
    if gives == "articles":
        item = item["content"] | {"id": item["article"]}
    elif gives == "drafts":
        item = vars(context.store.articles.get(item))
    return to_json({name: item[name] for name in OUTPUT_FIELDS[gives]})


def _public_task_item(context: StepContext, name: str, item: JsonValue) -> JsonValue:
    """Convert the item that a task of step `name` works on to the form that templates use."""
    step = find_step(context, name)
    if not follows_item_by_item(context, step):
        return item
    return to_public_item(
        context, find_step_shape(context, find_step(context, step.for_each)).gives, item
    )


def follows_item_by_item(context: StepContext, step: StepSettings) -> bool:
    """Tell whether a step takes each item of an earlier step as it is, under the same key."""
    if step.source is None or step.source_fields:
        return False
    source = find_step(context, step.source)
    # A run may have lost a plugin, whose step gives articles only by fanning out.
    gives = BUILT_IN_STEPS.get(source.kind, StepSpec()).gives
    return source.for_each is not None or gives in ("topics", "articles")
