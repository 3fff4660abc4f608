"""`init`: make a home."""

import os
import shlex
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from publisher.cli.home import find_home_path, read_home, require_no_source_folder
from publisher.cli.init_answers import (
    ADDRESS,
    LANGUAGE,
    SOURCE,
    WORDS,
    add_destination_options,
    get_terminal_language,
    inherit_from_workflow,
    prompt_for_answers,
    read_flags,
    validate_answers,
)
from publisher.cli.invocation import Invocation, pass_invocation
from publisher.cli.language import read_home_language
from publisher.cli.program import find_program_command
from publisher.config.fields import match_ignoring_case
from publisher.config.providers import PROVIDERS
from publisher.config.templates import STARTERS
from publisher.config.variables import read_variables
from publisher.config.workflow import WorkflowSettings
from publisher.domain.errors import UsageError
from publisher.i18n import join, msg
from publisher.scaffold.answers import InitAnswers
from publisher.scaffold.home import copy_prompts, list_remaining_setup, write_home

_STARTERS = sorted(path.parent.name for path in STARTERS.glob("*/workflow.yaml"))


@click.command()
@click.option(
    "--starter", type=click.Choice(_STARTERS, case_sensitive=False), help="Default: daily."
)
@click.option("--language", type=LANGUAGE, help="Of the articles. Default: the terminal's.")
@click.option("--interests", type=WORDS, help="What your readers care about.")
@click.option("--source", "sources", type=SOURCE, multiple=True, help="Replaces the usual feeds.")
@click.option("--provider", type=click.Choice([*PROVIDERS, "none"], case_sensitive=False))
@click.option("--base-url", type=ADDRESS, help="Of any other OpenAI-compatible provider.")
@click.option("--model", metavar="NAME", help="Default: an inexpensive one of the provider's.")
@add_destination_options
@click.option("--prompts", is_flag=True, help="Copy the built-in prompts, to edit them.")
@click.option("--workflow", metavar="NAME", help="What to call it. Default: the starter's name.")
@pass_invocation
def init(
    invocation: Invocation, starter: str | None, prompts: bool, workflow: str | None, **flags: Any
) -> None:
    """Make a home, or add a workflow to one. No file is overwritten.

    At a terminal it asks for what the flags leave open. Secrets go in .env, never in flags.
    """
    path = find_home_path(invocation).expanduser()
    require_no_source_folder(path)
    existing = sorted(file.parent.name for file in path.glob("workflows/*/workflow.y*ml"))
    name = workflow or starter
    name = name or (read_home(invocation).resolve_workflow_name(None) if existing else "daily")
    name = match_ignoring_case(name, existing) or name
    written, given = [], read_flags(flags)
    if name not in existing:
        if starter == "report" and (given.sources or given.interests):
            raise UsageError(msg("A report reads a folder. Leave out --source and --interests."))
        if existing:
            like = "daily" if "daily" in existing else existing[0]
            given = inherit_from_workflow(given, read_home(invocation).workflow_file(like))
        written = _ask_and_write_home(invocation, path, name, starter or "daily", given)
    elif _should_complete_home(path, given, prompts):
        written = _ask_and_write_home(invocation, path, name, None, given)
    elif any(flags.values()):
        raise UsageError(
            msg(
                "{path} is set up, and init overwrites nothing. Edit its files.",
                path=path.absolute(),
            )
        )
    home = read_home(invocation)
    settings = home.workflow(name).settings
    invocation.choose_language(read_home_language(home.path))
    if prompts:
        language = settings.language or get_terminal_language()
        written += copy_prompts(path / "workflows" / name / "prompts", language)
    invocation.result = {"home": str(home.path), "written": [str(each) for each in written]}
    invocation.say(
        join("\n", (msg("Wrote {path}", path=each) for each in written))
        or msg("Already set up: no change.")
    )
    program = find_program_command()
    program += f" --home {shlex.quote(str(path))}" if invocation.home else ""
    workflow_argument = f" {shlex.quote(name)}" if len(home.workflow_names()) > 1 else ""
    invocation.say()
    invocation.say(
        join("\n  ", [msg("Next:"), *_list_next_steps(settings, program, workflow_argument)])
    )


def _list_next_steps(settings: WorkflowSettings, program: str, workflow_argument: str) -> list[str]:
    """Return the commands to suggest after `init`, according to the workflow's steps."""
    reading = settings.find_step("read_folder")
    steps: list[str] = (
        [msg("# Put your files in {folder}/, then:", folder=reading.options.get("folder"))]
        if reading
        else []
    )
    topic = ' --topic "…"' if settings.find_step("research") else ""
    steps += [f"{program} doctor", f"{program} run{workflow_argument}{topic}"]
    if settings.find_step("deliver"):
        later = ("drafts list", "editors add NAME --role admin", "serve")
        steps += [f"{program} {each}" for each in later]
    return steps


def _should_complete_home(path: Path, given: InitAnswers, prompts: bool) -> bool:
    """Return whether `init` should write the rest of a home that has only a workflow.

    `sources add` in an empty folder makes a workflow, but not the rest of a home.
    """
    if any(path.glob("publisher.y*ml")):
        return False
    if given.language or given.interests or given.sources:
        raise UsageError(
            msg(
                "{path} has a workflow, and init overwrites nothing. Leave out --language, "
                "--interests and --source, and set those in its workflow.yaml.",
                path=path.absolute(),
            )
        )
    return not prompts or any(vars(given).values())


def _ask_and_write_home(
    invocation: Invocation, path: Path, name: str, starter: str | None, given: InitAnswers
) -> list[Path]:
    """Ask for any missing answers, write the home's files, and return their paths.

    With no `starter`, the workflow is there already.
    """
    if not name.replace("-", "").replace("_", "").isalnum():
        raise UsageError(
            msg("--workflow: {name} must be letters, digits, - and _ only.", name=repr(name))
        )
    if (path / ".env").is_dir():
        raise UsageError(
            msg("{path} is a folder, but secrets go there. Use another --home.", path=path / ".env")
        )
    variables = read_variables(path / ".env", os.environ)
    has_settings = any(path.glob("publisher.y*ml"))
    if has_settings and given.destinations:
        raise UsageError(
            msg("{path} has a publisher.yaml. Add the destination there.", path=path.absolute())
        )
    if "LLM_MODEL" in variables and (given.provider or given.base_url or given.model):
        raise UsageError(
            msg("LLM_MODEL is already set, in .env or the environment. Change it there.")
        )
    if sys.stdin and sys.stdin.isatty():
        try:
            given = prompt_for_answers(
                given, variables, starter=starter, destinations=not has_settings
            )
        except click.Abort:
            invocation.tell("")
            invocation.tell(msg("Stopped. Nothing was written."))
            raise click.exceptions.Exit(130) from None
    answers = validate_answers(replace(given, language=given.language or get_terminal_language()))
    variables |= {variable: secret for variable, secret in answers.secrets.items() if secret}
    written = write_home(path, name, starter, answers, variables)
    needs_model = starter in ("deep-dive", "report")
    for advice in list_remaining_setup(answers, variables, needs_model, _has_model(invocation)):
        invocation.tell(advice)
    return written


def _has_model(invocation: Invocation) -> bool:
    """Tell whether the home has a model. One whose settings are not yet complete has none."""
    try:
        return read_home(invocation).model is not None
    except UsageError:
        return False
