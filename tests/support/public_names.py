"""Lists the public names as the code has them now, one to a line."""

import dataclasses
import inspect
import re
from enum import Enum
from functools import cached_property
from types import SimpleNamespace
from typing import Annotated, Literal, get_args, get_origin

import click
from pydantic import BaseModel

import publisher
from publisher.cli import publisher as program
from publisher.config.destinations import PluginDestinationSettings
from publisher.config.inputs import INPUTS
from publisher.config.settings import Settings
from publisher.config.sources import SOURCE_TYPES
from publisher.config.step_graph import TEMPLATE_VARIABLES
from publisher.config.step_kinds import BUILT_IN_STEPS, BUILT_IN_TOOLS, OUTPUT_FIELDS
from publisher.config.step_rounds import ROUND_VARIABLES
from publisher.config.workflow import WorkflowSettings
from publisher.desk.app import make_app
from publisher.desk.context import DaemonAccess
from publisher.desk.monitoring import GAUGES
from publisher.destinations import load_types
from publisher.destinations.wordpress.settings import VIEWS_SETTINGS

_ALWAYS_REFUSED = {"setting publisher.yaml destinations.<wechat>.release = auto"}


def list_public_names():
    """Return every public command, setting, step, route, metric and export."""
    names = {*_commands(program, "publisher"), *_settings(), *_steps(), *_desk(), *_exports()}
    return names - _ALWAYS_REFUSED


def list_leaf_commands():
    """Return the commands that are not a group of others, as typed after `publisher`."""
    lines = _commands(program, "publisher")
    paths = {line.removeprefix("command ") for line in lines if not re.search(" [-<]", line)}
    leaves = (path for path in paths if not any(each.startswith(f"{path} ") for each in paths))
    return {path.removeprefix("publisher ") for path in leaves}


def _commands(command, path):
    context = click.Context(command)
    yield f"command {path}"
    for place, each in enumerate(p for p in command.params if isinstance(p, click.Argument)):
        yield from _parameter(each, f"command {path} <argument {place + 1}>")
    for each in (p for p in command.params if isinstance(p, click.Option)):
        for flag in (*each.opts, *each.secondary_opts):
            yield from _parameter(each, f"command {path} {flag}")
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(context, name), f"{path} {name}")


def _parameter(parameter, line):
    yield line
    yield from (f"{line} = {choice}" for choice in getattr(parameter.type, "choices", ()))


def _settings():
    yield from _keys(Settings, "setting publisher.yaml ")
    destinations = "setting publisher.yaml destinations"
    built_in = {kind: each.settings for kind, each in load_types().items()}
    for kind, section in (built_in | {"plugin": PluginDestinationSettings}).items():
        yield from _keys(section, f"{destinations}.<{kind}>.")
    for kind, section in VIEWS_SETTINGS.items():
        yield from _keys(section, f"{destinations}.<wordpress>.views.<{kind}>.")
    yield from (f"setting workflow.yaml sources.type = {kind}" for kind in SOURCE_TYPES)
    yield from _keys(WorkflowSettings, "setting workflow.yaml ")


def _keys(section, prefix):
    for name, field in section.model_fields.items():
        yield prefix + name
        nests_itself = section in get_args(field.annotation)
        listed_by_kind = (section, name) == (Settings, "destinations")
        if not (nests_itself or listed_by_kind):
            yield from _nested_keys(field.annotation, prefix + name)


def _nested_keys(kind, path):
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Literal:
        yield from (f"{path} = {value}" for value in parts)
    elif origin is dict:
        yield from _nested_keys(parts[1], f"{path}.*")
    elif origin:
        for part in parts[:1] if origin is Annotated else parts:
            yield from _nested_keys(part, path)
    elif isinstance(kind, type) and issubclass(kind, Enum):
        yield from (f"{path} = {each.value}" for each in kind)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        yield from _keys(kind, f"{path}.")


def _steps():
    for kind, shape in BUILT_IN_STEPS.items():
        yield f"step {kind}"
        yield from _keys(shape.options, f"step {kind} options.") if shape.options else ()
    yield from (f"tool {name}" for name in BUILT_IN_TOOLS)
    yield from (f"template {name}" for name in (*TEMPLATE_VARIABLES, *ROUND_VARIABLES, INPUTS))
    yield from (
        f"template <{kind}>.{name}" for kind, names in OUTPUT_FIELDS.items() for name in names
    )


def _desk():
    store = SimpleNamespace(editors=SimpleNamespace(signing_key=lambda: "unused"))
    app = make_app(DaemonAccess(lambda: SimpleNamespace(store=store), list, list, list))
    for rule in app.url_map.iter_rules():
        path = re.sub(r"<[^>]+>", _placeholder, rule.rule)
        yield from (f"route {path} {verb}" for verb in rule.methods - {"HEAD", "OPTIONS"})
    for name, (labels, _) in GAUGES.items():
        yield f"metric publisher_{name}"
        yield from (f"metric publisher_{name} {label}" for label in labels.split())


def _placeholder(found):
    """What a view calls its argument is not public, but the words that it accepts are."""
    words = re.search(r"any\((.+)\)", found[0])
    return f"<{words[1]}>" if words else "*"


_MADE_BY_US = ("Conversation", "Tool")  # Their constructors are internal, as the manual says.


def _exports():
    for name in publisher.__all__:
        thing, path = getattr(publisher, name), f"export {name}"
        yield from [path] if name in _MADE_BY_US else _with_parameters(thing, path)
        for member, value in _members(thing) if isinstance(thing, type) and name != "Tool" else ():
            yield from _with_parameters(value, f"{path}.{member}")


def _members(kind):
    """Those of our own, not what Python and pydantic give every class."""
    for base in (each for each in kind.__mro__ if each.__module__.startswith("publisher.")):
        for name, value in vars(base).items():
            if not name.startswith("_") and not hasattr(BaseModel, name):
                yield name, None if isinstance(value, cached_property) else getattr(kind, name)
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if not field.name.startswith("_"):
            yield field.name, None


def _with_parameters(thing, path):
    """A positional parameter is listed with its place, since callers rely on that too."""
    yield path
    is_class = isinstance(thing, type)
    if not (inspect.isfunction(thing.__init__) if is_class else inspect.isroutine(thing)):
        return
    given = (each for each in inspect.signature(thing).parameters.values() if each.name != "self")
    for place, each in enumerate(given, 1):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{path}({place}: {each.name})"
        elif each.kind is each.KEYWORD_ONLY:
            yield f"{path}({each.name}=)"
        else:
            yield f"{path}({'*' if each.kind is each.VAR_POSITIONAL else '**'})"
