"""Puts the parts together for one home."""

import getpass
import logging
import os
from pathlib import Path

from publisher.cli.invocation import Invocation
from publisher.cli.readership_kinds import READERSHIP_KINDS
from publisher.config.home import Home
from publisher.destinations.contract import DestinationKind
from publisher.destinations.markdown import MarkdownFolder
from publisher.destinations.wechat import WeChat
from publisher.destinations.wordpress import WordPress
from publisher.domain.clock import Clock, system_clock
from publisher.llm.openai_chat import OpenAIChat
from publisher.runtime.logs import log_to_console
from publisher.steps.services import Services
from publisher.storage.store import Store

DESTINATION_KINDS: dict[str, DestinationKind] = {
    "markdown": MarkdownFolder,
    "wordpress": WordPress,
    "wechat": WeChat,
}


def home_path(invocation: Invocation) -> Path:
    return invocation.home or Path(os.environ.get("PUBLISHER_HOME") or ".")


def read_home(invocation: Invocation) -> Home:
    return Home.at(home_path(invocation), os.environ)


def services_of(home: Home, clock: Clock = system_clock, *, create: bool = True) -> Services:
    store = Store.open(home.data, clock, create=create)
    return Services(home, store, clock, DESTINATION_KINDS, OpenAIChat, READERSHIP_KINDS)


def open_home(invocation: Invocation, *, create: bool = False, quietly: bool = False) -> Services:
    """Without `create`, a command in the wrong folder leaves nothing behind."""
    log_to_console(logging.ERROR)
    services = services_of(read_home(invocation), create=create)
    if not (quietly or services.home.data.exists()):
        invocation.tell(f"Nothing has run in {services.home.path} yet. Is --home right?")
    return services


def editor_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return "editor"
