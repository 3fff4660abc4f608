"""Agents and their models."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from publisher.agent.conversation_memory import (
    DEFAULT_MEMORY_TOKENS,
    MIN_MEMORY_TOKENS,
)
from publisher.agent.effects import Confirm
from publisher.agent.errors import describe_validation_error
from publisher.agent.loop import AgentLimits, AgentLoop, AgentTool, Answer
from publisher.agent.tools import Tool
from publisher.config.models import MODEL_VARIABLES, ModelSettings
from publisher.domain.errors import SettingsError
from publisher.i18n import msg
from publisher.library.conversations import Conversation
from publisher.library.step_journal import branch_step_journal
from publisher.llm.adaptive import AdaptiveModel, InMemoryCache
from publisher.llm.contract import Sampling
from publisher.llm.openai_chat import OpenAIChat

if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=str)
else:
    T = TypeVar("T")


class Model:
    """An OpenAI-compatible model. Any argument left out is read from the LLM_ variables."""

    def __init__(
        self, name: str | None = None, *, base_url: str | None = None, api_key: str | None = None
    ) -> None:
        found = {
            key: os.environ.get(variable, "").strip() for key, variable in MODEL_VARIABLES.items()
        }
        if base_url and base_url.rstrip("/") != found["base_url"].rstrip("/"):
            found["api_key"] = ""  # One provider's key is never sent to another.
        given = {"model": name, "base_url": base_url, "api_key": api_key}
        settings = {key: given[key] or found[key] or None for key in given}
        if not settings["model"]:
            raise SettingsError(msg("No model is named. Set LLM_MODEL, or pass model=Model(…)."))
        try:
            self._settings = ModelSettings.model_validate(settings)
        except ValidationError as error:
            raise SettingsError(
                msg("The model's {problem}", problem=describe_validation_error(error))
            ) from None
        self._chat = AdaptiveModel(OpenAIChat(self._settings), self._settings, InMemoryCache())


class Agent(Generic[T]):
    """A model with instructions and tools, which answers in text or as the pydantic `output`.

    It holds no conversation, so threads may share one.
    """

    def __init__(
        self,
        instructions: str,
        *,
        name: str = "agent",
        tools: Sequence[Tool[..., Any]] = (),
        output: type[T] | None = None,
        model: Model | None = None,
        max_rounds: int = 8,
        temperature: float | None = None,
    ) -> None:
        if plain := [each for each in tools if not isinstance(each, Tool)]:
            raise TypeError(f"{plain[0]!r} is no tool. Put @tool on it, or use agent.as_tool().")
        if output not in (None, str) and BaseModel not in getattr(output, "__mro__", ()):
            raise TypeError(f"output must be a pydantic model, not {output!r}.")
        self._instructions, self._name, self._tools = instructions, name, tuple(tools)
        self._output, self._model = output, model
        self._limits, self._sampling = AgentLimits(max_rounds, restarts=1), Sampling(temperature)

    def run(self, task: str, *, confirm: Confirm | None = None) -> Answer[T]:
        """Run the agent on one task, and return its answer.

        `confirm` is asked before each tool call that needs a yes. Without it, none is made.
        """
        return self._loop.run(task, journal=branch_step_journal(self._loop, task), confirm=confirm)

    def conversation(
        self, *, confirm: Confirm | None = None, memory_tokens: int = DEFAULT_MEMORY_TOKENS
    ) -> Conversation[T]:
        """Start a conversation, whose memory of earlier turns takes at most `memory_tokens`."""
        if memory_tokens < MIN_MEMORY_TOKENS:
            raise ValueError(f"memory_tokens must be at least {MIN_MEMORY_TOKENS}.")
        return Conversation(self._loop, confirm, memory_tokens)

    def as_tool(self, description: str) -> Tool[..., T]:
        """Wrap this agent as a tool, named after it, that another agent can hand tasks to."""
        return AgentTool(self._loop, description)

    @cached_property
    def _loop(self) -> AgentLoop[T]:
        chat = (self._model or Model())._chat
        parts = self._instructions, self._tools, self._output, self._limits, self._sampling
        return AgentLoop(self._name, chat, *parts)
