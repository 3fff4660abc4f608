"""Calls a plugin's code with the arguments it asks for, a time limit and error handling."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from publisher.agent.tools import run_in_background
from publisher.config.extensions import PLUGIN_ERROR_KIND, PluginPart, PluginRole
from publisher.domain.errors import OutsideError, PermanentError, TransientError
from publisher.i18n import join, msg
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
        raise PluginContractError(
            msg("it had not finished after {seconds:g} seconds.", seconds=seconds)
        )
    return running.result()


def iter_validated(kind: type[T], given: Any) -> Iterator[T]:
    """Yield a plugin's results, raising if one is not a `kind` or there are too many."""
    if not isinstance(given, Iterable) or isinstance(given, str | bytes | dict):
        raise _wrong_type_error(given, kind)
    for count, each in enumerate(given, 1):
        if not isinstance(each, kind):
            raise _wrong_type_error(each, kind)
        if count > MAX_RESULTS:
            raise PluginContractError(msg("it gave more than {count:,} values.", count=MAX_RESULTS))
        yield each


def _wrong_type_error(given: object, wanted: type) -> PluginContractError:
    return PluginContractError(
        msg(
            "it gave {given}. It should return or yield {wanted} values.",
            given=type(given).__name__,
            wanted=wanted.__name__,
        )
    )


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
        model = get_type_hints(function).get("options")
        if not (inspect.isclass(model) and issubclass(model, Options)):
            raise self.contract_error(
                msg(
                    "the {part} must annotate options with a subclass of publisher.Options.",
                    part=self.label,
                )
            )
        model.model_rebuild()
        return model

    @property
    def label(self) -> str:
        """Its role and name, for messages, as in "step sign_off"."""
        return _describe_part(self.declaration.role, self.name)

    def contract_error(self, problem: str) -> PluginContractError:
        """Build the error, with its line, for code that is not written as its role requires."""
        return PluginContractError(problem, self.line)

    def require_parameters_among(self, *names: str) -> None:
        """Raise if the plugin's code is async, or takes an argument that is not in `names`."""
        if inspect.iscoroutinefunction(self.target) or inspect.isasyncgenfunction(self.target):
            raise self.contract_error(
                msg("the {part} must be a plain function, not async.", part=self.label)
            )
        if unknown := [name for name in self.parameters if name not in names]:
            raise self.contract_error(
                msg(
                    "the {part} cannot take {name}. It may take: {names}.",
                    part=self.label,
                    name=unknown[0],
                    names=join(", ", names),
                )
            )

    def build_part(self, make: Callable[[Any], Any], *, needs_url: bool = False) -> PluginPart:
        """Wrap this plugin's function or class as a `PluginPart`, which the settings can name.

        `make` is called later, with the validated options, and returns the working tool, source or
        the like. With `needs_url`, a source of this type must be given a `url`.
        """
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
        name = f"{self.name}.{method}" if method else self.name
        part = _describe_part(self.declaration.role, name)
        try:
            result = call_with_timeout(work, self.declaration.timeout)
        except (TransientError, PermanentError, KeyboardInterrupt):
            raise
        except BaseException as error:  # noqa: BLE001  (the plugin boundary)
            message = describe_plugin_error(error, self.file, line or self.line)
            self.last_error.write(_describe_failure(part, message))
            raise failure(message, kind=PLUGIN_ERROR_KIND) from None
        if (self.last_error.read() or "").startswith(_describe_failure(part, "")):
            self.last_error.clear()
        return result


def _describe_part(role: PluginRole, name: str) -> str:
    """Name something that a plugin adds, together with its role."""
    return {
        "tool": msg("tool {name}", name=name),
        "step": msg("step {name}", name=name),
        "source": msg("source {name}", name=name),
        "destination": msg("destination {name}", name=name),
        "check": msg("check {name}", name=name),
        "readership provider": msg("readership provider {name}", name=name),
    }[role]


def _describe_failure(part: str, error: str) -> str:
    return msg("The {part} failed in {error}", part=part, error=error)
