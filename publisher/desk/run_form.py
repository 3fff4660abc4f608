"""What Run now asks for: a workflow's inputs, its topic and its folder."""

import os
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from flask import g, request

from publisher.app import Services
from publisher.config.inputs import InputSettings
from publisher.config.step_loader import find_step_needing_topic, mentions_topic
from publisher.config.workflow import LoadedWorkflow
from publisher.config.yaml_file import VARIABLE
from publisher.domain.errors import UsageError
from publisher.domain.journal import JsonValue, mask_secrets
from publisher.i18n import msg

_PREFIX = "input."
_MAX_FOLDERS = 200


@dataclass(frozen=True)
class InputField:
    """One input's control, with what it holds at first."""

    name: str
    label: str
    control: str  # checkbox, checkboxes, select, number, lines or text
    settings: InputSettings
    values: list[str]


@dataclass(frozen=True)
class RunForm:
    """All that a workflow's run can be given on the desk."""

    fields: list[InputField]
    needs_topic: bool
    takes_topic: bool
    takes_links: bool
    folder: str  # the name of the one that it reads
    subfolders: list[str]

    @property
    def asks_first(self) -> bool:
        """Whether Run now is a form, and not just a button."""
        return bool(self.fields or self.needs_topic or self.subfolders)

    @property
    def can_run_unasked(self) -> bool:
        """Whether a run needs nothing from a person, as a scheduled one must not."""
        return not (self.needs_topic or any(each.settings.is_required for each in self.fields))


def build_run_form(services: Services, workflow: LoadedWorkflow) -> RunForm:
    """Work out from a workflow's inputs and steps what to ask for."""
    settings, specs = workflow.settings, services.home.extensions.step_specs
    takes_links = bool(settings.find_step("collect") or settings.find_step("research"))
    folder = _find_folder(services, workflow)
    return RunForm(
        list_input_fields(workflow),
        needs_topic=find_step_needing_topic(settings.steps, specs) is not None,
        takes_topic=takes_links or mentions_topic(settings, specs),
        takes_links=takes_links,
        folder=folder.name if folder else "",
        subfolders=_list_subfolders(folder) if folder else [],
    )


def list_input_fields(workflow: LoadedWorkflow) -> list[InputField]:
    """Return a control for each input, holding its default, or what was typed into its form."""
    was_sent = request.form.get("workflow") == workflow.name and (
        "refusal" in g or "preview" in request.form
    )
    fields = []
    for name, each in workflow.settings.inputs.items():
        typed = request.form.getlist(_PREFIX + name) if was_sent else []
        values = typed or _format_default(each)
        fields.append(
            InputField(_PREFIX + name, each.label or name, _choose_control(each), each, values)
        )
    return fields


def read_typed_inputs(workflow: LoadedWorkflow) -> list[tuple[str, object]]:
    """Return what the request's form holds for each of the workflow's inputs."""
    found: list[tuple[str, object]] = []
    for name, each in workflow.settings.inputs.items():
        if typed := request.form.getlist(_PREFIX + name):
            # A box that is not ticked sends nothing, so a hidden field comes before it.
            found.append((name, typed if _choose_control(each) == "checkboxes" else typed[-1]))
    return found


def read_chosen_folder(services: Services, workflow: LoadedWorkflow) -> list[str]:
    """Return the chosen subfolder as the run's source, if any. No other path can be named."""
    if not (name := request.form.get("folder")):
        return []
    folder = _find_folder(services, workflow)
    if folder is None or name not in _list_subfolders(folder):
        raise UsageError(msg("That folder is no longer there. Choose another."))
    return [str(folder / name)]


def _choose_control(settings: InputSettings) -> str:
    if settings.is_list:
        return "checkboxes" if settings.choices else "lines"
    if settings.entry_type is bool:  # A box cannot be left unanswered.
        return "select" if settings.may_be_empty else "checkbox"
    if settings.choices:
        return "select"
    return "number" if settings.entry_type in (int, float) else "text"


def _format_default(settings: InputSettings) -> list[str]:
    """Return an input's default as its control would send it."""
    value = mask_secrets(settings.parse(settings.default))
    entries = [_format_entry(each) for each in (value if isinstance(value, list) else [value])]
    if _choose_control(settings) == "lines":
        return ["".join(f"{each}\n" for each in entries)]
    return entries


def _format_entry(value: JsonValue) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{Decimal(str(value)):f}"  # Never with an exponent.
    return "" if value is None else str(value)


def _find_folder(services: Services, workflow: LoadedWorkflow) -> Path | None:
    """Return the folder that the workflow reads, if a run's source can replace it."""
    step = workflow.settings.find_step("read_folder")
    if step is None or workflow.settings.find_step("collect"):
        return None
    home = services.home
    typed = VARIABLE.sub(lambda found: home.variables.get(found[1], ""), step.options["folder"])
    return home.path / Path(typed).expanduser()


def _list_subfolders(folder: Path) -> list[str]:
    """List the folders directly inside one, but for hidden ones and links to elsewhere."""
    try:
        with os.scandir(folder) as found:
            names = [each.name for each in found if each.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(each for each in names if each[0] != "." and each.isprintable())[:_MAX_FOLDERS]
