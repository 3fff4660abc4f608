"""Makes agents whose calls fall back, are entered in the ledger, and obey the daily cap."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from publisher.agent.loop import Agent, Limits
from publisher.agent.tools import Tool
from publisher.config.models import ModelSettings
from publisher.config.step_settings import StepSettings
from publisher.domain.errors import SettingsError
from publisher.domain.journal import Journal
from publisher.llm.contract import Sampling
from publisher.llm.fallback import Chain, Link
from publisher.llm.text_protocol import AnyProtocol
from publisher.steps.daily_cap import CappedModel
from publisher.steps.metered import MeteredModel
from publisher.steps.services import Services

T = TypeVar("T")


@dataclass(frozen=True)
class AgentMaker:
    services: Services
    step: StepSettings
    journal: Journal
    run_id: int | None = None
    article: int | None = None

    def agent(
        self, name: str, instructions: str, output: type[T], tools: Sequence[Tool[..., Any]] = ()
    ) -> Agent[T]:
        models = self.services.home.roster.chain_for(self.step)
        if not models:
            raise SettingsError(
                f"The {self.step.name} step needs a model that is not configured now. "
                "Set LLM_MODEL, or check models in publisher.yaml."
            )
        links = [self._link(*each) for each in models.items()]
        chain = Chain(links, self.services.store.breakers, self.journal.note)
        model = CappedModel(chain, self.services)
        limits = Limits(self.step.max_rounds, restarts=2, context=links[0].settings.context)
        sampling = Sampling(self.step.temperature, self.step.max_tokens)
        return Agent(name, model, instructions, tools, output, limits, sampling)

    def _link(self, name: str, settings: ModelSettings) -> Link:
        metered = MeteredModel(
            self.services.connect_model(settings),
            settings.base_url,
            self.services.store.spending,
            self.run_id,
            self.journal.path,
            self.article,
        )
        note = partial(self.journal.note, f"text protocol for {name}")
        return Link(name, settings, AnyProtocol(metered, settings, note))
