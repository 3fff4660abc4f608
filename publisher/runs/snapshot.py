"""Copies a workflow's settings as a run is queued, so that later edits cannot break the run."""

from dataclasses import dataclass, field
from typing import Annotated

from publisher.app import Services
from publisher.config.inputs import read_defaults
from publisher.config.workflow import LoadedWorkflow, WorkflowSettings
from publisher.domain.articles import Article, Format
from publisher.domain.cards import CardsRequest
from publisher.domain.journal import JsonValue, also_stored_as
from publisher.domain.memories import MemoryDigest
from publisher.domain.stories import Document
from publisher.domain.text import Language
from publisher.memory.digest import build_memory_digest


@dataclass(frozen=True)
class EditorRequest:
    """An editor's request for more work on an article: to check or revise it, or on its cards."""

    article: Article  # as the editor saw it
    editor: str
    view: str | None = None
    cards: CardsRequest | None = None
    other_revision: int = 0  # of its other edition, which is to be translated


@dataclass(frozen=True)
class OwnMaterial:
    """An editor's notes and files to write from, with nothing in them that is off the record."""

    documents: tuple[Document, ...]
    language: Language
    format: Format
    angle: str = ""
    allows_search: bool = False


@dataclass(frozen=True)
class Snapshot:
    """The settings, prompts and memory that a run uses, as they were when it was queued."""

    settings: WorkflowSettings  # without its sources, whose addresses and cookies may be secret
    prompts: dict[str, str]
    samples: tuple[str, ...]
    memory: MemoryDigest
    uses_model: bool
    sources: tuple[str, ...] = ()  # given with the command, in place of the workflow's
    topic: str | None = None  # the editor's own
    request: Annotated[EditorRequest | None, also_stored_as("request", "errand")] = None
    style_guides: dict[str, str] = field(default_factory=dict)  # by language
    material: OwnMaterial | None = None
    inputs: dict[str, JsonValue] = field(default_factory=dict)  # each one that it declares


def take_snapshot(services: Services, workflow: LoadedWorkflow) -> Snapshot:
    """Copy the workflow's current settings, prompts and memory digest for a new run."""
    return Snapshot(
        workflow.settings.model_copy(update={"sources": ()}),
        dict(workflow.prompts),
        workflow.samples,
        build_memory_digest(services.store, workflow.name, services.zone),
        services.home.model is not None,
        style_guides=dict(workflow.style_guides),
        inputs=read_defaults(workflow.settings.inputs),
    )


def read_run_inputs(services: Services, run_id: int) -> dict[str, JsonValue]:
    """Return the inputs that a run was started with. A pruned run has none."""
    stored = services.store.runs.snapshot(run_id)
    found = stored.get("inputs") if isinstance(stored, dict) and not stored.get("request") else None
    return found if isinstance(found, dict) else {}
