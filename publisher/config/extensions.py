"""What plugins add to a home."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, ValidationInfo

from publisher.config.fields import did_you_mean, normalize_key
from publisher.config.step_kinds import BUILT_IN_STEPS, BUILT_IN_TOOLS, StepSpec
from publisher.config.validation import KeyPath, describe_first_error
from publisher.config.yaml_file import YamlFile
from publisher.domain.errors import PermanentError
from publisher.i18n import join, msg

PLUGIN_ERROR_KIND = "plugin"  # of every error that a plugin's code causes
CHECK_THE_NAME = msg("Check its name against the plugin's code.")
PluginRole = Literal["tool", "step", "source", "destination", "check", "readership provider"]
_CHECK_DECORATOR = re.compile(r"@(?:\w+\.)?check\b|\bcheck as\b|\bcheck\(\w+\)\s*$", re.MULTILINE)


class InvalidOption(ValueError):
    """One of a plugin's options is wrong. The message starts with its key, under `options`."""

    def __init__(self, path: KeyPath, problem: str) -> None:
        keys = [str(key) for key in path]
        super().__init__(join(": ", [".".join(["options", *keys]), problem]))
        self.without_prefix = join(": ", [".".join(keys) or "options", problem])


@dataclass(frozen=True)
class PluginStep:
    """A kind of step that a plugin adds: what it takes and gives, and the function to run."""

    spec: StepSpec
    act: Callable[..., object]  # called with its `StepContext` and `Task`, as a built-in one is


@dataclass(frozen=True)
class PluginPart:
    """A factory for one thing that a plugin adds, such as a tool, a source or a destination.

    The settings find it by name, validate what was typed against `options`, and give it to `make`.
    """

    where: str  # its file, as in plugins/feed.py
    make: Callable[[Any], Any]  # from its options, what the contract of its role asks for
    options: type[BaseModel] | None = None
    version: str = ""  # changes with its code
    needs_url: bool = False

    def configure(self, typed: Mapping[str, Any], context: Any) -> "ConfiguredPart":
        """Validate the options typed for this part, and return it together with them."""
        return ConfiguredPart(self, validate_options(self.options, typed, context))


@dataclass(frozen=True)
class ConfiguredPart:
    """A plugin's part together with its validated options."""

    part: PluginPart
    options: BaseModel | None = field(repr=False)

    def make(self) -> Any:
        """Build what the part provides, with its options."""
        return self.part.make(self.options)


@dataclass(frozen=True)
class BrokenPlugin:
    """A plugin that could not be loaded. Only its text says what it would have added."""

    where: str  # its file, as in plugins/feed.py
    message: str
    text: str | None = field(default=None, repr=False)  # None if it cannot be read either

    def may_define(self, name: str) -> bool:
        """Return whether the plugin's source seems to define this name, or cannot be read."""
        defined = rf"(?:def|class) +{'_?'.join(map(re.escape, name.split('_')))}\b"
        return self.text is None or bool(re.search(defined, self.text, re.IGNORECASE))

    @property
    def may_define_check(self) -> bool:
        """Whether the plugin's source seems to define a check, or cannot be read."""
        return self.text is None or bool(_CHECK_DECORATOR.search(self.text))

    def fail(self, *_: object) -> Any:
        """Raise the plugin's error, in place of whatever it would have done."""
        raise PermanentError(self.message, kind=PLUGIN_ERROR_KIND)


@dataclass(frozen=True)
class Extensions:
    """Everything that a home's plugins add, and the plugins that could not be loaded."""

    tools: Mapping[str, Any] = field(default_factory=dict)  # each a `Tool`
    steps: Mapping[str, PluginStep] = field(default_factory=dict)
    checks: Mapping[str, Any] = field(default_factory=dict)  # each a `Check`
    parts: Mapping[tuple[PluginRole, str], PluginPart] = field(default_factory=dict)
    broken: tuple[BrokenPlugin, ...] = ()
    failed_calls: Callable[[], list[BrokenPlugin]] = list

    @property
    def step_specs(self) -> dict[str, StepSpec]:
        """What each kind of step takes and gives, built in or from a plugin, by name."""
        return {name: kind.spec for name, kind in self.steps.items()} | BUILT_IN_STEPS

    @property
    def tool_names(self) -> list[str]:
        """The names of all tools, built in or from a plugin."""
        return [*BUILT_IN_TOOLS, *self.tools]

    def names(self, role: PluginRole) -> list[str]:
        """List the names that plugins add in one role."""
        return [name for its_role, name in self.parts if its_role == role]

    def list_failures(self) -> list[BrokenPlugin]:
        """List the plugins that failed to load, or failed when called."""
        return [*self.broken, *self.failed_calls()]

    def find_broken_plugin(self, missing: str) -> BrokenPlugin | None:
        """Return the broken plugin that may have defined a missing name, or None."""
        return next((each for each in self.broken if each.may_define(missing)), None)

    def find(
        self, role: PluginRole, name: str, typed: Mapping[str, Any], context: Any
    ) -> ConfiguredPart | None:
        """Return the part with that role and name, with its options validated, or None.

        What a broken plugin would have added is accepted here, and fails when it is used.
        """
        if part := self.parts.get((role, name)):
            return part.configure(typed, context)
        broken = self.find_broken_plugin(name)
        return ConfiguredPart(PluginPart(broken.where, broken.fail), None) if broken else None

    def configure_tools_and_checks(
        self, typed: Mapping[str, Any], file: YamlFile, home: Path
    ) -> "Extensions":
        """Return a copy with its tools and checks built, from the options under `plugins`."""
        known = [*self.names("tool"), *self.names("check")]
        for key in typed:
            if normalize_key(key) not in map(str.lower, known) and not self.find_broken_plugin(key):
                hint = did_you_mean(key, known, CHECK_THE_NAME)
                problem = msg("no plugin adds such a tool or check. {hint}", hint=hint)
                raise file.error(("plugins", key), problem)
        given = {normalize_key(key): options or {} for key, options in typed.items()}
        made: dict[PluginRole, dict[str, Any]] = {"tool": dict(self.tools), "check": {}}
        broken = list(self.broken)
        for (role, name), part in (each for each in self.parts.items() if each[0][0] in made):
            options = given.get(name.lower(), {})
            try:
                made[role][name] = part.configure(options, {"home": home}).make()
            except ValueError as error:
                reason = error.without_prefix if isinstance(error, InvalidOption) else str(error)
                mistake = file.error(("plugins", name), reason)
                broken.append(BrokenPlugin(part.where, str(mistake), f"@{role} def {name}"))
        checks = {each.where: each.fail for each in broken if each.may_define_check} | made["check"]
        return replace(self, tools=made["tool"], checks=checks, broken=tuple(broken))


def get_extensions(info: ValidationInfo) -> Extensions:
    """Return the plugins' extensions from pydantic's validation context, or empty ones."""
    return (info.context or {}).get("extensions") or Extensions()


def validate_options(
    model: type[BaseModel] | None, typed: Mapping[str, Any], context: Any
) -> BaseModel | None:
    """Validate a plugin's options against its model. Raises `ValueError`, naming the option."""
    if model is None:
        if typed:
            raise ValueError(msg("options: it has none. Remove them."))
        return None
    try:
        return model.model_validate(typed, context=context)
    except ValidationError as invalid:
        raise InvalidOption(*describe_first_error(invalid)) from None
