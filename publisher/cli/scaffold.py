"""Writes a new home's files from templates. Nothing that exists is overwritten."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from publisher.config.environment import read_variables
from publisher.config.files import read_text
from publisher.domain.errors import UsageError

_PLAIN = re.compile(r"(?!null$)\w[\w./:?=&%+-]*(?<!:)", re.IGNORECASE)


def _as_yaml(value: object) -> str:
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False)


def _commented(block: str, unless: bool) -> str:
    return block if unless else re.sub(r"(?m)^  ", "  # ", block)


_TEMPLATES = Environment(
    loader=PackageLoader("publisher.cli"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(yaml=_as_yaml, commented=_commented)


def rendered(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.jinja").render(values).rstrip() + "\n"


def write_new(path: Path, text: str, mode: int = 0o644) -> bool:
    """False if the file is already there."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            return False
        path.touch(mode, exist_ok=False)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    return True


def add_lines(path: Path, lines: list[str], mode: int = 0o644) -> bool:
    """False if the file already has them all."""
    if write_new(path, "\n".join(lines) + "\n", mode):
        return True
    before = read_text(path)
    if missing := [line for line in lines if line not in before.splitlines()]:
        path.write_text("\n".join([*before.splitlines(), *missing]) + "\n", encoding="utf-8")
    return bool(missing)


def add_variables(path: Path, values: Mapping[str, str]) -> bool:
    """An empty value is left for the user to fill in. One that is already set is kept."""
    known = read_variables(path, {})
    lines = ["# Secrets and the model. Keep this file out of version control."]
    lines += [f"{name}={_quoted(value)}" for name, value in values.items() if name not in known]
    return add_lines(path, lines, 0o600)


def _quoted(value: str) -> str:
    if re.fullmatch(r"[\w./:-]*", value):
        return value
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
