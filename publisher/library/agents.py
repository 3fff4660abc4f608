"""The agents that a program makes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel

from publisher.agent.conversation_memory import (
    DEFAULT_MEMORY_TOKENS,
    MIN_MEMORY_TOKENS,
)
from publisher.agent.effects import Confirm
from publisher.agent.errors import DEFAULT_AGENT_NAME
from publisher.agent.journal_steps import read_steps, watch_steps
from publisher.agent.loop import AgentLimits, AgentLoop, AgentTool, Answer
from publisher.agent.thought_log import OnStep
from publisher.agent.tools import CallContext, Tool
from publisher.library.arguments import (
    describe_value,
    guard_confirm,
    require_callback,
    require_list,
    require_message,
    require_number,
    require_path,
    require_text,
    wrong_type,
)
from publisher.library.conversations import Conversation
from publisher.library.models import Model
from publisher.library.step_journal import branch_step_journal, get_effects_journal
from publisher.llm.contract import Sampling

if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=str)
else:
    T = TypeVar("T")


class Agent(Generic[T]):
    """A model with instructions and tools, which answers in text or as the pydantic `output`.

    It holds no conversation, so threads may share one.
    """

    def __init__(
        self,
        instructions: str,
        *,
        name: str = DEFAULT_AGENT_NAME,
        tools: Sequence[Tool[..., Any]] = (),
        output: type[T] | None = None,
        model: Model | str | None = None,
        max_rounds: int = 8,
        temperature: float | None = None,
    ) -> None:
        require_text("instructions", instructions)
        require_text("name", name)
        require_list("tools", tools, "[my_tool]")
        require_number("max_rounds", max_rounds, 1)
        require_number("temperature", 0 if temperature is None else temperature, 0, whole=False)
        if output not in (None, str) and BaseModel not in getattr(output, "__mro__", ()):
            advice = "Pass a subclass of BaseModel, with a field for each thing that you want."
            raise wrong_type("output", "a pydantic model", output, advice)
        if not isinstance(model, Model | str | None):
            raise wrong_type("model", "a Model or a model's name", model)
        self._instructions, self._name, self._tools = instructions, name, tuple(tools)
        for each in self._tools:
            if not isinstance(each, Tool):
                raise TypeError(
                    f"In tools, {describe_value(each)} is no tool. "
                    "Put @tool on a function, or use agent.as_tool()."
                )
            if sum(getattr(other, "name", None) == each.name for other in self._tools) > 1:
                raise ValueError(
                    f"Two tools are named {each.name}. Rename a function, or give an agent a name=."
                )
        self._output, self._model = output, model
        self._limits, self._sampling = AgentLimits(max_rounds, restarts=1), Sampling(temperature)

    def run(
        self, task: str, *, confirm: Confirm | None = None, on_step: OnStep | None = None
    ) -> Answer[T]:
        """Run the agent on one task, and return its answer.

        `confirm` is asked before each tool call that needs a yes. Without it, none is made.
        `on_step` is given each step as it ends; if it raises, that is logged and the run goes on.
        """
        require_message("task", task)
        confirm = guard_confirm(confirm)
        require_callback("on_step", on_step)
        with watch_steps(branch_step_journal(self._loop, task), on_step) as journal:
            calls = CallContext(journal, get_effects_journal(journal), confirm)
            answer = self._loop.run_in_context(calls, task)
        return replace(answer, steps=read_steps(journal))

    def conversation(
        self,
        *,
        journal: str | PathLike[str] | None = None,
        confirm: Confirm | None = None,
        memory_tokens: int = DEFAULT_MEMORY_TOKENS,
    ) -> Conversation[T]:
        """Start a conversation, or carry on the one in the `journal` file.

        Without `confirm`, a call that needs a yes waits as a proposal, to be approved or declined.
        The memory of earlier turns takes at most `memory_tokens`.
        """
        require_path("journal", journal)
        confirm = guard_confirm(confirm)
        require_number("memory_tokens", memory_tokens, MIN_MEMORY_TOKENS, whole=False)
        path = None if journal is None else Path(journal)
        return Conversation(self._loop, confirm, memory_tokens, path)

    def as_tool(self, description: str) -> Tool[..., T]:
        """Wrap this agent as a tool, named after it, that another agent can hand tasks to."""
        require_text("description", description)
        return AgentTool(self._loop, description)

    @cached_property
    def _loop(self) -> AgentLoop[T]:
        model = self._model if isinstance(self._model, Model) else Model(self._model)
        parts = self._instructions, self._tools, self._output, self._limits, self._sampling
        return AgentLoop(self._name, model._chat, *parts)
