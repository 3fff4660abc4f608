"""`workflows`: renaming and retiring."""

import click

from publisher.actions.workflows import rename_workflow, retire_workflow
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation
from publisher.i18n import msg


@click.group()
def workflows() -> None:
    """Rename a workflow with its memory, or retire a deleted one."""


@workflows.command()
@click.argument("old")
@click.argument("new")
@pass_invocation
def rename(invocation: Invocation, old: str, new: str) -> None:
    """Rename a workflow with all that it remembers. Its folder may be renamed already."""
    old, new = rename_workflow(open_home(invocation), old, new)
    invocation.result = {"workflow": new, "was": old}
    invocation.say(
        msg("{old} is now {new}, with its articles, memory, readership and runs.", old=old, new=new)
    )


@workflows.command()
@click.argument("name")
@pass_invocation
def retire(invocation: Invocation, name: str) -> None:
    """Say that a workflow's folder was deleted, not renamed. Its articles and memory stay."""
    name = retire_workflow(open_home(invocation), name)
    invocation.result = {"workflow": name}
    invocation.say(
        msg("Retired {name}. Its articles stay, and new workflows start with no memory.", name=name)
    )
