"""A self-hosted editorial daemon. These names are its Python API; every module is internal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from publisher.agent.effects import Proposal as Proposal
    from publisher.agent.loop import Answer as Answer
    from publisher.agent.thought_log import AgentStep as AgentStep
    from publisher.agent.thought_log import ThoughtLog as ThoughtLog
    from publisher.agent.tools import Tool as Tool
    from publisher.agent.tools import tool as tool
    from publisher.domain.errors import PermanentError as PermanentError
    from publisher.domain.errors import PublisherError as PublisherError
    from publisher.domain.errors import TransientError as TransientError
    from publisher.domain.posts import Content as Content
    from publisher.library.agents import Agent as Agent
    from publisher.library.conversations import Conversation as Conversation
    from publisher.library.conversations import Turn as Turn
    from publisher.library.models import Model as Model
    from publisher.library.workflows import Outcome as Outcome
    from publisher.library.workflows import Workflow as Workflow
    from publisher.llm.contract import Usage as Usage
    from publisher.plugins.authoring import Doubt as Doubt
    from publisher.plugins.authoring import Item as Item
    from publisher.plugins.authoring import Options as Options
    from publisher.plugins.authoring import Post as Post
    from publisher.plugins.authoring import Reads as Reads
    from publisher.plugins.authoring import check as check
    from publisher.plugins.authoring import destination as destination
    from publisher.plugins.authoring import readership_provider as readership_provider
    from publisher.plugins.authoring import source as source
    from publisher.plugins.authoring import step as step

# Each is imported on first use, so that the command starts quickly.
_MODULES = {
    "Agent": "library.agents",
    "AgentStep": "agent.thought_log",
    "Answer": "agent.loop",
    "Content": "domain.posts",
    "Conversation": "library.conversations",
    "Doubt": "plugins.authoring",
    "Item": "plugins.authoring",
    "Model": "library.models",
    "Options": "plugins.authoring",
    "Outcome": "library.workflows",
    "PermanentError": "domain.errors",
    "Post": "plugins.authoring",
    "Proposal": "agent.effects",
    "PublisherError": "domain.errors",
    "Reads": "plugins.authoring",
    "ThoughtLog": "agent.thought_log",
    "Tool": "agent.tools",
    "TransientError": "domain.errors",
    "Turn": "library.conversations",
    "Usage": "llm.contract",
    "Workflow": "library.workflows",
    "check": "plugins.authoring",
    "destination": "plugins.authoring",
    "readership_provider": "plugins.authoring",
    "source": "plugins.authoring",
    "step": "plugins.authoring",
    "tool": "agent.tools",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'publisher' has no attribute {name!r}")
        return getattr(import_module(f"publisher.{_MODULES[name]}"), name)
