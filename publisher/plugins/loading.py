"""Runs plugins' modules and gathers what they add. One that breaks leaves the others standing."""

import inspect
import re
import sys
from collections.abc import Callable, Collection, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from publisher.agent.tools import Tool
from publisher.config.extensions import BrokenPlugin, Extensions, PluginPart, PluginRole
from publisher.config.sources import SOURCE_TYPES, normalize_source_type
from publisher.config.step_kinds import BUILT_IN_STEPS, BUILT_IN_TOOLS
from publisher.destinations import BUILT_IN_TYPES
from publisher.domain.flags import UNCHECKED
from publisher.i18n import join, msg
from publisher.plugins.adapters import (
    adapt_check,
    adapt_readership_provider,
    adapt_source,
    adapt_step,
    adapt_tool,
)
from publisher.plugins.authoring import DECLARATION_ATTRIBUTE, Declaration
from publisher.plugins.calling import PluginCode, call_with_timeout, find_code_object
from publisher.plugins.destinations import adapt_destination
from publisher.plugins.errors import (
    LastErrorFile,
    PluginContractError,
    describe_plugin_error,
    short_path,
)

_IMPORT_SECONDS = 30
_ADAPTER_BY_ROLE: dict[PluginRole, Callable[[PluginCode], PluginPart]] = {
    "step": adapt_step,
    "source": adapt_source,
    "destination": adapt_destination,
    "check": adapt_check,
    "readership provider": adapt_readership_provider,
}
_BUILT_IN_NAMES: dict[PluginRole, Collection[str]] = {
    "tool": BUILT_IN_TOOLS,
    "step": BUILT_IN_STEPS,
    "source": SOURCE_TYPES,
    "destination": BUILT_IN_TYPES,
    "check": (UNCHECKED, "cut_off", "link"),  # the kinds of flag that steps act on
    "readership provider": BUILT_IN_TYPES,
}


@dataclass(frozen=True)
class _LoadedPlugin:
    """The result of loading one plugin file or package: what it adds, and any error."""

    version: str
    added: Sequence[tuple[PluginCode, PluginPart]] = ()
    broken: BrokenPlugin | None = None


class PluginLoader:
    """Loads plugin files and packages, and caches each until it changes."""

    def __init__(self, error_folder: Path) -> None:
        self._error_folder = error_folder
        self._loaded: dict[object, _LoadedPlugin] = {}

    def load(self, entry_points: Sequence[EntryPoint], files: Sequence[Path]) -> Extensions:
        """Load new packages and new or changed files, and return all that the plugins add."""
        installed = {
            p.value: self._loaded.get(p.value) or self._load_package(p) for p in entry_points
        }
        self._loaded = {**installed, **{file: self._load_file(file) for file in files}}  # type: ignore[dict-item]
        return _merge_plugins(list(self._loaded.values()))

    def _load_file(self, path: Path) -> _LoadedPlugin:
        """Load a plugin file unless it is unchanged. If broken, keep its last good version."""
        before, text = self._loaded.get(path), None
        with suppress(OSError):  # Running it says why it cannot be read.
            text = path.read_text("utf-8", "replace")
        if before and before.version == _source_hash(text):
            return before
        loaded = self._try_load(partial(_execute_file, path), str(path), text)
        if loaded.broken and before and before.added:
            error = loaded.broken.message
            in_use = msg("Its last good version is in use.")
            message = join(" ", [error if error.endswith(".") else error + ".", in_use])
            return _LoadedPlugin(
                loaded.version, before.added, BrokenPlugin(loaded.broken.where, message, "")
            )
        return loaded

    def _load_package(self, point: EntryPoint) -> _LoadedPlugin:
        """Load an installed plugin from its entry point, reading its source to version it."""
        file, text = point.value, None
        with suppress(ImportError, OSError, ValueError, AttributeError):
            top, *inner = point.module.split(".")
            if spec := find_spec(top):
                folders = [Path(each) for each in spec.submodule_search_locations or ()]
                paths = [p for each in folders for p in sorted(each.rglob("*.py"))]
                text = "\n".join(
                    p.read_text("utf-8", "replace") for p in paths or [Path(str(spec.origin))]
                )
                own = (folder.joinpath(*inner).with_suffix(".py") for folder in folders)
                file = str(next(filter(Path.exists, own), spec.origin or file))
        return self._try_load(point.load, file, text)

    def _try_load(self, load: Callable[[], object], file: str, text: str | None) -> _LoadedPlugin:
        """Run `load` within a time limit, and return the parts that it adds or else its error."""
        version = _source_hash(text)
        try:
            with redirect_stdout(sys.stderr):  # A command's JSON must stay JSON.
                added = call_with_timeout(
                    lambda: self._collect_parts(load(), file, version), _IMPORT_SECONDS
                )
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # noqa: BLE001  (the plugin boundary)
            return _LoadedPlugin(
                version,
                broken=BrokenPlugin(short_path(file), describe_plugin_error(error, file), text),
            )
        return _LoadedPlugin(version, added)

    def _collect_parts(
        self, loaded: object, file: str, version: str
    ) -> list[tuple[PluginCode, PluginPart]]:
        """Find the decorated functions and classes in a loaded plugin, and wrap each as a part."""
        candidates = list(vars(loaded).values()) if isinstance(loaded, ModuleType) else [loaded]
        added = []
        for target in {id(each): each for each in candidates}.values():
            if isinstance(target, Tool):
                # The tool's own limit comes first, and tells the model what to do.
                declaration = Declaration("tool", timeout=target.tool_options.timeout + 1)
                code = self._inspect_code(vars(target)["__wrapped__"], declaration, file, version)
                added.append((code, adapt_tool(code, target.tool_options)))
            elif (
                inspect.isfunction(target) or inspect.isclass(target)
            ) and DECLARATION_ATTRIBUTE in vars(target):
                code = self._inspect_code(
                    target, vars(target)[DECLARATION_ATTRIBUTE], file, version
                )
                added.append((code, _ADAPTER_BY_ROLE[code.declaration.role](code)))
        if not added:
            raise PluginContractError(
                msg("it adds nothing. Decorate something, or start its name with _.")
            )
        return added

    def _inspect_code(
        self, target: Any, declaration: Declaration, file: str, version: str
    ) -> PluginCode:
        """Pair a plugin's function or class with its registered name, location and last error."""
        name = target.__name__
        if declaration.role != "tool":  # Types in settings are case-blind.
            name = re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
        compiled = find_code_object(target)
        file, line = (compiled.co_filename, compiled.co_firstlineno) if compiled else (file, None)
        last_error = LastErrorFile(self._error_folder / f"{declaration.role} {name}", version)
        return PluginCode(name, target, declaration, file, line, last_error)


def _source_hash(text: str | None) -> str:
    return sha256(repr(text).encode()).hexdigest()[:16]


def _execute_file(path: Path) -> ModuleType:
    """Execute a Python file as a new module, and return the module.

    It is not imported, since cached bytecode can miss an edit made within the same second.
    """
    module = ModuleType(f"publisher_plugin_{path.stem}")
    module.__file__ = str(path)
    compiled = compile(path.read_bytes(), path, "exec", dont_inherit=True)
    sys.modules[module.__name__] = module  # Dataclasses and pydantic look there for its names.
    exec(compiled, vars(module))
    return module


def _merge_plugins(plugins: Sequence[_LoadedPlugin]) -> Extensions:
    """Combine the loaded plugins into `Extensions`, reporting parts whose names are taken."""
    broken = [each.broken for each in plugins if each.broken]
    codes: dict[tuple[PluginRole, str], PluginCode] = {}
    parts: dict[tuple[PluginRole, str], PluginPart] = {}
    for code, part in (pair for each in plugins for pair in each.added):
        role, name = key = code.declaration.role, code.name
        built_in = (normalize_source_type(name) if role == "source" else name) in _BUILT_IN_NAMES[
            role
        ]
        if not built_in and key not in codes:
            codes[key], parts[key] = code, part
        elif built_in or codes[key].target is not code.target:
            if built_in:
                problem = msg(
                    "the {part} has the name of a built-in one. Rename it.", part=code.label
                )
            else:
                problem = msg(
                    "the {part} has the name of one in {file}. Rename it.",
                    part=code.label,
                    file=parts[key].where,
                )
            clash = describe_plugin_error(code.contract_error(problem), code.file)
            broken.append(BrokenPlugin(part.where, clash, f"@{role}"))

    def failed_calls() -> list[BrokenPlugin]:
        last = ((parts[key].where, code.last_error.read()) for key, code in codes.items())
        return [BrokenPlugin(where, message, "") for where, message in last if message]

    steps = {name: part.make(None) for (role, name), part in parts.items() if role == "step"}
    return Extensions(steps=steps, parts=parts, broken=tuple(broken), failed_calls=failed_calls)
