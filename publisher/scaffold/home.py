"""The files that `init` writes. Whatever lacks its secret is commented out, so the home runs."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from publisher.config.env_file import format_env_line
from publisher.config.home import DEFAULT_WORKFLOW
from publisher.config.providers import KEYLESS_PROVIDERS
from publisher.config.settings import Settings
from publisher.config.templates import STARTERS
from publisher.config.variables import read_variables
from publisher.config.workflow import WorkflowSettings
from publisher.config.yaml_file import YamlFile
from publisher.destinations import load_type
from publisher.domain.errors import SettingsError
from publisher.domain.text import Language
from publisher.i18n import msg, translate
from publisher.scaffold.answers import INIT_SECTIONS, InitAnswers
from publisher.scaffold.files import (
    add_lines,
    make_folder,
    render_scaffold,
    translate_comments,
    write_new,
)
from publisher.scaffold.source_sets import get_default_sources

_SECRET_VARIABLES = (
    "LLM_API_KEY",
    *(each.secret.variable for each in INIT_SECTIONS.values() if each.secret),
)


def write_home(
    path: Path, name: str, starter: str | None, answers: InitAnswers, variables: Mapping[str, str]
) -> list[Path]:
    """Write a home's settings, .env and workflow, and return the files made or added to.

    `variables` is every variable that will be set. With no `starter`, no workflow is written.
    """
    settings, workflow = (
        _render_settings(answers, variables),
        render_workflow(starter, answers) if starter else "",
    )
    # Read back first: a second `init` would not replace a file with a mistake in it.
    YamlFile("publisher.yaml", settings, variables).validate_as(Settings, home=path)
    if workflow:
        YamlFile("workflow.yaml", workflow, variables).validate_as(WorkflowSettings, home=path)
    env_lines = _build_env_lines(answers, variables, path / ".env")
    written = add_lines(path / ".gitignore", [".env", "data/"])
    written += add_lines(path / ".env", env_lines, private=True)
    if not any(path.glob("publisher.y*ml")):
        written += write_new(path / "publisher.yaml", settings)
    if starter:
        folder = path / "workflows" / name
        if starter != DEFAULT_WORKFLOW:  # Its prompts are the built-in ones.
            written += copy_prompts(folder / "prompts", answers.language, starter)
        if starter == "report":
            written += make_folder(path / "documents")
        written += write_new(folder / "workflow.yaml", workflow)
    return written


def copy_prompts(
    folder: Path, language: Language | None, starter: str = DEFAULT_WORKFLOW
) -> list[Path]:
    """Copy a starter's prompts into the folder, overwriting none. Return the files written."""
    own = STARTERS / starter / "prompts" / (language or "en")
    prompts = sorted(own.glob("*.md"))
    return [new for p in prompts for new in write_new(folder / p.name, p.read_text("utf-8"))]


def list_remaining_setup(
    answers: InitAnswers, variables: Mapping[str, str], needs_model: bool, has_model: bool
) -> list[str]:
    """Return advice on the model settings and secrets that the user must still fill in."""
    advice: list[str] = []
    if needs_model and not has_model:
        advice.append(msg("This workflow needs a model. Fill in, and uncomment, LLM_* in .env."))
    elif not (answers.model or has_model) and "LLM_MODEL" not in variables:
        advice.append(
            msg("With no model, runs make a digest. For articles, fill in LLM_* in .env.")
        )
    elif answers.model and not _is_model_ready(answers, variables):
        advice.append(
            msg(
                "Runs make a digest until you fill in LLM_API_KEY in .env, and uncomment "
                "LLM_BASE_URL and LLM_MODEL there."
            )
        )
    for type_ in answers.destinations:
        section = INIT_SECTIONS[type_]
        if section.secret and not _is_destination_ready(type_, answers, variables):
            advice.append(
                msg(
                    "{service} is off, and gets no drafts. To turn it on:\n"
                    "  1. In .env, put the {secret} after {variable}=\n"
                    '  2. In publisher.yaml, delete the "# " before "{name}:" '
                    "and each line under it.",
                    service=load_type(type_).label,
                    secret=section.secret.noun,
                    variable=section.secret.variable,
                    name=section.name,
                )
            )
    return advice


def _render_settings(answers: InitAnswers, variables: Mapping[str, str]) -> str:
    """Return the text of publisher.yaml for these answers."""
    language = answers.language or "en"
    text = render_scaffold(
        "publisher.yaml",
        language=language,
        timezone=answers.timezone or _find_local_zone(),
        folder_name=answers.folder_name,
        sections=INIT_SECTIONS,
        answered=answers.destinations,
        ready=[
            type_ for type_ in INIT_SECTIONS if _is_destination_ready(type_, answers, variables)
        ],
    )
    return translate_comments(text, language)


def _find_local_zone() -> str:
    """Return the name of this machine's time zone, or UTC if it has none."""
    try:
        zone = Settings().timezone.key
    except SettingsError:
        return "UTC"
    return zone if zone and zone != "local" else "UTC"


def _is_destination_ready(type_: str, answers: InitAnswers, variables: Mapping[str, str]) -> bool:
    """Return whether a type of destination is wanted, and has its secret or needs none."""
    section, settings = INIT_SECTIONS[type_], answers.destinations.get(type_)
    if settings is None:
        return False
    return (
        section.is_keyless(settings) or not section.secret or section.secret.variable in variables
    )


def render_workflow(starter: str, answers: InitAnswers) -> str:
    """Return the text of workflow.yaml for this starter and these answers."""
    language = answers.language or "en"
    usual = {} if answers.sources or answers.is_unfinished else get_default_sources(language)
    text = render_scaffold(
        f"{starter}.yaml",
        language=language,
        interests=answers.interests or [],
        sources=answers.sources or usual.values(),
        names={source: name for name, source in usual.items()},
        is_unfinished=answers.is_unfinished,
        steps=(STARTERS / starter / "workflow.yaml").read_text(encoding="utf-8"),
    )
    return translate_comments(text, language)


def replace_example(settings: str, type_: str, name: str) -> str:
    """Return publisher.yaml with a new destination moved to where its type's example stands."""
    example = re.search(rf"(?m)^  # {INIT_SECTIONS[type_].name}:\n(?:  #   .*\n)+", settings)
    own = re.search(rf"(?m)^  {re.escape(name)}:\n    type: {type_}\n(?:    .*\n)*", settings)
    if not (example and own):
        return settings
    return settings.replace(own[0], "", 1).replace(example[0], own[0], 1)


def switch_schedule_on(workflow: str) -> str:
    """Return the text of an unfinished workflow.yaml with its schedule no longer a comment."""
    return re.sub(r"(?m)^# (?=schedule: )", "", workflow, count=1)


def _is_model_ready(answers: InitAnswers, variables: Mapping[str, str]) -> bool:
    """Return whether the chosen model has its API key, or needs none."""
    local = urlsplit(answers.base_url or "").hostname in ("localhost", "127.0.0.1", "::1")
    return local or answers.provider in KEYLESS_PROVIDERS or "LLM_API_KEY" in variables


def _build_env_lines(answers: InitAnswers, variables: Mapping[str, str], file: Path) -> list[str]:
    """Return the lines to add to .env: the model's settings, and the secrets not yet saved."""
    heading = msg("The model and the secrets. Keep this file out of version control.")
    lines = [f"# {translate(heading, answers.language or 'en')}"] if not file.exists() else []
    off = "# " if answers.model and not _is_model_ready(answers, variables) else ""
    for name, value in (("LLM_BASE_URL", answers.base_url), ("LLM_MODEL", answers.model)):
        if name not in variables:
            lines.append(off + format_env_line(name, value or ""))
        elif value and value != variables[name]:
            raise SettingsError(
                msg("{name} is already set, in .env or the environment. Remove it.", name=name)
            )
    saved = read_variables(file, {})
    unsaved = (name for name in _SECRET_VARIABLES if name not in saved)
    return lines + [format_env_line(name, answers.secrets.get(name, "")) for name in unsaved]
