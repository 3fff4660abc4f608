"""Turns a typed function and its docstring into a tool that a model can call."""

import inspect
import json
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import cached_property, partial, update_wrapper
from threading import Thread
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from publisher.agent.errors import in_words
from publisher.agent.schema import compact_schema
from publisher.domain.errors import PublisherError
from publisher.domain.journal import to_json
from publisher.domain.secrets import mask_known, redact
from publisher.domain.text import one_line, printable

P = ParamSpec("P")
R = TypeVar("R")

_TIMEOUT = 60.0
_MAX_CHARS = 12_000


@dataclass(frozen=True)
class ToolUse:
    """One call and what the model was told, as the journal keeps it."""

    name: str
    arguments: str
    result: str
    failed: bool


def in_background(work: Callable[[], R]) -> Future[R]:
    """On a daemon thread: a pool's threads are joined at exit, so a hung one would block it."""
    future: Future[R] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # noqa: BLE001  (raised again by `result`)
            future.set_exception(error)

    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


class Tool(Generic[P, R]):
    def __init__(self, function: Callable[P, R], timeout: float, max_chars: int) -> None:
        update_wrapper(self, function)
        self.name = function.__name__
        self.timeout = timeout
        self.max_chars = max_chars
        self._function = function
        self._parameters = inspect.signature(function).parameters
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"The tool {self.name} must be a plain function, not async.")
        for name, parameter in self._parameters.items():
            named = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if not named or parameter.annotation is parameter.empty:
                raise TypeError(f"In the tool {self.name}, {name} must be a named, typed argument.")

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._function(*args, **kwargs)

    @cached_property
    def schema(self) -> dict[str, Any]:
        import docstring_parser

        docstring = docstring_parser.parse(inspect.getdoc(self._function) or "")
        parameters = compact_schema(self._arguments)
        for documented in docstring.params:
            if documented.description and documented.arg_name in parameters["properties"]:
                described = parameters["properties"][documented.arg_name]
                described["description"] = one_line(documented.description)
        description = one_line(docstring.description or "")
        function = {"name": self.name, "description": description, "parameters": parameters}
        return {"type": "function", "function": function}

    def use(self, arguments: str) -> ToolUse:
        """Run a model's call. Whatever goes wrong becomes a result that the model can act on."""
        try:
            given = self._arguments.model_validate_json(arguments.strip() or "{}")
        except ValidationError as error:
            takes = ", ".join(self._parameters) or "no arguments"
            problem = f"wrong arguments ({in_words(error)}). {self.name} takes: {takes}."
            return self._failed(arguments, problem)
        running = in_background(partial(self._text_from, given))
        if not wait([running], self.timeout).done:
            problem = f"no result after {self.timeout:g} seconds. Go on without it."
            return self._failed(arguments, problem)
        try:
            text = running.result()
        except PublisherError as error:
            return self._failed(arguments, str(error))
        except (Exception, SystemExit) as error:  # noqa: BLE001  (the tool boundary)
            return self._failed(arguments, f"{type(error).__name__}: {error}")
        return ToolUse(self.name, arguments, self._cut(mask_known(text)), failed=False)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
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

    def _text_from(self, given: BaseModel) -> str:
        function: Callable[..., R] = self._function
        value = function(**{name.removeprefix("given_"): value for name, value in given})
        if isinstance(value, str):
            return value or "(empty)"
        return json.dumps(to_json(value), ensure_ascii=False, separators=(",", ":"))

    def _failed(self, arguments: str, problem: str) -> ToolUse:
        return ToolUse(self.name, arguments, self._cut(redact(f"Error: {problem}")), failed=True)

    def _cut(self, text: str) -> str:
        if (over := len(text) - self.max_chars) > 0:
            text = f"{text[: self.max_chars]}\n[Cut: {over} more characters.]"
        return printable(text)


@overload
def tool(function: Callable[P, R], /) -> Tool[P, R]: ...
@overload
def tool(
    *, timeout: float = ..., max_chars: int = ...
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(
    function: Callable[P, R] | None = None,
    /,
    *,
    timeout: float = _TIMEOUT,
    max_chars: int = _MAX_CHARS,
) -> Tool[P, R] | Callable[[Callable[P, R]], Tool[P, R]]:
    """Make a tool. A call is abandoned after `timeout` seconds, and cut at `max_chars`."""
    if function is None:
        return partial(Tool, timeout=timeout, max_chars=max_chars)
    return Tool(function, timeout, max_chars)
