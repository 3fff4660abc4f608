"""Conversations with an agent, which last as long as their journal does."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from publisher.agent.conversation_memory import SUMMARY_INSTRUCTIONS, ConversationMemory, Notes
from publisher.agent.effects import Confirm, Proposal
from publisher.agent.errors import AgentFailed
from publisher.agent.journal_steps import parse_steps, read_steps, watch_steps
from publisher.agent.loop import AgentLoop, Answer, read_last_turn
from publisher.agent.structured_output import parse_answer
from publisher.agent.thought_log import OnStep, ThoughtLog
from publisher.agent.tools import CallContext, Tool
from publisher.domain.errors import OutsideError, PermanentError, PublisherError, UsageError
from publisher.domain.journal import Journal, JsonValue, from_json, to_json
from publisher.domain.secrets import mask_known
from publisher.i18n import msg
from publisher.library.arguments import require_callback, require_message, require_text
from publisher.library.journal_file import CONVERSATION_MARK, EntriesInFile
from publisher.library.proposals import Proposals
from publisher.library.step_journal import branch_step_journal, get_effects_journal, step_journal
from publisher.llm.contract import Completion, Usage

if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=str)
else:
    T = TypeVar("T")

_MAX_WAIT_SECONDS = 600  # for another process to finish its turn
_MAX_CARRIED_CHARACTERS = 4000  # of the messages that were left unanswered
_DECISION = "<decision>\n{news}\n</decision>\nThis is not from the user. Tell the user the outcome."
_DECISION_TAG = re.compile(r"<(?=[\s/]{0,9}decision\b)", re.IGNORECASE)


@dataclass(frozen=True)
class Turn(Generic[T]):
    """A user's message, or a person's decision on a proposal, with the agent's answer to it."""

    said: str  # empty for a decision
    answer: Answer[T] | None  # None if it is still being given, has failed or was cut short
    approved: Proposal | None = None
    declined: Proposal | None = None


@dataclass(frozen=True)
class _Message:
    """The journal's record of how a turn began."""

    said: str
    decided: str | None  # a proposal's id
    task: str  # what the model is sent


@dataclass(frozen=True)
class _Reply:
    """The journal's record of how a turn ended."""

    value: JsonValue
    usage: Usage
    proposals: tuple[str, ...]
    compacted: ConversationMemory | None  # the memory before this turn, if it had to be shortened


class Conversation(Generic[T]):
    """An exchange with an agent that remembers earlier turns. `Agent.conversation` makes one.

    Threads may share one, and processes its journal: they take turns.
    """

    def __init__(
        self, agent: AgentLoop[T], confirm: Confirm | None, tokens: int, path: Path | None
    ) -> None:
        self._agent, self._confirm, self._tokens = agent, confirm, tokens
        self._file = EntriesInFile(path) if path else None
        self._journal = Journal(self._file) if self._file else Journal()
        # A workflow's step says everything again when it is resumed, and must not pay again.
        step = None if path else step_journal.get()
        name, tools = f"{agent.name} proposals", [each.name for each in agent.tools]
        kept = step.branch(name, "", tools, shared=True) if step else self._journal
        self._proposals = Proposals(kept, agent.tools)
        self._turn_lock, self._state_lock = Lock(), RLock()
        self._branches: dict[int, Journal] = {}  # of the turns that are in a step's journal
        # Derived from the journal, by `_catch_up`.
        self._messages: list[_Message] = []
        self._decisions: dict[str, int] = {}  # the turn that told the agent of each
        self._memory = ConversationMemory()
        self._answered = 0  # the last turn that the memory holds
        self._catch_up()

    def say(self, text: str, *, on_step: OnStep | None = None) -> Answer[T]:
        """Send the user's next message, and return the agent's answer.

        After a kill or an outage, saying the same again carries on where the agent stopped.
        """
        require_message("text", text)
        require_callback("on_step", on_step)
        said = mask_known(text)
        with self._taking_turn():
            number = self._begin_turn(_Message(said, None, _DECISION_TAG.sub("‹", said)))
            return self._reply(number, on_step)

    def approve(self, id: str, *, on_step: OnStep | None = None) -> Answer[T]:
        """Make a proposed call, tell the agent its result, and return the agent's answer.

        Approving again makes no second call, and returns the same answer.
        """
        return self._decide(id, True, on_step)

    def decline(self, id: str, *, on_step: OnStep | None = None) -> Answer[T]:
        """Tell the agent that a proposed call is declined, and return its answer."""
        return self._decide(id, False, on_step)

    @property
    def proposals(self) -> tuple[Proposal, ...]:
        """The proposals that wait for a person, including any whose approval was cut short."""
        self._catch_up()
        return self._proposals.list_open()

    @property
    def turns(self) -> tuple[Turn[T], ...]:
        """Every turn so far, oldest first. Reading them waits for no turn that is under way."""
        self._catch_up()
        return tuple(self._read_turn(number) for number in range(1, len(self._messages) + 1))

    def _decide(self, proposal_id: str, approved: bool, on_step: OnStep | None) -> Answer[T]:
        """Carry out a decision and get the agent's answer, doing only what is missing of each."""
        require_text("id", proposal_id)
        require_callback("on_step", on_step)
        self._catch_up()
        self._proposals.get(proposal_id)  # A wrong id must not make a journal.
        with self._taking_turn():
            again = self._proposals.decide(proposal_id, approved)
            if (told := self._decisions.get(proposal_id)) and (answer := self._read_answer(told)):
                return answer
            task = _DECISION.format(news=self._proposals.describe_decision(proposal_id))
            return self._reply(self._begin_turn(_Message("", proposal_id, task)), on_step, again)

    @contextmanager
    def _taking_turn(self) -> Iterator[None]:
        """Wait until no other thread or process is changing the conversation, and keep them out."""
        with self._turn_lock, self._file.lock(_MAX_WAIT_SECONDS) if self._file else nullcontext():
            self._catch_up()
            self._journal.once(CONVERSATION_MARK, "input", bool, lambda: True)
            yield

    def _catch_up(self) -> None:
        """Take in what the journal has gained, in this process or another."""
        with self._state_lock:
            if file := self._file:
                file.load()
                if file.entries and not file.read(CONVERSATION_MARK):
                    raise UsageError(
                        msg("{path} is a workflow's journal. Name another file.", path=file.path)
                    )
            while True:
                # Read first: once a turn has a successor, its own reply can no longer change.
                entry = self._journal.read(f"{len(self._messages) + 1} message")
                self._remember_last_turn()
                if entry is None:
                    return
                self._messages.append(message := from_json(_Message, entry.data))
                if message.decided:
                    self._decisions[message.decided] = len(self._messages)

    def _remember_last_turn(self) -> None:
        """Add the last turn to the memory, once it has been answered."""
        number = len(self._messages)
        if self._answered < number and (reply := self._read_reply(number)):
            value = reply.value
            said = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            before = reply.compacted or self._memory
            self._memory = before.with_turn(self._messages[-1].task, said)
            self._answered = number

    def _begin_turn(self, message: _Message) -> int:
        """Record a new turn, unless this one repeats a turn that was cut short. Return its number.

        A different message goes to the model together with the one that was left unanswered.
        One that the model refused or failed on is left behind, or it might fail every later turn.
        """
        number = len(self._messages)
        if self._answered < number and not self._journal.read(f"{number} failed"):
            last = self._messages[-1]
            if (last.said, last.decided) == (message.said, message.decided):
                return number
            task = f"{last.task[-_MAX_CARRIED_CHARACTERS:]}\n\n{message.task}"
            message = replace(message, task=task)
        self._journal.write(f"{number + 1} message", "input", message)
        self._catch_up()
        return number + 1

    def _reply(self, number: int, on_step: OnStep | None, proposed: str | None = None) -> Answer[T]:
        """Run the agent on a turn, and record its answer. `proposed` goes on the answer too."""
        own = self._journal.within(str(number))
        memory = self._memory.compact(self._tokens, partial(self._summarize_turns, own))
        earlier, task = memory.build_prompt(self._messages[number - 1].task)
        journal = self._choose_branch(own, self._agent, *earlier, task)
        if journal is own:
            # An unanswered turn shares its effects with the next, which may ask for the same again.
            effects = self._journal.within(f"after {self._answered}")
        else:
            self._branches[number], effects = journal, get_effects_journal(journal)
        if proposed:
            _add_proposal(journal, proposed)
        try:
            with watch_steps(journal, on_step) as watched:
                decided = self._messages[number - 1].decided
                propose = partial(self._propose, journal, decided)
                self._log_approved_call(watched, decided)
                context = CallContext(watched, effects, self._confirm, propose=propose)
                answer = self._brief_agent().run_in_context(context, task, earlier=earlier)
        except PublisherError as error:
            error.steps = self._read_steps(number)
            if isinstance(error, AgentFailed | PermanentError):
                self._journal.write(f"{number} failed", "note", str(error))
            raise
        compacted = None if memory is self._memory else memory
        reply = _Reply(to_json(answer.value), answer.usage, _read_proposals(journal), compacted)
        self._journal.write(f"{number} reply", "answer", reply)
        return self._build_answer(number, reply, answer.value)

    def _brief_agent(self) -> AgentLoop[T]:
        """Return the agent with its proposals' states in its instructions, where no user writes."""
        parts = filter(None, [self._agent.instructions, self._proposals.describe_latest()])
        return replace(self._agent, instructions="\n\n".join(parts))

    def _log_approved_call(self, journal: Journal, decided: str | None) -> None:
        """Record an approved call, with its own times, as the first step of the turn about it."""
        if decided and (call := self._proposals.read_result(decided)) and not journal.read("call"):
            journal.store.write(replace(call, key=journal.within("call").path, kind="tool"))

    def _propose(
        self,
        journal: Journal,
        just_decided: str | None,
        tool: Tool[..., Any],
        arguments: str,
        given: dict[str, Any],
    ) -> str | None:
        """Propose a call and return what to tell the model, or None to leave it to `confirm`."""
        if self._confirm and not self._proposals.find_latest(tool, given):
            return None
        proposal_id, result = self._proposals.propose(tool, arguments, given, just_decided)
        if proposal_id:
            _add_proposal(journal, proposal_id)
        return result

    def _summarize_turns(self, own: Journal, turns: str) -> Notes | None:
        """Have the model summarize earlier turns as notes. Return None if it fails."""
        summarizer = AgentLoop("notes", self._agent.model, SUMMARY_INSTRUCTIONS, output=Notes)
        journal = self._choose_branch(replace(own, path=f"{own.path} notes"), summarizer, turns)
        try:
            return summarizer.run(turns, journal=journal).value
        except (AgentFailed, OutsideError):
            return None

    def _choose_branch(self, own: Journal, agent: AgentLoop[Any], *said: str) -> Journal:
        """Return where an agent's run is recorded: with no file, in any workflow's step around."""
        return own if self._file else branch_step_journal(agent, *said) or own

    def _get_branch(self, number: int) -> Journal:
        return self._branches.get(number) or self._journal.within(str(number))

    def _read_turn(self, number: int) -> Turn[T]:
        message = self._messages[number - 1]
        turn = Turn(message.said, self._read_answer(number))
        if not message.decided:
            return turn
        proposal = self._proposals.get(message.decided)
        if self._proposals.is_approved(proposal.id):
            return replace(turn, approved=proposal)
        return replace(turn, declined=proposal)

    def _read_reply(self, number: int) -> _Reply | None:
        entry = self._journal.read(f"{number} reply")
        return from_json(_Reply, entry.data) if entry else None

    def _read_answer(self, number: int) -> Answer[T] | None:
        """Rebuild a turn's answer. One that no longer fits `output` stays plain JSON."""
        if (reply := self._read_reply(number)) is None:
            return None
        value: Any = reply.value
        if self._agent.output not in (None, str):
            # From the model's own words: a value need not pass its validators a second time.
            completion = from_json(Completion, read_last_turn(self._get_branch(number)).data)
            with suppress(ValueError):
                value = parse_answer(completion, self._agent.output)
        return self._build_answer(number, reply, value)

    def _build_answer(self, number: int, reply: _Reply, value: T) -> Answer[T]:
        proposals = tuple(map(self._proposals.get, reply.proposals))
        return Answer(value, reply.usage, self._read_steps(number), proposals)

    def _read_steps(self, number: int) -> ThoughtLog:
        journal = self._get_branch(number)
        call = parse_steps([entry], journal.path) if (entry := journal.read("call")) else ()
        return ThoughtLog((*call, *read_steps(journal)))


def _read_proposals(journal: Journal) -> tuple[str, ...]:
    """Return the ids of the proposals that a turn has made, or made again."""
    entry = journal.read("proposals")
    return from_json(tuple[str, ...], entry.data) if entry else ()


def _add_proposal(journal: Journal, proposal_id: str) -> None:
    if proposal_id not in (earlier := _read_proposals(journal)):
        journal.write("proposals", "effect", (*earlier, proposal_id))
