"""Renames a workflow together with its stored data, or records that one was deleted."""

from pathlib import Path

from publisher.app import Services
from publisher.config.fields import did_you_mean, match_ignoring_case
from publisher.domain.errors import Refused, UsageError, describe_os_error
from publisher.domain.text import one_line
from publisher.i18n import join, msg
from publisher.runs.renamed_workflows import RENAMED


def rename_workflow(services: Services, typed: str, new: str) -> tuple[str, str]:
    """Rename a workflow's stored data and its folder, and return the old and new names.

    A folder that was already renamed by hand is left as it is.
    """
    home, store = services.home, services.store
    old = _resolve_workflow_name(services, typed)
    folders = [name for name in home.workflow_names() if home.workflow_file(name).exists()]
    if old in folders:
        store.workflows.require_renamable(old, new)
        # The folder goes first: if the rest fails, it is as if it had been renamed by hand.
        _rename_folder(home.workflow_file(old).parent, new)
    else:
        new = home.resolve_workflow_name(new)
    store.workflows.rename(old, new)
    for run in store.runs.unfinished():
        if run.fault and run.fault.kind == RENAMED:
            store.runs.skip_backoff(run.id)
    return old, new


def retire_workflow(services: Services, typed: str) -> str:
    """Record that a workflow's folder was deleted on purpose, and return its name.

    Nothing stored is removed.
    """
    name = _resolve_workflow_name(services, typed)
    if name in services.home.workflow_names():
        raise Refused(msg("Workflow {name} is still in use. Remove its folder first.", name=name))
    services.store.workflows.retire(name)
    return name


def _resolve_workflow_name(services: Services, typed: str) -> str:
    """Return the exact name of the current or former workflow that was typed, or raise."""
    names = sorted({*services.store.workflows.list_stored_names(), *services.home.workflow_names()})
    if name := typed if typed in names else match_ignoring_case(typed, names):
        return name
    unknown = msg("There is no workflow {typed}.", typed=repr(typed))
    raise UsageError(join(" ", [unknown, did_you_mean(typed, names)]))


def _rename_folder(folder: Path, name: str) -> None:
    """Rename a workflow's folder. Raise if the name is not a plain one, or is taken."""
    if not name or name != one_line(name) or name.startswith(".") or set(name) & set("/\\"):
        raise UsageError(msg("{name} cannot be the name of a workflow's folder.", name=repr(name)))
    target = folder.with_name(name)
    try:
        if target.exists():
            raise Refused(
                msg(
                    "{target} is already there. Remove {folder} if it has taken its place.",
                    target=target,
                    folder=folder,
                )
            )
        folder.rename(target)
    except OSError as error:
        raise UsageError(
            msg("Cannot rename {folder}: {reason}.", folder=folder, reason=describe_os_error(error))
        ) from None
