"""Agents and conversations."""

import json
import os
from collections.abc import Sequence
from contextvars import ContextVar
from functools import cached_property
from hashlib import sha256
from itertools import count
from threading import Lock
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from publisher.agent.conversation_memory import (
    DEFAULT_MEMORY_TOKENS,
    MIN_MEMORY_TOKENS,
    SUMMARY_INSTRUCTIONS,
    ConversationMemory,
    Notes,
)
from publisher.agent.effects import Confirm
from publisher.agent.errors import AgentFailed, describe_validation_error
from publisher.agent.loop import AgentLimits, AgentLoop, AgentTool, Answer
from publisher.agent.tools import Tool
from publisher.config.models import MODEL_VARIABLES, ModelSettings
from publisher.domain.errors import OutsideError, SettingsError
from publisher.domain.journal import Journal, to_json
from publisher.i18n import msg
from publisher.llm.adaptive import AdaptiveModel, InMemoryCache
from publisher.llm.contract import Sampling
from publisher.llm.openai_chat import OpenAIChat

if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=str)
else:
    T = TypeVar("T")


class StepJournal:
    """A step's journal, which gives each agent run in one attempt a branch of its own."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._taken: set[str] = set()
        self._lock = Lock()

    def branch(self, name: str, instructions: str, said: Sequence[str]) -> Journal:
        """Return the journal branch recorded for these instructions, or else the next free one.

        Threads may arrive in another order when resumed. But instructions may hold the time, and an
        agent whose instructions have changed must still find its calls.
        """
        journal, mark = self._journal, _short_hash(instructions)
        names = (f"{name} {_short_hash(said)} {number}" for number in count(1))
        with self._lock:
            free = []
            for branch in (each for each in names if each not in self._taken):
                free.append(branch)
                recorded = journal.read(f"{branch} instructions")
                if recorded is None or recorded.data == mark:
                    break
            chosen = free[-1] if recorded else free[0]
            self._taken.add(chosen)
            # Of this kind, it outlives a retry together with the calls that it leads to.
            journal.once(f"{chosen} instructions", "effect", str, lambda: mark)
        return journal.within(chosen)


def _short_hash(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:12]


step_journal: ContextVar[StepJournal | None] = ContextVar("step_journal", default=None)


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
        return self._loop.run(task, journal=_branch_step_journal(self._loop, task), confirm=confirm)

    def conversation(
        self, *, confirm: Confirm | None = None, memory_tokens: int = DEFAULT_MEMORY_TOKENS
    ) -> "Conversation[T]":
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


class Conversation(Generic[T]):
    """An exchange with an agent that remembers earlier turns. `Agent.conversation` makes one."""

    def __init__(self, agent: AgentLoop[T], confirm: Confirm | None, tokens: int) -> None:
        self._agent, self._confirm, self._tokens = agent, confirm, tokens
        self._memory = ConversationMemory()

    def say(self, text: str) -> Answer[T]:
        """Send the user's next message, and return the agent's answer."""
        self._memory = self._memory.compact(self._tokens, self._summarize_turns)
        earlier, task = self._memory.build_prompt(text)
        journal = _branch_step_journal(self._agent, *earlier, task)
        answer = self._agent.run(task, journal=journal, confirm=self._confirm, earlier=earlier)
        value = to_json(answer.value)
        said = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        self._memory = self._memory.with_turn(text, said)
        return answer

    def _summarize_turns(self, turns: str) -> Notes | None:
        """Have the model summarize earlier turns as notes. Return None if it fails."""
        summarizer = AgentLoop("notes", self._agent.model, SUMMARY_INSTRUCTIONS, output=Notes)
        try:
            return summarizer.run(turns, journal=_branch_step_journal(summarizer, turns)).value
        except (AgentFailed, OutsideError):
            return None


def _branch_step_journal(agent: AgentLoop[Any], *said: str) -> Journal | None:
    """Return a journal branch for this agent run, or None outside a workflow's step."""
    step = step_journal.get()
    return step.branch(agent.name, agent.instructions, said) if step else None
