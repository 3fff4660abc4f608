"""Conversations with an agent."""

import json
from typing import TYPE_CHECKING, Generic, TypeVar

from publisher.agent.conversation_memory import (
    SUMMARY_INSTRUCTIONS,
    ConversationMemory,
    Notes,
)
from publisher.agent.effects import Confirm
from publisher.agent.errors import AgentFailed
from publisher.agent.loop import AgentLoop, Answer
from publisher.domain.errors import OutsideError
from publisher.domain.journal import to_json
from publisher.library.step_journal import branch_step_journal

if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=str)
else:
    T = TypeVar("T")


class Conversation(Generic[T]):
    """An exchange with an agent that remembers earlier turns. `Agent.conversation` makes one."""

    def __init__(self, agent: AgentLoop[T], confirm: Confirm | None, tokens: int) -> None:
        self._agent, self._confirm, self._tokens = agent, confirm, tokens
        self._memory = ConversationMemory()

    def say(self, text: str) -> Answer[T]:
        """Send the user's next message, and return the agent's answer."""
        self._memory = self._memory.compact(self._tokens, self._summarize_turns)
        earlier, task = self._memory.build_prompt(text)
        journal = branch_step_journal(self._agent, *earlier, task)
        answer = self._agent.run(task, journal=journal, confirm=self._confirm, earlier=earlier)
        value = to_json(answer.value)
        said = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        self._memory = self._memory.with_turn(text, said)
        return answer

    def _summarize_turns(self, turns: str) -> Notes | None:
        """Have the model summarize earlier turns as notes. Return None if it fails."""
        summarizer = AgentLoop("notes", self._agent.model, SUMMARY_INSTRUCTIONS, output=Notes)
        try:
            return summarizer.run(turns, journal=branch_step_journal(summarizer, turns)).value
        except (AgentFailed, OutsideError):
            return None
