"""Fits a plugin's step to the engine."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any

from publisher.agent.effects import SideEffect, Withheld
from publisher.config.extensions import PLUGIN, PluginPart, StepKind, options_of
from publisher.config.step_shapes import StepShape
from publisher.domain.articles import Manuscript
from publisher.domain.errors import PermanentError, SettingsError, TransientError, UnknownOutcome
from publisher.domain.journal import JsonValue, from_json, to_json
from publisher.domain.posts import Content
from publisher.domain.secrets import mask_known
from publisher.engine.graph import Task
from publisher.pipeline.confirmations import build_tool_confirmer
from publisher.pipeline.context import StepContext, resolve_step_options
from publisher.pipeline.custom.variables import render_step_template, task_variables
from publisher.plugins.calling import PluginCode
from publisher.plugins.faults import PluginContractError

_MAX_BYTES = 5_000_000


def step_part(code: PluginCode) -> PluginPart:
    """Validate a plugin's step function, and wrap it as a kind of workflow step."""
    mark, on_articles = code.mark, "article" in code.parameters
    own = ["article" if on_articles else "item", "inputs", "options"]
    code.require_parameters_among(*own, *["request_id"] * mark.side_effects)
    fields = code.options.model_fields if code.options else {}
    for name in mark.templates:
        if name not in fields or fields[name].annotation is not str:
            raise code.misfit(f"names {name!r} in templates, which is not one of its str options.")
    shape = StepShape("articles", "articles", "always") if on_articles else StepShape()
    shape = replace(shape, acts=mark.side_effects, options=code.options, templates=mark.templates)
    return code.part(
        lambda _: StepKind(shape, partial(_run_step, code))
    )  # Options come with a task.


def _run_step(code: PluginCode, context: StepContext, task: Task) -> JsonValue:
    """Run a plugin's step on one task, and return its output as JSON.

    A step with side effects is skipped in a dry run.
    """
    values = task_variables(context, task)
    manuscript = from_json(Manuscript, task.item) if "article" in code.parameters else None
    offered = {
        "inputs": {name: values[name] for name in task.inputs},
        "item": values["item"],
        "article": manuscript and manuscript.content,
        "options": _step_options(code, context, task),
    }

    def work(request_id: str | None = None) -> JsonValue:
        given = code.call(**offered, request_id=request_id)
        return _to_safe_json(_apply_revision(manuscript, given) if manuscript else given)

    if not code.mark.side_effects:
        return code.guarded(work)
    if context.run.dry_run:
        task.journal.note(
            "skipped", f"{context.step.name} has side effects, so a dry run skips it."
        )
        return task.item if manuscript else None
    return _run_side_effect_once(code, context, task, work)


def _step_options(code: PluginCode, context: StepContext, task: Task) -> object:
    """Fill in the step's template options for this task, and validate all its options."""
    given = resolve_step_options(context)
    for name in (name for name in code.mark.templates if name in given):
        given[name] = render_step_template(context, task, given[name], name)
    try:
        return options_of(code.options, given, {"home": context.services.home.path})
    except ValueError as error:
        raise SettingsError(f"Step {context.step.name}: {error}") from None


def _run_side_effect_once(
    code: PluginCode, context: StepContext, task: Task, work: Callable[[str], JsonValue]
) -> JsonValue:
    """Run a step that has side effects, journalled so that a crash does not repeat it unasked.

    An interrupted call is made again only if it is idempotent or a person agrees.
    """
    # By its item, since a retry can put another one in the same place of a list.
    item = sha256(json.dumps(task.item, sort_keys=True).encode()).hexdigest()[:16]
    journal = task.journal.within(f"{code.name} {item}")
    shown = (
        {"item": to_json(task_variables(context, task)["item"])} if task.item is not None else {}
    )
    effect = SideEffect(journal, context.step.name, shown, build_tool_confirmer(context, task))

    def attempt() -> JsonValue:
        refused = journal.read("refused")
        harmless = code.mark.idempotent or bool(refused and refused.data)
        try:
            request_id = effect.begin(needs_a_yes=False, idempotent=harmless)
        except Withheld:
            problem = "was cut short and not done again. It may or may not have taken effect."
            raise PermanentError(f"{context.step.name} {problem}", kind=PLUGIN) from None
        journal.write("refused", "effect", False)
        try:
            return code.guarded(partial(work, request_id), UnknownOutcome)
        except (TransientError, PermanentError):
            journal.write("refused", "effect", True)
            raise

    return journal.once("result", "effect result", JsonValue, attempt)  # type: ignore[arg-type]


def _apply_revision(manuscript: Manuscript, given: object) -> Manuscript:
    """Validate the article that a plugin's step returned, and put it in the manuscript."""
    if not isinstance(given, Content):
        raise PluginContractError(
            f"it gave {type(given).__name__}. It should return the article, a Content."
        )
    content = from_json(Content, vars(given))
    if not (content.title.strip() and content.markdown.strip()):
        raise PluginContractError("it gave an article with no title or no text.")
    if content.cover not in (None, manuscript.content.cover):
        raise PluginContractError("it gave the article a cover, which a step cannot do.")
    return replace(manuscript, content=content)


def _to_safe_json(given: object) -> JsonValue:
    """Convert a step's result to JSON within the size limit, with known secrets masked.

    It goes into the journal and into prompts, so it may hold no secret.
    """
    try:
        plain = to_json(given)
        size = len(json.dumps(plain, ensure_ascii=False).encode())
    except ValueError as error:
        raise PluginContractError(f"what it gave cannot be kept as JSON: {error}") from None
    if size > _MAX_BYTES:
        raise PluginContractError(f"it gave more than {_MAX_BYTES / 1e6:g} MB.")
    return _mask_secrets(plain)


def _mask_secrets(value: Any) -> JsonValue:
    """Mask known secrets in every key and string of a JSON value."""
    if isinstance(value, dict):
        return {mask_known(key): _mask_secrets(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_mask_secrets, value))
    return mask_known(value) if isinstance(value, str) else value
