"""What one step of one run works with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from publisher.agent.loop import Agent, Limits
from publisher.agent.tools import Tool
from publisher.config.prompts import fill
from publisher.config.sources import SourceSettings
from publisher.config.workflow import StepSettings, WorkflowSettings
from publisher.domain.errors import SettingsError
from publisher.domain.runs import Run
from publisher.domain.text import Language
from publisher.engine.graph import Task
from publisher.llm.contract import Sampling
from publisher.net.http import Http
from publisher.sources.robots import Robots
from publisher.steps.metered import MeteredModel
from publisher.steps.services import Services
from publisher.steps.snapshot import Snapshot
from publisher.storage.store import Store

T = TypeVar("T")


@dataclass(frozen=True)
class StepContext:
    services: Services
    run: Run
    snapshot: Snapshot
    step: StepSettings

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def settings(self) -> WorkflowSettings:
        return self.snapshot.settings

    @cached_property
    def sources(self) -> Sequence[SourceSettings]:
        if self.snapshot.sources:
            given = map(SourceSettings.model_validate, self.snapshot.sources)
            as_link = {"type": "link"}
            return [s.model_copy(update=as_link) if s.type == "feed" else s for s in given]
        return self.services.home.workflow(self.run.workflow).settings.sources

    @cached_property
    def http(self) -> Http:
        return self.services.http_for(self.sources)

    @cached_property
    def robots(self) -> Robots:
        return Robots(self.http)

    def prompt(self, name: str, language: Language, **values: object) -> str:
        shared = {
            "workflow": self.settings,
            "memory": self.snapshot.memory,
            "today": self.run.created_at.astimezone(self.services.zone).date(),
        }
        return fill(self.snapshot.prompts, language, name, **shared, **values)

    def agent(
        self,
        task: Task,
        name: str,
        instructions: str,
        output: type[T],
        tools: Sequence[Tool[..., Any]] = (),
        *,
        article: int | None = None,
    ) -> Agent[T]:
        settings = self.services.home.model
        if settings is None:
            raise SettingsError("This run began with a model, and LLM_MODEL is no longer set.")
        model = MeteredModel(
            self.services.connect_model(settings),
            settings.base_url,
            self.store.spending,
            self.run.id,
            task.journal.path,
            article,
        )
        limits = Limits(rounds=self.step.max_rounds)
        sampling = Sampling(self.step.temperature, self.step.max_tokens)
        return Agent(name, model, instructions, tools, output, limits, sampling)
