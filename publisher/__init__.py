"""A self-hosted editorial daemon. These names are its Python API; every module is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publisher.agent.effects import Proposal as Proposal
    from publisher.agent.loop import Answer as Answer
    from publisher.agent.tools import tool as tool
    from publisher.domain.errors import PublisherError as PublisherError
    from publisher.library.agents import Agent as Agent
    from publisher.library.agents import Conversation as Conversation
    from publisher.library.agents import Model as Model
    from publisher.library.workflows import Outcome as Outcome
    from publisher.library.workflows import Workflow as Workflow

# Each is imported on first use, so that the command starts quickly.
_MODULES = {
    "Agent": "library.agents",
    "Answer": "agent.loop",
    "Conversation": "library.agents",
    "Model": "library.agents",
    "Outcome": "library.workflows",
    "Proposal": "agent.effects",
    "PublisherError": "domain.errors",
    "Workflow": "library.workflows",
    "tool": "agent.tools",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'publisher' has no attribute {name!r}")
        return getattr(import_module(f"publisher.{_MODULES[name]}"), name)
