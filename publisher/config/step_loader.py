"""Checks the templates, tools and options of a workflow's steps, and reads their prompt files."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from publisher.config.fields import did_you_mean, normalize_key
from publisher.config.files import read_text
from publisher.config.inputs import INPUTS
from publisher.config.step_graph import TEMPLATE_VARIABLES, StepGraph
from publisher.config.step_kinds import DEFAULT_SUBJECT, OUTPUT_FIELDS, StepSpec
from publisher.config.step_rounds import ROUND_VARIABLES, find_judged_step
from publisher.config.step_settings import AgentSettings, StepSettings
from publisher.config.templates import (
    InvalidTemplate,
    KnownVariables,
    always_prints,
    check_template,
    find_variables,
)
from publisher.config.validation import KeyPath, describe_first_error
from publisher.config.workflow import WorkflowSettings
from publisher.config.yaml_file import YamlFile, format_location
from publisher.domain.errors import SettingsError
from publisher.i18n import join, msg

_FILE_NAME = re.compile(r"(?:prompts/)?([\w.-]+\.md)", re.IGNORECASE)
_STEP_ONLY_VARIABLES = ("item", "failures")


def find_step_needing_topic(
    steps: Sequence[StepSettings], specs: Mapping[str, StepSpec]
) -> str | None:
    """Return the name of the first step that always runs and always prints `topic`, or None."""
    fallbacks = {step.fallback for step in steps}
    for step in (each for each in steps if each.when is None and each.name not in fallbacks):
        options = map(step.options.get, specs[step.kind].templates)
        texts = filter(None, (step.prompt, step.instructions, *options))
        is_the_subject = step.kind == "research" and step.options.get("subject") == DEFAULT_SUBJECT
        if is_the_subject or any(always_prints(text, "topic") for text in texts):
            return step.name
    return None


def mentions_topic(settings: WorkflowSettings, specs: Mapping[str, StepSpec]) -> bool:
    """Tell whether any template or condition of the workflow's own steps uses `topic`."""
    texts = [each.instructions for each in settings.agents.values()]
    for step in settings.steps:
        texts += [
            step.prompt,
            step.instructions,
            *map(step.options.get, specs[step.kind].templates),
        ]
        texts += [f"{{{{ ({each}) }}}}" for each in (step.when, step.until) if each]
    return any("topic" in find_variables(text) for text in texts if text)


@dataclass
class StepLoader:
    """Loads and validates the templates, tools and options of a workflow's steps and agents."""

    graph: StepGraph
    agents: Mapping[str, AgentSettings]
    tools: Collection[str]
    file: YamlFile
    folder: Path  # of the prompt files
    used: set[str] = field(default_factory=set)  # the names of those that were read

    def load_steps(self) -> tuple[StepSettings, ...]:
        """Return the validated steps, with templates' texts in place of their files' names."""
        return tuple(map(self._load_step, self.graph.steps.values()))

    def load_agents(self) -> dict[str, AgentSettings]:
        """Return the validated agents that serve as tools, with their instructions loaded."""
        for name, agent in self.agents.items():
            if name in self.tools:
                raise self.file.error(
                    ("agents", name), msg("a tool has this name. Rename the agent.")
                )
            self._check_tools(("agents", name, "tools"), agent.tools)
        try:
            TopologicalSorter({name: each.tools for name, each in self.agents.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            problem = msg(
                "these agents call each other in a cycle: {agents}.", agents=" → ".join(cycle)
            )
            raise self.file.error(("agents", cycle[0], "tools"), problem) from None
        known: KnownVariables = (
            dict.fromkeys(name for name in TEMPLATE_VARIABLES if name not in _STEP_ONLY_VARIABLES)
            | self.graph.input_variables
        )
        return {
            name: agent.model_copy(
                update={"instructions": self._load_instructions(name, agent, known)}
            )
            for name, agent in self.agents.items()
        }

    def _load_instructions(self, name: str, agent: AgentSettings, known: KnownVariables) -> str:
        """Return an agent's instructions: as set, else from its file, else its description."""
        typed = agent.instructions or self._default_prompt_file(name) or agent.description
        return self._load_template(("agents", name, "instructions"), typed, known)

    def _load_step(self, step: StepSettings) -> StepSettings:
        """Validate a step's tools, condition and options, and return it with its prompts loaded."""
        known, texts = self._known_variables(step), dict[str, Any]()
        self._check_tools(self.graph.key_path(step, "tools"), step.tools)
        if step.when is not None:
            self._check_condition(self.graph.key_path(step, "when"), step.when, known)
        judged = find_judged_step(step, self.graph.steps.values())
        if judged or (step.kind == "agent" and step.confirm in (True, "after")):
            known = self._add_round_variables(step, judged or step, known)
        if step.kind == "agent":
            if not (prompt := step.prompt or self._default_prompt_file(step.name)):
                problem = msg("it needs a prompt, here or in prompts/{name}.md.", name=step.name)
                raise self.file.error(self.graph.key_path(step), problem)
            for key, typed in {"prompt": prompt, "instructions": step.instructions}.items():
                texts[key] = typed and self._load_template(
                    self.graph.key_path(step, key), typed, known
                )
            if judged and judged.critic == step.name:
                self._check_critic_sees_result(step, judged, texts.values())
        return step.model_copy(update=texts | {"options": self._load_options(step, known)})

    def _add_round_variables(
        self, step: StepSettings, judged: StepSettings, known: KnownVariables
    ) -> KnownVariables:
        """Check the step's `until`, and return `known` with what each of its rounds may use."""
        fields = self._output_fields(judged)
        known = {**dict.fromkeys(ROUND_VARIABLES, ()), "previous": fields, **known}
        if judged.critic:
            known = {**known, judged.critic: self._output_fields(self.graph.steps[judged.critic])}
        with_result = {**known, judged.name: fields}
        if step.until and step.name == judged.name:
            self._check_condition(self.graph.key_path(step, "until"), step.until, with_result)
        return with_result if step.name == judged.critic else known

    def _check_critic_sees_result(
        self, critic: StepSettings, judged: StepSettings, templates: Iterable[str | None]
    ) -> None:
        """Raise `SettingsError` unless a critic's templates use the result that it judges."""
        if not any(judged.name in find_variables(text or "") for text in templates):
            problem = msg(
                "the critic is never shown what it judges. Put {{{{ {name} }}}} in its prompt.",
                name=judged.name,
            )
            raise self.file.error(self.graph.key_path(critic, "prompt"), problem)

    def _load_options(self, step: StepSettings, known: KnownVariables) -> dict[str, Any]:
        """Validate a step's options, and return them as typed, with their templates loaded."""
        spec, place = self.graph.spec(step), self.graph.key_path(step, "options")
        if spec.options is None:
            if step.options:
                raise self.file.error(
                    place, msg("a {kind} step has none. Remove them.", kind=step.kind)
                )
            return {}
        try:
            valid = spec.options.model_validate(step.options, context={"home": self.home})
        except ValidationError as invalid:
            within, problem = describe_first_error(invalid)
            raise self.file.error((*place, *within), problem) from None
        except ValueError as error:
            raise self.file.error(place, str(error)) from None
        # As typed, since a run's snapshot keeps them and a variable may be secret.
        options = {normalize_key(k): self.file.as_typed(v) for k, v in step.options.items()}
        return options | {
            key: self._load_template((*place, key), typed, known)
            for key in spec.templates
            if (typed := getattr(valid, key))
        }

    @property
    def home(self) -> Path:
        """The folder of the home that the workflow is in."""
        return self.folder.parents[2]

    def _known_variables(self, step: StepSettings) -> KnownVariables:
        """Return the variables that a step's templates may use, each with its fields if known."""
        steps = self.graph.steps
        known: dict[str, Collection[str] | None] = dict.fromkeys(TEMPLATE_VARIABLES)
        known |= self.graph.input_variables
        for other in (steps[name] for name in step.needs or ()):
            is_a_list = other.for_each is not None or self.graph.spec(other).gives in OUTPUT_FIELDS
            for each in (other, *([steps[other.critic]] if other.critic else [])):
                known[each.name] = () if is_a_list else self._output_fields(each)
        if step.for_each is None:
            del known["item"]
        elif step.source:
            known["item"] = self._item_fields(steps[step.source], step.source_fields)
        return known

    def _output_fields(self, step: StepSettings) -> Collection[str] | None:
        """Return the field names of a step's output: none for text, and None if unknown."""
        if step.kind != "agent":
            return None
        return step.output or (None if step.fallback else ())  # Its fallback may have fields.

    def _item_fields(self, source: StepSettings, path: list[str]) -> Collection[str] | None:
        """Return the field names of one item of a list that a step gives, or None if unknown."""
        if not path:
            return OUTPUT_FIELDS.get(self.graph.spec(source).gives) or self._output_fields(source)
        declared: Any = source.output
        for name in path:
            declared = declared.get(name) if isinstance(declared, dict) else None
        return declared[0] if isinstance(declared, list) and isinstance(declared[0], dict) else None

    def _check_tools(self, place: KeyPath, names: Collection[str]) -> None:
        """Raise `SettingsError` for a name that is neither a tool nor an agent."""
        known = [*self.tools, *self.agents]
        for index, name in enumerate(names):
            if name not in known:
                problem = msg(
                    "there is no tool {name}. {hint}",
                    name=repr(name),
                    hint=did_you_mean(name, known),
                )
                raise self.file.error((*place, index), problem)

    def _default_prompt_file(self, name: str) -> str | None:
        """Return the name of the prompt file called after a step or agent, if it exists."""
        return f"{name}.md" if self._find_prompt_file(f"{name}.md") else None

    def _find_prompt_file(self, name: str) -> Path | None:
        """Return the path of the prompt file with this name, whatever its case, or None."""
        return next((p for p in self.folder.glob("*") if p.name.lower() == name.lower()), None)

    def _load_template(self, place: KeyPath, typed: str, known: KnownVariables) -> str:
        """Return a validated template, given as its text or as the name of a file in `prompts/`."""
        if not (named := _FILE_NAME.fullmatch(typed)):
            return self._check_inline_template(place, typed, known)
        if (path := self._find_prompt_file(named[1])) is None:
            raise self.file.error(
                place, msg("there is no file {path}.", path=self.folder / named[1])
            )
        self.used.add(path.name)
        text = read_text(path, SettingsError)
        try:
            check_template(text, known)
        except InvalidTemplate as invalid:
            where = format_location(path, invalid.line)
            raise SettingsError(
                msg(
                    "{where}: {problem}",
                    where=where,
                    problem=self._describe_template_error(place, invalid),
                )
            ) from None
        return text

    def _check_inline_template(self, place: KeyPath, text: str, known: KnownVariables) -> str:
        """Return a template written in the YAML file, or raise `SettingsError` with its line."""
        try:
            check_template(text, known)
        except InvalidTemplate as invalid:
            raise self.file.error(
                place, self._describe_template_error(place, invalid), within=invalid.line
            ) from None
        return text

    def _check_condition(self, place: KeyPath, condition: str, known: KnownVariables) -> None:
        """Raise `SettingsError` if a condition is malformed or uses an unknown name."""
        try:
            check_template(f"{{{{ ({condition}) }}}}", known)
        except InvalidTemplate as invalid:
            example = msg("A condition reads like: plan.kind == 'tip' and not plan.urgent")
            problem = join(" ", [self._describe_template_error(place, invalid), example])
            raise self.file.error(place, problem, within=invalid.line) from None

    def _describe_template_error(self, place: KeyPath, invalid: InvalidTemplate) -> str:
        """Return the message for a template's error, with advice on `needs` or `for_each`."""
        if invalid.undefined in self.graph.steps:
            name = invalid.undefined
            judged = find_judged_step(self.graph.steps[name], self.graph.steps.values())
            if judged and judged.critic == name:
                return msg(
                    "{name} is undefined here: {step} may not have ended. Add {step} to needs.",
                    name=name,
                    step=judged.name,
                )
            if judged and place[:2] == self.graph.key_path(judged):
                return msg("{name} is this step. Its last round's result is previous.", name=name)
            return msg(
                "{name} is undefined here: that step may not have ended. Add it to needs.",
                name=name,
            )
        if invalid.undefined in ROUND_VARIABLES:
            return msg(
                "{name} is undefined in a step with neither until nor confirm: after.",
                name=invalid.undefined,
            )
        if invalid.undefined == INPUTS:
            return msg(
                "inputs is undefined in a workflow that declares none. Add them under inputs."
            )
        if invalid.undefined == "item":
            return msg("item is undefined in a step that has no for_each.")
        return str(invalid)
