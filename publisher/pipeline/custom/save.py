"""The save step: a filled-in template, as a Markdown file in the home."""

import re
from pathlib import Path

from markupsafe import Markup

from publisher.config.files import write_atomically
from publisher.config.step_kinds import SaveOptions
from publisher.config.templates import escape_prompt_tags, render_template_text
from publisher.domain.errors import PermanentError, describe_os_error
from publisher.engine.graph import Task
from publisher.i18n import msg
from publisher.pipeline.context import StepContext, parse_step_options
from publisher.pipeline.custom.variables import build_task_variables, render_step_template
from publisher.render.escaping import escape_text

_MAX_NAME_LENGTH = 60  # Even at 4 bytes a character, file systems take it.


def save(context: StepContext, task: Task) -> dict[str, str]:
    """Run the save step: fill in the template and write it to a Markdown file, unless a dry run."""
    options = parse_step_options(context, SaveOptions)
    where = msg("The text of step {name}", name=context.step.name)
    text = render_template_text(
        options.text, build_task_variables(context, task), where, _escape_value
    )
    name = re.sub(r"[^\w.]+", "-", render_step_template(context, task, options.file, "file"))
    path = options.folder / f"{name[:_MAX_NAME_LENGTH].strip('.-') or context.step.name}.md"
    if context.run.dry_run:
        task.journal.note(
            "saved", msg("A dry run saves nothing. This one would have saved {path}.", path=path)
        )
    else:
        _write_file(path, f"{text}\n")
        task.journal.note("saved", msg("Saved {path}.", path=path))
    return {"path": str(path)}


def _escape_value(value: object) -> object:
    """Escape a template's value so that it cannot add Markdown, unless it is marked `safe`."""
    if isinstance(value, Markup):
        return value
    shown = escape_prompt_tags(value) if isinstance(value, list | dict) else value
    return "" if value is None else escape_text(str(shown))


def _write_file(path: Path, text: str) -> None:
    """Write the whole file, creating its folder, or raise `PermanentError`."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text.encode())
    except OSError as error:
        raise PermanentError(
            msg("Cannot save {path}: {reason}.", path=path, reason=describe_os_error(error)),
            kind="folder",
        ) from None
