"""The agent loop: think, call tools, observe, repeat, until there is a valid answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from publisher.agent.effects import Confirm, Proposal
from publisher.agent.errors import (
    AgentFailed,
    SoftValidationError,
    describe_agent,
    describe_validation_error,
)
from publisher.agent.history import History
from publisher.agent.structured_output import is_json_output, parse_answer, with_output_schema
from publisher.agent.thought_log import ThoughtLog
from publisher.agent.tools import CallContext, Tool, ToolOptions, ToolResult, ToolRunner
from publisher.domain.errors import PermanentError
from publisher.domain.journal import Entry, Journal
from publisher.domain.secrets import mask_known
from publisher.domain.text import strip_controls
from publisher.i18n import Text, msg
from publisher.llm.contract import (
    ChatModel,
    ChatRequest,
    Completion,
    Sampling,
    SharedModel,
    Usage,
    estimate_tokens,
)

if TYPE_CHECKING:
    import typing_extensions

    T = typing_extensions.TypeVar("T", default=str)
else:
    T = TypeVar("T")

_ANSWER_NOW = "No more tool calls are possible. Give your final answer now, from what you have."
_REPAIR = "That answer cannot be used. {problem}\nSend the whole answer again, corrected."


@dataclass(frozen=True)
class AgentLimits:
    """The most rounds, tokens, time and repairs that one run of an agent may use.

    Tokens and seconds are checked before each turn, so an answer already paid for is kept.
    """

    rounds: int = 8  # model turns, not counting repairs
    tokens: int = 200_000
    seconds: float = 7200  # of work; time spent stopped does not count
    repairs: int = 2
    restarts: int = 0  # new conversations after a loop or, once only, after the last repair
    context: int = 64_000  # the tokens that one request and its reply may hold


@dataclass(frozen=True)
class Answer(Generic[T]):
    """An agent's final value, with its tokens and cost, and the steps that led to it."""

    value: T
    usage: Usage
    # The library fills it in. A home reads the same steps from the journal when they are wanted.
    steps: ThoughtLog = field(default_factory=ThoughtLog, repr=False, compare=False)
    proposals: tuple[Proposal, ...] = ()  # the calls that a conversation's turn left waiting


@dataclass(frozen=True)
class Prompt:
    """The instructions, task and earlier turns that a conversation starts from."""

    agent: str
    instructions: str
    task: str
    earlier: tuple[str, ...] = ()  # questions and their answers, by turns
    restart_reason: Text = ""  # why the attempt before this one was given up


@dataclass(frozen=True)
class AgentLoop(Generic[T]):
    """A model with instructions, tools and a type of answer, which can be run on tasks.

    It holds no conversation, so any number of runs may share one.

    `output` is a pydantic model, answered in JSON; a class with a `from_text` classmethod, answered
    in plain text; or None, for the text itself.
    """

    name: str
    model: ChatModel
    instructions: str
    tools: Sequence[Tool[..., Any]] = ()
    output: type[T] | None = None
    limits: AgentLimits = field(default_factory=AgentLimits)
    sampling: Sampling = field(default_factory=Sampling)

    def __post_init__(self) -> None:
        if len({tool.name for tool in self.tools}) < len(self.tools):
            raise ValueError(f"Two of the {self.name} agent's tools have the same name.")

    def run(
        self,
        task: str,
        *,
        journal: Journal | None = None,
        check: Callable[[T], None] | None = None,
        confirm: Confirm | None = None,
        earlier: Sequence[str] = (),
    ) -> Answer[T]:
        """Run the agent on `task` until it gives a valid answer.

        Nothing that `journal` has recorded is repeated. `check` may raise `ValueError` to send an
        answer back with that message.
        """
        journal = journal or Journal()
        return self.run_in_context(CallContext(journal, journal, confirm), task, check, earlier)

    def run_in_context(
        self,
        call_context: CallContext,
        task: str,
        check: Callable[[T], None] | None = None,
        earlier: Sequence[str] = (),
    ) -> Answer[T]:
        """Run the agent in a given call context, such as that of another agent's tool call.

        After a loop or an unusable answer it starts a new conversation, up to `limits.restarts`
        times.
        """
        texts = (with_output_schema(self.instructions, self.output), task, *earlier)
        instructions, task, *earlier = (mask_known(strip_controls(text)) for text in texts)
        prompt = Prompt(self.name, instructions, task, tuple(earlier))
        notes, agent = _TurnNotes(), self
        if isinstance(self.model, SharedModel):
            agent = replace(self, model=self.model.start_run(notes.add))
        conversation = _AgentAttempt(agent, prompt, call_context, check, notes)
        final = {"limit"}
        for number in range(1, self.limits.restarts + 1):
            try:
                return conversation.run()
            except AgentFailed as error:
                if error.kind in final:
                    raise
                if error.kind == "bad_answer":  # Whole answers cost far more than a loop's turns.
                    final.add(error.kind)
                prompt = replace(prompt, restart_reason=str(error))
            # A model imitates its own bad turns, so a clean start does better than more repairs.
            previous = conversation
            fresh_context = replace(
                call_context, journal=call_context.journal.within(f"restart {number}")
            )
            conversation = _AgentAttempt(agent, prompt, fresh_context, check, notes)
            conversation.usage, conversation.seconds = previous.usage, previous.seconds
            conversation.earlier_bad_answers = previous.earlier_bad_answers + previous.bad_answers
        return conversation.run()


def read_last_turn(journal: Journal) -> Entry:
    """Return the entry of the reply with which an agent's finished run on this journal ended."""
    restarts = (journal.within(f"restart {number}") for number in count(1))
    *_, last = journal, *takewhile(lambda branch: branch.read("turn 1"), restarts)
    *_, turn = takewhile(bool, (last.read(f"turn {number}") for number in count(1)))
    assert turn
    return turn


class _TurnNotes:
    """Takes a shared model's notes, such as of a fallback, and records each once in a run."""

    def __init__(self) -> None:
        self._messages: dict[str, str] = {}
        self._recorded = 0

    def add(self, name: str, message: str) -> None:
        """Keep a note, unless the run already has one of this name."""
        self._messages.setdefault(name, message)

    def record(self, journal: Journal, turn: str) -> None:
        """Record the new notes beside a turn, where the thought log finds them."""
        names = (f"{turn} note {number}" for number in count(1))
        for message in list(self._messages.values())[self._recorded :]:
            journal.note(next(name for name in names if not journal.read(name)), message)
        self._recorded = len(self._messages)


class _AgentAttempt(Generic[T]):
    """One exchange between an agent and its model, from the prompt to an answer or a failure."""

    def __init__(
        self,
        agent: AgentLoop[T],
        new_prompt: Prompt,
        call_context: CallContext,
        check: Callable[[T], None] | None,
        notes: _TurnNotes,
    ) -> None:
        self.agent = agent
        self.notes = notes
        self.journal = journal = call_context.journal
        self.check = check
        self.calls = ToolRunner(agent.name, agent.tools, call_context)
        self.usage = Usage()
        self.seconds = 0.0
        self.round = 1
        self.bad_answers = 0
        self.earlier_bad_answers = 0  # before a restart
        prompt = journal.once("prompt", "prompt", Prompt, lambda: new_prompt)
        self.history = History(prompt.instructions, (*prompt.earlier, prompt.task), journal)

    def run(self) -> Answer[T]:
        """Alternate model turns and tool calls until the model gives a valid answer."""
        turn = 0
        while True:
            turn += 1
            completion = self._take_turn(turn)
            if completion.calls:
                self._run_tools(turn, completion)
            elif answer := self._validate_answer(turn, completion):
                return answer

    @property
    def _is_last_round(self) -> bool:
        return self.round >= self.agent.limits.rounds

    def _take_turn(self, turn: int) -> Completion:
        """Get the model's next reply, or replay it from the journal, and add it to the history."""
        name = f"turn {turn}"
        self.history.begin_turn(name)

        def ask() -> Completion:
            try:
                return self._query_model()
            finally:
                self.notes.record(self.journal, name)

        completion = self.journal.once(name, "turn", Completion, ask)
        self.usage += completion.usage
        self.seconds += self._duration(name)
        self.history.add(completion.to_history_message())
        return completion

    def _query_model(self) -> Completion:
        """Check the limits, shrink the history to fit, and send it to the model."""
        agent = self.agent
        if self.usage.tokens >= agent.limits.tokens:
            raise self._limit_error(msg("{count:,} tokens", count=agent.limits.tokens))
        if self.seconds >= agent.limits.seconds:
            raise self._limit_error(msg("{seconds:g} seconds", seconds=agent.limits.seconds))
        tools = () if self._is_last_round else tuple(tool.schema for tool in agent.tools)
        room = self._prompt_budget() - estimate_tokens(tools)
        while estimate_tokens(self.history.messages) > room and self.history.shrink():
            pass
        while True:
            messages = tuple(self.history.messages)
            request = ChatRequest(messages, tools, agent.sampling, is_json_output(agent.output))
            try:
                return agent.model.complete(request)
            except PermanentError as error:
                if error.kind != "context" or not self.history.shrink(latest_too=True):
                    raise

    def _prompt_budget(self) -> int:
        """Return the most tokens that the next prompt may hold.

        It leaves context for the reply, and enough of the token limit for one more turn.
        """
        limits = self.agent.limits
        reply = max(self.agent.sampling.max_tokens or 0, limits.context // 4)
        return min(limits.context - reply, (limits.tokens - self.usage.tokens) // 2)

    def _run_tools(self, turn: int, completion: Completion) -> None:
        """Run the tools that the model called, and add their results to the history."""
        if self._is_last_round:
            raise self._limit_error(msg("{count} rounds", count=self.agent.limits.rounds))
        calls = completion.calls
        names = [f"turn {turn} call {place}" for place in range(1, len(calls) + 1)]
        for call, use in zip(calls, self.calls.run(calls, names), strict=True):
            self.history.add({"role": "tool", "tool_call_id": call.id, "content": use.result})
        self.seconds += max(map(self._duration, names))  # They ran side by side.
        self.round += 1
        if self._is_last_round:
            self.history.add({"role": "user", "content": _ANSWER_NOW})

    def _validate_answer(self, turn: int, completion: Completion) -> Answer[T] | None:
        """Return the reply as a valid answer, or ask the model to repair it and return None.

        Raises `AgentFailed` when no repairs are left.
        """
        name = f"turn {turn} repair"
        # A recorded repair stands even if the check has since changed: later turns replied to it.
        entry = self.journal.read(name)
        if entry is None:
            is_last = self.bad_answers >= self.agent.limits.repairs
            try:
                value: T = parse_answer(completion, self.agent.output)
                if self.check:
                    self.check(value)
                return Answer(value, self.usage)
            except ValueError as error:
                if is_last and isinstance(error, SoftValidationError):
                    return Answer(value, self.usage)
                problem = describe_validation_error(error)
            if is_last:
                self.bad_answers += 1
                raise AgentFailed(
                    msg(
                        "{agent} gave no usable answer in {count} attempt(s) with {model}. "
                        "The last one: {problem}",
                        agent=describe_agent(self.agent.name),
                        count=self.earlier_bad_answers + self.bad_answers,
                        model=self.agent.model.name,
                        problem=problem,
                    ),
                    kind="bad_answer",
                )
            entry = self.journal.write(name, "repair", _REPAIR.format(problem=problem))
        self.bad_answers += 1
        self.history.add({"role": "user", "content": entry.data})
        return None

    def _duration(self, name: str) -> float:
        """Return the seconds that the journal entry of this name took, or 0 if there is none."""
        entry = self.journal.read(name)
        return max((entry.finished_at - entry.started_at).total_seconds(), 0) if entry else 0

    def _limit_error(self, limit: str) -> AgentFailed:
        """Build the error for an agent that reached `limit` without an answer."""
        return AgentFailed(
            msg(
                "{agent} reached its limit of {limit} without an answer. "
                "Give it a smaller task, or use a stronger model.",
                agent=describe_agent(self.agent.name),
                limit=limit,
            ),
            kind="limit",
        )


class AgentTool(Tool[..., Any]):
    """A tool that hands a task to another agent and returns its answer.

    Its turns are journalled beneath the call, and the caller sees only its answer.

    An outage or a wait is not made a result: it suspends the caller too, and both resume.
    """

    def __init__(self, agent: AgentLoop[Any], description: str) -> None:
        def ask(task: str) -> Any:
            return agent.run(task).value

        ask.__name__ = agent.name
        ask.__doc__ = f"{description}\n\nArgs:\n    task: All that it needs; it sees nothing else."
        super().__init__(ask, ToolOptions())
        self.agent = agent

    def _execute(
        self, arguments: str, given: dict[str, Any], call_context: CallContext
    ) -> ToolResult:
        """Run the inner agent on the task, and return its answer or failure as the result."""
        try:
            return self._success(
                arguments, self.agent.run_in_context(call_context, given["task"]).value
            )
        except AgentFailed as error:
            return self._failure(arguments, str(error))
