"""Gives a step its run, settings, sources, prompts and agents."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from publisher.agent.loop import AgentLoop
from publisher.agent.tools import Tool
from publisher.app import Services
from publisher.config.inputs import INPUTS
from publisher.config.sources import SourceSettings
from publisher.config.step_settings import StepSettings
from publisher.config.templates import render_prompt
from publisher.config.workflow import WorkflowSettings
from publisher.config.yaml_file import YamlFile
from publisher.domain.articles import Article
from publisher.domain.journal import JsonValue
from publisher.domain.runs import Run
from publisher.domain.secrets import MASK
from publisher.domain.text import Language
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.net.http import Http
from publisher.pipeline.agents import AgentFactory
from publisher.runs.renamed_workflows import load_last_known_workflow
from publisher.runs.snapshot import Snapshot, read_run_inputs
from publisher.sources.fetching import RobotsRules
from publisher.storage.store import Store

T = TypeVar("T")
OptionsT = TypeVar("OptionsT", bound=BaseModel)


@dataclass(frozen=True)
class StepContext:
    """What one step of one run works with: the services, the run's snapshot, and its settings."""

    services: Services
    run: Run
    snapshot: Snapshot
    step: StepSettings

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def settings(self) -> WorkflowSettings:
        """Return the workflow's settings, as they were when the run was queued."""
        return self.snapshot.settings

    @property
    def today(self) -> date:
        """Return the day on which the run was queued, so that a resumed run says the same."""
        return self.run.created_at.astimezone(self.services.zone).date()

    @cached_property
    def input_variables(self) -> dict[str, JsonValue]:
        """Return the template variable `inputs`, if the workflow declares any.

        Later work on an article has those of the run that wrote it.
        """
        values, request = self.snapshot.inputs, self.snapshot.request
        if values and request and request.article.run_id:
            values = values | read_run_inputs(self.services, request.article.run_id)
        return {INPUTS: values} if values else {}

    @cached_property
    def sources(self) -> Sequence[SourceSettings]:
        """Return the sources to poll and take items from, without paused ones.

        One given with the command is never paused.
        """
        paused = () if self.snapshot.sources else self.store.sources.paused(self.run.workflow)
        return [source for source in self.all_sources if source.key not in paused]

    @cached_property
    def all_sources(self) -> Sequence[SourceSettings]:
        """Return the sources given with the command, or else the workflow's, paused ones too.

        A paused source's settings still hold for a story that was picked before.
        """
        if self.snapshot.sources:
            given = map(SourceSettings.model_validate, self.snapshot.sources)
            as_link = {"type": "link"}
            return [s.model_copy(update=as_link) if s.type == "feed" else s for s in given]
        if self.run.follow_up:
            return load_last_known_workflow(self.services, self.run.workflow).settings.sources
        return self.services.home.workflow(self.run.workflow).settings.sources

    @cached_property
    def http(self) -> Http:
        """Return an HTTP client that trusts the hosts of the run's sources."""
        return self.services.make_source_client(self.all_sources)

    @cached_property
    def robots(self) -> RobotsRules:
        """Return the robots.txt checker for the pages that this step reads."""
        return RobotsRules(self.http)

    def as_step(self, kind: str) -> "StepContext":
        """Return this context with the settings of the workflow's step of that kind."""
        if self.step.kind == kind:
            return self
        return replace(self, step=self.settings.find_step(kind) or StepSettings(name=kind))

    def for_article(self, article: Article) -> "StepContext":
        """Return this context with only the destinations that take the article's language."""
        settings = self.services.home.narrow_workflow(self.settings, article)
        return replace(self, snapshot=replace(self.snapshot, settings=settings))

    def prompt(self, name: str, language: Language, **values: object) -> str:
        """Render the named prompt in this language, with `values` and the shared variables."""
        shared = {
            "workflow": self.settings,
            "samples": self.snapshot.samples,
            "has_guide": language in self.snapshot.style_guides,
            "memory": self.snapshot.memory,
            "today": self.today,
            **self.input_variables,
        }
        return render_prompt(self.snapshot.prompts, language, name, **shared | values)

    def agent(
        self,
        task: Task,
        name: str,
        instructions: str,
        output: type[T],
        tools: Sequence[Tool[..., Any]] = (),
        *,
        article: int | None = None,
    ) -> AgentLoop[T]:
        """Build an agent on the step's models. Its costs are recorded against `article`."""
        factory = AgentFactory(self.services, self.step, task.journal, self.run.id, article)
        return factory.agent(name, instructions, output, tools)


def parse_step_options(context: StepContext, shape: type[OptionsT]) -> OptionsT:
    """Validate the step's options against the pydantic model `shape`, and return them."""
    home = context.services.home.path
    return shape.model_validate(resolve_step_options(context), context={"home": home})


def resolve_step_options(context: StepContext) -> dict[str, Any]:
    """Return the step's options, with `${…}` variables and secrets filled in.

    A run's snapshot does not keep those.
    """
    home, step = context.services.home, context.step
    if MASK in json.dumps(step.options):  # A secret was spelt out in the file.
        steps = home.workflow(context.run.workflow).settings.steps
        step = next((each for each in steps if each.name == step.name), step)
    # A template has its variables already, and may be a file in which `${…}` is only text.
    templates = home.extensions.step_specs[context.step.kind].templates
    plain = {name: value for name, value in step.options.items() if name not in templates}
    text = json.dumps(plain, ensure_ascii=False)
    return step.options | YamlFile(msg("Step {name}", name=step.name), text, home.variables).data
