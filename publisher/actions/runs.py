"""Starting and resuming runs. The executor does the work."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from publisher.config.sources import SourceSettings
from publisher.config.yaml_file import explain
from publisher.domain.errors import SettingsError, UsageError
from publisher.domain.journal import to_json
from publisher.domain.runs import Run
from publisher.domain.text import one_line
from publisher.steps.services import Services
from publisher.steps.snapshot import snapshot_of

TOPIC_CHARACTERS = 500


def start_run(
    services: Services,
    name: str | None,
    sources: Sequence[str] = (),
    *,
    topic: str | None = None,
    dry_run: bool = False,
) -> Run:
    workflow = services.home.workflow(name)
    if topic is not None and not 0 < len(topic := one_line(topic)) <= TOPIC_CHARACTERS:
        raise UsageError(f"A topic takes 1 to {TOPIC_CHARACTERS} characters.")
    if not (sources or topic or workflow.settings.sources):
        raise SettingsError(
            f"{services.home.workflow_file(workflow.name)}: sources: there are none. Run "
            "`publisher init` or `publisher sources add ADDRESS`, or pass one with --source."
        )
    given = tuple(_located(services, typed) for typed in sources)
    snapshot = snapshot_of(services, workflow, given, topic)
    return services.store.runs.add(workflow.name, to_json(snapshot), dry_run=dry_run)


def _located(services: Services, typed: str) -> str:
    """A file's whole path, since the daemon that reads it has another current folder."""
    start = Path.cwd() if Path(typed).exists() else services.home.path
    try:
        source = SourceSettings.model_validate(typed, context={"home": start})
    except ValidationError as invalid:
        raise UsageError(f"--source: {explain(invalid.errors()[0])}") from None
    return source.url or source.type


def hurry_everything(services: Services) -> None:
    services.store.runs.hurry()
    services.store.deliveries.hurry()
