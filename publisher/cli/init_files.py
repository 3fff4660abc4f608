"""The files that `init` writes. Whatever lacks its secret is commented out, so the home runs."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from publisher.cli.init_answers import FEEDS, Answers, language_of_the_terminal
from publisher.cli.scaffold import add_lines, rendered, variable_line, write_new
from publisher.config.environment import read_variables
from publisher.config.prompts import BUILT_IN_PROMPTS, STARTERS
from publisher.config.settings import Settings
from publisher.config.workflow import WorkflowSettings
from publisher.config.yaml_file import YamlFile
from publisher.domain.errors import SettingsError
from publisher.domain.text import Language

_SECRETS = ("LLM_API_KEY", "WP_APP_PASSWORD", "WECHAT_SECRET")


def write_home(
    path: Path, name: str, starter: str | None, answers: Answers, known: Mapping[str, str]
) -> list[Path]:
    """The files made or added to. `known` is every variable that will be set."""
    settings, workflow = _settings(answers, known), _workflow(starter, answers) if starter else ""
    # Read back first: a second `init` would not replace a file with a mistake in it.
    YamlFile("publisher.yaml", settings, known).read_as(Settings, home=path)
    if workflow:
        YamlFile("workflow.yaml", workflow, known).read_as(WorkflowSettings, home=path)
    variables = _variable_lines(answers, known, read_variables(path / ".env", {}))
    written = add_lines(path / ".gitignore", [".env", "data/"])
    written += add_lines(path / ".env", variables, private=True)
    if not any(path.glob("publisher.y*ml")):
        written += write_new(path / "publisher.yaml", settings)
    if workflow:
        written += write_new(path / "workflows" / name / "workflow.yaml", workflow)
    return written


def copy_prompts(folder: Path, language: Language | None) -> list[Path]:
    prompts = sorted((BUILT_IN_PROMPTS / (language or language_of_the_terminal())).glob("*.md"))
    return [new for p in prompts for new in write_new(folder / p.name, p.read_text("utf-8"))]


def left_to_do(answers: Answers, known: Mapping[str, str]) -> list[str]:
    advice = []
    if not answers.model and "LLM_MODEL" not in known:
        advice.append("With no model, runs make a digest. For articles, fill in LLM_* in .env.")
    elif answers.model and not _model_is_ready(answers, known):
        advice.append(
            "Runs make a digest until you fill in LLM_API_KEY in .env, "
            "and uncomment LLM_BASE_URL and LLM_MODEL there."
        )
    for wanted, service, secret, variable, name in (
        (answers.wordpress_url, "WordPress", "application password", "WP_APP_PASSWORD", "blog"),
        (answers.wechat_app_id, "WeChat", "AppSecret", "WECHAT_SECRET", "mp"),
    ):
        if wanted and variable not in known:
            advice.append(
                f"{service} is off, and gets no drafts. To turn it on:\n"
                f"  1. In .env, put the {secret} after {variable}=\n"
                f'  2. In publisher.yaml, delete the "# " before "{name}:" and each line under it.'
            )
    return advice


def _settings(answers: Answers, known: Mapping[str, str]) -> str:
    try:
        zone = Settings().timezone.key
    except SettingsError:
        zone = "UTC"
    return rendered(
        "publisher.yaml",
        timezone=zone if zone and zone != "local" else "UTC",
        wordpress_ready=answers.wordpress_url and "WP_APP_PASSWORD" in known,
        wechat_ready=answers.wechat_app_id and "WECHAT_SECRET" in known,
        **vars(answers),
    )


def _workflow(starter: str, answers: Answers) -> str:
    language = answers.language or language_of_the_terminal()
    return rendered(
        "workflow.yaml",
        language=language,
        interests=answers.interests or [],
        sources=answers.sources or FEEDS[language].values(),
        names={source: name for name, source in FEEDS[language].items()},
        steps=(STARTERS / starter / "workflow.yaml").read_text(encoding="utf-8"),
    )


def _model_is_ready(answers: Answers, known: Mapping[str, str]) -> bool:
    local = urlsplit(answers.base_url or "").hostname in ("localhost", "127.0.0.1", "::1")
    return local or answers.provider == "ollama" or "LLM_API_KEY" in known


def _variable_lines(
    answers: Answers, known: Mapping[str, str], saved: Mapping[str, str]
) -> list[str]:
    lines = ["# The model and the secrets. Keep this file out of version control."]
    off = "# " if answers.model and not _model_is_ready(answers, known) else ""
    for name, value in (("LLM_BASE_URL", answers.base_url), ("LLM_MODEL", answers.model)):
        if name not in known:
            lines.append(off + variable_line(name, value or ""))
        elif value and value != known[name]:
            raise SettingsError(f"{name} is already set, in .env or the environment. Remove it.")
    unsaved = (name for name in _SECRETS if name not in saved)
    return lines + [variable_line(name, answers.secrets.get(name, "")) for name in unsaved]
