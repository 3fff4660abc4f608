"""The thought log: what an agent did on the way to its answer, step by step."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from publisher.agent.thought_log_views import Html, format_fragment, format_text
from publisher.llm.contract import ToolCall, Usage


@dataclass(frozen=True, kw_only=True)
class AgentStep:
    """One thing that an agent did or was told. Fields that its `kind` does not use are empty."""

    kind: str  # prompt, turn, tool, repair, restart, summary or note; a home's runs have more
    name: str  # its path in the run, such as "turn 1 call 2/turn 1"
    agent: str
    depth: int  # 0, and one more inside each agent that was called as a tool
    started: datetime
    seconds: float
    usage: Usage = field(default_factory=Usage)
    instructions: str = ""
    task: str = ""
    model: str = ""
    reasoning: str = ""
    text: str = ""
    calls: tuple[ToolCall, ...] = ()  # that a turn asked for
    tool: str = ""
    arguments: str = ""  # JSON, unless the model got that wrong
    result: str = ""
    failed: bool = False
    confirmed: bool = False  # a person agreed to the call
    reused: bool = False  # the call was made earlier, and not again

    def __str__(self) -> str:
        return format_text([self])


OnStep = Callable[[AgentStep], object]


class ThoughtLog(tuple[AgentStep, ...]):
    """An agent's steps, with each tool call after its turn and before those of any agent in it."""

    __slots__ = ()

    @property
    def usage(self) -> Usage:
        """The tokens and cost of all the steps, with those of agents called as tools."""
        return sum((step.usage for step in self), Usage())

    def text(self, *, full: bool = False, language: str = "en") -> str:
        """Return the log as plain text. Unless `full`, texts are cut and prompts left out."""
        return format_text(self, full=full, language=language)

    def html(self, *, full: bool = False, language: str = "en") -> Html:
        """Return the log as a fragment of HTML with its own style, safe to put in any page."""
        return format_fragment(self, full=full, language=language)

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        """Let a log, or an answer with one, be read back from JSON, as between workflow steps."""
        steps = handler.generate_schema(tuple[AgentStep, ...])
        return core_schema.no_info_after_validator_function(cls, steps)

    def __str__(self) -> str:
        return self.text()

    def __html__(self) -> str:
        return self.html()
