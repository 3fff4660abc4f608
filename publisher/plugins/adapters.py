"""Adapts a plugin's tools, sources, checks, readership providers and steps to our contracts."""

import inspect
import json
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial, wraps
from hashlib import sha256
from typing import Any
from zoneinfo import ZoneInfo

from publisher.agent.effects import CallRefused, SideEffect
from publisher.agent.tools import Tool, ToolOptions
from publisher.checks.contract import CheckInput
from publisher.config.extensions import PLUGIN_ERROR_KIND, PluginPart, PluginStep, validate_options
from publisher.config.step_kinds import StepSpec
from publisher.config.step_rounds import find_judged_step
from publisher.domain import stories
from publisher.domain.articles import Manuscript
from publisher.domain.errors import (
    OutsideError,
    PermanentError,
    SettingsError,
    TransientError,
    UnknownOutcome,
)
from publisher.domain.flags import Flag
from publisher.domain.journal import JsonValue, from_json, to_json
from publisher.domain.posts import Content, Remote
from publisher.domain.readings import ReadsRow
from publisher.domain.secrets import mask_known
from publisher.domain.text import one_line, strip_controls
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.pipeline.confirmations import build_tool_confirmer
from publisher.pipeline.context import StepContext, resolve_step_options
from publisher.pipeline.custom.variables import (
    build_round_variables,
    build_task_variables,
    render_step_template,
)
from publisher.plugins.authoring import Doubt, Item, Reads
from publisher.plugins.calling import PluginCode, iter_validated
from publisher.plugins.errors import PluginContractError
from publisher.readership.contract import PostCounts
from publisher.sources.contract import Payload
from publisher.sources.dates import parse_date
from publisher.sources.feed import build_item, make_keys_unique
from publisher.sources.urls import resolve_web_url

_MAX_OUTPUT_BYTES = 5_000_000


def adapt_tool(code: PluginCode, tool_options: ToolOptions) -> PluginPart:
    """Wrap a plugin's function as an agent's tool, hiding its `options` argument from the model."""
    signature = inspect.signature(code.target)
    for_the_model = [each for name, each in signature.parameters.items() if name != "options"]

    def make(options: object) -> Tool[..., Any]:
        @wraps(code.target)
        def call(**given: object) -> object:
            work = partial(code.call, **given, options=options)
            return code.run_guarded(lambda: to_json(work()))

        call.__signature__ = signature.replace(parameters=for_the_model)  # type: ignore[attr-defined]
        return Tool(call, tool_options)

    try:
        make(None).schema  # noqa: B018
    except (NameError, TypeError, RuntimeError) as error:
        raise code.contract_error(
            msg(
                "the {part} has an argument of a type that no model can give: {error}",
                part=code.label,
                error=error,
            )
        ) from None
    return code.build_part(make)


def adapt_source(code: PluginCode) -> PluginPart:
    """Validate a plugin's source function, and wrap it as a reader that returns a listing."""
    code.require_parameters_among("page", "url", "options")

    def read(options: object, payload: Payload, zone: ZoneInfo) -> stories.Listing:
        page, url = payload.body, payload.origin

        def work() -> stories.Listing:
            given = iter_validated(Item, code.call(page=page, url=url, options=options))
            return stories.Listing(
                code.name, tuple(make_keys_unique(_convert_item(i, url, zone) for i in given))
            )

        return code.run_guarded(work)

    if "url" in code.parameters and "page" not in code.parameters:
        raise code.contract_error(
            msg(
                "the {part} takes url only with page. Make the address one of its options.",
                part=code.label,
            )
        )
    return code.build_part(
        lambda options: partial(read, options), needs_url="page" in code.parameters
    )


def _convert_item(given: Item, base: str, zone: ZoneInfo) -> stories.SourceItem | None:
    """Convert a plugin's `Item` to an internal one, parsing its date and resolving its URL."""
    when = given.published
    if isinstance(when, datetime):
        when = when.isoformat()
    published = parse_date(when, zone) if when else None
    url = resolve_web_url(given.url or "", base)
    item = build_item(given.key, given.title, url, published, strip_controls(given.text).strip())
    return item and replace(item, heat=given.heat)


def adapt_check(code: PluginCode) -> PluginPart:
    """Validate a plugin's check function, and wrap it as a check that returns flags."""
    code.require_parameters_among("article", "sentences", "sources", "options")

    def check(options: object, check_input: CheckInput) -> list[Flag]:
        offered = {
            "article": check_input.content,
            "sentences": [each.text for each in check_input.sentences],
            "sources": ["\n\n".join(each.passages) for each in check_input.sources],
        }
        doubts = code.run_guarded(
            lambda: list(iter_validated(Doubt, code.call(**offered, options=options)))
        )
        return [flag for doubt in doubts for flag in _doubt_to_flags(code.name, doubt, check_input)]

    return code.build_part(lambda options: partial(check, options))


def _doubt_to_flags(kind: str, doubt: Doubt, check_input: CheckInput) -> list[Flag]:
    """Return a flag for each sentence that has the doubt's words, or else one for the article."""
    words, reason = doubt.words, one_line(mask_known(doubt.reason))
    holding = [
        s.raw for s in check_input.sentences if words and (words in s.text or words in s.raw)
    ]
    # With no `doubted`, two reasons to doubt one sentence stay two flags.
    return [Flag(kind, sentence, reason) for sentence in holding or [""]]


def adapt_readership_provider(code: PluginCode) -> PluginPart:
    """Validate a plugin's readership function, and wrap it as a provider of read counts."""
    code.require_parameters_among("posts", "since", "options")
    return code.build_part(partial(_PluginReadership, code))


@dataclass(frozen=True)
class _PluginReadership:
    """Adapts a plugin's function to a provider of read counts."""

    code: PluginCode
    options: object

    def count(self, since: date, live: Sequence[Remote]) -> Iterator[PostCounts]:
        """Yield the plugin's counts for the live posts; if it fails, yield those so far first."""
        posts = {each.details.get("msgid", each.id): each.url for each in live}
        given: list[Reads] = []

        def work() -> None:
            offered = {"posts": dict(posts), "since": since, "options": self.options}
            given.extend(iter_validated(Reads, self.code.call(**offered)))

        try:
            self.code.run_guarded(work)
        except OutsideError:
            yield from map(_convert_reads, given.copy())
            raise
        yield from map(_convert_reads, given)


def _convert_reads(given: Reads) -> PostCounts:
    """Convert a plugin's `Reads` to an internal count."""
    counts = given.reads, given.shares, given.likes, given.comments, given.follows
    return PostCounts(ReadsRow(given.title, given.url, given.published, *counts), given.id)


def adapt_step(code: PluginCode) -> PluginPart:
    """Validate a plugin's step function, and wrap it as a kind of workflow step."""
    declaration, on_articles = code.declaration, "article" in code.parameters
    own = ["article" if on_articles else "item", "inputs", "options"]
    code.require_parameters_among(*own, *["request_id"] * declaration.side_effects)
    fields = code.options.model_fields if code.options else {}
    for name in declaration.templates:
        if name not in fields or fields[name].annotation is not str:
            raise code.contract_error(
                msg(
                    "the {part} names {name} in templates, which is not one of its str options.",
                    part=code.label,
                    name=repr(name),
                )
            )
    spec = StepSpec("articles", "articles", "always") if on_articles else StepSpec()
    spec = replace(
        spec,
        side_effects=declaration.side_effects,
        options=code.options,
        templates=declaration.templates,
    )
    # A step's options come with each task.
    return code.build_part(lambda _: PluginStep(spec, partial(_run_step, code)))


def _run_step(code: PluginCode, context: StepContext, task: Task) -> JsonValue:
    """Run a plugin's step on one task, and return its output as JSON.

    A step with side effects is skipped in a dry run.
    """
    values = build_task_variables(context, task)
    has_rounds = find_judged_step(context.step, context.settings.steps)
    rounds = build_round_variables(context, task) if has_rounds else {}
    manuscript = from_json(Manuscript, task.item) if "article" in code.parameters else None
    offered = {
        "inputs": rounds
        | deepcopy(context.input_variables)
        | {name: values[name] for name in task.inputs},
        "item": values["item"],
        "article": manuscript and manuscript.content,
        "options": _resolve_options(code, context, task),
    }

    def work(request_id: str | None = None) -> JsonValue:
        given = code.call(**offered, request_id=request_id)
        return _to_safe_json(_apply_revision(manuscript, given) if manuscript else given)

    if not code.declaration.side_effects:
        return code.run_guarded(work)
    if context.run.dry_run:
        task.journal.note(
            "skipped",
            msg("{step} has side effects, so a dry run skips it.", step=context.step.name),
        )
        return task.item if manuscript else None
    return _run_side_effect_once(code, context, task, work)


def _resolve_options(code: PluginCode, context: StepContext, task: Task) -> object:
    """Fill in the step's template options for this task, and validate all its options."""
    given = resolve_step_options(context)
    for name in (name for name in code.declaration.templates if name in given):
        given[name] = render_step_template(context, task, given[name], name)
    try:
        return validate_options(code.options, given, {"home": context.services.home.path})
    except ValueError as error:
        raise SettingsError(
            msg("Step {step}: {problem}", step=context.step.name, problem=error)
        ) from None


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
        {"item": to_json(build_task_variables(context, task)["item"])}
        if task.item is not None
        else {}
    )
    effect = SideEffect(journal, context.step.name, shown, build_tool_confirmer(context, task))

    def attempt() -> JsonValue:
        refused = journal.read("refused")
        harmless = code.declaration.idempotent or bool(refused and refused.data)
        try:
            request_id = effect.begin(needs_confirmation=False, idempotent=harmless)
        except CallRefused:
            problem = msg(
                "{step} was cut short and not done again. It may or may not have taken effect.",
                step=context.step.name,
            )
            raise PermanentError(problem, kind=PLUGIN_ERROR_KIND) from None
        journal.write("refused", "effect", False)
        try:
            return code.run_guarded(partial(work, request_id), UnknownOutcome)
        except (TransientError, PermanentError):
            journal.write("refused", "effect", True)
            raise

    return journal.once("result", "effect result", JsonValue, attempt)  # type: ignore[arg-type]


def _apply_revision(manuscript: Manuscript, given: object) -> Manuscript:
    """Validate the article that a plugin's step returned, and put it in the manuscript."""
    if not isinstance(given, Content):
        raise PluginContractError(
            msg(
                "it gave {given}. It should return the article, a Content.",
                given=type(given).__name__,
            )
        )
    content = from_json(Content, vars(given))
    if not (content.title.strip() and content.markdown.strip()):
        raise PluginContractError(msg("it gave an article with no title or no text."))
    if content.cover not in (None, manuscript.content.cover):
        raise PluginContractError(msg("it gave the article a cover, which a step cannot do."))
    return replace(manuscript, content=content)


def _to_safe_json(given: object) -> JsonValue:
    """Convert a step's result to JSON within the size limit, with known secrets masked.

    It goes into the journal and into prompts, so it may hold no secret.
    """
    try:
        plain = to_json(given)
        size = len(json.dumps(plain, ensure_ascii=False).encode())
    except ValueError as error:
        raise PluginContractError(
            msg("what it gave cannot be kept as JSON: {error}", error=error)
        ) from None
    if size > _MAX_OUTPUT_BYTES:
        raise PluginContractError(
            msg("it gave more than {size:g} MB.", size=_MAX_OUTPUT_BYTES / 1000000.0)
        )
    return _mask_secrets(plain)


def _mask_secrets(value: Any) -> JsonValue:
    """Mask known secrets in every key and string of a JSON value."""
    if isinstance(value, dict):
        return {mask_known(key): _mask_secrets(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_mask_secrets, value))
    return mask_known(value) if isinstance(value, str) else value
