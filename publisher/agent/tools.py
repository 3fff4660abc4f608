"""Turns a typed function into a tool that a model can call, and runs a turn's tool calls."""

import inspect
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextvars import copy_context
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, update_wrapper
from hashlib import sha256
from threading import Lock, Thread
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from publisher.agent.effects import UNKNOWN_OUTCOME_ADVICE, CallRefused, Confirm, SideEffect
from publisher.agent.errors import AgentFailed, describe_agent, describe_validation_error
from publisher.agent.structured_output import compact_schema
from publisher.agent.thought_log import ThoughtLog
from publisher.domain.errors import PublisherError, StorageError
from publisher.domain.journal import Journal, to_json
from publisher.domain.secrets import mask_known, redact_error
from publisher.domain.text import one_line, strip_controls
from publisher.i18n import msg
from publisher.llm.contract import ToolCall

P = ParamSpec("P")
R = TypeVar("R")

_TIMEOUT = 60.0
_MAX_CHARS = 12_000
_NAME = re.compile(r"\w{1,64}", re.ASCII)

MAX_CALLS_PER_TURN = 16
_REPEATED = "\n[You made this call before. Use this result; asking again ends the task.]"


@dataclass(frozen=True)
class ToolResult:
    """One tool call and the result that the model was given, as the journal stores it."""

    name: str
    arguments: str
    result: str
    failed: bool
    confirmed: bool = False  # a person agreed to it
    reused: bool = False  # the same call was made earlier, and this is its result


def run_in_background(work: Callable[[], R]) -> Future[R]:
    """Start `work` on a daemon thread, and return a future of its result.

    A pool's threads are joined at exit, so a hung one would block it.
    """
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001  (raised again by `result`)
            future.set_exception(error)

    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


@dataclass(frozen=True)
class CallContext:
    """The journals, confirmation callback and lock that a tool call runs with."""

    journal: Journal = field(default_factory=Journal)  # the call's own branch
    effects: Journal = field(default_factory=Journal)  # that of the outermost agent's whole run
    confirm: Confirm | None = None
    # One at a time: two spellings of a call may come in one turn, and a person answers in turn.
    side_effect_lock: Lock = field(default_factory=Lock)
    # Sets aside a call that needs confirmation, given its arguments as sent and as parsed. It
    # returns what the model is told, or None to have `confirm` asked after all.
    propose: "Callable[[Tool[..., Any], str, dict[str, Any]], str | None] | None" = None


@dataclass(frozen=True)
class ToolOptions:
    """A tool's timeout, limit on result size, and handling of side effects. See `tool`."""

    timeout: float = _TIMEOUT
    max_chars: int = _MAX_CHARS
    side_effects: bool = False
    confirm: bool = False
    idempotent: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.timeout, int | float) and self.timeout > 0):
            raise TypeError("A tool's timeout must be a number of seconds above 0.")
        if not (isinstance(self.max_chars, int) and self.max_chars > 0):
            raise TypeError("A tool's max_chars must be a whole number above 0.")


class Tool(Generic[P, R]):
    """A typed function that a model can call. Make one with the `tool` decorator."""

    def __init__(self, function: Callable[P, R], tool_options: ToolOptions) -> None:
        if not (callable(function) and hasattr(function, "__name__")):
            raise TypeError("@tool goes on a function with a name, and takes options by keyword.")
        update_wrapper(self, function)
        self.name = function.__name__
        self.tool_options = tool_options
        self._function = function
        self._parameters = dict(inspect.signature(function).parameters)
        self._takes_request_id = tool_options.side_effects and bool(
            self._parameters.pop("request_id", None)
        )
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"The tool {self.name} must be a plain function, not async.")
        if not _NAME.fullmatch(self.name):
            raise TypeError(f"The name {self.name} must be of ASCII letters, digits and _.")
        for name, parameter in self._parameters.items():
            named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if not named or parameter.annotation is parameter.empty:
                raise TypeError(f"In the tool {self.name}, {name} must be a named, typed argument.")

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    def with_confirmation(self) -> "Tool[P, R]":
        """Return a copy of the tool that asks a person before any call with side effects."""
        asking = copy(self)
        asking.tool_options = replace(self.tool_options, confirm=self.tool_options.side_effects)
        return asking

    @cached_property
    def schema(self) -> dict[str, Any]:
        """Return the tool's definition for the model, built from its signature and docstring."""
        import docstring_parser

        docstring = docstring_parser.parse(inspect.getdoc(self._function) or "")
        parameters = compact_schema(self._arguments_model)
        for documented in docstring.params:
            if documented.description and documented.arg_name in parameters["properties"]:
                described = parameters["properties"][documented.arg_name]
                described["description"] = one_line(documented.description)
        description = one_line(docstring.description or "")
        function = {"name": self.name, "description": description, "parameters": parameters}
        return {"type": "function", "function": function}

    def use(self, arguments: str, call_context: CallContext | None = None) -> ToolResult:
        """Validate a model's JSON arguments, run the tool, and return the result.

        Whatever goes wrong becomes a result that the model can act on.
        """
        try:
            given = self.parse_arguments(arguments)
        except ValidationError as error:
            takes = ", ".join(self._parameters) or "no arguments"
            problem = (
                f"wrong arguments ({describe_validation_error(error)}). {self.name} takes: {takes}."
            )
            return self._failure(arguments, problem)
        return self._execute(arguments, given, call_context or CallContext())

    def parse_arguments(self, arguments: str) -> dict[str, Any]:
        """Convert JSON arguments to the function's types, or raise `ValidationError`."""
        parsed = self._arguments_model.model_validate_json(arguments.strip() or "{}")
        return {name.removeprefix("given_"): value for name, value in parsed}

    def _execute(
        self, arguments: str, given: dict[str, Any], call_context: CallContext
    ) -> ToolResult:
        """Run a validated call. One with side effects is journalled, and confirmed if need be."""
        if not self.tool_options.side_effects:
            return self._call_function(arguments, given)
        plain = {name: to_json(value) for name, value in given.items()}
        digest = sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]
        journal = call_context.effects.within(f"{self.name} {digest}")
        effect = SideEffect(journal, self.name, plain, call_context.confirm)
        needs_confirmation = self.tool_options.confirm
        work = partial(self.call_with_effect, arguments, given, effect, needs_confirmation)
        with call_context.side_effect_lock:
            if needs_confirmation and call_context.propose and not journal.read("request id"):
                try:
                    if told := call_context.propose(self, arguments, given):
                        return self._success(arguments, told)
                except CallRefused as reason:
                    return self._failure(arguments, str(reason))
            reused = journal.read("result") is not None
            return replace(journal.once("result", "effect result", ToolResult, work), reused=reused)

    def call_with_effect(
        self, arguments: str, given: dict[str, Any], effect: SideEffect, needs_confirmation: bool
    ) -> ToolResult:
        """Record that a call with side effects begins, and make it unless that is refused."""
        try:
            request_id = effect.begin(
                needs_confirmation=needs_confirmation, idempotent=self.tool_options.idempotent
            )
        except CallRefused as reason:
            return self._failure(arguments, str(reason))
        id_argument = {"request_id": request_id} if self._takes_request_id else {}
        result = self._call_function(arguments, given | id_argument)
        return replace(result, confirmed=needs_confirmation)

    def _call_function(self, arguments: str, given: dict[str, Any]) -> ToolResult:
        """Call the function with a timeout, and turn its value or error into a result."""
        function: Callable[..., R] = self._function
        running = run_in_background(lambda: _as_text(function(**given)))
        if not wait([running], self.tool_options.timeout).done:
            advice = (
                UNKNOWN_OUTCOME_ADVICE if self.tool_options.side_effects else "Go on without it."
            )
            late = f"no result after {self.tool_options.timeout:g} seconds."
            return self._failure(arguments, f"{late} {advice}")
        try:
            return self._success(arguments, running.result())
        except StorageError:  # Recorded as a result, it would outlast the outage.
            raise
        except PublisherError as error:
            return self._failure(arguments, str(error))
        except (Exception, SystemExit) as error:  # noqa: BLE001  (the tool boundary)
            return self._failure(arguments, f"{type(error).__name__}: {error}")

    @cached_property
    def _arguments_model(self) -> type[BaseModel]:
        """Build the pydantic model that validates the function's arguments."""
        hints = get_type_hints(self._function, include_extras=True)
        # Aliases, so that an argument may be called `schema`, `json` or `copy`.
        fields: dict[str, Any] = {
            f"given_{name}": (
                Annotated[hints[name], Field(alias=name)],
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for name, parameter in self._parameters.items()
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        return create_model(self.name, __config__=config, **fields)

    def _success(self, arguments: str, value: object) -> ToolResult:
        """Build the result of a call that succeeded, with secrets masked and long text cut."""
        return ToolResult(
            self.name, arguments, self._truncate(mask_known(_as_text(value))), failed=False
        )

    def _failure(self, arguments: str, problem: str) -> ToolResult:
        """Build the result of a call that failed, with secrets redacted."""
        return ToolResult(
            self.name, arguments, self._truncate(redact_error(f"Error: {problem}")), failed=True
        )

    def _truncate(self, text: str) -> str:
        """Cut the text at the tool's `max_chars`, and say how much was left out."""
        if (over := len(text) - self.tool_options.max_chars) > 0:
            text = f"{text[: self.tool_options.max_chars]}\n[Cut: {over} more characters.]"
        return strip_controls(text)


def _as_text(value: Any) -> str:
    """Return a tool's value as text for the model: a string as it is, anything else as JSON."""
    # Of another agent's `Answer`, the steps would give away its instructions and tool results.
    if isinstance(getattr(value, "steps", None), ThoughtLog):
        value = getattr(value, "value", value)
    if isinstance(value, str):
        return value or "(empty)"
    return json.dumps(to_json(value), ensure_ascii=False, separators=(",", ":"))


@overload
def tool(function: Callable[P, R], /) -> Tool[P, R]: ...
@overload
def tool(
    *,
    timeout: float = ...,
    max_chars: int = ...,
    side_effects: bool = ...,
    confirm: bool = ...,
    idempotent: bool = ...,
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(
    function: Callable[P, R] | None = None,
    /,
    *,
    timeout: float = _TIMEOUT,
    max_chars: int = _MAX_CHARS,
    side_effects: bool = False,
    confirm: bool = False,
    idempotent: bool = False,
) -> Tool[P, R] | Callable[[Callable[P, R]], Tool[P, R]]:
    """Turn a typed function with a docstring into a tool that an agent's model can call.

    A call is abandoned after `timeout` seconds, and its result is cut at `max_chars`.

    With `side_effects`, the same call is made once in an agent's run, and an argument named
    `request_id` is filled in with an id that stays the same when the run is resumed. `confirm`
    has a person agree first. `idempotent` says that a call which was cut short may simply be
    sent again with that id; otherwise a person is asked. Each of the two implies `side_effects`.
    """
    has_effects = side_effects or confirm or idempotent
    tool_options = ToolOptions(timeout, max_chars, has_effects, confirm, idempotent)
    return (
        partial(Tool, tool_options=tool_options)
        if function is None
        else Tool(function, tool_options)
    )


class ToolRunner:
    """Runs one conversation's tool calls, and stops an agent that keeps repeating a call."""

    def __init__(
        self, agent: str, tools: Sequence[Tool[..., Any]], call_context: CallContext
    ) -> None:
        self._agent = agent
        self._tools = {tool.name: tool for tool in tools}
        self._call_context = call_context
        self._journal = call_context.journal
        self._call_counts: Counter[tuple[str, str]] = Counter()
        self._first_runs: dict[tuple[str, str], Future[ToolResult]] = {}

    def run(self, calls: Sequence[ToolCall], names: Sequence[str]) -> list[ToolResult]:
        """Run one turn's calls in parallel, and return their results in order.

        Each is recorded under its name as soon as it ends. A third identical call raises
        `AgentFailed`.
        """
        for call in calls[:MAX_CALLS_PER_TURN]:
            self._call_counts[_call_key(call)] += 1
            if self._call_counts[_call_key(call)] >= 3:
                raise AgentFailed(
                    msg(
                        "{agent} was stopped: it made the same call to {tool} three times. "
                        "Try again, or use a stronger model.",
                        agent=describe_agent(self._agent),
                        tool=call.name,
                    ),
                    kind="loop",
                )
        running = []
        for call, name in zip(calls[:MAX_CALLS_PER_TURN], names, strict=False):
            started = run_in_background(
                partial(
                    self._journal.once, name, "tool", ToolResult, self._prepare_call(call, name)
                )
            )
            self._first_runs.setdefault(_call_key(call), started)
            running.append(started)
        wait(running)  # If one is interrupted, the others still get recorded.
        uses = [started.result() for started in running]
        for call, name in list(zip(calls, names, strict=True))[MAX_CALLS_PER_TURN:]:
            refuse = partial(
                _refuse_call, call, f"at most {MAX_CALLS_PER_TURN} calls run in one turn."
            )
            uses.append(self._journal.once(name, "tool", ToolResult, refuse))
        return uses

    def _prepare_call(self, call: ToolCall, name: str) -> Callable[[], ToolResult]:
        """Return a function that runs the call, reuses an earlier result, or refuses it."""
        if earlier := self._first_runs.get(_call_key(call)):
            return lambda: replace(
                earlier.result(), result=earlier.result().result + _REPEATED, reused=True
            )
        if call.name not in self._tools:
            known = ", ".join(self._tools) or "none"
            return partial(
                _refuse_call, call, f"there is no tool {call.name}. The tools are: {known}."
            )
        own = replace(self._call_context, journal=self._journal.within(name))
        return partial(self._tools[call.name].use, call.arguments, own)


def _refuse_call(call: ToolCall, problem: str) -> ToolResult:
    """Build the error result for a tool call that is not run."""
    return ToolResult(call.name, call.arguments, f"Error: {problem}", failed=True)


def _call_key(call: ToolCall) -> tuple[str, str]:
    """Return a key that is equal for calls that differ only in spacing or order of arguments."""
    try:
        return call.name, json.dumps(json.loads(call.arguments), sort_keys=True)
    except (ValueError, RecursionError):
        return call.name, call.arguments
