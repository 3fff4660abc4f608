"""Puts the parts together for one home."""

import getpass
import logging
import os
from collections.abc import Callable
from pkgutil import resolve_name
from threading import Lock
from typing import Any

from publisher.cli.invocation import Invocation
from publisher.cli.locating import home_path, is_set_up, read_plugins, require_no_source_folder
from publisher.config.home import Home
from publisher.destinations.contract import DestinationKind
from publisher.domain.clock import Clock, system_clock
from publisher.llm.openai_chat import OpenAIChat
from publisher.readership.contract import ProviderKind
from publisher.runtime.logs import log_to_console, log_to_file
from publisher.steps.services import Services
from publisher.storage.store import Store

_importing = Lock()


def _on_first_use(name: str) -> Callable[..., Any]:
    """Most commands reach no destination, and each brings libraries that are slow to import."""

    def make(*arguments: object) -> Any:
        with _importing:
            kind = resolve_name(name)
        return kind(*arguments)

    return make


DESTINATION_KINDS: dict[str, DestinationKind] = {
    "markdown": _on_first_use("publisher.destinations.markdown:MarkdownFolder"),
    "wordpress": _on_first_use("publisher.destinations.wordpress:WordPress"),
    "wechat": _on_first_use("publisher.destinations.wechat:WeChat"),
}
READERSHIP_KINDS: dict[str, ProviderKind] = {
    "wordpress": _on_first_use("publisher.cli.readership_kinds:wordpress_readership"),
    "wechat": _on_first_use("publisher.cli.readership_kinds:wechat_readership"),
}


def read_settings(invocation: Invocation) -> Home:
    """For a command that needs no home, and so works in any folder."""
    return Home.at(home_path(invocation), os.environ, read_plugins(invocation))


def read_home(invocation: Invocation) -> Home:
    require_no_source_folder(home_path(invocation))
    return read_settings(invocation)


def services_of(home: Home, clock: Clock = system_clock, *, create: bool = True) -> Services:
    store = Store.open(home.data, clock, create=create, url=home.variables.get("DATABASE_URL"))
    store.sites.follow_settings(home.sites)
    return Services(home, store, clock, DESTINATION_KINDS, OpenAIChat, READERSHIP_KINDS)


def start_logging(home: Home) -> None:
    log_to_console(logging.ERROR)
    if home.settings.log_file:
        log_to_file(home.settings.log_file)


def open_home(invocation: Invocation, *, create: bool = False, quietly: bool = False) -> Services:
    """Without `create`, a command in the wrong folder leaves nothing behind."""
    home = read_home(invocation)
    start_logging(home)
    if create and not (
        home.data.exists() or is_set_up(home.path) or "DATABASE_URL" in home.variables
    ):
        invocation.tell(f"Starting a new home in {home.path}. For one that you have, use --home.")
    services = services_of(home, create=create)
    if not (quietly or services.store.database.url or services.home.data.exists()):
        invocation.tell(f"Nothing has run in {services.home.path} yet. Is --home right?")
    return services


def editor_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "editor"
