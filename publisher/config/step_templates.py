"""Checks the templates, tools and options of a workflow's steps, and reads their prompt files."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from publisher.config.fields import setting_name
from publisher.config.files import read_text
from publisher.config.step_settings import AgentSettings, StepSettings
from publisher.config.step_shapes import FIELDS, StepShape
from publisher.config.steps import VARIABLES, StepGraph
from publisher.config.suggest import did_you_mean
from publisher.config.templates import Known, Mistake, always_prints, check_template
from publisher.config.yaml_file import Place, YamlFile, first_mistake
from publisher.domain.errors import SettingsError

_FILE_NAME = re.compile(r"(?:prompts/)?([\w.-]+\.md)", re.IGNORECASE)
_STEP_ONLY_VARIABLES = ("item", "failures")


def step_that_needs_a_topic(
    steps: Sequence[StepSettings], shapes: Mapping[str, StepShape]
) -> str | None:
    """Return the name of the first step that always runs and always prints `topic`, or None."""
    stand_ins = {step.fallback for step in steps}
    for step in (each for each in steps if each.when is None and each.name not in stand_ins):
        options = map(step.options.get, shapes[step.kind].templates)
        texts = filter(None, (step.prompt, step.instructions, *options))
        if any(always_prints(text, "topic") for text in texts):
            return step.name
    return None


@dataclass
class StepTexts:
    """Loads and validates the templates, tools and options of a workflow's steps and agents."""

    graph: StepGraph
    agents: Mapping[str, AgentSettings]
    tools: Collection[str]
    file: YamlFile
    folder: Path  # of the prompt files
    used: set[str] = field(default_factory=set)  # the names of those that were read

    def steps(self) -> tuple[StepSettings, ...]:
        """Return the validated steps, with templates' texts in place of their files' names."""
        return tuple(map(self._load_step, self.graph.steps.values()))

    def helpers(self) -> dict[str, AgentSettings]:
        """Return the validated agents that serve as tools, with their instructions loaded."""
        for name, agent in self.agents.items():
            if name in self.tools:
                raise self.file.error(("agents", name), "a tool has this name. Rename the agent.")
            self._check_tools(("agents", name, "tools"), agent.tools)
        try:
            TopologicalSorter({name: each.tools for name, each in self.agents.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            problem = f"these agents call each other in a cycle: {' → '.join(cycle)}."
            raise self.file.error(("agents", cycle[0], "tools"), problem) from None
        known: Known = dict.fromkeys(name for name in VARIABLES if name not in _STEP_ONLY_VARIABLES)
        return {
            name: agent.model_copy(
                update={"instructions": self._load_instructions(name, agent, known)}
            )
            for name, agent in self.agents.items()
        }

    def _load_instructions(self, name: str, agent: AgentSettings, known: Known) -> str:
        """Return an agent's instructions: as set, else from its file, else its description."""
        typed = agent.instructions or self._default_prompt_file(name) or agent.description
        return self._load_template(("agents", name, "instructions"), typed, known)

    def _load_step(self, step: StepSettings) -> StepSettings:
        """Validate a step's tools, condition and options, and return it with its prompts loaded."""
        known, texts = self._variables_for(step), dict[str, Any]()
        self._check_tools(self.graph.place(step, "tools"), step.tools)
        if step.when is not None:
            self._check_condition(self.graph.place(step, "when"), step.when, known)
        if step.kind == "agent":
            if not (prompt := step.prompt or self._default_prompt_file(step.name)):
                problem = f"it needs a prompt, here or in prompts/{step.name}.md."
                raise self.file.error(self.graph.place(step), problem)
            for key, typed in {"prompt": prompt, "instructions": step.instructions}.items():
                texts[key] = typed and self._load_template(
                    self.graph.place(step, key), typed, known
                )
        return step.model_copy(update=texts | {"options": self._load_options(step, known)})

    def _load_options(self, step: StepSettings, known: Known) -> dict[str, Any]:
        """Validate a step's options, and return them as typed, with their templates loaded."""
        shape, place = self.graph.shape(step), self.graph.place(step, "options")
        if shape.options is None:
            if step.options:
                raise self.file.error(place, f"a {step.kind} step has none. Remove them.")
            return {}
        try:
            valid = shape.options.model_validate(step.options, context={"home": self.home})
        except ValidationError as invalid:
            within, problem = first_mistake(invalid)
            raise self.file.error((*place, *within), problem) from None
        except ValueError as error:
            raise self.file.error(place, str(error)) from None
        # As typed, since a run's snapshot keeps them and a variable may be secret.
        options = {setting_name(k): self.file.as_typed(v) for k, v in step.options.items()}
        return options | {
            key: self._load_template((*place, key), typed, known)
            for key in shape.templates
            if (typed := getattr(valid, key))
        }

    @property
    def home(self) -> Path:
        """The folder of the home that the workflow is in."""
        return self.folder.parents[2]

    def _variables_for(self, step: StepSettings) -> Known:
        """Return the variables that a step's templates may use, each with its fields if known."""
        steps = self.graph.steps
        known: dict[str, Collection[str] | None] = dict.fromkeys(VARIABLES)
        for other in (steps[name] for name in step.needs or ()):
            is_a_list = other.for_each is not None or self.graph.shape(other).gives in FIELDS
            known[other.name] = () if is_a_list else self._output_fields(other)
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
            return FIELDS.get(self.graph.shape(source).gives) or self._output_fields(source)
        spelt: Any = source.output
        for name in path:
            spelt = spelt.get(name) if isinstance(spelt, dict) else None
        return spelt[0] if isinstance(spelt, list) and isinstance(spelt[0], dict) else None

    def _check_tools(self, place: Place, names: Collection[str]) -> None:
        """Raise `SettingsError` for a name that is neither a tool nor an agent."""
        known = [*self.tools, *self.agents]
        for index, name in enumerate(names):
            if name not in known:
                problem = f"there is no tool {name!r}. {did_you_mean(name, known)}"
                raise self.file.error((*place, index), problem)

    def _default_prompt_file(self, name: str) -> str | None:
        """Return the name of the prompt file called after a step or agent, if it exists."""
        return f"{name}.md" if self._find_prompt_file(f"{name}.md") else None

    def _find_prompt_file(self, name: str) -> Path | None:
        """Return the path of the prompt file with this name, whatever its case, or None."""
        return next((p for p in self.folder.glob("*") if p.name.lower() == name.lower()), None)

    def _load_template(self, place: Place, typed: str, known: Known) -> str:
        """Return a validated template, given as its text or as the name of a file in `prompts/`."""
        if not (named := _FILE_NAME.fullmatch(typed)):
            return self._check_inline_template(place, typed, known)
        if (path := self._find_prompt_file(named[1])) is None:
            raise self.file.error(place, f"there is no file {self.folder / named[1]}.")
        self.used.add(path.name)
        text = read_text(path, SettingsError)
        try:
            check_template(text, known)
        except Mistake as mistake:
            raise SettingsError(f"{path}, line {mistake.line}: {self._explain(mistake)}") from None
        return text

    def _check_inline_template(self, place: Place, text: str, known: Known) -> str:
        """Return a template written in the YAML file, or raise `SettingsError` with its line."""
        try:
            check_template(text, known)
        except Mistake as mistake:
            raise self.file.error(place, self._explain(mistake), within=mistake.line) from None
        return text

    def _check_condition(self, place: Place, condition: str, known: Known) -> None:
        """Raise `SettingsError` if a `when` expression is malformed or uses an unknown name."""
        try:
            check_template(f"{{{{ ({condition}) }}}}", known)
        except Mistake as mistake:
            example = "A condition reads like: plan.kind == 'tip' and not plan.urgent"
            problem = f"{self._explain(mistake).removesuffix('.')}. {example}"
            raise self.file.error(place, problem, within=mistake.line) from None

    def _explain(self, mistake: Mistake) -> str:
        """Return the message for a template's error, with advice on `needs` or `for_each`."""
        if mistake.undefined in self.graph.steps:
            name = mistake.undefined
            return f"{name} is undefined here: that step may not have ended. Add it to needs."
        if mistake.undefined == "item":
            return "item is undefined in a step that has no for_each."
        return str(mistake)
