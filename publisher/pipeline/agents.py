"""Builds agents whose calls fall back to other models, are recorded, and obey the daily cap."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from publisher.agent.loop import AgentLimits, AgentLoop
from publisher.agent.tools import Tool
from publisher.app import Services
from publisher.config.models import ModelSettings
from publisher.config.step_settings import StepSettings
from publisher.domain.errors import OutsideError, PermanentError, SettingsError, Unreachable
from publisher.domain.journal import Journal
from publisher.domain.secrets import redact
from publisher.i18n import msg
from publisher.llm.adaptive import AdaptiveModel
from publisher.llm.contract import ChatModel, ChatRequest, Completion, Sampling, Usage
from publisher.llm.errors import ContentFiltered
from publisher.llm.fallback import ChainLink, FallbackChain
from publisher.llm.request_body import model_identity
from publisher.runs.daily_cap import CappedModel
from publisher.storage.key_values import DatabaseKeyValueStore
from publisher.storage.spending import LedgerEntry, Spending

T = TypeVar("T")

_WORKAROUNDS_EXPIRE = timedelta(days=30)  # A provider may come to accept what it refused.


@dataclass(frozen=True)
class MeteredModel:
    """Wraps a model, to record every call's tokens, cost and failure in the spending ledger."""

    model: ChatModel
    address: str
    spending: Spending
    run_id: int | None
    task: str
    article: int | None = None

    @property
    def name(self) -> str:
        return self.model.name

    def complete(self, request: ChatRequest) -> Completion:
        """Call the model, and record the call whether it succeeds or fails."""
        try:
            completion = self.model.complete(request)
        except Unreachable as error:
            self._record(None, error.kind)
            if self.spending.has_answered(redact(self.address)):
                raise
            # An address that has never worked is more likely mistyped than down.
            raise PermanentError(str(error), kind="model_address") from None
        except OutsideError as error:
            self._record(error.usage if isinstance(error, ContentFiltered) else None, error.kind)
            raise
        self._record(completion.usage)
        return completion

    def _record(self, billed: Usage | None, failure: str | None = None) -> None:
        """Add one call to the spending ledger. `billed` is None if it was not charged for."""
        usage = billed or Usage()
        self.spending.record(
            LedgerEntry(
                self.run_id,
                self.task,
                self.name,
                redact(self.address),
                usage.input_tokens,
                usage.output_tokens,
                usage.cost,
                self.article,
                failure,
                billed is not None,
            )
        )


@dataclass(frozen=True)
class StoredWorkarounds:
    """Caches one model's workarounds in the database, for every process of the home."""

    services: Services
    settings: ModelSettings

    def get(self) -> str | None:
        """Return the model's stored workarounds, or None if it has none that are current."""
        return self._store.get(model_identity(self.settings))

    def put(self, value: str) -> None:
        """Store the model's workarounds for 30 days."""
        expires_at = self.services.clock() + _WORKAROUNDS_EXPIRE
        self._store.put(model_identity(self.settings), value, expires_at)

    @property
    def _store(self) -> DatabaseKeyValueStore:
        return DatabaseKeyValueStore(
            self.services.store.database, self.services.clock, "workarounds"
        )


@dataclass(frozen=True)
class AgentFactory:
    """Builds agents that use one step's models and settings."""

    services: Services
    step: StepSettings
    journal: Journal
    run_id: int | None = None
    article: int | None = None

    def agent(
        self, name: str, instructions: str, output: type[T], tools: Sequence[Tool[..., Any]] = ()
    ) -> AgentLoop[T]:
        """Build an agent on the step's fallback chain of models, under the daily cap."""
        models = self.services.home.model_registry.fallback_chain(self.step)
        if not models:
            raise SettingsError(
                msg(
                    "The {name} step needs a model that is not configured now. Set LLM_MODEL, or "
                    "check models in publisher.yaml.",
                    name=self.step.name,
                )
            )
        links = [self._build_link(*each) for each in models.items()]
        chain = FallbackChain(links, self.services.store.breakers, self.journal.note)
        model = CappedModel(chain, self.services)
        limits = AgentLimits(self.step.max_rounds, restarts=2, context=links[0].settings.context)
        sampling = Sampling(self.step.temperature, self.step.max_tokens)
        return AgentLoop(name, model, instructions, tools, output, limits, sampling)

    def _build_link(self, name: str, settings: ModelSettings) -> ChainLink:
        """Connect one model of the fallback chain, with metering and workarounds."""
        metered = MeteredModel(
            self.services.connect_model(settings),
            settings.base_url,
            self.services.store.spending,
            self.run_id,
            self.journal.path,
            self.article,
        )
        cache = StoredWorkarounds(self.services, settings)
        return ChainLink(name, settings, AdaptiveModel(metered, settings, cache, self.journal.note))
