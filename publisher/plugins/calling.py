"""Calls a plugin's code with the arguments it asks for, a time limit and error handling."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from publisher.agent.tools import run_in_background
from publisher.config.extensions import PLUGIN_ERROR_KIND, PluginPart
from publisher.domain.errors import OutsideError, PermanentError, TransientError
from publisher.plugins.authoring import Declaration, Options
from publisher.plugins.errors import (
    LastErrorFile,
    PluginContractError,
    describe_plugin_error,
    short_path,
)

T = TypeVar("T")

MAX_RESULTS = 50_000


def call_with_timeout(work: Callable[[], T], seconds: float) -> T:
    """Run `work` in a background thread and return its result. Raise if it takes too long."""
    running = run_in_background(work)
    if not wait([running], seconds).done:
        raise PluginContractError(f"it had not finished after {seconds:g} seconds.")
    return running.result()


def iter_validated(kind: type[T], given: Any) -> Iterator[T]:
    """Yield a plugin's results, raising if one is not a `kind` or there are too many."""
    wanted = f"It should return or yield {kind.__name__} values."
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | dict):
        raise PluginContractError(f"it gave {type(given).__name__}. {wanted}")
    for count, each in enumerate(given, 1):
        if not isinstance(each, kind):
            raise PluginContractError(f"it gave {type(each).__name__}. {wanted}")
        if count > MAX_RESULTS:
            raise PluginContractError(f"it gave more than {MAX_RESULTS:,} values.")
        yield each


def find_code_object(target: Any) -> Any:
    """Return the code object of a function, or of a class's first method; None if it has none."""
    members = vars(target).values() if inspect.isclass(target) else [inspect.unwrap(target)]
    return next((each.__code__ for each in members if inspect.isfunction(each)), None)


@dataclass(frozen=True)
class PluginCode:
    """A plugin's function or class, with its role and its place in its file."""

    name: str
    target: Any
    declaration: Declaration
    file: str
    line: int | None
    last_error: LastErrorFile

    @cached_property
    def parameters(self) -> list[str]:
        """The names of the arguments that the function or class takes."""
        return list(inspect.signature(self.target).parameters)

    @cached_property
    def options(self) -> type[Options] | None:
        """The `Options` subclass that annotates its `options` argument, or None if it has none."""
        if "options" not in self.parameters:
            return None
        function = self.target.__init__ if inspect.isclass(self.target) else self.target
        shape = get_type_hints(function).get("options")
        if not (inspect.isclass(shape) and issubclass(shape, Options)):
            raise self.contract_error("must annotate options with a subclass of publisher.Options.")
        shape.model_rebuild()
        return shape

    def contract_error(self, problem: str) -> PluginContractError:
        """Build the error that says that this function or class breaks its role's contract."""
        return PluginContractError(f"the {self.declaration.role} {self.name} {problem}", self.line)

    def require_parameters_among(self, *names: str) -> None:
        """Raise if the plugin's code is async, or takes an argument that is not in `names`."""
        if inspect.iscoroutinefunction(self.target) or inspect.isasyncgenfunction(self.target):
            raise self.contract_error("must be a plain function, not async.")
        if unknown := [name for name in self.parameters if name not in names]:
            raise self.contract_error(f"cannot take {unknown[0]}. It may take: {', '.join(names)}.")

    def build_part(self, make: Callable[[Any], Any], *, needs_url: bool = False) -> PluginPart:
        """Build the `PluginPart` that registers this code. `make` builds it from its options."""
        return PluginPart(
            short_path(self.file), make, self.options, self.last_error.version, needs_url
        )

    def call(self, **offered: object) -> Any:
        """Call the plugin's code with those of the offered arguments that it asks for by name."""
        return self.target(**{name: offered[name] for name in self.parameters})

    def run_guarded(
        self,
        work: Callable[[], T],
        failure: type[OutsideError] = PermanentError,
        *,
        line: int | None = None,
        method: str = "",
    ) -> T:
        """Run `work` within the plugin's time limit, recording a crash and raising it as `failure`.

        TransientError and PermanentError pass through, since they say that nothing was changed. A
        success clears the recorded crash.
        """
        failed = f"The {self.declaration.role} {self.name}{f'.{method}' * bool(method)} failed in "
        try:
            result = call_with_timeout(work, self.declaration.timeout)
        except (TransientError, PermanentError, KeyboardInterrupt):
            raise
        except BaseException as error:  # noqa: BLE001  (the plugin boundary)
            message = describe_plugin_error(error, self.file, line or self.line)
            self.last_error.write(failed + message)
            raise failure(message, kind=PLUGIN_ERROR_KIND) from None
        if (self.last_error.read() or "").startswith(failed):
            self.last_error.clear()
        return result
