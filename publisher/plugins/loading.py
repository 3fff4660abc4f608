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
from publisher.config.extensions import Broken, Extensions, PluginPart, Role
from publisher.config.sources import SOURCE_TYPES, type_named
from publisher.config.step_shapes import BUILT_IN_TOOLS, STEP_SHAPES
from publisher.destinations import BUILT_IN_TYPES
from publisher.domain.flags import UNCHECKED
from publisher.plugins.authoring import MARK, Mark
from publisher.plugins.calling import PluginCode, call_with_timeout, code_object_of
from publisher.plugins.destinations import destination_part
from publisher.plugins.faults import (
    LastFault,
    PluginContractError,
    describe_plugin_error,
    short_path,
)
from publisher.plugins.functions import check_part, readership_part, source_part, tool_part
from publisher.plugins.steps import step_part

_IMPORT_SECONDS = 30
_ADAPTER_BY_ROLE: dict[Role, Callable[[PluginCode], PluginPart]] = {
    "step": step_part,
    "source": source_part,
    "destination": destination_part,
    "check": check_part,
    "readership provider": readership_part,
}
_BUILT_IN: dict[Role, Collection[str]] = {
    "tool": BUILT_IN_TOOLS,
    "step": STEP_SHAPES,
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
    broken: Broken | None = None


class Loader:
    """Loads plugin files and packages, and caches each until it changes."""

    def __init__(self, faults: Path) -> None:
        self._faults = faults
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
            message = f"{loaded.broken.message.removesuffix('.')}. Its last good version is in use."
            return _LoadedPlugin(
                loaded.version, before.added, Broken(loaded.broken.where, message, "")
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
                version, broken=Broken(short_path(file), describe_plugin_error(error, file), text)
            )
        return _LoadedPlugin(version, added)

    def _collect_parts(
        self, loaded: object, file: str, version: str
    ) -> list[tuple[PluginCode, PluginPart]]:
        """Find the decorated functions and classes in a loaded plugin, and wrap each as a part."""
        things = list(vars(loaded).values()) if isinstance(loaded, ModuleType) else [loaded]
        added = []
        for thing in {id(each): each for each in things}.values():
            if isinstance(thing, Tool):
                # The tool's own limit comes first, and tells the model what to do.
                mark = Mark("tool", timeout=thing.conduct.timeout + 1)
                code = self._describe_code(vars(thing)["__wrapped__"], mark, file, version)
                added.append((code, tool_part(code, thing.conduct)))
            elif (inspect.isfunction(thing) or inspect.isclass(thing)) and MARK in vars(thing):
                code = self._describe_code(thing, vars(thing)[MARK], file, version)
                added.append((code, _ADAPTER_BY_ROLE[code.mark.role](code)))
        if not added:
            raise PluginContractError(
                "it adds nothing. Decorate something, or start its name with _."
            )
        return added

    def _describe_code(self, thing: Any, mark: Mark, file: str, version: str) -> PluginCode:
        """Pair a plugin's function or class with its registered name, location and fault file."""
        name = thing.__name__
        if mark.role != "tool":  # Types in settings are case-blind.
            name = re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()
        compiled = code_object_of(thing)
        file, line = (compiled.co_filename, compiled.co_firstlineno) if compiled else (file, None)
        last_fault = LastFault(self._faults / f"{mark.role} {name}", version)
        return PluginCode(name, thing, mark, file, line, last_fault)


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


def _merge_plugins(every: Sequence[_LoadedPlugin]) -> Extensions:
    """Combine the loaded plugins into `Extensions`, reporting parts whose names are taken."""
    broken = [each.broken for each in every if each.broken]
    codes: dict[tuple[Role, str], PluginCode] = {}
    parts: dict[tuple[Role, str], PluginPart] = {}
    for code, part in (pair for each in every for pair in each.added):
        role, name = key = code.mark.role, code.name
        built_in = (type_named(name) if role == "source" else name) in _BUILT_IN[role]
        if not built_in and key not in codes:
            codes[key], parts[key] = code, part
        elif built_in or codes[key].thing is not code.thing:
            owner = "a built-in one" if built_in else f"one in {parts[key].where}"
            clash = describe_plugin_error(
                code.misfit(f"has the name of {owner}. Rename it."), code.file
            )
            broken.append(Broken(part.where, clash, f"@{role}"))

    def failed_calls() -> list[Broken]:
        last = ((parts[key].where, code.last_fault.read()) for key, code in codes.items())
        return [Broken(where, message, "") for where, message in last if message]

    steps = {name: part.make(None) for (role, name), part in parts.items() if role == "step"}
    return Extensions(steps=steps, parts=parts, broken=tuple(broken), failed_calls=failed_calls)
