"""`editors`: who may log in to the desk."""

import sys

import click

from publisher.actions.editors import (
    add_editor,
    change_role,
    generate_password,
    has_admin,
    remove_editor,
    reset_password,
    restore_editor,
)
from publisher.cli.formats import format_iso_time
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation, prompt
from publisher.domain.roles import Role
from publisher.i18n import msg
from publisher.storage.store import Store

_ROLE = click.Choice([each.value for each in Role], case_sensitive=False)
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
@click.option(
    "--role",
    type=_ROLE,
    default=Role.EDITOR.value,
    help="A writer cannot publish, and an admin also manages settings and logins. Default: editor.",
)
@_password_option
@pass_invocation
def add(invocation: Invocation, name: str, role: str, password_stdin: bool) -> None:
    """Give an editor a login."""
    store = open_home(invocation, create=True).store
    password = _read_or_generate_password(password_stdin)
    name = add_editor(store, name, password, Role(role))
    _print_login(invocation, name, None if password_stdin else password)
    invocation.result["role"] = role
    invocation.say(msg("Role:     {role}", role=role))


@editors.command("set-role")
@click.argument("name")
@click.argument("role", type=_ROLE)
@pass_invocation
def set_role(invocation: Invocation, name: str, role: str) -> None:
    """Give an editor another role. It holds at once, even where they are logged in."""
    store = open_home(invocation).store
    name = change_role(store, name, Role(role))
    invocation.result = {"name": name, "role": role}
    invocation.say(msg("{name} now has the role {role}.", name=name, role=role))
    _mention_missing_admin(invocation, store)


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
    store = open_home(invocation).store
    remove_editor(store, name)
    invocation.result = {"name": name}
    invocation.say(msg("Removed {name}.", name=name))
    invocation.say(msg("For 30 days, `publisher editors restore` can undo it."))
    _mention_missing_admin(invocation, store)


@editors.command()
@click.argument("name")
@pass_invocation
def restore(invocation: Invocation, name: str) -> None:
    """Put a removed login back, with the password and role that it had."""
    restore_editor(open_home(invocation).store, name)
    invocation.result = {"name": name}
    invocation.say(msg("{name} can log in again.", name=name))


@editors.command("list")
@pass_invocation
def list_(invocation: Invocation) -> None:
    """Show the editors."""
    services = open_home(invocation)
    found = services.store.editors.all()
    added = [
        {"name": each.name, "role": each.role, "added": format_iso_time(services, each.created_at)}
        for each in found
    ]
    invocation.result = {"editors": added}
    if found:
        invocation.table([msg("Name"), msg("Role")], [(each.name, each.role) for each in found])
    else:
        invocation.say(msg("There are none. Run `publisher editors add NAME --role admin`."))
    _mention_missing_admin(invocation, services.store)


def _mention_missing_admin(invocation: Invocation, store: Store) -> None:
    """Say how to make an admin, if there are logins and none of them is one."""
    if store.editors.all() and not has_admin(store):
        invocation.say(
            msg(
                "Nobody is an admin, so settings and logins cannot be changed on the desk. "
                "`publisher editors set-role NAME admin` makes one."
            )
        )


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
