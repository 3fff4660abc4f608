"""What a run keeps from the moment it was started, so that later edits do not strand it."""

from dataclasses import dataclass

from publisher.app import Services
from publisher.config.workflow import Workflow, WorkflowSettings
from publisher.domain.articles import Article
from publisher.domain.memories import Digest
from publisher.memory.digest import digest_of


@dataclass(frozen=True)
class Errand:
    """Work on one article that is in review."""

    article: Article  # as the editor saw it
    editor: str
    view: str | None = None


@dataclass(frozen=True)
class Snapshot:
    settings: WorkflowSettings  # without its sources, whose addresses and cookies may be secret
    prompts: dict[str, str]
    samples: tuple[str, ...]
    memory: Digest
    uses_model: bool
    sources: tuple[str, ...] = ()  # given with the command, in place of the workflow's
    topic: str | None = None  # the editor's own
    errand: Errand | None = None


def snapshot_of(services: Services, workflow: Workflow) -> Snapshot:
    return Snapshot(
        workflow.settings.model_copy(update={"sources": ()}),
        dict(workflow.prompts),
        workflow.samples,
        digest_of(services.store, workflow.name, services.zone),
        services.home.model is not None,
    )
