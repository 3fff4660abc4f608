"""Turns a workflow's settings into the engine's steps, with their conditions and confirmations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from structlog.contextvars import bind_contextvars

from publisher.app import Services
from publisher.config.inputs import INPUTS
from publisher.config.step_kinds import PLAIN_DATA
from publisher.config.step_settings import StepSettings
from publisher.domain.errors import PermanentError
from publisher.domain.journal import JsonValue, to_json
from publisher.domain.runs import Run
from publisher.domain.secrets import mask_known
from publisher.domain.states import ArticleStatus
from publisher.engine.graph import Step, Task, TaskState
from publisher.engine.rounds import run_rounds
from publisher.i18n import msg
from publisher.pipeline.check import check
from publisher.pipeline.collect import collect
from publisher.pipeline.confirmations import Question, ask_yes_or_no
from publisher.pipeline.context import StepContext
from publisher.pipeline.custom.article import article
from publisher.pipeline.custom.long_documents import run_agent_in_parts
from publisher.pipeline.custom.overview import overview
from publisher.pipeline.custom.read_folder import read_folder
from publisher.pipeline.custom.research import research
from publisher.pipeline.custom.save import save
from publisher.pipeline.custom.variables import (
    build_task_variables,
    find_step,
    find_step_shape,
    follows_item_by_item,
    is_condition_met,
    render_step_template,
    to_public_output,
)
from publisher.pipeline.deliver import deliver
from publisher.pipeline.follow_ups import FOLLOW_UP_STEPS
from publisher.pipeline.learn import learn
from publisher.pipeline.pick import pick
from publisher.pipeline.preflight import check_destinations, check_destinations_before_pick
from publisher.pipeline.prepare import prepare
from publisher.pipeline.rounds import build_repetition
from publisher.pipeline.submit import submit_for_review
from publisher.pipeline.write import write
from publisher.runs.snapshot import Snapshot


@dataclass(frozen=True)
class StepRunner:
    """How to run one kind of step. Both functions share the task and its journal."""

    run: Callable[[StepContext, Task], object]
    before: Callable[[StepContext, Task], None] | None = None  # what must be done first
    confirms_own_result: bool = False  # so `confirm: true` adds no yes-or-no question


BUILT_IN_STEPS = {
    "collect": StepRunner(collect),
    "pick": StepRunner(pick, before=check_destinations_before_pick, confirms_own_result=True),
    "write": StepRunner(write),
    "prepare": StepRunner(prepare),
    "check": StepRunner(check),
    "deliver": StepRunner(deliver, before=submit_for_review),
    "agent": StepRunner(run_agent_in_parts),
    "read_folder": StepRunner(read_folder),
    "overview": StepRunner(overview),
    "research": StepRunner(research, before=check_destinations),
    "article": StepRunner(article),
    "save": StepRunner(save),
}


def build_steps(services: Services, run: Run, snapshot: Snapshot) -> list[Step]:
    """Build the engine's steps for a run: the workflow's, or the single step of a follow-up run."""
    if run.follow_up:
        context = StepContext(services, run, snapshot, StepSettings(name=run.follow_up))
        if snapshot.request is None:
            return [Step(run.follow_up, partial(learn, context))]
        context = context.for_article(snapshot.request.article)
        return [
            Step(run.follow_up, partial(FOLLOW_UP_STEPS[run.follow_up], context, snapshot.request))
        ]
    steps = snapshot.settings.steps
    attached = {name for each in steps for name in (each.fallback, each.critic)}
    main = (each for each in steps if each.name not in attached)
    return [_build_step(StepContext(services, run, snapshot, each)) for each in main]


def _build_step(context: StepContext) -> Step:
    """Build one engine step from its settings, with its fan-out and fallback."""
    step = context.step
    follows = follows_item_by_item(context, step)
    fallback = step.fallback and _build_step(
        replace(context, step=find_step(context, step.fallback))
    )
    return Step(
        step.name,
        partial(_run_step, context),
        step.needs or (),
        step.source if follows else None,
        step.concurrency,
        None if follows or step.for_each is None else partial(_for_each_items, context),
        fallback or None,
        step.critic,
    )


def _for_each_items(context: StepContext, inputs: Mapping[str, JsonValue]) -> JsonValue:
    """Return the list that the step's `for_each` names.

    If that comes from a step that fanned out itself, the lists of all its items are joined.
    """
    step = context.step
    if isinstance(step.for_each, dict):
        return context.snapshot.inputs[step.for_each[INPUTS]]
    if step.source is None:
        return to_json(step.for_each)
    output = to_public_output(context, step.source, inputs[step.source])
    several = find_step(context, step.source).for_each is not None
    entries: list[JsonValue] = []
    for found in output if several and isinstance(output, list) else [output]:
        for name in step.source_fields:
            if isinstance(found, dict) and name not in found:
                raise PermanentError(
                    msg("{step} gave no {field}.", step=step.source, field=name), kind="for_each"
                )
            found = found[name] if isinstance(found, dict) else found
        if not isinstance(found, list | None):
            raise PermanentError(msg("{name} is not a list.", name=step.for_each), kind="for_each")
        entries += found or []
    return entries


def _run_step(context: StepContext, task: Task) -> object:
    """Run one task of a step, with its `when` condition, its rounds and any confirmation."""
    step, shape = context.step, find_step_shape(context)
    if not _revive_article(context, task):
        return TaskState(skipped=True)
    if not is_condition_met(context, task):
        task.journal.note(
            "skipped",
            msg(
                "{name} was skipped: it runs when {condition}", name=step.name, condition=step.when
            ),
        )
        if shape.gives == PLAIN_DATA:
            return TaskState(skipped=True)
        if shape.gives == shape.takes:
            return TaskState(task.item, skipped=True)
        return TaskState(halted=True, skipped=True)
    when = ("before" if shape.side_effects else "after") if step.confirm is True else step.confirm
    if when == "before" or (shape.side_effects and _needs_an_editor(context)):
        question = Question("before", step.name, _preview_input(context, task))
        if not ask_yes_or_no(context, task, "confirm", question):
            return TaskState(halted=True, skipped=True)
    if shape.side_effects and context.run.dry_run and step.kind not in BUILT_IN_STEPS:
        return TaskState(to_json(_act(context, task)), skipped=True)  # It only checks its options.
    asks = when == "after" and not _find_runner(context).confirms_own_result
    if not (asks or step.until):
        return _act(context, task)
    return run_rounds(task, partial(_act, context), build_repetition(context, _act, asks=asks))


def _find_runner(context: StepContext) -> StepRunner:
    """Return how to run the step's kind, built in or a plugin's. Raise if the plugin has gone."""
    find_step_shape(context)
    kind, plugins = context.step.kind, context.services.home.extensions.steps
    return BUILT_IN_STEPS.get(kind) or StepRunner(plugins[kind].act)


def _act(context: StepContext, task: Task) -> object:
    """Do the step's own work on a task, once."""
    runner = _find_runner(context)
    if runner.before:
        runner.before(context, task)
    return runner.run(context, task)


def _needs_an_editor(context: StepContext) -> bool:
    """Return whether a step with side effects is in a writer's run. Delivering only drafts."""
    if context.step.kind == "deliver" or context.run.dry_run:
        return False
    return context.store.rights.find_writer() is not None


def _preview_input(context: StepContext, task: Task) -> JsonValue:
    """Return what a person is shown when asked to confirm a step before it runs.

    Where a step sends or saves a text, that text is what a person agrees to.
    """
    step, shape = context.step, find_step_shape(context)
    if step.prompt:
        return mask_known(render_step_template(context, task, step.prompt, "prompt"))
    if shape.side_effects and (keys := [key for key in shape.templates if step.options.get(key)]):
        return {
            key: mask_known(render_step_template(context, task, step.options[key], key))
            for key in keys
        }
    values = build_task_variables(context, task)
    if step.for_each is not None:
        return to_json(values["item"])
    return {name: values[name] for name in list(task.inputs)[:1]}


def _revive_article(context: StepContext, task: Task) -> bool:
    """Reopen this task's article if it failed before a retry. Return whether the task may go on.

    It may not if another run has covered the topic in the meantime.
    """
    key, articles = task.journal.path.partition("/")[2], context.store.articles
    for each in articles.of_run(context.run.id) if key else ():
        topic = each.topic
        if not topic or topic.key != key:
            continue
        bind_contextvars(article=each.id)
        if each.status is ArticleStatus.FAILED and not articles.revive(context.run, each.id, topic):
            task.journal.note(
                "covered",
                msg("Another run has covered “{title}” in the meantime.", title=topic.title),
            )
            return False
    return True
