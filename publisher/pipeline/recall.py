"""Sets up the search of a workflow's memory, with the home's embedding model if it has one."""

from collections.abc import Callable

from publisher.app import Services
from publisher.domain.secrets import redact
from publisher.i18n import msg
from publisher.llm.contract import Usage
from publisher.llm.embeddings import Embedder, LocalEmbedder, ProviderEmbedder
from publisher.memory.recall import KeywordIndex, Recall
from publisher.memory.semantic_index import SemanticIndex
from publisher.pipeline.context import StepContext
from publisher.runs.daily_cap import reached_daily_cap
from publisher.sources.headlines import extract_key_terms
from publisher.storage.spending import LedgerEntry


def build_recall(
    services: Services, workflow: str, record_usage: Callable[[Usage], None] | None = None
) -> Recall:
    """Build the search of a workflow's past articles and notes.

    It uses keywords alone if there is no embedding model, or if a paid one would pass the daily
    cap.
    """
    index = KeywordIndex(services.store, workflow, services.zone, extract_key_terms)
    settings = services.home.settings.embeddings
    if settings is None:
        return Recall(index, services.today)
    embedder: Embedder
    if settings.local:
        embedder = LocalEmbedder(settings.model, services.home.path)
    elif reached := reached_daily_cap(services):
        problem = msg("The daily cap of {cap} is reached.", cap=reached)
        return Recall(index, services.today, problem=problem)
    else:
        embedder = ProviderEmbedder(settings.connection, record_usage)
    return Recall(index, services.today, SemanticIndex(services.store, workflow, embedder))


def build_step_recall(context: StepContext) -> Recall:
    """Build the memory search for a step, with its embedding costs charged to the run."""
    record_usage = build_embedding_meter(
        context.services, context.run.id, f"{context.step.name}/recall"
    )
    return build_recall(context.services, context.run.workflow, record_usage)


def build_embedding_meter(
    services: Services, run_id: int | None, task: str
) -> Callable[[Usage], None]:
    """Return a callback that records an embedding call's usage in the spending ledger."""

    def record_usage(usage: Usage) -> None:
        if settings := services.home.settings.embeddings:
            model = settings.model, redact(settings.base_url)
            call = LedgerEntry(run_id, task, *model, usage.input_tokens, 0, usage.cost)
            services.store.spending.record(call)

    return record_usage
