"""What a person can do with sources: try one, follow more, and see how reading them goes."""

from publisher.domain.errors import UsageError
from publisher.domain.source_health import Polled
from publisher.steps.polling import poll
from publisher.steps.services import Services


def poll_now(services: Services, workflow: str | None) -> list[Polled]:
    """Asks every source, even one that is resting."""
    loaded = services.home.workflow(workflow)
    if not loaded.settings.sources:
        raise UsageError(f"{loaded.name} has no sources. Add one with `publisher sources add`.")
    return poll(services, loaded.name, loaded.settings.sources, force=True)
