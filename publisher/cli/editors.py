"""`editors`: who may log in to the desk."""

import sys

import click

from publisher.actions.editors import add_editor, generate_password, remove_editor, reset_password
from publisher.cli.formats import format_iso_time
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation, prompt
from publisher.i18n import msg

_password_option = click.option(
    "--password-stdin",
    "password_stdin",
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
def add(invocation: Invocation, name: str, password_stdin: bool) -> None:
    """Give an editor a login."""
    store, password = (
        open_home(invocation, create=True).store,
        _read_or_generate_password(password_stdin),
    )
    _print_login(
        invocation, add_editor(store, name, password), None if password_stdin else password
    )


@editors.command("reset-password")
@click.argument("name")
@_password_option
@pass_invocation
def reset(invocation: Invocation, name: str, password_stdin: bool) -> None:
    """Give an editor a new password, and log them out everywhere."""
    store, password = open_home(invocation).store, _read_or_generate_password(password_stdin)
    reset_password(store, name, password)
    _print_login(invocation, name, None if password_stdin else password)


@editors.command()
@click.argument("name")
@pass_invocation
def remove(invocation: Invocation, name: str) -> None:
    """End an editor's access at once. Their name stays in each article's history."""
    remove_editor(open_home(invocation).store, name)
    invocation.result = {"name": name}
    invocation.say(msg("Removed {name}.", name=name))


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
    invocation.say(names or msg("There are none. `publisher editors add NAME` makes a login."))


def _read_or_generate_password(password_stdin: bool) -> str:
    """Read a password from a prompt or standard input if asked to, or else generate one."""
    if not password_stdin:
        return generate_password()
    if sys.stdin.isatty():
        return str(prompt(msg("Password"), hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline()


def _print_login(invocation: Invocation, name: str, password: str | None) -> None:
    """Print an editor's name, and the password if one was generated."""
    invocation.result = {"name": name, "password": password}
    invocation.say(msg("Name:     {name}", name=name))
    invocation.say(msg("Password: {password}", password=password or msg("as you gave it")))
