"""Runs the tool calls of one agent run: in parallel, on the journal, and each only once."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from typing import Any

from publisher.agent.errors import AgentFailed
from publisher.agent.tools import CallContext, Tool, ToolUse, run_in_background
from publisher.llm.contract import ToolCall

MAX_CALLS_A_TURN = 16
_REPEATED = "\n[You made this call before. Use this result; asking again ends the task.]"


class ToolCalls:
    """Runs one conversation's tool calls, and stops an agent that keeps repeating a call."""

    def __init__(
        self, agent: str, tools: Sequence[Tool[..., Any]], call_context: CallContext
    ) -> None:
        self._agent = agent
        self._tools = {tool.name: tool for tool in tools}
        self._call_context = call_context
        self._journal = call_context.journal
        self._asked: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], Future[ToolUse]] = {}

    def run(self, calls: Sequence[ToolCall], names: Sequence[str]) -> list[ToolUse]:
        """Run one turn's calls in parallel, and return their results in order.

        Each is recorded under its name as soon as it ends. A third identical call raises
        `AgentFailed`.
        """
        for call in calls[:MAX_CALLS_A_TURN]:
            self._asked[_call_key(call)] += 1
            if self._asked[_call_key(call)] >= 3:
                raise AgentFailed(
                    f"The {self._agent} agent was stopped: it made the same call to {call.name} "
                    "three times. Try again, or use a stronger model.",
                    kind="loop",
                )
        running = []
        for call, name in zip(calls[:MAX_CALLS_A_TURN], names, strict=False):
            started = run_in_background(
                partial(self._journal.once, name, "tool", ToolUse, self._runner_for(call, name))
            )
            self._first.setdefault(_call_key(call), started)
            running.append(started)
        wait(running)  # If one is interrupted, the others still get recorded.
        uses = [started.result() for started in running]
        for call, name in list(zip(calls, names, strict=True))[MAX_CALLS_A_TURN:]:
            refuse = partial(_refusal, call, f"at most {MAX_CALLS_A_TURN} calls run in one turn.")
            uses.append(self._journal.once(name, "tool", ToolUse, refuse))
        return uses

    def _runner_for(self, call: ToolCall, name: str) -> Callable[[], ToolUse]:
        """Return a function that runs the call, reuses an earlier result, or refuses it."""
        if earlier := self._first.get(_call_key(call)):
            return lambda: replace(earlier.result(), result=earlier.result().result + _REPEATED)
        if call.name not in self._tools:
            known = ", ".join(self._tools) or "none"
            return partial(_refusal, call, f"there is no tool {call.name}. The tools are: {known}.")
        own = replace(self._call_context, journal=self._journal.within(name))
        return partial(self._tools[call.name].use, call.arguments, own)


def _refusal(call: ToolCall, problem: str) -> ToolUse:
    """Build the error result for a tool call that is not run."""
    return ToolUse(call.name, call.arguments, f"Error: {problem}", failed=True)


def _call_key(call: ToolCall) -> tuple[str, str]:
    """Return a key that is equal for calls that differ only in spacing or order of arguments."""
    try:
        return call.name, json.dumps(json.loads(call.arguments), sort_keys=True)
    except (ValueError, RecursionError):
        return call.name, call.arguments
