"""Loads a home: the folder that holds `.env`, the settings, the workflows and the data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from publisher.config.destinations import DestinationSettings, default_destination
from publisher.config.extensions import PLUGIN_ERROR_KIND, Extensions
from publisher.config.fields import did_you_mean, match_ignoring_case
from publisher.config.glossary import read_glossary
from publisher.config.model_registry import ModelRegistry
from publisher.config.models import ModelSettings
from publisher.config.settings import Settings
from publisher.config.step_graph import StepGraph
from publisher.config.step_loader import StepLoader
from publisher.config.style_guide import read_workflow_guides
from publisher.config.templates import STARTERS, load_prompts
from publisher.config.variables import add_desk_url, model_from_variables, read_variables
from publisher.config.workflow import LoadedWorkflow, WorkflowSettings, read_voice_samples
from publisher.config.yaml_file import YamlFile
from publisher.domain.articles import Article
from publisher.domain.errors import SettingsError, UsageError
from publisher.domain.glossary import Term
from publisher.domain.text import Language
from publisher.i18n import join, msg

DEFAULT_WORKFLOW = "daily"


@dataclass(frozen=True)
class Home:
    """A home folder's settings, models and plugins, and the way to its workflows."""

    path: Path
    settings: Settings
    model_registry: ModelRegistry
    variables: Mapping[str, str] = field(repr=False)
    extensions: Extensions = field(default_factory=Extensions)
    # A daemon's: by name, the workflows to use while their files have mistakes.
    last_good: Mapping[str, LoadedWorkflow] = field(default_factory=dict, repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)  # overrides `.env`
    # While an edit is validated: the texts that its files are to have.
    staged: Mapping[Path, str] = field(default_factory=dict, repr=False)

    @classmethod
    def load(
        cls,
        path: Path,
        environment: Mapping[str, str],
        extensions: Extensions | None = None,
        staged: Mapping[Path, str] | None = None,
    ) -> "Home":
        """Load the home in a folder, from its `.env` and `publisher.yaml`.

        An empty folder is a home too: every setting has a default.
        """
        path = path.expanduser().absolute()
        if path.exists() and not path.is_dir():
            raise UsageError(
                msg(
                    "{path} is a file. The home is the folder that holds publisher.yaml.", path=path
                )
            )
        staged, settings_file = staged or {}, _yaml_path(path, "publisher")
        variables = read_variables(path / ".env", environment, staged.get(path / ".env"))
        file = YamlFile.load(settings_file, variables, staged.get(settings_file))
        extensions = extensions or Extensions()
        settings = file.validate_as(Settings, home=path, extensions=extensions, staged=staged)
        settings = add_desk_url(settings, variables, path / ".env")
        # Beside named models, a lone LLM_API_KEY is there for one of them to refer to.
        unused = settings.models and "LLM_MODEL" not in variables
        default = None if unused else model_from_variables(variables, path / ".env")
        model_registry = ModelRegistry.build(settings.models, settings.tiers, default, file)
        return cls(
            path,
            settings,
            model_registry,
            variables,
            extensions.configure_tools_and_checks(settings.plugins, file, path),
            environment={name: value for name, value in environment.items() if value.strip()},
            staged=staged,
        )

    def reload(self, staged: Mapping[Path, str] | None = None) -> "Home":
        """Load this home again with the same plugins, reading `staged` in place of those files."""
        return self.load(self.path, self.environment, self.extensions, staged)

    @property
    def settings_file(self) -> Path:
        """The path of publisher.yaml, which need not exist."""
        return _yaml_path(self.path, "publisher")

    @property
    def validation_context(self) -> dict[str, Any]:
        """The context that pydantic needs for validating a workflow or a source."""
        return {"home": self.path, "extensions": self.extensions}

    @property
    def model(self) -> ModelSettings | None:
        """The first strong model. None only if no model is configured."""
        return next(
            (self.model_registry.models[name] for name in self.model_registry.tiers["strong"]), None
        )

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

    def list_own_sites(self, workflow: WorkflowSettings) -> tuple[str, ...]:
        """List the publication's own sites: the destinations', and those that a workflow names."""
        sites = (each.own_site for each in self.settings.destinations.values())
        return (*filter(None, sites), *workflow.own_sites)

    @property
    def markdown_folder(self) -> str:
        """The name of the Markdown destination that takes an article when another one fails."""
        configured = self.settings.destinations
        named = (name for name, each in configured.items() if each.is_folder and not each.language)
        return next(named, "markdown folder" if "files" in configured else "files")

    def choose_destinations(
        self, names: Iterable[str], language: Language, *, is_edition: bool = False
    ) -> tuple[str, ...]:
        """Return those of the named destinations that take an article in this language.

        One that names no language may be a site in the other, so it takes no translated edition.
        """
        configured = self.settings.destinations
        taken = {language} if is_edition else {language, None}
        return tuple(n for n in names if n not in configured or configured[n].language in taken)

    def workflow_names(self) -> list[str]:
        """List the home's workflows by name, or only the default if it has none."""
        folders = sorted((self.path / "workflows").glob("*/"))
        names = [folder.name for folder in folders if _yaml_path(folder, "workflow").exists()]
        new = {path.parent.name for path in self.staged if path.name == "workflow.yaml"}
        return [*names, *sorted(new - {*names})] or [DEFAULT_WORKFLOW]

    def resolve_workflow_name(self, typed: str | None) -> str:
        """Resolve a typed name to a workflow's, whatever its case, or raise `UsageError`.

        A name is needed only when the home has several workflows.
        """
        names = self.workflow_names()
        if typed is None:
            if len(names) > 1:
                raise UsageError(
                    msg(
                        "This home has several workflows. Name one: {names}.",
                        names=join(", ", names),
                    )
                )
            return names[0]
        if name := match_ignoring_case(typed, names):
            return name
        raise UsageError(
            msg(
                "{path} has no workflow {name}. {hint}",
                path=self.path,
                name=repr(typed),
                hint=did_you_mean(typed, names),
            )
        )

    def workflow_file(self, name: str) -> Path:
        """Return the path of a workflow's YAML file, which need not exist."""
        return _yaml_path(self.path / "workflows" / name, "workflow")

    def workflow(self, typed: str | None = None) -> LoadedWorkflow:
        """Load a workflow by its typed name, or its last good version if its files are broken."""
        name = self.resolve_workflow_name(typed)
        try:
            return self.read_workflow(name)
        except UsageError:
            if kept := self.last_good.get(name):
                return kept
            raise

    def read_workflow(self, name: str, folder: Path | None = None) -> LoadedWorkflow:
        """Read and validate a workflow's file, steps, prompts and voice samples.

        `folder` has its prompts, if they are not beside it yet.
        """
        path = self.workflow_file(name)
        file = YamlFile.load(path, self.variables, self.staged.get(path))
        files: list[Path] = []
        settings = file.validate_as(WorkflowSettings, **self.validation_context, files_read=files)
        settings = self._add_shared_settings(settings)
        self._require_working_plugins(settings, file)
        _require_defaults_if_scheduled(settings, file)
        steps = settings.steps or _built_in_workflow().steps
        self.model_registry.require_known_models(settings, file)
        graph = StepGraph(steps, file, self.extensions.step_specs, settings.inputs)
        folder = folder or path.parent / "prompts"
        loader = StepLoader(graph, settings.agents, self.extensions.tool_names, file, folder)
        complete = {
            "steps": loader.load_steps(),
            "agents": loader.load_agents(),
            "destinations": self._resolve_destinations(settings, file),
        }
        samples = read_voice_samples(settings.voice_samples)
        prompts = load_prompts(folder, loader.used, graph.input_variables)
        guides = read_workflow_guides(self.path, path.parent) if settings.house_voice else {}
        settings, named = settings.model_copy(update=complete), (*files, *settings.voice_samples)
        return LoadedWorkflow(name, settings, prompts, samples, guides, named)

    @property
    def glossary_file(self) -> Path:
        """The path of the publication's glossary, which need not exist."""
        return self.settings.glossary or _yaml_path(self.path, "glossary")

    def read_glossary(self) -> tuple[Term, ...]:
        """Read the publication's glossary. Only a file that publisher.yaml names must exist."""
        path = self.glossary_file
        return read_glossary(path) if self.settings.glossary or path.exists() else ()

    def _add_shared_settings(self, own: WorkflowSettings) -> WorkflowSettings:
        """Give a workflow the publication's audience, voice and glossary, where it sets none."""
        names = {"audience", "voice", "voice_samples"} - own.model_fields_set
        shared = {name: getattr(self.settings, name) for name in names}
        if "glossary" not in own.model_fields_set:
            shared["glossary"] = self.read_glossary()
        return own.model_copy(update=shared)

    def _require_working_plugins(self, settings: WorkflowSettings, file: YamlFile) -> None:
        """Raise `SettingsError` if the workflow uses a step or tool whose plugin is broken."""
        added, users = self.extensions, (*settings.steps, *settings.agents.values())
        tools = {name for each in users for name in each.tools} - {*added.tool_names}
        kinds = {step.kind for step in settings.steps} - {*added.step_specs}
        for name in sorted(kinds | tools - {*settings.agents}):
            if broken := added.find_broken_plugin(name):
                problem = msg(
                    "{file} uses {name}, whose plugin is broken. {problem}",
                    file=file.name,
                    name=name,
                    problem=broken.message,
                )
                raise SettingsError(problem, kind=PLUGIN_ERROR_KIND)

    def _resolve_destinations(self, settings: WorkflowSettings, file: YamlFile) -> tuple[str, ...]:
        """Return the names of a workflow's destinations, checked; by default, all of the home's."""
        known = list(self.destinations)
        names = []
        for index, typed in enumerate(settings.destinations):
            if not (name := match_ignoring_case(typed, known)):
                problem = msg(
                    "publisher.yaml has no destination {name}. {hint}",
                    name=repr(typed),
                    hint=did_you_mean(typed, known),
                )
                raise file.error(("destinations", index), problem)
            names.append(name)
        resolved = tuple(dict.fromkeys(names or self.settings.destinations or known))
        wanted = settings.translate_to
        if wanted and not self.choose_destinations(resolved, wanted, is_edition=True):
            problem = msg(
                "none of this workflow's destinations has language: {code}. Set that on the one "
                "that takes its editions, in publisher.yaml.",
                code=wanted,
            )
            raise file.error(("translate_to",), problem)
        return resolved

    def narrow_workflow(self, settings: WorkflowSettings, article: Article) -> WorkflowSettings:
        """Return a workflow's settings as they hold for one article, by its language."""
        is_edition = article.original_id is not None
        names = self.choose_destinations(
            settings.destinations, article.language, is_edition=is_edition
        )
        own: dict[str, object] = {"destinations": names or (self.markdown_folder,)}
        if is_edition:  # The workflow's categories are those of the other language's site.
            own |= {"language": article.language, "categories": ()}
        return settings.model_copy(update=own)


@cache
def _built_in_workflow() -> WorkflowSettings:
    """Return the settings of the built-in daily workflow."""
    return YamlFile.load(STARTERS / "daily" / "workflow.yaml", {}).validate_as(WorkflowSettings)


def _yaml_path(folder: Path, stem: str) -> Path:
    """Return the path of `stem.yaml` or `stem.yml` in a folder. Raises if both exist."""
    usual, short = folder / f"{stem}.yaml", folder / f"{stem}.yml"
    if usual.exists() and short.exists():
        raise SettingsError(
            msg(
                "{folder} has both {first} and {second}. Keep one.",
                folder=folder,
                first=usual.name,
                second=short.name,
            )
        )
    return short if short.exists() else usual


def _require_defaults_if_scheduled(settings: WorkflowSettings, file: YamlFile) -> None:
    """Raise `SettingsError` if a scheduled run would lack an input."""
    for name, each in settings.inputs.items():
        if settings.schedule and each.is_required:
            problem = msg(
                "a scheduled run has nobody to ask for it. Give it a default, make it optional, "
                "or remove the schedule."
            )
            raise file.error(("inputs", name), problem)
