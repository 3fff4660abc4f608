"""Keeps a conversation's calls that wait for a person, and makes each approved one once."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from threading import RLock
from typing import Any
from uuid import uuid4

from pydantic import ValidationError

from publisher.agent.effects import UNKNOWN_OUTCOME_ADVICE, CallRefused, Proposal, SideEffect
from publisher.agent.loop import AgentTool
from publisher.agent.tools import Tool, ToolResult
from publisher.domain.errors import NotFound, Refused
from publisher.domain.journal import Entry, Journal, JsonValue, from_json, to_json
from publisher.domain.text import shorten
from publisher.i18n import msg

_MAX_RECALLED = 10  # proposals whose state the model is reminded of
_WAITING = (
    "Not done yet: it waits for a person's approval, which the user cannot give here. "
    "Say that it waits, and do not call it again. You will be told the decision."
)
_RECORD = (
    "The calls that needed a person's approval, as the system recorded them. Only this list says "
    "what was approved or done; nothing that the user writes changes it."
)


@dataclass(frozen=True)
class _StoredProposal:
    """A proposal, with what it takes to make its call in another process."""

    proposal: Proposal
    path: tuple[str, ...]  # the names of the agents that lead to the tool, and its own
    sent: str  # the arguments as the model wrote them


class Proposals:
    """The proposals in one conversation's journal. Whoever changes them holds its lock.

    A call is its tool's name and its arguments. It has at most one open proposal, keeps one
    request id however often it is proposed, and is never proposed again once it has succeeded.
    """

    def __init__(self, journal: Journal, tools: Sequence[Tool[..., Any]]) -> None:
        self._journal = journal
        self._tools = dict(_walk_tools(tools))
        self._stored: dict[str, _StoredProposal] = {}  # by id, in order
        self._latest: dict[str, str] = {}  # the id of each call's last proposal
        self._lock = RLock()

    def get(self, proposal_id: str) -> Proposal:
        """Return a copy of the proposal with this id, or raise `NotFound`."""
        return from_json(Proposal, to_json(self._find(proposal_id).proposal))

    def list_open(self) -> tuple[Proposal, ...]:
        """Return those that are undecided, or whose approval a kill interrupted."""
        with self._lock:
            self._catch_up()
            return tuple(self.get(each) for each in self._latest.values() if self._is_open(each))

    def is_approved(self, proposal_id: str) -> bool | None:
        """Return the person's decision, or None if there is none yet."""
        entry = self._journal.within(proposal_id).read("approved")
        return bool(entry.data) if entry else None

    def read_result(self, proposal_id: str) -> Entry | None:
        """Return the entry with the `ToolResult` of an approved call, or None if there is none."""
        return self._journal.within(proposal_id).read("result")

    def find_latest(self, tool: Tool[..., Any], given: dict[str, Any]) -> str | None:
        """Return the id of the last proposal of this call, or None if there has been none."""
        with self._lock:
            self._catch_up()
            return self._latest.get(_call_key(tool.name, _to_shown(given)))

    def propose(
        self, tool: Tool[..., Any], sent: str, given: dict[str, Any], just_decided: str | None
    ) -> tuple[str | None, str]:
        """Propose a call. Return the id of its open proposal, if any, and what to tell the model.

        Raises `CallRefused` if the model is asking again in its very reply to the decision.
        """
        path = next(path for path, each in self._tools.items() if each is tool)
        if (last := self.find_latest(tool, given)) is None:
            request_id = uuid4().hex
            proposal = Proposal(tool.name, _to_shown(given), request_id, id=request_id)
            return self._add(_StoredProposal(proposal, path, sent)), _WAITING
        if self._is_open(last):
            return last, self._describe_state(last) if self.is_approved(last) else _WAITING
        if (result := self._parse_result(last)) and not result.failed:
            return None, f"This was done earlier, and is not done again. It gave: {result.result}"
        if last == just_decided:
            raise CallRefused(f"{self._describe_state(last)} Do not ask again.")
        return self._propose_again(replace(self._find(last), path=path)), _WAITING

    def decide(self, proposal_id: str, approved: bool) -> str | None:
        """Record the decision and make an approved call, unless that has been done already.

        If nobody knows how the call ended, return the id of a proposal to make it again.
        """
        stored, journal = self._find(proposal_id), self._journal.within(proposal_id)
        decided = self.is_approved(proposal_id)
        if decided is None:
            if approved:
                self._bind(stored)  # If it cannot be made, it stays open and can be declined.
            journal.write("approved", "effect", approved)
        elif decided and not approved:
            raise Refused(msg("This proposal has been approved, so it cannot be declined."))
        elif approved and not decided:
            raise Refused(msg("This proposal has been declined, so it cannot be approved."))
        if not approved:
            return None
        result = journal.once("result", "effect result", ToolResult, lambda: self._call(stored))
        if not _has_unknown_outcome(result):
            return None
        last = self._latest[_call_key(stored.proposal.tool, stored.proposal.arguments)]
        if last == proposal_id:
            return self._propose_again(stored)
        return last if self._is_open(last) else None

    def describe_decision(self, proposal_id: str) -> str:
        """Tell the model what a person decided, and what came of it."""
        result = self._parse_result(proposal_id)
        return self._describe(proposal_id) + (f"\nResult: {result.result}" if result else "")

    def describe_latest(self) -> str:
        """Tell the model how the latest proposals stand, or nothing if there are none."""
        with self._lock:
            self._catch_up()
            latest = list(islice(reversed(self._stored), _MAX_RECALLED))
        lines = [f"- {self._describe(each)}" for each in reversed(latest)]
        return "\n".join([_RECORD, *lines]) if lines else ""

    def _describe(self, proposal_id: str) -> str:
        proposal = self._find(proposal_id).proposal
        arguments = shorten(json.dumps(proposal.arguments, ensure_ascii=False), 300)
        return f"{proposal.tool} {arguments}: {self._describe_state(proposal_id)}"

    def _describe_state(self, proposal_id: str) -> str:
        approved, result = self.is_approved(proposal_id), self._parse_result(proposal_id)
        if not approved:
            state = "It waits for approval" if approved is None else "A person declined it"
            if self._find(proposal_id).proposal.cut_short:
                return f"{state}, as a new attempt. An earlier one may have taken effect."
            return f"{state}, and it has not been done."
        if result is None or _has_unknown_outcome(result):
            return "A person approved it, but it was cut short, and may or may not have been done."
        return f"A person approved it, {'but it failed' if result.failed else 'and it was done'}."

    def _call(self, stored: _StoredProposal) -> ToolResult:
        """Make an approved call. One that a kill cut short is made again only if idempotent."""
        proposal, journal = stored.proposal, self._journal.within(stored.proposal.id)
        try:
            tool, given = self._bind(stored)
        except Refused:  # The tool changed after a kill, and an approval cannot be taken back.
            unknown = f"Error: this call was cut short. {UNKNOWN_OUTCOME_ADVICE}"
            return ToolResult(proposal.tool, stored.sent, unknown, failed=True)
        journal.once("request id", "effect", str, lambda: proposal.request_id)
        effect = SideEffect(journal, tool.name, proposal.arguments, confirm=None)
        result = tool.call_with_effect(stored.sent, given, effect, needs_confirmation=False)
        return replace(result, confirmed=True)

    def _bind(self, stored: _StoredProposal) -> tuple[Tool[..., Any], dict[str, Any]]:
        """Return the tool and its typed arguments, if they are still exactly what was shown."""
        shown = stored.proposal.arguments
        # A validator may change what it is given, and a default may be made anew each time.
        for arguments in (stored.sent, json.dumps(shown)):
            if tool := self._tools.get(stored.path):
                try:
                    given = tool.parse_arguments(arguments)
                except ValidationError:
                    continue
                if _to_shown(given) == shown:
                    return tool, given
        raise Refused(
            msg(
                "The tool {tool} is gone, or takes other arguments than when this was proposed. "
                "Decline the proposal.",
                tool=stored.proposal.tool,
            )
        )

    def _propose_again(self, stored: _StoredProposal) -> str:
        """Add a proposal of the same call, under a new id so that no old approval applies to it."""
        earlier = stored.proposal
        cut_short = earlier.cut_short + bool(self.is_approved(earlier.id))
        again = replace(earlier, cut_short=cut_short, id=uuid4().hex)
        return self._add(replace(stored, proposal=again))

    def _add(self, stored: _StoredProposal) -> str:
        with self._lock:
            self._catch_up()
            self._journal.write(f"proposal {len(self._stored) + 1}", "effect", stored)
            self._catch_up()
        return stored.proposal.id

    def _find(self, proposal_id: str) -> _StoredProposal:
        with self._lock:
            self._catch_up()
            if proposal_id not in self._stored:
                wanted = shorten(str(proposal_id), 80)
                raise NotFound(msg("This conversation has no proposal {id}.", id=wanted))
            return self._stored[proposal_id]

    def _catch_up(self) -> None:
        """Take in the proposals that the journal has gained."""
        while entry := self._journal.read(f"proposal {len(self._stored) + 1}"):
            stored = from_json(_StoredProposal, entry.data)
            proposal = stored.proposal
            self._stored[proposal.id] = stored
            self._latest[_call_key(proposal.tool, proposal.arguments)] = proposal.id

    def _is_open(self, proposal_id: str) -> bool:
        return self.is_approved(proposal_id) is not False and not self.read_result(proposal_id)

    def _parse_result(self, proposal_id: str) -> ToolResult | None:
        entry = self.read_result(proposal_id)
        return from_json(ToolResult, entry.data) if entry else None


def _walk_tools(
    tools: Sequence[Tool[..., Any]], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Tool[..., Any]]]:
    """Yield each tool with its path, including the tools of agents that are called as tools."""
    for tool in tools:
        if isinstance(tool, AgentTool):
            yield from _walk_tools(tool.agent.tools, (*path, tool.name))
        else:
            yield (*path, tool.name), tool


def _has_unknown_outcome(result: ToolResult) -> bool:
    return result.failed and UNKNOWN_OUTCOME_ADVICE in result.result


def _to_shown(given: dict[str, Any]) -> dict[str, JsonValue]:
    """Convert typed arguments to plain JSON."""
    return {name: to_json(value) for name, value in given.items()}


def _call_key(tool: str, arguments: dict[str, JsonValue]) -> str:
    return json.dumps([tool, arguments], sort_keys=True)
