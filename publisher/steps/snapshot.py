"""What a run keeps from the moment it was started, so that later edits do not strand it."""

from dataclasses import dataclass

from publisher.config.workflow import Workflow, WorkflowSettings
from publisher.domain.memories import Digest
from publisher.memory.digest import digest_of
from publisher.steps.services import Services


@dataclass(frozen=True)
class Snapshot:
    settings: WorkflowSettings  # without its sources, whose addresses and cookies may be secret
    prompts: dict[str, str]
    memory: Digest
    uses_model: bool
    sources: tuple[str, ...] = ()  # given with the command, in place of the workflow's
    topic: str | None = None  # the editor's own


def snapshot_of(
    services: Services, workflow: Workflow, sources: tuple[str, ...] = (), topic: str | None = None
) -> Snapshot:
    return Snapshot(
        workflow.settings.model_copy(update={"sources": ()}),
        dict(workflow.prompts),
        digest_of(services.store.memories, workflow.name, services.zone),
        services.home.model is not None,
        sources,
        topic,
    )
