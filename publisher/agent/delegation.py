"""Lets one agent call another as a tool."""

from typing import Any

from publisher.agent.errors import AgentFailed
from publisher.agent.loop import Agent
from publisher.agent.tools import CallContext, Tool, ToolOptions, ToolUse


class AgentTool(Tool[..., Any]):
    """A tool that hands a task to another agent and returns its answer.

    Its turns are journalled beneath the call, and the caller sees only its answer.

    An outage or a wait is not made a result: it suspends the caller too, and both resume.
    """

    def __init__(self, agent: Agent[Any], description: str) -> None:
        def ask(task: str) -> Any:
            return agent.run(task).value

        ask.__name__ = agent.name
        ask.__doc__ = f"{description}\n\nArgs:\n    task: All that it needs; it sees nothing else."
        super().__init__(ask, ToolOptions())
        self._agent = agent

    def _perform(self, arguments: str, given: dict[str, Any], call_context: CallContext) -> ToolUse:
        """Run the inner agent on the task, and return its answer or failure as the result."""
        try:
            return self._gave(arguments, self._agent.run_within(call_context, given["task"]).value)
        except AgentFailed as error:
            return self._failed(arguments, str(error))
