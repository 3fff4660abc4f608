"""A home: the folder that holds the settings, the workflows and the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from publisher.config.destinations import DestinationSettings, default_destination
from publisher.config.environment import model_from, read_variables
from publisher.config.extensions import PLUGIN, Extensions
from publisher.config.models import ModelSettings
from publisher.config.prompts import STARTERS, load_prompts
from publisher.config.roster import Roster
from publisher.config.settings import Settings
from publisher.config.step_templates import StepTexts
from publisher.config.steps import StepGraph
from publisher.config.suggest import did_you_mean, spelt_as_in
from publisher.config.voice import read_samples
from publisher.config.workflow import Workflow, WorkflowSettings
from publisher.config.yaml_file import YamlFile
from publisher.domain.errors import SettingsError, UsageError

DEFAULT_WORKFLOW = "daily"


@dataclass(frozen=True)
class Home:
    """A home folder's settings, models and plugins, and the way to its workflows."""

    path: Path
    settings: Settings
    roster: Roster
    variables: Mapping[str, str] = field(repr=False)
    extensions: Extensions = field(default_factory=Extensions)
    # A daemon's: by name, the workflows to use while their files have mistakes.
    last_good: Mapping[str, Workflow] = field(default_factory=dict, repr=False)

    @classmethod
    def at(
        cls, path: Path, environment: Mapping[str, str], extensions: Extensions | None = None
    ) -> "Home":
        """Load the home in a folder, from its `.env` and `publisher.yaml`.

        An empty folder is a home too: every setting has a default.
        """
        path = path.expanduser().absolute()
        if path.exists() and not path.is_dir():
            raise UsageError(f"{path} is a file. The home is the folder that holds publisher.yaml.")
        variables = read_variables(path / ".env", environment)
        file = YamlFile.at(_yaml_path(path, "publisher"), variables)
        extensions = extensions or Extensions()
        settings = file.read_as(Settings, home=path, extensions=extensions)
        # Beside named models, a lone LLM_API_KEY is there for one of them to refer to.
        unused = settings.models and "LLM_MODEL" not in variables
        default = None if unused else model_from(variables, path / ".env")
        roster = Roster.of(settings.models, settings.tiers, default, file)
        return cls(
            path, settings, roster, variables, extensions.set_up(settings.plugins, file, path)
        )

    @property
    def context(self) -> dict[str, Any]:
        """The pydantic context for validating a workflow or a source."""
        return {"home": self.path, "extensions": self.extensions}

    @property
    def model(self) -> ModelSettings | None:
        """The first strong model. None only if no model is configured."""
        return next((self.roster.models[name] for name in self.roster.tiers["strong"]), None)

    @property
    def data(self) -> Path:
        """The folder for the database, backups and lock files."""
        return self.path / "data"

    @property
    def destinations(self) -> dict[str, DestinationSettings]:
        """The configured destinations by name, always including a Markdown folder."""
        configured = self.settings.destinations
        return {self.markdown_folder: default_destination(self.path), **configured}

    @property
    def sites(self) -> dict[str, str]:
        """The type and the site, account or folder of each destination, by its name."""
        return {
            name: f"{settings.type} {settings.identity(self.path)}"
            for name, settings in self.destinations.items()
        }

    @property
    def markdown_folder(self) -> str:
        """The name of the Markdown destination that takes an article when another one fails."""
        configured = self.settings.destinations
        named = (name for name, settings in configured.items() if settings.is_folder)
        return next(named, "markdown folder" if "files" in configured else "files")

    def workflow_names(self) -> list[str]:
        """List the home's workflows by name, or only the default if it has none."""
        folders = sorted((self.path / "workflows").glob("*/"))
        names = [folder.name for folder in folders if _yaml_path(folder, "workflow").exists()]
        return names or [DEFAULT_WORKFLOW]

    def workflow_name(self, typed: str | None) -> str:
        """Resolve a typed name to a workflow's, whatever its case, or raise `UsageError`.

        A name is needed only when the home has several workflows.
        """
        names = self.workflow_names()
        if typed is None:
            if len(names) > 1:
                raise UsageError(f"This home has several workflows. Name one: {', '.join(names)}.")
            return names[0]
        if name := spelt_as_in(typed, names):
            return name
        raise UsageError(f"{self.path} has no workflow {typed!r}. {did_you_mean(typed, names)}")

    def workflow_file(self, name: str) -> Path:
        """Return the path of a workflow's YAML file, which need not exist."""
        return _yaml_path(self.path / "workflows" / name, "workflow")

    def workflow(self, typed: str | None = None) -> Workflow:
        """Load a workflow by its typed name, or its last good version if its files are broken."""
        name = self.workflow_name(typed)
        try:
            return self.read_workflow(name)
        except UsageError:
            if kept := self.last_good.get(name):
                return kept
            raise

    def read_workflow(self, name: str) -> Workflow:
        """Read and validate a workflow's file, steps, prompts and voice samples."""
        path = self.workflow_file(name)
        file = YamlFile.at(path, self.variables)
        settings = file.read_as(WorkflowSettings, **self.context)
        self._require_its_plugins(settings, file)
        steps = settings.steps or _built_in_workflow().steps
        self.roster.check(settings, file)
        graph, folder = StepGraph(steps, file, self.extensions.step_shapes), path.parent / "prompts"
        texts = StepTexts(graph, settings.agents, self.extensions.tool_names, file, folder)
        complete = {
            "steps": texts.steps(),
            "agents": texts.helpers(),
            "destinations": self._resolve_destinations(settings, file),
        }
        samples = read_samples(settings.voice_samples)
        prompts = load_prompts(folder, texts.used)
        return Workflow(name, settings.model_copy(update=complete), prompts, samples)

    def _require_its_plugins(self, settings: WorkflowSettings, file: YamlFile) -> None:
        """Raise `SettingsError` if the workflow uses a step or tool whose plugin is broken."""
        added, users = self.extensions, (*settings.steps, *settings.agents.values())
        tools = {name for each in users for name in each.tools} - {*added.tool_names}
        kinds = {step.kind for step in settings.steps} - {*added.step_shapes}
        for name in sorted(kinds | tools - {*settings.agents}):
            if broken := added.to_blame_for(name):
                problem = f"{file.name} uses {name}, whose plugin is broken. {broken.message}"
                raise SettingsError(problem, kind=PLUGIN)

    def _resolve_destinations(self, settings: WorkflowSettings, file: YamlFile) -> tuple[str, ...]:
        """Return the names of a workflow's destinations, checked; by default, all of the home's."""
        known = list(self.destinations)
        names = []
        for index, typed in enumerate(settings.destinations):
            if not (name := spelt_as_in(typed, known)):
                problem = f"publisher.yaml has no destination {typed!r}."
                raise file.error(("destinations", index), f"{problem} {did_you_mean(typed, known)}")
            names.append(name)
        return tuple(dict.fromkeys(names or self.settings.destinations or known))


@cache
def _built_in_workflow() -> WorkflowSettings:
    """Return the settings of the built-in daily workflow."""
    return YamlFile.at(STARTERS / "daily" / "workflow.yaml", {}).read_as(WorkflowSettings)


def _yaml_path(folder: Path, stem: str) -> Path:
    """Return the path of `stem.yaml` or `stem.yml` in a folder. Raises if both exist."""
    usual, short = folder / f"{stem}.yaml", folder / f"{stem}.yml"
    if usual.exists() and short.exists():
        raise SettingsError(f"{folder} has both {usual.name} and {short.name}. Keep one.")
    return short if short.exists() else usual
