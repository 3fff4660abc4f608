"""`editors`: who may log in to the desk."""

import sys

import click

from publisher.actions.editors import add_editor, generate_password, remove_editor, reset_password
from publisher.cli.formats import format_iso_time
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation

_password_option = click.option(
    "--password-stdin",
    "own",
    is_flag=True,
    help="Type a password, or pipe it in. Default: one is made up, and shown once.",
)


@click.group()
def editors() -> None:
    """Say who may log in to the desk."""


@editors.command()
@click.argument("name")
@_password_option
@pass_invocation
def add(invocation: Invocation, name: str, own: bool) -> None:
    """Give an editor a login."""
    store, password = open_home(invocation, create=True).store, _read_or_generate_password(own)
    _print_login(invocation, add_editor(store, name, password), None if own else password)


@editors.command("reset-password")
@click.argument("name")
@_password_option
@pass_invocation
def reset(invocation: Invocation, name: str, own: bool) -> None:
    """Give an editor a new password, and log them out everywhere."""
    store, password = open_home(invocation).store, _read_or_generate_password(own)
    reset_password(store, name, password)
    _print_login(invocation, name, None if own else password)


@editors.command()
@click.argument("name")
@pass_invocation
def remove(invocation: Invocation, name: str) -> None:
    """End an editor's access at once. Their name stays in each article's history."""
    remove_editor(open_home(invocation).store, name)
    invocation.result = {"name": name}
    invocation.say(f"Removed {name}.")


@editors.command("list")
@pass_invocation
def list_(invocation: Invocation) -> None:
    """Show the editors."""
    services = open_home(invocation)
    found = services.store.editors.all()
    added = [
        {"name": each.name, "added": format_iso_time(services, each.created_at)} for each in found
    ]
    invocation.result = {"editors": added}
    names = "\n".join(each.name for each in found)
    invocation.say(names or "There are none. `publisher editors add NAME` makes a login.")


def _read_or_generate_password(own: bool) -> str:
    """With `own`, read a password from a prompt or standard input; otherwise generate one."""
    if not own:
        return generate_password()
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    return sys.stdin.readline()


def _print_login(invocation: Invocation, name: str, password: str | None) -> None:
    """Print an editor's name, and the password if one was generated."""
    invocation.result = {"name": name, "password": password}
    invocation.say(f"Name:     {name}\nPassword: {password or 'as you gave it'}")
