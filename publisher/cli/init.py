"""`init`: make a home."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
from tzlocal import get_localzone_name

from publisher.cli.init_answers import (
    ADDRESS,
    FEEDS,
    LANGUAGE,
    PROVIDERS,
    WORDS,
    Answers,
    Setting,
    asked,
    language_of_the_terminal,
)
from publisher.cli.invocation import Invocation, invoked, workflow_option
from publisher.cli.scaffold import add_lines, add_variables, rendered, write_new
from publisher.cli.wiring import home_path, read_home
from publisher.config.environment import read_variables
from publisher.config.fields import Zone
from publisher.config.prompts import BUILT_IN_PROMPTS, STARTERS
from publisher.domain.errors import UsageError

_STARTERS = sorted(path.parent.name for path in STARTERS.glob("*/workflow.yaml"))


@click.command()
@click.option("--starter", type=click.Choice(_STARTERS, case_sensitive=False), default="daily")
@click.option("--language", type=LANGUAGE, help="Of the articles.")
@click.option("--interests", type=WORDS, help="What your readers care about.")
@click.option("--source", "sources", multiple=True, help="In place of the suggested feeds.")
@click.option("--timezone", type=Setting("zone", Zone), help="Default: this machine's.")
@click.option("--provider", type=click.Choice([*PROVIDERS, "none"], case_sensitive=False))
@click.option("--base-url", type=ADDRESS, help="Any OpenAI-compatible address.")
@click.option("--model", metavar="NAME", help="The model's name.")
@click.option("--wordpress-url", type=ADDRESS)
@click.option("--wordpress-user", metavar="NAME")
@click.option("--wechat-app-id", metavar="ID")
@click.option("--prompts", is_flag=True, help="Copy the built-in prompts, to edit them.")
@workflow_option
@invoked
def init(
    invocation: Invocation,
    starter: str,
    sources: tuple[str, ...],
    timezone: object,
    prompts: bool,
    workflow: str | None,
    **flags: Any,
) -> None:
    """Make a home, or add a workflow to one. No file is overwritten.

    At a terminal it asks for what the flags leave open. Secrets go in .env, never in flags.
    """
    path, name = home_path(invocation), workflow or starter
    if not name.replace("-", "").replace("_", "").isalnum():
        raise UsageError(f"--workflow: {name!r} must be letters, digits, - and _ only.")
    folder, written = path / "workflows" / name, []
    if not any(folder.glob("workflow.y*ml")):
        answers = Answers(sources={each: each for each in sources} or None, **flags)
        answers = asked(answers) if sys.stdin.isatty() else answers
        written = _write_home(invocation, path, answers, timezone)
        written += _write_workflow(folder, starter, answers)
    if prompts:
        language = read_home(invocation).workflow(name).settings.language or "en"
        for prompt in sorted((BUILT_IN_PROMPTS / language).glob("*.md")):
            copy = folder / "prompts" / prompt.name
            written += [copy] * write_new(copy, prompt.read_text(encoding="utf-8"))
    read_home(invocation).workflow(name)  # A mistake in a flag shows now, not at the first run.
    invocation.result = {"home": str(path.absolute()), "written": [str(each) for each in written]}
    for each in written:
        invocation.say(f"Wrote {each}")
    if not written:
        invocation.say(f"{folder} is already set up; nothing was changed.")
    at_home = f" --home {path}" if invocation.home else ""
    invocation.say(f"Next: `publisher run{at_home}` makes today's drafts.")


def _write_workflow(folder: Path, starter: str, answers: Answers) -> list[Path]:
    language = answers.language or language_of_the_terminal()
    text = rendered(
        "workflow.yaml",
        language=language,
        interests=answers.interests or [],
        sources=FEEDS[language] if answers.sources is None else answers.sources,
        steps=(STARTERS / starter / "workflow.yaml").read_text(encoding="utf-8"),
    )
    write_new(folder / "workflow.yaml", text)
    return [folder / "workflow.yaml"]


def _write_home(invocation: Invocation, path: Path, answers: Answers, zone: object) -> list[Path]:
    if answers.wordpress_url and not answers.wordpress_user:
        raise UsageError("--wordpress-url needs --wordpress-user as well.")
    secrets = dict.fromkeys(("LLM_API_KEY", "WP_APP_PASSWORD", "WECHAT_SECRET"), "")
    variables = _model_variables(answers) | secrets | answers.secrets
    changed = {
        ".gitignore": add_lines(path / ".gitignore", [".env", "data/"]),
        ".env": add_variables(path / ".env", variables),
    }
    known = read_variables(path / ".env", os.environ)
    settings = rendered(
        "publisher.yaml",
        timezone=str(zone or get_localzone_name() or "UTC"),
        wordpress_ready=answers.wordpress_url and "WP_APP_PASSWORD" in known,
        wechat_ready=answers.wechat_app_id and "WECHAT_SECRET" in known,
        **vars(answers),
    )
    if not any(path.glob("publisher.y*ml")):
        changed["publisher.yaml"] = write_new(path / "publisher.yaml", settings)
    elif answers.wordpress_url or answers.wechat_app_id or zone:
        invocation.tell("publisher.yaml exists, so it was left alone: add the new settings there.")
    for advice in _left_to_do(answers, known):
        invocation.tell(advice)
    return [path / name for name, written in changed.items() if written]


def _model_variables(answers: Answers) -> dict[str, str]:
    address, model = PROVIDERS.get(answers.provider or "", ("", ""))
    address, model = answers.base_url or address, answers.model or model
    if address and not model:
        raise UsageError("Name the model too, with --model.")
    return {"LLM_BASE_URL": address, "LLM_MODEL": model}


def _left_to_do(answers: Answers, known: Mapping[str, str]) -> list[str]:
    advice = []
    if "LLM_MODEL" not in known:
        advice.append("With no model, runs make a digest. For articles, fill in LLM_* in .env.")
    elif "LLM_API_KEY" not in known and answers.provider != "ollama":
        advice.append("Fill in LLM_API_KEY in .env, unless the model needs no key.")
    for wanted, variable, name in (
        (answers.wordpress_url, "WP_APP_PASSWORD", "blog"),
        (answers.wechat_app_id, "WECHAT_SECRET", "mp"),
    ):
        if wanted and variable not in known:
            advice.append(f"Fill in {variable} in .env, then uncomment {name} in publisher.yaml.")
    return advice
